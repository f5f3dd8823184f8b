"""Reads past the length limit come out whole and unmapped."""
import gzip
import json
import re

import pytest
from harness import (Read, fastq_text, parse_sam, random_dna, run, sample_pairs, tool, write_fasta, write_fastq,
                     write_pairs)

# Past the limit, 15 bits, 16 bits, and a block of the input.
LENGTHS = (1025, 32768, 65536, 70001, 1_200_000)
WARNING = f"{len(LENGTHS)} reads longer than the limit of 1024 bases are left whole and unmapped"


@pytest.fixture(scope="module")
def pairs(reference):
    """Read 1 and read 2 are long in turn, and open like the reference."""
    pairs = [list(pair) for pair in sample_pairs(reference.contigs, 120, seed=1)]
    for number, length in enumerate(LENGTHS):
        pair = pairs[29 * number + 3]
        bases = reference["chr1"][:1025] + random_dna(length - 1025, number)
        pair[number % 2] = Read(pair[0].name, bases, ("@+I5#" * length)[:length])
    return pairs


@pytest.fixture(scope="module")
def reads(pairs):
    return [read for pair in pairs for read in pair]


@pytest.fixture(scope="module")
def files(pairs, tmp_path_factory):
    return write_pairs(tmp_path_factory.mktemp("long"), pairs)


@pytest.fixture(scope="module")
def sam(reference, files):
    return reference.align("pair", *files)


def content(records):
    return sorted((record.name, record.flag & ~0x400, record.cigar, *record.original) for record in records)


def view(reference, path):
    return parse_sam(tool("samtools", "view", "-T", reference.path, path))


def test_they_are_whole_and_unmapped_and_their_mates_align(sam, reads):
    assert [(*record.original, record.unmapped) for record in sam] == [
        (read.bases, read.quality_text, len(read.bases) > 1024) for read in reads]
    (warning,) = re.findall("warning: (.*)", sam.log)
    assert warning.startswith(WARNING)


def test_a_file_of_nothing_else_does_not_blame_the_genome(reference):
    sam = reference.single([Read(f"r{number}", reference["chr1"][number:number + 1100]) for number in range(100)])
    assert all(record.unmapped for record in sam) and sam.log.count("warning") == 1 and "100 reads longer" in sam.log


@pytest.mark.parametrize("name, options", [
    ("out.bam", ()), ("out.cram", ()), ("out.sam.gz", ("--batch-size", 1)), ("out.sam", ("--sort",)),
    ("out.bam", ("--markdup",)), ("out.cram", ("--markdup",))])
def test_every_format_holds_them(reference, files, sam, tmp_path, name, options):
    reference.align("pair", *files, "-o", tmp_path / name, *options)
    assert content(view(reference, tmp_path / name)) == content(sam)


@pytest.mark.parametrize("format", ("bam", "cram"))
def test_they_may_come_unaligned(reference, reads, sam, tmp_path, format):
    lines = [f"{read.name}\t{(77, 141)[number % 2]}\t*\t0\t0\t*\t*\t0\t0\t{read.bases}\t{read.quality_text}\n"
             for number, read in enumerate(reads)]
    path = tmp_path / f"u.{format}"
    tool("samtools", "view", "-O", format, "-o", path, "-", input="".join(["@HD\tVN:1.6\n", *lines]))
    assert reference.align("pair", path).lines == sam.lines


def test_they_may_come_as_fasta_or_among_single_reads(reference, reads, sam, tmp_path):
    path = write_fasta(tmp_path / "reads.fa", {f"r{number}": read.bases for number, read in enumerate(reads)})
    assert [record.original for record in reference.align("single", path)] == [(read.bases, "*") for read in reads]
    mixed = reference.mem("-p", reads=[write_fastq(tmp_path / "mixed.fq", [*reads, Read("single", "ACGT" * 20000)])])
    assert mixed.lines[:-1] == sam.lines and mixed[-1].bases == "ACGT" * 20000


def test_they_go_to_the_unaligned_reads(reference, files, pairs, tmp_path):
    reference.align("pair", *files, "--unaligned", tmp_path / "u.fq.gz", "--eqx")
    kept = [read for pair in pairs if any(len(read.bases) > 1024 for read in pair) for read in pair]
    assert gzip.decompress((tmp_path / "u.fq.gz").read_bytes()).decode() == fastq_text(kept)


def test_they_are_counted_and_merged(reference, files, reads, sam, tmp_path):
    shards = [tmp_path / "1.bam", tmp_path / "2.bam"]
    for number, shard in enumerate(shards, 1):
        reference.align("pair", *files, "--shard", f"{number}/2", "-o", shard, "--stats", tmp_path / f"{number}.json")
    run("merge", "-x", reference.path, "--device", "cpu", *shards, "--markdup", "-o", tmp_path / "out.bam",
        "--stats", tmp_path / "merged.json")
    assert content(view(reference, tmp_path / "out.bam")) == content(sam)
    for name in ("1.json", "merged.json"):
        stats = json.loads((tmp_path / name).read_text())
        assert (stats["flagstat"]["primary"], stats["flagstat"]["mapped"]) == (len(reads), len(reads) - len(LENGTHS))
        assert stats["bases"] == sum(len(read.bases) for read in reads)
        assert len(stats["warnings"]) == 1 and stats["warnings"][0].startswith(WARNING)
