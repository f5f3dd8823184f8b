"""A chance match of a foreign fragment is evidence once, however many mates read it."""
import pytest

from harness import make_pair, random_dna
from harness.workloads import STRANDS, on_strand, ordinary_pairs, unlike

pytestmark = pytest.mark.parametrize("strand", STRANDS)


def foreign(contig, start, length, *words):
    """A fragment that matches the contig from `start` only in the (begin, end) of `words`."""
    own = contig[start:start + length]
    bases = unlike(own)
    for begin, end in words:
        bases = bases[:begin] + own[begin:end] + bases[end:]
    return bases


def align(reference, fragments, strand):
    """The fragments' primary records, in a library of longer inserts."""
    pairs = [make_pair(f"f{i}", on_strand(fragment, strand), 125) for i, fragment in enumerate(fragments)]
    return reference.pair(pairs + ordinary_pairs(reference["chr1"], 300)).primaries[:2 * len(pairs)]


@pytest.mark.parametrize("length", [90, 125, 170])
def test_mates_that_share_a_word_too_short_for_one_read_are_not_confident(reference, strand, length):
    fragments = [foreign(reference["chr1"], 1000 + 500 * i, length, (55, 74 + i % 8)) for i in range(48)]
    assert [record for record in align(reference, fragments, strand) if record.mapq >= 10] == []


def test_mates_that_share_a_microsatellite_are_not_confident(make_reference, strand):
    units = ("T", "CA", "GAT")
    reference = make_reference({"chr1": "".join(random_dna(20_000, unit) + (unit * 27)[:27] for unit in units)
                                + random_dna(1000, 1)})
    fragments = [random_dna(50, f"{unit}{size}") + (unit * size)[:size] + random_dna(60, f"{size}{unit}")
                 for unit in units for size in range(19, 28)]
    assert [record for record in align(reference, fragments, strand) if record.mapq >= 10] == []


def test_mates_with_a_word_each_bear_each_other_out(reference, strand):
    fragments = [foreign(reference["chr1"], 1000 + 500 * i, 350, (50, 76), (270, 296)) for i in range(20)]
    assert [record for record in align(reference, fragments, strand) if not record.proper or record.mapq < 10] == []


def test_overlapping_mates_that_fit_well_lose_nothing(reference, strand):
    fragments = [reference["chr1"][100 * length:101 * length] for length in range(60, 250, 5)]
    assert {(record.proper, record.mapq) for record in align(reference, fragments, strand)} == {(True, 60)}
