"""The section `index`: time, memory and size."""
import filecmp
import json
import shutil
import tempfile
from pathlib import Path

from .commands import watching_card
from .data import simulated_genome
from .report import Table, gibibytes
from .setting import Setting

# Our other ways to build, where there is a card. Each must give the default build's bytes.
VARIANTS = {"small-card": "--gpu-memory 14G", "cpu": "--device cpu"}


def figures(folder: Path) -> tuple[int, str, str, str, str]:
    threads, seconds, cpu_seconds, peak_bytes = json.loads((folder / "cost.json").read_text())
    size = sum(path.stat().st_size for path in (folder / "files").iterdir())
    return threads, f"{seconds:.1f}", f"{cpu_seconds:.1f}", gibibytes(peak_bytes), gibibytes(size)


def run(setting: Setting) -> None:
    genome = simulated_genome(setting)
    table = Table(f"Indexing {genome.name}", "Row", "Program", "Threads", "Seconds", "CPU seconds", "RAM, GiB",
                  "Files, GiB", "Card, GiB", "Same bytes")
    if setting.wants("default"):
        for program in setting.programs:
            if program.usage.indexing and not program.given_index:
                if program == setting.ours:  # built afresh, and then kept for the other sections
                    shutil.rmtree(program.index_folder(genome), ignore_errors=True)
                with watching_card(setting.card) as card:
                    folder = program.index(genome).parents[1]
                table.add("default", program.label, *figures(folder), gibibytes(max(card)[0]) if card else "", "")
    for row, options in VARIANTS.items():
        if setting.wants(row) and setting.card:
            program, default = setting.ours.with_options(options), setting.ours.index(genome)
            with tempfile.TemporaryDirectory(dir=setting.work) as name:
                folder = Path(name)
                program.build_index(genome, folder)
                same = filecmp.cmp(f"{default}.alx", folder / "files/ref.alx", shallow=False)
                table.add(row, program.label, *figures(folder), "", "yes" if same else "NO")
