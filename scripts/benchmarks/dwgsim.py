"""Reads from dwgsim, a simulator that shares nothing with ours."""
import gzip
from pathlib import Path

from .cache import cached
from .commands import run
from .data import MATES, contig_lengths
from .programs import Genome, Reads
from .setting import Setting

LENGTH = 150
# Errors grow along the read, and a base's quality doesn't tell whether it is one.
LIBRARY = f"-1 {LENGTH} -2 {LENGTH} -d 420 -s 80 -e 0.001-0.008 -E 0.002-0.012 -z 1 -o 1".split()


def files(folder: Path) -> tuple[Path, ...]:
    return tuple(folder / f"dwgsim.bwa.read{mate}.fastq.gz" for mate in (1, 2))


def simulate(fasta: Path, folder: Path, pairs: int, options: str) -> None:
    run(["dwgsim", *LIBRARY, "-N", pairs, *options.split(), fasta, folder / "dwgsim"])


def name_for_score(number: int, title: str, contigs: dict[str, int]) -> str:
    """dwgsim's names begin CONTIG_START1_START2, and seven more fields follow. A foreign read's contig is `rand`."""
    contig, *fields = title[1:].rsplit("_", 9)
    places = (f"{contigs[contig]}:{start}" if contig in contigs else "0:0" for start in fields[:2])
    return f"@SIM:{number}:{':'.join(places)}\n"


def graded_reads(setting: Setting, genome: Genome) -> Reads:
    """With dwgsim's own variants, and with names that `score` reads."""
    def make(folder: Path) -> None:
        contigs = {name: number for number, name in enumerate(contig_lengths(genome.fasta))}
        number = 0
        simulate(genome.fasta, folder, setting.sample_pairs, "-y 0.005")
        for source, name in zip(files(folder), MATES):
            with gzip.open(source, "rt") as lines, (folder / name).open("w") as out:
                for number, line in enumerate(lines):
                    out.write(line if number % 4 else name_for_score(number // 4, line, contigs))
            source.unlink()
        (folder / "pairs").write_text(str((number + 1) // 4))

    key = f"{genome.key}.{setting.sample_pairs}.dwgsim"
    folder = cached(setting.work / "data" / key, make)
    return Reads(key, tuple(folder / name for name in MATES), int((folder / "pairs").read_text()))
