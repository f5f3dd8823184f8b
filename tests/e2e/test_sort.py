"""--sort: the order, the index, the memory bound and failures."""
import gzip
import random
import re
import resource
import struct
import subprocess

import pytest

from harness import (ALIGNER, Read, fails, make_pair, parse_sam, random_dna, run, sample_pairs, tool, write_fastq,
                     write_pairs)


@pytest.fixture(scope="module")
def files(reference, tmp_path_factory):
    """Ordinary pairs, a tower on one position, split reads, and pairs with one or no mapped mate."""
    pairs = sample_pairs(reference.contigs, 3000, seed=1, indels=0.002)
    one, two = reference["chr1"], reference["chr2"]
    pairs += [make_pair(f"tower{i}", one[16300:16650]) for i in range(1000)]
    pairs += [make_pair(f"junk{i}", random_dna(300, 100 + i)) for i in range(300)]
    pairs += [make_pair(f"half{i}", two[90 * i:90 * i + 150] + random_dna(150, 500 + i)) for i in range(200)]
    pairs += [make_pair(f"split{i}", one[70 * i:70 * i + 50] + two[50 * i:50 * i + 300]) for i in range(200)]
    rng = random.Random(1)
    rng.shuffle(pairs)
    pairs = [[read._replace(qualities="".join(rng.choices("ABCDEFGHI", k=len(read.bases)))) for read in pair]
             for pair in pairs]  # or they would pack so well that nothing spills
    return write_pairs(tmp_path_factory.mktemp("reads"), pairs)


def align(reference, files, *options, **more):
    return run("pair", "-x", reference.path, "--device", "cpu", "--insert", "200,500", *files, *options, **more)


def records(path, *options):
    return tool("samtools", "view", *options, path).splitlines()


@pytest.fixture(scope="module")
def sorted_bam(reference, files, tmp_path_factory):
    path = tmp_path_factory.mktemp("sorted") / "out.bam"
    align(reference, files, "--sort", "-o", path)
    return path


def test_records_are_those_of_the_unsorted_run_in_the_order_of_samtools(reference, files, sorted_bam):
    lines = records(sorted_bam)
    assert sorted(lines) == sorted(parse_sam(align(reference, files).stdout).lines)
    assert lines == tool("samtools", "sort", "-O", "sam", "--no-PG", sorted_bam).splitlines()[-len(lines):]
    assert records(sorted_bam, "-H")[0] == "@HD\tVN:1.6\tSO:coordinate"
    assert sorted(path.name for path in sorted_bam.parent.iterdir()) == ["out.bam", "out.bam.bai"]


@pytest.mark.threads
@pytest.mark.parametrize("options", ["-t 1 --sort-memory 1M", "-t 5 --sort-memory 1M --batch-size 77"])
def test_order_is_the_same_whatever_the_resources(reference, files, sorted_bam, tmp_path, options):
    log = align(reference, files, "--sort", "-o", tmp_path / "out.bam", *options.split()).stderr
    assert float(re.search(r"([\d.]+) MiB in temporary files", log)[1]) > 0.3
    assert records(tmp_path / "out.bam") == records(sorted_bam)
    assert sorted(path.name for path in tmp_path.iterdir()) == ["out.bam", "out.bam.bai"]


def test_order_does_not_depend_on_the_order_of_the_input(reference, files, sorted_bam, tmp_path):
    turned = [tmp_path / path.name for path in files]
    for source, target in zip(files, turned):
        target.write_text("".join(re.findall(r"(?:.*\n){4}", source.read_text())[::-1]))
    assert parse_sam(align(reference, turned, "--sort").stdout).lines == records(sorted_bam)


def check_regions(path, lines, regions, *options):
    sam = parse_sam("\n".join(lines))
    for contig, start, end in regions:
        expected = [(record.name, record.flag) for record in sam
                    if record.contig == contig and record.start < end and max(record.end, record.start + 1) > start]
        found = parse_sam(tool("samtools", "view", *options, path, f"{contig}:{start + 1}-{end}"))
        assert [(record.name, record.flag) for record in found] == expected, (contig, start, end)


REGIONS = [("chr1", 0, 1), ("chr1", 0, 60000), ("chr1", 16383, 16384), ("chr1", 16384, 16385), ("chr1", 32768, 33000),
           ("chr1", 59900, 60000), ("chr2", 0, 200), ("chr2", 16000, 17000), ("chr2", 39000, 40000)]


@pytest.mark.parametrize("memory", ["1M", "1G"])
def test_index_finds_what_a_scan_finds(reference, files, tmp_path, memory):
    path = tmp_path / "out.bam"
    align(reference, files, "--sort", "--sort-memory", memory, "-o", path)
    check_regions(path, records(path), REGIONS)
    assert len(tool("samtools", "view", path, "*").splitlines()) == 600
    assert (tmp_path / "out.bam.bai").stat().st_mtime_ns >= path.stat().st_mtime_ns
    ours = tool("samtools", "idxstats", path)
    tool("samtools", "index", path)
    assert ours == tool("samtools", "idxstats", path)


def test_cram_has_the_records_and_an_index(reference, files, sorted_bam, tmp_path):
    path = tmp_path / "out.cram"
    align(reference, files, "--sort", "--sort-memory", "1M", "-o", path)
    assert sorted(file.name for file in tmp_path.iterdir()) == ["out.cram", "out.cram.crai"]
    lines = records(path, "-T", reference.path)
    assert [sorted(line.split("\t")) for line in lines] == [sorted(line.split("\t")) for line in records(sorted_bam)]
    check_regions(path, lines, REGIONS, "-T", reference.path)


def test_streams_and_sam_are_sorted_without_an_index(reference, files, sorted_bam, tmp_path):
    align(reference, files, "--sort", "-o", tmp_path / "out.sam.gz")
    assert parse_sam(gzip.decompress((tmp_path / "out.sam.gz").read_bytes())).lines == records(sorted_bam)
    with (tmp_path / "piped").open("wb") as piped:
        align(reference, files, "--sort", "--format", "bam", stdout=piped, cwd=tmp_path, env={"TMPDIR": tmp_path})
    assert records(tmp_path / "piped") == records(sorted_bam)
    assert sorted(path.name for path in tmp_path.iterdir()) == ["out.sam.gz", "piped"]


@pytest.mark.parametrize("name", ["out.bam", "out.cram"])
def test_empty_input_gives_an_indexed_file(reference, tmp_path, name):
    run("single", "-x", reference.path, "--device", "cpu", write_fastq(tmp_path / "reads.fq", []), "--markdup",
        "--stats", tmp_path / "out.json", "-o", tmp_path / name)
    assert tool("samtools", "view", "-T", reference.path, tmp_path / name, "chr1") == ""


def test_records_larger_than_a_block(reference, tmp_path):
    reads = [Read(f"r{i} XB:B:i{',7' * 20000 * (i % 2)},1", reference["chr1"][9000 - i:9100 - i]) for i in range(6)]
    path = tmp_path / "out.bam"
    run("single", "-x", reference.path, "--device", "cpu", "-C", write_fastq(tmp_path / "reads.fq", reads), "--sort",
        "-o", path)
    found = parse_sam(tool("samtools", "view", path, "chr1:9000-9001"))
    assert [(record.name, record.tags["XB"].count("7")) for record in found] == [
        (f"r{i}", 20000 * (i % 2)) for i in range(5, -1, -1)]


def test_an_index_of_the_other_kind_does_not_outlive_its_file(reference, files, sorted_bam, tmp_path):
    tool("samtools", "index", "-c", sorted_bam, tmp_path / "out.bam.csi")
    align(reference, files, "--sort", "-o", tmp_path / "out.bam")
    assert sorted(path.name for path in tmp_path.iterdir()) == ["out.bam", "out.bam.bai"]


@pytest.mark.parametrize("memory, culprit", [("1M", "temporary file"), ("1G", "out.bam")])
def test_a_full_disk_fails_clearly_and_leaves_nothing(reference, files, tmp_path, memory, culprit):
    result = align(reference, files, "--markdup", "-t", 3, "--sort-memory", memory, "-o", tmp_path / "out.bam",
                   "--stats", tmp_path / "out.json", status=1,
                   preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (50_000, 50_000)))
    assert re.search(f"error: cannot write .*{culprit}.*File too large", result.stderr)
    assert list(tmp_path.iterdir()) == []


@pytest.mark.threads
def test_a_failed_write_stops_every_thread(reference, files):
    result = align(reference, files, "--sort", "-t", 4, "--sort-memory", "1M", "-o", "/dev/full", status=1)
    assert "No space left" in result.stderr


def test_a_killed_run_leaves_no_temporary_file(reference, files, tmp_path):
    command = [ALIGNER, "single", "-x", reference.path, "--device", "cpu", "-t", "1", "--batch-size", "100", "--sort",
               "--sort-memory", "1M", "--tmp-dir", tmp_path, "-"]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as job:
        while not re.search(r"aligner-sort-\w+ \(deleted\)", subprocess.getoutput(f"ls -l /proc/{job.pid}/fd")):
            job.stdin.write(files[0].read_bytes())
        job.kill()
    assert list(tmp_path.iterdir()) == []


@pytest.mark.parametrize("options, message", [
    ("--sort --tmp-dir absent", "absent"),
    ("--sort --sort-memory 100K", "at least 1M"),
    ("--sort-memory 1G", "needs --sort"),
    ("--sort --metrics m.txt", "needs --markdup"),
    ("--markdup -o out.bam --metrics out.bam.bai", "two outputs"),
    ("--stats -", "two outputs"),
])
def test_mistakes_are_refused_before_the_index_is_loaded(reference, files, tmp_path, options, message):
    log = fails("pair", "-x", reference.path, *files, *options.split(), cwd=tmp_path)
    assert message in log and "index:" not in log
    assert list(tmp_path.iterdir()) == []


def test_bai_holds_what_its_specification_asks(sorted_bam):
    """Each window's offset is that of a chunk's record, and no later than the next window's."""
    data = sorted_bam.with_name("out.bam.bai").read_bytes()
    assert struct.unpack_from("<4si", data) == (b"BAI\1", 2)
    at = 8
    for windows in (4, 3):
        (bins,), at = struct.unpack_from("<i", data, at), at + 4
        chunks = {}
        for _ in range(bins):
            number, count = struct.unpack_from("<Ii", data, at)
            chunks[number], at = struct.unpack_from(f"<{2 * count}Q", data, at + 8), at + 8 + 16 * count
        count, *offsets = struct.unpack_from(f"<i{windows}Q", data, at)
        at += 4 + 8 * windows
        assert count == windows and offsets == sorted(offsets) and offsets[0] == chunks.pop(37450)[0]
        assert all(list(ends) == sorted(ends) for ends in chunks.values())
    assert struct.unpack(f"<{at}xQ", data) == (600,)
