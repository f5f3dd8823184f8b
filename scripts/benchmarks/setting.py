"""One run's options, and what follows from them."""
import functools
import shutil
from dataclasses import dataclass, field
from pathlib import Path
from typing import Optional

from .commands import BenchmarkError, ask
from .programs import PEERS, Program


@dataclass
class Setting:
    rows: Optional[list[str]]
    millions: dict[str, float]  # of pairs, for the rows that were given a size
    peers: Optional[list[str]]
    peer_index: Optional[Path]
    work: Path
    megabases: int
    join: list[Path]
    satellites: Optional[Path]
    bacteria: Optional[Path]
    scale: float
    pairs: int
    sample_pairs: int
    fasta: Optional[Path]
    read_sets: Optional[Path]
    region_bases: int
    sort_memory: Optional[str]
    outputs: Optional[Path]
    disk: Optional[Path]
    repeats: int
    timeout: Optional[float]
    prepare: bool
    threads: int
    aligner: Path
    simulators: Path
    offered_rows: set[str] = field(default_factory=set)
    failed: set[str] = field(default_factory=set)

    def wants(self, row: str) -> bool:
        self.offered_rows.add(row)
        return self.rows is None or row in self.rows

    @property
    def ours(self) -> Program:
        return Program("aligner", self.aligner, self.threads, self.work)

    @functools.cached_property
    def peer_programs(self) -> list[Program]:
        paths = {name: shutil.which(name) for name in PEERS if self.peers is None or name in self.peers}
        if self.peers and not all(paths.values()):
            raise BenchmarkError(f"not on PATH: {', '.join(name for name, path in paths.items() if not path)}")
        return [Program(name, Path(path), self.threads, self.work, self.peer_index)
                for name, path in paths.items() if path]

    @property
    def programs(self) -> list[Program]:
        return [self.ours, *self.peer_programs]

    @functools.cached_property
    def card(self) -> Optional[str]:
        """The first GPU's name, or None."""
        listing = ask("nvidia-smi", "-L") or ""
        return listing.removeprefix("GPU 0: ").split(" (UUID")[0] if listing.startswith("GPU 0: ") else None
