"""The threads between the reader and the writer: order, one answer, and stopping."""
import os
import re

import pytest

from harness import fails, fastq_text, sample_pairs, write_pairs

pytestmark = pytest.mark.threads
INSERT_SAMPLE_PAIRS = 16384


def insert_line(log):
    return re.search("insert size: .*", log).group()


def test_threads_and_batch_size_change_nothing(reference):
    pairs = sample_pairs(reference.contigs, 300, 1, indels=0.005)
    expected = reference.pair(pairs, "-t", 1)
    for threads, batch_size in ((1, 1), (7, 1), (3, 7), (2, 299), (2, 300), (2, 301)):
        sam = reference.pair(pairs, "-t", threads, "--batch-size", batch_size)
        assert (sam.lines, insert_line(sam.log)) == (expected.lines, insert_line(expected.log))


def test_the_first_insert_model_rests_on_the_first_pairs_alone(reference, tmp_path):
    first = sample_pairs(reference.contigs, INSERT_SAMPLE_PAIRS, 2, length=40, insert=200, spread=10, substitutions=0)
    later = sample_pairs(reference.contigs, 3000, 3, length=40, insert=900, spread=10, substitutions=0)
    alone = reference.align("pair", *write_pairs(tmp_path, first), "-t", 2)
    whole = reference.align("pair", *write_pairs(tmp_path, first + later), "-t", 4, "--batch-size", 777)
    assert insert_line(whole.log) == insert_line(alone.log)
    assert whole.lines[:len(alone)] == alone.lines
    assert [record.name for record in whole[len(alone)::2]] == [pair[0].name for pair in later]
    assert not any(record.proper for record in whole[len(alone):])


@pytest.mark.parametrize("batch_size", (1, 10, 64))
def test_the_earliest_input_error_is_reported(reference, tmp_path, batch_size):
    reads = [pair[0] for pair in sample_pairs(reference.contigs, 200, 4)]
    for number in range(100, 200):
        reads[number] = reads[number]._replace(bases="7" + reads[number].bases[1:])
    path = tmp_path / "reads.fq"
    path.write_text(fastq_text(reads) + "@cut\nAC")
    errors = [fails("single", "-x", reference.path, "--device", "cpu", path, "-t", threads, "--batch-size", batch_size)
              .splitlines()[-1] for threads in (1, 8)]
    assert errors[0] == errors[1] and re.search(r"\b101\b", errors[0])


@pytest.mark.parametrize("fault", ("output", "index"))
def test_a_failure_ends_a_run_that_waits_for_input(reference, tmp_path, fault):
    index = tmp_path / "ref.alx"
    whole = reference.path.with_suffix(".fa.alx").read_bytes()
    index.write_bytes(whole[:len(whole) // 2] if fault == "index" else whole)
    options = ("-o", "/dev/full", "--batch-size", 5) if fault == "output" else ()
    source, sink = os.pipe()
    os.write(sink, b"@the start of a first read")
    try:
        log = fails("single", "-x", index, "--device", "cpu", "-", *options, stdin=source)
    finally:
        os.close(source)
        os.close(sink)
    assert {"output": "No space left", "index": "aligner index"}[fault] in log
