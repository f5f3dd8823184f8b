"""Running the program, and finding what a test needs besides it."""
import functools
import os
import re
import shutil
import subprocess
import tempfile
from pathlib import Path

import pytest

from .sam import check_sam, parse_sam
from .sequences import write_fasta, write_fastq, write_pairs

ROOT = Path(__file__).resolve().parents[3]
ALIGNER = Path(os.environ.get("ALIGNER", ROOT / "build/aligner")).resolve()
SIMULATORS = Path(os.environ.get("SIMULATORS", ROOT / "build/scripts")).resolve()
DEVICE = os.environ.get("TEST_DEVICE", "cpu")
HANG_SECONDS = 300  # far beyond any test's need, so that only a hang reaches it


def run(*arguments, status=0, env=None, wrapper=(), **options):
    """Runs the program, and returns the CompletedProcess, with stdout and stderr as text unless `text=False`.

    `status` is the expected exit status, or None for any. A crash or a sanitizer's report always fails the test.
    `env` adds to the environment, `wrapper` goes before the program, and `options` go to subprocess.run.
    """
    environment = {name: value for name, value in os.environ.items() if name != "ALIGNER_INDEX"}
    environment.update({name: str(value) for name, value in (env or {}).items()})
    defaults = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True, "timeout": HANG_SECONDS}
    if "input" not in options:
        defaults["stdin"] = subprocess.DEVNULL
    result = subprocess.run([*map(str, (*wrapper, ALIGNER, *arguments))], env=environment, **{**defaults, **options})
    if isinstance(result.stderr, bytes):
        result.stderr = result.stderr.decode(errors="replace")
    assert not re.search(r"[a-z]Sanitizer|: runtime error: ", result.stderr or ""), result.stderr
    assert result.returncode >= 0, f"killed by signal {-result.returncode}: {result.stderr}"
    assert status is None or result.returncode == status, f"exit status {result.returncode}: {result.stderr}"
    return result


def fails(*arguments, **options):
    """Runs the program, expects it to refuse, and returns its stderr."""
    result = run(*arguments, status=None, **options)
    assert result.returncode != 0, f"the run succeeded: {result.stderr}"
    return result.stderr


class Reference:
    """An indexed FASTA at `path`. `reference["chr1"]` gives a contig's bases."""

    def __init__(self, path, contigs):
        self.path, self.contigs = path, contigs

    @classmethod
    def build(cls, folder, contigs, *options):
        reference = cls(write_fasta(folder / "ref.fa", contigs), contigs)
        run("index", reference.path, *with_device(options))
        return reference

    def __getitem__(self, name):
        return self.contigs[name]

    def align(self, command, *arguments, **options):
        """Runs `single` or `pair` on files, and returns the Sam."""
        result = run(command, "-x", self.path, *with_device(arguments), **options)
        return parse_sam(result.stdout, result.stderr)

    def mem(self, *arguments, reads, **options):
        """Runs `mem` on the files `reads`, and returns the Sam."""
        result = run("mem", *with_device(arguments), self.path, *reads, **options)
        return parse_sam(result.stdout, result.stderr)

    def single(self, reads, *arguments):
        """Aligns a list of Reads, and returns the Sam once check_sam has passed it."""
        with tempfile.TemporaryDirectory() as folder:
            sam = self.align("single", write_fastq(Path(folder) / "reads.fq", reads), *arguments)
        check_sam(sam, self.contigs, reads)
        return sam

    def pair(self, pairs, *arguments):
        """Aligns a list of (Read, Read), and returns the Sam once check_sam has passed it."""
        with tempfile.TemporaryDirectory() as folder:
            sam = self.align("pair", *write_pairs(Path(folder), pairs), *arguments)
        check_sam(sam, self.contigs, [read for pair in pairs for read in pair])
        return sam


def with_device(arguments):
    return arguments if "--device" in arguments else (*arguments, "--device", DEVICE)


@functools.lru_cache(maxsize=None)
def has_card():
    """Asks the driver, not the program, so that a program that can't use the card fails its tests."""
    if not shutil.which("nvidia-smi"):
        return False
    return "GPU 0" in subprocess.run(["nvidia-smi", "-L"], capture_output=True, text=True).stdout


def shared(relative):
    """A path in the folder of real data beside the checkout. Skips the test when it is absent."""
    path = ROOT.parent / "shared" / relative
    if not path.exists():
        pytest.skip(f"../shared/{relative} is absent")
    return path


def tool(name, *arguments, **options):
    """Runs another program (samtools, bwa) and returns its stdout. Skips the test when it is not installed."""
    if not shutil.which(name):
        pytest.skip(f"{name} is not installed")
    result = subprocess.run([*map(str, (name, *arguments))], **{"capture_output": True, "text": True, **options})
    assert result.returncode == 0, result.stderr
    return result.stdout


def simulator(name, *arguments, **options):
    """Runs mkgenome, mkreads or score, which `make simulators` builds, and returns its stdout."""
    return tool(SIMULATORS / name, *arguments, **options)
