"""A donor who is one of a panel's people: the two haplotypes, and where each of their bases lies on the reference."""
import bisect
from pathlib import Path
from typing import Iterator, NamedTuple, Optional

from . import donor
from .commands import capture

LONG_INDEL = 10
LONGEST_SITE = 120  # an indel with its repeat, for reads to span it


class Change(NamedTuple):
    """Without the bases that its alleles share."""
    position: int  # from 0
    reference: str
    allele: str
    genotype: tuple[int, ...]

    @property
    def length(self) -> int:
        return len(self.allele) - len(self.reference)


class Region(NamedTuple):
    contig: str
    start: int
    bases: str
    changes: list[Change]


class Haplotype:
    """Offsets are in its own bases, and positions on the reference."""

    def __init__(self, region: Region, number: int) -> None:
        self.region = region
        self.changes: list[Change] = []
        self.offsets: list[int] = []
        parts, copied, size = [], region.start, 0
        for change in region.changes:
            if change.genotype[number] and change.position >= copied:
                parts += [region.bases[copied - region.start:change.position - region.start], change.allele]
                self.changes.append(change)
                self.offsets.append(size + len(parts[-2]))
                size += len(parts[-2]) + len(change.allele)
                copied = change.position + len(change.reference)
        self.bases = "".join(parts) + region.bases[copied - region.start:]
        self.ends = [change.position + len(change.reference) for change in self.changes]

    def position(self, offset: int) -> int:
        number = bisect.bisect_right(self.offsets, offset) - 1
        if number < 0:
            return self.region.start + offset
        return self.ends[number] + max(0, offset - self.offsets[number] - len(self.changes[number].allele))

    def offset(self, position: int) -> int:
        number = bisect.bisect_right(self.ends, position) - 1
        if number < 0:
            return position - self.region.start
        return self.offsets[number] + len(self.changes[number].allele) + position - self.ends[number]

    def is_in_long_insertion(self, offset: int) -> bool:
        number = bisect.bisect_right(self.offsets, offset) - 1
        return number >= 0 and (offset < self.offsets[number] + len(self.changes[number].allele) and
                                self.changes[number].length >= LONG_INDEL)


def trimmed(position: int, reference: str, allele: str, genotype: tuple[int, ...]) -> Change:
    while reference and allele and reference[0] == allele[0]:
        position, reference, allele = position + 1, reference[1:], allele[1:]
    while reference and allele and reference[-1] == allele[-1]:
        reference, allele = reference[:-1], allele[:-1]
    return Change(position, reference, allele, genotype)


def regions_of(fasta: Path, panel: Path, sample: str, spans: dict[str, range], with_novel: bool) -> list[Region]:
    """Leaves out a contig where the sample lacks a haplotype. `with_novel` adds random variants, as donor.py's."""
    lines = capture(["bcftools", "view", "-s", sample, "-Ou", panel],
                    ["bcftools", "query", "-i", 'GT!="RR"', "-f", r"%CHROM %POS %REF %ALT [%GT]\n"])
    records = [line.split() for line in lines.splitlines()]
    regions = []
    for contig, span in spans.items():
        carried = [record for record in records if record[0] == contig]
        if any("." in record[4] for record in carried):
            continue
        text = capture(["samtools", "faidx", fasta, f"{{{contig}}}:{span.start + 1}-{span.stop}"])
        bases = "".join(text.splitlines()[1:]).upper()
        changes = [trimmed(int(position) - 1, reference, allele, tuple(int(own == str(number)) for own in copies[::2]))
                   for _, position, reference, alleles, copies in carried
                   for number, allele in enumerate(alleles.split(","), 1) if set(allele) <= set("ACGT")]
        if with_novel:
            changes += [trimmed(span.start + novel.offset, novel.reference, novel.allele, novel.genotype)
                        for novel in donor.draw_variants(bases, seed=sample)]
        changes.sort(key=lambda change: (change.position, len(change.reference) > 0))
        regions.append(Region(contig, span.start, bases, changes))
    return regions


def site_of(region: Region, change: Change) -> Optional[range]:
    """For a heterozygous long indel that a read can span: its repeat on the reference, and a base on each side."""
    unit = change.reference + change.allele
    if sum(change.genotype) != 1 or len(unit) < LONG_INDEL or (change.reference and change.allele):
        return None
    start = change.position - region.start
    before, after = region.bases[max(0, start - LONGEST_SITE):start], start + len(change.reference)
    left = next((i for i, base in enumerate(reversed(before)) if base != unit[-1 - i % len(unit)]), LONGEST_SITE)
    right = next((i for i, base in enumerate(region.bases[after:after + LONGEST_SITE]) if base != unit[i % len(unit)]),
                 LONGEST_SITE)
    if left + len(unit) + right > LONGEST_SITE:
        return None
    return range(change.position - left - 1, change.position + len(change.reference) + right + 1)


def long_indel_sites(region: Region) -> Iterator[tuple[range, Change]]:
    """Those with no other indel in their repeat, so that a read has one of two lengths there."""
    indels = [change for change in region.changes if change.length and any(change.genotype)]
    for change in indels:
        site = site_of(region, change)
        if site and sum(other.position in site for other in indels) == 1:
            yield site, change


def write_truth(haplotypes: list[Haplotype], path: Path) -> None:
    def record(region: Region, change: Change) -> tuple[str, int, str, str]:
        anchor = "" if change.reference and change.allele else region.bases[change.position - region.start - 1]
        return region.contig, change.position + 1 - len(anchor), anchor + change.reference, anchor + change.allele

    records = sorted({record(haplotype.region, change) for haplotype in haplotypes for change in haplotype.changes})
    contigs = "".join(f"##contig=<ID={contig}>\n" for contig in sorted({record[0] for record in records}))
    path.write_text(f"##fileformat=VCFv4.2\n{contigs}#CHROM\tPOS\tID\tREF\tALT\tQUAL\tFILTER\tINFO\n" +
                    "".join("{}\t{}\t.\t{}\t{}\t.\t.\t.\n".format(*record) for record in records))
