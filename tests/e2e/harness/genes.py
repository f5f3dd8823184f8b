"""RNA-seq libraries from mkrna, and annotations read in the plainest way."""
import re
from pathlib import Path
from typing import NamedTuple

from .program import Reference, run, simulator, with_device
from .sequences import random_dna, read_fasta, write_fasta


class Transcript(NamedTuple):
    name: str
    gene: str
    contig: str
    strand: str
    exons: list  # of (start, end), as slices of the contig, in its order

    @property
    def introns(self):
        return [(self.contig, before[1], after[0]) for before, after in zip(self.exons, self.exons[1:])]


def read_gtf(path):
    transcripts = {}
    for contig, _, kind, start, end, _, strand, _, rest in (line.split("\t") for line in path.read_text().splitlines()):
        if kind == "exon":
            gene, name = re.match(r'gene_id "(.*?)"; transcript_id "(.*?)"', rest).groups()
            transcript = transcripts.setdefault(name, Transcript(name, gene, contig, strand, []))
            transcript.exons.append((int(start) - 1, int(end)))
            transcript.exons.sort()
    return list(transcripts.values())


def stretches(start, cigar, kinds):
    """The slices of the contig that operations of those kinds cover."""
    found = []
    for length, kind in re.findall(r"(\d+)([MDN=X])", cigar):
        found += [(start, start + int(length))] * (kind in kinds)
        start += int(length)
    return found


class Library(NamedTuple):
    """Pairs of 2x75 from crowded genes, some of which overlap or have pseudogenes."""

    reference: Reference
    files: tuple
    genes: Path

    @classmethod
    def simulate(cls, folder, pairs):
        contigs = {"chr1": random_dna(250_000, 1), "chr2": random_dna(150_000, 2)}
        files, genes, copies = (folder / "r1.fq", folder / "r2.fq"), folder / "genes.gtf", folder / "copies.fa"
        simulator("mkrna", write_fasta(folder / "ref.fa", contigs), pairs, 75, *files, genes, 90, 1, copies)
        return cls(Reference.build(folder, {**contigs, **read_fasta(copies)}), files, genes)

    def run(self, *arguments, command="pair", files=None, **options):
        return run(command, "-x", self.reference.path, "--preset", "rna", *(files or self.files),
                   *with_device(arguments), **options)
