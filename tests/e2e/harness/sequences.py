"""Made-up genomes and reads, and their files. Everything random is seeded, and positions count from 0."""
import gzip
import random
from pathlib import Path
from typing import NamedTuple, Optional

COMPLEMENT = str.maketrans("ACGTRYKMBVDH", "TGCAYRMKVBHD")
NEXT_BASE = str.maketrans("ACGT", "CGTA")


class Read(NamedTuple):
    name: str
    bases: str
    qualities: Optional[str] = None  # None: all high

    @property
    def quality_text(self):
        return "I" * len(self.bases) if self.qualities is None else self.qualities


def random_dna(length, seed):
    return "".join(random.Random(seed).choices("ACGT", k=length))


def reverse_complement(bases):
    return bases.translate(COMPLEMENT)[::-1]


def substitute(bases, *positions):
    """`bases` with another base at each position."""
    letters = list(bases)
    for position in positions:
        letters[position] = letters[position].translate(NEXT_BASE)
    return "".join(letters)


def mutate(bases, rng, substitutions=0.01, indels=0.0, longest_indel=3):
    """`bases` with changes at the given rates a base."""
    letters, position = [], 0
    while position < len(bases):
        draw = rng.random()
        if draw < indels / 2:
            position += rng.randint(1, longest_indel)
        elif draw < indels:
            letters += rng.choices("ACGT", k=rng.randint(1, longest_indel))
        else:
            base = bases[position]
            letters.append(rng.choice("ACGT".replace(base, "")) if draw < indels + substitutions else base)
            position += 1
    return "".join(letters)


def make_pair(name, fragment, length=100):
    """The two reads of an inward-facing library. Read 1 is the fragment's start."""
    return Read(name, fragment[:length]), Read(name, reverse_complement(fragment)[:length])


def sample_pairs(contigs, count, seed, length=100, insert=350, spread=30, substitutions=0.01, indels=0.0):
    """Inward-facing pairs from both strands of {name: bases}, each named NUMBER:CONTIG:START:END of its fragment."""
    rng = random.Random(seed)
    names = list(contigs)
    pairs = []
    for number, contig in enumerate(rng.choices(names, [len(contigs[name]) for name in names], k=count)):
        size = min(max(length, round(rng.gauss(insert, spread))), len(contigs[contig]))
        start = rng.randint(0, len(contigs[contig]) - size)
        fragment = contigs[contig][start:start + size]
        if rng.random() < 0.5:
            fragment = reverse_complement(fragment)
        pair = make_pair(f"{number}:{contig}:{start}:{start + size}", fragment, length)
        pairs.append(tuple(Read(read.name, mutate(read.bases, rng, substitutions, indels)[:length]) for read in pair))
    return pairs


def fasta_text(contigs, width=60):
    lines = []
    for name, bases in contigs.items():
        lines += [f">{name}", *(bases[start:start + width] for start in range(0, len(bases), width))]
    return "".join(line + "\n" for line in lines)


def fastq_text(reads):
    return "".join(f"@{read.name}\n{read.bases}\n+\n{read.quality_text}\n" for read in reads)


def write_fasta(path, contigs):
    path.write_text(fasta_text(contigs))
    return path


def write_fastq(path, reads):
    path.write_text(fastq_text(reads))
    return path


def write_pairs(folder, pairs):
    """Writes r1.fq and r2.fq, and returns their paths."""
    return tuple(write_fastq(folder / f"r{mate + 1}.fq", [pair[mate] for pair in pairs]) for mate in (0, 1))


def read_text(path):
    data = Path(path).read_bytes()
    return (gzip.decompress(data) if data.startswith(b"\x1f\x8b") else data).decode()


def read_fasta(path):
    entries = (entry.partition("\n") for entry in ("\n" + read_text(path)).split("\n>")[1:])
    return {title.split()[0]: bases.replace("\n", "").upper() for title, _, bases in entries}


def read_fastq(path):
    """Of a file with four lines a read."""
    lines = read_text(path).splitlines()
    return [Read(lines[i][1:].split()[0], lines[i + 1], lines[i + 3]) for i in range(0, len(lines), 4)]
