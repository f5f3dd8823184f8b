"""What an output may replace: its own earlier self, but no raw reads; and the old indexes that go with it."""
import bz2
import gzip
import lzma
import os
import random

import pytest

from harness import (Read, fails, fastq_text, random_dna, read_fastq, run, sample_pairs, substitute, tool, write_fastq,
                     write_pairs)


@pytest.fixture(scope="module")
def pairs(reference):
    """More than two shards' stripes. One in 50 has a mate that can't align, and one in 7 a mate that scores little."""
    def spoil(number, first, second):
        bases = (random_dna(60, number) if number % 50 == 49 else
                 substitute(second.bases, 25, 30, 35) if number % 7 == 6 else second.bases)
        return first, Read(second.name, bases)

    return [spoil(number, *pair)
            for number, pair in enumerate(sample_pairs(reference.contigs, 4500, 1, length=60, substitutions=0))]


class Folder:
    """Runs commands in a folder that starts with r1.fq and r2.fq."""

    def __init__(self, path, reference):
        self.path, self.options = path, ("-x", reference.path, "--device", "cpu", "-t", 2)

    def __truediv__(self, name):
        return self.path / name

    def run(self, command, **options):
        return run(*command.split(), *self.options, cwd=self.path, **options)

    def contents(self):
        return {path: path.read_bytes() for path in self.path.rglob("*") if path.is_file()}

    def refuses(self, command, *words):
        before = self.contents()
        message = self.run(command, status=1).stderr.splitlines()[-1]
        assert all(word in message for word in words), message
        assert self.contents() == before

    def names(self):
        return {str(path.relative_to(self.path)) for path in self.path.rglob("*")} - {"r1.fq", "r2.fq"}


@pytest.fixture
def small(reference, pairs, tmp_path):
    write_pairs(tmp_path, pairs[:200])
    return Folder(tmp_path, reference)


@pytest.fixture
def large(reference, pairs, tmp_path):
    write_pairs(tmp_path, pairs)
    return Folder(tmp_path, reference)


FASTQ = b"@a\nACGT\n+\nIIII\n"


@pytest.mark.parametrize("data", [FASTQ, b"\xef\xbb\xbf\r\n" + FASTQ, b">a\nACGT\n", gzip.compress(FASTQ),
                                  gzip.compress(b"") + gzip.compress(FASTQ), bz2.compress(FASTQ), lzma.compress(FASTQ)],
                         ids=["fastq", "marked", "fasta", "gzip", "members", "bzip2", "xz"])
def test_no_other_output_replaces_reads_whatever_their_name(small, data):
    command = "pair r1.fq r2.fq --markdup -o out.bam --stats stats.json"
    small.run(command)
    for name in sorted(small.names()):
        (small / name).write_bytes(data)
        small.refuses(command, name, "--force")
        (small / name).unlink()
    (small / "out.bam").write_bytes(data)
    small.run(command + " --force")
    assert tool("samtools", "view", "-c", small / "out.bam") == "400\n"


@pytest.mark.parametrize("format", ("bam", "cram"))
def test_no_output_replaces_unaligned_bam_or_cram(small, format):
    tool("samtools", "import", "-0", small / "r1.fq", "-O", format, "-o", small / "raw")
    for option in ("-o", "--unaligned"):
        small.refuses(f"single r2.fq {option} raw", "raw", "unaligned BAM or CRAM")


def test_merge_and_index_replace_no_reads(small, reference):
    small.run("pair r1.fq r2.fq --shard 1/1 -o shard.bam")
    for name in ("raw", "raw.alx"):
        (small / name).write_bytes(FASTQ)
        small.refuses(f"merge shard.bam -o {name}", name, "FASTQ")
        assert "is not an index" in fails("index", reference.path, "-o", small / name, "--device", "cpu")
        assert (small / name).read_bytes() == FASTQ
    small.run("merge shard.bam -o raw --force")
    assert (small / "raw").read_text().startswith("@HD")


@pytest.mark.parametrize("name", ("out.sam", "out.sam.gz", "out.bam", "out.cram"))
def test_a_command_runs_again_over_its_own_outputs(small, name):
    command = f"pair r1.fq r2.fq --markdup -o {name} --stats stats.json --unaligned rest%.fq.gz"
    small.run(command)
    names, rest = small.names(), read_fastq(small / "rest2.fq.gz")
    small.run(command)
    assert small.names() == names and read_fastq(small / "rest2.fq.gz") == rest and len(rest) == 4


@pytest.mark.parametrize("options", ("", "--shard 2/2", "--batch-size 7"))
def test_unaligned_does_not_swallow_the_first_file(large, options):
    large.refuses(f"single --unaligned r1.fq r2.fq {options} -o out.bam", "r1.fq", "raw reads", "--force")


@pytest.mark.parametrize("suffix", ("", "/{}", ".{}", "_{}", " {}:N:0:ACGT"))
@pytest.mark.parametrize("change", ("trimmed", "thinned", "shuffled"))
def test_unaligned_does_not_replace_the_source_of_the_reads(small, pairs, suffix, change):
    named = [tuple(Read(read.name + suffix.format(mate), read.bases) for mate, read in enumerate(pair, 1))
             for pair in pairs[:200]]
    for mate in (0, 1):
        (small / f"raw{mate + 1}.fq.gz").write_bytes(gzip.compress(fastq_text(pair[mate] for pair in named).encode()))
    write_pairs(small.path, {"trimmed": [tuple(Read(read.name, read.bases[:50]) for read in pair) for pair in named],
                             "thinned": named[5::9],
                             "shuffled": random.Random(1).sample(named, len(named))}[change])
    small.refuses("pair r1.fq r2.fq --unaligned raw%.fq.gz", "raw1.fq.gz", "--force")
    small.run("pair r1.fq r2.fq --unaligned raw%.fq.gz --force")
    assert len(read_fastq(small / "raw1.fq.gz")) < 20


def test_raw_reads_are_kept_when_nothing_aligns_and_as_fasta(small, pairs):
    small.refuses("single --unaligned r1.fq r2.fq -T 1000", "r1.fq", "raw reads")
    for mate in (0, 1):
        (small / f"r{mate + 1}.fa").write_text("".join(f">{p[mate].name}\n{p[mate].bases}\n" for p in pairs[:60]))
    small.refuses("single --unaligned r1.fa r2.fa", "r1.fa", "raw reads")
    for _ in range(2):
        small.run("single --unaligned rest.fa r2.fa")
    assert (small / "rest.fa").read_text().count(">") == 1


@pytest.mark.parametrize("text", ("@x 1:N:0:A\nAC\n+\nII\n", "@x\nAC\n+x\nII\n", "@x\r\nAC\r\n+\r\nII\r\n",
                                  ">x\nAC\nGT\n"))
def test_unaligned_does_not_replace_what_no_run_wrote(small, text):
    (small / "other").write_bytes(text.encode())
    small.refuses("single r1.fq --unaligned other", "other", "no earlier run wrote")


@pytest.mark.parametrize("earlier", ("single r1.fq", "single r2.fq -T 55", "pair r1.fq r2.fq",
                                     "single r2.fq --shard 2/2", "single other.fq"))
@pytest.mark.parametrize("name", ("rest.fq", "rest.fq.gz"))
def test_unaligned_replaces_what_other_runs_wrote(large, pairs, earlier, name):
    write_fastq(large / "other.fq", [Read("another", "ACGT")])
    large.run(f"{earlier} --unaligned {name}")
    large.run(f"single r2.fq --unaligned {name}")
    assert [read.bases for read in read_fastq(large / name)] == [pair[1].bases for pair in pairs[49::50]]


def test_unaligned_runs_again_when_names_repeat(small, pairs):
    write_fastq(small / "both.fq", [read for pair in pairs for read in (pair[0], Read(pair[0].name, "ACGT"))])
    for _ in range(2):
        small.run("single both.fq --unaligned rest.fq")
    assert len(read_fastq(small / "rest.fq")) == len(pairs)


INDEXES = {"x.bai", "x.csi", "x.crai"} | {f"x.{format}.{ending}" for format in ("bam", "cram", "sam.gz")
                                          for ending in ("bai", "csi", "crai", "tbi", "gzi", "sbi")}


@pytest.mark.parametrize("name, options, short, new", [
    ("x.bam", "", {"x.bai", "x.csi"}, set()), ("x.bam", "--sort", {"x.bai", "x.csi"}, {"x.bam.bai"}),
    ("x.bam", "--format sam", {"x.bai", "x.csi"}, set()), ("x.cram", "--sort", {"x.crai"}, {"x.cram.crai"}),
    ("x.sam.gz", "--sort", set(), set()), ("x.sam", "", set(), set())])
def test_only_the_old_indexes_of_the_file_go(small, name, options, short, new):
    for index in INDEXES:
        (small / index).write_text("old")
    small.run(f"pair r1.fq r2.fq -o {name} {options}")
    kept = {index for index in INDEXES if not index.startswith(name + ".") or name == "x.sam"} - short
    assert small.names() == kept | new | {name}
    assert {path.name for path, data in small.contents().items() if data == b"old"} == kept


def test_old_indexes_go_beside_every_link_and_a_redirected_file(small):
    (small / "store").mkdir()
    (small / "out.bam").symlink_to("store/middle.bam")
    (small / "store/middle.bam").symlink_to("real.bam")
    for index in ("out.bai", "store/middle.bam.csi", "store/real.bam.bai", "store/real.bai"):
        (small / index).write_text("old")
    small.run("pair r1.fq r2.fq --sort -o out.bam")
    files = {"out.bam", "store", "store/middle.bam", "store/real.bam"}
    assert small.names() == files | {"out.bam.bai"}
    os.rename(small / "out.bam.bai", small / "store/real.bam.bai")
    with open(small / "out.bam", "wb") as file:
        small.run("pair r1.fq r2.fq --format bam", stdout=file)
    assert small.names() == files


def test_a_linked_index_is_renewed_only_with_its_own_file(small):
    small.run("single r1.fq --sort -o real.bam")
    for ending in ("bam", "bam.bai"):
        (small / f"out.{ending}").symlink_to(f"real.{ending}")
    small.run("pair r1.fq r2.fq --sort -o out.bam")
    counts = tool("samtools", "idxstats", small / "real.bam")
    assert (small / "out.bam.bai").is_symlink() and sum(int(n) for line in counts.splitlines()
                                                        for n in line.split()[2:]) == 400
    (small / "out.bam").unlink()
    small.run("single r1.fq --sort -o out.bam")
    assert tool("samtools", "idxstats", small / "real.bam") == counts != tool("samtools", "idxstats", small / "out.bam")


def test_a_failed_run_keeps_the_old_indexes_and_no_input_goes_as_one(small):
    small.run("pair r1.fq r2.fq --sort -o out.bam")
    (small / "out.bai").write_text("old")
    (small / "cut.fq").write_bytes(FASTQ + b"@b\nAC")
    for options in ("", "--sort"):
        small.refuses(f"single cut.fq -o out.bam {options}", "cut.fq")
    (small / "out.csi").write_bytes(FASTQ)
    small.refuses("single out.csi -o out.bam --force", "is also an input")
    small.refuses("single r1.fq -o out.bam", "out.csi", "FASTQ")


def test_htslibs_index_mark_is_refused_where_htslib_would_meet_it(small):
    (small / "a##idx##b").mkdir()
    small.refuses("single r1.fq --sort -o out.bam##idx##out.bai", "##idx##", "--sort")
    small.refuses("single r1.fq -o out.cram --tmp-dir a##idx##b", "a##idx##b", "--tmp-dir")
    assert "a##idx##b" in small.run("single r1.fq -o out.cram", env={"TMPDIR": "a##idx##b"}, status=1).stderr
    small.run("single r1.fq --sort -o out.bam --tmp-dir a##idx##b")
    assert small.names() == {"a##idx##b", "out.bam", "out.bam.bai"}
