"""Adapters and poly-G are clipped exactly, and genome that looks like them is not."""
import json
import random
import re

import pytest

from harness import (Read, fails, make_pair, random_dna, reverse_complement, substitute, write_fastq, write_pairs)
from harness.workloads import STRANDS, mixed_pairs, on_strand, ordinary_pairs

TRUSEQ = ("AGATCGGAAGAGCACACGTCTGAACTCCAGTCAC", "AGATCGGAAGAGCGTCGTGTAGGGAAAGAGTGT")
NEXTERA = ("CTGTCTCTTATACACATCTCCGAGCCCACGAGAC", "CTGTCTCTTATACACATCTGACGCTGCCGACGA")
MGI = ("AAGTCGGAGGCCAAGCGGTCTTAGGAAGACAA", "AAGTCGGATCGTAGCCATGTCGTTCTGTGAGCCAAGGAGTTG")
SMALL_RNA = ("TGGAATTCTCGGGTGCCAAGGAACTCCAGTCAC", "GATCGTCGGACTGTAGAACTCTGAACGTGTAGA")
ELEMENT = ("ATGTCGGAAGGTGTGCAGGCTACCGCTTGTCAACT", "ATGTCGGAAGGTGTCTGGTGAGCCAATCCAGCACG")
UNKNOWN = (random_dna(100, 71), random_dna(100, 72))


def sequenced(name, insert, adapters=TRUSEQ, lengths=(100, 100)):
    return tuple(Read(name, (bases + adapter + "G" * length)[:length])
                 for bases, adapter, length in zip((insert, reverse_complement(insert)), adapters, lengths))


def clipped(record, kept):
    """The CIGAR of a read whose first `kept` bases are aligned."""
    length = len(record.bases)
    parts = [f"{min(kept, length)}M"] + [f"{length - kept}S"] * (kept < length)
    return "".join(parts[::-1] if record.reverse else parts)


@pytest.fixture(scope="module")
def lookalikes(make_reference):
    """Each contig has 300 ordinary bases, and then what its name says."""
    middles = {"g": "G" * 25, "adapter": TRUSEQ[0], "short": "AC" * 200, "unit": random_dna(37, 3) * 14,
               "satellite": random_dna(171, 4) * 6}
    return make_reference({name: random_dna(299, name) + "T" + middle + "T" + random_dna(300, name + "'")
                           for name, middle in middles.items()})


@pytest.mark.parametrize("adapters", [TRUSEQ, NEXTERA, MGI, SMALL_RNA, ELEMENT], ids=lambda pair: pair[0][:6])
@pytest.mark.parametrize("lengths", [(100, 100), (130, 64), (50, 128)])
def test_read_through_is_clipped_exactly(reference, adapters, lengths):
    sizes = [size for size in range(20, max(lengths) + 3) if not min(lengths) <= size < max(lengths) < size + 12]
    pairs = [sequenced(f"{size}", reference["chr1"][200 * size:201 * size], adapters, lengths) for size in sizes]
    for record in reference.pair(pairs):
        size = int(record.name)
        assert record.cigar == clipped(record, size) and record.proper, record
        assert record.tags.get("ZT") == ("adapter" if size < len(record.bases) else None)


def test_an_unknown_adapter_is_found_from_the_overlap(reference):
    pairs = [sequenced(f"{size}", reference["chr1"][200 * size:201 * size], UNKNOWN) for size in range(20, 100)]
    for record in reference.pair(pairs):
        assert record.cigar == clipped(record, int(record.name)) and record.tags["ZT"] == "adapter", record


def test_sequencing_errors_dont_hide_read_through(reference):
    rng = random.Random(1)
    pairs = [[read._replace(bases=substitute(read.bases, *rng.sample(range(5, 55), 3), rng.randrange(60, 100)))
              for read in sequenced(f"p{i}", reference["chr2"][100 * i:100 * i + 60])] for i in range(100)]
    assert all(record.tags["ZT"] == "adapter" for record in reference.pair(pairs))


@pytest.mark.parametrize("adapter, options, fewest", [
    (TRUSEQ[0], (), 6), (NEXTERA[1], (), 6), (UNKNOWN[0], ("--adapter", "ACGTACGTAC," + UNKNOWN[0].lower()), 4)])
def test_a_single_reads_adapter_is_clipped_exactly(reference, adapter, options, fewest):
    reads = [sequenced(f"{size}", on_strand(reference["chr1"][200 * size:201 * size], strand), (adapter, ""))[0]
             for strand in STRANDS for size in range(30, 101 - fewest)]
    for record in reference.single(reads, *options):
        assert record.cigar == clipped(record, int(record.name)) and record.tags["ZT"] == "adapter", record


def with_indel(bases, at, inserted):
    return bases[:at] + (substitute(bases[at], 0) + bases[at:] if inserted else bases[at + 1:])


@pytest.mark.parametrize("options", [(), ("--preset", "ancient")])
@pytest.mark.parametrize("flaw", ["deletion", "insertion", "errors", "foreign", "unknown"])
def test_a_reads_own_adapter_counts_whatever_its_mate_is_like(reference, flaw, options):
    def mate(bases, size):
        return {"deletion": with_indel(bases, size // 3, False), "insertion": with_indel(bases, size - 12, True),
                "errors": substitute(bases, *range(0, 100, 3)), "foreign": random_dna(100, size),
                "unknown": "N" * 100}[flaw]

    pairs = [sequenced(f"{size}", reference["chr1"][200 * size:201 * size]) for size in range(30, 91)]
    pairs = [(one, other._replace(bases=mate(other.bases, int(one.name)))) for one, other in pairs]
    for flag, ordered in (0x40, pairs), (0x80, [pair[::-1] for pair in pairs]):
        good = [record for record in reference.pair(ordered, *options) if record.flag & flag]
        assert [(record.cigar, record.tags["ZT"]) for record in good] == [
            (clipped(record, int(record.name)), "adapter") for record in good]


@pytest.mark.parametrize("adapter", [TRUSEQ[0], NEXTERA[1], SMALL_RNA[0], ELEMENT[0]], ids=lambda bases: bases[:6])
@pytest.mark.parametrize("inserted", [False, True])
def test_an_adapter_with_an_indel_is_found(reference, adapter, inserted):
    reads = [Read(f"{size}", (reference["chr1"][100 * at:][:size] + with_indel(adapter, at, inserted) + "C" * 20)[:76])
             for at in range(3, 20) for size in (31, 50, 60)]
    for record in reference.single(reads, "--preset", "ancient"):
        assert record.cigar == clipped(record, int(record.name)), record


def test_a_short_fragment_is_placed_unless_chance_explains_it(reference):
    def placed(inserts, *options):
        reads = [sequenced(f"{len(insert)}_{number}", insert)[0] for number, insert in enumerate(inserts)]
        return [int(record.name[:2]) for record in reference.single(reads, *options) if not record.unmapped]

    inserts = [reference["chr1"][200 * size:201 * size] for size in range(12, 36)]
    assert placed(inserts) == list(range(19, 36))
    assert placed([substitute(insert, len(insert) // 2) for insert in inserts[12:]]) == list(range(24, 36))
    assert placed(inserts, "-T", "32") == list(range(32, 36))
    assert placed([substitute(reference["chr1"][at:at + 40], *range(24, 40)) for at in range(0, 2000, 100)]) == []


@pytest.mark.parametrize("structures, umis", [("9M+T,+T", (9, 0)), ("+T,12M+T", (0, 12)), ("3M2S+T,3M2S+T", (5, 5))])
@pytest.mark.parametrize("length", [40, 75])
def test_the_mates_inline_umi_is_clipped(reference, tmp_path, structures, umis, length):
    sizes = [size for size in range(18, length) if length > 40 or size + sum(umis) + 6 <= length]
    pairs = [sequenced(f"{size}", random_dna(umis[0], size) + reference["chr1"][200 * size:201 * size] +
                       random_dna(umis[1], -size), lengths=(length, length)) for size in sizes]
    for record in reference.align("pair", *write_pairs(tmp_path, pairs), "--preset", "small-rna", "--umi", structures):
        assert record.cigar == clipped(record, int(record.name)), record


@pytest.mark.parametrize("options", [(), ("--preset", "ancient"), ("--no-trim",)])
def test_the_5_prime_clips_hold_in_both_mates(reference, options):
    sizes = range(100 if "--no-trim" in options else 60, 130)
    pairs = [sequenced(f"{size}", substitute(reference["chr1"][200 * size:201 * size], 3, size - 2)) for size in sizes]
    for record in reference.pair(pairs, "--clip-5p", "7,12", *options):
        size = int(record.name)
        begin, end = (max(7, size - 100), size - 12) if record.reverse else (7, min(100, size - 12))
        assert (record.start, record.end) == (200 * size + begin, 200 * size + end) and record.tags["NM"] == 0, record
        assert ("ZT" in record.tags) == (size < 100)


def test_the_3_prime_clip_lies_before_the_adapter_or_the_reads_end(reference):
    pairs = [sequenced(f"{size}", reference["chr1"][50 * size:51 * size]) for size in (60, 90, 100, 300)]
    singles = reference.single([pair[0] for pair in pairs], "--clip-3p", "5", "--clip-5p", "2")
    assert [record.cigar for record in singles] == ["2S53M45S", "2S83M15S", "2S93M5S", "2S93M5S"]
    assert [record.cigar for record in reference.pair(pairs, "--clip-3p", "5,0")] == [
        "55M45S", "40S55M5S", "85M15S", "10S85M5S", "95M5S", "95M5S", "95M5S", "100M"]
    assert reference.single([Read("gone", reference["chr1"][:40])], "--clip-5p", "30", "--clip-3p", "30")[0].unmapped


@pytest.mark.parametrize("kind", ["", "--pbat", "--non-directional"])
def test_rrbs_loses_its_filled_in_bases_and_no_others(make_reference, kind):
    inners = [random_dna(size, size).replace("CCGG", "CAGG") for size in range(60, 104)]
    genome = make_reference({"chr": "CCGG".join([random_dna(99, 1), *inners, random_dna(99, 2)])}, "--bisulfite")
    strands = [re.sub("C(?!G)", "T", f"CGG{inner}C") + "TG" for inner in inners]
    pairs = [sequenced(f"{len(strand)}", reverse_complement(strand) if kind == "--pbat" or (kind and number % 2)
                       else strand) for number, strand in enumerate(strands)]
    options = ["--bisulfite", "--preset", "rrbs", *kind.split()]
    files = write_pairs(genome.path.parent, pairs)
    for record in genome.align("pair", *files, *options):
        assert record.count("M") == min(int(record.name) - 2, 98 if record.tags["XR"] == "GA" else 100), record
    for record in genome.align("single", files[0], *options):
        if record.name != "101" and record.tags["XR"] == "CT":  # that one ends between the two bases
            assert record.count("M") in (range(93, 101) if int(record.name) > 101 else [int(record.name) - 2]), record


@pytest.mark.parametrize("pattern", ["NNNN" + SMALL_RNA[0][:21], "AACTGTAGGCACCATCAAT" + "N" * 12,
                                     "NNACGTNNNGGATCCTTAGCAN", TRUSEQ[0] + "N" * 9])
def test_ns_in_an_adapter_stand_for_any_base_and_give_the_umi(reference, pattern):
    rng = random.Random(1)
    tails = {size: re.sub("N", lambda _: rng.choice("ACGT"), pattern) for size in range(18, 30)}
    reads = [Read(f"{size}", (reference["chr1"][200 * size:201 * size] + tail + TRUSEQ[1] * 2)[:75])
             for size, tail in tails.items()] + [Read("75", reference["chr1"][:71] + "CCCC")]
    *sam, bare = reference.single(reads, "--preset", "small-rna", "--adapter", pattern, "--umi", "adapter")
    for record in sam:
        tail = tails[int(record.name)]
        assert record.cigar == clipped(record, int(record.name)), record
        assert record.tags["RX"] == "-".join(tail[run.start():run.end()] for run in re.finditer("N+", pattern))
    assert bare.tags["RX"] == "-".join(re.findall("N+", pattern))


def test_dimers_and_dark_reads_are_unmapped_and_counted(lookalikes, tmp_path):
    insert = lookalikes["g"][100:160]
    pairs = [sequenced(f"dimer{size}", insert[:size]) for size in range(12)]
    pairs += [(Read("dark", "G" * 128), Read("dark", substitute("G" * 100, 20, 70, 97))),
              (sequenced("half", insert)[0], Read("half", "G" * 100))]
    sam = lookalikes.pair(pairs, "--stats", tmp_path / "stats.json")
    assert [record.cigar for record in sam if not record.unmapped] == ["60M40S"]
    assert json.loads((tmp_path / "stats.json").read_text())["trimmed"] == {"adapter": 25, "poly_g": 3, "unmapped": 27}


def test_a_dimer_stays_unmapped_where_the_genome_has_its_poly_g(make_reference):
    genome = make_reference({"chr": random_dna(300, 1) + "G" * 120 + random_dna(300, 2)})
    reads = [Read("dimer", TRUSEQ[0] + "G" * 116), Read("dark", "G" * 100)]
    assert all(record.unmapped for record in genome.single(reads))


@pytest.mark.parametrize("strand", STRANDS)
def test_poly_g_is_clipped_where_the_genome_ends(lookalikes, strand):
    bases = lookalikes["g"]
    fragment = bases[240:325] if strand == STRANDS[0] else reverse_complement(bases[bases.index("AAC"):][:85])
    (record,) = lookalikes.single([Read("dark", fragment + substitute("G" * 43, 30))])
    assert (record.cigar, record.tags["ZT"], record.tags["AS"]) == (clipped(record, 85), "polyG", 85)


@pytest.mark.parametrize("flipped", [False, True])
def test_reads_that_really_end_so_stay_whole(lookalikes, make_reference, flipped):
    reads = [Read(f"{name}{end}", substitute(lookalikes[name][end - 100:end], *errors)) for name in ("g", "adapter")
             for first, errors in ((301, ()), (316, (92,))) for end in range(first, 345)]
    reads += [Read("short", lookalikes["g"][275:325]), Read("early", lookalikes["adapter"][295:345])]
    genome = make_reference({name: reverse_complement(bases) for name, bases in lookalikes.contigs.items()}) \
        if flipped else lookalikes
    trimmed, plain = genome.single(reads), genome.single(reads, "--no-trim")
    assert [record.line for record in trimmed] == [record.line for record in plain]
    assert {record.cigar for record in trimmed} == {"100M", "50M"}


@pytest.mark.parametrize("longest_run", [6, 14])
def test_g_rich_genome_is_no_dark_read(make_reference, longest_run):
    rng = random.Random(1)
    tracts = ["".join("G" * rng.randint(longest_run // 2, longest_run) + rng.choice("ACT") for _ in range(20))[:70]
              for _ in range(20)]
    genome = make_reference({"chr": "".join(random_dna(200, number) + tract for number, tract in enumerate(tracts))})
    reads = [Read(f"r{number}_{at}", tract[at:at + 60]) for number, tract in enumerate(tracts) for at in (0, 9)]
    assert [record.line for record in genome.single(reads)] == [
        record.line for record in genome.single(reads, "--no-trim")]


@pytest.mark.parametrize("length", [60, 100])
@pytest.mark.parametrize("variant", ["none", "before", "inside", "deletion"])
def test_a_construct_that_holds_an_adapter_keeps_its_reads(make_reference, variant, length):
    bases = random_dna(300, 5) + NEXTERA[0][:19] + random_dna(300, 6)
    genome = make_reference({"construct": bases})
    sample = {"none": bases, "before": substitute(bases, 296), "inside": substitute(bases, 316),
              "deletion": with_indel(bases, 293, False)}[variant]
    reads = [Read(f"r{start}", sample[start:start + length]) for start in range(310 - length, 301)]
    trimmed, plain = genome.single(reads), genome.single(reads, "--no-trim")
    assert [(record.cigar, record.place) for record in trimmed] == [(record.cigar, record.place) for record in plain]
    (true,) = genome.single([sequenced("35", bases[100:135], NEXTERA)[0]])
    assert (true.cigar, true.tags["ZT"]) == ("35M65S", "adapter")


@pytest.mark.parametrize("name", ["short", "unit", "satellite"])
def test_mates_in_a_tandem_repeat_dont_read_through(lookalikes, name):
    pairs = [make_pair(f"p{start}_{size}", lookalikes[name][start:start + size])
             for start in (250, 290, 300, 333) for size in range(100, 360, 3)]
    sam = lookalikes.pair(pairs, "--insert", "0,1000")  # only the shortest fragments have one place to infer it from
    assert {(record.cigar, "ZT" in record.tags) for record in sam} == {("100M", False)}


@pytest.mark.parametrize("options", [(), ("--orientation", "rf"), ("--insert", "1,500")])
def test_outward_mates_that_overlap_stay_whole(reference, options):
    pairs = [[Read(read.name, reverse_complement(read.bases)) for read in pair]
             for pair in ordinary_pairs(reference["chr1"], 300, insert=190, spread=40) if len(pair[0].bases) == 100]
    assert {(record.cigar, "ZT" in record.tags) for record in reference.pair(pairs, *options)} == {("100M", False)}


def test_bisulfite_reads(make_reference):
    bases = random_dna(3000, 8) + "G" * 20 + random_dna(500, 9)
    genome = make_reference({"chr": bases}, "--bisulfite")
    pairs = [sequenced(f"{size}", on_strand(bases[20 * size:21 * size], strand).replace("C", "T"))
             for size in range(50, 100) for strand in STRANDS]
    pairs.append(make_pair("100", bases[2920:3200].replace("C", "T")))
    sam = genome.align("pair", *write_pairs(genome.path.parent, pairs), "--bisulfite")
    assert [record.cigar for record in sam] == [clipped(record, int(record.name)) for record in sam]


@pytest.mark.parametrize("options", ["--end-to-end", "--max-clip 50,2", "-L 100", "-L 5,99999", "--max-mismatches 4",
                                     "--preset soap3"])
def test_limits_on_clipping_overrule_trimming(reference, options):
    pairs = [sequenced(f"{size}", reference["chr1"][200 * size:201 * size]) for size in range(90, 100)]
    asked, plain = (reference.pair(pairs, *options.split(), flag) for flag in ("--trim", "--no-trim"))
    assert [record.line for record in asked] == [record.line for record in plain]
    assert "nothing is trimmed" in asked.log


def test_mem_trims_only_when_asked(reference, tmp_path):
    files = write_pairs(tmp_path, [sequenced("p", reference["chr1"][1000:1099])])
    for options, cigars in [((), ["100M", "100M"]), (("--trim",), ["99M1S", "1S99M"]),
                            (("--adapter", TRUSEQ[0]), ["99M1S", "1S99M"])]:
        assert [record.cigar for record in reference.mem(*options, reads=files)] == cigars


def test_a_split_batch_keeps_mates_together(repeats):
    pairs = mixed_pairs(repeats.contigs, 333)
    whole, split = repeats.pair(pairs), repeats.pair(pairs, "--work-memory", "1M", "--profile")
    assert [record.line for record in whole] == [record.line for record in split]
    assert "split 0 times" not in split.log and any("ZT" in record.tags for record in whole)


@pytest.mark.parametrize("options, words", [
    (("--adapter", "ACGT"), "8 or more"), (("--adapter", "adapters.fa"), "not 'adapters.fa'"),
    (("--adapter", TRUSEQ[0] + ","), "not ''"), (("--adapter", ",".join(TRUSEQ * 6)), "at most 10"),
    (("--adapter", "NNNNNNNNACGTNN"), "8 or more"), (("--clip-5p", "256"), "from 0 to 255"),
    (("--preset", "rrbs"), "needs --bisulfite"), (("--umi", "adapter"), "needs --adapter"),
    (("--umi", "adapter", "--adapter", TRUSEQ[0]), "has no N"),
    (("--trim", "--no-trim"), "contradict"), (("--adapter", TRUSEQ[0], "--no-trim"), "contradict")])
def test_bad_options_are_refused(reference, tmp_path, options, words):
    assert words in fails("single", "-x", reference.path, write_fastq(tmp_path / "reads.fq", []), *options)
