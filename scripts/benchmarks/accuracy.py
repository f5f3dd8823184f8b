"""The section `accuracy`: simulated reads, graded against where they came from."""
import shutil
from typing import NamedTuple

from . import commands, data, dwgsim, plot
from .programs import Genome, Program, Reads
from .report import Table, note
from .setting import Setting

ROWS = (*data.LIBRARIES, *data.HARD_LIBRARIES, "satellite", "single", "dwgsim")
PLOTTED_ROW = "2x150"
ABLATED_ROWS = ("2x50", "2x150", "noisy")
ABLATIONS = ("--no-qgroups", "--no-reseed", "--no-rescue", "--no-deep-dp")
COLUMNS = ("Row", "Program", "correct %", "exact %", "q10 %", "wrong (a million)", "q30 %", "wrong (a million)")


class Grade(NamedTuple):
    figures: dict[str, str]
    curve: list[plot.Point]

    @property
    def cells(self) -> list[str]:
        levels = ("{q10%}", "{q10_wrong} ({q10_wrong_ppm})", "{q30%}", "{q30_wrong} ({q30_wrong_ppm})")
        return [cell.format_map(self.figures) for cell in ("{correct%}", "{exact%}", *levels)]


def grade(setting: Setting, program: Program, genome: Genome, reads: Reads) -> Grade:
    folder = program.result(f"{reads.key}.score", lambda folder: commands.run(
        program.align(genome, reads), [setting.simulators / "score", reads.size, "--curve"], output=folder / "score"))
    summary, *lines = (folder / "score").read_text().splitlines()
    figures = dict(field.split("=") for field in summary.split())
    counts = ([int(number) for number in line.split()] for line in lines)
    return Grade(figures, [plot.Point(mapq, 100 * placed / int(figures["reads"]), 1e6 * wrong / placed)
                           for mapq, placed, wrong in counts])


def library(setting: Setting, genome: Genome, row: str) -> Reads:
    if row == "dwgsim":
        return dwgsim.graded_reads(setting, genome)
    if row == "single":
        return data.first_mates(library(setting, genome, "2x150"))
    return data.simulated_reads(setting, genome, setting.sample_pairs, row)


def compare_with_peers(setting: Setting, genome: Genome) -> None:
    table = Table(f"Accuracy on {genome.name}, {setting.sample_pairs:,} pairs a row", *COLUMNS)
    curves = {}
    for row in filter(setting.wants, ROWS):
        if row == "dwgsim" and not shutil.which("dwgsim"):
            note("Skipped the row dwgsim: it is not on PATH.")
            continue
        if row == "satellite" and not (setting.satellites and genome == data.simulated_genome(setting)):
            note(f"Skipped the row satellite: {genome.name} has no --satellites.")
            continue
        reads = library(setting, genome, row)
        for program in setting.programs:
            result = grade(setting, program, genome, reads)
            table.add(row, program.label, *result.cells)
            if row == PLOTTED_ROW:
                curves[program.name] = result.curve
    if curves:
        path = setting.work / f"mapq-{genome.name}.svg"
        path.write_text(plot.draw(f"{genome.name}, {setting.sample_pairs:,} pairs of {PLOTTED_ROW}", curves))
        note(f"![Wrong against placed reads, by MAPQ]({path.name})")


def ablate(setting: Setting, genome: Genome) -> None:
    table = Table(f"What each stage adds on {genome.name}", *COLUMNS)
    for row in ABLATED_ROWS:
        for options in ("", *ABLATIONS):
            program = setting.ours.with_options(options)
            table.add(row, program.label, *grade(setting, program, genome, library(setting, genome, row)).cells)


def run(setting: Setting) -> None:
    genomes = [data.simulated_genome(setting), *([data.given_genome(setting, setting.fasta)] if setting.fasta else [])]
    for genome in genomes:
        compare_with_peers(setting, genome)
        if setting.wants("ablations"):
            ablate(setting, genome)
