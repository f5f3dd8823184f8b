"""An input that is written to during the run fails it."""
import gzip
import os
import subprocess

import pytest
from harness import ALIGNER, Read, fastq_text, random_dna, tool, write_fastq


def overwrite(path):
    with open(path, "r+b") as file:
        file.write(path.read_bytes())


def append(path):
    content = path.read_bytes()
    with open(path, "ab") as file:
        file.write(content)


CHANGES = {"was modified": overwrite, "grew": append, "shrank": lambda path: os.truncate(path, 1000)}


@pytest.fixture(scope="module")
def reads():
    """Their records overfill a pipe, and their text is read ahead whole."""
    return [Read(f"r{number}", random_dna(2000, number)) for number in range(1000)]


def run_and_change(path, change, *arguments):
    """Holds the output back from its first byte until the file has changed. Returns the exit status and the log."""
    os.utime(path, (1, 1))
    command = [*map(str, (ALIGNER, *arguments)), "--device", "cpu"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, bufsize=0) as process:
        assert process.stdout.read(1)
        change(path)
        log = process.communicate()[1].decode()
    return process.returncode, log


def save(path, reads, form):
    if form == "bam":
        tool("samtools", "import", "-0", write_fastq(path.with_suffix(".fq"), reads), "-O", "bam", "-o", path)
    else:
        path.write_bytes((gzip.compress if form == "gzip" else bytes)(fastq_text(reads).encode()))
    return path


@pytest.mark.parametrize("words", CHANGES)
@pytest.mark.parametrize("form", ("plain", "gzip", "bam"))
def test_a_changed_file_of_reads_fails_the_run(reference, reads, tmp_path, form, words):
    path = save(tmp_path / "reads", reads, form)
    status, log = run_and_change(path, CHANGES[words], "single", "-x", reference.path, path)
    assert status == 1 and f"{path} {words} during the run" in log


def test_the_file_of_read_2_is_watched_until_the_sorted_output_ends(reference, reads, tmp_path):
    first = save(tmp_path / "1", reads, "plain")
    second = save(tmp_path / "2", [read._replace(bases=read.bases[::-1]) for read in reads], "plain")
    status, log = run_and_change(second, append, "pair", "-x", reference.path, first, second, "--sort")
    assert status == 1 and f"{second} grew during the run" in log


@pytest.mark.parametrize("words", CHANGES)
def test_a_changed_shard_fails_the_merge(reference, reads, tmp_path, words):
    shard = tmp_path / "shard.bam"
    reference.align("single", save(tmp_path / "reads", reads, "plain"), "--shard", "1/1", "-o", shard)
    status, log = run_and_change(shard, CHANGES[words], "merge", "-x", reference.path, shard)
    assert status == 1 and f"{shard} {words} during the run" in log


def test_a_file_may_get_other_names_and_permissions(reference, reads, tmp_path):
    def rearrange(path):
        path.chmod(0o400)
        os.link(path, tmp_path / "link")
        save(tmp_path / "other", reads[:1], "plain").replace(path)

    path = save(tmp_path / "reads", reads, "plain")
    status, log = run_and_change(path, rearrange, "single", "-x", reference.path, path)
    assert status == 0 and "1,000 in all" in log
