"""The genomes and reads that the sections use, made on first need."""
import gzip
import lzma
import shutil
import sys
from itertools import islice, takewhile
from pathlib import Path
from typing import IO, Iterator, TextIO, cast

from .cache import cached, fingerprint
from .commands import run
from .programs import Genome, Reads
from .report import note
from .setting import Setting

MATES = ("r1.fq", "r2.fq")
# The read length and the error scale.
LIBRARIES = {"2x50": (50, 1), "2x100": (100, 1), "2x150": (150, 1), "2x250": (250, 1), "noisy": (150, 4)}
# All of 2x150. `mkreads` with no arguments describes them.
HARD_LIBRARIES = ("adapter", "foreign", "divergent", "indels", "long-indels", "qualities")


def unpacked(path: Path) -> IO[bytes]:
    if path.suffix == ".xz":
        return lzma.open(path)
    return cast(IO[bytes], gzip.open(path)) if path.suffix == ".gz" else path.open("rb")


def model_genome(setting: Setting) -> Genome:
    name = f"y{setting.megabases}"
    folder = cached(setting.work / "data" / name,
                    lambda folder: run([setting.simulators / "mkgenome", setting.megabases], output=folder / "ref.fa"))
    return Genome(name, name, folder / "ref.fa")


def simulated_genome(setting: Setting) -> Genome:
    """The model, followed by any real sequence, whose contigs are renamed so that none clashes."""
    def join(folder: Path) -> None:
        run([setting.simulators / "mkgenome", setting.megabases], output=folder / "ref.fa")
        with (folder / "ref.fa").open("ab") as target:
            for number, path in enumerate(real, 1):
                with unpacked(path) as source:
                    target.writelines(line.replace(b">", b">real%d_" % number, 1).rstrip() + b"\n" for line in source)

    real = [*setting.join, *([setting.satellites] if setting.satellites else [])]
    if not real:
        return model_genome(setting)
    key = f"human{setting.megabases}-{fingerprint(*real)}"
    return Genome("human", key, cached(setting.work / "data" / key, join) / "ref.fa")


def given_genome(setting: Setting, path: Path) -> Genome:
    """A plain copy in the work folder, so that no tool writes beside the user's file."""
    def copy(folder: Path) -> None:
        with unpacked(path) as source:
            with (folder / "ref.fa").open("wb") as target:
                shutil.copyfileobj(source, target)

    name = path.name.split(".")[0]
    key = f"{name}-{fingerprint(path)}"
    return Genome(name, key, cached(setting.work / "data" / key, copy) / "ref.fa")


def simulated_reads(setting: Setting, genome: Genome, pairs: int, library: str = "2x150") -> Reads:
    """`library` is in LIBRARIES or HARD_LIBRARIES, or bisulfite, or satellite: the contigs of --satellites."""
    length, error_scale = LIBRARIES.get(library, LIBRARIES["2x150"])
    options = [str(error_scale), "1", "ordinary" if library in (*LIBRARIES, "satellite") else library]  # 1: the seed
    if library == "satellite" and setting.satellites:
        with unpacked(setting.satellites) as lines:
            options.append(str(sum(line.startswith(b">") for line in lines)))
    key = f"{genome.key}.{pairs}.{library}"
    folder = cached(setting.work / "data" / key, lambda folder: run(
        [setting.simulators / "mkreads", genome.fasta, pairs, length, *(folder / name for name in MATES), *options]))
    return Reads(key, tuple(folder / name for name in MATES), pairs)


def first_mates(reads: Reads) -> Reads:
    return Reads(f"{reads.key}.single", reads.files[:1], reads.size)


def head(setting: Setting, reads: Reads, size: int) -> Reads:
    """The first `size` pairs of plain FASTQ."""
    def cut(folder: Path) -> None:
        for path in reads.files:
            run(["head", "-n", 4 * size, path], output=folder / path.name)

    if size >= reads.size:
        return reads
    key = f"{reads.key}.head{size}"
    folder = cached(setting.work / "data" / key, cut)
    return Reads(key, tuple(folder / path.name for path in reads.files), size)


def compressed(setting: Setting, reads: Reads, kind: str) -> Reads:
    """`kind` is gzip or bgzf."""
    def compress(folder: Path) -> None:
        script = Path(__file__).with_name("compress.py")
        for path in reads.files:
            run([sys.executable, script, kind, path], output=folder / f"{path.name}.gz")

    key = f"{reads.key}.{kind}"
    folder = cached(setting.work / "data" / key, compress)
    return Reads(key, tuple(folder / f"{path.name}.gz" for path in reads.files), reads.size)


def repeated(setting: Setting, reads: Reads, copies: int) -> Reads:
    def join(folder: Path) -> None:
        for path in reads.files:
            run(["cat", *[path] * copies], output=folder / path.name)

    if copies == 1:
        return reads
    key = f"{reads.key}.times{copies}"
    folder = cached(setting.work / "data" / key, join)
    return Reads(key, tuple(folder / path.name for path in reads.files), reads.size * copies)


def simulated_compressed_reads(setting: Setting, genome: Genome, pairs: int, kind: str) -> Reads:
    """2x150, compressed through pipes, as 100 million plain pairs take 70 GB."""
    def simulate(folder: Path) -> None:
        script = Path(__file__).with_name("compress.py")
        run(["bash", "-ec", f'exec 3> >("$1" "$2" {kind} /dev/stdin >"$3"); first=$!; '
             f'exec 4> >("$1" "$2" {kind} /dev/stdin >"$4" 3>&-); second=$!; '
             '"${@:5}" /dev/fd/3 /dev/fd/4; exec 3>&- 4>&-; wait $first; wait $second', "simulate",
             sys.executable, script, *(folder / f"{name}.gz" for name in MATES),
             setting.simulators / "mkreads", genome.fasta, pairs, 150])

    key = f"{genome.key}.{pairs}.2x150.piped.{kind}"
    folder = cached(setting.work / "data" / key, simulate)
    return Reads(key, tuple(folder / f"{name}.gz" for name in MATES), pairs)


def satellite_genome(setting: Setting, genome: Genome) -> Genome:
    """The satellite arrays of a simulated genome's first chromosome, and a quarter as much poly-G."""
    def first_contig(fasta: TextIO) -> Iterator[str]:
        fasta.seek(0)
        return takewhile(lambda line: not line.startswith(">"), islice(fasta, 1, None))

    def cut(folder: Path) -> None:
        with genome.fasta.open() as fasta, (folder / "ref.fa").open("w") as out:
            lines = sum(1 for _ in first_contig(fasta))
            start, size = lines * 2 // 5, lines * 22 // 1000  # where mkgenome puts them
            arrays = "".join(islice(first_contig(fasta), start, start + size))
            # A small genome gets more poly-G, as mkreads takes no less than 30 kb.
            out.write(f">satellite\n{arrays}>poly_g\n{'G' * max(len(arrays) // 4, 30_000 - len(arrays) // 2)}\n")

    key = f"{genome.key}.satellite"
    return Genome(key, key, cached(setting.work / "data" / key, cut) / "ref.fa")


def contig_lengths(fasta: Path) -> dict[str, int]:
    lengths: dict[str, int] = {}
    name = ""
    with fasta.open() as lines:
        for line in lines:
            if line.startswith(">"):
                name = line[1:].split()[0]
            lengths[name] = 0 if line.startswith(">") else lengths[name] + len(line.rstrip())
    return lengths


def read_sets(setting: Setting) -> Iterator[tuple[Path, Genome, Reads]]:
    """Each wanted folder with r1.fq.gz and r2.fq.gz. Its reference is its ref.fa.gz, or else --fasta."""
    for first in sorted(setting.read_sets.glob("*/r1.fq.gz")) if setting.read_sets else []:
        folder, files = first.parent, (first, first.with_name("r2.fq.gz"))
        fasta = folder / "ref.fa.gz" if (folder / "ref.fa.gz").exists() else setting.fasta
        if not setting.wants(folder.name):
            continue
        if fasta:
            genome = given_genome(setting, fasta)
            yield folder, genome, Reads(f"{genome.key}.{folder.name}-{fingerprint(*files)}", files)
        else:
            note(f"Skipped {folder.name}: it has no ref.fa.gz, and there is no --fasta.")
