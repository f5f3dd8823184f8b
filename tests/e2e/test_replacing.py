"""What an output may replace: a file of its own kind, and nothing else; and the old indexes that go with it."""
import bz2
import gzip
import lzma
import os

import pytest

from harness import Read, fails, random_dna, read_fastq, run, sample_pairs, substitute, tool, write_pairs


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
        small.refuses(f"single r2.fq {option} raw", "raw", "unaligned reads")
    (small / "raw.sam").write_text("@SQ\tSN:chr1\tLN:60000\n" + "a\t4\t*\t0\t0\t*\t*\t0\t0\tACGT\tIIII\n")
    tool("samtools", "view", small / "raw.sam", "-O", format, "--output-fmt-option", "no_ref", "-o", small / "raw")
    for name in ("raw", "raw.sam"):
        small.refuses(f"single r2.fq -o {name}", name, "unaligned reads")


@pytest.mark.parametrize("format", ("sam", "bam", "cram"))
def test_alignments_replace_alignments_in_any_format(small, format):
    small.run(f"single r1.fq -T 1000 --format {format} -o out")
    small.run("single r1.fq -o out")
    tool("samtools", "view", "-h", small / "out", "-O", format, "--output-fmt-option", "no_ref", "-o", small / "other")
    small.run("pair r1.fq r2.fq --format bam -o other")
    assert tool("samtools", "view", "-c", small / "other") == "400\n"


def test_no_output_replaces_a_file_of_another_kind(small):
    (small / "t.bed").write_text("chr1\t0\t500\n")
    (small / "k.vcf").write_text("##fileformat=VCFv4.2\n#CHROM\tPOS\tID\tREF\tALT\tQUAL\tFILTER\tINFO\n")
    command = "pair r1.fq r2.fq --markdup --targets t.bed --known-sites k.vcf --stats s.json -o s.bam"
    for _ in range(2):
        small.run(command)
    kinds = ("s.bam", "s.bam.bai", "s.json", "s.mapq_mqc.yaml", "s.targets.tsv", "s.markdup_metrics.txt",
             "s.recal.table")
    files = {name: (small / name).read_bytes() for name in kinds}
    for name, own in files.items():
        for other in {*files.values(), b'{"version": 1}\n', b"notes\n"} - {own}:
            (small / name).write_bytes(other)
            small.refuses(command, name, "--force")
        (small / name).write_bytes(b"")
    small.run(command)
    (small / "b.bam").write_bytes(files["s.bam"])
    small.refuses("merge --stats b.bam s.bam -o out.bam", "b.bam", "alignments")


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
    large.refuses(f"single --unaligned r1.fq r2.fq {options} -o out.bam", "r1.fq", "--force")


@pytest.mark.parametrize("name", ("rest.fq", "rest.fq.gz"))
def test_unaligned_replaces_only_reads_that_it_writes_again(large, name):
    command = f"single r2.fq -T 1000 -o /dev/null --unaligned {name}"
    whole = (large / "r2.fq").read_bytes()
    lines = whole.splitlines(keepends=True)
    for old in (whole + FASTQ, FASTQ + whole, whole[:-2] + b"#\n", b"".join(lines[4:8] + lines[:4])):
        (large / name).write_bytes(gzip.compress(old, 1))
        large.refuses(command, name, "--force")
    (large / name).write_bytes(gzip.compress(whole, 1)[:-5])
    large.refuses(command, name, "--force")
    large.run(command + " --force")
    large.run(command + " --batch-size 777")
    (large / name).write_bytes(b"".join(lines[:400]))
    large.run(command)
    assert read_fastq(large / name) == read_fastq(large / "r2.fq")
    large.refuses(f"single /dev/null -o /dev/null --unaligned {name}", name, "--force")


OLD_INDEX = b"BAI\1old"
INDEXES = {"x.bai", "x.csi", "x.crai"} | {f"x.{format}.{ending}" for format in ("bam", "cram", "sam.gz")
                                          for ending in ("bai", "csi", "crai", "tbi", "gzi", "sbi")}


@pytest.mark.parametrize("name, options, short, new", [
    ("x.bam", "", {"x.bai", "x.csi"}, set()), ("x.bam", "--sort", {"x.bai", "x.csi"}, {"x.bam.bai"}),
    ("x.bam", "--format sam", {"x.bai", "x.csi"}, set()), ("x.cram", "--sort", {"x.crai"}, {"x.cram.crai"}),
    ("x.sam.gz", "--sort", set(), set()), ("x.sam", "", set(), set())])
def test_only_the_old_indexes_of_the_file_go(small, name, options, short, new):
    for index in INDEXES:
        (small / index).write_bytes(OLD_INDEX)
    small.run(f"pair r1.fq r2.fq -o {name} {options}")
    kept = {index for index in INDEXES if not index.startswith(name + ".") or name == "x.sam"} - short
    assert small.names() == kept | new | {name}
    assert {path.name for path, data in small.contents().items() if data == OLD_INDEX} == kept


@pytest.mark.parametrize("ending, data", [("crai", gzip.compress(b"0\t1\t90\t120\t200\t3000\n", mtime=0)),
                                          ("gzi", bytes(8)), ("gzi", b"\1" + bytes(23)),
                                          ("tbi", gzip.compress(b"TBI\1", mtime=0))])
def test_indexes_are_known_by_their_content(small, ending, data):
    (small / f"x.bam.{ending}").write_bytes(data)
    small.run("single r1.fq -o x.bam")
    assert small.names() == {"x.bam"}


def test_old_indexes_go_beside_every_link_and_a_redirected_file(small):
    (small / "store").mkdir()
    (small / "out.bam").symlink_to("store/middle.bam")
    (small / "store/middle.bam").symlink_to("real.bam")
    for index in ("out.bai", "store/middle.bam.csi", "store/real.bam.bai", "store/real.bai"):
        (small / index).write_bytes(OLD_INDEX)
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
    (small / "out.bai").write_bytes(OLD_INDEX)
    (small / "cut.fq").write_bytes(FASTQ + b"@b\nAC")
    for options in ("", "--sort"):
        small.refuses(f"single cut.fq -o out.bam {options}", "cut.fq")
    (small / "out.csi").write_bytes(FASTQ)
    small.refuses("single out.csi -o out.bam --force", "is also an input")
    small.refuses("single r1.fq -o out.bam", "out.csi", "FASTQ")


def test_htslibs_index_mark_is_refused_where_htslib_would_meet_it(small):
    (small / "a##idx##b").mkdir()
    small.refuses("single r1.fq --sort -o out.bam##idx##out.bai", "##idx##", "--sort")
    small.run("single r1.fq --sort -o out.bam --tmp-dir a##idx##b")
    assert small.names() == {"a##idx##b", "out.bam", "out.bam.bai"}
