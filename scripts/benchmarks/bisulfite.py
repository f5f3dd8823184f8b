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
    sample = data.simulated_reads(setting, genome, setting.sample_pairs, "bisulfite")
    ours, *peers = (replace(program, bisulfite=True) for program in setting.programs
                    if program.name in BISULFITE_USAGES)
    if not peers:
        note("No peer for bisulfite reads: that needs minibwa.")
    jobs = [*(("directional", peer) for peer in peers), *((row, ours.with_options(ROWS[row])) for row in rows)]

    table = Table(f"Bisulfite accuracy on {genome.name}, {sample.size:,} pairs of 2x150", *accuracy.COLUMNS)
    for row, program in jobs:
        table.add(row, program.label, *accuracy.grade(setting, program, genome, sample).cells)

    table = Table(f"Bisulfite speed on {genome.name}", *speed.COLUMNS)
    rates: dict[str, float] = {}
    for row, program in jobs:
        millions = (setting.sample_pairs if program in peers else setting.pairs) / 1e6
        job = speed.Row(row, millions, "bisulfite", lane=millions)
        rate = speed.add_row(replace(setting, scale=1), table, genome, job, program, rates)
        if program in peers:
            rates[program.name] = rate
