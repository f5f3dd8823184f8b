"""The section `variants`: what bcftools calls from each program's alignments, against a truth set."""
import shutil
from pathlib import Path
from typing import NamedTuple

from . import commands, data, donor, dwgsim
from .cache import cached, fingerprint
from .programs import Genome, Program, Reads
from .report import Table, note
from .setting import Setting

COVERAGE = 30
MIN_QUALITY = 20


class Allele(NamedTuple):
    contig: str
    position: str
    reference: str
    alternative: str

    @property
    def is_snp(self) -> bool:
        return len(self.reference) == len(self.alternative)


class Sample(NamedTuple):
    name: str
    genome: Genome
    reads: Reads
    truth: Path
    confident: Path


def alleles(vcf: Path, sample: Sample) -> set[Allele]:
    """One allele a line, and indels leftmost, so that equal variants are written alike."""
    lines = commands.capture(["bcftools", "norm", "-f", sample.genome.fasta, "-m", "-any", "-Ou", vcf],
                             ["bcftools", "query", "-T", sample.confident, "-f", r"%CHROM %POS %REF %ALT\n"])
    return {Allele(*line.upper().split()) for line in lines.splitlines()}


def call(program: Program, sample: Sample) -> Path:
    def make(folder: Path) -> None:
        bam = folder / "sorted.bam"
        commands.run(program.align(sample.genome, sample.reads), ["samtools", "sort", "-l", 1, "-o", bam])
        commands.run(["bcftools", "mpileup", "-f", sample.genome.fasta, "-T", sample.confident, "-Ou", bam],
                     ["bcftools", "call", "-mv", "-Ou"], ["bcftools", "view", "-i", f"QUAL>={MIN_QUALITY}"],
                     output=folder / "calls.vcf")

    return program.result(f"{sample.reads.key}.calls-{fingerprint(sample.confident)}", make) / "calls.vcf"


def simulated_sample(setting: Setting, genome: Genome) -> Sample:
    def make(folder: Path) -> None:
        bases = donor.write(genome.fasta, setting.region_bases, folder)
        dwgsim.simulate(folder / "haplotypes.fa", folder, bases * COVERAGE // (2 * dwgsim.LENGTH), "-r 0 -y 0 -H")

    key = f"{genome.key}.donor{setting.region_bases}"
    folder = cached(setting.work / "data" / key, make)
    return Sample("donor", genome, Reads(key, dwgsim.files(folder)), folder / "truth.vcf", folder / "confident.bed")


def samples(setting: Setting) -> list[Sample]:
    found = [Sample(folder.name, genome, reads, folder / "truth.vcf.gz", folder / "confident.bed")
             for folder, genome, reads in data.read_sets(setting) if (folder / "truth.vcf.gz").exists()]
    if not setting.wants("donor"):
        return found
    if not setting.fasta or not shutil.which("dwgsim"):
        note("Skipped the row donor: it needs --fasta, and dwgsim on PATH.")
        return found
    return [*found, simulated_sample(setting, data.given_genome(setting, setting.fasta))]


def run(setting: Setting) -> None:
    if not shutil.which("samtools") or not shutil.which("bcftools"):
        return note("Skipped `variants`: it needs samtools and bcftools on PATH.")
    table = Table(f"Variant calls by bcftools, QUAL {MIN_QUALITY} or more", "Row", "Program",
                  *(f"{kind} {outcome}" for kind in ("SNPs", "Indels") for outcome in ("found", "missed", "false")))
    for sample in samples(setting):
        truth = alleles(sample.truth, sample)
        for program in setting.programs:
            calls = alleles(call(program, sample), sample)
            outcomes = (truth & calls, truth - calls, calls - truth)
            table.add(sample.name, program.label, *(sum(allele.is_snp == snps for allele in outcome)
                                                    for snps in (True, False) for outcome in outcomes))
