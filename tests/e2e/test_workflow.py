"""The Snakemake workflow, on this machine and on a real Slurm: its files are those of the direct commands."""
import csv
import json
import os
import random
import re
import select
import shlex
import shutil
import signal
import subprocess
import sys
from collections import Counter

import pytest

from harness import ALIGNER, ROOT, Read, Reference, run, sample_pairs, tool, write_fasta, write_pairs
from harness.program import HANG_SECONDS
from harness.sequences import read_fastq, read_text
from harness.slurm import start_slurm, wait_until

WORKFLOW = ROOT / "scripts/workflow"
sys.path.insert(0, str(WORKFLOW))

from cohort import Cohort, check_cluster_text  # noqa: E402
from recipes import RECIPES  # noqa: E402
from samples import BadInput, read_samples  # noqa: E402

pytestmark = [pytest.mark.slow, pytest.mark.tooling]

AWKWARD = """it's "a" $(touch pwned) `touch pwned` {b};\\t*"""
SMALL, SMALL_NAME = f"-{AWKWARD}ü", "_it_s__a____touch_pwned___touch_pwned___b___t__"

# Stands in for the program on PATH. The first run of shard 2 also writes to a FIFO, and so waits in mid-run.
# Off Slurm, a lock stands for the machine's card.
WRAPPER = """#!/bin/sh
here=$(dirname "$0")
[ "$1" = info ] || echo "$1" >>"$here/calls"
case "$SLURM_JOB_ID$1" in index | single | pair)
    exec 9>"$here/card"
    flock --nonblock 9 || echo card-shared >>"$here/calls" ;;
esac
case "$*" in *"--shard 2/"*) if mkdir "$here/once" 2>/dev/null; then
    echo "${SLURM_JOB_ID:-$$}" >"$here/victim"
    set -- "$@" --unaligned "$here/fifo"
fi ;; esac
exec "$ALIGNER" "$@"
"""


def write_table(path, rows):
    with path.open("w", newline="", encoding="utf-8-sig") as file:
        csv.writer(file).writerows(rows)
    return path


def write_lane(folder, contigs, filler):
    """Every lane has two copies of the same molecules, among reads that don't align, and that overfill a FIFO."""
    pairs = sample_pairs(contigs, 100, seed=1) * 2 + [(Read("", "N" * 400),) * 2] * filler
    random.Random(filler).shuffle(pairs)
    folder.mkdir()
    named = [tuple(read._replace(name=f"{folder.name}.{number}") for read in pair) for number, pair in enumerate(pairs)]
    return [path.relative_to(folder.parent) for path in write_pairs(folder, named)]


class Study:
    """A large sample of two lanes and a small one of single reads, in a folder with an awkward name."""

    def __init__(self, folder, contigs):
        self.inputs, self.results, self.bin = folder / AWKWARD, folder / "the results", folder / "bin"
        for made in (self.inputs, self.results, self.bin):
            made.mkdir()
        contigs = {**contigs, "chr1_alt": contigs["chr1"][:30000]}
        (self.inputs / "ref.fa.64.alt").write_text("chr1_alt\n")
        self.reference = Reference(write_fasta(self.inputs / "ref.fa", contigs), contigs)
        self.lanes = [write_lane(self.inputs / f"L{filler}", contigs, filler) for filler in (4500, 300, 10)]
        write_table(self.inputs / "samples.csv", [
            ("Sample", "read1", "read2", "lb", "DS"), ("large", *self.lanes[0], "a", AWKWARD),
            (SMALL, self.lanes[2][0]), ("large", *self.lanes[1], "a")])
        self.configure()
        self.process = None
        (self.bin / "aligner").write_text(WRAPPER)
        (self.bin / "aligner").chmod(0o755)
        os.mkfifo(self.bin / "fifo")

    def configure(self, **changes):
        (self.results / "config.json").write_text(json.dumps({
            "sheet": str(self.inputs / "samples.csv"), "reference": str(self.reference.path), "options": "-B 5 -Y",
            "sort_options": "--optical-distance 2500", "threads": 2, "aligner_gigabytes": 2, "sort_gigabytes": 0.25,
            "minutes": 7, "shard_gigabytes": 0.005, **changes}))

    def start(self, *options, prefix=()):
        if not shutil.which("snakemake") or not shutil.which("multiqc"):
            pytest.skip("snakemake or multiqc is not installed; `scripts/setup.sh ci` installs them")
        # With CI set, Snakemake asks after its jobs every second, and not every ten.
        environment = {**os.environ, "PATH": f"{self.bin}:{os.environ['PATH']}", "ALIGNER": str(ALIGNER), "CI": "true",
                       "CUDA_VISIBLE_DEVICES": "", "XDG_CACHE_HOME": str(self.bin / "cache")}
        with (self.bin / "log").open("w") as log:
            self.process = subprocess.Popen(
                [*prefix, "snakemake", "-s", WORKFLOW / "Snakefile", "--configfile", "config.json", *options],
                cwd=self.results, env=environment, stdout=log, stderr=log)

    def finish(self, status=0):
        self.process.wait(HANG_SECONDS)
        log = (self.bin / "log").read_text()
        assert self.process.returncode == status, log
        return log

    def kill_half_way(self, kill):
        """Calls `kill` with the job's or process's number, once shard 2 has written some of its records."""
        with open(os.open(self.bin / "fifo", os.O_RDONLY | os.O_NONBLOCK), "rb") as fifo:
            watch = select.poll()
            watch.register(fifo, select.POLLIN)
            wait_until(lambda: watch.poll(0) or self.process.poll() is not None)
            assert self.process.poll() is None, self.finish()
            assert list(self.results.glob("shards/large/2-of-2.bam.*.partial"))
            kill(int((self.bin / "victim").read_text()))
            wait_until(lambda: watch.poll(0)[0][1] & select.POLLHUP)

    def calls(self):
        return Counter((self.bin / "calls").read_text().split())

    def check_sample(self, name, command, rows):
        direct = self.inputs / f"{name}.bam"
        run(command, "-x", self.reference.path, "--device", "cpu", "-B", 5, "-Y", "--markdup", "--optical-distance",
            2500, "--sample-sheet", write_table(self.inputs / "lanes.csv", rows), "-o", direct)
        ours = self.results / "samples" / name / direct.name
        texts = [[line for line in tool("samtools", "view", "-h", path).splitlines() if not line.startswith("@PG")] +
                 [tool("samtools", "idxstats", path), path.with_suffix(".markdup_metrics.txt").read_text()]
                 for path in (ours, direct)]
        assert texts[0] == texts[1] and ours.with_suffix(".bam.bai").exists()
        assert int(tool("samtools", "view", "-c", "-f", 0x400, ours)) >= 100

    def check_results(self):
        run("index", self.reference.path, "--device", "cpu")
        self.check_sample("large", "pair", [
            ("read1", "read2", "ID", "SM", "LB", "DS"), (*self.lanes[0], "large.1", "large", "a", AWKWARD),
            (*self.lanes[1], "large.2", "large", "a")])
        self.check_sample(SMALL_NAME, "single", [
            ("read1", "ID", "SM", "LB"), (self.lanes[2][0], SMALL_NAME + ".1", SMALL, SMALL)])
        assert f"\tSM:{SMALL}\t" in tool("samtools", "head", self.results / f"samples/{SMALL_NAME}/{SMALL_NAME}.bam")
        with (self.results / "multiqc_data/multiqc_general_stats.txt").open() as file:
            reads = {row["Sample"]: float(next(cell for key, cell in row.items() if key.endswith("-reads")))
                     for row in csv.DictReader(file, delimiter="\t")}
        assert reads == {"large": 2 * (4700 + 500), SMALL_NAME: 210}
        assert "data:image/png" in (self.results / "multiqc_report.html").read_text()
        for pattern in ("*.partial", "*-of-*.bam", "pwned"):
            assert not list(self.results.parent.rglob(pattern))
        assert self.calls() == {"index": 1, "single": 1, "pair": 3, "merge": 1}


@pytest.fixture
def study(reference, tmp_path):
    made = Study(tmp_path, reference.contigs)
    yield made
    if made.process:
        made.process.kill()
        made.process.wait()


def test_a_local_run_resumes_after_a_failure(study):
    def planned():
        study.start("--cores", "2", "--dry-run")
        rules = re.findall(r"^rule (.*):$", study.finish(), re.MULTILINE)
        return Counter(rule for rule in rules if rule not in ("all", "lanes"))

    study.start("--cores", "8")
    study.kill_half_way(lambda victim: os.kill(victim, signal.SIGKILL))
    study.finish(status=1)
    assert not (study.results / "samples/large/large.bam").exists()
    study.start("--cores", "2")
    study.finish()
    study.check_results()

    study.configure(threads=1, device="cpu", sort_gigabytes=1, tmp_dir="/tmp")
    assert planned() == {}
    study.configure(options="-B 6")
    assert planned() == {"align": 1, "shard": 2, "merge": 1, "multiqc": 1}
    study.configure()
    os.utime(study.inputs / study.lanes[1][1], (1, 1))
    assert planned() == {"shard": 2, "merge": 1, "multiqc": 1}


def test_shards_and_whole_runs_get_umis_recalibration_and_targets(study):
    (study.inputs / "t.bed").write_text("1\t0\t9000\n")
    (study.inputs / "v.vcf").write_text("##fileformat=VCFv4.2\n#CHROM\tPOS\tID\tREF\tALT\tQUAL\tFILTER\tINFO\n"
                                        "chr1\t9\t.\tN\tA\t.\t.\t.\n")
    options = ["--umi", "4M+T,+T", "--umi-distance=0", "--known-sites", str(study.inputs / "v.vcf"), "--recalibrate",
               "--targets", str(study.inputs / "t.bed"), "--unaligned-when", "both", "--adapter", "AGATCGGAAGAGC"]
    (study.bin / "once").mkdir()
    write_table(study.inputs / "samples.csv", [("sample", "read1", "read2"), ("large", *study.lanes[0]),
                                               ("small", *study.lanes[1])])
    run("index", study.reference.path, "--device", "cpu")
    study.configure(options=shlex.join(options), reference=f"{study.reference.path}.alx", device="cpu")
    study.start("--cores", "2", "--", "samples/large/large.bam")
    study.finish(status=1)
    assert "has no contig '1'" in (study.results / "logs/check.log").read_text() and "pair" not in study.calls()
    (study.inputs / "t.bed").write_text("chr1\t0\t9000\n")
    study.start("--cores", "2", "--", "samples/large/large.bam", "samples/small/small.bam")
    study.finish()
    assert study.calls() == {"single": 2, "pair": 3, "merge": 1}
    assert [path.name for path in (study.results / "shards").rglob("*.*")] == ["checked.txt"]
    for name in ("large", "small"):
        ours, direct = study.results / "samples" / name / name, study.inputs / name
        run("pair", "-x", study.reference.path, "--device", "cpu", *options, "--markdup",
            "--sample-sheet", ours.with_name("lanes.csv"), "--stats", f"{direct}.json",
            "--unaligned", f"{direct}.unaligned_%.fq.gz", "-o", f"{direct}.bam")
        found, expected = ([tool("samtools", "view", f"{stem}.bam"), read_text(f"{stem}.targets.tsv"),
                            read_text(f"{stem}.recal.table"),
                            sorted(zip(*(read_fastq(f"{stem}.unaligned_{mate}.fq.gz") for mate in (1, 2))))]
                           for stem in (ours, direct))
        assert found == expected and "\tMI:Z:" in found[0] and len(found[3]) >= 300


@pytest.mark.parametrize("recipe", ("hic", "depletion"))
def test_a_recipe_that_does_not_sort(study, recipe):
    run("index", study.reference.path, "--device", "cpu")
    study.configure(recipe=recipe, options="", sort_options="", reference=f"{study.reference.path}.alx", device="cpu")
    study.start("--cores", "2", "--", "samples/large/large.json")
    study.finish()
    stem = study.results / "samples/large/large"
    assert study.calls() == {"pair": 1} and stem.with_suffix(".bam").exists() == (recipe == "hic")
    if recipe == "hic":
        assert re.findall(r"(?m)^\S+", tool("samtools", "view", "-f", 0x40, "-F", 0x900, f"{stem}.bam")) == [
            read.name for lane in study.lanes[:2] for read in read_fastq(study.inputs / lane[0])]
    else:
        assert len(read_fastq(f"{stem}.unaligned_2.fq.gz")) == 4500 + 300


def test_rna_seq_is_counted_in_one_run(study):
    (study.inputs / "g.gtf").write_text('chr2\t.\texon\t1\t40000\t.\t+\t.\tgene_id "g"; transcript_id "t";\n')
    run("index", study.reference.path, "--device", "cpu")
    study.configure(recipe="rna", options=shlex.join(["--genes", str(study.inputs / "g.gtf")]), sort_options="",
                    reference=f"{study.reference.path}.alx", device="cpu")
    study.start("--cores", "2", "--", "samples/large/large.json")
    study.finish()
    stem = study.results / "samples/large/large"
    fragments = sum(":chr2:" in pair[0].name for pair in sample_pairs(study.reference.contigs, 100, seed=1)) * 4
    assert study.calls() == {"pair": 1} and read_text(f"{stem}.SJ.out.tab") == ""
    assert read_text(f"{stem}.ReadsPerGene.out.tab").splitlines()[-1].split()[:2] == ["g", str(fragments)]
    assert int(tool("samtools", "view", "-c", f"{stem}.transcripts.bam")) == 2 * fragments


def test_slurm_retries_a_killed_job(study, tmp_path_factory):
    with start_slurm(tmp_path_factory.mktemp("slurm")) as slurm:
        listening = [line.split()[3] for line in slurm.run("ss", "--listening", "--tcp", "-Hn").splitlines()]
        assert sorted(listening) == ["127.0.0.1:16817", "127.0.0.1:16818"]
        study.start("--profile", WORKFLOW / "slurm", "--set-resources", "shard:slurm_partition=cards",
                    prefix=slurm.prefix)

        def kill_once_the_others_are_done(victim):
            """The job that waits holds a card, and doesn't keep the others from theirs."""
            wait_until(lambda: len(slurm.run("squeue", "--noheader", "--states=COMPLETED").splitlines()) == 3)
            slurm.run("scancel", "--signal=KILL", "--full", victim)

        study.kill_half_way(kill_once_the_others_are_done)
        study.finish()
        jobs = slurm.run("squeue", "--noheader", "--states=all", "--format=%j %T %P %l %c %m %b")
        assert slurm.run(WORKFLOW / "slurm/status.py", 9999) == "failed\n"
    study.check_results()
    assert sorted(jobs.splitlines()) == [
        f"align-{SMALL_NAME} COMPLETED general 7:00 2 2304M gres:gpu:1",
        "index COMPLETED general 7:00 2 2G gres:gpu:1",
        "merge-large COMPLETED general 7:00 2 2304M N/A",
        "multiqc COMPLETED general 7:00 1 2G N/A",
        "shard-large-1-2 COMPLETED cards 7:00 2 2G gres:gpu:1",
        "shard-large-2-2 CANCELLED cards 7:00 2 2G gres:gpu:1",
        "shard-large-2-2 COMPLETED cards 7:00 2 2G gres:gpu:1",
    ]


@pytest.mark.parametrize("squeue, sacct, expected", [
    ("echo COMPLETING", "false", "running"),
    ("echo TIMEOUT", "false", "failed"),
    ("echo Unable to contact slurm controller >&2; false", "false", "running"),
    ("echo Invalid job id specified >&2; false", "echo COMPLETED", "success"),
    ("echo Invalid job id specified >&2; false", "echo CANCELLED by 0", "failed"),
])
def test_a_status_that_one_node_does_not_show(tmp_path, squeue, sacct, expected):
    for name, body in (("squeue", squeue), ("sacct", sacct)):
        (tmp_path / name).write_text(f"#!/bin/sh\n{body}\n")
        (tmp_path / name).chmod(0o755)
    assert tool(sys.executable, WORKFLOW / "slurm/status.py", 1, env={"PATH": tmp_path}) == expected + "\n"


def test_text_that_a_job_script_would_change_stops_a_cluster_run(study):
    study.start("--profile", WORKFLOW / "slurm", "--config", "tmp_dir=it's $a")
    log = study.finish(status=1)
    assert "Snakemake cannot pass --config" in log and "Traceback" not in log
    assert not (study.results / "logs/slurm").exists() and not list(study.results.glob(".snakemake/locks/*"))


def test_a_bad_sheet_stops_the_workflow_with_one_line(study):
    (study.inputs / "samples.csv").write_text("sample,read1\na,absent.fq\n")
    study.start("--cores", "1")
    log = study.finish(status=1)
    assert "samples.csv: line 2: " in log and "Traceback" not in log and not (study.bin / "calls").exists()


@pytest.fixture
def sheet(tmp_path, monkeypatch):
    """Reads a sheet of this text, beside the files a.fq to d.fq."""
    def read(text):
        (tmp_path / "s.csv").write_bytes(text if isinstance(text, bytes) else text.encode())
        return read_samples(tmp_path / "s.csv")

    for name in "abcd":
        (tmp_path / f"{name}.fq").write_text("@r\nA\n+\nI\n")
    monkeypatch.setenv("PATH", f"{ALIGNER.parent}:{os.environ['PATH']}")
    return read


def test_a_sample_gets_a_sheet_of_its_own_lanes(sheet, tmp_path, capsys):
    samples = sheet("sample,lane,fastq_1,fastq_2,notes\nx y,L1,a.fq,,\nz,L1,b.fq\nx y,L2,c.fq,d.fq")
    assert list(samples) == ["x_y", "z"] and "passing over the column 'notes'" in capsys.readouterr().err
    assert samples["x_y"].lanes_text().replace(f"{tmp_path}/", "").replace('"', "").splitlines() == [
        "read1,read2,ID,SM,LB", "a.fq,,x_y.L1,x y,x y", "c.fq,d.fq,x_y.L2,x y,x y"]


def test_sm_names_the_sample_only_where_there_is_no_column_sample(sheet):
    assert list(sheet("ID,SM,read1\n1,x,a.fq\n2,y,b.fq")) == ["x", "y"]
    pool = sheet("sample,SM,read1\npool,x,a.fq\npool,y,b.fq")["pool"]
    assert [lane.read_group["SM"] for lane in pool.lanes] == ["x", "y"]


@pytest.mark.parametrize("text, message", [
    ("sample,read1\nx,a.fq\ny,./a.fq", "^/.*s.csv: line 3: line 2 has .* too"),
    ("sample,read1\nMüller,a.fq".encode("latin-1"), "save it as CSV UTF-8"),
    ("read1,ID\na.fq,1", "line 2: the lane has no sample"),
    ("sample,read1\nx,.", "line 2: .* is not a readable file"),
    ("sample,read1\nx y,a.fq\nX/y,b.fq", "line 3: .* would share the file name"),
    ("sample,read1\n" + "x" * 201 + ",a.fq", "shorten it"),
])
def test_a_bad_sheet_is_refused(sheet, text, message):
    with pytest.raises(BadInput, match=message):
        sheet(text)


@pytest.fixture
def cohort(sheet, tmp_path):
    sheet("sample,read1,read2\n..,a.fq,b.fq\nx,c.fq\n")
    return lambda **config: Cohort({"sheet": tmp_path / "s.csv", "reference": tmp_path / "d.fq", **config})


def test_settings_become_arguments_and_resources(cohort, tmp_path):
    assert cohort(shard_gigabytes=9 / 2**30).shard_counts == {"_.": 2, "x": 1}
    assert (cohort(gpus=3).cards, cohort(gpus=3).device_options) == (3, ["--gpus", "0,1,2"])
    assert (cohort(gpus=3, device="cpu").cards, cohort(device="cpu").device_options) == (0, ["--device", "cpu"])
    assert cohort(options="--bisulfite").align_command("x") == ["single", "-x", "index/reference.alxb", "--bisulfite"]
    index = shutil.copy(tmp_path / "d.fq", tmp_path / "d.alx")
    assert (cohort(reference=index).index, cohort(reference=index).index_inputs) == (str(index), [])


COMMANDS = dict(re.findall(r"(?ms)^## (.*?)\n\n```sh\n(.*?)^```", (ROOT / "docs/recipes.md").read_text()))
NAMES = {"ancient-dna": "ancient", "chip-and-atac": "atac", "hi-c": "hic", "rna-seq": "rna"}
OWN_OPTIONS = r"--(?:preset \S+|insert \S+|unaligned-when \S+|unaligned-trim|bisulfite|markdup|sort)"
OWN_OPTIONS += "|--gene-counts|--junctions|--transcriptome"


@pytest.mark.parametrize("title", COMMANDS)
def test_each_recipe_of_the_manual_is_followed(cohort, title):
    name, command = title.lower().replace(" ", "-"), COMMANDS[title]
    made = cohort(recipe=NAMES.get(name, name), options=shlex.join(["--umi", "name", "--genes", __file__]))
    ours = " ".join(made.align_command("_.") + made.sort_options + made.further_outputs("_."))
    assert set(re.findall(OWN_OPTIONS, ours)) == set(re.findall(OWN_OPTIONS, command))
    assert made.recipe.keeps_records == ("-o /dev/null" not in command)
    assert "--insert" not in made.align_command("x")


def test_the_manual_lists_every_recipe():
    table = (ROOT / "docs/cluster.md").read_text().split("### Recipes")[1].split("###")[0]
    assert set(re.findall(r"[\w-]+", " ".join(re.findall(r"(?m)^\| (`.*?) \|", table)))) == {"recipe", *RECIPES}


@pytest.mark.parametrize("options, finish", [("", ["--markdup"]), ("--preset=rrbs", ["--sort"]), ("--preset hic", []),
                                             ("--preset depletion", ["--markdup"])])
def test_with_no_recipe_the_preset_decides(cohort, options, finish):
    assert cohort(options=options).sort_options == finish


def test_a_bam_keeps_its_own_library(sheet, tmp_path):
    tool("samtools", "view", "-o", tmp_path / "u.bam", input="@RG\tID:x\tLB:own\n")
    (tmp_path / "lanes.csv").write_text(sheet("sample,read1\ns,u.bam\ns,a.fq")["s"].lanes_text())
    run("index", write_fasta(tmp_path / "r.fa", {"c": "ACGT" * 9}), "--device", "cpu")
    text = run("single", "--sample-sheet", "lanes.csv", "--device", "cpu", cwd=tmp_path).stdout
    assert re.findall("@RG.*", text) == ["@RG\tID:s.1\tSM:s\tLB:own", "@RG\tID:s.2\tSM:s\tLB:s"]


def test_single_reads_get_one_file_of_unaligned_reads(cohort):
    made = cohort(options="--unaligned-when both")
    assert made.align_command("x")[3:] + made.unaligned_options("x", "a") == ["--unaligned", "a.unaligned.fq.gz"]


def test_one_paired_lane_makes_a_sample_paired(cohort, sheet):
    sheet("sample,read1,read2\nx,a.fq,\nx,b.fq,c.fq")
    assert cohort().align_command("x")[0] == "pair"


def test_the_list_of_alt_contigs_is_the_one_that_the_aligner_reads(cohort, tmp_path):
    assert len(cohort().reference_stamps) == 1
    for name in ("d.fq.64.alt", "d.fq.alt"):
        (tmp_path / name).write_text(name)
        assert cohort().alt == str(tmp_path / name) and cohort().reference_stamps[1].startswith(f"{len(name)} ")


@pytest.mark.parametrize("config, message", [
    ({"thread": 4}, "no setting 'thread'"), ({"threads": 1.5}, "whole number"), ({"device": "gpu; ls"}, "auto or gpu"),
    ({"shard_gigabytes": 0}, "above 0"), ({"sheet": None}, "name the inputs"), ({"reference": "absent"}, "not a file"),
    ({"options": "-H 'a"}, "cannot be split"), ({"options": ["-Y"]}, "one piece of text"),
    ({"options": "--targets absent.bed"}, "absent.bed is not a file"), ({"options": "--umi"}, "without its value"),
    ({"sort_options": "--recal-table=a"}, "a file of its own"),
    ({"recipe": "wgs"}, "takes genome or exome"), ({"recipe": "umi-panel"}, "needs --umi"),
])
def test_a_bad_setting_is_refused(cohort, config, message):
    with pytest.raises(BadInput, match=message):
        cohort(**config)


def test_text_that_a_job_script_would_change_is_refused():
    check_cluster_text(["sheet=it's here.csv", 'options=-H "$a"'], ["/it's here"])
    for assignments, folders in ((["sheet=it's $a"], []), (["options=a\\tb"], []), ([], ["/$a"]), ([], ['/"a"'])):
        with pytest.raises(BadInput, match="Snakemake cannot"):
            check_cluster_text(assignments, folders)
