"""The genomes and reads that the sections use, made on first need."""
import gzip
import lzma
import shutil
import struct
from binascii import unhexlify
from pathlib import Path
from typing import IO, Iterator, cast

from .cache import cached, fingerprint
from .commands import NOWHERE, run
from .programs import Genome, Reads
from .report import note
from .setting import Setting

MATES = ("r1.fq", "r2.fq")
# The read length and the error scale.
LIBRARIES = {"2x50": (50, 1), "2x100": (100, 1), "2x150": (150, 1), "2x250": (250, 1), "noisy": (150, 4)}
# All of 2x150. `mkreads` with no arguments describes them.
HARD_LIBRARIES = ("adapter", "foreign", "divergent", "indels", "long-indels", "qualities")
BASES_A_SITE = 200  # 15 million known sites in a human genome


def unpacked(path: Path) -> IO[bytes]:
    if path.suffix == ".xz":
        return lzma.open(path)
    return cast(IO[bytes], gzip.open(path)) if path.suffix == ".gz" else path.open("rb")


def model_genome(setting: Setting) -> Genome:
    name = f"y{setting.megabases}"
    folder = cached(setting.work / "data" / name,
                    lambda folder: run([setting.simulators / "mkgenome", setting.megabases], output=folder / "ref.fa"))
    return Genome(name, name, folder / "ref.fa")


def simulated_genome(setting: Setting) -> Genome:
    """The model, followed by any real sequence, whose contigs are renamed so that none clashes."""
    def join(folder: Path) -> None:
        run([setting.simulators / "mkgenome", setting.megabases], output=folder / "ref.fa")
        with (folder / "ref.fa").open("ab") as target:
            for number, path in enumerate(real, 1):
                with unpacked(path) as source:
                    target.writelines(line.replace(b">", b">real%d_" % number, 1).rstrip() + b"\n" for line in source)

    real = [*setting.join, *([setting.satellites] if setting.satellites else [])]
    if not real:
        return model_genome(setting)
    key = f"human{setting.megabases}-{fingerprint(*real)}"
    return Genome("human", key, cached(setting.work / "data" / key, join) / "ref.fa")


def given_genome(setting: Setting, path: Path) -> Genome:
    """A plain copy in the work folder, so that no tool writes beside the user's file."""
    def copy(folder: Path) -> None:
        with unpacked(path) as source:
            with (folder / "ref.fa").open("wb") as target:
                shutil.copyfileobj(source, target)

    name = path.name.split(".")[0]
    key = f"{name}-{fingerprint(path)}"
    return Genome(name, key, cached(setting.work / "data" / key, copy) / "ref.fa")


def simulated_reads(setting: Setting, genome: Genome, pairs: int, library: str = "2x150", suffix: str = "") -> Reads:
    """`library` is in LIBRARIES or HARD_LIBRARIES, or bisulfite, or satellite: the contigs of --satellites."""
    length, error_scale = LIBRARIES.get(library, LIBRARIES["2x150"])
    options = [str(error_scale), "1", "ordinary" if library in (*LIBRARIES, "satellite") else library]  # 1: the seed
    if library == "satellite" and setting.satellites:
        with unpacked(setting.satellites) as lines:
            options.append(str(sum(line.startswith(b">") for line in lines)))
    key = f"{genome.key}.{pairs}.{library}{suffix}"
    files = tuple(setting.work / "data" / key / f"{name}{suffix}" for name in MATES)
    cached(files[0].parent,
           lambda _: run([setting.simulators / "mkreads", genome.fasta, pairs, length, *files, *options]))
    return Reads(key, files, pairs)


def given_reads(setting: Setting, folder: Path) -> Reads:
    """A plain copy of the folder's r1.fq.gz and r2.fq.gz."""
    key = f"{folder.name}-{fingerprint(*(folder / f'{name}.gz' for name in MATES))}"
    copy = cached(setting.work / "data" / key,
                  lambda copy: [run(["gzip", "-dc", folder / f"{name}.gz"], output=copy / name) for name in MATES])
    with (copy / MATES[0]).open("rb") as lines:
        return Reads(key, tuple(copy / name for name in MATES), sum(1 for _ in lines) // 4)


def first_mates(reads: Reads) -> Reads:
    return Reads(f"{reads.key}.single", reads.files[:1], reads.size)


def head(setting: Setting, reads: Reads, size: int) -> Reads:
    """The first `size` pairs of plain FASTQ."""
    def cut(folder: Path) -> None:
        for path in reads.files:
            run(["head", "-n", 4 * size, path], output=folder / path.name)

    if size >= reads.size:
        return reads
    key = f"{reads.key}.head{size}"
    folder = cached(setting.work / "data" / key, cut)
    return Reads(key, tuple(folder / path.name for path in reads.files), size)


def as_bgzf(setting: Setting, reads: Reads) -> Reads:
    folder = cached(setting.work / "data" / f"{reads.key}.bgzf", lambda folder: [
        run(["bgzip", "-@", setting.threads, "-l", 4, "-c", path], output=folder / path.name) for path in reads.files])
    return Reads(folder.name, tuple(folder / path.name for path in reads.files), reads.size)


def as_bam(setting: Setting, reads: Reads) -> Reads:
    """Unaligned, with the header in a block of its own. The reads' length must be even."""
    def convert(folder: Path) -> None:
        digits, scores = bytes.maketrans(b"ACGTN", b"1248f"), bytes(33) + bytes(range(256 - 33))
        with open(reads.files[0], "rb") as one, open(reads.files[1], "rb") as two, open(folder / "raw", "wb") as out:
            for mates in zip(zip(*[one] * 4), zip(*[two] * 4)):
                for flag, (title, bases, _, qualities) in zip((77, 141), mates):
                    name = title.split()[0][1:] + b"\0"
                    rest = name + unhexlify(bases[:-1].translate(digits)) + qualities[:-1].translate(scores)
                    out.write(struct.pack("<IiiBBHHHIiii", 32 + len(rest), -1, -1, len(name), 0, 4680, 0, flag,
                                          len(bases) - 1, -1, -1, 0) + rest)
        (folder / "header").write_bytes(b"BAM\1" + bytes(8))
        run(["bgzip", "-@", setting.threads, folder / "raw"])
        run(["bgzip", folder / "header"])
        run(["cat", folder / "header.gz", folder / "raw.gz"], output=folder / "reads.bam")

    folder = cached(setting.work / "data" / f"{reads.key}.bam", convert)
    return Reads(folder.name, (folder / "reads.bam",), reads.size, (folder / "header.gz").stat().st_size)


def known_sites(setting: Setting, genome: Genome) -> Path:
    """Evenly spaced. They cost what real ones do, but aren't the reads' variants."""
    sites = r'''BEGIN { print "##fileformat=VCFv4.2\n#CHROM\tPOS\tID\tREF\tALT\tQUAL\tFILTER\tINFO" }
        $1 == "@SQ" { for (at = 1; at <= substr($3, 4) + 0; at += step)
            printf "%s\t%d\t.\tN\tA\t.\t.\t.\n", substr($2, 4), at }'''
    return cached(setting.work / "data" / f"{genome.key}.sites", lambda folder: run(
        setting.ours.align(genome, Reads("none", (NOWHERE,))), ["awk", "-v", f"step={BASES_A_SITE}", sites],
        ["bgzip", "-@", setting.threads], output=folder / "sites.vcf.gz")) / "sites.vcf.gz"


def contig_lengths(fasta: Path) -> dict[str, int]:
    lengths: dict[str, int] = {}
    name = ""
    with fasta.open() as lines:
        for line in lines:
            if line.startswith(">"):
                name = line[1:].split()[0]
            lengths[name] = 0 if line.startswith(">") else lengths[name] + len(line.rstrip())
    return lengths


def read_sets(setting: Setting) -> Iterator[tuple[Path, Genome, Reads]]:
    """Each wanted folder with r1.fq.gz and r2.fq.gz. Its reference is its ref.fa.gz, or else --fasta."""
    for second in sorted(setting.read_sets.glob("*/r2.fq.gz")) if setting.read_sets else []:
        folder, files = second.parent, (second.with_name("r1.fq.gz"), second)
        fasta = folder / "ref.fa.gz" if (folder / "ref.fa.gz").exists() else setting.fasta
        if not setting.wants(folder.name):
            continue
        if fasta:
            genome = given_genome(setting, fasta)
            yield folder, genome, Reads(f"{genome.key}.{folder.name}-{fingerprint(*files)}", files)
        else:
            note(f"Skipped {folder.name}: it has no ref.fa.gz, and there is no --fasta.")
