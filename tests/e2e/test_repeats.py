"""Reads with rivals: MAPQ, XS, XA, and the choice among equal places."""
import random
from collections import Counter

import pytest

from harness import Read, make_pair, mutate, random_dna, reverse_complement, substitute, write_pairs
from harness.workloads import STRANDS, beside_anchor, on_strand, seedless

UNIT, NEAR, MANY = random_dna(1000, 1), random_dna(1000, 2), random_dna(120, 3)
UNIT_STRANDS = "+-+-"


@pytest.fixture(scope="module")
def copies(make_reference):
    contigs = {f"copy{i}": random_dna(1000, 10 + i) + on_strand(UNIT, strand) + random_dna(1000, 20 + i)
               for i, strand in enumerate(UNIT_STRANDS)}
    contigs["near0"] = NEAR
    contigs["near1"] = reverse_complement(substitute(NEAR, 150, 430, 450, 470))
    contigs["many"] = "".join(MANY + random_dna(30, 1000 + i) for i in range(2000))
    contigs["tandem"] = random_dna(1000, 4) + random_dna(20, 5) * 40 + random_dna(1000, 6)
    return make_reference(contigs)


def test_equal_places_give_mapq_zero(copies):
    reads = [Read("perfect", UNIT[100:200]), Read("noisy", substitute(UNIT[100:200], 30, 60)),
             Read("capped", MANY[10:110]), Read("tandem", copies["tandem"][1100:1200])]
    assert [(record.cigar, record.mapq, record.tags["AS"], record.tags["XS"]) for record in copies.single(reads)] == [
        ("100M", 0, 100, 100), ("100M", 0, 90, 90), ("100M", 0, 100, 100), ("100M", 0, 100, 100)]


@pytest.mark.parametrize("strand", STRANDS)
def test_a_mismatch_beside_a_gap_favours_neither_copy_of_an_inverted_repeat(copies, strand):
    """NEAR's two copies are equal from base 500 on. Either of two bases may be the mismatch, and one is poor."""
    rng, reads = random.Random(3), []
    for number in range(300):
        start, size, poor = rng.randrange(500, 880), rng.randint(1, 3), rng.randint(46, 54)
        bases = NEAR[start:start + 110]
        gapped = bases[:50] + rng.choice((random_dna(size, number) + bases[50:], bases[50 + size:]))
        qualities = "I" * poor + "#" + "I" * (99 - poor)
        reads.append(Read(f"r{number}", on_strand(substitute(gapped[:100], poor), strand),
                          qualities if strand == "+" else qualities[::-1]))
    sam = copies.single(reads)
    assert {(record.unmapped, record.mapq) for record in sam} == {(False, 0)}


def test_a_pair_inside_a_repeat_stays_together_with_mapq_zero(copies):
    sam = copies.pair([make_pair(f"p{start}", UNIT[start:start + 300]) for start in range(0, 700, 20)],
                      "--insert", "200,400")
    assert {(record.proper, record.mapq, abs(record.tlen)) for record in sam} == {(True, 0, 300)}


def test_one_pair_may_have_many_places_with_many_gaps_each(make_reference):
    """Its mates are first aligned as single reads, for the insert size, and their CIGARs outgrow the usual room."""
    rng = random.Random(1)
    units = [substitute(UNIT, *rng.sample(range(500), 50)) for _ in range(48)]
    reference = make_reference({f"copy{i}": random_dna(50, i + 10) + unit + MANY for i, unit in enumerate(units)})
    bases = UNIT[:500] + "".join(UNIT[at:at + 9] + UNIT[at + 10:at + 20] + "N" for at in range(500, 980, 20))
    bases += UNIT[980:]
    sam = reference.pair([(Read("p", bases), Read("p", reverse_complement(bases)))], "--end-to-end")
    assert [(record.start, record.end) for record in sam] == [(50, 1050)] * 2


def test_one_locus_found_by_many_seeds_counts_once(reference):
    contig = reference["chr1"]
    reads = [Read("mismatches", substitute(contig[1000:1150], 37, 75, 112)),
             Read("diagonals", contig[2000:2050] + contig[2053:2103] + "T" + contig[2103:2153])]
    sam = reference.single(reads)
    assert [(record.start, record.mapq, "XA" in record.tags) for record in sam] == [
        (1000, 60, False), (2000, 60, False)]
    assert all(record.tags["XS"] < 30 for record in sam)


def test_mapq_grows_with_the_lead_over_the_rival(copies):
    tied, one, three = copies.single([Read(f"r{start}", NEAR[start:start + 100]) for start in (700, 100, 400)])
    assert (one.place, one.tags["XS"], three.place, three.tags["XS"]) == (
        ("near0", 100, "+"), 95, ("near0", 400, "+"), 85)
    assert 0 == tied.mapq < one.mapq < three.mapq <= 60


@pytest.mark.parametrize("strand", STRANDS)
def test_identical_copies_get_equal_shares(copies, strand):
    sam = copies.single([Read(f"r{i}", on_strand(UNIT[i % 900:i % 900 + 100], strand)) for i in range(1000)])
    shares = Counter(record.contig for record in sam)
    assert len(shares) == 4 and all(190 < count < 310 for count in shares.values()), shares  # 250, give or take 14


def test_identical_copies_get_equal_shares_of_pairs(copies):
    pairs = [make_pair(f"p{i}", on_strand(UNIT[i % 700:i % 700 + 300], STRANDS[i % 2])) for i in range(1000)]
    shares = Counter(first.contig for first, _ in copies.pair(pairs).pairs)
    assert len(shares) == 4 and all(190 < count < 310 for count in shares.values()), shares


def test_copies_past_the_cap_on_hits_get_their_share(copies):
    sam = copies.single([Read(f"r{i}", MANY[i % 20:110 + i // 20]) for i in range(200)])
    quarters = Counter(4 * record.start // len(copies["many"]) for record in sam)
    assert len(quarters) == 4 and min(quarters.values()) > 25, quarters  # 50, give or take 6


@pytest.mark.parametrize("options, share", [((), "0.000"), (("--report", "all-best"), "1.000")])
def test_a_read_with_countless_copies_is_seeded_again_only_to_list_them(copies, options, share):
    sam = copies.single([Read("many", MANY[10:110])], "--profile", *options)
    assert f"a read: {share} seeded again" in sam.log
    assert {(record.cigar, record.mapq) for record in sam} == {("100M", 0)}


@pytest.mark.parametrize("errors", [0, 1])
@pytest.mark.parametrize("command", ["single", "pair"])
def test_pcr_copies_land_together_and_are_marked(copies, tmp_path, command, errors):
    rng = random.Random(9)
    fragments = [on_strand(UNIT[start:start + 280], rng.choice(STRANDS)) for start in range(0, 700, 23)]
    pairs = [make_pair(f"f{number}:{copy}", substitute(fragment, *rng.sample(range(10, 270), errors)), 76)
             for copy in range(6) for number, fragment in enumerate(fragments)]
    files = write_pairs(tmp_path, pairs)[:1 + (command == "pair")]
    sam = [record for record in copies.align(command, *files, "--markdup") if not record.second]
    assert len({(record.name.split(":")[0], record.place) for record in sam}) == len(fragments)
    assert sum(not record.flag & 0x400 for record in sam) == len(fragments)
    assert len({record.contig for record in sam}) == 4, "different fragments still spread"


def test_a_unique_mate_picks_the_copy(copies):
    pairs = [make_pair(f"p{i}", copies[f"copy{i}"][850:1200]) for i in range(4)]
    sam = copies.pair(pairs, "--insert", "200,500")
    assert [mate.place for _, mate in sam.pairs] == [(f"copy{i}", 1100, "-") for i in range(4)]
    assert min(record.mapq for record in sam) >= 20


@pytest.mark.parametrize("noise", [str, seedless])
def test_a_mate_in_a_tandem_repeat_keeps_a_low_mapq(copies, noise):
    contig = copies["tandem"]
    anchor, mate = copies.pair([beside_anchor("p", contig, 1120, noise(contig[1120:1220]), "-")], "--insert", "200,600")
    assert (anchor.start, anchor.mapq, mate.proper, mate.cigar, mate.start % 20) == (870, 60, True, "100M", 0)
    assert mate.mapq <= 3


def test_xa_lists_the_near_equal_hits(copies):
    near, tied, many, unique = copies.single([Read("near", NEAR[100:200]), Read("tied", UNIT[100:200]),
                                              Read("many", MANY[10:110]), Read("unique", copies["copy0"][:100])])
    assert near.tags["XA"] == "near1,-801,100M,1;"
    assert sorted([*tied.tags["XA"].split(";")[:-1], f"{tied.contig},{tied.place[2]}{tied.position},100M,0"]) == [
        "copy0,+1101,100M,0", "copy1,-1801,100M,0", "copy2,+1101,100M,0", "copy3,-1801,100M,0"]
    assert "XA" not in many.tags and "XA" not in unique.tags


@pytest.mark.slow
def test_a_file_of_poly_g_and_satellite_reads(make_reference):
    rng = random.Random(7)
    reference = make_reference({"g": "G" * 500_000, "satellite": "ATTCC" * 100_000, "other": random_dna(5000, 8)})
    pairs = [make_pair(f"p{i}", mutate(unit * (300 // len(unit)), rng, 0.01), 150)
             for i, unit in enumerate(["G", "ATTCC"] * 100)]
    sam = reference.pair(pairs, "--insert", "200,400", "--no-trim")
    assert [first.contig for first, _ in sam.pairs] == ["g", "satellite"] * 100
    assert {(record.unmapped, record.mapq) for record in sam} == {(False, 0)}
