"""A reference with made-up alternative haplotypes, named in a .alt file beside it."""
import os
import random

import pytest

from harness import (Read, Reference, fails, mutate, parse_sam, random_dna, reverse_complement, sample_pairs,
                     substitute, tool, write_pairs)

PRIMARY, NOVEL, TWICE = random_dna(30_000, 1), random_dna(600, 2), random_dna(500, 3)
CONTIGS = {
    "chr1": PRIMARY,
    "chr2": TWICE + random_dna(5000, 4) + TWICE,
    "chr1_alt1": substitute(PRIMARY[5000:9000], 1030, 1060) + NOVEL + PRIMARY[9000:12000] + TWICE,
    "chr1_alt2": mutate(PRIMARY[10_000:20_000], random.Random(5), 0.005, 0.0005),
}
ALT_FILE = ("@SQ\tSN:chr1\tLN:30000\n"
            "chr1_alt1\t0\tchr1\t5001\t60\t4000M600I3000M500S\t*\t0\t0\t*\t*\n"
            f"chr1_alt2\t0\tchr1\t10001\t60\t{len(CONTIGS['chr1_alt2'])}M\t*\t0\t0\t*\t*\n")


@pytest.fixture(scope="module")
def haplotypes(tmp_path_factory):
    folder = tmp_path_factory.mktemp("alt")
    (folder / "ref.fa.alt").write_text(ALT_FILE)
    return Reference.build(folder, CONTIGS)


def test_an_equal_hit_on_an_alt_does_not_lower_mapq(haplotypes, make_reference):
    reads = [Read(f"r{start}", PRIMARY[start:start + 100]) for start in range(7000, 8000, 50)]
    assert [(record.place, record.mapq) for record in haplotypes.single(reads).primaries] == [
        (("chr1", start, "+"), 60) for start in range(7000, 8000, 50)]
    assert {record.mapq for record in make_reference(CONTIGS).single(reads)} == {0}, "with no .alt file they tie"


def test_a_better_hit_on_an_alt_is_supplementary(haplotypes):
    primary, alt = haplotypes.single([Read("a", CONTIGS["chr1_alt1"][1000:1100])])
    assert (primary.place, primary.tags["NM"], primary.mapq) == (("chr1", 6000, "+"), 2, 60)
    assert (alt.place, alt.tags["NM"], alt.supplementary) == (("chr1_alt1", 1000, "+"), 0, True)


def test_sequence_that_only_an_alt_has_maps_there(haplotypes):
    (record,) = haplotypes.single([Read("a", NOVEL[200:300])])
    assert (record.place, record.mapq) == (("chr1_alt1", 4200, "+"), 60)


def test_a_tie_within_the_primary_assembly_still_counts(haplotypes):
    (record,) = haplotypes.single([Read("a", TWICE[200:300])]).primaries
    assert (record.contig, record.mapq) == ("chr2", 0)


def test_pairs_from_every_haplotype_agree_with_bwa_mem(haplotypes, tmp_path):
    pairs = sample_pairs(CONTIGS, 1500, 6)
    tool("bwa", "index", haplotypes.path)
    peer = parse_sam(tool("bwa", "mem", haplotypes.path, *write_pairs(tmp_path, pairs))).primaries
    confident = [both for both in zip(peer, haplotypes.pair(pairs).primaries) if both[0].mapq >= 30]
    differing = [(theirs, ours) for theirs, ours in confident
                 if ours.contig != theirs.contig or abs(ours.start - theirs.start) > 20 or ours.mapq < 20]
    assert len(confident) > 2700 and len(differing) <= len(confident) // 200, differing


def test_lifting_moves_a_hit_to_the_primary_assembly(haplotypes):
    alt = CONTIGS["chr1_alt1"]
    reads = [Read("snps", alt[1000:1100]), Read("into", alt[3990:4090]), Read("inside", NOVEL[200:300])]
    snps, into, inside = haplotypes.single(reads, "--lift-alt")
    assert (snps.place, snps.tags["NM"], snps.tags["AS"], snps.mapq) == (("chr1", 6000, "+"), 2, 100, 60)
    kept = 10 + len(os.path.commonprefix([NOVEL, PRIMARY[9000:]]))
    assert (into.place, into.cigar, into.mapq) == (("chr1", 8990, "+"), f"{kept}M{100 - kept}S", 60)
    assert (inside.place, inside.mapq) == (("chr1_alt1", 4200, "+"), 60)


@pytest.mark.parametrize("flag", [0, 16])
def test_lifting_follows_the_gaps_and_the_strand_of_the_alt_contig(tmp_path, flag):
    version = PRIMARY[1000:1500] + PRIMARY[1530:1700] + NOVEL[:20] + PRIMARY[1700:2500]
    alt = NOVEL[100:200] + version
    (tmp_path / "ref.fa.alt").write_text(f"other\t4\t*\nalt\t{flag}\tchr1\t1001\t60\t100H500M30D170M20I800M\r\n")
    reference = Reference.build(tmp_path, {"chr1": PRIMARY[:4000], "alt": reverse_complement(alt) if flag else alt})
    reads = [Read("deletion", version[406:506]), Read("insertion", reverse_complement(version[664:764])),
             Read("own", version[405:450] + version[452:507])]
    assert [(record.place, record.count("D"), record.count("I"), record.count("S"), record.mapq)
            for record in reference.single(reads, "--lift-alt")] == [
        (("chr1", 1406, "+"), 30, 0, 0, 60), (("chr1", 1694, "-"), 0, 20, 0, 60), (("chr1", 1405, "+"), 32, 0, 0, 60)]
    pairs = reference.pair(sample_pairs({"alt": version}, 100, 1), "--lift-alt").pairs
    assert all(record.contig == "chr1" and record.proper and record.mapq == 60 for pair in pairs for record in pair)


@pytest.mark.parametrize("text, message", [
    (None, "put them in"),
    ("alt\n", "aligns none of the reference's contigs"),
    ("alt\t0\tchr1\t1\t60\t*\n", "line 1: it has no valid CIGAR"),
    ("@HD\nalt\t0\tchr1\t1\t60\t99M\n", "line 2: its CIGAR doesn't fit"),
    ("alt\t0\tchr1\t450\t60\t100M\n", "line 1: its CIGAR doesn't fit"),
    ("alt\t0\t1\t1\t60\t100M\n", "are not on the primary assembly"),
])
def test_lifting_needs_the_alignments(make_reference, text, message):
    fasta = make_reference({"chr1": PRIMARY[:500], "alt": PRIMARY[:100]}).path
    if text:
        fasta.with_name("ref.fa.alt").write_text(text)
    assert message in fails("single", "-x", fasta, os.devnull, "--device", "cpu", "--lift-alt")


@pytest.mark.gpu
def test_a_gpu_lifts_as_the_cpu_does(haplotypes):
    pairs = sample_pairs(CONTIGS, 1500, 6, indels=0.002)
    on_gpu, on_cpu = (haplotypes.pair(pairs, "--lift-alt", "--device", device) for device in ("gpu", "cpu"))
    assert on_gpu.lines == on_cpu.lines
