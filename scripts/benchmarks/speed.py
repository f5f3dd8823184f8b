"""The sections `speed` and `same`: rates, and equal records across devices."""
import functools
import json
import os
import re
import statistics
import tempfile
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from . import commands, data, repeat, special_reads
from .cache import cached, fingerprint
from .commands import Command, Cost
from .programs import Genome, Program, Reads
from .report import Table, failing_alone, gibibytes, note
from .setting import Setting

READ_GROUP = r"@RG\tID:lane\tSM:sample\tLB:library"
REPEATED = "repeated"  # in the work folder
LANE = 36.5  # millions of pairs: a tenth of a 30x genome


class Row(NamedTuple):
    name: str
    millions: float  # of pairs at --scale 1, which keep an H100 busy for 10 s or more
    reads: str = "2x150"  # a library of data or of special_reads, or single, satellite or bacteria
    input: str = "plain"  # or gzip, piped gzip, bgzf, bam, sorted bam or sorted cram
    output: str = ""  # a file's format, or pipe; with none, SAM goes to /dev/null
    lane: float = 1  # millions of distinct pairs, which are repeated
    options: str = ""
    finish: str = ""  # marked, or recalibrated too; either with --stats
    cores: int = 0
    peers: bool = False
    command: str = ""  # merge, in place of aligning
    draft: bool = False  # the reference is cut into short contigs


# Millions of pairs for the GPU, and for the CPU and the peers. The largest come first, as each reuses the last's room.
LIBRARIES = {"adapter": (118, .2), "foreign": (115, .5), "bacteria": (120, .5), "indels": (62, .15),
             "divergent": (52, .15), "long-indels": (30, .15), "satellite": (18, .2)}
ROWS = [
    Row("30x", 10 * LANE, input="piped gzip", output="bam", lane=LANE),
    Row("3x", LANE, input="piped gzip", output="bam", lane=LANE),
    Row("30x-cram", 10 * LANE, input="piped gzip", output="cram", lane=LANE, finish="marked"),
    Row("30x-recal-cram", 10 * LANE, input="piped gzip", output="cram", lane=LANE, finish="recalibrated"),
    Row("gzip", 2 * LANE, input="gzip", output="bam", lane=LANE),
    Row("disk", LANE, input="gzip", output="bam", lane=LANE),
    Row("marked", LANE, input="gzip", output="bam", lane=LANE, finish="marked"),
    Row("marked-cram", LANE, input="gzip", output="cram", lane=LANE, finish="marked"),
    Row("recal-cram", LANE, input="gzip", output="cram", lane=LANE, finish="recalibrated"),
    Row("four-cores-cram", LANE, input="gzip", output="cram", lane=LANE, finish="marked", cores=4),
    *(Row(f"{job}-{kind}", LANE, input=f"sorted {kind}", output="bam", lane=LANE, finish="marked", command=command)
      for kind in ("bam", "cram") for job, command in (("realign", ""), ("merge", "merge"))),
    Row("eight-cores", LANE, input="gzip", output="bam", lane=LANE, cores=8),
    Row("four-cores", 22, input="gzip", output="bam", cores=4),
    Row("qualities", 45, "qualities", input="gzip", output="bam"),
    Row("bgzf", 60, input="bgzf", output="bam"),
    Row("ubam", 62, input="bam", output="bam", lane=.25),
    Row("null", 110),
    *(Row(name, millions, name) for name, (millions, _) in LIBRARIES.items()),
    Row("mem", 20, output="pipe"),
    Row("finish-bam", 100, input="gzip", output="bam", lane=100, finish="recalibrated"),
    Row("finish-cram", 100, input="gzip", output="cram", lane=100, finish="marked"),
    Row("finish-recal-cram", 100, input="gzip", output="cram", lane=100, finish="recalibrated"),
    Row("cpu", .6, options="--device cpu", peers=True),
    *(Row(f"{name}-cpu", millions, name, options="--device cpu", peers=True)
      for name, (_, millions) in LIBRARIES.items()),
    *(Row(f"{name}-cpu", .2, name, lane=.2, options="--device cpu", peers=True)
      for name in ("very-short", "distant", "crispr", "mate-pairs")),
    Row("draft-cpu", .6, options="--device cpu", peers=True, draft=True),
    *(Row(name, 25, name, lane=.5, options="--preset ancient") for name in ("ancient", "ancient-foreign")),
    Row("small-rna", 25, "small-rna", lane=.5, options="--preset small-rna"),
    Row("one-core", .06, options="--device cpu", cores=1, peers=True),
    Row("cpu-no-qgroups", .6, options="--device cpu --no-qgroups"),
    Row("no-qgroups", 100, options="--no-qgroups"),
    Row("small-card", 100, options="--gpu-memory 14G"),
    Row("8gb-card", 30, options="--gpu-memory 7G"),
    Row("seeding-cpu", 3, options="--seeding cpu"),
    *(Row(name, millions, name) for name, millions in (("single", 150), ("2x100", 100), ("2x250", 50), ("noisy", 60))),
]
COLUMNS = ("Row", "Job", "Program", "Pairs", "Whole run, s", "Pairs a second", "Start-up, s", "A second after it",
           "CPU µs a pair", "RAM, GiB", "Card, GiB", "Card busy %", "Output, GiB", "Notes")


class Timing(NamedTuple):
    cost: Cost
    card: list[tuple[int, int]]
    output_bytes: int = 0
    notes: str = ""


def pairs_of(setting: Setting, millions: float) -> int:
    return max(round(millions * 1e6 * setting.scale), 1)


def sorted_lane(setting: Setting, genome: Genome, pairs: int, kind: str) -> Reads:
    """A sorted file can't be repeated, so it has all of a row's pairs."""
    reads = data.simulated_reads(setting, genome, pairs, suffix=".gz")
    key = f"{reads.key}.sorted.{kind}"
    path = setting.work / "data" / key / f"lane.{kind}"
    command = [*setting.ours.align(genome, reads), "-R", READ_GROUP, "--sort", "-o", path]
    cached(path.parent, lambda _: commands.run(command), fingerprint(setting.ours.path))
    return Reads(key, (path,), pairs, is_aligned=True)


def lane_of(setting: Setting, genome: Genome, row: Row) -> Reads:
    size, library = pairs_of(setting, row.lane), "2x150" if row.reads == "single" else row.reads
    if row.input.startswith("sorted"):
        return sorted_lane(setting, genome, pairs_of(setting, row.millions), row.input.split()[1])
    if row.reads == "bacteria" and setting.bacteria:
        reads = data.given_reads(setting, setting.bacteria)
    elif row.reads in special_reads.LIBRARIES:
        reads = special_reads.simulate(setting, genome, size, row.reads)
    else:
        reads = data.simulated_reads(setting, genome, size, library, ".gz" if "gzip" in row.input else "")
    if row.input == "plain":
        reads = data.head(setting, reads, pairs_of(setting, row.millions))
    convert = {"bgzf": data.as_bgzf, "bam": data.as_bam}.get(row.input)
    return convert(setting, reads) if convert else data.first_mates(reads) if row.reads == "single" else reads


def finishing_options(setting: Setting, genome: Genome, finish: str, folder: Path) -> Command:
    sites = ["--recalibrate", f"--known-sites={data.known_sites(setting, genome)}"] if finish == "recalibrated" else []
    memory = ["--sort-memory", setting.sort_memory] if setting.sort_memory else []
    return ["--markdup", *sites, *memory, "--stats", folder / "out.json"]


@functools.cache
def start_up(program: Program, genome: Genome, pair: Reads) -> float:
    """The whole run for one pair, once the index is in the page cache."""
    return min(commands.run(program.align(genome, pair)).seconds for _ in range(2))


def time_job(setting: Setting, program: Program, genome: Genome, reads: Reads, row: Row) -> Timing:
    parent = setting.disk if row.name == "disk" or (row.finish and setting.disk) else setting.outputs
    with tempfile.TemporaryDirectory(dir=parent or setting.work) as name:
        command, output = [*program.align(genome, reads)], Path(name) / f"out.{row.output}"
        drain: list[Command] = [["dd", "bs=1M", "of=/dev/null"]] if row.output == "pipe" else []
        if row.command:
            command[1] = row.command
        elif row.input == "sorted cram":
            command += ["--cram-reference", genome.fasta]
        if drain:
            command = [program.path, "mem", "-t", program.threads, f"{program.index(genome)}.alx", *reads.files]
        elif row.output:
            command += ["-o", output]
        if row.finish:
            command += [] if reads.is_aligned else ["-R", READ_GROUP]
            command += finishing_options(setting, genome, row.finish, output.parent)
        if row.cores:
            command[:0] = ["taskset", "-c", ",".join(map(str, sorted(os.sched_getaffinity(0))[:row.cores]))]
        os.sync()  # or the run would share the machine with the writing of its input
        with commands.watching_card(setting.card) as card:
            cost = commands.run(command, *drain, timeout=setting.timeout)
        if drain:
            size = int(re.findall(r"^(\d+) bytes", cost.log, re.MULTILINE)[-1])
            limit = commands.run(["dd", "if=/dev/zero", "bs=1M", f"count={(size >> 20) + 1}"], *drain).seconds
            return Timing(cost, card, size, f"the pipe alone carries {reads.size / limit:,.0f} pairs a second")
        phases = json.loads(output.with_suffix(".json").read_text())["seconds"] if row.finish else {}
        notes = [f"{phase} {seconds:.1f} s" for phase, seconds in phases.items() if phase != "total"]
        notes += re.findall(r"[\d.]+ MiB in temporary files", cost.log)
        return Timing(cost, card, output.stat().st_size if row.output else 0, ", ".join(notes))


def median_run(setting: Setting, program: Program, genome: Genome, lane: Reads, copies: int, row: Row) -> Timing:
    folder, reads = setting.work / REPEATED, lane._replace(size=lane.size * copies)
    timings: list[Timing] = []
    for _ in range(setting.repeats):
        if row.input == "piped gzip":
            reads = reads._replace(files=repeat.in_pipes(folder, lane, copies))
        elif copies == 1:
            repeat.clear(folder)
        elif not timings:
            reads = reads._replace(files=repeat.in_files(folder, lane, copies))
        timings.append(time_job(setting, program, genome, reads, row))
    return sorted(timings)[setting.repeats // 2]


def add_row(setting: Setting, table: Table, genome: Genome, row: Row, program: Program,
            peers: dict[str, float]) -> float:
    """Returns the rate after start-up, or 0 when the run was too short to tell."""
    lane = lane_of(setting, genome, row)
    genome = special_reads.as_draft(setting, genome) if row.draft else genome
    program.index(genome)  # on every thread, whatever this row uses
    program = replace(program, threads=min(row.cores or program.threads, program.threads))
    start = start_up(program, genome, data.simulated_reads(setting, genome, 1))
    copies = max(round(pairs_of(setting, row.millions) / lane.size), 1)
    cost, card, size, notes = median_run(setting, program, genome, lane, copies, row)
    pairs, busy = lane.size * copies, [share for _, share in card if share]
    rate = pairs / (cost.seconds - start) if cost.seconds > start else 0
    notes += ", ".join(f"{rate / theirs:.2f} times {name}" for name, theirs in peers.items() if rate and theirs)
    job = f"{row.reads}, {row.command} {row.input} to {row.finish} {row.output or '/dev/null'}"
    table.add(row.name, " ".join(job.split()), f"{program.label} -t {program.threads}", f"{pairs:,}",
              f"{cost.seconds:.2f}", f"{pairs / cost.seconds:,.0f}", f"{start:.2f}",
              f"{rate:,.0f}" if rate else "too short", f"{1e6 * cost.cpu_seconds / pairs:.2f}",
              gibibytes(cost.peak_bytes), gibibytes(max(card)[0]) if busy else "",
              statistics.median_low(busy) if busy else "", gibibytes(size) if size else "", notes)
    return rate


def prepare(setting: Setting, genome: Genome, row: Row) -> None:
    with failing_alone(setting, row.name):
        lane_of(setting, genome, row)
        finishing_options(setting, genome, row.finish, setting.work)


def run(setting: Setting) -> None:
    genome = data.given_genome(setting, setting.fasta) if setting.fasta else data.simulated_genome(setting)
    lacking = {"bacteria": not setting.bacteria, "satellite": not setting.satellites or setting.fasta}
    rows = [row for row in ROWS if not lacking.get(row.reads) and setting.wants(row.name)]
    rows = [row._replace(millions=setting.millions.get(row.name, row.millions)) for row in rows
            if setting.rows or setting.card or "--device cpu" in row.options]
    with ThreadPoolExecutor(4) as pool:  # each step has stretches on one core
        list(pool.map(lambda row: prepare(setting, genome, row), rows))
    if setting.prepare:
        return
    table = Table(f"Speed on {genome.name}", *COLUMNS)
    for row in rows:
        peers: dict[str, float] = {}
        for peer in setting.peer_programs if row.peers else []:
            with failing_alone(setting, f"{row.name} by {peer.name}"):
                peers[peer.name] = add_row(setting, table, genome, row, peer, {})
        with failing_alone(setting, row.name):
            add_row(setting, table, genome, row, setting.ours.with_options(row.options), peers)
    repeat.clear(setting.work / REPEATED)


def records_digest(program: Program, genome: Genome, reads: Reads) -> str:
    return commands.capture(program.align(genome, reads), ["sed", "/^@/d"], ["md5sum"])[:12]


def run_same(setting: Setting) -> None:
    if not setting.card:
        return note("Skipped `same`: it needs a GPU.")
    ways = ("--device cpu", "--device gpu", "--device gpu --seeding cpu", "--device gpu --gpu-memory 7G")
    table = Table("The records' MD5 on each device", "Row", *(f"`{way}`" for way in ways), "Identical")
    jobs = [(folder.name, genome, reads) for folder, genome, reads in data.read_sets(setting)]
    for name in filter(setting.wants, ("2x150", *data.HARD_LIBRARIES, *(["satellite"] if setting.satellites else []))):
        genome = data.simulated_genome(setting)
        jobs.append((name, genome, data.simulated_reads(setting, genome, setting.sample_pairs, name)))
    for name, genome, reads in jobs:
        digests = [records_digest(setting.ours.with_options(way), genome, reads) for way in ways]
        table.add(name, *digests, "yes" if len(set(digests)) == 1 else "NO")
