"""Inputs made to reach particular paths of the aligner."""
import random
import re

from .sequences import Read, make_pair, mutate, random_dna, reverse_complement, sample_pairs, substitute

ADAPTER = "AGATCGGAAGAGCACACGTCTGAACTCCAGTCACATCTCGTATGCCGTCTTCTGCTTG"
STRANDS = ("+", "-")

# With these, a mate that `seedless` made can be found by rescue alone.
RESCUE_ONLY = ("--insert", "100,800", "--no-reseed")


def on_strand(bases, strand):
    return bases if strand == "+" else reverse_complement(bases)


def unlike(bases):
    """Differs from `bases` at every position, so that no chance match moves a clip."""
    return substitute(bases, *range(len(bases)))


def seedless(bases):
    """A mismatch in every 15 bases, and none in the 7 at either end: too few matches in a row for a seed."""
    count = max((len(bases) - 1) // 15, 1) + 1
    return substitute(bases, *(7 + (len(bases) - 15) * number // (count - 1) for number in range(count)))


def edited(contig, start, cigar):
    """The bases that align at `start` with a CIGAR of M, I and D."""
    bases = ""
    for length, kind in re.findall(r"(\d+)(\D)", cigar):
        end = start + int(length)
        bases += {"M": contig[start:end], "I": random_dna(int(length), start), "D": ""}[kind]
        start = start if kind == "I" else end
    return bases


def beside_anchor(name, contig, start, bases, strand):
    """A pair whose read 2 is `bases`, which belong at `start` on `strand`, and whose read 1 is exact and faces it."""
    if strand == "+":
        return Read(name, reverse_complement(contig[start + 350:start + 450])), Read(name, bases)
    return Read(name, contig[start - 250:start - 150]), Read(name, reverse_complement(bases))


def repeat_rich_genome():
    """About 300 kb, with repeat families of several ages, tandem repeats, a duplication, gaps and tiny contigs."""
    rng = random.Random(11)
    families = [(random_dna(300, 12), 0.08), (random_dna(300, 13), 0.01), (random_dna(1200, 14), 0.03)]
    contigs = {}
    for name in ("chr1", "chr2", "chr3"):
        parts = []
        for _ in range(60):
            consensus, divergence = rng.choice(families)
            parts += [random_dna(rng.randint(100, 1500), rng.random()),
                      on_strand(mutate(consensus, rng, divergence, divergence / 10), rng.choice(STRANDS)),
                      random_dna(rng.choice((1, 2, 3, 5, 30)), rng.random()) * rng.randint(0, 25)]
        contigs[name] = "".join(parts)
    contigs["copy"] = contigs["chr1"][5000:15000]
    contigs["satellite"] = mutate(random_dna(171, 15) * 100, rng, 0.01) + "ATTCC" * 1000 + "G" * 2000
    contigs["gapped"] = random_dna(2000, 16) + "N" * 300 + random_dna(500, 17) + "RYN" + random_dna(2000, 18)
    contigs["short"], contigs["tiny"] = random_dna(200, 19), "A"
    return contigs


def spoil(pair, other, rng):
    """Gives one pair in three a fault that libraries have. `other` is a pair from elsewhere."""
    first, second = (read.bases for read in pair)
    cut = len(first) * 3 // 5
    faults = [
        (first, other[1].bases),
        (first[:cut] + other[0].bases[:len(first) - cut], second),
        (first[:cut] + first[cut + rng.randint(1, 50):], second),
        (first, seedless(second) if len(second) > 20 else second),
        (mutate(first, rng, 0.07), mutate(second, rng, 0.07)),
        ((first[:cut] + ADAPTER)[:len(first)], (reverse_complement(first[:cut]) + ADAPTER)[:len(first)]),
        (first, rng.choice(("", "A", "N" * 80, "G" * 100, random_dna(100, rng.random())))),
        (first[:cut] + "N" + first[cut + 1:], second),
    ]
    reads = rng.choice(faults) if rng.random() < 1 / 3 else (first, second)
    return tuple(Read(pair[0].name, bases, "".join(rng.choices("FFFFF:,", k=len(bases)))) for bases in reads)


def mixed_pairs(contigs, count, lengths=(30, 36, 50, 76, 100, 101, 150, 150, 151, 250), seed=21):
    """Pairs of mixed lengths, with every kind of fault, and with names that differ."""
    rng = random.Random(seed)
    share = count // len(lengths) + 1
    pairs = [pair for length in lengths
             for pair in sample_pairs(contigs, share, rng.random(), length, max(400, length + 100), 50, 0.01, 0.002)]
    rng.shuffle(pairs)
    spoilt = (spoil(pair, rng.choice(pairs), rng) for pair in pairs[:count])
    return [tuple(read._replace(name=f"p{number}") for read in pair) for number, pair in enumerate(spoilt)]


def ordinary_pairs(contig, count, insert=350, spread=30, seed=31):
    """Exact pairs that give the insert model something to go on."""
    rng = random.Random(seed)
    starts = (rng.randrange(len(contig) - 2 * insert) for _ in range(count))
    return [make_pair(f"ordinary{number}", contig[start:start + round(rng.gauss(insert, spread))])
            for number, start in enumerate(starts)]
