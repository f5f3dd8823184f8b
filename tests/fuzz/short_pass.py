"""Runs each fuzzer briefly from a few seeds. `make test-fuzz` builds them, and FUZZ_RUNS asks for a longer pass."""
import os
import random
import subprocess
import zlib
from pathlib import Path

import pytest

PROGRAMS = Path(os.environ["FUZZERS"])
RUNS = int(os.environ.get("FUZZ_RUNS", 2000))
FASTA = b">a first\nACGTNNRYacgt\r\n\nAC\n>empty\n>b\nGGTTK\n"
FASTQ = b"@a/1 1:N:0:AC\tRX:Z:A\tZB:B:c,1\nACGT\n+\nIIhh\n@a/2\nAC\nGN\n+a/2\n@I\nII\n@b\n\n+\n\n"
NOISE = bytes(random.Random(1).choices(b"ACGT", k=10000))  # enough for the SIMD lanes


def small_index(folder):
    subprocess.run([os.environ["ALIGNER"], "index", "-", "-o", folder / "index", "--device", "cpu"],
                   input=FASTA, check=True)
    return (folder / "index").read_bytes()


SEEDS = {
    "fuzz_reads": lambda _: [bytes([options, split]) + text for options in range(16)
                             for split, text in ((100, FASTQ), (100, FASTA), (1, b"@a b\nACGT\n+\nIIII\n" * 4))],
    "fuzz_inflater": lambda _: [cuts + zlib.compress(text, level)[2:] for level in (0, 1, 9)
                                for cuts, text in ((b"\x30", FASTQ * 9 + bytes(range(256))), (b"\xf2", NOISE),
                                                   (b"\xf6", NOISE))],
    "fuzz_fasta": lambda _: [FASTA],
    "fuzz_sample_sheet": lambda _: [b'\xef\xbb\xbfread1,read2,ID,SM\r\n# c\n"a,""b",/c,x,s\\t\n', b"ID\tread1\na\tb\n"],
    "fuzz_annotation": lambda _: [b'#c\n1\t.\texon\t1\t9\t.\t+\t.\tgene_id "a;"; ID b\r\n',
                                  b"1\t.\tx\t1\t9\t.\t?\t.\tID=%2C;gene_id=a\n##FASTA\n"],
    "fuzz_index": lambda folder: [small_index(folder)],
}


@pytest.mark.parametrize("name", sorted(source.stem for source in Path(__file__).parent.glob("fuzz_*.c")))
def test_fuzzer_finds_nothing(name, tmp_path):
    corpus = tmp_path / "corpus"
    corpus.mkdir()
    for number, seed in enumerate(SEEDS[name](tmp_path)):
        (corpus / str(number)).write_bytes(seed)
    result = subprocess.run([PROGRAMS / name, "-seed=1", f"-runs={RUNS}", "-timeout=60", "-close_fd_mask=2",
                             f"-artifact_prefix={PROGRAMS}/", corpus], stderr=subprocess.PIPE, errors="replace")
    assert result.returncode == 0 and f"Done {RUNS} runs" in result.stderr, result.stderr[-5000:]
