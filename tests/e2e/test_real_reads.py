"""Real reads beside bwa mem, and samtools' view of our records.

The human sets need CHR20 to name GRCh37's chromosome 20 as plain FASTA, already indexed by bwa.
"""
import os
import sys
from pathlib import Path

import pytest

from harness import ROOT, Reference, parse_sam, read_fasta, shared, tool
from harness.workloads import mixed_pairs

SETS = ["pneumococcus", "amplicon", "ancient", "hg002", "human_76", "human_36"]
MATE_FIELDS = ("flag", "contig", "position", "mate_contig", "mate_position", "tlen")


def check_samtools_changes_nothing(sam, reference):
    def after(*arguments):
        return parse_sam(tool("samtools", *arguments, input=sam.text))

    recomputed, fixed = after("calmd", "-", reference.path), after("fixmate", "-p", "-O", "sam", "-", "-")
    assert len(recomputed) == len(fixed) == len(sam)
    for ours, theirs in zip(sam, recomputed):
        assert ours.tags == theirs.tags
    for ours, theirs in zip(sam.primaries, fixed.primaries):
        assert all(getattr(ours, field) == getattr(theirs, field) for field in MATE_FIELDS), (ours, theirs)
        assert ours.mate_unmapped or ours.tags == theirs.tags


def test_samtools_changes_nothing_in_made_up_reads(repeats):
    check_samtools_changes_nothing(repeats.pair(mixed_pairs(repeats.contigs, 500, seed=41)), repeats)


@pytest.fixture(scope="module")
def chr20(make_reference):
    if "CHR20" not in os.environ:
        pytest.skip("CHR20 is not set")
    return make_reference(read_fasta(os.environ["CHR20"])), Path(os.environ["CHR20"])


@pytest.mark.slow
@pytest.mark.parametrize("name", SETS)
def test_beside_bwa_mem(name, request, tmp_path):
    folder = shared(f"data/{name}")
    if (folder / "ref.fa.gz").exists():
        reference = Reference.build(tmp_path, read_fasta(folder / "ref.fa.gz"))
        bwa_index = reference.path
        tool("bwa", "index", bwa_index)
    else:
        reference, bwa_index = request.getfixturevalue("chr20")
    reads = folder / "r1.fq.gz", folder / "r2.fq.gz"
    sam = reference.align("pair", *reads)
    check_samtools_changes_nothing(sam, reference)

    (tmp_path / "ours.sam").write_text(sam.text)
    (tmp_path / "bwa.sam").write_text(tool("bwa", "mem", bwa_index, *reads))
    line = tool(sys.executable, ROOT / "scripts/concord.py", tmp_path / "bwa.sam", tmp_path / "ours.sam")
    figures = {key: [*map(float, value.split("/"))] for key, value in (field.split("=") for field in line.split())}
    assert figures["agree%"][0] >= 99.7, line
    assert all(ours >= theirs - 0.1 for ours, theirs in (figures["mapped%"], figures["proper%"])), line


@pytest.mark.slow
@pytest.mark.parametrize("name", [*SETS, "hic", "bisulfite"])
def test_picard_finds_no_error(name, request, tmp_path):
    folder = shared(f"data/{name}")
    kind = ("--bisulfite",) if name == "bisulfite" else ()
    if (folder / "ref.fa.gz").exists():
        reference = Reference.build(tmp_path, read_fasta(folder / "ref.fa.gz"), *kind)
    else:
        reference, _ = request.getfixturevalue("chr20")
    # Picard reads the reference only forwards, so a file with several contigs must be sorted.
    bam, options = tmp_path / "ours.bam", ("--preset", "hic", "--sort") if name == "hic" else kind
    reference.align("pair", folder / "r1.fq.gz", folder / "r2.fq.gz", *options, "-o", bam,
                    "-R", r"@RG\tID:a\tSM:s\tLB:l\tPL:ILLUMINA")
    assert "No errors found" in tool("PicardCommandLine", "ValidateSamFile", f"I={bam}", f"R={reference.path}")
