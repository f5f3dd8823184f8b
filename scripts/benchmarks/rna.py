"""The section `rna`: spliced alignment of mkrna's reads. Ours are raw, and the peers get them with the adapters cut."""
import json
import math
import shutil
from pathlib import Path
from typing import Callable, NamedTuple

from . import data
from .cache import cached, fingerprint
from .commands import Command, Cost, capture, run
from .programs import Genome, Reads
from .report import Table, gibibytes, note
from .setting import Setting

LENGTHS = {"rna-100": 100, "rna-150": 150, "rna-pseudogenes": 100}
GRADES = {"locus%": "Locus %", "spliced%": "Spliced %", "false_ppm": "False a million", "unique%": "Unique %",
          "wrong_ppm": "Wrong a million", "precision%": "New: precision %", "recall%": "New: recall %"}
OUTPUTS = {"BAM": "", "Sorted, with every output": "--sort --stats {0}.json --gene-counts {0}.counts --junctions "
                                                   "{0}.junctions --transcriptome {0}.transcripts.bam"}
# As nf-core/rnaseq runs it, and with the unmapped reads, which the grader counts.
STAR_OPTIONS = ("--twopassMode Basic --outFilterMultimapNmax 20 --alignSJDBoverhangMin 1 --outSAMstrandField "
                "intronMotif --outSAMunmapped Within --outStd SAM").split()
TRIM = r'''NR % 4 == 2 { sub(/AGATCGGAAG.*|AGA(T(C(G(G(AA?)?)?)?)?)?$/, ""); kept = length($0) }
    { print NR % 4 ? $0 : substr($0, 1, kept) }'''
SPLICE_SITES = r'''$3 == "transcript" { end = 0 } $3 == "exon" {
    if (end) print $1 "\t" ($7 == "+" ? end : $5) - 1 "\t" ($7 == "+" ? $4 : start) - 1 "\t" $7
    start = $4; end = $5 }'''


class Library(NamedTuple):
    genome: Genome
    reads: Reads
    genes: Path


def simulate(setting: Setting, genome: Genome, pairs: int, length: int, suffix: str = "") -> Library:
    """The genes follow from the genome alone, so all its libraries have the same."""
    key = f"{genome.key}.{pairs}.rna{length}{suffix}"
    folder = setting.work / "data" / key
    files, genes = tuple(folder / f"{name}{suffix}" for name in data.MATES), folder / f"genes.gtf{suffix}"
    cached(folder, lambda _: run([setting.simulators / "mkrna", genome.fasta, pairs, length, *files, genes, 0, 1,
                                  folder / "pseudogenes.fa"]))
    return Library(genome, Reads(key, files, pairs), genes)


def with_pseudogenes(setting: Setting, library: Library) -> Library:
    key = f"{library.genome.key}.pseudogenes"
    folder = cached(setting.work / "data" / key, lambda folder: run(
        ["cat", library.genome.fasta, library.genes.with_name("pseudogenes.fa")], output=folder / "ref.fa"))
    return library._replace(genome=Genome(library.genome.name, key, folder / "ref.fa"))


def trimmed(setting: Setting, reads: Reads) -> list[Path]:
    folder = cached(setting.work / "data" / f"{reads.key}.trimmed",
                    lambda folder: [run(["awk", TRIM, path], output=folder / path.name) for path in reads.files])
    return [folder / path.name for path in reads.files]


def our_command(setting: Setting, library: Library) -> Command:
    return [*setting.ours.align(library.genome, library.reads), "--preset", "rna", "--genes", library.genes]


def star_command(setting: Setting, library: Library, scratch: Path) -> Command:
    key_length = min(14, int(math.log2(library.genome.fasta.stat().st_size) / 2 - 1))  # its manual's rule
    index = cached(setting.work / "indexes" / f"{library.genome.key}.STAR", lambda folder: run([
        "STAR", "--runMode", "genomeGenerate", "--runThreadN", setting.threads, "--genomeDir", folder,
        "--genomeFastaFiles", library.genome.fasta, "--sjdbGTFfile", library.genes, "--genomeSAindexNbases", key_length,
        "--outFileNamePrefix", f"{folder}/"]))
    return ["STAR", "--runThreadN", setting.threads, "--genomeDir", index, "--outFileNamePrefix", f"{scratch}/",
            *STAR_OPTIONS, "--readFilesIn", *trimmed(setting, library.reads)]


def hisat2_command(setting: Setting, library: Library, scratch: Path) -> Command:
    index = cached(setting.work / "indexes" / f"{library.genome.key}.hisat2",
                   lambda folder: run(["hisat2-build", "-p", setting.threads, library.genome.fasta, folder / "ref"]))
    run(["awk", SPLICE_SITES, library.genes], ["sort", "-u"], output=scratch / "sites")
    first, second = trimmed(setting, library.reads)
    return ["hisat2", "-p", setting.threads, "-x", index / "ref", "--known-splicesite-infile", scratch / "sites",
            "-1", first, "-2", second]


PEERS: dict[str, Callable[[Setting, Library, Path], Command]] = {"STAR": star_command, "hisat2": hisat2_command}


def cost_cells(cost: Cost, pairs: int) -> list[str]:
    return [f"{pairs / cost.seconds:,.0f}", f"{cost.cpu_seconds:.1f}", gibibytes(cost.peak_bytes)]


def measure(setting: Setting, library: Library, command: Command, folder: Path) -> list[str]:
    cost = run(command, output=folder / "sam")
    summary = capture(["cat", folder / "sam"], [setting.simulators / "score_rna", library.reads.size, library.genes])
    (folder / "sam").unlink()
    grades = dict(word.split("=") for word in summary.split())
    return [*(grades[name] for name in GRADES), *cost_cells(cost, library.reads.size)]


def peer_cells(setting: Setting, library: Library, name: str, path: Path) -> list[str]:
    """They are kept for later runs."""
    def make(folder: Path) -> None:
        cells = measure(setting, library, PEERS[name](setting, library, folder), folder)
        (folder / "cells").write_text(json.dumps(cells))

    job = f"{library.genome.key}.{library.reads.key}.{setting.threads}.{name}"
    return list(json.loads((cached(setting.work / "results" / job, make, fingerprint(path)) / "cells").read_text()))


def run_section(setting: Setting) -> None:
    genome = data.given_genome(setting, setting.fasta) if setting.fasta else data.simulated_genome(setting)
    peers = {name: shutil.which(name) for name in PEERS if setting.peers is None or name in setting.peers}
    for name in (name for name, path in peers.items() if not path):
        note(f"Skipped {name}: it is not on PATH.")
    scratch = (setting.outputs or setting.work) / "rna-outputs"
    scratch.mkdir(parents=True, exist_ok=True)
    costs = ("Pairs/s", "CPU seconds", "Peak GiB")
    table = Table(f"RNA-seq on {genome.name}, {setting.sample_pairs:,} pairs, with start-up", "Row", "Program",
                  *GRADES.values(), *costs)
    for row in filter(setting.wants, LENGTHS):
        library = simulate(setting, genome, setting.sample_pairs, LENGTHS[row])
        library = with_pseudogenes(setting, library) if row == "rna-pseudogenes" else library
        table.add(row, "aligner", *measure(setting, library, our_command(setting, library), scratch))
        for name, path in peers.items():
            if path:
                table.add(row, name, *peer_cells(setting, library, name, Path(path)))
    table = Table(f"RNA-seq from gzip on {genome.name}, {setting.pairs:,} pairs of 2x100, with start-up", "Row",
                  "Output", *costs)
    for output, options in OUTPUTS.items() if setting.wants("rna-files") else ():
        command = our_command(setting, simulate(setting, genome, setting.pairs, 100, ".gz"))
        words = [word.format(scratch / "s") for word in options.split()]
        table.add("rna-files", output, *cost_cells(run([*command, *words, "-o", scratch / "s.bam"]), setting.pairs))
    shutil.rmtree(scratch)
