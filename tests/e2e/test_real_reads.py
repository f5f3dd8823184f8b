"""Real reads beside bwa mem, and samtools' view of our records.

The small sets come with Debian's samtools packages. Of the others, the human sets need CHR20 to name GRCh37's
chromosome 20 as plain FASTA, already indexed by bwa.
"""
import os
import sys
from pathlib import Path

import pytest

from harness import ROOT, Read, Reference, parse_sam, read_fasta, shared, tool, write_pairs
from harness.sequences import read_text
from harness.workloads import mixed_pairs

SETS = ["pneumococcus", "amplicon", "ancient", "hg002", "human_76", "human_36"]
# Illumina reads of the 1000 Genomes Project, each with the piece of the human genome that it was cut from.
EXAMPLES, TEST_DATA = Path("/usr/share/doc/samtools/examples"), Path("/usr/share/samtools/test/dat")
PACKAGED_SETS = {"NA18507": (EXAMPLES / "ex1.fa", EXAMPLES / "ex1.sam.gz"),
                 "HG00100": (TEST_DATA / "mpileup.ref.fa", TEST_DATA / "mpileup.1.sam"),
                 "HG00101": (TEST_DATA / "mpileup.ref.fa", TEST_DATA / "mpileup.2.sam"),
                 "HG00102": (TEST_DATA / "mpileup.ref.fa", TEST_DATA / "mpileup.3.sam")}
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


def check_beside_bwa_mem(sam, bwa_text, folder):
    (folder / "ours.sam").write_text(sam.text)
    (folder / "bwa.sam").write_text(bwa_text)
    line = tool(sys.executable, ROOT / "scripts/concord.py", folder / "bwa.sam", folder / "ours.sam")
    figures = {key: [*map(float, value.split("/"))] for key, value in (field.split("=") for field in line.split())}
    assert figures["agree%"][0] >= 99.7, line
    assert all(ours >= theirs - 0.1 for ours, theirs in (figures["mapped%"], figures["proper%"])), line


def sequenced_pairs(path):
    """The whole pairs of an aligned SAM file, as they left the sequencer."""
    mates = {}
    for record in parse_sam(read_text(path)).primaries:
        mates.setdefault(record.name, {})[record.second] = Read(record.name, *record.original)
    return [(pair[False], pair[True]) for pair in mates.values() if len(pair) == 2]


@pytest.mark.parametrize("name", PACKAGED_SETS)
def test_packaged_reads_beside_bwa_mem(name, tmp_path):
    fasta, alignments = PACKAGED_SETS[name]
    if not alignments.exists():
        pytest.skip(f"{alignments} is not installed")
    reference, pairs = Reference.build(tmp_path, read_fasta(fasta)), sequenced_pairs(alignments)
    assert len(pairs) > 100
    sam = reference.pair(pairs)
    check_samtools_changes_nothing(sam, reference)
    tool("bwa", "index", reference.path)
    bwa_text = tool("bwa", "mem", reference.path, *write_pairs(tmp_path, pairs))
    check_beside_bwa_mem(sam, bwa_text, tmp_path)

    # The scoring is bwa's, so nearly all alignments are the same base for base.
    alike = [(ours, theirs) for ours, theirs in zip(sam.primaries, parse_sam(bwa_text).primaries)
             if not ours.unmapped and (ours.place, ours.cigar) == (theirs.place, theirs.cigar)]
    assert len(alike) > 0.95 * sum(not record.unmapped for record in parse_sam(bwa_text).primaries)
    assert all(ours.tags[tag] == theirs.tags[tag] for ours, theirs in alike for tag in ("NM", "MD"))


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
    check_beside_bwa_mem(sam, tool("bwa", "mem", bwa_index, *reads), tmp_path)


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
