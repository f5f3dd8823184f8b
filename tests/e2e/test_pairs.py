"""Pairing and the insert model. The harness holds every record's mate fields and TLEN against its mate."""
import random
import re

import pytest

from harness import Read, make_pair, random_dna, reverse_complement, substitute
from harness.workloads import ADAPTER, RESCUE_ONLY, STRANDS, on_strand, ordinary_pairs, seedless, unlike

# The strands of read 1 and read 2 when read 1 is a forward fragment's start.
ORIENTATIONS = {"fr": "+-", "rf": "-+", "ff": "++"}


def oriented_pair(name, fragment, orientation, noise=str):
    first, second = ORIENTATIONS[orientation]
    return Read(name, on_strand(fragment[:100], first)), Read(name, on_strand(noise(fragment[-100:]), second))


def facing(name, forward, reverse):
    return Read(name, forward), Read(name, reverse_complement(reverse))


def among_ordinary(reference, pairs, **model):
    """The results for `pairs`, in a run whose insert model is inferred."""
    return reference.pair(pairs + ordinary_pairs(reference["chr1"], 500, **model)).pairs[:len(pairs)]


def test_flags_and_tlen_on_both_strands(reference):
    fragment = reference["chr1"][1000:1350]
    pairs = among_ordinary(reference, [make_pair("a", fragment), make_pair("b", reverse_complement(fragment))])
    assert [(record.flag, record.start, record.tlen, record.mapq) for pair in pairs for record in pair] == [
        (99, 1000, 350, 60), (147, 1250, -350, 60), (83, 1250, -350, 60), (163, 1000, 350, 60)]


def test_tlen_leaves_out_clipped_bases(reference):
    contig = reference["chr1"]
    pair = facing("a", unlike(contig[1000:1010]) + contig[1010:1100], contig[1250:1335] + unlike(contig[1335:1350]))
    assert [(record.cigar, record.tlen) for record in reference.pair([pair])] == [("10S90M", 325), ("85M15S", -325)]


@pytest.mark.parametrize("swap", [1, -1])
def test_overlapping_mates_are_proper(reference, swap):
    contig = reference["chr2"]
    pairs = [facing("equal", contig[1000:1100], contig[1000:1100]),
             facing("contained", contig[2000:2150], contig[2040:2110]),
             facing("dovetailed", contig[3010:3110], contig[3000:3100]),
             tuple(Read("through", on_strand(contig[4000:4070], strand) + ADAPTER[:30]) for strand in STRANDS)]
    results = among_ordinary(reference, [pair[::swap] for pair in pairs], insert=220, spread=45)
    assert [(pair[0].proper, *(mate.tlen for mate in pair[::swap])) for pair in results] == [
        (True, size, -size) for size in (100, 110, 90, 70)]


def test_read_through_is_proper_in_a_library_of_long_inserts(reference):
    pair = tuple(Read("through", on_strand(reference["chr2"][4000:4070], strand) + ADAPTER[:30]) for strand in STRANDS)
    assert [(record.flag, record.tlen) for record in among_ordinary(reference, [pair])[0]] == [(99, 70), (147, -70)]


def test_discordant_mates_keep_their_places_and_are_not_proper(reference):
    one, two = reference["chr1"], reference["chr2"]
    pairs = [facing("contigs", one[1000:1100], two[1250:1350]), facing("far", one[1000:1100], one[9000:9100]),
             facing("junction", one[-200:-100], two[50:150]),
             oriented_pair("outward", one[1000:1350], "rf"), oriented_pair("tandem", one[1000:1350], "ff")]
    assert [(first.flag, second.flag, first.tlen, min(first.mapq, second.mapq))
            for first, second in among_ordinary(reference, pairs)] == [
        (97, 145, 0, 60), (97, 145, 8100, 60), (97, 145, 0, 60), (81, 161, 150, 60), (65, 129, 250, 60)]


def test_unmapped_mates(reference):
    placed, foreign = reference["chr2"][500:600], random_dna(100, 9)
    sam = reference.pair([(Read("a", placed), Read("a", foreign)), (Read("b", foreign), Read("b", placed)),
                          (Read("c", foreign), Read("c", foreign[::-1])), (Read("d", placed), Read("d", ""))])
    assert [(record.flag, record.contig, record.position) for record in sam] == [
        (73, "chr2", 501), (133, "chr2", 501), (69, "chr2", 501), (137, "chr2", 501),
        (77, "*", 0), (141, "*", 0), (73, "chr2", 501), (133, "chr2", 501)]


@pytest.mark.parametrize("noise", [str, seedless])
@pytest.mark.parametrize("strand", STRANDS)
def test_given_bounds_are_inclusive(reference, strand, noise):
    pairs = [oriented_pair(f"p{size}", on_strand(reference["chr1"][1000:1000 + size], strand), "fr", noise)
             for size in (299, 300, 400, 401)]
    results = reference.pair(pairs, "--insert", "300,400", "--no-reseed").pairs
    assert [(first.proper, abs(first.tlen), second.cigar) for first, second in results[1:3]] == [
        (True, 300, "100M"), (True, 400, "100M")]
    assert all(300 <= abs(first.tlen) <= 400 for first, _ in results if first.proper)
    if noise is str:
        assert [(first.proper, second.cigar) for first, second in (results[0], results[3])] == [(False, "100M")] * 2


@pytest.mark.parametrize("sizes", [[400] * 600, [400] * 590 + [385, 415] * 5, [250] * 300 + [400] * 290 + [520] * 10],
                         ids=["one", "nearly one", "several"])
def test_rare_amplicons_stay_proper(reference, sizes):
    pairs = [make_pair(f"p{i}", reference["chr1"][50 * size:51 * size]) for i, size in enumerate(sizes)]
    assert [(first.proper, first.tlen) for first, _ in reference.pair(pairs).pairs] == [(True, size) for size in sizes]


def test_a_rare_amplicon_at_the_end_of_a_deep_panel_is_proper(reference):
    sizes = [200] * 4000 + [900] * 3
    pairs = [make_pair(f"p{i}", reference["chr1"][10 * size:11 * size], 40) for i, size in enumerate(sizes)]
    assert all(record.proper for record in reference.pair(pairs))


def test_an_amplicon_that_is_not_proper_gets_a_warning(reference):
    pairs = [make_pair(f"long{i}", reference["chr1"][5000:9000]) for i in range(10)]
    sam = reference.pair(pairs + ordinary_pairs(reference["chr1"], 200))
    assert not any(first.proper for first, _ in sam.pairs[:10])
    assert re.search("warning: .* 4000 bases apart.*--insert", sam.log)


@pytest.mark.parametrize("options", [(), ("--insert", "0,600")])
@pytest.mark.parametrize("orientation", ORIENTATIONS)
def test_overlapping_mates_are_proper_in_every_orientation(reference, orientation, options):
    sizes = [100, 101, 150, 199, 200, 201] * 2 + list(range(450, 550))
    pairs = [oriented_pair(f"p{i}", on_strand(reference["chr1"][200 * i:200 * i + size], STRANDS[i // 6 % 2]),
                           orientation) for i, size in enumerate(sizes)]
    assert all(record.proper for record in reference.pair(pairs, "--orientation", orientation, *options))


@pytest.mark.parametrize("foreign_pairs", [0, 50, pytest.param(17_000, marks=pytest.mark.slow)])
def test_the_default_model_serves_when_nothing_can_be_inferred(reference, foreign_pairs):
    pairs = [make_pair(f"foreign{i}", random_dna(80, f"foreign{i}"), 40) for i in range(foreign_pairs)]
    sam = reference.pair(pairs + [make_pair("real", reference["chr1"][1000:1400])])
    assert [record.flag for record in sam.named("real")] == [99, 147]
    assert "default" in sam.log


@pytest.mark.parametrize("orientation", ORIENTATIONS)
def test_the_orientation_is_inferred_and_used_in_rescue(reference, orientation):
    rng = random.Random(1)
    fragments = [on_strand(reference["chr1"][100 * i:100 * i + round(rng.gauss(2000, 100))], STRANDS[i % 2])
                 for i in range(400)]
    pairs = [oriented_pair(f"p{i}", fragment, orientation, seedless if i < 20 else str)
             for i, fragment in enumerate(fragments)]
    other = oriented_pair("other", fragments[0], "rf" if orientation == "fr" else "fr")
    sam = reference.pair(pairs + [other], "--no-reseed")
    assert [record.proper for record in sam] == [True] * 800 + [False] * 2


@pytest.mark.parametrize("given", ORIENTATIONS)
def test_only_the_given_orientation_is_proper_or_rescued(reference, given):
    cases = [(orientation, strand, noise) for orientation in ORIENTATIONS for strand in STRANDS
             for noise in (str, seedless)]
    pairs = [oriented_pair(f"p{i}", on_strand(reference["chr1"][5000:5500], strand), orientation, noise)
             for i, (orientation, strand, noise) in enumerate(cases)]
    results = reference.pair(pairs, *RESCUE_ONLY, "--orientation", given).pairs
    assert [(second.proper, second.unmapped) for _, second in results] == [
        (orientation == given, orientation != given and noise is seedless) for orientation, _, noise in cases]


def test_either_mate_is_rescued(reference):
    pair = oriented_pair("p", reference["chr1"][5000:5500], "fr", seedless)
    for mates, expected in ((pair, [(99, 5000), (147, 5400)]), (pair[::-1], [(83, 5400), (163, 5000)])):
        assert [(record.flag, record.start) for record in reference.pair([mates], *RESCUE_ONLY)] == expected


def test_two_ambiguous_mates_are_placed_by_each_other(make_reference):
    """Each mate has 100 equal places, and only one choice of the two is a proper pair."""
    left, right = random_dna(100, 1), random_dna(100, 2)
    contigs = {name: "".join(unit + random_dna(200, f"{name}{i}") for i in range(99))
               for name, unit in (("lefts", left), ("rights", right))}
    contigs["both"] = random_dna(500, 3) + left + random_dna(150, 4) + right + random_dna(500, 5)
    reference, pairs = make_reference(contigs), [facing(f"p{i}", left, right) for i in range(10)]
    sam = reference.pair(pairs, "--insert", "200,500", "--no-rescue")
    assert {(first.place, second.place) for first, second in sam.pairs} == {(("both", 500, "+"), ("both", 750, "-"))}


def test_a_proper_place_outweighs_a_slightly_better_one_elsewhere(make_reference):
    contig = random_dna(3000, 1)
    mate = substitute(contig[1250:1350], 50)
    reference = make_reference({"true": contig, "decoy": random_dna(500, 2) + mate + random_dna(500, 3)})
    pairs = [facing("p", contig[1000:1100], mate)]
    assert reference.pair(pairs, "--insert", "200,500")[1].place == ("true", 1250, "-")
    assert reference.pair(pairs, "--insert", "200,500", "-U", 2)[1].place == ("decoy", 500, "-")


def test_both_rescues_of_every_anchor_may_need_a_window(make_reference):
    """No band fits beside an N, and the mate has two copies with no seed. Only the sanitizers see too short a list."""
    start, copy = random_dna(100, 1), random_dna(100, 2)
    reference = make_reference({"chr1": f"N{start}N{copy}N{copy}N"})
    mate = substitute(copy[:77] + copy[78:], *range(10, 77, 11), 88)
    pairs = [(Read(f"r{number}", start[:50] + start[51:]), Read(f"r{number}", reverse_complement(mate)))
             for number in range(50)]
    for first, second in reference.pair(pairs, "--insert", "1,400").pairs:
        assert (first.start, second.proper, second.mapq < 10) == (1, True, True)
