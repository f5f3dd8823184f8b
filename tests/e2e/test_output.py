"""The records, the header, the three formats, and how files appear and fail."""
import gzip
import hashlib
import json
import os
import re
import resource
import shutil
import signal
import stat
import subprocess
import time

import pytest

from harness import (ALIGNER, OLD_SAM, Read, fails, fastq_text, make_pair, parse_sam, random_dna, read_fastq,
                     reverse_complement, run, sample_pairs, tool, write_fastq, write_pairs)

FORMATS = ("sam", "bam", "cram")
END_MARKERS = {"bam": bytes.fromhex("1f8b08040000000000ff0600424302001b0003000000000000000000"),
               "cram": bytes.fromhex("0f000000ffffffff0fe0454f4600000000010005bdd94f0001000606010001000100ee63014b")}
GROUP = r"@RG\tID:lane 1\tSM:sample\tPL:ILLUMINA"


@pytest.fixture(scope="module")
def genome(make_reference):
    """Has a repeat, N and IUPAC letters."""
    one, repeat = random_dna(30_000, 11), random_dna(600, 12)
    return make_reference({"chr1": one[:5000] + "NNRYN" + one[5005:] + repeat, "chr2": repeat + random_dna(20_000, 13)})


@pytest.fixture(scope="module")
def pairs(genome):
    """Ordinary pairs, then one of each odd kind."""
    one, two, noise = genome["chr1"], genome["chr2"], random_dna(200, 14)
    odd = {
        "ambiguous": (one[4950:5050], reverse_complement(one[5200:5300])),
        "half": (reverse_complement(one[100:200]), noise[:100]),
        "neither": (noise[:100], noise[100:]),
        "empty": ("", one[300:400]),
        "apart": (one[700:800], two[900:1000]),
        "split": (one[1000:1090] + reverse_complement(two[3000:3060]), reverse_complement(one[1200:1300])),
        "repeat": (two[50:150], reverse_complement(two[300:400])),
        "same": (one[2000:2100], reverse_complement(one[2000:2100])),
    }
    varied = "".join(chr(ord("#") + i * 7 % 39) for i in range(150))
    return sample_pairs(genome.contigs, 400, 15, indels=0.004) + [
        tuple(Read(name, bases, varied[:len(bases)]) for bases in mates) for name, mates in odd.items()]


@pytest.fixture(scope="module")
def files(pairs, tmp_path_factory):
    return write_pairs(tmp_path_factory.mktemp("reads"), pairs)


@pytest.fixture(scope="module")
def sam(genome, pairs):
    return genome.pair(pairs, "-R", GROUP)


@pytest.fixture
def command(genome, files):
    return ("pair", "-x", genome.path, "--device", "cpu", *files)


def view(path, genome):
    fasta = shutil.copy(genome.path, path.with_name("view.fa"))
    return parse_sam(tool("samtools", "view", "-h", "--no-PG", "-T", fasta, path))


def contents(records):
    return [(record.line.split("\t")[:11], record.tags) for record in records]


def test_header(genome, sam):
    contigs = [f"@SQ\tSN:{name}\tLN:{len(bases)}\tM5:{hashlib.md5(bases.encode()).hexdigest()}"
               for name, bases in genome.contigs.items()]
    assert sam.header[:-1] == ["@HD\tVN:1.6\tSO:unsorted\tGO:query", *contigs, GROUP.replace(r"\t", "\t")]
    assert sam.header[-1].startswith(f"@PG\tID:aligner\tPN:aligner\tVN:{run('--version').stdout.split()[1]}\tCL:")
    assert all(record.tags["RG"] == "lane 1" for record in sam)


def test_alt_contigs_are_marked(genome, tmp_path):
    fasta = shutil.copy(genome.path, tmp_path / "ref.fa")
    (tmp_path / "ref.fa.alt").write_text("chr2\t0\tchr1\t1\t60\t600M\t*\t0\t0\t*\t*\n")
    run("index", fasta, "--device", "cpu")
    header = parse_sam(run("single", "-x", fasta, "--device", "cpu", os.devnull).stdout).header
    assert [line.endswith("\tAH:*") for line in header[1:3]] == [False, True]


def test_mate_fields_of_odd_pairs(sam):
    def fields(name):
        return [(r.flag, r.contig, r.position, r.mate_contig, r.mate_position, r.tlen) for r in sam.named(name)]
    assert fields("half") == [(89, "chr1", 101, "=", 101, 0), (165, "chr1", 101, "=", 101, 0)]
    assert fields("neither") == [(77, "*", 0, "*", 0, 0), (141, "*", 0, "*", 0, 0)]
    assert fields("apart") == [(65, "chr1", 701, "chr2", 901, 0), (129, "chr2", 901, "chr1", 701, 0)]
    assert [record.tlen for record in sam.named("same")] == [100, -100]
    assert (sam.named("empty")[0].bases, sam.named("empty")[0].qualities) == ("*", "*")
    assert all(record.tags["XA"].count(";") == 1 for record in sam.named("repeat"))


def test_a_split_read_is_hard_clipped_unless_asked(genome, pairs, sam):
    _, part, _ = sam.named("split")
    assert part.supplementary and part.reverse and part.cigar.endswith("H")
    split = [pair for pair in pairs if pair[0].name == "split"]
    whole = genome.pair(split, "-Y")[1]
    assert whole.supplementary and whole.cigar == part.cigar.replace("H", "S")
    assert (part.bases, part.qualities) == (whole.bases[:len(part.bases)], whole.qualities[:len(part.bases)])
    marked = genome.pair(split, "-M")[1]
    assert (marked.secondary, marked.supplementary, marked.cigar) == (True, False, part.cigar)


def test_samtools_changes_no_field(genome, sam, tmp_path):
    path = tmp_path / "out.sam"
    path.write_text(sam.text)
    fasta = shutil.copy(genome.path, tmp_path / "ref.fa")
    assert contents(parse_sam(tool("samtools", "calmd", path, fasta))) == contents(sam)
    fixed = parse_sam(tool("samtools", "fixmate", "-p", "-O", "sam", path, "-"))
    for ours, theirs in zip(sam.primaries, fixed.primaries):
        assert ours.line.split("\t")[:11] == theirs.line.split("\t")[:11]
        assert ours.tags == {name: value for name, value in theirs.tags.items() if value != "*"}


@pytest.mark.threads
@pytest.mark.parametrize("name, options, opening", [
    ("out.bam", (), b"\x1f\x8b"),
    ("out.BAM", ("--compression-level", 0, "--batch-size", 33), b"\x1f\x8b"),
    ("out.sam", ("--format", "bam", "--compression-level", 9), b"\x1f\x8b"),
    ("out.sam.gz", (), b"\x1f\x8b"),
    ("out.cram", ("--batch-size", 33), b"CRAM\3\0"),
    ("out.bam", ("--format", "cram", "--compression-level", 1, "-t", 1), b"CRAM\3\0"),
    ("out.bam", ("--format", "sam"), b"@HD"),
])
def test_every_format_holds_the_same_records(genome, command, sam, tmp_path, name, options, opening):
    log = run(*command, "-R", GROUP, "-o", name, *options, cwd=tmp_path, env={"TMPDIR": "."}).stderr
    assert os.listdir(tmp_path) == [name] and (tmp_path / name).read_bytes().startswith(opening)
    assert all(line.startswith("aligner: ") for line in log.splitlines())
    tool("samtools", "quickcheck", tmp_path / name)
    read_back = view(tmp_path / name, genome)
    header = [line.partition("\tUR:")[0] for line in read_back.header[:-1]]
    assert (header, contents(read_back)) == (sam.header[:-1], contents(sam))


@pytest.mark.parametrize("format", FORMATS)
def test_copied_tags_secondary_records_and_fasta_reads_survive(genome, tmp_path, format):
    reads = tmp_path / "reads.fa"
    reads.write_text(f">a BC:Z:ACGT\tXn:i:-300\tXb:B:c,1,-2\n{genome['chr2'][50:150]}\n>b\nACGTN\n")
    options = ("single", "-x", genome.path, "--device", "cpu", reads, "-C", "--report", "all-best")
    run(*options, "-o", tmp_path / f"out.{format}")
    records = view(tmp_path / f"out.{format}", genome)
    assert contents(records) == contents(parse_sam(run(*options).stdout))
    assert [(record.secondary, record.qualities, record.tags.get("Xn")) for record in records] == [
        (False, "*", -300), (True, "*", -300), (False, "*", None)]


@pytest.mark.parametrize("format", FORMATS)
def test_no_reads_give_a_header(genome, tmp_path, format):
    run("single", "-x", genome.path, "--device", "cpu", os.devnull, "-o", tmp_path / f"out.{format}")
    empty = view(tmp_path / f"out.{format}", genome)
    assert (len(empty.header), len(empty)) == (4, 0)


def test_cram_needs_only_the_index(genome, files, sam, tmp_path):
    index = shutil.copy(f"{genome.path}.alx", tmp_path / "moved.alx")
    run("pair", "-x", index, "--device", "cpu", *files, "-R", GROUP, "-o", tmp_path / "out.cram",
        env={"REF_PATH": tmp_path / "none", "REF_CACHE": tmp_path / "cache/%s"})
    assert sorted(os.listdir(tmp_path)) == ["moved.alx", "out.cram"]
    assert contents(view(tmp_path / "out.cram", genome)) == contents(sam)


def test_unaligned_pairs(command, pairs, tmp_path):
    expected = [pair for pair in pairs if pair[0].name in ("half", "neither", "empty")]
    with_files = run(*command, "--unaligned", tmp_path / "un_%.fq.gz", "--batch-size", 101).stdout
    assert [read_fastq(tmp_path / f"un_{mate}.fq.gz") for mate in (1, 2)] == [list(mates) for mates in zip(*expected)]
    run(*command, "--unaligned", tmp_path / "un.fq")
    assert read_fastq(tmp_path / "un.fq") == [read for pair in expected for read in pair]
    assert parse_sam(with_files).lines == parse_sam(run(*command).stdout).lines


def test_unaligned_fasta_reads_stay_fasta(genome, tmp_path):
    (tmp_path / "reads.fa").write_text(f">a\n{genome['chr1'][:90]}\n>b\nacgtn\n")
    genome.align("single", tmp_path / "reads.fa", "--unaligned", tmp_path / "100%.fa")
    assert (tmp_path / "100%.fa").read_text() == ">b\nacgtn\n"


def test_odd_arguments_give_one_valid_program_line(genome, tmp_path):
    reads = write_fastq(tmp_path / "a\tb\n@CO é.fq", [])
    header = genome.align("single", reads, "-R", "@RG\tID:real tabs").header
    assert header[-2] == "@RG\tID:real tabs"
    assert len(header[-1].split("\t")) == 5 and r"a\tb\n@CO \xc3\xa9.fq" in header[-1]


@pytest.mark.parametrize("line, message", [
    (r"@RG\tSM:x", "no ID"),
    (r"@RG\tID:a\tSM:x\tID:b", "ID twice"),
    ("@RG\tID:a\n@CO\tx", "line break"),
    (r"@RG\tID:a\n", "line break"),
    ("@RGtID:a", "must start with @RG and a tab"),
    (r"@RG\tID:a\tsample", "field 'sample'"),
    (r"@RG\tID:\tSM:x", "field 'ID:'"),
    (r"@RG\tID:é", "ASCII"),
])
def test_a_bad_read_group_is_refused(command, line, message):
    assert message in run(*command, "-R", line, status=2).stderr


def test_an_output_never_replaces_an_input(genome, pairs, tmp_path):
    fasta = shutil.copy(genome.path, tmp_path / "ref.fa")
    shutil.copy(f"{genome.path}.alx", tmp_path / "ref.fa.alx")
    reads = write_pairs(tmp_path, pairs[:3])
    (tmp_path / "link").symlink_to("r2.fq")
    for name in ("ref.fa.alt", "ref.fa.64.alt"):
        (tmp_path / name).write_text("chr2\n")
    os.link(tmp_path / "ref.fa.alt", tmp_path / "hard")
    before = {path: path.read_bytes() for path in tmp_path.iterdir()}
    for options in ("-o r1.fq", "-o link", "-o ref.fa", "-o ./ref.fa.alx", "--unaligned r%.fq", "-o ref.fa.alt",
                    "--stats ref.fa.64.alt", "--unaligned hard", "--force -o link"):
        log = fails("pair", "-x", fasta, *reads, *options.split(), cwd=tmp_path)
        assert "is also an input" in log and "device" not in log
    with open(reads[0], "a") as appended:
        assert "is also an input" in fails("pair", "-x", fasta, *reads, stdout=appended)
    assert "two outputs" in fails("pair", "-x", fasta, *reads, "-o", "x", "--unaligned", "./x", cwd=tmp_path)
    assert "two outputs" in fails("pair", "-x", fasta, *reads, "--unaligned", "-")
    assert {path: path.read_bytes() for path in tmp_path.iterdir()} == before


@pytest.mark.parametrize("option, name", [("-o", "a.fq"), ("-o", "a.FASTQ.gz"), ("--stats", "a.fq.gz"),
                                          ("--metrics", "a.fa"), ("--unaligned", "a.bam")])
def test_a_file_named_for_another_format_is_not_replaced(command, tmp_path, option, name):
    (tmp_path / name).write_text("precious")
    assert "is named for a format" in fails(*command, "--markdup", option, name, cwd=tmp_path)
    assert (tmp_path / name).read_text() == "precious"


def test_statistics_and_the_log_may_share_standard_error(command, tmp_path):
    with open(tmp_path / "log", "w") as log:
        run(*command, "--stats", "/dev/stderr", stderr=log)
    before, text, after = re.split(r"(?ms)^({$.*^})$", (tmp_path / "log").read_text())
    assert "aligner: index" in before and "flagstat" in json.loads(text) and "aligner: reads" in after


@pytest.mark.parametrize("path, message", [("none/out.sam", "create its folder"), (".", "Is a directory")])
def test_an_unwritable_path_fails_before_loading(command, tmp_path, path, message):
    log = fails(*command, "-o", path, cwd=tmp_path)
    assert message in log and log.count("\n") == 1


def test_links_and_permissions_are_kept(command, tmp_path):
    (tmp_path / "store").mkdir()
    target, link = tmp_path / "store" / ("x" * 251 + ".sam"), tmp_path / "out.sam"
    link.symlink_to(target.relative_to(tmp_path))
    run(*command, "-o", link)
    target.chmod(0o640)
    run(*command, "-o", link)
    assert link.is_symlink() and stat.S_IMODE(target.stat().st_mode) == 0o640
    assert list(target.parent.iterdir()) == [target] and target.read_text().startswith("@HD")


def test_streams_and_devices_are_written_directly(command, tmp_path):
    expected = parse_sam(run(*command, "-o", "-").stdout).lines
    fifo, copy = tmp_path / "fifo", tmp_path / "copy"
    os.mkfifo(fifo)
    with open(copy, "w") as sink, subprocess.Popen(["cat", fifo], stdout=sink):
        run(*command, "-o", fifo)
    assert fifo.is_fifo() and parse_sam(copy.read_text()).lines == expected
    with open(copy, "a") as sink:
        run(*command, "-o", "/dev/stdout", stdout=sink)
    assert parse_sam(copy.read_text()).lines == expected * 2
    run(*command, "-o", os.devnull, "--unaligned", os.devnull)
    assert stat.S_ISCHR(os.stat(os.devnull).st_mode)


def test_a_pipe_that_does_not_block_gets_everything(genome, tmp_path):
    """The output is several times what a pipe holds, and is read a little at a time."""
    reads = write_fastq(tmp_path / "reads.fq", [Read(f"r{i}", "N" * 1000) for i in range(2000)])
    source, sink = os.pipe()
    os.set_blocking(sink, False)
    with subprocess.Popen(["dd", "bs=64", f"of={tmp_path}/copy", "status=none"], stdin=source), os.fdopen(sink) as end:
        os.close(source)
        run("single", "-x", genome.path, "--device", "cpu", reads, stdout=end)
    assert len(parse_sam((tmp_path / "copy").read_text())) == 2000


def test_closed_standard_streams(command, tmp_path):
    run(*command, "-o", tmp_path / "out.sam", preexec_fn=lambda: os.close(2))
    assert "aligner: " not in (tmp_path / "out.sam").read_text()
    assert "cannot write standard output" in fails(*command, preexec_fn=lambda: os.close(1))


@pytest.mark.threads
@pytest.mark.parametrize("format", FORMATS)
def test_write_errors_fail_the_run(command, tmp_path, format):
    assert "No space left" in fails(*command, "--format", format, "-o", "/dev/full")
    source, sink = os.pipe()
    os.close(source)
    with os.fdopen(sink, "w") as closed:
        assert "Broken pipe" in fails(*command, "--format", format, stdout=closed)


@pytest.mark.parametrize("format", FORMATS)
def test_a_disk_that_fills_midway_or_at_the_last_byte_leaves_the_old_file(reference, tmp_path, format):
    """Enough reads for several CRAM containers, and too short to align, so that they take no time."""
    reads = write_fastq(tmp_path / "reads.fq", [Read(f"r{i}", random_dna(12, i)) for i in range(80_000)])
    path = tmp_path / f"out.{format}"
    arguments = ("single", "-x", reference.path, "--device", "cpu", "-t", 1, "--no-reseed", reads, "-o", path)
    run(*arguments)
    size = path.stat().st_size
    path.write_text(OLD_SAM)
    for limit in (size * 2 // 3, size - 1):
        log = fails(*arguments, preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (limit, limit)))
        assert f"cannot write {path}: File too large" in log
        assert path.read_text() == OLD_SAM and len(os.listdir(tmp_path)) == 2


@pytest.mark.threads
@pytest.mark.parametrize("format", ("bam", "cram"))
def test_a_failed_stream_gets_no_end_marker(genome, pairs, format):
    arguments = ("single", "-x", genome.path, "--device", "cpu", "-", "--format", format, "--batch-size", 50)
    reads = fastq_text(pair[0] for pair in pairs).encode()
    assert run(*arguments, input=reads, text=False).stdout.endswith(END_MARKERS[format])
    cut = run(*arguments, input=reads + b"@cut\nACGT\n", text=False, status=1).stdout
    assert END_MARKERS[format] not in cut
    assert format == "cram" or gzip.decompress(cut).startswith(b"BAM\1")


@pytest.mark.parametrize("format, ending", [
    ("sam", signal.SIGINT), ("bam", signal.SIGHUP), ("cram", signal.SIGTERM), ("cram", signal.SIGQUIT),
    *(("bam", ending) for ending in (signal.SIGXCPU, signal.SIGUSR1, signal.SIGUSR2, signal.SIGALRM, signal.SIGVTALRM,
                                     signal.SIGPROF, signal.SIGPWR, signal.SIGIO, signal.SIGRTMIN + 3))])
def test_a_signal_leaves_only_the_old_file(genome, tmp_path, format, ending):
    def prepare():
        signal.signal(ending, signal.SIG_DFL)
        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))

    path = tmp_path / f"out.{format}"
    path.write_text(OLD_SAM)
    arguments = [ALIGNER, "single", "-x", genome.path, "--device", "cpu", "-", "-o", path, "--batch-size", "1",
                 "--unaligned", tmp_path / "un.fq"]
    with subprocess.Popen(arguments, stdin=subprocess.PIPE, stderr=subprocess.DEVNULL,
                          env={**os.environ, "TMPDIR": str(tmp_path)}, preexec_fn=prepare) as process:
        process.stdin.write(fastq_text(make_pair("a", genome["chr1"][:300])).encode())
        process.stdin.flush()
        while process.poll() is None and not (any(tmp_path.glob("*/ref.fa.fai")) or
                                              any(part.stat().st_size for part in tmp_path.glob("out.*.partial"))):
            time.sleep(0.01)
        process.send_signal(ending)
        assert process.wait() == -ending
    assert os.listdir(tmp_path) == [path.name] and path.read_text() == OLD_SAM
