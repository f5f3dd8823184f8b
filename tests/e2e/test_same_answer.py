"""Records depend on the input and the options alone."""
import platform
import random
import shutil
from pathlib import Path

import pytest

from harness import sample_pairs, write_pairs
from harness.workloads import mixed_pairs

pytestmark = pytest.mark.xdist_group("same_answer")
PAIRS = 250
INSERT = ("--insert", "100,600")


@pytest.fixture(scope="module")
def pairs(repeats):
    return mixed_pairs(repeats.contigs, PAIRS - 4) + sample_pairs(repeats.contigs, 4, 1, 1000, 1100, indels=0.002)


@pytest.fixture(scope="module")
def files(pairs, tmp_path_factory):
    return write_pairs(tmp_path_factory.mktemp("reads"), pairs)


@pytest.fixture(scope="module")
def expected(repeats, pairs):
    return repeats.pair(pairs, "-t", 1)


def test_the_input_reaches_every_kind_of_record(expected):
    kinds = [lambda record: record.unmapped, lambda record: record.supplementary, lambda record: "XA" in record.tags,
             lambda record: record.count("D") > 10, lambda record: record.proper and record.mapq == 0]
    assert all(any(map(kind, expected)) for kind in kinds)


@pytest.mark.parametrize("options", [
    pytest.param("-t 3 --batch-size 7", marks=pytest.mark.threads),
    pytest.param("-t 8 --batch-size 1", marks=pytest.mark.threads),
    "-t 1", f"--batch-size {PAIRS - 1}", f"--batch-size {PAIRS}", f"--batch-size {PAIRS + 1}",
    "--traceback all", "--traceback winners", "--no-qgroups", "--work-memory 16M", "--vectors portable",
])
def test_how_the_work_is_done_changes_no_record(repeats, files, expected, options):
    assert repeats.align("pair", *files, *options.split()).lines == expected.lines


@pytest.mark.parametrize("vectors, features", [("avx2", {"avx2", "bmi2", "fma"}),
                                               ("avx512", {"avx512bw", "avx512cd", "avx512dq", "avx512vl"})])
def test_the_vector_width_changes_no_record(repeats, files, expected, vectors, features):
    if not features <= set(Path("/proc/cpuinfo").read_text().split()):
        pytest.skip(f"this CPU has no {vectors}")
    assert repeats.align("pair", *files, "--vectors", vectors).lines == expected.lines


@pytest.mark.threads
def test_single_reads_too(repeats, pairs):
    reads = [first for first, _ in pairs]
    assert repeats.single(reads, "-t", 4, "--batch-size", 9).lines == repeats.single(reads, "-t", 1).lines


def test_shuffled_or_split_input_gives_each_read_the_same_result(repeats, pairs):
    whole = sorted(repeats.pair(pairs, *INSERT).lines)
    assert sorted(repeats.pair(random.Random(1).sample(pairs, len(pairs)), *INSERT).lines) == whole
    assert sorted(repeats.pair(pairs[:101], *INSERT).lines + repeats.pair(pairs[101:], *INSERT).lines) == whole


@pytest.mark.slow
def test_the_insert_model_does_not_depend_on_batches(reference, tmp_path):
    """Inserts grow along the file, so a model from any other pairs would mark others as proper."""
    pairs = [pair for step in range(20)
             for pair in sample_pairs(reference.contigs, 1000, step, 40, 200 + step ** 3 // 5, substitutions=0)]
    files = write_pairs(tmp_path, pairs)
    first, *others = (reference.align("pair", *files, "--batch-size", size) for size in (1000, 16_385, 50_000))
    assert 0 < sum(record.proper for record in first) < len(first)
    assert all(other.lines == first.lines for other in others)


@pytest.mark.slow
def test_an_old_x86_cpu_gives_the_same_records(repeats, pairs, tmp_path):
    if platform.machine() != "x86_64" or not shutil.which("qemu-x86_64"):
        pytest.skip("needs x86-64 and qemu-user")
    files = write_pairs(tmp_path, pairs[:30])
    emulated = repeats.align("pair", *files, "--device", "cpu", wrapper=("qemu-x86_64", "-cpu", "core2duo"))
    assert emulated.lines == repeats.align("pair", *files).lines
