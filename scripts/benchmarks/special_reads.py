"""Libraries for the section `speed` that mkreads doesn't make. They are timed and not graded, so they are plain."""
import functools
import mmap
import random
from contextlib import ExitStack
from pathlib import Path
from typing import Callable, Iterator

from . import short_reads
from .cache import cached
from .data import MATES
from .programs import Genome, Reads
from .setting import Setting

LENGTH = 150
AMPLICONS, AMPLICON_LENGTH = 20, 220
MATE_PAIR_INSERT = 8000
DRAFT_CONTIG_LINES = 50  # of the FASTA: some 3,000 bases
Text = Callable[[int], str]  # gives so many bases from a random place
Library = Callable[[Text, random.Random], Iterator[tuple[str, ...]]]


def reverse(bases: str) -> str:
    return bases.translate(short_reads.COMPLEMENT)[::-1]


def random_stretch(text: mmap.mmap, rng: random.Random, length: int) -> str:
    while True:
        at = rng.randrange(len(text))
        bases = text[at:at + 2 * length].replace(b"\n", b"")[:length].upper()
        if len(bases) == length and not bases.translate(None, b"ACGT"):
            return rng.choice((bases.decode(), reverse(bases.decode())))


def mutated(bases: str, rng: random.Random, share: float = 0.005) -> str:
    at = int(rng.expovariate(share))
    while at < len(bases):
        bases = short_reads.substituted(bases, at, rng)
        at += 1 + int(rng.expovariate(share / (1 - share / 2)))
    return bases


def ends(fragment: str) -> tuple[str, str]:
    return fragment[:LENGTH], reverse(fragment[-LENGTH:])


def very_short(text: Text, rng: random.Random) -> Iterator[tuple[str, ...]]:
    while True:
        yield (mutated(text(rng.randint(30, 36)), rng),)


def distant(text: Text, rng: random.Random) -> Iterator[tuple[str, ...]]:
    while True:
        yield ends(mutated(text(round(rng.gauss(450, 50))), rng, 0.15))


def mate_pairs(text: Text, rng: random.Random) -> Iterator[tuple[str, ...]]:
    """They face outwards."""
    while True:
        yield tuple(mutated(reverse(end), rng) for end in ends(text(round(rng.gauss(MATE_PAIR_INSERT, 500)))))


def crispr(text: Text, rng: random.Random) -> Iterator[tuple[str, ...]]:
    """Half of the molecules lack up to 30 bases at the cut, in the middle."""
    amplicons, cut = [text(AMPLICON_LENGTH) for _ in range(AMPLICONS)], AMPLICON_LENGTH // 2
    while True:
        amplicon, lost = rng.choice(amplicons), rng.choice((0, rng.randint(1, 30)))
        yield tuple(mutated(end, rng) for end in ends(amplicon[:cut - lost // 2] + amplicon[cut + (lost + 1) // 2:]))


def ancient(text: Text, rng: random.Random) -> Iterator[tuple[str, ...]]:
    while True:
        yield (short_reads.damaged(text(50), short_reads.LIBRARIES["ancient"], rng),)


def ancient_foreign(_: Text, rng: random.Random) -> Iterator[tuple[str, ...]]:
    while True:
        yield ("".join(rng.choices("ACGT", k=50)),)


def small_rna(text: Text, rng: random.Random) -> Iterator[tuple[str, ...]]:
    while True:
        yield ((mutated(text(rng.randint(18, 30)), rng, 0.01) + short_reads.ADAPTER)[:50],)


LIBRARIES: dict[str, Library] = {
    "very-short": very_short, "distant": distant, "mate-pairs": mate_pairs, "crispr": crispr, "ancient": ancient,
    "ancient-foreign": ancient_foreign, "small-rna": small_rna}


def simulate(setting: Setting, genome: Genome, size: int, library: str) -> Reads:
    def write(folder: Path) -> None:
        rng = random.Random(1)
        with ExitStack() as stack:
            fasta = stack.enter_context(genome.fasta.open("rb"))
            text = stack.enter_context(mmap.mmap(fasta.fileno(), 0, access=mmap.ACCESS_READ))
            files = [stack.enter_context((folder / name).open("w")) for name in MATES]
            fragments = LIBRARIES[library](functools.partial(random_stretch, text, rng), rng)
            for number, mates in zip(range(size), fragments):
                for file, bases in zip(files, mates):
                    file.write(f"@{number}\n{bases}\n+\n{'F' * len(bases)}\n")

    folder = cached(setting.work / "data" / f"{genome.key}.{size}.{library}", write)
    return Reads(folder.name, tuple(folder / name for name in MATES if (folder / name).stat().st_size), size)


def as_draft(setting: Setting, genome: Genome) -> Genome:
    """The genome in short contigs, as an assembly of short reads has it."""
    def cut(folder: Path) -> None:
        with genome.fasta.open("rb") as source, (folder / "ref.fa").open("wb") as target:
            for number, line in enumerate(line for line in source if not line.startswith(b">")):
                target.write(line if number % DRAFT_CONTIG_LINES else b">contig%d\n%s" % (number, line))

    key = f"{genome.key}.draft"
    return Genome(genome.name, key, cached(setting.work / "data" / key, cut) / "ref.fa")
