"""Aligned BAM and CRAM as the reads of `pair`, `single` and `mem`."""
import os
import random
import re
import shutil
import subprocess

import pytest

from harness import (Read, fails, random_dna, read_fastq, reverse_complement, run, sample_pairs, substitute, tool,
                     write_fasta, write_pairs)
from harness.sam import in_any_order
from harness.workloads import mixed_pairs

GROUP = r"@RG\tID:lane\tSM:sample"
INSERT = ("--insert", "100,800")


@pytest.fixture(scope="module")
def old(repeats, make_reference):
    """Its contigs have other names, and are reversed, so that every read changes its strand."""
    return make_reference({f"old_{name}": reverse_complement(bases) for name, bases in repeats.contigs.items()})


@pytest.fixture(scope="module")
def job(repeats, tmp_path_factory):
    rng = random.Random(1)
    pairs = [[read._replace(name=f"r{number}", qualities="".join(rng.choices("#5?I", k=len(read.bases))))
              for read in pair] for number, pair in enumerate(mixed_pairs(repeats.contigs, 200))]
    return (*write_pairs(tmp_path_factory.mktemp("reads"), pairs), "-R", GROUP)


@pytest.fixture(scope="module")
def files(old, job, tmp_path_factory):
    folder = tmp_path_factory.mktemp("old")
    for name, options in {"unsorted.bam": (), "sorted.bam": ("--markdup", "--mate-score"), "sorted.cram": ("--sort",),
                          "unsorted.cram": ("--shard", "1/1")}.items():
        old.align("pair", *job, *INSERT, "-o", folder / name, *options)
    return folder


@pytest.fixture(scope="module")
def expected(repeats, job):
    return repeats.align("pair", *job, *INSERT)


def write(path, lines, *header):
    text = "\n".join([*header, "@SQ\tSN:old\tLN:1000", *("\t".join(line.split()) for line in lines), ""])
    tool("samtools", "view", "--no-PG", "-b", "-o", path, "-", input=text)
    return path


@pytest.mark.threads
@pytest.mark.parametrize("name", ("unsorted.bam", "sorted.bam", "sorted.cram", "unsorted.cram"))
def test_the_records_are_those_of_the_fastq_files(repeats, old, files, expected, name):
    sam = repeats.align("pair", files / name, *INSERT, "--cram-reference", old.path, "--read-threads", 2)
    assert in_any_order(sam) == in_any_order(expected) and any(record.flag & 0x800 for record in sam)
    assert sam.header[:-1] == expected.header[:-1] and "warning: " + str(files) not in sam.log
    assert ([record.name for record in sam] == [record.name for record in expected]) == name.startswith("unsorted")


def test_single_takes_each_primary_read_once(repeats, files, job):
    sam = repeats.align("single", files / "sorted.bam")
    reads = [read for path in job[:2] for read in read_fastq(path)]
    assert sorted((record.name, *record.original) for record in sam if not record.flag & 0x900) == sorted(
        (read.name, read.bases or "*", read.quality_text or "*") for read in reads)
    assert f"{len(reads)} reads flagged as paired" in sam.log


@pytest.fixture(scope="module")
def many(reference, tmp_path_factory):
    """Sorted, and larger than 1M. The pairs that come first have longer inserts than the many that follow."""
    def lines(pairs, place):
        return [f"{place}.{number} {flag} old {place + mate} 0 * = {place + 1 - mate} 0 {read.bases} *"
                for mate, flag in enumerate((77, 141)) for number, read in enumerate(pair[mate] for pair in pairs)]

    filler = [(Read("", "A"), Read("", "C"))] * 8000
    odd, usual = (sample_pairs(reference.contigs, count, 1, length=50, insert=insert)
                  for count, insert in ((30, 900), (300, 200)))
    return write(tmp_path_factory.mktemp("many") / "in.bam", lines(odd + filler * 2 + filler[:400], 1) +
                 lines(usual, 500), "@HD\tVN:1.6\tSO:coordinate")


@pytest.mark.slow
def test_the_memory_and_threads_change_nothing_and_the_insert_model_sees_the_whole_file(reference, many, tmp_path):
    sam = reference.align("pair", many, "-t", 1)
    assert 150 < int(re.search(r"insert size: FR, mean (\d+)", sam.log)[1]) < 250
    assert len(sam) == 2 * (30 + 16400 + 300) and "mate is missing" not in sam.log
    small = ("-t", 3, "--sort-memory", "1M", "--batch-size", 333)
    with subprocess.Popen(["cat", many], stdout=subprocess.PIPE) as piped:
        assert reference.align("pair", "--interleaved", "-", *small, "--tmp-dir", tmp_path,
                               stdin=piped.stdout).lines == sam.lines
    assert os.listdir(tmp_path) == []
    assert "temporary file" in fails("pair", "-x", reference.path, "--device", "cpu", many, *small, "--tmp-dir",
                                     tmp_path / "absent")
    shards = [reference.align("pair", many, "--shard", f"{number}/2").lines for number in (1, 2)]
    assert all(shards) and sorted(shards[0] + shards[1]) == sorted(sam.lines)


@pytest.mark.parametrize("order", ("coordinate", "queryname"))
def test_orphans_single_reads_and_names_that_two_groups_share(reference, tmp_path, order):
    lines = ["lone 129 old 1 9 3M = 9 0 AAA *", "same 65 old 1 9 3M = 9 0 CAA * RG:Z:a",
             "same 65 old 1 9 3M = 9 0 CCA * RG:Z:b", "same 2177 old 1 9 1H2M = 9 0 TT * RG:Z:b",
             "same 129 old 9 9 3M = 1 0 GGA * RG:Z:b", "same 129 old 9 9 3M = 1 0 GAA * RG:Z:a",
             "single 1552 old 9 9 2H3M * 0 0 TTC ABC", "stray 256 old 9 9 3M * 0 0 * *"]
    path = write(tmp_path / "in.bam", lines, f"@HD\tVN:1.6\tSO:{order}", "@RG\tID:a", "@RG\tID:b")
    sam = reference.align("pair", path, "--unaligned", tmp_path / "u%.fq")
    assert sorted((record.name, record.flag, *record.original) for record in sam) == [
        ("lone", 4, "AAA", "*"), ("same", 77, "CAA", "*"), ("same", 77, "CCA", "*"), ("same", 141, "GAA", "*"),
        ("same", 141, "GGA", "*"), ("single", 0x204, "GAA", "CBA")]
    assert [(record.tags["RG"], record.original[0]) for record in sam if record.name == "same"] == [
        ("a", "CAA"), ("a", "GAA"), ("b", "CCA"), ("b", "GGA")]
    for words in ("1 read whose mate is missing", "1 read not flagged as paired", "1 read whose primary record is hard",
                  "2 single reads are left out"):
        assert words in sam.log
    assert [(tmp_path / f"u{mate}.fq").read_text().split()[2::3] for mate in (1, 2)] == [["CAA", "CCA"], ["GAA", "GGA"]]


def test_the_tags_of_the_alignment_go_and_the_sequencers_qualities_return(reference, tmp_path):
    kept = "RX:Z:ACGT BC:Z:TT XC:Z:cell XM:Z:umi XT:i:30 MI:Z:7 ZB:B:s,-1,2"
    gone = "NM:i:1 SA:Z:old,1,+,1M,0,0; XT:A:U X0:i:1 XM:i:2 ms:i:9 DT:Z:LB BQ:Z:@@@@@@@@@ UQ:i:3 XA:Z:x PG:Z:bwa"
    lines = [f"a 16 old 1 9 9M * 0 0 AAAAAAAAC 123456789 {gone} {kept} OQ:Z:ABCDEFGHI",
             "b 16 old 1 9 9M * 0 0 AAAAAAAAC 123456789 OQ:Z:cut XM:Z:..z...... XG:Z:CT"]
    first, second = reference.align("single", write(tmp_path / "in.bam", lines))
    assert first.line.split("\t")[9:] == ["GTTTTTTTT", "IHGFEDCBA", *kept.split()]
    assert second.line.split("\t")[9:] == ["GTTTTTTTT", "987654321"]


@pytest.mark.parametrize("order, place", (("coordinate", "read b"), ("queryname", "record 2 (b)")))
def test_a_bad_record_is_named(reference, tmp_path, order, place):
    path = write(tmp_path / "in.bam", ["a 256 old 1 9 1M * 0 0 * *", "b 0 old 1 9 2M * 0 0 A= *"],
                 f"@HD\tVN:1.6\tSO:{order}")
    assert f"in.bam: {place}: SEQ has =" in fails("pair", "-x", reference.path, "--device", "cpu", path)


def test_a_cram_needs_its_own_reference(repeats, old, files, tmp_path):
    def refusal(*options):
        return fails("pair", "-x", repeats.path, "--device", "cpu", files / "unsorted.cram", *options)

    name, bases = next(iter(old.contigs.items()))
    assert "--cram-reference" in refusal()
    assert "cannot open" in refusal("--cram-reference", tmp_path / "absent.fa")
    for number, (words, contigs) in enumerate({
        "has other bases": {**old.contigs, name: substitute(bases, 100)},
        "has another length": {**old.contigs, name: bases + "A"}, "lacks the contig": {"x": random_dna(9, 1)},
    }.items()):
        assert words in refusal("--cram-reference", write_fasta(tmp_path / f"{number}.fa", contigs))
    copy = shutil.copy(old.path, tmp_path / "old")
    assert "is also an input" in refusal("--cram-reference", copy, "--force", "-o", copy)


@pytest.mark.parametrize("kind", ("embed_ref", "no_ref"))
def test_a_cram_that_holds_its_reference_needs_none(repeats, old, files, expected, tmp_path, kind):
    tool("samtools", "view", "-T", old.path, "-O", f"cram,{kind}", "-o", tmp_path / "in.cram", files / "sorted.bam")
    assert in_any_order(repeats.align("pair", tmp_path / "in.cram", *INSERT)) == in_any_order(expected)


@pytest.mark.slow
def test_a_sorted_file_of_bwa_goes_to_a_marked_one(repeats, old, job, tmp_path):
    tool("bwa", "index", old.path)
    tool("samtools", "sort", "-o", tmp_path / "in.bam", "-", input=tool("bwa", "mem", *job[2:], old.path, *job[:2]))
    assert in_any_order(repeats.mem("-I", "400,100", "--markdup", reads=[tmp_path / "in.bam"])) == in_any_order(
        repeats.mem("-I", "400,100", "--markdup", *job[2:], reads=job[:2]))
    assert "BAM, in a form or a place" in run("pair", "-x", repeats.path, "--device", "cpu", tmp_path / "in.bam",
                                              job[1], status=1).stderr
