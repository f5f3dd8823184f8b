"""The warnings for an input with no reads, and for reads that are too short to reach -T."""
import gzip
import json
import re

import pytest
from harness import Read, random_dna, run, sample_pairs, write_fastq, write_pairs


def warnings_in(log):
    return [text.split(";")[0] for text in re.findall("warning: (.*)", log)]


def exact_reads(reference, length, count=200):
    return [Read(f"r{length}.{start}x", reference["chr1"][start:start + length]) for start in range(count)]


@pytest.mark.parametrize("content", (b"", b"\n", gzip.compress(b"")), ids=("empty", "blank", "gzip"))
def test_files_with_no_reads_are_named(reference, tmp_path, content):
    first, second = tmp_path / "1.fq", tmp_path / "2.fq"
    for path in (first, second):
        path.write_bytes(content)
    log = reference.align("pair", first, second, "--stats", tmp_path / "stats.json").log
    assert warnings_in(log) == [f"there are no reads in {first} and {second}"]
    assert json.loads((tmp_path / "stats.json").read_text())["warnings"] == re.findall("warning: (.*)", log)


def test_an_empty_pipe_is_named(reference):
    assert warnings_in(reference.align("single", "-", input="").log) == ["there are no reads in standard input"]


def test_empty_lanes_are_named(reference, tmp_path):
    paths = [write_fastq(tmp_path / f"{lane}.fq", [] if lane else exact_reads(reference, 50)) for lane in range(11)]
    sheet = tmp_path / "sheet.csv"
    sheet.write_text("read1,ID,SM\n" + "".join(f"{path},{path.stem},s\n" for path in paths))
    assert warnings_in(reference.align("single", "--sample-sheet", sheet).log) == [
        f"there are no reads in {place}" for place in (*paths[1:9], "2 more of the inputs")]


def test_a_shard_may_be_empty_but_not_all(reference, tmp_path):
    files = write_pairs(tmp_path, sample_pairs(reference.contigs, 5, seed=1))
    assert warnings_in(reference.align("pair", *files, "--shard", "2/2").log) == []
    reference.align("single", "-", "--shard", "1/1", "-o", tmp_path / "shard.bam", input="")
    log = run("merge", "-x", reference.path, "--device", "cpu", tmp_path / "shard.bam").stderr
    assert warnings_in(log) == [f"there are no reads in {tmp_path / 'shard.bam'}"]


@pytest.mark.parametrize("length, count, options, limit", [
    (22, 200, (), "the default -T 30"), (29, 3, (), "the default -T 30"), (49, 200, ("-T", 50), "-T 50"),
    (22, 200, ("-A", 2, "-T", 45), "-T 45")])
def test_short_reads_are_named_and_the_genome_is_not(reference, length, count, options, limit):
    assert warnings_in(reference.single(exact_reads(reference, length, count), *options).log) == [
        f"100.0% of the reads are unmapped and have at most {length} bases, too short to reach {limit}"]


def test_short_reads_that_can_reach_the_threshold_are_judged_as_any(reference):
    assert warnings_in(reference.single(exact_reads(reference, 22), "-T", 22).log) == []
    foreign = [Read(f"r{number}", random_dna(22, 100 + number)) for number in range(200)]
    for options in (("-T", 22), ("--max-mismatches", 0)):
        assert warnings_in(reference.single(foreign, *options).log) == ["only 0.0% of the reads mapped"]


def test_short_reads_among_others(reference):
    short, usual = exact_reads(reference, 20, 100), exact_reads(reference, 80, 100)
    foreign = [Read(f"f{number}", random_dna(80, 100 + number)) for number in range(100)]
    warning = "50.0% of the reads are unmapped and have at most 20 bases, too short to reach the default -T 30"
    assert warnings_in(reference.single(short[:5] + usual).log) == []
    assert warnings_in(reference.single(short + usual).log) == [warning]
    assert warnings_in(reference.single(short + foreign).log) == [warning, "only 0.0% of the reads mapped"]


def test_a_merge_judges_by_the_default_threshold(reference, tmp_path):
    path, shard = write_fastq(tmp_path / "reads.fq", exact_reads(reference, 22)), tmp_path / "shard.bam"
    reference.align("single", path, "--shard", "1/1", "-o", shard)
    (warning,) = warnings_in(run("merge", "-x", reference.path, "--device", "cpu", shard).stderr)
    assert warning.endswith("at most 22 bases, too short to reach the default -T 30")


@pytest.mark.parametrize("options", (("-T", 50), ("-T", 20), ("-A", 2, "-T", 45), ("--max-mismatches", 0)))
def test_a_merge_warns_of_short_reads_as_the_direct_run_does(reference, tmp_path, options):
    reads = [Read(f"r{number}", random_dna(22, 100 + number)) for number in range(200)]
    path, shard = write_fastq(tmp_path / "reads.fq", reads), tmp_path / "shard.bam"
    reference.align("single", path, *options, "--shard", "1/1", "-o", shard)
    merged = warnings_in(run("merge", "-x", reference.path, "--device", "cpu", shard).stderr)
    assert len(merged) == 1 and merged == warnings_in(reference.single(reads, *options).log)
