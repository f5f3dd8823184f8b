"""The section `short`: the presets for ancient DNA and small RNA, beside bwa aln as their users run it."""
import mmap
import random
from collections import Counter
from pathlib import Path
from typing import Iterator, NamedTuple, Optional

from . import data
from .cache import cached
from .commands import run
from .programs import Genome, Program, Reads
from .report import Table, note
from .setting import Setting

ALN_OPTIONS = ("-n", "0.01", "-o", "2", "-l", "16500")
MOST_FRAGMENTS = 3000  # of each kind: bwa aln is slow
CONFIDENT_MAPQ = 25
ADAPTER = "TGGAATTCTCGGGTGCCAAGGAACTCCAGTCACATCACG"
COMPLEMENT = str.maketrans("ACGT", "TGCA")
KINDS = ("reference", "snp", "indel", "foreign")
COLUMNS = ("Row", "Program", "Correct %", f"at MAPQ {CONFIDENT_MAPQ} %", "Misplaced at it", "Reference allele %",
           "Indel reads at it %", "Foreign reads mapped", "at it", "Reads/s")


class Library(NamedTuple):
    lengths: range
    damage: float  # the share of C's that are deaminated at a molecule's very end
    cycles: Optional[int]  # None: mates were merged, so the read is the molecule


LIBRARIES = {"ancient": Library(range(30, 71), 0.4, None), "small-rna": Library(range(18, 31), 0, 50)}


def substituted(bases: str, at: int, rng: random.Random) -> str:
    return bases[:at] + rng.choice("ACGT".replace(bases[at], "")) + bases[at + 1:]


def damaged(bases: str, library: Library, rng: random.Random) -> str:
    """C to T from the 5' end and G to A from the 3' end, falling off inwards, and one other difference in 100 bases."""
    letters = list(bases)
    for at, base in enumerate(bases):
        depth = at if base == "C" else len(bases) - 1 - at
        if base in "CG" and rng.random() < library.damage * (0.6**depth + 0.04):
            letters[at] = "T" if base == "C" else "A"
        if rng.random() < 0.01:
            letters[at] = substituted(base, 0, rng)
    return "".join(letters)


def molecules(fasta: Path, library: Library, count: int) -> Iterator[tuple[str, str]]:
    """Names and bases. Each fragment comes as it is, with a SNP, with an indel, and shuffled in pieces of three, which
    keeps its composition. A name holds the kind and the origin."""
    rng = random.Random(1)
    with fasta.open("rb") as file, mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as text:
        contigs = contig_offsets(text)
        while count:
            offset, length = rng.randrange(len(text)), rng.choice(library.lengths)
            bases = text[offset:offset + 2 * length].replace(b"\n", b"").decode().upper()[:length]
            name, start, width = next((contig for contig in reversed(contigs) if contig[1] <= offset), ("", 0, 0))
            if not name or len(bases) < length or set(bases) - set("ACGT"):
                continue
            count -= 1
            at, size, seed = rng.randrange(6, length - 8), rng.choice((1, 1, 2)), rng.random()
            pieces = [bases[i:i + 3] for i in range(0, length, 3)]
            variants = (bases, substituted(bases, rng.randrange(length), rng),
                        bases[:at] + rng.choice(("", bases[at:at + size] * 2)) + bases[at + size:],
                        "".join(rng.sample(pieces, len(pieces))))
            for kind, variant in zip(KINDS, variants):
                twin = random.Random(seed)  # the alleles get the same strand, and nearly the same damage
                strand = variant.translate(COMPLEMENT)[::-1] if twin.random() < 0.5 else variant
                position = offset - start - (offset - start) // width
                yield f"{count}|{kind}|{position}|{name}", damaged(strand, library, twin)


def contig_offsets(text: mmap.mmap) -> list[tuple[str, int, int]]:
    """Each contig's name, the offset of its bases, and the bytes in a line of them."""
    contigs = []
    title = text.find(b">", 0)
    while title >= 0:
        start = text.find(b"\n", title) + 1
        contigs.append((text[title + 1:start].split()[0].decode(), start, text.find(b"\n", start) + 1 - start))
        title = text.find(b">", start)
    return contigs


def simulate(setting: Setting, genome: Genome, row: str, count: int) -> Path:
    """A folder with raw.fq, and with trimmed.fq for bwa, which gets its adapters removed without a fault."""
    def write(folder: Path) -> None:
        with (folder / "raw.fq").open("w") as raw, (folder / "trimmed.fq").open("w") as trimmed:
            for name, bases in molecules(genome.fasta, library, count):
                for file, read in ((raw, (bases + ADAPTER)[:library.cycles or len(bases)]), (trimmed, bases)):
                    file.write(f"@{name}\n{read}\n+\n{'F' * len(read)}\n")

    library = LIBRARIES[row]
    return cached(setting.work / "data" / f"{genome.key}.{count}.{row}", write)


def grade(sam: Path, count: int) -> list[str]:
    mapped: Counter[str] = Counter()
    correct: Counter[str] = Counter()
    confident: Counter[tuple[str, bool]] = Counter()
    with sam.open() as lines:
        for name, flag, contig, position, mapq in (line.split("\t")[:5] for line in lines if line[0] != "@"):
            _, kind, origin, home = name.split("|", 3)
            if not int(flag) & 0x904:
                right = kind != "foreign" and contig == home and abs(int(position) - 1 - int(origin)) <= 5
                mapped[kind] += 1
                correct[kind] += right
                confident[kind, right] += int(mapq) >= CONFIDENT_MAPQ
    alleles = confident["reference", True] + confident["snp", True]
    return [f"{50 * (correct['reference'] + correct['snp']) / count:.2f}", f"{50 * alleles / count:.2f}",
            str(sum(confident[kind, False] for kind in KINDS[:3])),
            f"{100 * confident['reference', True] / max(1, alleles):.2f}",
            f"{100 * confident['indel', True] / count:.2f}",
            str(mapped["foreign"]), str(confident["foreign", False])]


def bwa_aln(bwa: Program, genome: Genome, reads: Path, sam: Path) -> float:
    """Returns the seconds."""
    index, hits = bwa.index(genome), sam.with_suffix(".sai")
    return (run([bwa.path, "aln", "-t", bwa.threads, *ALN_OPTIONS, index, reads], output=hits).seconds +
            run([bwa.path, "samse", index, hits, reads], output=sam).seconds)


def run_section(setting: Setting) -> None:
    rows = [row for row in LIBRARIES if setting.wants(row)]
    if not rows:
        return
    genome = data.given_genome(setting, setting.fasta) if setting.fasta else data.simulated_genome(setting)
    count = min(MOST_FRAGMENTS, setting.sample_pairs)
    peers = [program for program in setting.peer_programs if program.name == "bwa"]
    if not peers:
        note("No peer for short reads: that needs bwa.")
    table = Table(f"Short reads on {genome.name}, {count:,} of each kind", *COLUMNS)
    for row in rows:
        folder = simulate(setting, genome, row, count)
        ours, sam = setting.ours.with_options(f"--preset {row}"), folder / "out.sam"
        seconds = run(ours.align(genome, Reads(row, (folder / "raw.fq",))), output=sam).seconds
        table.add(row, ours.label, *grade(sam, count), f"{len(KINDS) * count / seconds:,.0f}")
        for bwa in peers:
            seconds = bwa_aln(bwa, genome, folder / "trimmed.fq", sam)
            table.add(row, "bwa aln", *grade(sam, count), f"{len(KINDS) * count / seconds:,.0f}")
