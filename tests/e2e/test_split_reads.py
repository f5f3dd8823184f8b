"""Chimeric reads. The harness holds every SA tag against the records that it names."""
import random

import pytest

from harness import Read, mutate, random_dna, reverse_complement, substitute
from harness.workloads import STRANDS, edited, on_strand

PARTS = [random_dna(90, 1), random_dna(60, 2), random_dna(50, 3)]
PAD = "N" * 20  # keeps chance matches from moving a breakpoint


@pytest.fixture(scope="module")
def parts(make_reference):
    """Each part is at 1020 in its contig. The second is there as its reverse complement."""
    return make_reference({name: random_dna(1000, name) + PAD + on_strand(part, strand) + PAD + random_dna(1000, part)
                           for name, part, strand in zip("abc", PARTS, "+-+")})


def summary(sam):
    return [(record.flag, record.contig, record.start, record.cigar, len(record.bases)) for record in sam]


def test_the_better_part_is_primary(parts):
    sam = parts.single([Read("x", PARTS[0] + PARTS[1]), Read("y", reverse_complement(PARTS[0] + PARTS[1]))])
    assert summary(sam) == [(0, "a", 1020, "90M60S", 150), (2064, "b", 1020, "60M90H", 60),
                            (16, "a", 1020, "90M60S", 150), (2048, "b", 1020, "60M90H", 60)]
    assert all(record.mapq >= 50 and record.tags["XS"] < 30 for record in sam), "the parts are not each other's rivals"


def test_three_parts(parts):
    assert sorted(summary(parts.single([Read("x", PARTS[2] + PARTS[0] + PARTS[1])]))) == [
        (0, "a", 1020, "50S90M60S", 200), (2048, "c", 1020, "50M150H", 50), (2064, "b", 1020, "60M140H", 60)]


@pytest.mark.parametrize("options, expected", [
    (["-Y"], (2064, "b", 1020, "60M90S", 150)),
    (["-M"], (272, "b", 1020, "60M90H", 60)),
    (["-M", "-Y"], (272, "b", 1020, "60M90S", 150)),
])
def test_how_the_further_part_is_written(parts, options, expected):
    sam = parts.single([Read("x", PARTS[0] + PARTS[1])], *options)
    assert summary(sam) == [(0, "a", 1020, "90M60S", 150), expected]
    assert [record.tags["SA"][0] for record in sam] == ["b", "a"]


def test_a_part_below_the_threshold_is_only_clipped(parts):
    (record,) = parts.single([Read("x", PARTS[0] + PARTS[1][:25])])
    assert (record.cigar, "SA" in record.tags) == ("90M25S", False)


@pytest.mark.parametrize("strand", STRANDS)
def test_a_long_deletion_is_split(reference, strand):
    contig = reference["chr1"]
    left, right = reference.single([Read("x", on_strand(contig[1000:1090] + contig[1590:1650], strand))])
    assert (left.primary, left.start, right.supplementary, right.end) == (True, 1000, True, 1650)


def test_a_split_mate_keeps_its_pair(parts):
    sam = parts.pair([(Read("x", PARTS[0] + PARTS[1]), Read("x", reverse_complement(parts["a"][1300:1400])))],
                     "--insert", "200,500")
    assert [(record.flag & ~0x2, record.contig, record.mate_position) for record in sam] == [
        (97, "a", 1301), (2048 + 97 + 16, "b", 1301), (145, "a", 1021)]
    assert all(record.proper for record in sam.primaries)


@pytest.mark.parametrize("strand", STRANDS)
@pytest.mark.parametrize("cigar", ["22M1D22M", "21M1I21M", "15M2D30M", "31M3I14M", "24M6D24M", "12M1D28M"])
def test_a_part_that_reaches_the_threshold_only_across_an_indel_has_its_record(reference, cigar, strand):
    starts = range(1000, 31_000, 1000)
    halves = [(reference["chr1"][start:start + 85], edited(reference["chr2"], start, cigar)) for start in starts]
    reads = [Read(f"r{i}", on_strand("".join(two[::1 if i % 2 else -1]), strand)) for i, two in enumerate(halves)]
    found = [(part.contig, round(part.start, -3), part.count("ID") > 0)
             for part in reference.single(reads) if part.supplementary]
    assert found == [("chr2", start, True) for start in starts]


@pytest.mark.parametrize("strand", STRANDS)
def test_a_part_has_the_mapq_that_its_own_rivals_leave(make_reference, strand):
    tied, close, alone, unit = random_dna(55, 4), random_dna(55, 5), random_dna(55, 6), random_dna(17, 7)
    pieces = [PARTS[0], tied, tied, close, substitute(close, 27), alone, unit * 12]
    reference = make_reference({f"c{i}": random_dna(500, 10 + i) + PAD + piece + PAD for i, piece in enumerate(pieces)})
    sam = reference.single([Read(f"r{i}", on_strand(PARTS[0] + part, strand))
                            for i, part in enumerate((tied, unit * 3, close, alone))])
    assert {(record.contig, record.mapq) for record in sam.primaries} == {("c0", 60)}
    tied, tandem, close, alone = (record for record in sam if record.supplementary)
    assert 0 == tied.mapq == tandem.mapq < close.mapq < 30 < alone.mapq
    assert (tied.tags["XS"], tandem.tags["XS"], close.tags["XS"]) == (55, tandem.tags["AS"], 50)


@pytest.mark.parametrize("strand", STRANDS)
def test_a_part_that_also_fits_across_a_long_gap_is_not_put_elsewhere_with_confidence(make_reference, strand):
    contig, starts = random_dna(42_000, 8), range(1000, 41_000, 1000)
    reference = make_reference({"home": contig, **{f"c{start}": contig[start - 30:start + 70] for start in starts}})
    sam = reference.single([Read(f"r{start}", on_strand(edited(contig, start, "46M63D60M2I70M"), strand))
                            for start in starts])
    assert {(record.contig, record.mapq) for record in sam.primaries} == {("home", 60)}
    assert [record for record in sam if record.contig != "home" and record.mapq > 3] == []


@pytest.mark.parametrize("strand", STRANDS)
@pytest.mark.parametrize("rest", ["genome", "foreign"])
def test_a_part_has_the_mapq_that_it_would_have_alone(make_reference, strand, rest):
    contig, starts = random_dna(30_000, 9), range(1000, 11_000, 500)
    rivals = [substitute(contig[start:start + 45], 14, 30) for start in starts]
    reference = make_reference({"home": contig, "rivals": PAD.join(rivals)})
    source = contig if rest == "genome" else random_dna(30_000, 10)
    parts = [contig[start:start + 45] for start in starts]
    joined = [part + "N" + source[start + 15_000:start + 15_104] for part, start in zip(parts, starts)]
    alone, split = ([record.mapq for record in reference.single([Read(f"r{i}", on_strand(bases, strand))
                                                                 for i, bases in enumerate(reads)])
                     if record.start < 12_000] for reads in (parts, joined))
    assert len(split) == len(starts) and min(alone + split) >= 40


@pytest.mark.parametrize("strand", STRANDS)
def test_a_repeat_in_one_part_does_not_hide_another(make_reference, strand):
    rng, contig, repeat = random.Random(1), random_dna(30_000, 11), random_dna(80, 12)
    reference = make_reference({"home": contig, "copies": PAD.join(mutate(repeat, rng, 0.02) for _ in range(60))})
    starts = range(1000, 11_000, 1000)
    sam = reference.single([Read(f"r{start}", on_strand(contig[start:start + 120] + repeat + contig[-start - 40:-start],
                                                        strand)) for start in starts])
    assert [record.end for record in sam if record.start > 15_000] == [30_000 - start for start in starts]


@pytest.mark.parametrize("strand", STRANDS)
def test_a_short_part_that_overlaps_the_long_one_has_its_rivals(make_reference, strand):
    """The long part leaves under -T. Only the part's last base tells its place from those of 100 other copies."""
    contig, repeat, starts = random_dna(30_000, 13), random_dna(27, 14), range(1000, 4000, 1000)
    for start in starts:
        unit = contig[start + 118:start + 122] + repeat
        contig = substitute(contig, start + 122) if contig[start + 122] == repeat[0] else contig
        copies = [unit + "A"] + [unit + "CGT"[i % 3] for i in range(100)]
        reference = make_reference({"home": contig[start - 500:start + 500], "copies": PAD.join(copies)})
        sam = reference.single([Read("r", on_strand(contig[start:start + 122] + repeat + "A", strand))])
        long, short = sam
        assert (long.contig, long.mapq, short.contig, short.tags["XS"]) == ("home", 60, "copies", short.tags["AS"] - 5)
        assert short.mapq < 20
