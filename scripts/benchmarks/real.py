"""The section `real`: reads with no known truth, held against bwa mem."""
from pathlib import Path

import concord

from . import commands, data
from .programs import Genome, Program, Reads
from .report import Table, note
from .setting import Setting


def alignments(program: Program, genome: Genome, reads: Reads) -> Path:
    return program.result(f"{reads.key}.sam",
                          lambda folder: commands.run(program.align(genome, reads), output=folder / "sam")) / "sam"


def run(setting: Setting) -> None:
    bwa = next((program for program in setting.peer_programs if program.name == "bwa"), None)
    if not setting.read_sets or not bwa:
        return note("Skipped `real`: it needs --read-sets, and bwa among the peers.")
    table = Table("Real reads", "Row", "Reads", "Program", "Agree with bwa %", "Mapped %", "Proper %", "MAPQ 30+ %")
    for folder, genome, reads in list(data.read_sets(setting)):
        standard = alignments(bwa, genome, reads)
        for program in setting.programs:
            result = concord.compare(standard, alignments(program, genome, reads))
            table.add(folder.name, f"{result.reads:,}", program.label, "" if program is bwa else f"{result.agree:.3f}",
                      *(f"{result.ours[share]:.2f}" for share in concord.SHARES))
