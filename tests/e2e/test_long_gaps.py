"""Gaps beyond the first DP's band, and reads with two: a record scores at least what the read's true alignment does."""
import random
import re

import pytest

from harness import Read, mutate, random_dna, reverse_complement
from harness.workloads import STRANDS, edited, on_strand

CLIP = 5
pytestmark = pytest.mark.parametrize("strand", STRANDS)
each_kind = pytest.mark.parametrize("kind", "DI")


def true_score(cigar):
    return sum(int(length) if kind == "M" else -6 - int(length) for length, kind in re.findall(r"(\d+)(\D)", cigar))


def both_ways(cigars):
    return [way for cigar in cigars for way in (cigar, "".join(re.findall(r"\d+\D", cigar)[::-1]))]


def align(reference, cigars, strand, paired=False, options=()):
    """(start, CIGAR, record) for a read made with each CIGAR."""
    contig, rng = reference["chr1"], random.Random(len(cigars))
    starts = [rng.randrange(2000, len(contig) - 2000) for _ in cigars]
    reads = [Read(f"r{i}", on_strand(edited(contig, *case), strand)) for i, case in enumerate(zip(starts, cigars))]
    if not paired:
        return list(zip(starts, cigars, reference.single(reads, "--no-trim", *options).primaries))
    mates = [reverse_complement(contig[start + 500:start + 600]) if strand == "+" else contig[start - 300:start - 200]
             for start in starts]
    sam = reference.pair([(read, Read(read.name, mate)) for read, mate in zip(reads, mates)], "--insert", "200,900")
    return list(zip(starts, cigars, sam.primaries[::2]))


def poorer_than_the_truth(results):
    return [(start, cigar, record) for start, cigar, record in results
            if record.unmapped or abs(record.start - start) > 200
            or record.tags["AS"] - CLIP * record.cigar.count("S") < true_score(cigar)]


def not_whole(results):
    """Those that aren't one record from the true start, with the true gaps' lengths."""
    def gaps(cigar):
        return re.findall(r"\d+[ID]", cigar)

    return [(start, cigar, record) for start, cigar, record in results
            if (record.contig, record.start, gaps(record.cigar), record.count("SH")) != ("chr1", start, gaps(cigar), 0)]


@each_kind
@pytest.mark.parametrize("paired", [False, True])
def test_a_gap_of_any_length_that_outscores_a_clip(reference, kind, strand, paired):
    cigars = both_ways(f"{size + 12}M{size}{kind}{288 - size}M" for size in range(1, 136))
    results = align(reference, cigars, strand, paired)
    assert poorer_than_the_truth(results) == []
    assert {record.mapq for _, _, record in results} == {60}


@each_kind
def test_very_long_gaps_in_long_reads(reference, kind, strand):
    cigars = both_ways(f"{size + 30}M{size}{kind}{size + 60}M" for size in (150, 199, 256, 300))
    assert poorer_than_the_truth(align(reference, cigars, strand)) == []


@each_kind
@pytest.mark.parametrize("paired", [False, True])
def test_a_long_gap_beside_a_second_one(reference, kind, strand, paired):
    cigars = both_ways(f"{size + 12}M{size}{kind}{middle}M{second}{110 - middle}M" for size in (9, 17, 28, 45, 70)
                       for middle in (18, 50, 85) for second in ("1I", "2D", "7I", "12D"))
    assert poorer_than_the_truth(align(reference, cigars, strand, paired)) == []


@each_kind
def test_an_end_too_short_to_pay_for_its_gap_is_not_lost_beside_a_second_one(reference, kind, strand):
    cigars = both_ways(f"{end}M{size}{kind}{middle}M{second}{130 - middle}M" for end, size in ((32, 41), (38, 60))
                       for middle in (25, 60, 105) for second in ("1D", "3I"))
    assert not_whole(align(reference, cigars, strand)) == []


@each_kind
def test_several_long_gaps_fit_in_one_record(reference, kind, strand):
    cigars = both_ways(f"80M{first}{middle}M{size}{kind}{end}M" for first in ("20D", "22I") for middle in (30, 47)
                       for size, end in ((41, 36), (55, 50)))
    cigars += both_ways(["77M37I38M52I58M", "66M16D16M55I62M", "40M2D38M33D36M", "40M30D40M30D40M30I40M"])
    assert not_whole(align(reference, cigars, strand)) == []


@pytest.mark.parametrize("size", [25, 37, 48, 56])
def test_a_tandem_duplication_is_an_insertion_and_no_split_read(reference, strand, size):
    contig = reference["chr1"]
    befores = range(8, 121 - size, 3)
    texts = [(contig[5000 - before:5000 + size] + contig[5000:5200])[:150] for before in befores]
    sam = reference.single([Read(f"r{i}", on_strand(text, strand)) for i, text in enumerate(texts)], "--no-trim")
    assert [(record.start, record.count("I"), record.count("SH"), record.tags["AS"]) for record in sam] == [
        (5000 - before, size, 0, 150 - 2 * size - 6) for before in befores]


@each_kind
@pytest.mark.parametrize("mode", ["unique", "random", "all-best", "all-valid"])
def test_every_report_mode_keeps_a_long_gap(reference, kind, strand, mode):
    cigars = both_ways(f"{left}M50{kind}{130 - left}M" for left in (25, 40, 65))
    assert not_whole(align(reference, cigars, strand, options=("--report", mode))) == []


@pytest.fixture(scope="module")
def family(make_reference):
    """Each of 100 copies of a repeat has 3% of its own bases, and each fourth stands again without its last third."""
    rng, consensus = random.Random(1), random_dna(300, 1)
    copies = [mutate(consensus, rng, 0.03) for _ in range(100)]
    return make_reference({"chr1": "".join(random_dna(700, number) + copy for number, copy in enumerate(copies)),
                           "halves": "".join(copy[:120] + random_dna(300, copy) for copy in copies[::4])})


@pytest.mark.parametrize("gap", ["20D", "80D", "105D", "35I"])
def test_a_long_gap_decides_between_copies(family, gap, strand):
    starts = range(720, 100_000, 4000)
    cigar = f"100M{gap}50M"
    reads = [Read(f"r{start}", on_strand(edited(family["chr1"], start, cigar), strand)) for start in starts]
    sam = family.single(reads)
    assert not_whole((start, cigar, record) for start, record in zip(starts, sam) if record.mapq > 0) == []
    assert sum(record.mapq >= 20 for record in sam) >= 0.7 * len(starts)


@pytest.mark.parametrize("paired", [False, True])
def test_both_sides_of_a_replaced_stretch_get_a_record(reference, strand, paired):
    """They lie on one diagonal, as beside a short inversion."""
    cigars = both_ways(f"{left}M{size}I{size}D{right}M" for left, right in ((40, 60), (50, 50)) for size in (50, 90))
    for start, cigar, record in align(reference, cigars, strand, paired):
        left, size = map(int, re.findall(r"\d+", cigar)[:2])
        starts = sorted([record.start, int(record.tags["SA"].split(",")[1]) - 1])
        assert starts[0] == start and start + left + size - 8 <= starts[1] <= start + left + size, (cigar, record)


def test_the_poorer_side_of_a_replaced_stretch_is_found_when_a_longer_end_is_foreign(reference, strand):
    for start, cigar, record in align(reference, ["40M50I50D70M120I", "120I70M50I50D40M"], strand):
        starts = sorted([record.start, int(record.tags["SA"].split(",")[1]) - 1])
        assert starts == pytest.approx([start, start + (90 if cigar.startswith("40M") else 120)], abs=8), record


@each_kind
def test_a_gap_near_either_end_of_a_short_read(reference, kind, strand):
    cigars = both_ways(f"{size + spare}M{size}{kind}{rest}M"
                       for size in range(1, 13) for spare in (3, 4, 6, 9) for rest in (33, 41))
    assert poorer_than_the_truth(align(reference, cigars, strand)) == []


@pytest.mark.parametrize("paired", [False, True])
@pytest.mark.parametrize("sizes", [
    (1, 2, 4, 6, 7),
    (8, 9, 14, 25)])
def test_an_insertion_and_a_deletion_of_one_length(reference, strand, sizes, paired):
    """Both ends lie on one diagonal, so the read also aligns whole with no gap."""
    cigars = both_ways(f"55M{size}I{size + middle}M{size}D70M" for size in sizes for middle in (4, 8, 13, 21, 40))
    assert poorer_than_the_truth(align(reference, cigars, strand, paired)) == []


@pytest.mark.parametrize("unit", [24, 33, 58])
def test_no_gap_is_opened_for_an_anchor_of_a_few_bases(reference, strand, unit):
    """The sample has a tandem duplication, and a read ends in its far copy."""
    contig = reference["chr1"]
    reads = []
    for inside in range(unit // 2):
        at = 1000 * (inside + 1)
        reads += [contig[at + inside:at + unit] + contig[at:at + 120],
                  contig[at - 120:at] + contig[at - unit:at - inside]]
    sam = reference.single([Read(f"r{i}", on_strand(bases, strand)) for i, bases in enumerate(reads)])
    assert all(record.count("MI") >= 120 for record in sam.primaries)
    tiny_anchor = re.compile(r"(^|[SH])[1-4]M\d\d[ID]|\d\d[ID][1-4]M(\d+[SH])?$")
    assert [record for record in sam if tiny_anchor.search(record.cigar)] == []


def test_a_short_mate_keeps_a_gap_that_leaves_it_under_the_threshold(reference, strand):
    """Neither side of the gap reaches -T, so the read owes its place to its mate with the gap or without it."""
    results = align(reference, both_ways(["24M16D26M", "23M19D27M", "25M9I16M", "27M10I13M"]), strand, paired=True)
    assert poorer_than_the_truth(results) == [] and all(record.count("S") == 0 for _, _, record in results)
