"""Report modes, clip limits, ungapped search, unaligned reads, and the SOAP3-dp and depletion presets."""
import random

import pytest

from harness import Read, make_pair, random_dna, read_fastq, reverse_complement, substitute
from harness.oracles import ungapped_hits
from harness.workloads import STRANDS, on_strand, unlike

TIED, CLEAR, FOREIGN = (random_dna(100, seed) for seed in (1, 2, 3))
READS = [Read("tied", TIED), Read("clear", CLEAR), Read("foreign", FOREIGN)]
# The contig, its copy of a read, the strand, and the mismatches in the copy.
COPIES = [("t0", TIED, "+", 0), ("t1", TIED, "-", 0), ("t2", TIED, "+", 0), ("t3", TIED, "-", 2),
          ("c0", CLEAR, "-", 0), ("c1", CLEAR, "+", 1), ("c2", CLEAR, "+", 3)]


@pytest.fixture(scope="module")
def copies(make_reference):
    return make_reference({name: random_dna(300, name) + on_strand(substitute(bases, *(30, 55, 80)[:changes]), strand)
                           + random_dna(300, name * 2) for name, bases, strand, changes in COPIES})


def hits(sam, name):
    return sorted(record.contig for record in sam.named(name) if not record.unmapped)


def test_all_valid_lists_every_hit_that_reaches_the_threshold(copies):
    sam = copies.single(READS, "--report", "all-valid")
    assert sorted((record.place, record.tags["AS"]) for record in sam if not record.unmapped) == sorted(
        ((name, 300, strand), 100 - 5 * changes) for name, _, strand, changes in COPIES)
    assert [record.tags.get("AS") for record in sam if not record.secondary] == [100, 100, None]
    assert hits(copies.single(READS, "--report", "all-valid", "-T", 90), "clear") == ["c0", "c1"]


@pytest.mark.parametrize("length, exact, near", [(76, 55, 20), (125, 90, 30), (151, 300, 40)])
def test_all_valid_lists_the_poorer_hits_behind_many_exact_ones(make_reference, length, exact, near):
    rng = random.Random(length)
    bases = random_dna(length, 8)
    units = [bases] * exact + [substitute(bases, at) for at in rng.sample(range(6, length - 6), near)]
    rng.shuffle(units)
    reference = make_reference({f"c{i}": random_dna(60, 100 + i) + on_strand(unit, STRANDS[i % 2])
                                for i, unit in enumerate(units)})
    sam = reference.single([Read("a", bases)], "--report", "all-valid", "--max-hits", 400)
    assert sorted((record.place, record.tags["NM"]) for record in sam) == sorted(
        ((f"c{i}", 60, STRANDS[i % 2]), int(unit != bases)) for i, unit in enumerate(units))


def test_all_best_lists_the_ties(copies):
    sam = copies.single(READS, "--report", "all-best")
    assert [hits(sam, read.name) for read in READS] == [["t0", "t1", "t2"], ["c0"], []]


def test_unique_leaves_a_tied_read_unmapped(copies):
    sam = copies.single(READS, "--report", "unique")
    assert [hits(sam, read.name) for read in READS] == [[], ["c0"], []]


def test_random_gives_one_best_hit_and_nothing_else(copies):
    sam = copies.single([Read(f"r{i}", TIED[i:]) for i in range(25)] + [Read("split", TIED + CLEAR[:60])],
                        "--report", "random")
    assert len(sam) == 26 and {record.contig for record in sam} == {"t0", "t1", "t2"}
    assert not any("XA" in record.tags or "SA" in record.tags for record in sam)


@pytest.mark.parametrize("mode", ["all-valid", "all-best"])
def test_the_cap_on_hits_keeps_the_best(copies, mode):
    sam = copies.single(READS, "--report", mode, "--max-hits", 2)
    assert [record.tags["AS"] for record in sam.named("tied")] == [100, 100]
    assert [record.tags["AS"] for record in sam.named("clear")] == ([100, 95] if mode == "all-valid" else [100])


@pytest.mark.parametrize("mode, places", [("all-valid", 3), ("all-best", 2), ("random", 1), ("unique", 0)])
def test_report_modes_for_pairs(make_reference, mode, places):
    fragment = random_dna(350, 4)
    reference = make_reference({"a": fragment, "b": reverse_complement(fragment), "c": substitute(fragment, 50, 300)})
    sam = reference.pair([make_pair("p", fragment)], "--insert", "200,500", "--report", mode)
    for mate in ([record for record in sam if record.first], [record for record in sam if record.second]):
        contigs = [record.contig for record in mate if not record.unmapped]
        assert len(set(contigs)) == len(contigs) == places and "c" not in contigs[:2]
    assert [record.proper for record in sam.primaries] == [places > 0] * 2


def ragged(contig, start, left, right):
    """100 bases from `start`, with wrong ones at the two ends."""
    bases = contig[start:start + 100]
    return unlike(bases[:left]) + bases[left:100 - right] + unlike(bases[100 - right:])


def test_clip_limits_follow_the_read(reference):
    bases = ragged(reference["chr1"], 1000, 4, 4)
    reads = [Read("forward", bases), Read("reverse", reverse_complement(bases))]
    assert [record.cigar for record in reference.single(reads, "--max-clip", "4,4")] == ["4S92M4S"] * 2
    forward, reverse = reference.single(reads, "--max-clip", "10,0")
    assert forward.cigar.startswith("4S") and forward.cigar.endswith("M")
    assert reverse.cigar.endswith("4S") and reverse.operations[0][1] == "M"


def test_end_to_end_never_clips(reference):
    reads = [Read("ragged", ragged(reference["chr1"], 1000, 2, 2)),
             Read("half", ragged(reference["chr1"], 1000, 0, 50)),
             Read("overhang", reference["chr1"][-60:] + reference["chr2"][:40])]
    assert [record.cigar for record in reference.single(reads).primaries] == ["2S96M2S", "50M50S", "60M40S"]
    whole, half, overhang = reference.single(reads, "--end-to-end")
    assert (whole.count("MI"), whole.tags["AS"] >= 80, half.unmapped, overhang.unmapped) == (100, True, True, True)


def test_end_to_end_holds_in_rescue(reference):
    contig = reference["chr1"]
    mate = substitute(contig[1250:1350], 0, 1, *range(15, 100, 15))
    pair = Read("p", contig[1000:1100]), Read("p", reverse_complement(mate))
    options = ("--insert", "200,500", "--no-reseed")
    assert reference.pair([pair], *options)[1].cigar == "2S98M"
    rescued = reference.pair([pair], *options, "--end-to-end")[1]
    assert (rescued.proper, rescued.count("MI")) == (True, 100)


@pytest.fixture(scope="module")
def brute_force(make_reference):
    """A reference of altered copies of some reads, the reads, and their every hit with up to 4 mismatches."""
    rng = random.Random(6)
    queries = [random_dna(length, length) for length in (20, 25, 30, 36, 50, 75, 100)]
    pieces = [on_strand(substitute(query, *rng.sample(range(len(query)), changes)), rng.choice(STRANDS))
              for query in queries for changes in (0, 1, 2, 3, 3, 4, 4, 4, 5)]
    rng.shuffle(pieces)
    contigs = {"a": "".join(pieces[:30]), "b": "".join(pieces[30:]), "tandem": "ACG" * 20 + random_dna(50, 7)}
    queries += ["ACG" * 12, contigs["a"][-20:] + contigs["b"][:20], queries[4][:20] + "N" + queries[4][21:],
                queries[6][:50] + queries[6][51:], substitute(queries[5], 0, 74)]
    reads = [Read(f"r{i}", bases) for i, bases in enumerate(queries)]
    return make_reference(contigs), reads, [ungapped_hits(contigs, bases, 4) for bases in queries]


@pytest.mark.parametrize("most", range(5))
def test_ungapped_search_finds_what_brute_force_does(brute_force, most):
    reference, reads, all_hits = brute_force
    listed = reference.single(reads, "--max-mismatches", most, "--report", "all-valid", "--max-hits", 100)
    best = reference.single(reads, "--max-mismatches", most)
    for read, read_hits, best_record in zip(reads, all_hits, best):
        expected = {place: mismatches for place, mismatches in read_hits.items() if mismatches <= most}
        found = [record for record in listed.named(read.name) if not record.unmapped]
        assert sorted((record.place, record.tags["NM"]) for record in found) == sorted(expected.items()), read
        assert all(record.cigar == f"{len(read.bases)}M" for record in found), read
        assert expected.get(best_record.place) == min(expected.values(), default=None), read


def test_ungapped_search_holds_for_mates(reference):
    first, second = make_pair("p", reference["chr1"][1000:1350])
    pairs = [(first, Read("p", substitute(second.bases, 10, 50))),
             (Read("q", first.bases), Read("q", substitute(second.bases, 10, 50, 90)))]
    sam = reference.pair(pairs, "--max-mismatches", 2, "--insert", "200,500")
    assert [(record.flag, record.cigar) for record in sam] == [(99, "100M"), (147, "100M"), (73, "100M"), (133, "*")]


def test_unaligned_reads_go_to_their_own_file(copies, tmp_path):
    reads = [Read(read.name, read.bases, "ABCDE" * 20) for read in READS]
    copies.single(reads, "--unaligned", tmp_path / "left.fq")
    assert read_fastq(tmp_path / "left.fq") == reads[2:]
    copies.single(reads, "--unaligned", tmp_path / "left.fq", "--report", "unique", "--force")
    assert read_fastq(tmp_path / "left.fq") == [reads[0], reads[2]]


def test_a_pair_with_an_unaligned_mate_goes_to_the_files_whole(reference, tmp_path):
    fragment = reference["chr1"][1000:1350]
    pairs = [make_pair("aligned", fragment), make_pair("half", FOREIGN + fragment), make_pair("foreign", FOREIGN)]
    reference.pair(pairs, "--unaligned", tmp_path / "left%.fq")
    for mate in (0, 1):
        assert [read.bases for read in read_fastq(tmp_path / f"left{mate + 1}.fq")] == [
            pair[mate].bases for pair in pairs[1:]]


def test_the_soap3_preset_scores(reference):
    contig = reference["chr1"]
    reads = [substitute(contig[1000:1100], 50), contig[1000:1050] + contig[1051:1101],
             contig[1000:1050] + contig[1054:1104], substitute(contig[1000:1100], 0)]
    sam = reference.single([Read(f"r{i}", bases) for i, bases in enumerate(reads)], "--preset", "soap3")
    assert [record.tags["AS"] for record in sam] == [99 - 2, 100 - 3, 100 - 6, 99]
    assert sam[3].cigar == "1S99M"


def test_the_soap3_preset_limits_clips_and_scales_the_threshold(reference):
    def padded(matches, pad):
        return Read(f"r{matches}", "N" * pad + reference["chr1"][1000:1000 + matches] + "N" * pad)

    sam = reference.single([padded(42, 49), padded(40, 49), padded(24, 0), padded(100, 55)], "--preset", "soap3")
    assert [record.cigar for record in sam[:3]] == ["49S42M49S", "*", "24M"]  # 42 is 0.3 of 140, and 40 is less of 138
    assert not sam[3].unmapped and all(length <= 49 for length, kind in sam[3].operations if kind == "S")


def with_one_match(bases, at, length):
    """`bases` with a mismatch in every 12, but for one run of `length` matches from `at`."""
    return substitute(bases, *range(at - 1, -1, -12), *range(at + length, len(bases), 12))


@pytest.mark.parametrize("strand", STRANDS)
@pytest.mark.parametrize("length, seed_length", [(76, 19), (125, 19), (200, 19), (125, 23)])
def test_the_depletion_preset_needs_one_match_of_the_seed_length_anywhere(reference, strand, length, seed_length):
    contig = reference["chr1"]
    reads = [Read(f"r{at}", on_strand(with_one_match(contig[200 * at:200 * at + length], at, seed_length), strand))
             for at in range(length - seed_length + 1)]
    sam = reference.single(reads, "--preset", "depletion", "-k", seed_length)
    assert [record for at, record in enumerate(sam) if record.unmapped or abs(record.start - 200 * at) > 12] == []


def test_the_depletion_preset_gives_up_reads_with_only_shorter_matches(reference):
    reads = [Read(f"r{at}", with_one_match(reference["chr1"][200 * at:200 * at + 125], at, 16)) for at in range(100)]
    assert not any(record.unmapped for record in reference.single(reads))
    assert all(record.unmapped for record in reference.single(reads, "--preset", "depletion"))
