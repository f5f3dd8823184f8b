"""Each mode's records are those stored in tests/stored, so that none changes by accident.

After a change on purpose, renew the files, read their diff, and give the reason in the commit:

    RENEW_STORED=1 make test-plain PYTEST_FLAGS='-k stored_records'
"""
import os
import random

import pytest

from harness import ROOT, Read, make_pair, sample_pairs
from harness.workloads import ADAPTER, edited, mixed_pairs

MODES = {
    "default": (),
    "single": (),
    "no-trim": ("--no-trim",),
    "scores": ("-A", "2", "-B", "5", "-O", "8,10", "-E", "2,3", "-L", "3,7"),
    "end-to-end": ("--end-to-end",),
    "max-mismatches": ("--max-mismatches", "3"),
    **{mode: ("--report", mode) for mode in ("unique", "random")},
    **{mode: ("--report", mode, "--max-hits", "3") for mode in ("all-valid", "all-best")},
    **{mode: ("--preset", mode) for mode in ("soap3", "hic", "depletion", "ancient", "small-rna", "rna")},
    "bisulfite": ("--bisulfite",),
    "non-directional": ("--bisulfite", "--non-directional"),
}


def pairs_for(mode, contigs):
    if mode in ("ancient", "small-rna"):
        fragments = [first.bases for first, _ in sample_pairs(contigs, 30, 1, 45, substitutions=0.03, indels=0.004)]
        pairs = [make_pair(f"p{number}", bases[:18 + number]) for number, bases in enumerate(fragments)]
        return [tuple(read._replace(bases=(read.bases + ADAPTER)[:60]) for read in pair) for pair in pairs]
    rng = random.Random(2)
    cigars = ("70M30D250M", "110M90D200M", "50M40I230M", "40M40D70M40D210M", "90M900D230M", "40M50I50D230M")
    gapped = [make_pair(f"g{number}", edited(contigs["chr2"], rng.randrange(50_000), cigar), 150)
              for number, cigar in enumerate(cigars)]
    pairs = mixed_pairs(contigs, 44) + gapped
    if mode == "rna":
        text = contigs["chr2"]
        introns = [(text.index("GT", at), text.index("AG", at + 900) + 2) for at in range(5000, 45_000, 4000)]
        pairs += [make_pair(f"s{number}", text[start - 10 - 9 * number:start] + text[end:end + 150] + "A" * 20, 100)
                  for number, (start, end) in enumerate(introns)]
    if "--bisulfite" in MODES[mode]:
        return [(Read(first.name, first.bases.replace("C", "T")), Read(second.name, second.bases.replace("G", "A")))
                for first, second in pairs]
    return pairs


@pytest.fixture(scope="module")
def converted(repeats, make_reference):
    return make_reference(repeats.contigs, "--bisulfite")


@pytest.mark.parametrize("mode", MODES)
def test_stored_records(mode, repeats, request):
    reference = request.getfixturevalue("converted") if "--bisulfite" in MODES[mode] else repeats
    pairs = pairs_for(mode, reference.contigs)
    sam = reference.single([pair[0] for pair in pairs]) if mode == "single" else reference.pair(pairs, *MODES[mode])
    # check_sam has held the other fields and tags against these.
    lines = [" ".join(fields[:6] + [tag for tag in fields[11:] if tag[:2] not in ("MD", "MC", "MQ", "SA")])
             for fields in (line.rstrip("\n").split("\t") for line in sam.lines)]
    path = ROOT / "tests/stored" / f"{mode}.txt"
    if os.environ.get("RENEW_STORED"):
        path.write_text("".join(line + "\n" for line in lines))
    assert lines == path.read_text().splitlines()
