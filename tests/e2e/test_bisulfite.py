"""Bisulfite libraries: their index, the one-way scoring of conversions, and the strand tags."""
import json
import random

import pytest

from harness import (Read, Reference, fails, make_pair, random_dna, read_fasta, reverse_complement, run, shared,
                     substitute, tool, write_fasta, write_fastq, write_pairs)
from harness.workloads import mixed_pairs

LIBRARIES = {"directional": (), "pbat": ("--pbat",), "non-directional": ("--non-directional",)}


@pytest.fixture(scope="module")
def treated(make_reference, reference):
    return make_reference(reference.contigs, "--bisulfite")


@pytest.fixture(scope="module")
def treated_repeats(make_reference, repeats):
    return make_reference(repeats.contigs, "--bisulfite")


def convert(bases, rng, methylated=0.2):
    return "".join("T" if base == "C" and rng.random() >= methylated else base for base in bases)


def is_swapped(library, rng):
    """Whether read 1 is the treated strand's complement."""
    return rng.random() < 0.5 if library == "non-directional" else library == "pbat"


def strand_tags(record):
    return tuple(record.tags[name] for name in ("YD", "YC", "XR", "XG"))


def rescore(record, contig):
    """The default scores, a base at a time."""
    free = {"CT": ("T", "C"), "GA": ("A", "G")}[record.tags["XG"]]
    score, in_read, in_contig = 0, 0, record.start
    for length, operation in record.operations:
        if operation == "M":
            for pair in zip(record.bases[in_read:in_read + length], contig[in_contig:in_contig + length].upper()):
                score += -1 if set(pair) - set("ACGT") else 1 if pair[0] == pair[1] or pair == free else -4
        score -= 6 + length if operation in "ID" else 0
        in_read += length if operation in "MIS" else 0
        in_contig += length if operation in "MD" else 0
    return score


def hard_pairs(contigs, library, count):
    """Reads of many lengths, with errors, gaps and chimeras."""
    rng, pairs = random.Random(5), []
    for first, second in mixed_pairs(contigs, count, (36, 64, 65, 100, 150, 150, 257)):
        pair = (first._replace(bases=convert(first.bases, rng)),
                second._replace(bases=reverse_complement(convert(reverse_complement(second.bases), rng))))
        pairs.append(pair[::-1] if is_swapped(library, rng) else pair)
    return pairs


@pytest.mark.parametrize("library", LIBRARIES)
def test_each_strand_gets_its_place_and_tags(treated, library):
    rng, pairs, expected = random.Random(1), [], []
    for number in range(200):
        start, top = rng.randrange(59_000), number % 2 == 0
        fragment = treated["chr1"][start:start + 300]
        # With most Cs methylated, the bases' counts can't tell the strands apart.
        pair = make_pair(str(number), convert(fragment if top else reverse_complement(fragment), rng,
                                              rng.choice((0, 0.2, 0.7))), 120)
        places = [("chr1", start, "+"), ("chr1", start + 180, "-")][::1 if top else -1]
        tags = [("f" if top else "r", shown, shown, "CT" if top else "GA") for shown in ("CT", "GA")]
        order = -1 if is_swapped(library, rng) else 1
        pairs.append(pair[::order])
        expected += list(zip(places, tags))[::order]
    paired = treated.pair(pairs, "--bisulfite", *LIBRARIES[library])
    alone = treated.single([pair[0] for pair in pairs], "--bisulfite", *LIBRARIES[library])
    assert [(record.place, strand_tags(record)) for record in paired] == expected
    assert [(record.place, strand_tags(record)) for record in alone] == expected[::2]
    assert {(record.proper, record.mapq, record.tags["AS"]) for record in paired} == {(True, 60, 120)}
    assert "insert size: FR, mean 300" in paired.log


@pytest.mark.parametrize("gap", [0, 3])
@pytest.mark.parametrize("top", [True, False])
def test_a_t_on_a_c_is_free_and_a_c_on_a_t_is_not(treated, top, gap):
    strand = treated["chr1"][2000:2150] if top else reverse_complement(treated["chr1"][2000:2150])
    strand = strand[:70] + strand[70 + gap:]
    at = strand.index("T", 30)
    converted = strand.replace("C", "T")
    reads = [Read("free", converted), Read("charged", converted[:at] + "C" + converted[at + 1:])]
    perfect = 150 - gap - (6 + gap if gap else 0)
    assert [record.tags["AS"] for record in treated.single(reads, "--bisulfite")] == [perfect, perfect - 5]


def test_a_methylated_c_tells_two_copies_apart(make_reference):
    left, right = random_dna(60, 3), random_dna(60, 4)
    genome = make_reference({name: random_dna(3000, seed) + left + name + right + random_dna(3000, seed + 1)
                             for name, seed in (("C", 5), ("T", 7))}, "--bisulfite")
    reads = [Read(base, left.replace("C", "T") + base + right.replace("C", "T")) for base in "CT"]
    with_c, with_t = genome.single(reads, "--bisulfite")
    assert (with_c.place, with_c.mapq > 10, with_t.mapq < 4) == (("C", 3000, "+"), True, True)


@pytest.mark.parametrize("library", LIBRARIES)
def test_a_mate_with_no_seed_is_rescued(treated, library):
    first, second = make_pair("a", treated["chr2"][5000:5300].replace("C", "T"))
    pair = (first, Read("a", substitute(second.bases, *range(9, 100, 10))))[::-1 if library == "pbat" else 1]
    options = ("--bisulfite", *LIBRARIES[library], "--insert", "100,500", "--no-reseed")
    assert all(record.proper for record in treated.pair([pair], *options))
    assert any(record.unmapped for record in treated.pair([pair], *options, "--no-rescue"))


@pytest.mark.parametrize("library", LIBRARIES)
def test_hard_reads_score_as_their_records_say(treated_repeats, library):
    pairs, options = hard_pairs(treated_repeats.contigs, library, 400), ("--bisulfite", *LIBRARIES[library])
    sam = treated_repeats.pair(pairs, *options)
    mapped = [record for record in sam if not record.unmapped]
    assert len(mapped) > 600 and any(record.count("ID") for record in mapped)
    for record in mapped:
        assert record.tags["AS"] == rescore(record, treated_repeats[record.contig]), record
    assert all(first.tags["XG"] == second.tags["XG"] for first, second in sam.pairs if first.proper)
    other_way = "--batch-size 37 --vectors portable --no-qgroups --traceback winners --work-memory 1M".split()
    assert treated_repeats.pair(pairs, *options, *other_way).lines == sam.lines


@pytest.mark.parametrize("name", ["out.bam", "out.cram"])
def test_binary_formats_hold_the_same_records(treated, tmp_path, name):
    files = write_pairs(tmp_path, hard_pairs(treated.contigs, "directional", 50))
    sam = treated.align("pair", "--bisulfite", *files)
    treated.align("pair", "--bisulfite", *files, "-o", tmp_path / name)
    lines = tool("samtools", "view", "-T", treated.path, tmp_path / name).splitlines()
    assert [sorted(line.split("\t")) for line in lines] == [sorted(line.split("\t")) for line in sam.lines]


def test_old_strand_tags_are_not_copied(treated, tmp_path):
    read = Read("a XG:Z:GA\tXR:Z:GA\tYD:Z:r\tYC:Z:GA\tRX:Z:AC", treated["chr1"][:100].replace("C", "T"))
    (record,) = treated.align("single", "--bisulfite", "-C", write_fastq(tmp_path / "reads.fq", [read]))
    assert (strand_tags(record), record.tags["RX"]) == (("f", "CT", "CT", "CT"), "AC")


def test_statistics_count_no_conversion_as_a_mismatch(treated, reference, tmp_path):
    def by_cycle(genome, change, *options):
        strands = genome["chr1"][3000:3100], reverse_complement(genome["chr1"][3000:3100])
        reads = [Read(strand[:9], change(strand[:50]) + "N" + change(strand[51:])) for strand in strands]
        genome.single(reads, "--stats", tmp_path / "stats.json", *options)
        return {key: value for key, value in json.loads((tmp_path / "stats.json").read_text()).items()
                if "mismatch" in key}

    assert by_cycle(treated, lambda bases: bases.replace("C", "T"), "--bisulfite") == by_cycle(reference, str) != {}


def test_both_kinds_of_index_stand_side_by_side(tmp_path):
    bases = random_dna(5000, 9)
    fasta = write_fasta(tmp_path / "ref.fa", {"a": bases})
    single = ("single", write_fastq(tmp_path / "reads.fq", [Read("r", bases[100:200])]), "--device", "cpu")
    run("index", fasta, "--device", "cpu")
    assert f"aligner index --bisulfite {fasta}" in fails(*single, "--bisulfite", "-x", fasta)
    run("index", "--bisulfite", fasta, "--device", "cpu")
    assert "\tXG:Z:CT" in run(*single, "--bisulfite", cwd=tmp_path).stdout
    assert "\tXG:" not in run(*single, cwd=tmp_path).stdout
    assert "is not a bisulfite index" in fails(*single, "--bisulfite", "-x", f"{fasta}.alx")
    assert "is a bisulfite index; add --bisulfite" in fails(*single, "-x", f"{fasta}.alxb")
    (tmp_path / "ref.fa.alx").unlink()
    assert "needs --bisulfite" in fails(*single, "-x", fasta)
    write_fasta(fasta, {"a": bases[1:]})
    assert f"aligner index --bisulfite {fasta}" in fails(*single, "--bisulfite", "-x", fasta)


@pytest.mark.parametrize("options, message", [
    ("--pbat", "--pbat needs --bisulfite"),
    ("--non-directional", "--non-directional needs --bisulfite"),
    ("--bisulfite --pbat --non-directional", "contradict"),
    ("--bisulfite --max-mismatches 2", "--max-mismatches can't"),
])
def test_options_that_clash_are_refused(options, message):
    assert message in run("single", "reads.fq", *options.split(), status=2).stderr


@pytest.mark.slow
def test_real_reads_pair_properly(tmp_path):
    folder = shared("data/bisulfite")
    genome = Reference.build(tmp_path, read_fasta(folder / "ref.fa.gz"), "--bisulfite")
    records = genome.align("pair", "--bisulfite", folder / "r1.fq.gz", folder / "r2.fq.gz").primaries
    assert sum(record.proper for record in records) >= 0.985 * len(records)


@pytest.mark.gpu
def test_the_gpu_builds_the_same_index(treated_repeats, tmp_path):
    for device in ("cpu", "gpu"):
        run("index", "--bisulfite", treated_repeats.path, "--device", device, "-o", tmp_path / device)
    assert (tmp_path / "gpu").read_bytes() == (tmp_path / "cpu").read_bytes()


@pytest.mark.gpu
@pytest.mark.parametrize("library, how", [("directional", ""), ("pbat", "--traceback all"), ("non-directional", ""),
                                          ("non-directional", "--seeding cpu")])
def test_the_gpu_gives_the_same_records(treated_repeats, tmp_path, library, how):
    job = ("pair", "--bisulfite", *LIBRARIES[library],
           *write_pairs(tmp_path, hard_pairs(treated_repeats.contigs, library, 2000)))
    ours = treated_repeats.align(*job, "--device", "gpu", *how.split())
    assert "device: GPU" in ours.log
    assert ours.lines == treated_repeats.align(*job, "--device", "cpu").lines


@pytest.mark.parametrize("library", LIBRARIES)
def test_copies_of_opposite_treated_strands_are_not_duplicates(treated, library, tmp_path):
    rng, fragment = random.Random(1), treated["chr1"][4000:4300]
    strands = {"f": fragment, "r": reverse_complement(fragment)}
    pairs = [make_pair(f"{name}{copy}", convert(bases, rng))[::-1 if is_swapped(library, rng) else 1]
             for name, bases in strands.items() for copy in range(6)]
    sam = treated.align("pair", *write_pairs(tmp_path, pairs), "--bisulfite", *LIBRARIES[library], "--markdup")
    assert {record.start for record in sam} == {4000, 4200}
    assert sorted(record.tags["YD"] for record in sam if not record.flag & 0x400) == ["f", "f", "r", "r"]
