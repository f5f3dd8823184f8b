"""A floor under accuracy on a simulated human-like genome, so that no speed-up loses it unseen.

The floor is bwa mem on the same reads, less the counting noise.
"""
import math

import pytest

from harness import Reference, run, simulator, tool

pytestmark = [pytest.mark.slow, pytest.mark.xdist_group("accuracy")]
PAIRS = 10_000


@pytest.fixture(scope="module")
def genome(tmp_path_factory):
    path = tmp_path_factory.mktemp("accuracy") / "y5.fa"
    path.write_text(simulator("mkgenome", 5))
    tool("bwa", "index", path)
    run("index", path, "--device", "cpu")
    return Reference(path, {})


def grade(sam_text):
    fields = (field.split("=") for field in simulator("score", PAIRS, input=sam_text).split())
    return {name: float(value) for name, value in fields}


@pytest.mark.parametrize("command, length, error_scale", [
    ("pair", 150, 1), ("pair", 50, 1), ("pair", 150, 4), ("single", 150, 1)])
def test_no_less_accurate_than_bwa_mem(genome, tmp_path, command, length, error_scale):
    files = [tmp_path / "r1.fq", tmp_path / "r2.fq"]
    simulator("mkreads", genome.path, PAIRS, length, *files, error_scale)
    files = files[:2 if command == "pair" else 1]
    ours, theirs = grade(genome.align(command, *files).text), grade(tool("bwa", "mem", genome.path, *files))
    report = f"ours: {ours}\nbwa mem's: {theirs}"
    # About 3% of the reads have equal places, and luck picks among them: 0.15% is two standard errors or so.
    assert all(ours[share] >= theirs[share] - 0.15 for share in ("correct%", "exact%", "q10%", "q30%")), report
    for count in ("q10_wrong", "q30_wrong"):
        assert ours[count] <= theirs[count] + 2 * math.sqrt(theirs[count] + 1), report
