"""The benchmark command, at sizes that check its workings and measure nothing."""
import gzip
import shutil
import sys
from xml.etree import ElementTree

import pytest

from harness import ALIGNER, ROOT, SIMULATORS, fastq_text, random_dna, sample_pairs, tool, write_fasta

pytestmark = [pytest.mark.slow, pytest.mark.xdist_group("benchmark")]
CONTIGS = {"chr_1": random_dna(60_000, 1)}


@pytest.fixture(scope="module")
def work(tmp_path_factory):
    if not (SIMULATORS / "score").exists():
        pytest.skip("the simulators are not built")
    return tmp_path_factory.mktemp("benchmark")


def benchmark(work, *arguments):
    """The tables' rows, as {column: cell}."""
    text = tool(sys.executable, ROOT / "scripts/benchmark.py", "--aligner", ALIGNER, "--simulators", SIMULATORS,
                "--work", work, "--megabases", 5, "--pairs", 400, "--sample-pairs", 200, *arguments)
    rows, columns = [], []
    for line in text.splitlines():
        cells = [cell.strip() for cell in line.split("|")[1:-1]]
        if cells[:1] == ["Row"]:
            columns = cells
        elif cells and cells[0] != "---":
            rows.append(dict(zip(columns, cells)))
    return rows


def test_index_and_speed(work):
    index, *speed = benchmark(work, "index", "speed", "--peers", "none", "--repeats", 3,
                              "--rows", "default,gzip,bgzf,gzip-long,single,satellite")
    assert (index["Program"], float(index["Seconds"]) >= 0) == ("aligner", True)
    assert [(row["Row"], row["Pairs or reads"]) for row in speed] == [
        ("gzip", "400"), ("bgzf", "400"), ("gzip-long", "2,000"), ("single", "400"), ("satellite", "4")]
    for kind in ("gzip", "bgzf"):
        packed = work / f"data/y5.400.2x150.{kind}/r2.fq.gz"
        assert gzip.decompress(packed.read_bytes()) == (work / "data/y5.400.2x150/r2.fq").read_bytes()


def test_one_thread_times_the_peers_on_one_too(work):
    if not shutil.which("bwa"):
        pytest.skip("bwa is not installed")
    rows = benchmark(work, "speed", "--peers", "bwa", "--threads", 2, "--rows", "null,cpu,one-thread")
    assert [(row["Row"], row["Program"].split()[0], row["Threads"], row["Pairs or reads"]) for row in rows] == [
        ("null", "bwa", "2", "200"), ("null", "aligner", "2", "400"), ("cpu", "aligner", "2", "200"),
        ("one-thread", "bwa", "1", "100"), ("one-thread", "aligner", "1", "100")]


def test_short_reads_beside_bwa_aln(work, tmp_path):
    if not shutil.which("bwa"):
        pytest.skip("bwa is not installed")
    rows = benchmark(work, "short", "--peers", "bwa", "--fasta", write_fasta(tmp_path / "ref.fa", CONTIGS))
    assert [row["Row"] for row in rows] == ["ancient", "ancient", "small-rna", "small-rna"]
    for ours, theirs in (rows[:2], rows[2:]):
        assert float(ours["Correct %"]) >= float(theirs["Correct %"]) > 95
        assert int(ours["Foreign reads mapped"]) <= int(theirs["Foreign reads mapped"])


def test_sort_beside_samtools(work):
    if not shutil.which("samtools"):
        pytest.skip("samtools is not installed")
    rows = benchmark(work, "sort", "--peers", "none", "--threads", 2)
    assert [(row["Row"], row["Pairs"]) for row in rows] == [
        ("sort", "400"), ("sort-sample", "200"), ("sort-samtools", "200")]
    assert rows[1]["Duplicate reads"] == rows[2]["Duplicate reads"]


def test_finished_files(work, tmp_path):
    rows = benchmark(work, "finish", "--peers", "none", "--outputs", tmp_path,
                     "--rows", "finish-recal-cram,finish-sample")
    assert [(row["Row"], row.get("Pairs")) for row in rows] == [
        ("finish-recal-cram", "400"), *[("finish-sample", None)] * 4]
    (sites,) = work.glob("data/y5.sites/sites.vcf.gz")
    assert gzip.decompress(sites.read_bytes()).count(b"\n") == pytest.approx(25_000, rel=0.05)


def test_accuracy_and_its_plot(work):
    (row,) = benchmark(work, "accuracy", "--peers", "none", "--rows", "2x150")
    assert 90 < float(row["q30 %"]) <= float(row["q10 %"]) <= float(row["correct %"]) <= 100
    assert len(ElementTree.parse(work / "mapq-y5.svg").findall("{*}polyline")) == 1


def test_a_joined_genome_has_hard_rows_and_repeated_lanes(work, tmp_path):
    joined = [write_fasta(tmp_path / f"{seed}.fa", {"chr1": random_dna(40_000, seed)}) for seed in (1, 2)]
    _, timed, foreign, satellite = benchmark(work, "speed", "accuracy", "--peers", "none", "--rows=foreign,satellite",
                                             "--join", joined[0], "--satellites", joined[1], "--seconds", 1e6)
    assert (timed["Row"], timed["Pairs or reads"]) == ("satellite", f"{64 * 60:,}")
    assert (foreign["correct %"], float(satellite["correct %"]) > 95) == ("0.000", True)
    (genome,) = work.glob("data/human5-*/ref.fa")
    names = [line for line in genome.read_text().splitlines() if line[0] == ">"]
    (reads,) = work.glob("data/human5-*.200.satellite/r1.fq")
    assert {names[int(line.split(":")[2])] for line in reads.read_text().splitlines()[::4]} == {">real2_chr1"}


def test_bisulfite(work):
    graded, timed = benchmark(work, "bisulfite", "--peers", "none", "--rows", "directional")
    assert (float(graded["correct %"]) > 90, timed["Pairs or reads"]) == (True, "400")
    bases = "".join((work / "data/y5.400.bisulfite/r1.fq").read_text().splitlines()[1::4])
    assert bases.count("C") < bases.count("G") / 3


def test_real_reads_and_variant_calls(work, tmp_path):
    if not all(map(shutil.which, ("bwa", "samtools", "bcftools", "dwgsim"))):
        pytest.skip("needs bwa, samtools, bcftools and dwgsim")
    pairs = sample_pairs(CONTIGS, 200, 2)
    (tmp_path / "mine").mkdir()
    for mate in (0, 1):
        (tmp_path / f"mine/r{mate + 1}.fq.gz").write_bytes(gzip.compress(fastq_text(p[mate] for p in pairs).encode()))
    real, _, *calls = benchmark(work, "real", "variants", "--peers", "bwa", "--read-sets", tmp_path, "--fasta",
                                write_fasta(tmp_path / "ref.fa", CONTIGS), "--region-bases", 20_000)
    assert (real["Row"], real["Reads"], real["Agree with bwa %"]) == ("mine", "400", "100.000")
    assert [(row["Program"], int(row["SNPs found"]) > 10, row["SNPs missed"], row["SNPs false"]) for row in calls] == [
        ("aligner", True, "0", "0"), ("bwa", True, "0", "0")]
