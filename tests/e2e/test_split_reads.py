"""Chimeric reads. The harness holds every SA tag against the records that it names."""
import pytest

from harness import Read, random_dna, reverse_complement
from harness.workloads import STRANDS, on_strand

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
