"""Runs the cmocka programs, so that each of their cases is a pytest test. UNIT_TESTS names the folder they are in."""
import functools
import os
import re
import subprocess
from pathlib import Path

import pytest

SOURCES = Path(__file__).parent
PROGRAMS = Path(os.environ.get("UNIT_TESTS", SOURCES / "../../build/tests/unit")).resolve()
THREADED = ("test_pipeline",)  # also run under ThreadSanitizer


def cases():
    for source in sorted(SOURCES.glob("*/test_*.c")):
        names = re.findall(r"cmocka_unit_test\w*\(\s*(\w+)", source.read_text())
        assert names, f"{source} registers no test"
        # A group keeps a program's cases on one worker, so that the program runs once.
        marks = [pytest.mark.xdist_group(source.stem), *([pytest.mark.threads] if source.stem in THREADED else [])]
        program = f"{source.parent.name}/{source.stem}"
        yield from (pytest.param(program, name, marks=marks) for name in dict.fromkeys(names))


@functools.lru_cache(maxsize=None)
def run_program(program):
    return subprocess.run([PROGRAMS / program], stdout=subprocess.PIPE, stderr=subprocess.STDOUT, errors="replace")


@pytest.mark.parametrize("program, case", list(cases()))
def test_unit(program, case):
    result = run_program(program)
    verdicts = set(re.findall(rf"\[ +(OK|FAILED|SKIPPED) +\] {case}$", result.stdout, re.MULTILINE))
    # A leak or a crash fails the program and no case, so it fails them all.
    assert result.returncode == 0 or "[  FAILED  ]" in result.stdout, result.stdout
    if verdicts == {"SKIPPED"}:
        pytest.skip(f"{program} skipped {case}")
    assert verdicts == {"OK"}, result.stdout
