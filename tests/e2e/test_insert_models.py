"""Each read group has its own insert model, and a model is checked at fixed places in the input."""
import random
import re

import pytest

from harness import Read, run, sample_pairs, tool, write_fastq, write_pairs

FIRST_CHECK_PAIRS, WINDOW_PAIRS = 32768, 16384
WARNING = "changed along the input"


def library(reference, name, count, insert):
    pairs = sample_pairs(reference.contigs, count, name, length=40, insert=insert, spread=insert / 15, substitutions=0)
    return [tuple(read._replace(name=f"{name}{number}") for read in pair) for number, pair in enumerate(pairs)]


def filler(count):
    """Pairs that take no time."""
    return [(Read("-", "A"), Read("-", "C"))] * count


def align(reference, *arguments):
    """The records but the filler's, and the log."""
    result = run(*arguments[:1], "-x", reference.path, "--device", "cpu", *arguments[1:])
    return re.findall(r"(?m)^[a-z].*", result.stdout), result.stderr


def proper_shares(lines):
    """By the first letter of the name."""
    flags = {}
    for line in lines:
        flags.setdefault(line[0], []).append(int(line.split("\t")[1]) >> 1 & 1)
    return {name: round(sum(proper) / len(proper), 1) for name, proper in flags.items()}


def check_same_everywhere(reference, job, whole):
    assert align(reference, *job, "-t", 3, "--batch-size", 777)[0] == whole
    shards = [align(reference, *job, "--shard", f"{n}/3", "--batch-size", 3000 * n)[0] for n in (1, 2, 3)]
    assert sorted(sum(shards, [])) == sorted(whole)


@pytest.mark.slow
def test_a_library_joined_by_cat_gets_its_own_model_at_the_next_check(reference, tmp_path):
    opening = library(reference, "a", 300, 200) + filler(FIRST_CHECK_PAIRS - 310) + library(reference, "b", 10, 900)
    second = library(reference, "c", 300, 900) + filler(FIRST_CHECK_PAIRS - 310) + library(reference, "d", 10, 900)
    job = ("pair", *write_pairs(tmp_path, opening + second + library(reference, "e", 300, 900)))
    lines, log = align(reference, *job, "-t", 1)
    assert proper_shares(lines) == {"a": 1, "b": 0, "c": 1, "d": 1, "e": 1}
    assert [round(int(mean), -2) for mean in re.findall(r"mean (\d+)", log)] == [200, 900]
    check_same_everywhere(reference, job, lines)
    assert proper_shares(align(reference, *job, "--insert", "100,300")[0]) == {"a": 1, "b": 0, "c": 0, "d": 0, "e": 0}


@pytest.mark.threads
def test_a_first_window_that_cannot_tell_is_made_up_for(reference, tmp_path):
    """One single read shifts the pairs, so that one lies across the check's place."""
    reads = [read for pair in [(Read("--", "A"),), *filler(FIRST_CHECK_PAIRS), *library(reference, "a", 100, 3000)]
             for read in pair]
    path = write_fastq(tmp_path / "r.fq", reads)
    log = run("mem", "-p", reference.path, path, "--device", "cpu", "-o", "/dev/null").stderr
    assert "the default" in log and "100 of the 100 pairs after read 65537" in log and "200 in proper pairs" in log


@pytest.mark.parametrize("second, warns", [(900, True), (120, True), (300, False)])
def test_a_change_between_the_checks_draws_a_warning(reference, tmp_path, second, warns):
    pairs = library(reference, "a", 2100, 300) + filler(WINDOW_PAIRS) + library(reference, "b", 600, second)
    assert (WARNING in align(reference, "pair", *write_pairs(tmp_path, pairs))[1]) == warns


def unaligned_bam(path, pairs):
    """A read's group is the first letter of its name, and the filler's is a."""
    lines = [f"@RG\tID:{group}\n" for group in "abcz"]
    lines += [f"{read.name}\t{flag}\t*\t0\t0\t*\t*\t0\t0\t{read.bases}\t*\tRG:Z:{read.name[0].replace('-', 'a')}\n"
              for pair in pairs for flag, read in zip((77, 141), pair)]
    tool("samtools", "view", "-1", "-o", path, input="".join(lines))
    return path


@pytest.mark.threads
def test_each_read_group_has_its_own_model_and_like_ones_share(reference, tmp_path):
    pairs = library(reference, "a", 900, 250) + library(reference, "b", 100, 2500) + library(reference, "c", 300, 250)
    job = ("pair", unaligned_bam(tmp_path / "in.bam", random.Random(1).sample(pairs, len(pairs))))
    lines, log = align(reference, *job)
    assert proper_shares(lines) == {"a": 1, "b": 1, "c": 1}
    assert "insert size of c: as that of a" in log and WARNING not in log
    assert align(reference, *job, "--batch-size", 3)[0] == lines


@pytest.mark.parametrize("start", (WINDOW_PAIRS - 5, pytest.param(WINDOW_PAIRS + 2500, marks=pytest.mark.slow)))
def test_a_read_group_that_starts_late_is_followed_from_there(reference, tmp_path, start):
    pairs = library(reference, "a", 200, 250) + filler(start - 200) + library(reference, "b", 200, 2500)
    job = ("pair", unaligned_bam(tmp_path / "in.bam", pairs))
    lines, _ = align(reference, *job)
    assert proper_shares(lines) == {"a": 1, "b": 1}
    check_same_everywhere(reference, job, lines)
