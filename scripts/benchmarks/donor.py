"""A diploid donor with known SNPs and indels, over the middle of a reference's longest contig."""
import random
from pathlib import Path
from typing import Iterator, NamedTuple, Union

from .commands import BenchmarkError, capture
from .data import contig_lengths

SITE_SPACING = 850  # about a human's: one SNP in 1,000 bases and one indel in 5,700
INDEL_SHARE = 0.15
LONGEST_INDEL = 50
INDEL_WEIGHTS = [1 / length for length in range(1, LONGEST_INDEL + 1)]  # more long ones than a human has
MARGIN = 1000  # at the region's ends, where coverage falls
GENOTYPES = ((1, 1), (0, 1), (1, 0))


class Variant(NamedTuple):
    offset: int  # in the region
    reference: str
    allele: str
    genotype: tuple[int, int]


def draw_alleles(bases: str, offset: int, rng: random.Random) -> tuple[str, str]:
    base = bases[offset]
    if rng.random() >= INDEL_SHARE:
        return base, rng.choice("ACGT".replace(base, ""))
    (length,) = rng.choices(range(1, LONGEST_INDEL + 1), INDEL_WEIGHTS)
    following = bases[offset:offset + 1 + length]
    deletion, duplication = (following, base), (base, following)
    return rng.choice([deletion, deletion, duplication, (base, base + "".join(rng.choices("ACGT", k=length)))])


def draw_variants(bases: str, seed: Union[int, str] = 1) -> Iterator[Variant]:
    rng = random.Random(seed)
    offset = MARGIN
    while offset < len(bases) - MARGIN - LONGEST_INDEL:
        variant = Variant(offset, *draw_alleles(bases, offset, rng), rng.choice(GENOTYPES))
        if set(variant.reference + variant.allele) <= set("ACGT"):
            yield variant
        offset += len(variant.reference) + 1 + int(rng.expovariate(1 / SITE_SPACING))


def haplotype(bases: str, variants: list[Variant], number: int) -> str:
    parts, copied = [], 0
    for variant in variants:
        if variant.genotype[number]:
            parts += [bases[copied:variant.offset], variant.allele]
            copied = variant.offset + len(variant.reference)
    return "".join(parts) + bases[copied:]


def write(fasta: Path, size: int, folder: Path) -> int:
    """Writes haplotypes.fa, truth.vcf and confident.bed. Returns the region's bases that are not N."""
    contig, length = max(contig_lengths(fasta).items(), key=lambda item: item[1])
    if not 4 * MARGIN <= size <= length:
        raise BenchmarkError(f"--region-bases must be from {4 * MARGIN} to {length}, the longest contig's length")
    start = (length - size) // 2
    region = capture(["samtools", "faidx", fasta, f"{{{contig}}}:{start + 1}-{start + size}"])
    bases = "".join(region.splitlines()[1:]).upper()
    variants = list(draw_variants(bases))
    (folder / "haplotypes.fa").write_text("".join(f">h{i}\n{haplotype(bases, variants, i)}\n" for i in (0, 1)))
    (folder / "confident.bed").write_text(f"{contig}\t{start + MARGIN // 2}\t{start + size - MARGIN // 2}\n")
    lines = [f"##fileformat=VCFv4.2\n##contig=<ID={contig}>\n#CHROM\tPOS\tID\tREF\tALT\tQUAL\tFILTER\tINFO\n",
             *(f"{contig}\t{start + variant.offset + 1}\t.\t{variant.reference}\t{variant.allele}\t.\t.\t.\n"
               for variant in variants)]
    (folder / "truth.vcf").write_text("".join(lines))
    return len(bases) - bases.count("N")
