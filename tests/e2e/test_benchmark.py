"""The benchmark command, at sizes that check its workings and measure nothing."""
import gzip
import re
import shutil
import subprocess
import sys
from xml.etree import ElementTree

import pytest

from harness import ALIGNER, ROOT, SIMULATORS, fastq_text, random_dna, sample_pairs, write_fasta

pytestmark = [pytest.mark.slow, pytest.mark.tooling, pytest.mark.xdist_group("benchmark")]
CONTIGS = {"chr_1": random_dna(60_000, 1)}


@pytest.fixture(scope="module")
def work(tmp_path_factory):
    if not (SIMULATORS / "score").exists():
        pytest.skip("the simulators are not built")
    return tmp_path_factory.mktemp("benchmark")


def benchmark(work, *arguments, failures=""):
    """The tables' rows, as {column: cell}."""
    command = [sys.executable, ROOT / "scripts/benchmark.py", "--aligner", ALIGNER, "--simulators", SIMULATORS,
               "--work", work, "--megabases", 5, "--scale", 1e-4, "--pairs", 400, "--sample-pairs", 200, *arguments]
    done = subprocess.run(list(map(str, command)), capture_output=True, text=True)
    assert done.returncode == bool(failures) and done.stderr.endswith(f"{failures}\n"), done.stdout + done.stderr
    rows, columns = [], []
    for line in done.stdout.splitlines():
        cells = [cell.strip() for cell in line.split("|")[1:-1]]
        if cells[:1] == ["Row"]:
            columns = cells
        elif cells and cells[0] != "---":
            rows.append(dict(zip(columns, cells)))
    return rows


def test_each_kind_of_input_is_repeated_whole_and_a_failed_row_loses_no_other(work, tmp_path):
    spy = tmp_path / "spy"
    spy.write_text(f'#!/bin/sh\ncase "$*" in *--no-qgroups*) exit 3;; esac\nexec {ALIGNER} "$@" 2>>{tmp_path}/log\n')
    spy.chmod(0o755)
    index, *speed = benchmark(tmp_path, "index", "speed", "--peers", "none", "--aligner", spy, "--rows",
                              "default,30x=7.3e7,four-cores=3e6,bgzf=4e6,ubam=1e6,null=6e6,mem=2e6,no-qgroups,"
                              "single=5e6", failures="these failed: no-qgroups")
    assert (index["Program"], float(index["CPU seconds"]) > 0) == ("aligner", True)
    assert [(row["Row"], row["Pairs"]) for row in speed] == [
        ("30x", "7,300"), ("four-cores", "300"), ("bgzf", "400"), ("ubam", "100"), ("null", "600"), ("mem", "200"),
        ("single", "500")]
    aligned = re.findall(r"reads: ([\d,]{3,}) in all", (tmp_path / "log").read_text())
    assert aligned == ["14,600", "600", "800", "200", "1,200", "400", "500"]
    assert not any((tmp_path / "repeated").iterdir())


def test_special_libraries_are_timed(work, tmp_path):
    names = ["very-short-cpu", "distant-cpu", "crispr-cpu", "mate-pairs-cpu", "draft-cpu", "ancient", "ancient-foreign",
             "small-rna"]
    rows = benchmark(work, "speed", "--peers", "none", "--fasta", write_fasta(tmp_path / "ref.fa", CONTIGS), "--rows",
                     ",".join(f"{name}=2e5" for name in names))
    assert [(row["Row"], row["Pairs"]) for row in rows] == [(name, "20") for name in names]


def test_a_peer_takes_the_same_cores_and_an_index_built_beforehand(work, tmp_path):
    if not shutil.which("bwa"):
        pytest.skip("bwa is not installed")
    fasta = write_fasta(tmp_path / "ref.fa", CONTIGS)
    subprocess.run(["bwa", "index", fasta], check=True, capture_output=True)
    rows = benchmark(tmp_path, "speed", "--peers", "bwa", "--peer-index", fasta, "--fasta", fasta, "--rows", "one-core")
    assert [(row["Program"], row["Pairs"]) for row in rows] == [("bwa -t 1", "6"), ("aligner --device cpu -t 1", "6")]
    assert [path.suffix for path in tmp_path.glob("indexes/*")] == [".aligner"]


def test_short_reads_beside_bwa_aln(work, tmp_path):
    if not shutil.which("bwa"):
        pytest.skip("bwa is not installed")
    rows = benchmark(work, "short", "--peers", "bwa", "--fasta", write_fasta(tmp_path / "ref.fa", CONTIGS))
    assert [row["Row"] for row in rows] == ["ancient", "ancient", "small-rna", "small-rna"]
    for ours, theirs in (rows[:2], rows[2:]):
        assert float(ours["Correct %"]) >= float(theirs["Correct %"]) > 95
        assert int(ours["Foreign reads mapped"]) <= int(theirs["Foreign reads mapped"])


def test_finished_files(work, tmp_path):
    rows = benchmark(work, "speed", "finish", "--peers", "none", "--outputs", tmp_path, "--scale", 4e-6,
                     "--rows", "realign-cram=1e8,merge-cram=1e8,finish-recal-cram,finish-sample")
    assert [(row["Row"], row.get("Pairs")) for row in rows] == [
        ("realign-cram", "400"), ("merge-cram", "400"), ("finish-recal-cram", "400"), *[("finish-sample", None)] * 4]
    (sites,) = work.glob("data/y5.sites/sites.vcf.gz")
    assert gzip.decompress(sites.read_bytes()).count(b"\n") == pytest.approx(25_000, rel=0.05)


def test_accuracy_and_its_plot(work):
    (row,) = benchmark(work, "accuracy", "--peers", "none", "--rows", "2x150")
    assert 90 < float(row["q30 %"]) <= float(row["q10 %"]) <= float(row["correct %"]) <= 100
    assert len(ElementTree.parse(work / "mapq-y5.svg").findall("{*}polyline")) == 1


def test_a_joined_genome_has_hard_rows(work, tmp_path):
    joined = [write_fasta(tmp_path / f"{seed}.fa", {"chr1": random_dna(40_000, seed)}) for seed in (1, 2)]
    _, timed, foreign, satellite = benchmark(work, "speed", "accuracy", "--peers", "none", "--scale", 2e-5, "--join",
                                             joined[0], "--satellites", joined[1], "--rows=foreign,satellite")
    assert (timed["Row"], timed["Pairs"]) == ("satellite", "360")
    assert (foreign["correct %"], float(satellite["correct %"]) > 95) == ("0.000", True)
    (genome,) = work.glob("data/human5-*/ref.fa")
    names = [line for line in genome.read_text().splitlines() if line[0] == ">"]
    (reads,) = work.glob("data/human5-*.200.satellite/r1.fq")
    assert {names[int(line.split(":")[2])] for line in reads.read_text().splitlines()[::4]} == {">real2_chr1"}


def test_bisulfite(work):
    graded, timed = benchmark(work, "bisulfite", "--peers", "none", "--rows", "directional")
    assert (float(graded["correct %"]) > 90, timed["Pairs"]) == (True, "400")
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


def test_rna(work, tmp_path):
    fasta = write_fasta(tmp_path / "ref.fa", {"chr1": random_dna(400_000, 1)})
    graded, *timed = benchmark(work, "rna", "--peers", "none", "--fasta", fasta, "--rows", "rna-100,rna-files")
    assert (float(graded["Locus %"]) > 95, float(graded["Spliced %"]) > 80) == (True, True)
    assert [row["Output"] for row in timed] == ["BAM", "Sorted, with every output"]
