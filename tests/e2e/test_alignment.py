"""One read in its one true place: positions, clips, ambiguous letters and scores."""
import random

import pytest

from harness import (Read, make_pair, mutate, parse_sam, random_dna, reverse_complement, run, substitute, write_fasta,
                     write_fastq, write_pairs)
from harness.oracles import Scoring, best_total, cigar_score
from harness.workloads import ADAPTER, RESCUE_ONLY, STRANDS, beside_anchor, on_strand, seedless, unlike

both_strands = pytest.mark.parametrize("strand", STRANDS)


def test_the_three_commands_work_as_typed(tmp_path):
    contig = random_dna(5000, 1)
    write_fasta(tmp_path / "ref.fa", {"c": contig})
    write_fastq(tmp_path / "reads.fq", [Read("a", contig[100:200])])
    write_pairs(tmp_path, [make_pair("b", contig[1000:1300])])
    run("index", "ref.fa", cwd=tmp_path)
    assert [record.place for record in parse_sam(run("single", "reads.fq", cwd=tmp_path).stdout)] == [("c", 100, "+")]
    run("pair", "r1.fq", "r2.fq", "-o", "out.sam", cwd=tmp_path)
    pair = parse_sam((tmp_path / "out.sam").read_text())
    assert [(record.flag, record.start, record.tlen) for record in pair] == [(99, 1000, 300), (147, 1200, -300)]


@both_strands
def test_exact_reads_of_any_length(reference, strand):
    lengths = (30, 31, 32, 33, 63, 64, 65, 100, 127, 128, 129, 160, 161, 255, 256, 257, 512, 513, 1000, 1024)
    sam = reference.single([Read(f"r{n}", on_strand(reference["chr2"][7 * n:8 * n], strand)) for n in lengths])
    assert [(record.place, record.cigar, record.tags["AS"]) for record in sam] == [
        (("chr2", 7 * n, strand), f"{n}M", n) for n in lengths]
    assert {record.mapq for record in sam if len(record.bases) >= 100} == {60}


@both_strands
def test_reads_at_the_very_ends_of_contigs(reference, strand):
    places = [(name, start, strand) for name, contig in reference.contigs.items() for start in (0, len(contig) - 100)]
    sam = reference.single([Read(f"{name}_at{start}", on_strand(reference[name][start:start + 100], strand))
                            for name, start, _ in places])
    assert [(record.place, record.cigar) for record in sam] == [(place, "100M") for place in places]


@both_strands
def test_an_overhang_is_clipped_even_when_it_matches_the_next_contig(reference, strand):
    one, two, foreign = reference["chr1"], reference["chr2"], random_dna(25, 3)
    reads = [foreign + one[:75], two[-75:] + foreign, one[-75:] + two[:25], one[-25:] + two[:75],
             two[-75:] + reverse_complement(two[-25:])]  # the last runs on into the other strand's text
    sam = reference.single([Read(f"r{i}", on_strand(bases, strand)) for i, bases in enumerate(reads)])
    assert [(record.contig, record.start, record.cigar) for record in sam] == [
        ("chr1", 0, "25S75M"), ("chr2", len(two) - 75, "75M25S"), ("chr1", len(one) - 75, "75M25S"),
        ("chr2", 0, "25S75M"), ("chr2", len(two) - 75, "75M25S")]


def test_a_rescued_overhang_is_clipped(reference):
    one, two = reference["chr1"], reference["chr2"]
    pairs = [beside_anchor("end", one, len(one) - 80, seedless(one[-80:]) + two[:15], "-"),
             beside_anchor("start", two, 0, one[-15:] + seedless(two[:80]), "+")]
    assert [(mate.place, mate.cigar, mate.proper) for _, mate in reference.pair(pairs, *RESCUE_ONLY).pairs] == [
        (("chr1", len(one) - 80, "-"), "80M15S", True), (("chr2", 0, "+"), "15S80M", True)]


def test_a_read_longer_than_its_contig(make_reference):
    contigs = {"before": random_dna(500, 4), "short": random_dna(60, 5), "after": random_dna(500, 6)}
    (record,) = make_reference(contigs).single([Read("a", contigs["before"][-15:] + contigs["short"] + "ACGT" * 5)])
    assert (record.place, record.cigar) == (("short", 0, "+"), "15S60M20S")


@pytest.fixture(scope="module")
def ambiguous(make_reference):
    return make_reference({"c": random_dna(1000, 7) + "NRY" + random_dna(1000, 8) + "N" * 5000 + random_dna(1000, 9)})


@both_strands
def test_ambiguous_reference_letters_match_no_base(ambiguous, strand):
    left, right = ambiguous["c"][950:1000], ambiguous["c"][1003:1050]
    sam = ambiguous.single([Read(base, on_strand(left + base * 3 + right, strand)) for base in "ACGTN"])
    assert {(record.start, record.cigar, record.tags["NM"], record.tags["MD"]) for record in sam} == {
        (950, "100M", 3, "50N0R0Y47")}
    assert len({record.tags["AS"] for record in sam}) == 1 and sam[0].tags["AS"] < 97


def test_nothing_aligns_to_a_run_of_n(ambiguous):
    before = ambiguous["c"][1933:2003]
    assert all(record.unmapped for record in ambiguous.single([Read(base, base * 100) for base in "ACGTN"]))
    sam = ambiguous.single([Read(base, before + base * 30) for base in "ACGTN"])
    assert {(record.start, record.cigar) for record in sam} == {(1933, "70M30S")}


@both_strands
def test_a_mismatch_near_an_end_is_aligned_through(reference, strand):
    offsets = (0, 1, 2, 3, 4, 95, 96, 97, 98, 99)
    sam = reference.single([Read(f"r{offset}", on_strand(substitute(reference["chr1"][500:600], offset), strand))
                            for offset in offsets])
    assert {(record.place, record.cigar, record.tags["NM"], record.tags["AS"]) for record in sam} == {
        (("chr1", 500, strand), "100M", 1, 95)}


@both_strands
def test_an_adapter_tail_is_clipped(reference, strand):
    fragment = on_strand(reference["chr1"][2000:2200], strand)
    kept = (40, 70, 90)
    sam = reference.single([Read(f"r{n}", (fragment[:n] + unlike(fragment[n:n + 4]) + ADAPTER)[:100]) for n in kept])
    assert [(record.cigar, record.tags["AS"]) for record in sam] == [
        (f"{n}M{100 - n}S" if strand == "+" else f"{100 - n}S{n}M", n) for n in kept]


def test_each_end_has_its_own_clip_penalty(reference):
    bases = substitute(reference["chr1"][500:600], 0, 1, 98, 99)
    reads = [Read("forward", bases), Read("reverse", reverse_complement(bases))]
    assert [record.cigar for record in reference.single(reads, "-L", "20,1", "-O", 20)] == ["98M2S", "2S98M"]


def island(contig, start, matches):
    """100 bases, of which only `matches` in the middle belong at `start`."""
    return unlike(contig[start - 40:start]) + contig[start:start + matches] + unlike(contig[start + matches:start + 60])


def test_the_threshold_is_inclusive(reference):
    reads = [Read(f"r{matches}", island(reference["chr1"], 3000, matches)) for matches in (22, 29, 30, 45)]
    assert [record.cigar for record in reference.single(reads)] == ["*", "*", "40S30M30S", "40S45M15S"]
    assert [record.cigar for record in reference.single(reads, "-T", 45)] == ["*", "*", "*", "40S45M15S"]


def test_chance_matches_are_unmapped_in_rescue_too(reference):
    contig = reference["chr1"]
    foreign = [random_dna(100, seed) for seed in range(100, 300)] + [island(contig, 5040, 14)]
    pairs = [beside_anchor(f"p{i}", contig, 5000, bases, "+") for i, bases in enumerate(foreign)]
    sam = reference.pair(pairs, "--insert", "100,800")
    assert {(anchor.unmapped, mate.unmapped) for anchor, mate in sam.pairs} == {(False, True)}


def test_a_mate_in_a_proper_pair_may_score_below_the_threshold(reference):
    pair = beside_anchor("p", reference["chr1"], 5000, island(reference["chr1"], 5040, 24), "+")
    _, mate = reference.pair([pair], "--insert", "100,800")
    assert (mate.place, mate.cigar, mate.proper) == (("chr1", 5040, "+"), "40S24M36S", True)


@both_strands
def test_the_second_stage_places_a_read_with_no_seed(reference, strand):
    reads = [Read(f"r{start}", on_strand(seedless(reference["chr1"][start:start + 150]), strand))
             for start in range(1000, 21000, 1000)]
    assert all(record.unmapped for record in reference.single(reads, "--no-reseed"))
    assert [(record.place, record.cigar) for record in reference.single(reads)] == [
        (("chr1", start, strand), "150M") for start in range(1000, 21000, 1000)]


def test_the_seed_length_decides_what_is_found(reference):
    reads = [Read("a", substitute(reference["chr1"][1000:1100], 25, 50, 75))]
    assert reference.single(reads, "--no-reseed", "-k", 25)[0].place == ("chr1", 1000, "+")
    assert reference.single(reads, "--no-reseed", "-k", 26)[0].unmapped


@pytest.mark.parametrize("options, scoring", [
    ((), Scoring()),
    (("-A", 2, "-B", 5, "-O", 4, "-E", 3, "-L", 9, "-T", 30), Scoring(2, 5, 4, 3, 9)),
    (("--end-to-end", "-T", 1), Scoring(max_clips=(0, 0))),
    (("--max-clip", "3,12", "-T", 1), Scoring(max_clips=(3, 12))),
    (("--preset", "soap3"), Scoring(1, 2, 2, 1, 0, (49, 49))),
], ids=["default", "scores", "end-to-end", "max-clip", "soap3"])
def test_noisy_reads_get_the_textbook_optimum(reference, options, scoring):
    rng = random.Random(5)
    windows, reads = [], []
    for number in range(24):
        start = rng.randrange(50_000)
        window = on_strand(reference["chr1"][start:start + 150], STRANDS[number % 2])
        left, right = (mutate(part, rng, 0.08, 0.03, 4) for part in (window[30:60], window[90:120]))
        windows.append(window)
        reads.append(Read(f"r{number}", left + window[60:90] + right))
    for read, window, record in zip(reads, windows, reference.single(reads, *options).primaries):
        assert record.tags["AS"] == cigar_score(record, scoring), record
        clips = record.cigar.count("S") * scoring.clip
        assert record.tags["AS"] - clips == best_total(read.bases, window, scoring), record
