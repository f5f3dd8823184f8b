"""Unaligned BAM and CRAM as input."""
import gzip
import os
import random
import re
import subprocess

import pytest

from harness import Read, fails, parse_sam, random_dna, reverse_complement, sample_pairs, tool

GROUPS = ["@RG\tID:one\tSM:s\tLB:a", "@RG\tID:two\tSM:s\tLB:b"]
TAGS = "RX:Z:AC-GT\tZS:Z:a XY:i:1 \tZI:i:-70000\tZF:f:0.5\tZA:A:x\tZB:B:S,1,2"


def line(read, flag, *tags):
    return "\t".join([read.name, str(flag), "*\t0\t0\t*\t*\t0\t0", read.bases or "*", read.quality_text or "*", *tags])


def write(path, lines, header=GROUPS, format="bam"):
    text = "\n".join(["@HD\tVN:1.6", *header, *lines, ""])
    tool("samtools", "view", "--no-PG", "-O", format, "-o", path, "-", input=text)
    return path


def paired_lines(pairs, *tags):
    return [line(read, flag, *tags) for pair in pairs for read, flag in zip(pair, (77, 141))]


def refusal(reference, *arguments, **options):
    return fails("mem", "-p", "--device", "cpu", reference.path, *arguments, **options)


@pytest.fixture(scope="module")
def pairs(reference):
    return sample_pairs(reference.contigs, 40, 1)


@pytest.mark.threads
@pytest.mark.parametrize("format", ("bam", "cram"))
def test_records_are_those_of_fastq_with_the_groups_and_tags(reference, pairs, tmp_path, format):
    lines = paired_lines(pairs[:20], "RG:Z:one", TAGS, "NM:i:99") + paired_lines(pairs[20:], "RG:Z:two", TAGS)
    path = write(tmp_path / f"u.{format}", lines, [*GROUPS, "@CO\thello"], format)
    sam, plain = reference.align("pair", path, "--read-threads", 2), reference.pair(pairs)
    assert sam.header[3:-1] == [*GROUPS, "@CO\thello"]
    for number, (ours, theirs) in enumerate(zip(sam, plain, strict=True)):
        added = [*TAGS.split("\t"), "RG:Z:one" if number < 40 else "RG:Z:two"]
        assert ours.line.startswith(theirs.line)
        assert sorted(ours.line[len(theirs.line) + 1:].split("\t")) == sorted(added)
    assert reference.mem(reads=[path]).lines == sam.lines
    with subprocess.Popen(["cat", path], stdout=subprocess.PIPE) as piped:
        assert reference.align("pair", "--interleaved", "-", stdin=piped.stdout).lines == sam.lines
    reference.align("pair", path, "-o", tmp_path / "out.bam")
    assert parse_sam(tool("samtools", "view", tmp_path / "out.bam")).lines == sam.lines


def test_a_given_read_group_replaces_those_of_the_file(reference, pairs, tmp_path):
    sam = reference.align("pair", write(tmp_path / "u.bam", paired_lines(pairs, "RG:Z:one")), "-R", r"@RG\tID:new")
    assert sam.header[3:-1] == ["@RG\tID:new"] and {record.tags["RG"] for record in sam} == {"new"}


def test_odd_records(reference, pairs, tmp_path):
    first, second = pairs[0]
    bases, qualities = reference["chr1"][:50], "AB" * 25
    lines = [line(second, 141), line(first, 77), line(Read("same", reverse_complement(bases), qualities[::-1]), 20),
             line(Read("same", bases, "*"), 4), line(Read("empty/2", ""), 4)]
    sam = reference.mem(reads=[write(tmp_path / "u.bam", lines)])
    assert [(record.name, record.flag & 0xc1, *record.original) for record in sam] == [
        (first.name, 0x41, first.bases, first.quality_text), (first.name, 0x81, second.bases, second.quality_text),
        ("same", 0, bases, qualities), ("same", 0, bases, "*"), ("empty/2", 0, "*", "*")]


@pytest.mark.parametrize("format", ("bam", "cram"))
def test_each_read_keeps_its_own_qc_fail_flag(reference, pairs, tmp_path, format):
    chimera = Read("split", reference["chr1"][:80] + reference["chr2"][500:570], "*")
    lines = [line(pairs[0][0], 77 | 0x200), line(pairs[0][1], 141), line(chimera, 0x604), line(Read("n", "N"), 0x204)]
    sam = reference.mem(reads=[write(tmp_path / f"u.{format}", lines, format=format)])
    assert [record.flag & 0xe00 for record in sam] == [0x200, 0, 0x200, 0xa00, 0x200]
    assert sam[2].qualities == "*"


def test_a_copy_that_failed_qc_is_the_duplicate_whatever_its_qualities(reference, tmp_path):
    bases = reference["chr1"][:100]
    lines = [line(Read("failed", bases, "I" * 100), 0x204), line(Read("passed", bases, "#" * 100), 4)]
    sam = reference.align("single", write(tmp_path / "u.bam", lines), "--markdup")
    assert {record.name: record.flag for record in sam} == {"failed": 0x600, "passed": 0}


def with_bytes(path, plain, at, replacement):
    """Rewrites a BAM file, whose inflated bytes were `plain`. `at` counts from their end."""
    changed = path.with_name("plain")
    changed.write_bytes(plain[:at] + replacement + plain[len(plain) + at + len(replacement):])
    tool("samtools", "view", "-b", "-o", path, changed)
    return path


@pytest.mark.parametrize("length, place", [(9, 0), (9, 7), (9, 8), (41, 0), (41, 39), (41, 40)])
def test_qualities_end_at_93_and_bases_are_letters(reference, tmp_path, length, place):
    read = Read("a", random_dna(length, 1), "!" * place + "~" + "!" * (length - 1 - place))
    path = write(tmp_path / "u.bam", [line(read, 4)])
    assert reference.align("single", path)[0].qualities == read.qualities
    plain = gzip.decompress(path.read_bytes())
    for quality in (94, 222):
        assert "has a quality above 93" in refusal(reference, with_bytes(path, plain, place - length, bytes([quality])))
    path = write(path, [line(Read("a", "A" * place + "=" + "A" * (length - 1 - place)), 4)])
    assert "SEQ has =" in refusal(reference, path)


def test_reads_of_any_length_on_either_strand(reference, tmp_path):
    draw = random.Random(1)
    reads = [Read(f"r{length}", "".join(draw.choices("ACGTMRWSYKVHDBN", k=length)),
                  "".join(map(chr, draw.choices(range(43, 127), k=length)))) for length in range(1, 100)]
    complement = str.maketrans("ACGTMRYKVHDB", "TGCAKYRMBDHV")
    turned = [Read(read.name, read.bases.translate(complement)[::-1], read.qualities[::-1]) for read in reads]
    path = write(tmp_path / "u.bam", [line(read, 4) for read in reads] + [line(read, 20) for read in turned])
    sam = reference.align("single", path, "-T", 200)
    assert [record.original for record in sam] == [(read.bases, read.qualities) for read in reads] * 2


@pytest.mark.parametrize("at, byte", [(-1, b"z"), (-2, b"\t"), (-21, b"\n"), (-23, b"\1")])
def test_a_text_tag_must_end_and_hold_no_control_character(reference, tmp_path, at, byte):
    path = write(tmp_path / "u.bam", [line(Read("a", "A"), 4, "ZZ:Z:" + "z" * 20)])
    plain = gzip.decompress(path.read_bytes())
    assert "a tag that SAM can't hold" in refusal(reference, with_bytes(path, plain, at, byte))


@pytest.mark.threads
def test_mates_are_found_across_blocks_and_other_records(reference, tmp_path):
    draw, lines, expected = random.Random(2), [], []
    for number in range(60):
        read, tags = Read(f"r{number}", "N"), [draw.choice("abc") * draw.randrange(1, 60000) for _ in range(3)]
        between = [line(read, 77 | 0x100, f"ZZ:Z:{tags[2]}")] * (number % 3)
        lines += [line(read, 141, f"ZZ:Z:{tags[1]}"), *between, line(read, 77, f"ZZ:Z:{tags[0]}")]
        expected += [(read.name, tag) for tag in tags[:2]]
    sam = reference.align("pair", write(tmp_path / "u.bam", lines), "--read-threads", 3)
    assert [(record.name, record.tags["ZZ"]) for record in sam] == expected


@pytest.mark.parametrize("format", ("bam", "cram"))
def test_a_file_without_reads_keeps_its_header(reference, tmp_path, format):
    sam = reference.align("single", write(tmp_path / "u", [], format=format))
    assert sam == [] and sam.header[3:-1] == GROUPS


def test_bad_records_are_refused(reference, pairs, tmp_path):
    lines = paired_lines(pairs)
    for words, path in {
        f"record 3 ({pairs[1][0].name}): it is paired, and its mate": write(tmp_path / "1", lines[:3] + lines[4:]),
        f"record 79 ({pairs[39][0].name}): it is paired": write(tmp_path / "2", lines[:-1]),
        "record 1 (a b): it has a blank": write(tmp_path / "3", [line(Read("a b", "A"), 4)]),
        "the tags are longer": write(tmp_path / "4", [line(Read("a", "A"), 4, "ZZ:Z:" + "z" * 65530)]),
        "record 1 (a): the read is longer than": write(tmp_path / "5", [line(Read("a", "A" * 5_000_001), 4)]),
    }.items():
        assert words in refusal(reference, path)
    path = write(tmp_path / "u.bam", [line(Read("a", "A"), 4)] * 2)
    assert "record 1 (a): it is not paired" in fails("pair", "-x", reference.path, "--device", "cpu", path)


def test_phred64_is_converted(reference, tmp_path):
    path = write(tmp_path / "u.bam", [line(Read("a", "N" * 40, "hB" * 20), 4)])
    assert reference.align("single", path, "--phred64")[0].qualities == "I#" * 20


@pytest.mark.threads
@pytest.mark.parametrize("format, marker_size", [("bam", 28), ("cram", 38)])
def test_a_large_file_is_read_whole_or_refused(reference, tmp_path, format, marker_size):
    tags = [(f"r{number}", random_dna(5000, number)) for number in range(300)]
    path = write(tmp_path / "u", [line(Read(name, "N"), 4, f"ZZ:Z:{tag}") for name, tag in tags], format=format)
    sam = reference.align("single", path, "--read-threads", 3)
    assert [(record.name, record.tags["ZZ"]) for record in sam] == tags
    whole = path.read_bytes()
    middle = len(whole) // 2
    for damaged in (whole[:-marker_size], whole[:middle], whole[:40], whole[:middle] + b"?!" + whole[middle + 2:]):
        path.write_bytes(damaged)
        # htslib's thread pool leaks the result of a block that fails.
        for threads, env in ((1, {}), (3, {"ASAN_OPTIONS": "detect_leaks=0"})):
            message = refusal(reference, path, "-o", tmp_path / "out.bam", "--read-threads", threads, env=env)
            assert re.search("truncated|damaged|corrupt", message) and os.listdir(tmp_path) == ["u"]


@pytest.mark.parametrize("format", ("bam", "cram"))
def test_files_joined_by_cat_are_refused(reference, pairs, tmp_path, format):
    path = write(tmp_path / "u", paired_lines(pairs), format=format)
    path.write_bytes(path.read_bytes() * 2)
    assert "damaged after record 80" in refusal(reference, path)


@pytest.mark.threads
def test_a_failure_ends_the_wait_on_a_silent_pipe(reference, pairs, tmp_path):
    source, sink = os.pipe()
    lines = paired_lines(pairs[:1], "ZZ:Z:" + "z" * 10000) * 40  # more than is inflated at once
    os.write(sink, write(tmp_path / "u.bam", lines).read_bytes()[:-28])
    try:
        options = ("-SP", "--batch-size", 5, "-o", "/dev/full", "--read-threads", 2)
        assert "No space left" in refusal(reference, "-", *options, stdin=source)
    finally:
        os.close(source)
        os.close(sink)
