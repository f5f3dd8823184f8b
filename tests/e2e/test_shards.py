"""--shard: the shards together are the whole run."""
import random

import pytest

from harness import Read, run, sample_pairs, write_fastq, write_pairs

STRIPE_READS, HEAD_READS = 4096, 32768


@pytest.fixture(scope="module")
def pairs(reference):
    """Past the reads that give the insert model. Most are too short to align, so that they take no time. Only the
    first stripe can tell the insert size, and the last pairs depend on it."""
    def alignable(count, seed, insert):
        return sample_pairs(reference.contigs, count, seed, length=50, insert=insert)

    filler = [(Read("", "A"), Read("", "C"))] * (HEAD_READS // 2 + STRIPE_READS)
    pairs = alignable(50, 1, 200) + filler + alignable(20, 2, 200) + alignable(20, 3, 800)
    return [tuple(read._replace(name=f"p{number}") for read in pair) for number, pair in enumerate(pairs)]


def records(reference, command, *arguments):
    where = (reference.path,) if command == "mem" else ("-x", reference.path)
    return [line for line in run(command, *where, "--device", "cpu", *arguments).stdout.splitlines() if line[0] != "@"]


def shares(lines, count):
    """Deals primary records out in stripes, a pair going with its read 1."""
    dealt = [[] for _ in range(count)]
    for number, line in enumerate(lines):
        is_second = int(line.split("\t")[1]) >> 7 & 1
        dealt[(number - is_second) // STRIPE_READS % count].append(line)
    return dealt


@pytest.mark.parametrize("layout", ("two files", "interleaved", "single",
                                    pytest.param("mixed", marks=pytest.mark.threads)))
def test_each_shard_has_its_stripes_of_the_whole_run(reference, pairs, tmp_path, layout):
    rng = random.Random(1)
    fragments = [pair[:1] if layout == "mixed" and rng.random() < 0.2 else pair for pair in pairs]
    path = write_fastq(tmp_path / "r.fq", [read for fragment in fragments for read in fragment])
    job = {"two files": ("pair", *write_pairs(tmp_path, pairs)), "interleaved": ("pair", "--interleaved", path),
           "single": ("single", path), "mixed": ("mem", "-p", path)}[layout]
    expected = shares(records(reference, *job), 3)
    for number, options in enumerate(((), ("--batch-size", 333), ("--batch-size", 9000))):
        assert records(reference, *job, "--shard", f"{number + 1}/3", *options) == expected[number]


def test_a_shard_may_be_empty_or_the_whole(reference, pairs, tmp_path):
    job = ("pair", *write_pairs(tmp_path, pairs[:50]))
    assert records(reference, *job, "--shard", "2/2") == []
    assert records(reference, *job, "--shard", "1/1") == records(reference, *job)


@pytest.mark.parametrize("options", ("0/2", "3/2", "1", "1/0", "-1/2", "1/2x", "1/2 --markdup"))
def test_a_wrong_shard_is_refused(options):
    assert "shard" in run("single", "--shard", *options.split(), "r.fq", status=2).stderr
