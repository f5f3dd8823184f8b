"""Markdown on stdout. Rows are printed as they are measured, so a run that is cut short keeps what it has."""
import platform
import re
from contextlib import contextmanager
from pathlib import Path
from typing import Iterator

from .setting import Setting


class Table:
    """Prints nothing until it has a row."""

    def __init__(self, title: str, *columns: str) -> None:
        self.start = f"\n### {title}\n\n| {' | '.join(columns)} |\n|{'---|' * len(columns)}\n"

    def add(self, *cells: object) -> None:
        print(f"{self.start}| {' | '.join(map(str, cells))} |", flush=True)
        self.start = ""


def note(text: str) -> None:
    print(f"\n{text}", flush=True)


@contextmanager
def failing_alone(setting: Setting, name: str) -> Iterator[None]:
    try:
        yield
    except Exception as error:
        setting.failed.add(name)
        note(f"{name} failed: {error}\n")


def gibibytes(size: float) -> str:
    return f"{size / 2**30:.2f}"


def heading_of_run(setting: Setting) -> None:
    model = re.search(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text())
    versions = ", ".join(f"{program.name} {program.version}" for program in setting.programs)
    print(f"{setting.card or 'No GPU'}; {model[1] if model else platform.machine()}, {setting.threads} threads. "
          f"{versions}.", flush=True)
