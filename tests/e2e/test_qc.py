"""Yield, coverage and targets in --stats: against the records, mosdepth and Picard."""
import gzip
import json
import random
from collections import Counter
from itertools import zip_longest

import pytest

from harness import (Read, fails, make_pair, parse_sam, random_dna, run, sample_pairs, tool, write_fastq, write_pairs)
from harness.sequences import read_text

TARGETS = [("chr2", 3000, 3400, "b"), ("chr1", 100, 700, "a one"), ("chr1", 5900, 6400, "over Ns"),
           ("chr1", 500, 900, "overlaps a"), ("chr1", 900, 901, None), ("bare", 10, 210, "no reads"),
           ("chr2", 7000, 8000, "to the end")]
BED = "".join("\t".join(str(field) for field in row if field is not None) + "\n" for row in TARGETS)


@pytest.fixture(scope="module")
def genome(make_reference):
    rich = "".join(random.Random(4).choices("ACGT", (1, 3, 3, 1), k=3000))
    twice = random_dna(700, 5)
    return make_reference({"chr1": random_dna(6000, 1) + "N" * 230 + rich + "NN" + twice + random_dna(1017, 2),
                           "chr2": twice + random_dna(7300, 3), "bare": random_dna(450, 6)})


def rate(pairs, seed):
    rng = random.Random(seed)
    return [tuple(read._replace(qualities="".join(rng.choices("#45>?I~", k=len(read.bases)))) for read in pair)
            for pair in pairs]


@pytest.fixture(scope="module")
def files(genome, tmp_path_factory):
    """Mates that overlap or coincide, gaps, duplicates, split reads, and a pile that is deeper than a part is long."""
    sampled = {name: genome[name] for name in ("chr1", "chr2")}
    pairs = sample_pairs(sampled, 1500, seed=1, insert=170, spread=60, indels=0.006)
    pairs += [make_pair(f"pile{i}", genome["chr2"][3100 + i % 3:3220 + i % 41], 90 + i % 11) for i in range(1200)]
    pairs += [make_pair(f"split{i}", genome["chr1"][70 * i:70 * i + 45] + genome["chr2"][900 + 50 * i:1100 + 50 * i])
              for i in range(20)]
    pairs += [make_pair(f"edge{name}{i}", part) for name, bases in sampled.items()
              for i, part in enumerate((bases[:180], bases[-180:]))]
    return write_pairs(tmp_path_factory.mktemp("reads"), rate(pairs, 2))


def measure(genome, files, folder, *options, targets=BED):
    folder.mkdir(exist_ok=True)
    (folder / "t.bed").write_text(targets)
    run("pair", "-x", genome.path, "--device", "cpu", *files, "-o", "s.bam", "--stats", "s.json", "--targets", "t.bed",
        *options, cwd=folder)
    return json.loads((folder / "s.json").read_text())


@pytest.fixture(scope="module")
def marked(genome, files, tmp_path_factory):
    folder = tmp_path_factory.mktemp("marked")
    return folder, measure(genome, files, folder, "--markdup")


def depths_of(genome, bam, min_mapq=0):
    """{contig: each base's depth}, from sets of positions."""
    covered = {}
    for number, record in enumerate(parse_sam(tool("samtools", "view", "-F", 0x704, "-q", min_mapq, bam))):
        positions = covered.setdefault(record.name if record.flag & 0x802 == 2 else number, set())
        at = record.start
        for length, operation in record.operations:
            positions.update((record.contig, at + i) for i in range(length if operation in "M=X" else 0))
            at += length * (operation in "M=XDN")
    counts = Counter(position for positions in covered.values() for position in positions)
    return {name: [counts[name, i] for i in range(len(bases))] for name, bases in genome.contigs.items()}


def near(value):
    return pytest.approx(value, rel=1e-5, abs=1e-6)


def check_depths(figures, depths):
    assert +Counter(dict(enumerate(figures["histogram"]))) == Counter(depths)
    assert (figures["territory"], figures["counted_bases"]) == (len(depths), sum(depths))
    assert (figures["mean"], figures["median"]) == (near(sum(depths) / len(depths)),
                                                    sorted(depths)[(len(depths) - 1) // 2])
    assert figures["at_least"] == near({str(least): sum(depth >= least for depth in depths) / len(depths)
                                        for least in (1, 10, 20, 30, 100)})


@pytest.mark.threads
@pytest.mark.parametrize("options, min_mapq", [("--markdup --eqx", 20), ("--sort --sort-memory 1M -t 16", 0)])
def test_depth_is_that_of_the_records(genome, files, tmp_path, options, min_mapq):
    stats = measure(genome, files, tmp_path, *options.split(), "--coverage-mapq", min_mapq)
    depths, coverage = depths_of(genome, tmp_path / "s.bam", min_mapq), stats["coverage"]
    check_depths(coverage, [depth for row in depths.values() for depth in row])
    check_depths(coverage["without_n"], [depth for name, row in depths.items()
                                         for base, depth in zip(genome[name], row) if base in "ACGT"])
    assert coverage["by_contig"] == near({name: sum(row) / len(row) for name, row in depths.items()})
    on_target = [depths[name][at] for name, at in {(row[0], at) for row in TARGETS for at in range(*row[1:3])}]
    check_depths(stats["targets"], on_target)
    assert stats["targets"]["on_target_share"] == near(sum(on_target) / coverage["counted_bases"])
    assert stats["targets"]["fold_80"] == near(stats["targets"]["mean"] / sorted(on_target)[len(on_target) // 5])


def test_gc_bias_and_each_target(genome, marked):
    folder, stats = marked
    depths, windows = depths_of(genome, folder / "s.bam"), [[] for _ in range(101)]
    for name, bases in genome.contigs.items():
        for at in range(0, len(bases) - 99, 100):
            if set(window := bases[at:at + 100]) <= set("ACGT"):
                windows[window.count("G") + window.count("C")].append(sum(depths[name][at:at + 100]))
    bias, count, total = stats["coverage"]["gc_bias"], sum(map(len, windows)), sum(map(sum, windows))
    assert bias["windows"] == list(map(len, windows))
    assert bias["relative_depth"] == [near(sum(row) / len(row) * count / total) if row else None for row in windows]
    lacking = [max(len(row) / count - sum(row) / total, 0) for row in windows]
    assert (bias["at_dropout"], bias["gc_dropout"]) == near((sum(lacking[:51]), sum(lacking[51:])))

    rows = [line.split("\t") for line in (folder / "s.targets.tsv").read_text().splitlines()[1:]]
    assert len(rows) == stats["targets"]["count"] == len(TARGETS)
    for row, mean, (contig, start, end, name) in zip(rows, stats["targets"]["depths"], TARGETS):
        own, bases = depths[contig][start:end], Counter(genome[contig][start:end])
        assert row[:4] == [contig, str(start), str(end), name or "."]
        assert mean == near(sum(own) / len(own))
        assert [float(cell) for cell in row[4:]] == near(
            [(bases["G"] + bases["C"]) / (len(own) - bases["N"]), mean,
             *(sum(depth >= least for depth in own) / len(own) for least in (1, 10, 20, 30, 100))])
    assert stats["targets"]["without_reads"] == [{"contig": "bare", "start": 10, "end": 210, "name": "no reads"}]
    inside = tool("samtools", "view", "-c", "-F", 0x904, "-L", folder / "t.bed", folder / "s.bam")
    assert stats["targets"]["on_target_read_share"] == near(int(inside) / stats["flagstat"]["primary mapped"])


def test_depth_is_mosdepths(marked):
    folder, stats = marked
    tool("mosdepth", "--by", "t.bed", "m", "s.bam", cwd=folder)
    histogram = Counter()
    for line in read_text(folder / "m.per-base.bed.gz").splitlines():
        start, end, depth = map(int, line.split()[1:])
        histogram[depth] += end - start
    assert +Counter(dict(enumerate(stats["coverage"]["histogram"]))) == histogram
    regions = [line.split("\t") for line in read_text(folder / "m.regions.bed.gz").splitlines()]
    assert {(row[0], int(row[1])): float(row[-1]) for row in regions} == pytest.approx(
        {row[:2]: mean for row, mean in zip(TARGETS, stats["targets"]["depths"])}, abs=0.006)


def test_merge_gives_the_same_figures(genome, files, marked, tmp_path):
    folder, stats = marked
    for shard in (1, 2):
        run("pair", "-x", genome.path, "--device", "cpu", *files, "--shard", f"{shard}/2",
            "-o", tmp_path / f"{shard}.bam")
    run("merge", "-x", genome.path, "--device", "cpu", tmp_path / "1.bam", tmp_path / "2.bam", "--markdup", "--targets",
        "t.bed", "--stats", tmp_path / "s.json", "-o", tmp_path / "s.cram", "--sort-memory", "1M", "-t", 3, cwd=folder)
    merged = json.loads((tmp_path / "s.json").read_text())
    assert [key for key in ("yield", "read_groups", "coverage", "targets") if merged[key] != stats[key]] == []
    assert (tmp_path / "s.targets.tsv").read_text() == (folder / "s.targets.tsv").read_text()


@pytest.mark.threads
def test_depth_of_spliced_records_that_reach_over_many_parts(genome, tmp_path):
    rng, lines = random.Random(3), [f"@SQ\tSN:{name}\tLN:{len(bases)}" for name, bases in genome.contigs.items()]
    for number in range(1500):
        start = rng.randrange(1, 4000)
        starts = (start, start + rng.choice((0, 10, rng.randrange(2000))))
        for flag, own, mate in ((99, *starts), (147, *starts[::-1])):
            cigar = f"3S20={rng.choice((1, 30, rng.randrange(1, 1900)))}N1X2I9M3D15M"
            lines.append(f"p{number}\t{flag}\tchr2\t{own}\t60\t{cigar}\t=\t{mate}\t0\t{'ACGTA' * 10}\t*")
    tool("samtools", "view", "-o", tmp_path / "in.bam", input="\n".join(lines) + "\n")
    run("merge", "-x", genome.path, "--device", "cpu", "in.bam", "--stats", "s.json", "-o", "s.bam", "-t", 16,
        "--sort-memory", "1M", cwd=tmp_path)
    check_depths(json.loads((tmp_path / "s.json").read_text())["coverage"],
                 [depth for row in depths_of(genome, tmp_path / "in.bam").values() for depth in row])


def interval_list(genome):
    header = "".join(f"@SQ\tSN:{name}\tLN:{len(bases)}\n" for name, bases in genome.contigs.items())
    return "@HD\tVN:1.6\n" + header + "".join(f"{contig}\t{start + 1}\t{end}\t+\t{name or '.'}\n"
                                              for contig, start, end, name in TARGETS)


def picard(folder, program, *options):
    """The last row of its metrics, and its histogram's rows."""
    tool("PicardCommandLine", program, "I=s.bam", "O=picard.txt", *options, cwd=folder)
    metrics, *histograms = ([line.split("\t") for line in block.splitlines()[1:]]
                            for block in (folder / "picard.txt").read_text().strip().split("\n\n")[1:])
    return dict(zip(metrics[0], metrics[-1])), histograms[0][1:] if histograms else None


@pytest.mark.slow
def test_figures_are_picards(genome, tmp_path):
    """On reads without the cases that the manual lists as counted otherwise."""
    sampled = {"left": genome["chr1"][:6000], "right": genome["chr1"][6230:9230], "other": genome["chr2"]}
    pairs = sample_pairs(sampled, 1000, seed=7, insert=180, spread=25)
    pairs += sample_pairs(sampled, 1000, seed=8, insert=400, indels=0.002)
    stats = measure(genome, write_pairs(tmp_path, pairs), tmp_path, "--markdup", "--coverage-mapq", 20,
                    targets=interval_list(genome))
    reference = tmp_path / "ref.fa"
    reference.write_text(genome.path.read_text())
    tool("samtools", "faidx", reference)
    tool("samtools", "dict", reference, "-o", tmp_path / "ref.dict")
    (tmp_path / "t.interval_list").write_text(interval_list(genome))

    theirs, histogram = picard(tmp_path, "CollectWgsMetrics", "R=ref.fa", "Q=0", "COUNT_UNPAIRED=true", "SAMPLE_SIZE=1")
    ours = stats["coverage"]["without_n"]
    assert +Counter(dict(enumerate(ours["histogram"]))) == +Counter({int(row[0]): int(row[1]) for row in histogram})
    assert [ours["territory"], ours["mean"], ours["median"], *ours["at_least"].values()] == near(
        [float(theirs[key]) for key in ("GENOME_TERRITORY", "MEAN_COVERAGE", "MEDIAN_COVERAGE",
                                        *(f"PCT_{depth}X" for depth in ours["at_least"]))])

    theirs, _ = picard(tmp_path, "CollectHsMetrics", "BI=t.interval_list", "TI=t.interval_list", "Q=0",
                       "SAMPLE_SIZE=1")
    ours = stats["targets"]
    assert [ours["territory"], ours["counted_bases"], ours["mean"], ours["median"], ours["fold_80"],
            *ours["at_least"].values()] == near(
        [float(theirs[key]) for key in ("TARGET_TERRITORY", "ON_TARGET_BASES", "MEAN_TARGET_COVERAGE",
                                        "MEDIAN_TARGET_COVERAGE", "FOLD_80_BASE_PENALTY",
                                        *(f"PCT_TARGET_BASES_{depth}X" for depth in ours["at_least"]))])

    theirs, _ = picard(tmp_path, "CollectAlignmentSummaryMetrics", "R=ref.fa")
    counts, aligned = stats["flagstat"], sum(sum(cycles["aligned"]) for cycles in stats["cycles"].values())
    assert [stats["yield"]["reads"], counts["primary mapped"], counts["with itself and mate mapped"], aligned] == [
        int(theirs[key]) for key in ("TOTAL_READS", "PF_READS_ALIGNED", "READS_ALIGNED_IN_PAIRS", "PF_ALIGNED_BASES")]
    assert [stats["yield"]["bases"] / stats["yield"]["reads"], stats["mismatch_rate"]] == pytest.approx(
        [float(theirs["MEAN_READ_LENGTH"]), float(theirs["PF_MISMATCH_RATE"])], abs=1e-4)


def yield_of(pairs):
    reads = [read for pair in pairs for read in pair]
    qualities = [ord(letter) - 33 for read in reads for letter in read.qualities]
    gc = [(read.bases.count("G") + read.bases.count("C"), len(read.bases)) for read in reads]
    percents = Counter((100 * count + length // 2) // length for count, length in gc if length)
    cycles = {f"read{mate + 1}": [[ord(letter) - 33 for letter in letters if letter]
                                  for letters in zip_longest(*(pair[mate].qualities[:1024] for pair in pairs))]
              for mate in (0, 1)}
    return {"reads": len(reads), "bases": len(qualities), "q20_bases": sum(quality >= 20 for quality in qualities),
            "q30_bases": sum(quality >= 30 for quality in qualities),
            "q30_share": near(sum(quality >= 30 for quality in qualities) / len(qualities)),
            "gc_share": near(sum(count for count, _ in gc) / len(qualities)),
            "gc_histogram": [percents[percent] for percent in range(101)],
            "quality_by_cycle": {key: near([sum(row) / len(row) for row in rows]) for key, rows in cycles.items()}}


@pytest.mark.parametrize("options", ["-t 1", "--sort -t 3"])
def test_yield_of_each_read_group(genome, tmp_path, options):
    groups = {"a": rate(sample_pairs(genome.contigs, 300, seed=1, length=151), 1),
              "ab": rate([pair for length in (1, 15, 16, 33, 77)
                          for pair in sample_pairs(genome.contigs, 9, length, length)]
                         + [(Read("long", random_dna(2501, 1)), Read("long", ""))], 2)}
    text = "".join(f"@RG\tID:{name}\tSM:s\n" for name in ("ab", "unused", "a")) + "".join(
        f"{read.name}\t{flag}\t*\t0\t0\t*\t*\t0\t0\t{read.bases or '*'}\t{read.qualities or '*'}\tRG:Z:{name}\n"
        for name, pairs in groups.items() for pair in pairs for flag, read in zip((77, 141), pair))
    tool("samtools", "view", "-o", tmp_path / "in.bam", input=text)
    run("pair", "-x", genome.path, "--device", "cpu", "in.bam", "-o", "s.bam", "--stats", "s.json", *options.split(),
        cwd=tmp_path)
    stats = json.loads((tmp_path / "s.json").read_text())
    assert stats["read_groups"][:2] == [{"id": name, **yield_of(pairs)} for name, pairs in groups.items()]
    assert [(group["id"], group["reads"], group["q30_share"]) for group in stats["read_groups"][2:]] == [
        ("unused", 0, None)]
    assert stats["yield"] == yield_of(groups["a"] + groups["ab"])
    assert (stats["coverage"] is None, stats["targets"]) == ("--sort" not in options, None)


@pytest.mark.parametrize("options", ["", "--sort", "-R @RG\\tID:lane"])
def test_reads_without_qualities(genome, tmp_path, options):
    (tmp_path / "reads.fa").write_text(f">a\n{genome['chr1'][:100]}\n")
    run("single", "-x", genome.path, "--device", "cpu", "reads.fa", "--stats", "s.json", *options.split(), cwd=tmp_path)
    (group,) = json.loads((tmp_path / "s.json").read_text())["read_groups"]
    assert (group["id"], group["bases"], group["q30_share"]) == ("lane" if "-R" in options else None, 100, None)
    assert group["quality_by_cycle"] == {"read1": [], "read2": []}


def with_targets(genome, folder, name, content, *options):
    (folder / name).write_bytes(content)
    reads = write_fastq(folder / "reads.fq", [Read("a", genome["chr1"][450:550])])
    return ("single", "-x", genome.path, "--device", "cpu", reads, "--sort", "--targets", folder / name,
            *(options or ("-o", folder / "s.bam", "--stats", folder / "s.json")))


def test_targets_as_users_save_them(genome, tmp_path):
    listed = interval_list(genome)
    forms = [("clean.bed", BED.encode()), ("a.bed.gz", gzip.compress(BED.encode())),
             ("a.bed", ("\ufeff" + BED).replace("\n", "\r\n").encode()[:-2]),
             ("b.bed", ('browser position chr1:1-9\ntrack name="x y"\n# made by\n\n'
                        + BED.replace("b\n", "b\t0\t-\n")).encode()),
             ("c.txt", ("Chrom\tStart\tEnd\tGene\n" + BED.replace("chr1\t900\t901", "chr1  900 901 ")).encode()),
             ("d.txt", listed.replace("\n", "\r\n").encode()),
             ("e.interval_list", listed[listed.index("chr2\t3001"):].encode())]
    tables = []
    for name, content in forms:
        run(*with_targets(genome, tmp_path, name, content))
        tables.append((tmp_path / "s.targets.tsv").read_text())
    assert tables == [tables[0]] * len(forms) and "\ta one\t" in tables[0]


@pytest.mark.parametrize("text, message", [
    ("chr1\t1\t5\n1\t10\t20\n", "line 2: the reference has no contig '1', but has 'chr1'"),
    ("chrbare\t10\t20\n", "no contig 'chrbare', but has 'bare'"),
    ("chrX\t10\t20\n", "no contig 'chrX' (its first is 'chr1')"),
    ("chr2\t10\t8001\n", "line 1: the end 8001 is past the 8000 bases of chr2"), ("chr1\t20\t10\n", "past the end 10"),
    ("chr1:10-20\n", "line 1: expected a contig, a start and an end"), ("chr1\t-1\t5\n", "line 1: expected"),
    ("chr1\t1\t5\nchr1\t1e3\t2e3\n", "line 2: expected"), ("# nothing\n", "has no target"),
    ("chr1\t5\t5\n", "has no target"),
    ("@SQ\tSN:chr2\tLN:9000\nchr2\t1\t5\t+\ta\n", "chr2 has 9000 bases, but 8000"),
    ("@HD\tVN:1.6\nchr2\t0\t5\t+\ta\n", "counts from 1")])
def test_bad_targets_are_refused(genome, tmp_path, text, message):
    log = fails(*with_targets(genome, tmp_path, "t.bed", text.encode()))
    assert message in log and "t.bed" in log
    assert {path.name for path in tmp_path.iterdir()} == {"t.bed", "reads.fq"}


def test_no_output_replaces_the_targets(genome, tmp_path):
    assert "s.targets.tsv" in fails(*with_targets(genome, tmp_path, "s.targets.tsv", BED.encode()))
    assert (tmp_path / "s.targets.tsv").read_text() == BED


def test_the_records_stay_the_same(genome, files, marked, tmp_path):
    run("pair", "-x", genome.path, "--device", "cpu", *files, "--markdup", "-o", tmp_path / "s.bam")
    assert tool("samtools", "view", tmp_path / "s.bam") == tool("samtools", "view", marked[0] / "s.bam")


def test_targets_need_statistics(genome, tmp_path):
    assert "--targets needs --stats" in fails(*with_targets(genome, tmp_path, "t.bed", BED.encode(), "-t", 1))
