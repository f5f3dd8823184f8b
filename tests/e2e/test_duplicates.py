"""--markdup, against Picard MarkDuplicates and samtools markdup."""
import gzip
import json
import os
import random
from collections import Counter

import pytest

from harness import (Read, make_pair, parse_sam, random_dna, reverse_complement, run, shared, substitute, tool,
                     write_fastq, write_pairs)
from harness.sam import unclipped_end

GROUP = r"@RG\tID:lane\tSM:sample\tLB:library\tPL:ILLUMINA"


def molecules(contigs, rng):
    """Pairs of reads of every kind, on few enough places for different kinds to share ends."""
    def read(contig, start, reverse):
        bases = contigs[contig][start:start + 100]
        return reverse_complement(bases) if reverse else bases

    for number in range(700):
        contig, start = rng.choice(list(contigs)), rng.randrange(0, 9000, 30)
        first = read(contig, start, rng.random() < 0.1)
        yield rng.choice([
            *[(first, read(contig, start + rng.choice((0, 240, 270)), True))] * 5,
            (first, read("chr2", 20000 + start % 300, rng.random() < 0.5)),
            (first, random_dna(100, 1000 + number)),
            (first[:55] + read("chr2", 30000 + start, False)[:45], read(contig, start + 240, True)),
            (random_dna(100, 2000 + number), random_dna(100, 3000 + number)),
        ])


def duplicated_pairs(contigs, seed):
    """Copies differ in their qualities, clips, mate order and place on the flow cell. Some tie in score."""
    rng, pairs, names = random.Random(seed), [], set()
    for mates in molecules(contigs, rng):
        for _ in range(rng.choice((1, 1, 2, 3, 8))):
            y = rng.choice((32500, 32800)) + rng.randrange(150)  # Picard misses neighbours across 32,767
            name = f"M:1:FC:1:{rng.choice((1101, 1102))}:{rng.randrange(1000, 1400)}:{y}"
            reads = [Read(name, substitute(bases, 1, 2, 3, 4) if rng.random() < 0.3 else bases,
                          "".join(rng.choices("#/05I", k=100)) if rng.random() < 0.7 else None) for bases in mates]
            if name not in names:
                names.add(name)
                pairs.append(reads[::rng.choice((1, -1))])
    rng.shuffle(pairs)
    return pairs


def mark(fasta, files, folder, *options):
    folder.mkdir(exist_ok=True)
    run("pair" if len(files) == 2 else "single", "-x", fasta, "--device", "cpu", *files, "--markdup", "-o",
        folder / "out.bam", *options)
    return folder / "out.bam"


def view(path):
    return parse_sam(tool("samtools", "view", path))


def marked(path):
    return {(record.name, record.flag) for record in view(path) if record.flag & 0x400}


def metrics(path):
    """The table's rows, as numbers by column."""
    head, *rows = (line.split("\t") for line in path.read_text().split("DuplicationMetrics\n")[1].split("\n\n")[0]
                   .splitlines())
    return {row[0]: {key: float(value or 0) for key, value in zip(head[1:], row[1:])} for row in rows}


def sets_of(path, with_scores):
    """How many of each set are marked and kept, and with what score: what ties can't change."""
    fragments = {}
    for record in view(path).primaries:
        if not record.unmapped:
            fragments.setdefault(record.name, []).append(record)
    return Counter((tuple(sorted(map(unclipped_end, reads))), tuple(read.flag & 0x400 for read in reads),
                    with_scores and sum(ord(q) - 33 for read in reads for q in read.qualities if q >= "0"))
                   for reads in fragments.values())


def run_picard(bam):
    """On records grouped by name, as only then does Picard flag all of a duplicate's."""
    grouped, theirs, their_metrics = (bam.with_name(name) for name in ("grouped.bam", "picard.bam", "picard.txt"))
    tool("samtools", "sort", "-n", "-o", grouped, bam)
    tool("PicardCommandLine", "MarkDuplicates", f"I={grouped}", f"O={theirs}", f"M={their_metrics}",
         "ASSUME_SORT_ORDER=queryname")
    return theirs, metrics(their_metrics)


def check_against_picard(bam):
    theirs, expected = run_picard(bam)
    assert sets_of(bam, True) == sets_of(theirs, True)
    ours = metrics(bam.with_name("out.markdup_metrics.txt"))
    assert ours.keys() == expected.keys()
    for library, row in ours.items():
        assert row == pytest.approx(expected[library], rel=1e-7, abs=2e-6)
    return theirs


@pytest.fixture(scope="module")
def files(reference, tmp_path_factory):
    return write_pairs(tmp_path_factory.mktemp("reads"), duplicated_pairs(reference.contigs, 1))


@pytest.mark.slow
def test_pairs_are_marked_and_counted_as_picard_does(reference, files, tmp_path):
    bam = mark(reference.path, files, tmp_path, "-R", GROUP)
    assert marked(bam) == marked(check_against_picard(bam))
    assert {flag & 0x804 for _, flag in marked(bam)} == {0, 0x4, 0x800}
    assert all(value > 20 for key, value in metrics(tmp_path / "out.markdup_metrics.txt")["library"].items()
               if key != "PERCENT_DUPLICATION")
    assert "No errors found" in tool("PicardCommandLine", "ValidateSamFile", f"I={bam}", f"R={reference.path}",
                                     "INDEX_VALIDATION_STRINGENCY=EXHAUSTIVE")


@pytest.mark.slow
def test_single_reads_are_marked_and_counted_as_picard_does(reference, files, tmp_path):
    bam = mark(reference.path, files[:1], tmp_path)
    assert marked(bam) == marked(check_against_picard(bam))


@pytest.mark.slow
def test_picard_flags_only_mapped_primary_records_in_a_file_sorted_by_coordinate(reference, files, tmp_path):
    bam = mark(reference.path, files, tmp_path)
    tool("PicardCommandLine", "MarkDuplicates", f"I={bam}", f"O={tmp_path}/picard.bam", f"M={tmp_path}/picard.txt")
    assert marked(tmp_path / "picard.bam") == {(name, flag) for name, flag in marked(bam) if not flag & 0x904}


@pytest.mark.parametrize("mates, options, kinds", [
    (2, "", {0, 0x4, 0x800}),
    (2, "-M --sort-memory 1M -t 3 --batch-size 31", {0, 0x4, 0x100}),
    (1, "", {0, 0x800}),
])
def test_all_records_of_a_duplicate_are_flagged(reference, files, tmp_path, mates, options, kinds):
    records = view(mark(reference.path, files[:mates], tmp_path, *options.split()))
    duplicates = {record.name for record in records if record.flag & 0xd04 == 0x400}
    assert all(bool(record.flag & 0x400) == (record.name in duplicates) for record in records)
    assert {record.flag & 0x904 for record in records if record.flag & 0x400} == kinds


def test_the_other_hits_of_a_duplicate_are_flagged(make_reference, tmp_path):
    repeat = random_dna(100, 1)
    fasta = make_reference({"chr": random_dna(500, 2) + repeat + random_dna(500, 3) + repeat + random_dna(500, 4)}).path
    reads = write_fastq(tmp_path / "reads.fq", [Read("same", repeat, quality * 100) for quality in "5I"])
    records = view(mark(fasta, [reads], tmp_path, "--report", "all-best"))
    assert sorted(record.flag for record in records) == [0, 0x100, 0x400, 0x500]


def samtools_markdup(bam):
    folder = bam.parent
    tool("samtools", "sort", "-n", "-o", folder / "named.bam", bam)
    tool("samtools", "fixmate", "-m", folder / "named.bam", folder / "mated.bam")
    tool("samtools", "sort", "-o", folder / "sorted.bam", folder / "mated.bam")
    tool("samtools", "markdup", "-c", "--mode", "s", folder / "sorted.bam", folder / "samtools.bam")
    return folder / "samtools.bam"


def test_sets_are_those_of_samtools(reference, files, tmp_path):
    bam = mark(reference.path, files, tmp_path)
    assert sets_of(bam, True) == sets_of(samtools_markdup(bam), True)


@pytest.mark.slow
@pytest.mark.parametrize("name", ["amplicon", "ancient", "pneumococcus", "hg002", "human_76", "human_36"])
def test_real_reads(name, tmp_path):
    folder = shared(f"data/{name}")
    fasta = tmp_path / "ref.fa"
    if (folder / "ref.fa.gz").exists():
        fasta.write_bytes(gzip.decompress((folder / "ref.fa.gz").read_bytes()))
    elif "CHR20" in os.environ:
        fasta.symlink_to(os.path.abspath(os.environ["CHR20"]))
    else:
        pytest.skip("CHR20 names no FASTA")
    run("index", fasta, "--device", "cpu", "-o", tmp_path / "ref.alx")
    bam = mark(tmp_path / "ref.alx", [folder / "r1.fq.gz", folder / "r2.fq.gz"], tmp_path, "-R", GROUP)
    check_against_picard(bam)
    assert sets_of(bam, False) == sets_of(samtools_markdup(bam), False)


@pytest.mark.threads
def test_marks_are_the_same_whatever_the_resources(reference, files, tmp_path):
    roomy = mark(reference.path, files, tmp_path / "roomy", "-t", 1)
    tight = mark(reference.path, files, tmp_path / "tight", "-t", 4, "--sort-memory", "1M", "--batch-size", 31)
    assert view(roomy).lines == view(tight).lines
    assert metrics(roomy.with_name("out.markdup_metrics.txt")) == metrics(tight.with_name("out.markdup_metrics.txt"))


def test_marking_changes_only_the_flag(reference, files, tmp_path):
    plain = reference.align("pair", *files, "--sort")
    assert [(record.flag & ~0x400, record.line.split("\t", 2)[::2]) for record in view(
        mark(reference.path, files, tmp_path))] == [(record.flag, record.line.split("\t", 2)[::2]) for record in plain]


@pytest.mark.parametrize("distance, optical", [(99, 0), (100, 2), (2500, 3)])
def test_optical_distance(reference, tmp_path, distance, optical):
    places = ["1101:1000:1000", "1101:1100:1100", "1101:1200:1000", "1101:3000:3000", "1102:1000:1000"]
    pairs = [make_pair(f"M:1:FC:1:{place}", reference["chr1"][500:800]) for place in places]
    mark(reference.path, write_pairs(tmp_path, pairs), tmp_path, "--optical-distance", distance, "--metrics",
         tmp_path / "m.txt")
    row = metrics(tmp_path / "m.txt")["Unknown Library"]
    assert (row["READ_PAIR_DUPLICATES"], row["READ_PAIR_OPTICAL_DUPLICATES"]) == (4, optical)


def count_optical(reference, folder, places):
    pairs = [make_pair(f"M:1:FC:1:{place}", reference["chr1"][500:800]) for place in places]
    mark(reference.path, write_pairs(folder, pairs), folder, "--insert", "100,500")
    row = metrics(folder / "out.markdup_metrics.txt")["Unknown Library"]
    assert row["READ_PAIR_DUPLICATES"] == len(places) - 1
    return row["READ_PAIR_OPTICAL_DUPLICATES"]


@pytest.mark.parametrize("places, optical", [
    ("1101:32760:5000 1101:32770:5000", 1),
    ("1101:5000:32760 1101:5000:32770", 1),
    ("1101:65530:131070 1101:65540:131080", 1),
    ("2147483647:2147483637:2147483637 2147483647:2147483647:2147483647", 1),
    ("1101:5000:2000 1101:5000:67536", 0),
    ("1101:2000:5000 1101:67536:5000", 0),
    ("1101:5000:2000 66637:5000:2000", 0),
    ("1101:5000:2000 1101:5000:4294969296", 0),
    ("1101:2760:5000:ACGTTGCA 1101:2770:5000:ACGTTGCA", 1),
    ("1101:2760:5000:ACGT+TGCA 1101:2770:5000:ACGT+TGCA 1101:2770:9000:ACGT+TGCA", 1),
    ("1101:2760:5000_ACGT 1101:2770:5000_ACGT 1101:2770:9000_ACGT", 1),
])
def test_optical_duplicates_go_by_whole_numbers_with_or_without_a_umi(reference, tmp_path, places, optical):
    assert count_optical(reference, tmp_path, places.split()) == optical


@pytest.mark.slow
@pytest.mark.parametrize("places, optical", [
    ("1101:5000:32760 1101:5000:32770", 1),
    ("1101:5000:2000 1101:5000:67536", 0),
    ("1101:2760:5000:ACGT 1101:2770:5000:ACGT", 1),
])
def test_picard_miscounts_where_the_manual_says(reference, tmp_path, places, optical):
    assert count_optical(reference, tmp_path, places.split()) == optical
    _, theirs = run_picard(tmp_path / "out.bam")
    assert theirs["Unknown Library"]["READ_PAIR_OPTICAL_DUPLICATES"] == 1 - optical


@pytest.mark.parametrize("groups, rows", [
    (["SM:a", "SM:b", "SM:a"], {"a/Unknown Library": 2, "b/Unknown Library": 1}),
    (["SM:b LB:x", "SM:a LB:x", "SM:b LB:x", "SM:b LB:y"], {"a/x": 1, "b/x": 2, "y": 1}),
    (["SM:a LB:x", "SM:b LB:y", "SM:c", "SM:c"], {"Unknown Library": 2, "x": 1, "y": 1}),
    (["SM:a LB:x", "LB:x", "SM:a", ""], {"Unknown Library": 2, "x": 2}),
    (["SM:a LB:x", "LB:x", "SM:b LB:x", "SM:a", "", "SM:b"],
     {"Unknown Library": 1, "a/Unknown Library": 1, "b/Unknown Library": 1, "x": 1, "a/x": 1, "b/x": 1}),
])
def test_samples_never_share_a_library(reference, tmp_path, groups, rows):
    """Each group has a copy of one pair, and of one pair with an unmapped mate."""
    fragments = reference["chr1"][500:800], reference["chr2"][500:650] + random_dna(150, 1000)
    lines = ["\t".join(["@RG", f"ID:{number}", *fields.split()]) for number, fields in enumerate(groups)]
    lines += [f"{read.name}\t{flag}\t*\t0\t0\t*\t*\t0\t0\t{read.bases}\t{read.quality_text}\tRG:Z:{number}"
              for number in range(len(groups)) for kind, fragment in enumerate(fragments)
              for read, flag in zip(make_pair(f"r{number}.{kind}", fragment), (77, 141))]
    tool("samtools", "view", "-o", tmp_path / "reads.bam", "-", input="\n".join(["@HD\tVN:1.6", *lines, ""]))
    run("pair", "-x", reference.path, "--device", "cpu", tmp_path / "reads.bam", "--insert", "100,500", "--markdup",
        "--stats", tmp_path / "out.json", "-o", tmp_path / "out.bam")
    assert len(marked(tmp_path / "out.bam")) == 4 * (len(groups) - len(rows))
    expected = [(name, copies, copies - 1, copies - 1) for name, copies in rows.items()]
    assert [(name, row["READ_PAIRS_EXAMINED"], row["READ_PAIR_DUPLICATES"], row["UNPAIRED_READ_DUPLICATES"])
            for name, row in metrics(tmp_path / "out.markdup_metrics.txt").items()] == expected
    assert [(row["name"] or "Unknown Library", row["pairs"], row["pair_duplicates"], row["unpaired_duplicates"])
            for row in json.loads((tmp_path / "out.json").read_text())["duplicates"]["libraries"]] == expected


@pytest.mark.slow
def test_picard_takes_two_samples_with_one_lb_for_one_library(reference, tmp_path):
    bases = reference["chr1"][500:600]
    lines = ["@HD\tVN:1.6", *(f"@RG\tID:{sample}\tSM:{sample}\tLB:x" for sample in "ab"),
             *(f"{sample}\t4\t*\t0\t0\t*\t*\t0\t0\t{bases}\t{'I' * 100}\tRG:Z:{sample}" for sample in "ab"), ""]
    tool("samtools", "view", "-o", tmp_path / "reads.bam", "-", input="\n".join(lines))
    bam = mark(reference.path, [tmp_path / "reads.bam"], tmp_path)
    assert (len(marked(bam)), len(marked(run_picard(bam)[0]))) == (0, 1)


def test_reads_of_one_name_and_without_qualities(reference, tmp_path):
    bases = reference["chr2"][700:800]
    (tmp_path / "reads.fa").write_text(f">same\n{bases}\n" * 3)
    fastq = write_fastq(tmp_path / "reads.fq", [Read("same", bases, quality * 100) for quality in "5I#"])
    assert [record.flag for record in view(mark(reference.path, [tmp_path / "reads.fa"], tmp_path))] == [0, 1024, 1024]
    assert [record.flag for record in view(mark(reference.path, [fastq], tmp_path))] == [1024, 0, 1024]


@pytest.mark.parametrize("strand", (str, reverse_complement))
def test_a_single_read_that_reaches_its_adapter_is_marked_by_both_ends(reference, tmp_path, strand):
    def read(name, length, turn=str):
        return Read(name, (turn(genome[:length]) + "AGATCGGAAGAGCACACGTCTGAACTCCAGTCAC" + random_dna(60, 1))[:100])

    def duplicates(reads, *options):
        sam = reference.mem("-p", "--trim", "--markdup", *options, reads=[write_fastq(tmp_path / "r.fq", reads)])
        assert not any(record.unmapped for record in sam)
        return sorted(record.name.rstrip("'") for record in sam if record.flag & 0x400)

    genome = strand(reference["chr1"][1000:1200])
    reads = [read("60", 60), read("60'", 60), read("61", 61), read("70", 70), read("turned", 61, reverse_complement),
             read("long", 100), read("long'", 120)]
    assert duplicates(reads) == ["60", "long"]
    pair = [read("pair", 70), read("pair", 70, reverse_complement)]
    assert duplicates(reads + pair) == ["60", "70", "long", "long"]
    with_umis = [read._replace(name=f"{read.name}:ACGTAC") for read in reads]
    assert len(duplicates(with_umis, "--umi", "name")) == 5
