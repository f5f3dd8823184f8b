"""Answers worked out in the plainest way, to hold the program's against."""
from typing import NamedTuple

from .sequences import reverse_complement

IMPOSSIBLE = -10**6


class Scoring(NamedTuple):
    match: int = 1
    mismatch: int = 4
    gap_open: int = 6
    gap_extend: int = 1
    clip: int = 5
    max_clips: tuple = (1000, 1000)  # at the read's 5' and 3' end


def best_total(bases, window, scoring):
    """The best score, less clip penalties, of `bases` anywhere in `window`: the textbook recurrence."""
    best = IMPOSSIBLE
    above = inserted = [IMPOSSIBLE] * (len(window) + 1)
    for row, base in enumerate(bases):
        left = len(bases) - row - 1
        begin = 0 if row == 0 else -scoring.clip if row <= scoring.max_clips[0] else IMPOSSIBLE
        finish = 0 if left == 0 else -scoring.clip if left <= scoring.max_clips[1] else IMPOSSIBLE
        inserted = [max(score - scoring.gap_open, gap) - scoring.gap_extend for score, gap in zip(above, inserted)]
        aligned = [max(score, begin) + (scoring.match if base == letter else -scoring.mismatch)
                   for score, letter in zip(above, window)]
        best = max(best, max(aligned) + finish)
        above, deleted = [IMPOSSIBLE], IMPOSSIBLE
        for score, gap in zip(aligned, inserted[1:]):
            deleted = max(above[-1] - scoring.gap_open, deleted) - scoring.gap_extend
            above.append(max(score, gap, deleted))
    return best


def cigar_score(record, scoring):
    """What AS should be. For reads and references with no ambiguous letter."""
    mismatches = record.tags["NM"] - record.count("ID")
    gaps = sum(scoring.gap_open + length * scoring.gap_extend for length, kind in record.operations if kind in "ID")
    return (record.count("M") - mismatches) * scoring.match - mismatches * scoring.mismatch - gaps


def ungapped_hits(contigs, bases, most_mismatches):
    """{(contig, start, strand): mismatches}, from a comparison at every position. N matches nothing."""
    hits = {}
    for strand, query in (("+", bases), ("-", reverse_complement(bases))):
        for name, contig in contigs.items():
            for start in range(len(contig) - len(query) + 1):
                mismatches = 0
                for offset, base in enumerate(query):
                    mismatches += base != contig[start + offset] or base == "N"
                    if mismatches > most_mismatches:
                        break
                else:
                    hits[name, start, strand] = mismatches
    return hits
