"""--unaligned gives reads back as they came, and --unaligned-trim without their tails."""
import re

import pytest

from harness import fails, random_dna, reverse_complement, tool

ADAPTER = "AGATCGGAAGAGCACACGTCTGAACTCCAGTCAC"
FOREIGN = random_dna(60, 77)


def record(header, bases, plus=""):
    return f"@{header}\n{bases}\n+{plus}\n{'h' * len(bases)}\n"


@pytest.fixture
def rest(reference, tmp_path):
    """Aligns files of these texts, and returns the texts of the unaligned reads."""
    def align(texts, *options):
        paths = [tmp_path / f"in{number}" for number in range(len(texts))]
        for path, text in zip(paths, texts):
            path.write_bytes(text.encode())
        reference.align("pair" if len(texts) == 2 else "single", *paths, "--unaligned", tmp_path / "rest%", *options)
        return [path.read_bytes().decode() for path in sorted(tmp_path.glob("rest*"))]
    return align


@pytest.mark.parametrize("options", [(), ("-C",), ("--phred64",), ("--umi", "3M2S+T,+T"), ("--batch-size", 3)])
def test_the_output_is_the_input_less_the_aligned_pairs(reference, rest, options):
    host = [record(f"h/{mate}", reference["chr1"][200 * mate:][:60]) for mate in (1, 2)]
    others = [[record(f"a {mate}:N:0:ACGT+TTGA", FOREIGN), record(f"b/{mate}\tXY:i:1 text", FOREIGN.lower() + "U."),
               record(f"SRR1.7.{mate} length=60", FOREIGN, f"SRR1.7.{mate} length=60"), record("empty", "")]
              for mate in (1, 2)]
    assert rest([own.join(reads * 30) for own, reads in zip(host, others)], *options) == [
        "".join(reads * 30) for reads in others]


@pytest.mark.parametrize("clean", [record("a b", FOREIGN, "a b") * 2, f">a b\n{FOREIGN}\n" * 2])
def test_only_the_line_ends_change(rest, clean):
    assert rest([re.sub(r"(.{25})", "\\1\n", clean).replace("\n", "\r\n").rstrip()]) == [clean]


def test_a_umi_from_its_own_file_joins_the_comment(rest, tmp_path):
    (tmp_path / "umis").write_text(record("a", "ACGT"))
    assert rest([record("a b", FOREIGN)], "--umi", tmp_path / "umis") == [record("a b\tRX:Z:ACGT\tQX:Z:hhhh", FOREIGN)]


@pytest.mark.parametrize("umi, options", [("", ()), ("ACGTA", ("--umi", "5M+T"))])
def test_trimming_cuts_the_tails_alone(rest, umi, options):
    inserts = {"adapter x": FOREIGN[:-2] + "CT", "poly-g": FOREIGN[:-4] + "CTAC", "whole": FOREIGN[:-4] + "CCTC"}
    tails = (ADAPTER, "G" * 30, "")
    text = "".join(record(name, umi + bases + tail) for (name, bases), tail in zip(inserts.items(), tails))
    assert rest([text], "--unaligned-trim", *options) == [
        "".join(record(name, umi + bases) for name, bases in inserts.items())]


def test_a_read_from_bam_has_its_tags_as_the_comment(reference, tmp_path):
    bases = FOREIGN[:-2] + "CT" + ADAPTER
    sam = f"a\t20\t*\t0\t0\t*\t*\t0\t0\t{reverse_complement(bases)}\t{'h' * 94}\tOQ:Z:{'5' * 34}{'F' * 60}\n"
    tool("samtools", "view", "-o", tmp_path / "in.bam", input=sam)
    reference.align("single", tmp_path / "in.bam", "--unaligned", tmp_path / "rest", "--unaligned-trim")
    assert (tmp_path / "rest").read_text() == record(f"a\tOQ:Z:{'F' * 60}", bases[:60])


def test_trimming_needs_the_file_and_the_search_for_tails():
    assert "needs --unaligned" in fails("single", "r.fq", "--unaligned-trim")
    assert "needs --trim" in fails("single", "r.fq", "--unaligned", "u.fq", "--unaligned-trim", "--no-trim")
