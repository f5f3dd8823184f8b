"""Reads that fit several places equally: their MAPQ, and which place they get."""
import random
from collections import Counter

import pytest

from harness import Read, make_pair, random_dna, reverse_complement, sample_pairs, substitute
from harness.workloads import edited, ordinary_pairs

ARM, UNIQUE = random_dna(8000, 1), random_dna(30_000, 2)


@pytest.fixture(scope="module")
def palindrome(make_reference):
    return make_reference({"unique": UNIQUE, "left": ARM, "right": reverse_complement(ARM)})


def test_inverted_copies_tie_whatever_gaps_the_read_has(palindrome):
    rng = random.Random(3)
    changes = [rng.choice((f"{size}D", f"{size}I", f"{size}I{rng.randrange(5, 25)}D"))
               for size in rng.choices(range(1, 30), k=600)]
    pairs = [make_pair(f"p{number}", edited(ARM, rng.randrange(7000), f"{rng.randrange(15, 135)}M{change}230M"), 150)
             for number, change in enumerate(changes)]
    assert [record for record in palindrome.pair(pairs, "--insert", "150,600").primaries if record.mapq > 3] == []


def test_a_fragment_lands_on_one_copy_from_either_strand(palindrome):
    fragments = [ARM[start:start + 300] for start in range(0, 7000, 100)]
    pairs = [make_pair(f"{side}{number}", strand) for number, fragment in enumerate(fragments)
             for side, strand in (("a", fragment), ("b", reverse_complement(fragment)))]
    contigs = [first.contig for first, _ in palindrome.pair(pairs, "--insert", "150,600").pairs]
    assert contigs[::2] == contigs[1::2]
    assert 20 < contigs[::2].count("left") < 50


def amplicon_pairs():
    amplicons = [ARM[start:start + 250] for start in range(0, 5000, 1000)]
    amplicons += [UNIQUE[start:start + 250] for start in range(0, 5000, 1000)]
    return [make_pair(f"{number}:{copy}:ACGTACGT", amplicon) for number, amplicon in enumerate(amplicons)
            for copy in range(40)]


def reads_on_the_left(sam):
    counts = Counter(first.name[0] for first, _ in sam.pairs if first.contig == "left")
    return [counts[str(number)] for number in range(5)]


def test_an_amplicons_reads_are_shared_among_its_copies(palindrome):
    assert all(8 <= count <= 32 for count in reads_on_the_left(palindrome.pair(amplicon_pairs())))


def test_they_stay_together_with_umis_or_in_a_shotgun_library(palindrome):
    with_umis = palindrome.pair(amplicon_pairs(), "--umi", "name")
    shotgun = palindrome.pair(amplicon_pairs() + ordinary_pairs(UNIQUE, 40, 250))
    assert set(reads_on_the_left(with_umis) + reads_on_the_left(shotgun)) <= {0, 40}


def test_a_masked_snp_says_nothing_against_a_place(make_reference):
    gene = random_dna(6000, 4)
    masked = "".join("N" if at % 30 == 7 else base for at, base in enumerate(gene))
    reference = make_reference({"gene": masked, "paralog": substitute(gene, *range(50, 6000, 100))})
    sam = reference.pair(sample_pairs({"gene": gene}, 100, 5, substitutions=0))
    assert {record.contig for record in sam.primaries} == {"gene"}
    assert all(record.tags["NM"] >= 3 for record in sam.primaries)


def test_only_the_bases_that_break_a_tandem_repeat_place_a_read(make_reference):
    rng = random.Random(6)
    variable = "".join(rng.choices(["TTAGGG"] * 3 + ["TCAGGG", "TGAGGG"], k=60))
    reference = make_reference({"variable": UNIQUE[:500] + variable + UNIQUE[500:1000],
                                "pure": UNIQUE[1000:1500] + "GGATT" * 20 + UNIQUE[1500:2000]})
    broken, pure = reference.single([Read("broken", variable[100:250]), Read("pure", "GGATT" * 20)]).primaries
    assert (broken.start, broken.mapq, pure.contig, pure.mapq) == (600, 60, "pure", 0)
