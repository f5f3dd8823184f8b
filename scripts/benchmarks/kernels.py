"""The section `profile`: where the GPU's time goes, and how hard each kernel works the card."""
import csv
import re
import shutil
import tempfile
from collections import Counter, defaultdict
from pathlib import Path

from . import commands, data
from .programs import Genome, Reads
from .report import Table, note
from .setting import Setting

# These wait on reads of the index and the reference at random places.
MEMORY_KERNELS = "search_seed|locate_hit|score_candidate"
COUNTED_PAIRS = 200_000  # a few batches: ncu stops the card around each kernel
NANOSECONDS, SECTORS = "gpu__time_duration.sum", "dram__sectors_read.sum"


def kernel_seconds(log: str, kernel: str) -> float:
    found = re.search(rf"{kernel} +([\d.]+) ", log)
    return float(found[1]) if found else 0


def report_kernels(setting: Setting, genome: Genome, reads: Reads) -> None:
    log, bare = (commands.run(setting.ours.with_options(options).align(genome, reads)).log
                 for options in ("--profile", "--profile --no-qgroups"))
    note(f"### Time in each kernel: {genome.name}, {reads.size:,} pairs of 2x150\n\n```\n{log}```")
    note(f"Without the q-group index, search_seed takes {kernel_seconds(bare, 'search_seed')} s.")
    table = Table("The DP's rate", "Row", "T cells a second")
    for cells, kind in re.findall(r"([\d.]+) G for (\w+)", log):
        if seconds := kernel_seconds(log, f"dp_fill, {kind}"):
            table.add(kind, f"{float(cells) / seconds / 1000:.2f}")


def report_memory_reads(setting: Setting, genome: Genome, reads: Reads) -> None:
    if not shutil.which("ncu"):
        return note("Skipped the memory counters: Nsight Compute's ncu is not on PATH.")
    totals: dict[str, Counter[str]] = defaultdict(Counter)
    with tempfile.NamedTemporaryFile("r") as counters:
        commands.run(["ncu", "--clock-control", "none", "--cache-control", "none", "--csv", "--log-file", counters.name,
                      "-k", f"regex:{MEMORY_KERNELS}", "--metrics", f"{NANOSECONDS},{SECTORS}",
                      *setting.ours.with_options("--profile").align(genome, data.head(setting, reads, COUNTED_PAIRS))])
        for row in csv.DictReader(line for line in Path(counters.name).read_text().splitlines() if line[:1] == '"'):
            kernel = row["Kernel Name"].split("_kernel")[0]
            totals[kernel][row["Metric Name"]] += int(row["Metric Value"].replace(",", ""))
    table = Table("Reads of the card's memory", "Row", "G sectors of 32 bytes a second")
    for kernel, total in totals.items():
        table.add(kernel, f"{total[SECTORS] / total[NANOSECONDS]:.1f}")


def run(setting: Setting) -> None:
    if not setting.card:
        return note("Skipped `profile`: it needs a GPU.")
    genome = data.simulated_genome(setting)
    reads = data.simulated_reads(setting, genome, setting.pairs)
    report_kernels(setting, genome, reads)
    report_memory_reads(setting, genome, reads)
