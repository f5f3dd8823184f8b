"""The source tree's layers, as its #includes show them."""
import os
import re
from collections import Counter
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]

# A concern uses only those on the lines below its own. Those that share a line meet only in the types of `batch`.
LAYERS = (
    ("cli",),
    ("pipeline",),
    ("input", "align", "output", "sort", "recalibration", "statistics"),
    ("genes",),
    ("batch",),
    ("index",),
    ("device",),
    ("support",),
)
DEPTHS = {concern: depth for depth, layer in enumerate(LAYERS) for concern in layer}

# In the same way, each folder of include/align uses only those before it.
ALIGNMENT_FOLDERS = ("reads", "seeds", "candidates", "alignments", "chains", "dp", "engines", "likelihood",
                     "haplotypes", "pairing", "mapq", "report")


def files_in(*folders):
    return sorted(path.relative_to(ROOT) for folder in folders for path in (ROOT / folder).rglob("*")
                  if path.suffix in (".c", ".h", ".cu", ".cuh"))


SOURCES = files_in("src", "include", "kernels")


def concern_of(path):
    return path.parts[1]


def includes_of(path):
    """Found as the compiler finds them: beside the file, or else under include."""
    for name in re.findall(r'^\s*#\s*include "(.+)"', (ROOT / path).read_text(), re.MULTILINE):
        beside = Path(os.path.normpath(path.parent / name))
        yield beside if (ROOT / beside).exists() else Path("include", name)


INCLUDES = [(path, header) for path in SOURCES for header in includes_of(path)]
BETWEEN_CONCERNS = [(path, header) for path, header in INCLUDES if concern_of(path) != concern_of(header)]


def test_every_file_lies_in_a_concern():
    unit_tests = [path.relative_to("tests") for path in files_in("tests/unit")]
    assert len(SOURCES) > 100
    assert [str(path) for path in SOURCES + unit_tests if concern_of(path) not in DEPTHS] == []


def test_a_concern_uses_only_those_below_it():
    assert [f"{path} includes {header}" for path, header in BETWEEN_CONCERNS
            if DEPTHS[concern_of(header)] <= DEPTHS[concern_of(path)]] == []


def test_the_folders_of_alignment_form_no_circle():
    def rank(path):
        if len(path.parts) == 3:
            return len(ALIGNMENT_FOLDERS) if path.name == "stage_code.h" else -1
        return ALIGNMENT_FOLDERS.index(path.parts[2])

    within = [(path, header) for path, header in INCLUDES if path.parts[:2] == header.parts[:2] == ("include", "align")]
    assert len(within) > 50
    assert [f"{path} includes {header}" for path, header in within if rank(header) > rank(path)] == []


def test_other_concerns_use_only_public_headers():
    assert [f"{path} includes {header}" for path, header in BETWEEN_CONCERNS if header.parts[0] != "include"] == []


def test_no_two_headers_share_a_name():
    names = Counter(path.name for path in files_in("src", "include", "kernels", "tests", "scripts")
                    if path.suffix in (".h", ".cuh"))
    assert [name for name, count in names.items() if count > 1] == []


def test_only_modes_h_tests_which_mode_of_alignment_is_on():
    test = re.compile(r"[!=]= (REPORT|BISULFITE)_|max_mismatches (<|>=) 0")
    files = [path for top in ("include", "src", "kernels") for path in (ROOT / top / "align").rglob("*.*")]
    assert sorted(path.name for path in files if test.search(path.read_text())) == ["modes.h"]
