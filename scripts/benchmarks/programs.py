"""The aligner and its peers, behind one interface."""
import json
import re
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Callable, NamedTuple, Optional

from .cache import cached, fingerprint
from .commands import Command, ask, run


class Genome(NamedTuple):
    name: str  # for people
    key: str  # for the cache
    fasta: Path


class Reads(NamedTuple):
    key: str
    files: tuple[Path, ...]
    size: int = 0  # pairs, or single reads; 0 when unknown
    header: int = 0  # bytes before a BAM file's records
    is_aligned: bool = False  # one file of pairs


class Usage(NamedTuple):
    """A program's arguments. One with no `indexing` builds its index in memory in every run."""

    version: str
    indexing: str
    aligning: str


BWA = Usage("", "index -p {index} {fasta}", "mem -t {threads} {index}")
PEERS = {
    "bwa": BWA,
    "minibwa": Usage("version", "index -t {threads} {fasta} {index}", "map -t {threads} {index}"),
    "bwa-mem2": BWA._replace(version="version"),
    "strobealign": Usage("--version", "", "-t {threads} {fasta}"),
}
OURS = Usage("--version", "index -t {threads} {fasta} -o {index}.alx", "{command} -t {threads} -x {index}.alx")
BISULFITE_USAGES = {
    "aligner": OURS._replace(indexing="index --bisulfite -t {threads} {fasta} -o {index}.alxb",
                             aligning="{command} --bisulfite -t {threads} -x {index}.alxb"),
    "minibwa": PEERS["minibwa"]._replace(indexing="index --meth -t {threads} {fasta} {index}",
                                         aligning="map --meth -t {threads} {index}"),
}


@dataclass(frozen=True)
class Program:
    name: str
    path: Path
    threads: int
    work: Path
    given_index: Optional[Path] = None
    options: tuple[str, ...] = ()
    bisulfite: bool = False

    @property
    def usage(self) -> Usage:
        return BISULFITE_USAGES[self.name] if self.bisulfite else PEERS.get(self.name, OURS)

    @property
    def label(self) -> str:
        return " ".join((self.name, *self.options))

    @property
    def version(self) -> str:
        found = re.search(r"\d+\.\d+[\w.-]*$", ask(str(self.path), *self.usage.version.split()) or "", re.MULTILINE)
        return found[0] if found else "of unknown version"

    def with_options(self, options: str) -> "Program":
        return replace(self, options=(*self.options, *options.split()))

    def command(self, template: str, genome: Genome, index: Path, **values: str) -> Command:
        words = (word.format(threads=self.threads, fasta=genome.fasta, index=index, **values)
                 for word in template.split())
        return [self.path, *words, *self.options]

    def build_index(self, genome: Genome, folder: Path) -> None:
        """Leaves the index, and nothing else, in `folder`/files, and what it took in cost.json."""
        (folder / "files").mkdir()
        cost = run(self.command(self.usage.indexing, genome, folder / "files/ref"))
        (folder / "cost.json").write_text(json.dumps([self.threads, *cost[:3]]))

    def index_folder(self, genome: Genome) -> Path:
        return self.work / "indexes" / f"{genome.key}.{self.name}{'.bisulfite' if self.bisulfite else ''}"

    def index(self, genome: Genome) -> Path:
        """The prefix of an index, which is built again only when the program has changed."""
        folder, plain = self.index_folder(genome), replace(self, options=())
        if self.usage.indexing and not self.given_index:
            cached(folder, lambda _: plain.build_index(genome, folder), fingerprint(self.path))
        return self.given_index or folder / "files/ref"

    def align(self, genome: Genome, reads: Reads) -> Command:
        """The command that writes SAM to stdout."""
        command = "pair" if len(reads.files) == 2 or reads.header or reads.is_aligned else "single"
        return [*self.command(self.usage.aligning, genome, self.index(genome), command=command), *reads.files]

    def result(self, job: str, make: Callable[[Path], object]) -> Path:
        """The folder that `make` fills. A peer's is kept for later runs, and ours is always made afresh."""
        folder = self.work / "results" / f"{job}.{self.name}"
        if self.name not in PEERS:
            (folder / "done").unlink(missing_ok=True)
        return cached(folder, make, fingerprint(self.path))
