"""The section `bisulfite`: accuracy and rate on converted reads, beside the peers that can align them."""
from dataclasses import replace

from . import accuracy, data, speed
from .programs import BISULFITE_USAGES
from .report import Table, note
from .setting import Setting

# Each row's options. The library is directional in both, which --non-directional has to find out.
ROWS = {"directional": "", "non-directional": "--non-directional"}


def run(setting: Setting) -> None:
    rows = [row for row in ROWS if setting.wants(row)]
    if not rows:
        return
    genome = data.simulated_genome(setting)
    reads = data.simulated_reads(setting, genome, setting.pairs, "bisulfite")
    sample = speed.sample(setting, reads)
    ours, *peers = (replace(program, bisulfite=True) for program in setting.programs
                    if program.name in BISULFITE_USAGES)
    if not peers:
        note("No peer for bisulfite reads: that needs minibwa.")
    jobs = [*(("directional", peer) for peer in peers), *((row, ours.with_options(ROWS[row])) for row in rows)]

    table = Table(f"Bisulfite accuracy on {genome.name}, {sample.size:,} pairs of 2x150", *accuracy.COLUMNS)
    for row, program in jobs:
        table.add(row, program.label, *accuracy.grade(setting, program, genome, sample).cells)

    table = Table(f"Bisulfite speed on {genome.name}", *speed.COLUMNS)
    timings: dict[str, speed.Timing] = {}
    for row, program in jobs:
        job = speed.Row(row, "bisulfite")
        timing = speed.time_job(setting, program, genome, sample if program in peers else reads, job)
        speed.add_row(table, job, program, timing, {} if program in peers else timings)
        if program in peers:
            timings[program.name] = timing
