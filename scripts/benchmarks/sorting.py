"""The section `sort`: from BGZF reads to a sorted, marked and indexed BAM, and the same through samtools."""
import json
import re
import shutil
import tempfile
from pathlib import Path

from . import commands, data
from .programs import Genome, Reads
from .report import Table, gibibytes, note
from .setting import Setting
from .speed import load_into_page_cache

READ_GROUP = r"@RG\tID:lane\tSM:sample\tLB:library"
SAMTOOLS_MEMORY = 768 << 20  # a thread; its default


def with_ours(setting: Setting, genome: Genome, reads: Reads, output: Path) -> commands.Cost:
    return commands.run([*setting.ours.align(genome, reads), "-R", READ_GROUP, "--markdup", "--sort-memory",
                         setting.sort_memory, "--stats", output.with_suffix(".json"), "-o", output])


def with_samtools(setting: Setting, genome: Genome, reads: Reads, output: Path) -> commands.Cost:
    """Nothing is compressed between the steps, and the output at the level nearest to ours."""
    threads = ("-@", setting.threads)
    return commands.run(
        [*setting.ours.align(genome, reads), "-R", READ_GROUP, "--format", "bam", "--compression-level", 0],
        ["samtools", "fixmate", *threads, "-m", "-u", "-", "-"],
        ["samtools", "sort", *threads, "-m", SAMTOOLS_MEMORY, "-u", "-T", output.with_name("sorting"), "-"],
        ["samtools", "markdup", *threads, "--output-fmt", "bam,level=1", "--write-index", "-T",
         output.with_name("marking"), "-", output])


def add_row(setting: Setting, table: Table, row: str, genome: Genome, reads: Reads) -> None:
    ours = row != "sort-samtools"
    load_into_page_cache(*setting.ours.index(genome).glob("files/*"), *reads.files)
    with tempfile.TemporaryDirectory(dir=setting.work) as folder:
        output = Path(folder) / "out.bam"
        cost = (with_ours if ours else with_samtools)(setting, genome, reads, output)
        phases, spilled = "", re.search(r"([\d.]+) MiB in temporary files", cost.log)
        if ours:
            stats = json.loads(output.with_suffix(".json").read_text())
            phases = " + ".join(f"{seconds:.1f}" for name, seconds in stats["seconds"].items() if name != "total")
            duplicates = stats["flagstat"]["duplicates"]
        else:
            duplicates = int(commands.capture(["samtools", "view", "-@", setting.threads, "-c", "-f", 0x400, output]))
        table.add(row, "aligner --markdup" if ours else "aligner, samtools fixmate, sort, markdup", f"{reads.size:,}",
                  f"{cost.seconds:.2f}", phases, f"{reads.size / cost.seconds:,.0f}", gibibytes(cost.peak_bytes),
                  gibibytes(float(spilled[1]) * 2**20) if spilled else "", gibibytes(output.stat().st_size),
                  f"{duplicates:,}")


def run(setting: Setting) -> None:
    genome = data.simulated_genome(setting)
    table = Table(f"BGZF to sorted, marked, indexed BAM on {genome.name}", "Row", "Program", "Pairs", "Whole run, s",
                  "Start-up + aligning + marking + output, s", "Pairs a second, overall", "RAM, GiB",
                  "Temporary files, GiB", "Output, GiB", "Duplicate reads")
    if setting.wants("sort"):
        add_row(setting, table, "sort", genome, data.simulated_compressed_reads(setting, genome, setting.pairs, "bgzf"))
    for row in filter(setting.wants, ("sort-sample", "sort-samtools")):
        if row == "sort-samtools" and not shutil.which("samtools"):
            note("Skipped sort-samtools: samtools is not on PATH.")
        else:
            pairs = min(setting.pairs, setting.sample_pairs)
            add_row(setting, table, row, genome, data.simulated_compressed_reads(setting, genome, pairs, "bgzf"))
