"""Adapters and poly-G are clipped exactly, and genome that looks like them is not."""
import json
import random

import pytest

from harness import (Read, fails, make_pair, random_dna, reverse_complement, substitute, write_fastq, write_pairs)
from harness.workloads import STRANDS, mixed_pairs, on_strand, ordinary_pairs

TRUSEQ = ("AGATCGGAAGAGCACACGTCTGAACTCCAGTCAC", "AGATCGGAAGAGCGTCGTGTAGGGAAAGAGTGT")
NEXTERA = ("CTGTCTCTTATACACATCTCCGAGCCCACGAGAC", "CTGTCTCTTATACACATCTGACGCTGCCGACGA")
MGI = ("AAGTCGGAGGCCAAGCGGTCTTAGGAAGACAA", "AAGTCGGATCGTAGCCATGTCGTTCTGTGAGCCAAGGAGTTG")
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


@pytest.mark.parametrize("adapters", [TRUSEQ, NEXTERA, MGI], ids=["TruSeq", "Nextera", "MGI"])
@pytest.mark.parametrize("lengths", [(100, 100), (130, 64), (50, 128)])
def test_read_through_is_clipped_exactly(reference, adapters, lengths):
    sizes = [size for size in range(30, max(lengths) + 3) if not min(lengths) <= size < max(lengths) < size + 12]
    pairs = [sequenced(f"{size}", reference["chr1"][200 * size:201 * size], adapters, lengths) for size in sizes]
    for record in reference.pair(pairs):
        size = int(record.name)
        assert record.cigar == clipped(record, size) and record.proper, record
        assert record.tags.get("ZT") == ("adapter" if size < len(record.bases) else None)


def test_an_unknown_adapter_is_found_from_the_overlap(reference):
    pairs = [sequenced(f"{size}", reference["chr1"][200 * size:201 * size], UNKNOWN) for size in range(32, 100)]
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


def test_dimers_and_dark_reads_are_unmapped_and_counted(lookalikes, tmp_path):
    insert = lookalikes["g"][100:160]
    pairs = [sequenced(f"dimer{size}", insert[:size]) for size in range(12)]
    pairs += [(Read("dark", "G" * 128), Read("dark", substitute("G" * 100, 20, 70, 97))),
              (sequenced("half", insert)[0], Read("half", "G" * 100))]
    sam = lookalikes.pair(pairs, "--stats", tmp_path / "stats.json")
    assert [record.cigar for record in sam if not record.unmapped] == ["60M40S"]
    assert json.loads((tmp_path / "stats.json").read_text())["trimmed"] == {"adapter": 25, "poly_g": 3, "unmapped": 27}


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


@pytest.mark.parametrize("name", ["short", "unit", "satellite"])
def test_mates_in_a_tandem_repeat_dont_read_through(lookalikes, name):
    pairs = [make_pair(f"p{start}_{size}", lookalikes[name][start:start + size])
             for start in (250, 290, 300, 333) for size in range(100, 360, 3)]
    assert {(record.cigar, "ZT" in record.tags) for record in lookalikes.pair(pairs)} == {("100M", False)}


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
    (("--adapter", TRUSEQ[0] + ","), "not ''"), (("--adapter", ",".join(TRUSEQ * 4)), "at most 6"),
    (("--trim", "--no-trim"), "contradict"), (("--adapter", TRUSEQ[0], "--no-trim"), "contradict")])
def test_bad_options_are_refused(reference, tmp_path, options, words):
    assert words in fails("single", "-x", reference.path, write_fastq(tmp_path / "reads.fq", []), *options)
