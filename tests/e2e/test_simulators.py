"""The simulators give the same bytes everywhere, and the graders count what they say."""
import hashlib
import subprocess
import sys

import pytest

from harness import ROOT, simulator, tool

HEADER = "@SQ\tSN:a\tLN:9999\n@SQ\tSN:b\tLN:9999\n"


def md5(path):
    with path.open("rb") as file:
        digest = hashlib.md5()
        for block in iter(lambda: file.read(1 << 20), b""):
            digest.update(block)
    return digest.hexdigest()


def record(name, flag, contig, position, mapq, cigar="100M"):
    return f"{name}\t{flag}\t{contig}\t{position}\t{mapq}\t{cigar}\t*\t0\t0\t{'A' * 100}\t*\n"


@pytest.mark.slow
def test_the_bytes_are_pinned(tmp_path):
    genome, reads = tmp_path / "y100.fa", tmp_path / "r1.fq"
    with genome.open("w") as file:
        simulator("mkgenome", 100, capture_output=False, stdout=file, stderr=subprocess.PIPE)
    simulator("mkreads", genome, "1e6", 150, reads, "/dev/null")
    sums = md5(genome), md5(reads)
    genome.unlink()
    reads.unlink()
    assert sums == ("e3bb2bbc68ed75f29570441a2438d815", "939970644d95ea444544a9ea7ef93d63")


def test_score_grades_each_kind_of_record():
    sam = HEADER + "".join([
        record("SIM:0:1:500:0:0", 0, "b", 500, 60),  # exact
        record("SIM:0:1:500:0:0", 2048, "a", 1, 60),  # not primary
        record("SIM:1:1:500:0:0", 16, "b", 560, 10),  # correct
        record("SIM:2:1:500:0:0", 0, "b", 561, 30),  # too far
        record("SIM:3:1:500:0:0", 0, "a", 500, 0),  # another contig
        record("SIM:4:1:500:0:0", 4, "*", 0, 0),
        record("SIM:5:1:0:0:0", 0, "b", 1, 10),  # foreign
    ])
    summary, *curve = simulator("score", 6, "--curve", input=sam).splitlines()
    assert {"reads=6", "correct%=40.000", "exact%=20.000", "q10%=40.000", "q10_wrong=2", "q30%=20.000", "q30_wrong=1",
            "q30_wrong_ppm=500000.0", "q50_wrong=0"} <= set(summary.split())
    assert curve == ["0 5 3", "10 4 2", "30 2 1", "60 1 0"]
    with pytest.raises(AssertionError, match="6 primary records, not 7"):
        simulator("score", 7, input=sam)


def test_concord_compares_unclipped_starts_of_confident_reads(tmp_path):
    peer = [record("r", 2, "a", 500, 60)] * 4 + [record("r", 0, "a", 500, 29)]
    ours = [record("r", 2, "a", 560, 60, "40S60M"), record("r", 0, "a", 521, 60), record("r", 16, "a", 500, 0),
            record("r", 4, "a", 500, 0, "*"), record("r", 0, "b", 1, 0)]
    for name, records in (("peer", peer), ("ours", ours)):
        (tmp_path / name).write_text(HEADER + "".join(records))
    assert tool(sys.executable, ROOT / "scripts/concord.py", tmp_path / "peer", tmp_path / "ours") == (
        "reads=5 agree%=25.000 mapped%=80.00/100.00 proper%=20.00/80.00 q30%=40.00/80.00\n")
