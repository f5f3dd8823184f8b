"""Indels are aligned through wherever that scores better than a clip, and sit leftmost in a repeat."""
from typing import NamedTuple

import pytest

from harness import Read, random_dna
from harness.workloads import RESCUE_ONLY, STRANDS, beside_anchor, on_strand, seedless

pytestmark = [pytest.mark.parametrize("strand", STRANDS), pytest.mark.parametrize("kind", "DI")]
SIZES = (1, 2, 3, 5, 8, 13, 20, 31, 32, 33, 40, 49, 50)


class Case(NamedTuple):
    start: int
    bases: str
    cigar: str


def with_indel(contig, site, kind, size, flanks, noise=(str, str), inserted=None):
    """A read with an indel at `site`, flanks of the given lengths, and the CIGAR that has the indel leftmost."""
    after = site + size if kind == "D" else site
    gap = contig[site:after] if kind == "D" else inserted or random_dna(size, site)
    left, right = contig[site - flanks[0]:site], contig[after:after + flanks[1]]
    shift = 0
    while (left + gap)[-1 - shift] == left[-1 - shift]:
        shift += 1
    bases = noise[0](left) + (gap if kind == "I" else "") + noise[1](right)
    return Case(site - flanks[0], bases, f"{flanks[0] - shift}M{size}{kind}{flanks[1] + shift}M")


def check_single(reference, cases, strand):
    sam = reference.single([Read(f"r{i}", on_strand(case.bases, strand)) for i, case in enumerate(cases)])
    assert [(record.start, record.cigar) for record in sam] == [(case.start, case.cigar) for case in cases]
    return sam


def check_rescued(reference, cases, strand):
    pairs = [beside_anchor(f"p{i}", reference["chr1"], case.start, case.bases, strand) for i, case in enumerate(cases)]
    assert all(mate.unmapped for _, mate in reference.pair(pairs, *RESCUE_ONLY, "--no-rescue").pairs)
    assert [(mate.start, mate.cigar, mate.proper) for _, mate in reference.pair(pairs, *RESCUE_ONLY).pairs] == [
        (case.start, case.cigar, True) for case in cases]


def test_in_the_middle_of_a_read(reference, kind, strand):
    cases = [with_indel(reference["chr1"], 1000 * size, kind, size, (75, 75)) for size in SIZES]
    sam = check_single(reference, cases, strand)
    assert [(record.tags["AS"], record.tags["NM"]) for record in sam] == [(150 - 6 - size, size) for size in SIZES]
    assert min(record.mapq for record in sam) >= 50, "a true variant must not lower MAPQ"


def test_with_a_flank_that_barely_pays_for_the_gap(reference, kind, strand):
    check_single(reference, [with_indel(reference["chr1"], 1000 * size, kind, size, flanks)
                             for size in SIZES for flanks in ((100, size + 10), (size + 10, 100))], strand)


def test_with_a_flank_that_has_no_seed(reference, kind, strand):
    check_single(reference, [with_indel(reference["chr1"], 1000 * size, kind, size, (100, 100), noise)
                             for size in SIZES for noise in ((str, seedless), (seedless, str))], strand)


def test_a_flank_too_short_to_pay_for_the_gap_is_bridged_when_it_has_a_seed(reference, kind, strand):
    sizes = (25, 37, 50)
    cases = [with_indel(reference["chr1"], 1000 * size, kind, size, flanks)
             for size in sizes for flanks in ((100, 22), (22, 100))]
    sam = check_single(reference, cases, strand)
    assert [(record.tags["AS"], record.tags["NM"]) for record in sam] == [
        (122 - 6 - size, size) for size in sizes for _ in range(2)]
    assert min(record.mapq for record in sam) >= 50


def test_a_flank_too_short_for_a_seed_or_the_gap_is_clipped(reference, kind, strand):
    case = with_indel(reference["chr1"], 9000, kind, 50, (100, 10))
    (record,) = reference.single([Read("a", on_strand(case.bases, strand))])
    assert (record.start, [operation for _, operation in record.operations]) == (case.start, ["M", "S"])


def test_in_a_rescued_mate(reference, kind, strand):
    check_rescued(reference, [with_indel(reference["chr1"], 1000 * size, kind, size, (110, 110), (seedless, seedless))
                              for size in SIZES], strand)


def test_leftmost_in_a_repeat(make_reference, kind, strand):
    """Each repeat is 6 bases long, and the indel is one unit at its right end."""
    units = ("A", "CA", "TTG")
    contig = "".join(random_dna(993, i) + "C" + unit * (6 // len(unit)) for i, unit in enumerate(units))
    contig += random_dna(1000, 9)
    reference = make_reference({"chr1": contig})

    def cases(noise):
        sites = [1000 * (i + 1) - len(unit) * (kind == "D") for i, unit in enumerate(units)]
        return [with_indel(contig, site, kind, len(unit), (70, 70), noise, unit)
                for site, unit in zip(sites, units)]

    assert all(int(case.cigar[:2]) < 68 for case in cases((str, str)))
    check_single(reference, cases((str, str)), strand)
    check_rescued(reference, cases((lambda flank: seedless(flank[:-6]) + flank[-6:], seedless)), strand)
