#!/usr/bin/env python3
"""Submits Snakemake's job script with the resources that its rule asks for, and prints the job's number."""
import json
import subprocess
import sys
from pathlib import Path

LOGS = Path("logs/slurm")
PROPERTIES = "# properties = "

# A resource that is absent or 0 is left to Slurm's default.
OPTIONS = {
    "gpu": "--gres=gpu:",
    "mem_mb": "--mem=",
    "runtime": "--time=",
    "slurm_partition": "--partition=",
    "slurm_account": "--account=",
}


def main(script: str) -> int:
    lines = Path(script).read_text().splitlines()
    job = json.loads(next(line for line in lines if line.startswith(PROPERTIES)).removeprefix(PROPERTIES))
    name = "-".join([job["rule"], *job["wildcards"].values()])
    options = [f"{option}{job['resources'][key]}" for key, option in OPTIONS.items() if job["resources"].get(key)]
    LOGS.mkdir(parents=True, exist_ok=True)
    # Snakemake retries a failed job, and Slurm's own second try would run beside that.
    result = subprocess.run(["sbatch", "--parsable", "--no-requeue", f"--job-name={name}", f"--output={LOGS}/%j.log",
                             f"--cpus-per-task={job['threads']}", *options, script], stdout=subprocess.PIPE, text=True)
    print(result.stdout.strip().partition(";")[0])
    return result.returncode


if __name__ == "__main__":
    sys.exit(main(sys.argv[1]))
