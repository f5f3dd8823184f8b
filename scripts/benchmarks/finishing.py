"""The section `finish`: from gzip to a marked, recalibrated file with its QC, and the other tools' cost for that."""
import json
import re
import resource
import shutil
import sys
import tempfile
from pathlib import Path
from typing import NamedTuple

from . import commands, data
from .cache import cached
from .commands import Command
from .programs import Genome, Reads
from .report import Table, gibibytes, note
from .setting import Setting
from .sorting import READ_GROUP
from .speed import load_into_page_cache

BASES_A_SITE = 200  # 15 million sites in a human genome


class Job(NamedTuple):
    title: str
    output: str
    recalibrates: bool


JOBS = {
    "finish-bam": Job("Marked, recalibrated BAM", "out.bam", True),
    "finish-cram": Job("Marked CRAM", "out.cram", False),
    "finish-recal-cram": Job("Marked, recalibrated CRAM", "out.cram", True),
}


def known_sites(setting: Setting, genome: Genome) -> Path:
    """Evenly spaced. They cost what real ones do, but aren't the reads' variants."""
    def write(folder: Path) -> None:
        header = setting.ours.align(genome, Reads("none", (commands.NOWHERE,)))
        sites = r'''BEGIN { print "##fileformat=VCFv4.2\n#CHROM\tPOS\tID\tREF\tALT\tQUAL\tFILTER\tINFO" }
            $1 == "@SQ" { for (at = 1; at <= substr($3, 4) + 0; at += step)
                printf "%s\t%d\t.\tN\tA\t.\t.\t.\n", substr($2, 4), at }'''
        commands.run(header, ["awk", "-v", f"step={BASES_A_SITE}", sites],
                     [sys.executable, Path(__file__).with_name("compress.py"), "bgzf", "/dev/stdin"],
                     output=folder / "sites.vcf.gz")

    return cached(setting.work / "data" / f"{genome.key}.sites", write) / "sites.vcf.gz"


def options_of(setting: Setting, genome: Genome, job: Job, folder: Path) -> Command:
    sites: Command = ["--known-sites", known_sites(setting, genome), "--recalibrate"] if job.recalibrates else []
    return ["--markdup", *sites, "--sort-memory", setting.sort_memory, "--tmp-dir", setting.work,
            "--stats", folder / "out.json", "-o", folder / job.output]


def add_whole_run(setting: Setting, table: Table, row: str, genome: Genome) -> None:
    reads, job = data.simulated_compressed_reads(setting, genome, setting.pairs, "gzip"), JOBS[row]
    with tempfile.TemporaryDirectory(dir=setting.outputs or setting.work) as name:
        folder = Path(name)
        command = [*setting.ours.align(genome, reads), "-R", READ_GROUP, *options_of(setting, genome, job, folder)]
        load_into_page_cache(*setting.ours.index(genome).glob("files/*"), *reads.files)
        cost, cpu_seconds = run_with_cpu_time(command)
        seconds = json.loads((folder / "out.json").read_text())["seconds"]
        spilled = re.search(r"([\d.]+) MiB in temporary files", cost.log)
        table.add(row, job.title, f"{reads.size:,}", f"{cost.seconds:.2f}",
                  " + ".join(f"{value:.1f}" for phase, value in seconds.items() if phase != "total"),
                  f"{reads.size / cost.seconds:,.0f}", f"{cpu_seconds:.1f}", gibibytes(cost.peak_bytes),
                  gibibytes(float(spilled[1]) * 2**20 if spilled else 0),
                  gibibytes((folder / job.output).stat().st_size))


def run_with_cpu_time(command: Command) -> tuple[commands.Cost, float]:
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    cost = commands.run(command)
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return cost, after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime


def our_steps(setting: Setting, genome: Genome, aligned: Path) -> dict[str, Command]:
    merge: Command = [*setting.ours.command("merge -t {threads} -x {index}.alx", genome, setting.ours.index(genome)),
                      aligned]
    return {f"aligner merge: {job.title}": [*merge, *options_of(setting, genome, job, aligned.parent)]
            for job in (Job("Marked BAM", "out.bam", False), *JOBS.values())}


def their_steps(setting: Setting, genome: Genome, aligned: Path, picard: str) -> dict[str, Command]:
    """BAM is compressed at the level nearest to ours."""
    threads = ("-@", setting.threads)
    ordered, marked, report = (aligned.with_name(name) for name in ("sorted.bam", "marked.bam", "report"))
    commands.run(["samtools", "faidx", genome.fasta])
    return {
        "samtools sort": ["samtools", "sort", *threads, "-l", 1, "-o", ordered, aligned],
        "Picard MarkDuplicates": [picard, "MarkDuplicates", f"I={ordered}", f"O={marked}", f"M={report}",
                                  "COMPRESSION_LEVEL=1", "CREATE_INDEX=true", f"TMP_DIR={aligned.parent}"],
        "Picard CollectAlignmentSummaryMetrics": [picard, "CollectAlignmentSummaryMetrics", f"I={marked}",
                                                  f"O={report}", f"R={genome.fasta}"],
        "samtools stats": ["samtools", "stats", *threads, marked],
        "mosdepth": ["mosdepth", "--no-per-base", "-t", setting.threads, report, marked],
        "samtools view -C": ["samtools", "view", *threads, "-C", "-T", genome.fasta, "--write-index",
                             "-o", marked.with_suffix(".cram"), marked],
    }


def add_sample_rows(setting: Setting, genome: Genome, ours: bool, picard: str) -> None:
    """Both sides start from one unsorted BAM, so that aligning doesn't hide the difference."""
    reads = data.simulated_compressed_reads(setting, genome, min(setting.pairs, setting.sample_pairs), "gzip")
    table = Table(f"From an unsorted BAM of {reads.size:,} pairs on {genome.name}, with QC", "Row", "Step", "Seconds",
                  "CPU seconds", "RAM, GiB")
    with tempfile.TemporaryDirectory(dir=setting.outputs or setting.work) as folder:
        aligned = Path(folder) / "aligned.bam"
        commands.run([*setting.ours.align(genome, reads), "-R", READ_GROUP, "--shard", "1/1", "-o", aligned])
        for title, command in our_steps(setting, genome, aligned).items() if ours else ():
            cost, cpu_seconds = run_with_cpu_time(command)
            table.add("finish-sample", title, f"{cost.seconds:.2f}", f"{cpu_seconds:.2f}", gibibytes(cost.peak_bytes))
        for title, command in their_steps(setting, genome, aligned, picard).items() if picard else ():
            cost, cpu_seconds = run_with_cpu_time(command)
            table.add("finish-peers", title, f"{cost.seconds:.2f}", f"{cpu_seconds:.2f}", gibibytes(cost.peak_bytes))


def find_peers() -> str:
    """Picard's command, or nothing when any of the tools is missing."""
    picard = shutil.which("picard") or shutil.which("PicardCommandLine")
    if picard and shutil.which("samtools") and shutil.which("mosdepth"):
        return picard
    note("Skipped finish-peers: it needs samtools, mosdepth, and picard or PicardCommandLine on PATH.")
    return ""


def run(setting: Setting) -> None:
    genome = data.simulated_genome(setting)
    table = Table(f"gzip to a finished file, with --stats, on {genome.name}", "Row", "Job", "Pairs", "Whole run, s",
                  "Start-up + aligning + marking + output, s", "Pairs a second, overall", "CPU seconds", "RAM, GiB",
                  "Temporary files, GiB", "Output, GiB")
    for row in filter(setting.wants, JOBS):
        add_whole_run(setting, table, row, genome)
    ours, picard = setting.wants("finish-sample"), find_peers() if setting.wants("finish-peers") else ""
    if ours or picard:
        add_sample_rows(setting, genome, ours, picard)
