"""The section `split`: reads of which only parts align, each part graded against where it came from."""
import mmap
import random
import re
from collections import Counter
from pathlib import Path
from typing import Iterator, NamedTuple

from . import data
from .cache import cached
from .commands import run
from .programs import Genome, Reads
from .report import Table
from .setting import Setting
from .short_reads import COMPLEMENT, contig_offsets, substituted

ROWS = ("breakpoints", "hic", "clipped")
HIC_OPTIONS = {"aligner": "--preset hic", "bwa": "-5SP", "bwa-mem2": "-5SP", "minibwa": "--hic"}
MOST_FRAGMENTS = 50_000
LENGTH = 150
SHORTEST_PART = 30  # that reaches -T
ERROR_RATE = 0.005
PRIMER = ("CTGTCACGCGTATTAGCCGATACGGTCCATAGTACGCTTAGCAACGTGGATCCGAATCGT"
          "ACTAGTCGCAGTTACGGATATCGCGTAACCGTATGACTCGATTCGAGCTAGTCCGATAACG")
MAPQ_BANDS = ((0, 0), (1, 9), (10, 19), (20, 29), (30, 39), (40, 59), (60, 60))


class Part(NamedTuple):
    contig: str
    start: int
    bases: str  # as the fragment has them


class Sampler:
    def __init__(self, text: mmap.mmap) -> None:
        self.text, self.contigs, self.rng = text, contig_offsets(text), random.Random(1)

    def part(self, length: int) -> Part:
        """From a random place and strand."""
        while True:
            offset = self.rng.randrange(self.contigs[0][1], len(self.text))
            bases = self.text[offset:offset + 2 * length].replace(b"\n", b"").decode().upper()[:length]
            name, start, width = next(contig for contig in reversed(self.contigs) if contig[1] <= offset)
            if len(bases) == length and not set(bases) - set("ACGT"):
                return Part(name, offset - start - (offset - start) // width,
                            self.rng.choice((bases, bases.translate(COMPLEMENT)[::-1])))

    def sequenced(self, bases: str) -> str:
        for at in range(len(bases)):
            if self.rng.random() < ERROR_RATE:
                bases = substituted(bases, at, self.rng)
        return bases

    def fragment(self, row: str) -> tuple[list[Part], list[str]]:
        """Its parts from the genome, and its reads."""
        if row == "clipped":
            part = self.part(self.rng.randint(SHORTEST_PART, 70))
            rest = PRIMER[:LENGTH - len(part.bases)]
            return [part], [self.rng.choice((rest + part.bases, part.bases + rest))]
        length = self.rng.randint(250, 500) if row == "hic" else LENGTH
        cut = self.rng.randint(SHORTEST_PART, length - SHORTEST_PART)
        parts = [self.part(cut), self.part(length - cut)]
        bases = parts[0].bases + parts[1].bases
        return parts, [bases[:LENGTH], bases.translate(COMPLEMENT)[::-1][:LENGTH]] if row == "hic" else [bases]


def simulate(setting: Setting, genome: Genome, row: str, count: int) -> Reads:
    """A read's name holds each part's start, length and contig."""
    def write(_: Path) -> None:
        with genome.fasta.open("rb") as file, mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as text:
            sampler, records = Sampler(text), []
            for number in range(count):
                parts, reads = sampler.fragment(row)
                name = "|".join([str(number), *(f"{part.start},{len(part.bases)},{part.contig}" for part in parts)])
                records.append([f"@{name}\n{sampler.sequenced(read)}\n+\n{'F' * len(read)}\n" for read in reads])
        for path, texts in zip(files, zip(*records)):
            path.write_text("".join(texts))

    key = f"{genome.key}.{count}.{row}"
    files = tuple(setting.work / "data" / key / name for name in data.MATES[:2 if row == "hic" else 1])
    cached(files[0].parent, write)
    return Reads(key, files, count)


def graded_records(sam: Path) -> Iterator[tuple[int, bool]]:
    """Each primary or supplementary record's MAPQ, and whether its middle lies in one of its fragment's parts."""
    with sam.open() as lines:
        for name, flag, contig, position, mapq, cigar in (line.split("\t")[:6] for line in lines if line[0] != "@"):
            if not int(flag) & 0x104:
                middle = int(position) + sum(map(int, re.findall(r"(\d+)[MD]", cigar))) // 2
                parts = (part.split(",", 2) for part in name.split("|")[1:])
                yield int(mapq), any(home == contig and 0 <= middle - int(start) <= int(length)
                                     for start, length, home in parts)


def run_section(setting: Setting) -> None:
    genome = data.given_genome(setting, setting.fasta) if setting.fasta else data.simulated_genome(setting)
    count = min(MOST_FRAGMENTS, setting.sample_pairs)
    table = Table(f"Split and clipped reads on {genome.name}, {count:,} fragments a row", "Row", "Program",
                  "Right parts", "at MAPQ 20", "wrong", "at MAPQ 30", "wrong at 30")
    totals: dict[str, Counter[tuple[int, bool]]] = {}
    for row in filter(setting.wants, ROWS):
        reads = simulate(setting, genome, row, count)
        for program in setting.programs:
            program = program.with_options(HIC_OPTIONS.get(program.name, "") if row == "hic" else "")
            folder = program.result(f"{reads.key}.sam", lambda to: run(program.align(genome, reads), output=to / "sam"))
            counts = Counter(graded_records(folder / "sam"))
            totals.setdefault(program.name, Counter()).update(counts)
            cells = [sum(counts[mapq, right] for mapq in range(least, 61))
                     for least, right in ((0, True), (20, True), (20, False), (30, True), (30, False))]
            table.add(row, program.label, *cells)
    table = Table("Wrong parts by MAPQ, over those rows", "Row", "Program", "Parts", "Wrong", "Wrong %")
    for least, most in MAPQ_BANDS:
        for name, counts in totals.items():
            right, wrong = (sum(counts[mapq, kind] for mapq in range(least, most + 1)) for kind in (True, False))
            table.add(f"{least} to {most}", name, right + wrong, wrong, f"{100 * wrong / max(1, right + wrong):.3f}")
