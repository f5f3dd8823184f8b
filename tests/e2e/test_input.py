"""Files of reads as users have them: compressed, piped, edited, mismatched and damaged."""
import bz2
import gzip
import lzma
import os
import re
import subprocess
import threading

import pytest
from harness import Read, fails, fastq_text, random_dna, run, sample_pairs, shared, write_fastq, write_pairs


@pytest.fixture(scope="module")
def pairs(reference):
    return sample_pairs(reference.contigs, 50, seed=1)


@pytest.fixture(scope="module")
def reads(pairs):
    return [first._replace(qualities="@+" + "F" * (len(first.bases) - 2)) for first, _ in pairs]


def refusal(reference, command, *arguments):
    return fails(command, "-x", reference.path, "--device", "cpu", *arguments)


def write(path, content):
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return path


def wrap(text):
    return re.sub(r"(.{30})(?=.)", "\\1\n", text)


def bgzf(text):
    members = []
    for part in [*(text[at:at + 60000] for at in range(0, len(text), 60000)), ""]:
        body = gzip.compress(part.encode(), 1)[10:]
        members += [b"\x1f\x8b\x08\4\0\0\0\0\0\xff\6\0BC\2\0", (len(body) + 17).to_bytes(2, "little"), body]
    return b"".join(members)


SAVED = {
    "crlf": lambda text: text.replace("\n", "\r\n"),
    "no final newline": lambda text: text[:-1],
    "byte order mark": lambda text: "\ufeff" + text,
    "blank lines": lambda text: "\n" + re.sub(r"(F\n)", "\\1\n", text) + "\n\n",
    "trailing blanks": lambda text: text.replace("\n", " \t\n"),
    "wrapped": wrap,
    "named plus lines": lambda text: re.sub(r"@(\d.*)\n(.*)\n\+", "@\\1\n\\2\n+\\1", text),
    "lower case": lambda text: re.sub(r"(?m)^[ACGT]+$", lambda match: match[0].lower(), text),
    "rna": lambda text: text.replace("T", "U"),
    "gzip": lambda text: gzip.compress(text.encode()),
    "concatenated gzip": lambda text: b"".join(gzip.compress(part.encode()) for part in (text[:99], "", text[99:])),
    "concatenated bgzf": lambda text: bgzf(text[:99]) + bgzf(text[99:]),
    "numbered 3": lambda text: re.sub(r"(?m)^(@\d.*)$", "\\1/3", text),
}


@pytest.mark.parametrize("form", SAVED)
def test_saved_forms_give_the_clean_records(reference, reads, tmp_path, form):
    content = SAVED[form](fastq_text(reads))
    assert content != fastq_text(reads)
    assert reference.align("single", write(tmp_path / "reads.txt", content)).lines == reference.single(reads).lines


DAMAGED = {
    "xz": lambda text: lzma.compress(text.encode()),
    "bzip2": lambda text: bz2.compress(text.encode()),
    "zstd": lambda text: b"\x28\xb5\x2f\xfd" + bytes(20),
    "UTF-16": lambda text: text.encode("utf-16"),
    "gzip twice": lambda text: gzip.compress(gzip.compress(text.encode())),
    "gzip data ends early": lambda text: gzip.compress(text.encode())[:-9],
    "CRC": lambda text: gzip.compress(text.encode())[:-8] + bytes(8),
    "no BGZF end block": lambda text: bgzf(text)[:-28] + bytes(28),
    "is truncated: it has no BGZF end block": lambda text: bgzf(">a\nACGT\n")[:-28],
    "is truncated: its gzip": lambda text: bgzf(text)[:-20],
    "the file ends inside the record": lambda text: bgzf(text[:-2])[:-28],
    "record 50 (line 197): the file ends inside": lambda text: text[:-10],
    "carriage return": lambda text: text.replace("\n", "\r"),
    "not FASTQ or FASTA": lambda text: bytes(range(256)) * 100,
}


@pytest.mark.parametrize("words", DAMAGED)
def test_damaged_files_are_refused_and_leave_no_output(reference, reads, tmp_path, words):
    path = write(tmp_path / "reads.fq", DAMAGED[words](fastq_text(reads)))
    message = refusal(reference, "single", path, "-o", tmp_path / "out.sam")
    assert str(path) in message and words in message
    assert os.listdir(tmp_path) == ["reads.fq"]


@pytest.mark.parametrize("threads", (1, 4))
def test_bgzf_fastq_needs_no_end_block(reference, reads, tmp_path, threads):
    text, clean = fastq_text(reads), reference.single(reads)
    for start in (bgzf(text[:99])[:-28], bgzf(text[:99]), gzip.compress(text[:99].encode())):
        path = write(tmp_path / "reads.fq.gz", start + bgzf(text[99:])[:-28])
        with subprocess.Popen(["cat", path], stdout=subprocess.PIPE) as piped:
            for name in (path, "-"):
                sam = reference.align("single", name, "--read-threads", threads, stdin=piped.stdout)
                assert sam.lines == clean.lines and sam.log.count("has no BGZF end block") == 1
    assert "warning" not in reference.align("single", write(path, bgzf(text)), "--read-threads", threads).log


def test_a_reference_needs_its_bgzf_end_block(tmp_path):
    path = write(tmp_path / "ref.fa", bgzf(">a\nACGT\n")[:-28])
    assert "no BGZF end block" in fails("index", path, "--device", "cpu")


def test_a_fault_in_gzip_text_may_be_damage_that_no_crc_has_shown_yet(reference, tmp_path):
    for save, is_doubted in ((str, False), (bgzf, False), (lambda text: gzip.compress(text.encode()), True)):
        path = write(tmp_path / "file", save(">a\nAC:T\n"))
        for message in (refusal(reference, "single", path), fails("index", path, "--device", "cpu")):
            assert "':'" in message and ("`gzip -t`" in message) == is_doubted


@pytest.mark.parametrize("start, limit", [("@a", "65535 bytes"), ("@a\n", "5000000 bases"), ("@a\nA\n+\n", "16 MiB")])
def test_a_line_of_gigabytes_is_refused(reference, tmp_path, start, limit):
    path = write(tmp_path / "reads.fq", start)
    os.truncate(path, 100 << 30)
    assert f"limit of {limit}" in refusal(reference, "single", path)


def test_the_public_suite(reference):
    paths = sorted(shared("data/fastq_suite").glob("*.fastq*"))
    assert len(paths) > 30
    for path in paths:
        if path.name.startswith("error_"):
            assert re.search(rf"{path.name}: record \d+ \(line \d+\)", refusal(reference, "single", path))
            continue
        data = gzip.decompress(path.read_bytes()) if path.suffix == ".bgz" else path.read_bytes()
        found = re.findall(r"(?m)^@(\S+).*\n([A-Za-z\n]*)^\+", data.decode().replace("\r", ""))
        expected = [(name, bases.replace("\n", "").upper().replace("U", "T") or "*") for name, bases in found]
        assert [(record.name, record.original[0]) for record in reference.align("single", path)] == expected


def test_fasta_reads_have_no_qualities(reference, reads, tmp_path):
    path = write(tmp_path / "reads.fa", wrap("".join(f">{read.name}\n{read.bases}\n" for read in reads)))
    found = [(record.name, record.place, record.qualities) for record in reference.align("single", path)]
    assert found == [(record.name, record.place, "*") for record in reference.single(reads)]


def test_an_empty_file_gives_no_records(reference, tmp_path):
    for content in (b"", gzip.compress(b"")):
        result = run("single", "-x", reference.path, "--device", "cpu", write(tmp_path / "reads.fq", content))
        assert "@SQ\tSN:chr1" in result.stdout and all(line[0] == "@" for line in result.stdout.splitlines())


def test_an_empty_read_leaves_its_mate_aligned(reference):
    empty, mate = reference.pair([(Read("a", ""), Read("a", reference["chr1"][500:600]))])
    assert (empty.unmapped, empty.bases, empty.qualities, mate.place) == (True, "*", "*", ("chr1", 500, "+"))


def test_the_longest_read_may_come_last(reference, reads):
    assert reference.single([*reads, Read("long", reference["chr1"][:1024])])[-1].cigar == "1024M"


def test_phred64_is_converted_only_on_request(reference, tmp_path):
    path = write_fastq(tmp_path / "reads.fq", [Read("a", reference["chr1"][:50], "hB" * 25)])
    converted, kept = reference.align("single", path, "--phred64"), reference.align("single", path)
    assert converted[0].qualities == "I#" * 25 and "phred64" not in converted.log
    assert kept[0].qualities == "hB" * 25 and "--phred64" in kept.log


def test_comments_are_copied_only_on_request(reference, tmp_path):
    path = write_fastq(tmp_path / "reads.fq", [Read("a 1:N:0:ACGT\tRX:Z:TT\tNM:i:9", reference["chr1"][:50])])
    (copied,), (dropped,) = reference.align("single", path, "-C"), reference.align("single", path)
    assert copied.tags == {**dropped.tags, "BC": "ACGT", "RX": "TT"} and dropped.tags["NM"] == 0
    assert "BC" not in dropped.tags and copied.name == dropped.name == "a"


@pytest.mark.parametrize("options, names",
                         [((), ()), (("--preset", "rna"), ("NH", "HI")), (("--mate-score",), ("ms",))])
def test_a_tag_that_the_run_writes_is_not_copied_too(reference, pairs, tmp_path, options, names):
    comment = " NH:i:77\tHI:i:77\tms:i:77"
    files = write_pairs(tmp_path, [[read._replace(name=read.name + comment) for read in pairs[0]]])
    for line in reference.align("pair", *files, "-C", *options).lines:
        tags = line.rstrip("\n").split("\t")[11:]
        assert len({tag[:2] for tag in tags}) == len(tags)
        assert {tag[:2] for tag in tags if tag.endswith(":i:77")} == {"NH", "HI", "ms"} - set(names)


def test_a_failed_filter_is_flagged_with_the_comments(reference, tmp_path):
    comments = {"1:Y:0:ACGT": 0x200, "1:Y:18:2": 0x200, "M1:7 1:Y:0:": 0x200, "1:N:0:ACGT": 0, "CO:Z:a 1:Y:0:A": 0}
    path = write_fastq(tmp_path / "reads.fq", [Read(f"a {comment}", reference["chr1"][:50]) for comment in comments])
    assert [record.flag for record in reference.align("single", path, "-C")] == list(comments.values())
    assert {record.flag for record in reference.align("single", path)} == {0}


def test_interleaved_reads(reference, pairs, reads, tmp_path):
    mates = [read._replace(name=f"{read.name}/{mate}") for pair in pairs for mate, read in enumerate(pair, 1)]
    path = write_fastq(tmp_path / "reads.fq", mates)
    assert reference.align("pair", "--interleaved", path).lines == reference.pair(pairs).lines
    assert "looks interleaved" in reference.align("single", path).log
    numbered = [read._replace(name=f"SRR1.{number}") for number, read in enumerate(reads, 1)]
    assert "warning" not in reference.single(numbered).log


@pytest.mark.parametrize("digits", ("13", "04"))
def test_mates_may_have_any_digit_after_a_slash(reference, pairs, tmp_path, digits):
    named = [[read._replace(name=f"{read.name}/{digit}") for read, digit in zip(pair, digits)] for pair in pairs]
    both = write_fastq(tmp_path / "both.fq", [read for pair in named for read in pair])
    clean = reference.pair(pairs).lines
    assert reference.align("pair", *write_pairs(tmp_path, named)).lines == clean
    assert reference.align("pair", "--interleaved", both).lines == clean
    assert reference.mem("-p", "--batch-size", 3, reads=[both]).lines == clean


def test_mismatched_files_are_refused(reference, pairs, tmp_path):
    first, second = write_pairs(tmp_path, pairs)
    assert "the same file" in refusal(reference, "pair", first, first)
    assert "the same reads" in refusal(reference, "pair", first, write(tmp_path / "copy.fq", first.read_bytes()))
    write_fastq(second, [mate for _, mate in pairs[:-1]])
    assert f"{second} ends after record 49" in refusal(reference, "pair", first, second)
    write_fastq(second, [mate for _, mate in pairs[1:]])
    assert f"'{pairs[1][1].name}' is not the mate of '{pairs[0][0].name}'" in refusal(reference, "pair", first, second)


def test_standard_input(reference, reads):
    for name in ("-", "/dev/stdin"):
        assert reference.align("single", name, input=fastq_text(reads)).lines == reference.single(reads).lines


@pytest.mark.threads
@pytest.mark.parametrize("turn", ["record", "file"])
def test_one_writer_may_feed_both_fifos(reference, pairs, tmp_path, turn):
    """The comments make the first file larger than the usual read-ahead. The second FIFO is opened first, or last."""
    pairs = [tuple(read._replace(name=f"r{number}") for read in pair) for number, pair in enumerate(pairs * 12)]
    records = [(fastq_text([first._replace(name=f"{first.name} {'x' * 60000}")]), fastq_text([second]))
               for first, second in pairs]
    paths = [tmp_path / "1", tmp_path / "2"]
    for path in paths:
        os.mkfifo(path)

    def feed():
        if turn == "file":
            for path, texts in zip(paths, zip(*records)):
                path.write_text("".join(texts))
            return
        with open(paths[1], "w") as second, open(paths[0], "w") as first:
            for texts in records:
                first.write(texts[0])
                second.write(texts[1])

    threading.Thread(target=feed, daemon=True).start()
    assert reference.align("pair", *paths).lines == reference.pair(pairs).lines


@pytest.mark.threads
@pytest.mark.parametrize("compress", [str.encode, bgzf, lambda text: gzip.compress(text.encode(), 1)],
                         ids=["plain", "bgzf", "gzip"])
def test_files_of_many_blocks_on_many_threads(reference, reads, tmp_path, compress):
    reads = [read._replace(name=f"r{number}") for number, read in enumerate(reads * 4)]
    text = fastq_text(read._replace(name=f"{read.name} {random_dna(50000, read.name)}") for read in reads)
    path, expected = write(tmp_path / "reads.fq", compress(text)), reference.single(reads).lines
    for how in ((), ("--inflate", "device", "--inflate-piece", "200K")):
        assert reference.align("single", path, "--read-threads", 4, *how).lines == expected


def test_a_fault_in_one_fifo_ends_the_wait_for_the_other(reference, reads, tmp_path):
    paths = [tmp_path / "1", tmp_path / "2"]
    for path in paths:
        os.mkfifo(path)
    threading.Thread(target=write, args=(paths[1], gzip.compress(fastq_text(reads).encode())[:-9]), daemon=True).start()
    assert f"{paths[1]} is truncated" in refusal(reference, "pair", *paths)
