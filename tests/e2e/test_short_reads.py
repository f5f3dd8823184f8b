"""--preset ancient and small-rna find every hit within their edit limit, and no other."""
import random

import pytest

from harness import Read, fails, make_pair, random_dna, reverse_complement, substitute, write_fastq
from harness.workloads import ADAPTER, STRANDS, on_strand

LIMITS = {30: 3, 41: 3, 42: 4, 63: 4, 64: 5, 89: 5, 90: 6, 125: 7, 250: 12}


def preset_for(length):
    return "--preset", "ancient" if length >= 30 else "small-rna"


def spoilt(bases, count, rng):
    """With mismatches of which none looks like damage, on either strand."""
    for at in rng.sample(range(len(bases)), count):
        bases = bases[:at] + reverse_complement(bases[at]) + bases[at + 1:]
    return bases


def fragments(reference, length, count, rng):
    return [(start, rng.choice(STRANDS), reference["chr1"][start:start + length])
            for start in rng.sample(range(50_000), count)]


@pytest.mark.parametrize("length", LIMITS)
def test_a_read_maps_up_to_its_limit_and_no_further(reference, length):
    rng = random.Random(length)
    origins = fragments(reference, length, 60, rng)
    reads = [Read(f"r{i}", on_strand(spoilt(bases, LIMITS[length] + i % 2, rng), strand))
             for i, (_, strand, bases) in enumerate(origins)]
    sam = reference.single(reads, *preset_for(length), "--no-trim")
    for i, (record, (start, strand, _)) in enumerate(zip(sam, origins)):
        assert record.place == (None if i % 2 else ("chr1", start, strand)), record
        assert record.unmapped or (record.cigar, record.mapq) == (f"{length}M", 25)


@pytest.mark.parametrize("length", [24, 30, 45, 70])
def test_an_indel_is_found_beside_mismatches(reference, length):
    rng = random.Random(length)
    origins, reads = fragments(reference, length, 100, rng), []
    for i, (_, strand, bases) in enumerate(origins):
        at, size = rng.randrange(8, length - 9), rng.choice((1, 2))
        bases = bases[:at] + rng.choice(("", bases[at:at + size] * 2)) + bases[at + size:]
        ends = {24: (), 30: (1,), 45: (1, -2), 70: (1, -2, -4)}[length]
        reads.append(Read(f"r{i}", on_strand(substitute(bases, *ends), strand)))
    sam = reference.single(reads, *preset_for(length), "--no-trim")
    found = [not record.unmapped and abs(record.start - start) <= 2 for record, (start, _, _) in zip(sam, origins)]
    assert all(found), [record for record, right in zip(sam, found) if not right]
    assert sum(record.count("ID") > 0 for record in sam) >= 90


def test_every_hit_is_found_as_by_brute_force(make_reference):
    rng = random.Random(5)
    unit = random_dna(28, 6)
    bases = "".join(random_dna(40, i) + on_strand(spoilt(unit, rng.randint(1, 5), rng), rng.choice(STRANDS))
                    for i in range(16)) + random_dna(40, 99)
    reads = [Read(f"r{i}", spoilt(unit, i % 3, rng)) for i in range(12)]
    sam = make_reference({"chr": bases}).single(reads, "--preset", "small-rna", "--report", "all-valid")
    for read in reads:
        expected = {("chr", start, strand) for strand in STRANDS for start in range(len(bases) - 27)
                    if sum(a != b for a, b in zip(on_strand(read.bases, strand), bases[start:])) <= 3}
        assert {record.place for record in sam if record.name == read.name and record.cigar == "28M"} == expected


@pytest.mark.parametrize("length", [30, 36, 50, 70, 100])
def test_a_gap_is_found_wherever_it_and_the_mismatches_lie(reference, length):
    """Each read is at its limit, so one part's search alone may find it."""
    rng = random.Random(length)
    limit = {30: 3, 36: 3, 50: 4, 70: 5, 100: 6}[length]
    reads, starts = [], rng.sample(range(50_000), 150)
    for number, start in enumerate(starts):
        at, bases = rng.randrange(7, length - 8), reference["chr1"][start:start + length + 1]
        bases = (bases[:at] + rng.choice(("", bases[at] * 2)) + bases[at + 1:])[:length]
        spots = rng.sample([spot for spot in range(length) if abs(spot - at) > 3], limit - 1)
        reads.append(Read(f"r{number}", on_strand(substitute(bases, *spots), rng.choice(STRANDS))))
    sam = reference.single(reads, *preset_for(length), "--no-trim", "--report", "all-valid")
    found = {record.name for record in sam if record.place and abs(record.start - starts[int(record.name[1:])]) < 3}
    assert [read for read in reads if read.name not in found] == []


@pytest.mark.parametrize("strand", STRANDS)
def test_a_longer_read_may_have_a_gap_near_each_end(reference, strand):
    bases = reference["chr1"][1000:1100]
    (record,) = reference.single([Read("two", on_strand(bases[:15] + bases[16:80] + "A" + bases[80:], strand))],
                                 "--preset", "ancient")
    assert (record.place, record.count("ID")) == (("chr1", 1000, strand), 2)


@pytest.mark.parametrize("strand", STRANDS)
def test_what_overhangs_a_contig_is_clipped_and_counts_as_edits(make_reference, strand):
    precursor = random_dna(40, 1)
    genome = make_reference({"before": random_dna(22, 2), "mature": precursor[9:31], "after": random_dna(22, 3)})
    ends = [(0, 0), (0, 1), (0, 3), (2, 0), (1, 1), (3, 3)]
    reads = [Read(f"r{left}{right}", on_strand(precursor[9 - left:31 + right], strand)) for left, right in ends]
    assert [record.cigar for record in genome.single(reads, "--preset", "small-rna")] == [
        "22M", "22M1S", "22M3S", "2S22M", "1S22M1S", "*"]


@pytest.mark.parametrize("mode", ["--preset ancient", "--preset small-rna --report all-best", "--max-mismatches 3"])
def test_the_search_does_not_depend_on_q_groups_or_memory(repeats, mode):
    rng = random.Random(1)
    reads = [Read(f"{name}{number}", spoilt(bases[start:start + rng.randint(25, 60)], number % 4, rng))
             for name, bases in repeats.contigs.items() if len(bases) > 1000
             for number, start in enumerate(rng.sample(range(len(bases) - 60), 40))]
    whole = repeats.single(reads, *mode.split())
    split = repeats.single(reads, *mode.split(), "--no-qgroups", "--work-memory", "200K", "--profile")
    assert [record.line for record in whole] == [record.line for record in split] and "split 0 times" not in split.log


@pytest.mark.parametrize("strand", STRANDS)
def test_damage_at_the_ends_is_no_edit(make_reference, strand):
    inner = random_dna(36, 1)
    genome = make_reference({"chr": random_dna(100, 2) + on_strand("CC" + inner + "GG", strand) + random_dna(100, 3)})
    reads = [Read("damaged", "TT" + substitute(inner, 5, 15, 30) + "AA"), Read("only", "TT" + inner + "AA"),
             Read("other", "AA" + inner + "TT")]
    sam = genome.single(reads, "--preset", "ancient")
    assert [(record.cigar, record.tags.get("NM"), record.mapq) for record in sam] == \
        [("40M", 7, 25), ("40M", 4, 37), ("*", None, 0)]
    assert all(record.unmapped for record in genome.single(reads, "--preset", "small-rna"))


def test_mapq_follows_the_rivals(make_reference):
    twice, near, family = (random_dna(40, seed) for seed in (1, 2, 3))
    parts = [twice, twice, near, substitute(near, 20), *[family] * 300]
    genome = make_reference({"chr": "".join(random_dna(30, 10 + i) + part for i, part in enumerate(parts))})
    sam = genome.single([Read("twice", twice), Read("near", near), Read("family", substitute(family, 3, 33)),
                         Read("alone", genome["chr"][:30])], "--preset", "ancient")
    assert [(record.unmapped, record.mapq) for record in sam] == [(False, 0), (False, 22), (False, 0), (False, 37)]


def test_small_rna_is_aligned_up_to_its_adapter(reference):
    adapter = "TGGAATTCTCGGGTGCCAAGGAACTCCAGTCACATCACG"
    reads = [Read(f"{size}", (reference["chr2"][100 * size:101 * size] + adapter)[:50]) for size in range(12, 31)]
    sam = reference.single(reads, "--preset", "small-rna")
    assert [record.cigar for record in sam] == [f"{size}M{50 - size}S" if size >= 16 else "*" for size in range(12, 31)]
    assert all(record.unmapped for record in reference.single(reads, "--preset", "small-rna", "--end-to-end"))


def test_raw_ancient_pairs(reference):
    inserts = [reference["chr1"][300 * size:301 * size] for size in range(25, 160, 3)]
    pairs = [[read._replace(bases=(read.bases + ADAPTER + "G" * 30)[:100])
              for read in make_pair(f"{len(insert)}", insert)]
             for insert in (substitute(insert, 0, 12) for insert in inserts)]
    for record in reference.pair(pairs, "--preset", "ancient"):
        assert record.proper and abs(record.tlen) == int(record.name)
        assert record.count("M") == min(100, abs(record.tlen))


@pytest.mark.parametrize("option", ["--bisulfite", "--max-mismatches=2"])
def test_other_searches_are_refused(reference, tmp_path, option):
    reads = write_fastq(tmp_path / "reads.fq", [])
    assert "can't go with" in fails("single", "-x", reference.path, reads, "--preset", "ancient", option)
