"""Tags with a value for each base follow SEQ. Here each is a copy of SEQ or QUAL, so it must read as that does."""
import random

import pytest

from harness import Read, parse_sam, reverse_complement, tool, write_fastq

UNTOUCHED = ["bq:i:7", "cd:B:s,1,2,3", "bc:Z:ACGG", "t0:Z:"]


def base_tags(bases, qualities):
    numbers = ",".join(str(ord(letter) * 3 - 150) for letter in qualities)
    return [*(f"{name}:Z:{qualities}" for name in ("OQ", "U2", "t0", "aq", "bq")),
            *(f"{name}:Z:{bases}" for name in ("E2", "ac", "bc")),
            *(f"{name}:B:s,{numbers}" for name in ("tp", "ti", "cd", "ce", "ad", "ae", "bd", "be"))]


@pytest.fixture(scope="module")
def reads(reference):
    """Whole and split, on both strands."""
    one, other, rng = reference["chr1"][1000:1070], reference["chr2"][500:545], random.Random(1)
    forward = [one, one + other, other + one, one + reverse_complement(other), reverse_complement(other) + one]
    return [Read(f"r{number}", bases, "".join(rng.choices("5678ABCDEF", k=len(bases))))
            for number, bases in enumerate(forward + [reverse_complement(bases) for bases in forward])]


def unaligned_bam(path, reads):
    tool("samtools", "view", "-o", path, input="".join(
        "\t".join([read.name, "4\t*\t0\t0\t*\t*\t0\t0", *read[1:], *base_tags(*read[1:])]) + "\n" for read in reads))
    return path


def check(sam, left_out=()):
    assert len(sam) == 18 and sum("H" in record.cigar for record in sam) == 8
    for record in sam:
        fields = record.line.split("\t")
        assert {tag for tag in base_tags(*fields[9:11]) if tag[:2] not in left_out} <= set(fields[11:]), record.name


@pytest.mark.parametrize("format", ("sam", "bam"))
def test_from_comments(reference, reads, tmp_path, format):
    path = write_fastq(tmp_path / "r.fq", [read._replace(name="\t".join([read.name, *base_tags(*read[1:])]))
                                           for read in reads])
    reference.align("single", path, "-C", "-o", tmp_path / f"out.{format}")
    check(parse_sam(tool("samtools", "view", tmp_path / f"out.{format}")))


def test_from_unaligned_bam_and_when_realigning(reference, make_reference, reads, tmp_path):
    inverted = make_reference({name: reverse_complement(bases) for name, bases in reference.contigs.items()})
    inverted.align("single", unaligned_bam(tmp_path / "raw.bam", reads), "-o", tmp_path / "old.bam")
    check(parse_sam(tool("samtools", "view", tmp_path / "old.bam")))
    check(reference.align("single", tmp_path / "old.bam"), left_out=("OQ",))


def test_a_umi_takes_its_values_along(reference, reads, tmp_path):
    longer = [Read(read.name, "ACGTT" + read.bases, "#$%&(" + read.qualities) for read in reads]
    check(reference.align("single", unaligned_bam(tmp_path / "raw.bam", longer), "--umi", "4M1S+T"))


def test_another_type_or_length_means_something_else(reference, reads, tmp_path):
    path = write_fastq(tmp_path / "r.fq", [reads[5]._replace(name="\t".join(["a", *UNTOUCHED]))])
    (record,) = reference.align("single", path, "-C")
    assert record.flag == 16 and record.line.split("\t")[-4:] == UNTOUCHED
