#!/usr/bin/env python3
"""usage: concord.py PEER.sam OURS.sam

Compares the primary alignments of two runs on reads with no known truth. Both files
are in input order. Prints one line of NAME=VALUE:
  agree%   of the reads the peer gives MAPQ >= 30, those we start within 20 bases of it
  mapped%, proper%, q30%   ours/the peer's
"""
import re
import sys
from collections import Counter
from dataclasses import dataclass
from itertools import zip_longest
from pathlib import Path
from typing import Iterator, NamedTuple

PROPER, UNMAPPED, REVERSE, NOT_PRIMARY = 0x2, 0x4, 0x10, 0x900
CONFIDENT_MAPQ = 30
SAME_PLACE_BASES = 20  # two aligners may put an indel near a read's end differently
SHARES = ("mapped", "proper", "q30")


@dataclass
class Hit:
    flag: int
    contig: str
    unclipped_start: int
    mapq: int

    def shares(self) -> Iterator[str]:
        holds = (not self.flag & UNMAPPED, self.flag & PROPER, self.mapq >= CONFIDENT_MAPQ)
        return (name for name, held in zip(SHARES, holds) if held)

    def agrees_with(self, other: "Hit") -> bool:
        return (
            not (self.flag ^ other.flag) & (UNMAPPED | REVERSE)
            and self.contig == other.contig
            and abs(self.unclipped_start - other.unclipped_start) <= SAME_PLACE_BASES
        )


class Concordance(NamedTuple):
    """All but `reads` are percentages. `ours` and `peer` have the keys of SHARES."""

    reads: int
    agree: float
    ours: dict[str, float]
    peer: dict[str, float]

    def __str__(self) -> str:
        shares = " ".join(f"{name}%={self.ours[name]:.2f}/{self.peer[name]:.2f}" for name in SHARES)
        return f"reads={self.reads} agree%={self.agree:.3f} {shares}"


def primaries(path: Path) -> Iterator[Hit]:
    with path.open() as sam:
        for line in sam:
            if line.startswith("@"):
                continue
            _, flag, contig, position, mapq, cigar, _ = line.split("\t", 6)
            if not int(flag) & NOT_PRIMARY:
                clip = re.match(r"(\d+)[SH]", cigar)
                yield Hit(int(flag), contig, int(position) - int(clip[1] if clip else 0), int(mapq))


def compare(peer_path: Path, our_path: Path) -> Concordance:
    peer_counts: Counter[str] = Counter()
    our_counts: Counter[str] = Counter()
    reads = agreeing = 0
    for peer, ours in zip_longest(primaries(peer_path), primaries(our_path)):
        if peer is None or ours is None:
            raise ValueError(f"{peer_path} and {our_path} hold different numbers of reads")
        reads += 1
        peer_counts.update(peer.shares())
        our_counts.update(ours.shares())
        agreeing += peer.mapq >= CONFIDENT_MAPQ and peer.agrees_with(ours)
    if not peer_counts["q30"]:
        raise ValueError(f"{peer_path} has no read with MAPQ {CONFIDENT_MAPQ} or more")
    percentages = ({name: 100 * counts[name] / reads for name in SHARES} for counts in (our_counts, peer_counts))
    return Concordance(reads, 100 * agreeing / peer_counts["q30"], *percentages)


if __name__ == "__main__":
    if len(sys.argv) != 3:
        sys.exit(__doc__)
    try:
        print(compare(Path(sys.argv[1]), Path(sys.argv[2])))
    except (OSError, ValueError) as error:
        sys.exit(f"concord: {error}")
