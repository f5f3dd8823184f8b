#!/usr/bin/env python3
"""Prints running, success or failed for a job's number. A killed job leaves no word of itself, so Slurm is asked."""
import subprocess
import sys

FAILED = {"BOOT_FAIL", "CANCELLED", "DEADLINE", "FAILED", "NODE_FAIL", "OUT_OF_MEMORY", "PREEMPTED", "REVOKED",
          "TIMEOUT"}


def ask(*command: str) -> subprocess.CompletedProcess[str]:
    return subprocess.run(command, capture_output=True, text=True)


def status(job: str) -> str:
    answer = ask("squeue", "--noheader", "--states=all", "--format=%T", "--jobs", job)
    if answer.returncode != 0 and "Invalid job id" not in answer.stderr:
        # A controller that doesn't answer says nothing of the job, and a second copy must not start beside it.
        print(answer.stderr, end="", file=sys.stderr)
        return "running"
    # The controller forgets a job some minutes after its end. If no accounts are kept either, it is run again.
    words = answer.stdout.split() or ask("sacct", "--noheader", "--parsable2", "--allocations", "--format=State",
                                         "--jobs", job).stdout.split()
    if not words or words[0] in FAILED:
        return "failed"
    return "success" if words[0] == "COMPLETED" else "running"


if __name__ == "__main__":
    print(status(sys.argv[1]))
