#!/usr/bin/env python3
"""Measures the aligner beside the peers that are on PATH, and prints Markdown. docs/benchmarks.md gives the method."""
import argparse
import os
import sys
from pathlib import Path

from benchmarks import (accuracy, bisulfite, finishing, haplotypes, indexing, kernels, programs, real, report, rna,
                        short_reads, speed, split_reads, variants)
from benchmarks.commands import BenchmarkError
from benchmarks.setting import Setting

SECTIONS = {
    "index": indexing.run,
    "speed": speed.run,
    "finish": finishing.run,
    "same": speed.run_same,
    "profile": kernels.run,
    "accuracy": accuracy.run,
    "split": split_reads.run_section,
    "real": real.run,
    "variants": variants.run,
    "haplotypes": haplotypes.run,
    "bisulfite": bisulfite.run,
    "short": short_reads.run_section,
    "rna": rna.run_section,
}
PEERS = [*programs.PEERS, *rna.PEERS]


def count(text: str) -> int:
    """Takes 2e7 too."""
    if not 1 <= float(text) < 1e12:
        raise ValueError(text)
    return int(float(text))


def names(text: str) -> list[str]:
    return [] if text == "none" else text.split(",")


def existing(text: str) -> Path:
    if not os.path.exists(text):
        raise argparse.ArgumentTypeError(f"{text} does not exist")
    return Path(text).resolve()


def parse_arguments() -> tuple[list[str], Setting]:
    build = Path(__file__).resolve().parents[1] / "build"
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("sections", nargs="*", metavar="SECTION", help=f"any of {', '.join(SECTIONS)} [all]")
    add("--rows", type=names, metavar="A,B=N",
        help="only these rows, by the names in the tables' first column; N is a speed row's pairs at --scale 1")
    add("--peers", type=names, metavar="A,B", help=f"none, or any of {', '.join(PEERS)} [those on PATH]")
    add("--peer-index", type=Path, metavar="PREFIX", help="the peers' index of the genome, if it is built already")
    add("--work", type=Path, default=build / "benchmark", metavar="FOLDER",
        help="keeps generated data, indexes, the peers' results and the plots [build/benchmark]")
    add("--megabases", type=count, default=100, metavar="N", help="the simulated genome's size [100]")
    add("--join", type=existing, action="append", default=[], metavar="FILE",
        help="real FASTA to add to the simulated genome, which is then called human; may be repeated")
    add("--satellites", type=existing, metavar="FILE", help="joined likewise, and the source of the row satellite")
    add("--bacteria", type=existing, metavar="FOLDER", help="r1.fq.gz and r2.fq.gz of the speed row bacteria")
    add("--scale", type=float, default=0.1, metavar="X", help="of the speed rows; 1 needs 128 GiB for files [0.1]")
    add("--pairs", type=count, default=1_000_000, metavar="N", help="pairs timed in profile, bisulfite, rna [1e6]")
    add("--sample-pairs", type=count, default=1_000_000, metavar="N", help="pairs in the other sections' rows [1e6]")
    add("--fasta", type=existing, metavar="FILE", help="a real reference; speed, short and rna take it alone")
    add("--read-sets", type=existing, metavar="FOLDER", help="has a folder for each real set, for real and variants")
    add("--region-bases", type=count, default=5_000_000, metavar="N", help="bases with simulated variants [5e6]")
    add("--sort-memory", metavar="SIZE", help="for our sorted runs [the program's default]")
    add("--outputs", type=existing, metavar="FOLDER", help="where timed runs write, such as a tmpfs [--work]")
    add("--disk", type=existing, metavar="FOLDER", help="where the speed row disk and those that mark write")
    add("--repeats", type=count, default=1, metavar="N", help="runs a speed row; the median counts [1]")
    add("--timeout", type=float, metavar="SECONDS", help="give up a speed row's run after so long")
    add("--prepare", action="store_true", help="only make the speed rows' data")
    add("--threads", type=count, default=len(os.sched_getaffinity(0)), metavar="N", help="for every program [all]")
    add("--aligner", type=existing, default=str(build / "aligner"), metavar="FILE", help="[build/aligner]")
    add("--simulators", type=existing, default=str(build / "scripts"), metavar="FOLDER",
        help="where `make simulators` left its programs [build/scripts]")
    options = vars(parser.parse_args())
    sections = options.pop("sections") or list(SECTIONS)
    for kind, given, known in (("section", sections, [*SECTIONS]), ("peer", options["peers"] or [], PEERS)):
        for name in given:
            if name not in known:
                parser.error(f"there is no {kind} '{name}'; choose from {', '.join(known)}")
    sizes = [row.partition("=") for row in options.pop("rows") or []]
    try:
        millions = {name: count(size) / 1e6 for name, _, size in sizes if size}
    except ValueError:
        parser.error("a size in --rows must be a number of pairs, as in null=5e7")
    return sections, Setting(rows=[name for name, _, _ in sizes] or None, millions=millions, **options)


def main() -> None:
    sections, setting = parse_arguments()
    report.heading_of_run(setting)
    for section in sections:
        with report.failing_alone(setting, section):
            SECTIONS[section](setting)
    if setting.failed:
        raise BenchmarkError(f"these failed: {', '.join(sorted(setting.failed))}")
    unknown = set(setting.rows or []) - setting.offered_rows
    if unknown:
        offered = ", ".join(sorted(setting.offered_rows)) or "none"
        raise BenchmarkError(f"no row is named {', '.join(unknown)}; these sections have {offered}")


if __name__ == "__main__":
    try:
        main()
    except (BenchmarkError, OSError) as error:
        sys.exit(f"benchmark: {error}")
