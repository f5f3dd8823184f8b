"""The simulators give the same bytes everywhere, and the graders count what they say."""
import hashlib
import statistics
import subprocess
import sys
import zlib

import pytest

from harness import ROOT, random_dna, read_fastq, reverse_complement, simulator, tool, write_fasta
from harness.genes import read_gtf, stretches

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
@pytest.mark.tooling
def test_the_bytes_are_pinned(tmp_path):
    genome, reads = tmp_path / "y100.fa", tmp_path / "r1.fq"
    with genome.open("w") as file:
        simulator("mkgenome", 100, capture_output=False, stdout=file, stderr=subprocess.PIPE)
    simulator("mkreads", genome, "1e6", 150, reads, "/dev/null")
    sums = md5(genome), md5(reads)
    genome.unlink()
    reads.unlink()
    assert sums == ("e3bb2bbc68ed75f29570441a2438d815", "939970644d95ea444544a9ea7ef93d63")


GENOME = random_dna(40_000, 1)


def library(folder, name, error_scale=0):
    """Read 1 of 300 pairs: the name's numbers, the bases and the qualities."""
    simulator("mkreads", write_fasta(folder / "ref.fa", {"a": GENOME}), 300, 150, folder / "r1.fq", "/dev/null",
              error_scale, 1, name)
    lines = (folder / "r1.fq").read_text().splitlines()
    return [([int(number) for number in title.split()[0].split(":")[1:]], bases, qualities)
            for title, bases, qualities in zip(lines[::4], lines[1::4], lines[3::4])]


def mismatches(bases, start):
    return min(sum(a != b for a, b in zip(strand, GENOME[start - 1:])) for strand in (bases, reverse_complement(bases)))


@pytest.mark.parametrize("name, least, most", [("ordinary", 0, 0), ("divergent", 7, 11), ("indels", 30, 110)])
def test_reads_differ_from_their_true_place_as_their_library_says(tmp_path, name, least, most):
    placed = [(bases, numbers[2]) for numbers, bases, _ in library(tmp_path, name) if numbers[2]]
    assert least <= statistics.median(mismatches(*read) for read in placed) <= most
    starting = [any(strand[:10] == GENOME[start - 1:start + 9] for strand in (bases, reverse_complement(bases)))
                for bases, start in placed]
    assert statistics.mean(starting) > (0.45 if name == "divergent" else 0.8)


def test_gzip_output_is_one_stream_of_the_same_text(tmp_path):
    genome = write_fasta(tmp_path / "ref.fa", {"a": GENOME})
    for pairs in (0, 4500):
        for name in ("r1.fq", "r1.fq.gz"):
            simulator("mkreads", genome, pairs, 150, tmp_path / name, "/dev/null")
        assert zlib.decompress((tmp_path / "r1.fq.gz").read_bytes(), wbits=31) == (tmp_path / "r1.fq").read_bytes()


def test_short_inserts_run_into_adapter(tmp_path):
    inserts = [(bases[:bases.index("AGATCGGAAG")], numbers[2]) for numbers, bases, _ in library(tmp_path, "adapter")
               if "AGATCGGAAG" in bases]
    assert len(inserts) > 285 and statistics.median(mismatches(*insert) for insert in inserts) == 0
    assert 60 <= min(len(bases) for bases, _ in inserts) < 65


def test_foreign_reads_long_indels_and_unbinned_qualities(tmp_path):
    assert all(numbers[2] == 0 and bases[:20] not in GENOME for numbers, bases, _ in library(tmp_path, "foreign"))
    reads = library(tmp_path, "long-indels")
    assert 145 < max(numbers[5] for numbers, _, _ in reads) <= 150
    assert 120 < sum(mismatches(bases, numbers[2]) > 5 for numbers, bases, _ in reads) < 200
    assert len({quality for _, _, qualities in library(tmp_path, "qualities", 1) for quality in qualities}) > 30


def test_score_allows_for_a_long_indel():
    sam = HEADER + record("SIM:0:0:500:0:0:90:0", 0, "a", 650, 60) + record("SIM:1:0:500:0:0:90:0", 0, "a", 651, 60)
    assert "correct%=50.000" in simulator("score", 2, input=sam).split()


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


def test_rna_reads_follow_their_names_across_introns_with_motifs(tmp_path):
    genome = random_dna(200_000, 1)
    simulator("mkrna", write_fasta(tmp_path / "ref.fa", {"a": genome}), 1000, 100, tmp_path / "r1.fq",
              tmp_path / "r2.fq", tmp_path / "genes.gtf", 30)
    motifs = {"+": {"GTAG", "GCAG", "ATAC"}, "-": {"CTAC", "CTGC", "GTAT"}}
    introns = {(start, end): transcript.strand for transcript in read_gtf(tmp_path / "genes.gtf")
               for _, start, end in transcript.introns}
    assert len(introns) > 100
    assert statistics.mean(genome[start:start + 2] + genome[end - 2:end] in motifs[strand]
                           for (start, end), strand in introns.items()) > 0.98
    for mate in (0, 1):
        close, crossed = [], []
        for read in read_fastq(tmp_path / f"r{mate + 1}.fq"):
            start, path = read.name.split(":")[3 + 2 * mate:5 + 2 * mate]
            truth = "".join(genome[first:past] for first, past in stretches(int(start) - 1, path, "M"))
            forward, reverse = (sum(a != b for a, b in zip(strand, read.bases)) <= 3
                                for strand in (truth, reverse_complement(truth)))
            close.append(forward or reverse)
            crossed += [(introns.get(intron), "-+"[forward == (mate == 1)])
                        for intron in stretches(int(start) - 1, path, "N") if close[-1]]
        assert statistics.mean(close) > 0.95
        assert len(crossed) > 50 and {pair for pair in crossed if pair[0]} == {("+", "+"), ("-", "-")}


def test_score_rna_grades_each_kind_of_record(tmp_path):
    (tmp_path / "genes.gtf").write_text("".join(f"a\t.\t{kind}\t{start}\t{end}\t.\t-\t.\t.\n" for kind, start, end in (
        ("transcript", 1, 900), ("exon", 351, 900), ("exon", 1, 150))))
    sam = HEADER + "".join([
        record("RNA:0:0:101:50M200N50M:0:0M", 0, "a", 101, 60, "20=1X29=200N50M"),  # annotated, and right
        record("RNA:0:0:101:50M200N50M:0:0M", 256, "b", 101, 60, "50M900N50M"),  # not primary
        record("RNA:1:0:101:50M300N50M:0:0M", 0, "a", 101, 60, "50M300N50M"),  # new, and right
        record("RNA:2:0:101:50M400N50M:0:0M", 0, "a", 101, 60, "50M50S"),  # new, and missed
        record("RNA:3:0:101:95M500N5M:0:0M", 4, "*", 0, 0, "*"),  # new, but hardly crossed
        record("RNA:4:0:101:100M:0:0M", 0, "b", 101, 60, "50M200N50M"),  # misplaced, with a false junction
        record("RNA:5:1:101:100M:0:0M", 0, "b", 101, 60).replace("\n", "\tNH:i:2\n"),
        record("RNA:6:1:0:0M:0:0M", 0, "b", 1, 60),  # foreign
    ])
    assert simulator("score_rna", 7, tmp_path / "genes.gtf", input=sam).split() == [
        "reads=7", "locus%=66.667", "spliced%=50.000", "false_ppm=142857", "unique%=66.667", "wrong_ppm=400000",
        "new=2", "precision%=50.00", "recall%=50.00"]
