"""The sections `speed` and `same`: rates, and equal records across devices."""
import functools
import math
import os
import shutil
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from . import commands, data
from .programs import PEERS, Genome, Program, Reads
from .report import Table, gibibytes, note
from .setting import Setting


class Row(NamedTuple):
    name: str
    reads: str = "2x150"  # in data.LIBRARIES or data.HARD_LIBRARIES, or single, or satellite
    share: float = 1  # of --pairs
    input: str = "plain"
    copies: int = 1  # of the compressed input, end to end
    output: str = ""  # the file's format; with none, SAM goes to /dev/null
    options: str = ""
    peers: bool = False
    needs_card: bool = False
    on_cpu: bool = False  # slow enough to be timed on the peers' sample
    one_thread: bool = False


MAX_COPIES = 64  # of a lane, for --seconds
HARD_SHARE = 0.15
COLUMNS = ("Row", "Job", "Program", "Threads", "Pairs or reads", "Start-up, s", "Whole run, s",
           "A second, after start-up", "RAM, GiB", "Output, GiB", "Against the peers")
ROWS = [
    Row("null", peers=True),
    Row("sam", output="sam"),
    Row("gzip", input="gzip", output="bam"),
    Row("bgzf", input="bgzf", output="bam"),
    Row("gzip-long", input="gzip", copies=5, output="bam"),
    Row("tenth", share=0.1),
    Row("no-qgroups", options="--no-qgroups"),
    Row("small-card", options="--gpu-memory 14G", needs_card=True),
    Row("seeding-cpu", options="--seeding cpu", needs_card=True, on_cpu=True),
    Row("cpu", options="--device cpu", peers=True, on_cpu=True),
    Row("cpu-no-qgroups", options="--device cpu --no-qgroups", needs_card=True, on_cpu=True),
    # Inferring the insert size aligns the first pairs twice, which would weigh on so few and flatter the scaling.
    Row("one-thread", options="--device cpu --insert 1,900", peers=True, on_cpu=True, one_thread=True),
    Row("2x100", "2x100", 0.25, peers=True),
    Row("2x250", "2x250", 0.25, peers=True),
    Row("noisy", "noisy", 0.25, peers=True),
    Row("single", "single", peers=True),
    *(Row(name, name, HARD_SHARE, peers=True) for name in data.HARD_LIBRARIES),
    Row("qualities-bam", "qualities", HARD_SHARE, input="gzip", output="bam"),
    Row("satellite", "satellite", 0.01, peers=True),
    *(Row(f"{name}-cpu", name, HARD_SHARE, options="--device cpu", peers=True, needs_card=True, on_cpu=True)
      for name in data.HARD_LIBRARIES),
    Row("satellite-cpu", "satellite", 0.01, options="--device cpu", peers=True, needs_card=True, on_cpu=True),
]


def library(setting: Setting, genome: Genome, row: Row) -> Reads:
    real_satellites = row.reads == "satellite" and setting.satellites
    pairs = max(int(setting.pairs * (HARD_SHARE if real_satellites else row.share)), 1)
    if row.reads == "satellite" and not real_satellites:
        return data.simulated_reads(setting, data.satellite_genome(setting, genome), pairs)
    if row.reads not in ("2x150", "single"):
        return data.simulated_reads(setting, genome, pairs, row.reads)
    reads = data.head(setting, data.simulated_reads(setting, genome, setting.pairs), pairs)
    return data.first_mates(reads) if row.reads == "single" else reads


def sample(setting: Setting, reads: Reads, one_thread: bool = False) -> Reads:
    size = min(setting.sample_pairs, reads.size) // (setting.threads if one_thread else 1)
    return data.head(setting, reads, max(size, 1))


@functools.cache
def load_into_page_cache(*paths: Path) -> None:
    commands.run(["cat", *paths])
    os.sync()  # or the timed run would share the machine with the writing of its input


class Timing(NamedTuple):
    size: int
    start_up: float  # the whole run for one pair
    cost: commands.Cost
    output_bytes: int

    @property
    def seconds(self) -> float:
        return max(self.cost.seconds - self.start_up, 0)

    @property
    def rate(self) -> float:
        """After start-up, or 0 when the run was too short to tell."""
        return self.size / self.seconds if self.seconds else 0


def time_job(setting: Setting, program: Program, genome: Genome, reads: Reads, row: Row) -> Timing:
    output = setting.work / f"timed.{row.output}"

    def prepared(job: Reads, copies: int) -> Reads:
        job = job if row.input == "plain" else data.repeated(setting, data.compressed(setting, job, row.input), copies)
        load_into_page_cache(*job.files)
        return job

    def run_once(job: Reads) -> tuple[commands.Cost, int]:
        if not row.output:
            return commands.run(program.align(genome, job)), 0
        try:
            return commands.run([*program.align(genome, job), "-o", output]), output.stat().st_size
        finally:
            output.unlink(missing_ok=True)

    def median_run(job: Reads) -> tuple[commands.Cost, int]:
        return sorted(run_once(job) for _ in range(setting.repeats))[setting.repeats // 2]

    load_into_page_cache(*(list(program.index(genome).glob("files/*")) or [genome.fasta]))
    start_up, _ = median_run(prepared(data.head(setting, reads, 1), 1))
    reads = prepared(reads, row.copies)
    timing, copies = Timing(reads.size, start_up.seconds, *median_run(reads)), 1
    copy_bytes = timing.output_bytes + sum(path.stat().st_size for path in reads.files)
    room = int(0.9 * shutil.disk_usage(setting.work).free) // copy_bytes
    most = 1 if program.name in PEERS else min(MAX_COPIES, room)
    while copies < most and timing.seconds < setting.seconds:
        # A fifth more than should do, so that one more run is usually the last.
        copies = min(math.ceil(1.2 * copies * setting.seconds / max(timing.seconds, 0.001)), most)
        job = data.repeated(setting, reads, copies)
        try:
            os.sync()
            timing = Timing(job.size, start_up.seconds, *median_run(job))
        finally:
            shutil.rmtree(job.files[0].parent)
    return timing


def add_row(table: Table, row: Row, program: Program, timing: Timing, peers: dict[str, Timing]) -> None:
    job = f"{row.reads}, {row.input} to {row.output.upper() or '/dev/null'}"
    ratios = ", ".join(f"{timing.rate / peer.rate:.1f}x {name}" for name, peer in peers.items()
                       if timing.rate and peer.rate)
    table.add(row.name, job, program.label, program.threads, f"{timing.size:,}", f"{timing.start_up:.2f}",
              f"{timing.cost.seconds:.2f}", f"{timing.rate:,.0f}" if timing.rate else "too short",
              gibibytes(timing.cost.peak_bytes), gibibytes(timing.output_bytes) if row.output else "", ratios)


def run(setting: Setting) -> None:
    genome = data.simulated_genome(setting)
    table = Table(f"Speed on {genome.name}", *COLUMNS)
    peer_timings: dict[tuple[str, int], dict[str, Timing]] = {}  # by the kind of reads and the threads
    for row in ROWS:
        if not setting.wants(row.name) or (row.needs_card and not setting.card):
            continue
        for program in setting.programs if row.peers else [setting.ours]:
            program.index(genome)  # on every thread, whatever this row uses
        threads = 1 if row.one_thread else setting.threads
        ours, *peers = (replace(program, threads=threads) for program in setting.programs)
        reads = library(setting, genome, row)
        timings = peer_timings.setdefault((row.reads, threads), {})
        for peer in peers if row.peers and not timings else []:
            timings[peer.name] = time_job(setting, peer, genome, sample(setting, reads, row.one_thread), row)
            add_row(table, row, peer, timings[peer.name], {})
        ours = ours.with_options(row.options)
        reads = sample(setting, reads, row.one_thread) if row.on_cpu else reads
        add_row(table, row, ours, time_job(setting, ours, genome, reads, row), timings)


def records_digest(program: Program, genome: Genome, reads: Reads) -> str:
    return commands.capture(program.align(genome, reads), ["sed", "/^@/d"], ["md5sum"])[:12]


def run_same(setting: Setting) -> None:
    if not setting.card:
        return note("Skipped `same`: it needs a GPU.")
    ways = ("--device cpu", "--device gpu", "--device gpu --seeding cpu", "--device gpu --gpu-memory 14G")
    table = Table("The records' MD5 on each device", "Row", *(f"`{way}`" for way in ways), "Identical")
    jobs = [(folder.name, genome, reads) for folder, genome, reads in data.read_sets(setting)]
    for name in filter(setting.wants, ("2x150", *data.HARD_LIBRARIES, *(["satellite"] if setting.satellites else []))):
        genome = data.simulated_genome(setting)
        jobs.append((name, genome, data.simulated_reads(setting, genome, setting.sample_pairs, name)))
    for name, genome, reads in jobs:
        digests = [records_digest(setting.ours.with_options(way), genome, reads) for way in ways]
        table.add(name, *digests, "yes" if len(set(digests)) == 1 else "NO")
