"""The index command: where it writes, what a failure leaves, and its limits."""
import gzip
import os
import resource
import signal
import struct
import subprocess

import pytest
from harness import ALIGNER, fails, fasta_text, random_dna, run, write_fasta

HEADER = struct.Struct("<8sII6QII")
CPU = ("--device", "cpu")


def body(path):
    """An index without its header, which also describes the FASTA file's own bytes."""
    return path.read_bytes()[HEADER.size:]


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir()}


def repeats(scale):
    copied = random_dna(scale, 1)
    return {"copies": copied + random_dna(99, 2) + copied, "run": "A" * 5 * scale + "C", "gap": "N" * scale,
            "satellite": copied[:171] * (scale // 171)}


@pytest.fixture
def indexed(tmp_path):
    """A FASTA beside its index."""
    path = write_fasta(tmp_path / "ref.fa", {"a": random_dna(3000, 1)})
    run("index", path, *CPU)
    return path


def test_gzip_and_stdin_give_the_same_index(indexed, tmp_path):
    (tmp_path / "packed").write_bytes(gzip.compress(indexed.read_bytes()))
    run("index", tmp_path / "packed", *CPU)
    run("index", "-", "-o", tmp_path / "piped", *CPU, input=indexed.read_text())
    assert body(tmp_path / "packed.alx") == body(tmp_path / "piped") == body(tmp_path / "ref.fa.alx")


@pytest.mark.threads
def test_thread_counts_give_the_same_file(tmp_path):
    fasta = write_fasta(tmp_path / "ref.fa", repeats(20_000))
    for threads in (1, 5):
        run("index", fasta, "-o", tmp_path / str(threads), "-t", threads, *CPU)
    assert (tmp_path / "1").read_bytes() == (tmp_path / "5").read_bytes()


@pytest.mark.gpu
def test_gpu_gives_the_same_file_on_long_repeats(tmp_path):
    fasta = write_fasta(tmp_path / "ref.fa", repeats(1_000_000))
    for device in ("cpu", "gpu"):
        run("index", fasta, "-o", tmp_path / device, "--device", device)
    assert (tmp_path / "cpu").read_bytes() == (tmp_path / "gpu").read_bytes()


def test_empty_contig_draws_a_warning(tmp_path):
    log = run("index", "-", "-o", tmp_path / "index", *CPU, input=">none\n>a\nACGT\n").stderr
    assert "warning" in log and "'none' is empty" in log


def test_bad_outputs_are_refused(indexed, tmp_path):
    before = contents(tmp_path)
    assert "would overwrite the FASTA" in fails("index", indexed, "-o", indexed, *CPU)
    assert "not a regular file" in fails("index", indexed, "-o", tmp_path, *CPU)
    assert "No such file" in fails("index", indexed, "-o", tmp_path / "absent/index", *CPU)
    assert "No such file" in fails("index", tmp_path / "absent.fa", *CPU)
    assert "is not an index" in fails("index", "-o", indexed, "-", *CPU, input=">a\nA\n")
    for stream in ("-", "/dev/stdin", "/dev/fd/0"):
        assert "no name; choose one with -o" in fails("index", stream, *CPU, input=">a\nA\n", cwd=tmp_path)
    assert "-o" in fails("index", indexed, "-o", "-", *CPU, cwd=tmp_path)
    assert contents(tmp_path) == before


def test_an_index_of_any_name_and_an_empty_file_may_be_replaced(indexed, tmp_path):
    (tmp_path / "index").touch()
    for _ in range(2):
        run("index", indexed, "-o", tmp_path / "index", *CPU)
        assert (tmp_path / "index").read_bytes() == (tmp_path / "ref.fa.alx").read_bytes()


def test_truncated_gzip_keeps_the_old_index(indexed, tmp_path):
    indexed.write_bytes(gzip.compress(indexed.read_bytes())[:-20])
    before = contents(tmp_path)
    assert "ref.fa" in fails("index", indexed, *CPU)
    assert contents(tmp_path) == before


def test_no_room_keeps_the_old_index(indexed, tmp_path):
    before = contents(tmp_path)
    log = fails("index", indexed, *CPU, preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (5000, 5000)))
    assert "cannot write the index" in log
    assert contents(tmp_path) == before


@pytest.mark.slow
def test_no_memory_keeps_the_old_index(indexed, tmp_path):
    indexed.write_text(">a\n" + "N" * 100_000_000)
    before = (tmp_path / "ref.fa.alx").read_bytes()
    limit = (100 << 20, 100 << 20)
    log = fails("index", indexed, "-t", 1, *CPU, preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_AS, limit))
    assert "out of host memory" in log
    indexed.unlink()
    assert contents(tmp_path) == {"ref.fa.alx": before}


def start_build(output, fasta):
    """A build that has opened its output, and waits for the end of its input."""
    build = subprocess.Popen([ALIGNER, "index", "-", "-o", output, "-t", "1", *CPU], stdin=subprocess.PIPE)
    # More than a pipe holds, so that the write returns only once the build is reading.
    build.stdin.write(fasta.encode() + b"\n" * 2_000_000)
    build.stdin.flush()
    return build


@pytest.mark.parametrize("ending", [signal.SIGINT, signal.SIGTERM, signal.SIGKILL])
def test_killed_build_keeps_the_old_index(indexed, tmp_path, ending):
    before = contents(tmp_path)
    with start_build(tmp_path / "ref.fa.alx", ">b\nACGT\n") as build:
        build.send_signal(ending)
        assert build.wait() == -ending
    after = contents(tmp_path)
    if ending == signal.SIGKILL:  # leaves an empty temporary file on a network file system
        after = {name: data for name, data in after.items() if data}
    assert after == before


def test_two_builds_at_once_do_not_mix(indexed, tmp_path):
    output = tmp_path / "shared"
    with start_build(output, indexed.read_text()) as slower:
        run("index", "-", "-o", output, *CPU, input=fasta_text({"other": random_dna(9000, 2)}))
        assert b"other\0" in output.read_bytes()
    assert slower.returncode == 0
    assert body(output) == body(tmp_path / "ref.fa.alx")
    assert sorted(os.listdir(tmp_path)) == ["ref.fa", "ref.fa.alx", "shared"]


@pytest.mark.slow
def test_a_million_contigs(tmp_path):
    run("index", "-", "-o", tmp_path / "index", *CPU, input="".join(f">c{i}\nN\n" for i in range(1_000_000)))
    assert HEADER.unpack_from((tmp_path / "index").read_bytes())[4] == 1_000_000


@pytest.mark.slow
def test_endless_contig_is_refused(tmp_path):
    with subprocess.Popen(["sh", "-c", "echo '>big'; yes \"$0\"", "ACGT" * 4000], stdout=subprocess.PIPE) as endless:
        log = fails("index", "-", "-o", tmp_path / "index", *CPU, stdin=endless.stdout)
    assert "contig 'big': longer than SAM's limit" in log
    assert contents(tmp_path) == {}


def test_the_index_does_not_replace_the_fasta_on_standard_input(tmp_path):
    fasta = write_fasta(tmp_path / "ref.fa", {"chr1": random_dna(1000, 1)})
    before = fasta.read_bytes()
    with open(fasta) as stdin:
        assert "would overwrite the FASTA" in fails("index", "-", "-o", fasta, stdin=stdin)
    assert fasta.read_bytes() == before
