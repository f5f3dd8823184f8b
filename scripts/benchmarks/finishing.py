"""The section `finish`: from an unsorted BAM to a marked file with its QC, beside the other tools' cost for that."""
import shutil
import tempfile
from pathlib import Path

from . import commands, data
from .commands import Command
from .programs import Genome
from .report import Table, gibibytes, note
from .setting import Setting
from .speed import READ_GROUP, finishing_options


def our_steps(setting: Setting, genome: Genome, aligned: Path) -> dict[str, Command]:
    merge = setting.ours.command("merge -t {threads} -x {index}.alx", genome, setting.ours.index(genome))
    return {f"aligner merge: {finish} {kind}": [*merge, aligned, "-o", aligned.with_name(f"out.{kind.lower()}"),
                                                *finishing_options(setting, genome, finish, aligned.parent)]
            for kind in ("BAM", "CRAM") for finish in ("marked", "recalibrated")}


def their_steps(setting: Setting, genome: Genome, aligned: Path, picard: str) -> dict[str, Command]:
    """BAM is compressed at the level nearest to ours."""
    threads = ("-@", setting.threads)
    ordered, marked, report = (aligned.with_name(name) for name in ("sorted.bam", "marked.bam", "report"))
    commands.run(["samtools", "faidx", genome.fasta])
    return {
        "samtools sort": ["samtools", "sort", *threads, "-l", 1, "-o", ordered, aligned],
        "Picard MarkDuplicates": [picard, "MarkDuplicates", f"I={ordered}", f"O={marked}", f"M={report}",
                                  "COMPRESSION_LEVEL=1", "CREATE_INDEX=true", f"TMP_DIR={aligned.parent}"],
        "Picard CollectAlignmentSummaryMetrics": [picard, "CollectAlignmentSummaryMetrics", f"I={marked}",
                                                  f"O={report}", f"R={genome.fasta}"],
        "samtools stats": ["samtools", "stats", *threads, marked],
        "mosdepth": ["mosdepth", "--no-per-base", "-t", setting.threads, report, marked],
        "samtools view -C": ["samtools", "view", *threads, "-C", "-T", genome.fasta, "--write-index",
                             "-o", marked.with_suffix(".cram"), marked],
    }


def find_peers() -> str:
    """Picard's command, or nothing when any of the tools is missing."""
    picard = shutil.which("picard") or shutil.which("PicardCommandLine")
    if picard and shutil.which("samtools") and shutil.which("mosdepth"):
        return picard
    note("Skipped finish-peers: it needs samtools, mosdepth, and picard or PicardCommandLine on PATH.")
    return ""


def run(setting: Setting) -> None:
    """Both sides start from one unsorted BAM, so that aligning doesn't hide the difference."""
    ours, picard = setting.wants("finish-sample"), find_peers() if setting.wants("finish-peers") else ""
    if not ours and not picard:
        return
    genome = data.simulated_genome(setting)
    reads = data.simulated_reads(setting, genome, setting.sample_pairs)
    table = Table(f"From an unsorted BAM of {reads.size:,} pairs on {genome.name}, with QC", "Row", "Step", "Seconds",
                  "CPU seconds", "RAM, GiB")
    with tempfile.TemporaryDirectory(dir=setting.outputs or setting.work) as folder:
        aligned = Path(folder) / "aligned.bam"
        commands.run([*setting.ours.align(genome, reads), "-R", READ_GROUP, "--shard", "1/1", "-o", aligned])
        for row, steps in (("finish-sample", our_steps(setting, genome, aligned) if ours else {}),
                           ("finish-peers", their_steps(setting, genome, aligned, picard) if picard else {})):
            for title, command in steps.items():
                cost = commands.run(command)
                table.add(row, title, f"{cost.seconds:.2f}", f"{cost.cpu_seconds:.2f}", gibibytes(cost.peak_bytes))
