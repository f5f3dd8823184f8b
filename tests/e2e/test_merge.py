"""`merge`: the shards of a run give the whole run's sorted file, and any other set of shards is refused."""
import gzip
import json
import random
import shutil
import struct
import zlib

import pytest

from harness import ROOT, Read, fails, random_dna, run, sample_pairs, tool, write_fastq, write_pairs
from harness.workloads import mixed_pairs

STRIPE_READS = 4096
GROUP = r"@RG\tID:lane\tSM:sample\tLB:library"
END_BLOCK_BYTES = TRAILER_BYTES = 28

pytestmark = pytest.mark.xdist_group("merge")


def spread_out(pairs, seed):
    """Two copies of most pairs, among enough unalignable ones, which take no time, to fill three stripes and a bit.
    Some copies tie in all that they have, their names included."""
    rng = random.Random(seed)
    pairs = pairs + rng.sample(pairs, len(pairs) * 2 // 3)
    pairs += [(Read("", "A"), Read("", "C"))] * (3 * STRIPE_READS // 2 + 300 - len(pairs))
    rng.shuffle(pairs)
    names = [f"M:1:FC:1:1101:{number % 80}:{number // 80}" if rng.random() < 0.7 else pair[0].name or "same"
             for number, pair in enumerate(pairs)]
    return [tuple(read._replace(name=name) for read in pair) for name, pair in zip(names, pairs)]


@pytest.fixture(scope="module")
def pairs(repeats):
    return spread_out(mixed_pairs(repeats.contigs, 200), 1)


def align(reference, job, *options):
    where = (reference.path,) if job[0] == "mem" else ("-x", reference.path)
    run(job[0], *where, *job[1:], "--device", "cpu", *options)


def make_shards(reference, job, count, folder):
    paths = [folder / f"shard{number}.bam" for number in range(1, count + 1)]
    for number, path in enumerate(paths, 1):
        # Batch sizes may differ from shard to shard.
        align(reference, job, "--shard", f"{number}/{count}", "-o", path, *("--batch-size", 500) * (number % 2))
    return paths


def merge(reference, *arguments):
    return run("merge", "-x", reference.path, "--device", "cpu", *arguments)


def results(path, reference):
    """All that a run with --markdup and --stats wrote, but for what tells of the command and its time."""
    lines = tool("samtools", "view", "-h", "--no-PG", "-T", reference.path, path).splitlines()
    statistics = json.loads(path.with_suffix(".json").read_text())
    for key in ("command_line", "inputs", "seconds", "thread_seconds"):
        del statistics[key]
    metrics = path.with_suffix(".markdup_metrics.txt").read_text()
    return {"records": [line for line in lines if not line.startswith("@PG")], "statistics": statistics,
            "metrics": metrics, "index": tool("samtools", "idxstats", path),
            "files": sorted(file.name for file in path.parent.iterdir()),
            "multiqc": {file.name: file.read_text() for file in path.parent.glob("*_mqc.*")}}


def compare(reference, job, count, folder, name="out.bam", merge_options=()):
    """Returns the statistics, once merging has given the direct run's results."""
    def outputs(kind):
        (folder / kind).mkdir()
        return "--markdup", "--stats", folder / kind / "out.json", "-o", folder / kind / name

    align(reference, job, *outputs("direct"))
    merge(reference, *reversed(make_shards(reference, job, count, folder)), *outputs("merged"), *merge_options)
    direct, merged = (results(folder / kind / name, reference) for kind in ("direct", "merged"))
    for key in direct:
        assert merged[key] == direct[key], key
    assert direct["statistics"]["flagstat"]["duplicates"] > 50
    return direct["statistics"]


@pytest.fixture(scope="module")
def reference_copy(repeats, make_reference):
    """samtools writes its own index beside the FASTA."""
    return make_reference(repeats.contigs)


@pytest.mark.threads
def test_merged_shards_are_the_direct_run(reference_copy, pairs, tmp_path):
    job = ("pair", *write_pairs(tmp_path, pairs), "-R", GROUP)
    statistics = compare(reference_copy, job, 3, tmp_path, merge_options=("-t", 4, "--sort", "--sort-memory", "1M"))
    assert statistics["split_reads"] and statistics["adapter_reads"] and statistics["mismatch_rate"]
    assert statistics["duplicates"]["optical_duplicates"]
    merged = tmp_path / "merged/out.bam"
    assert tool("samtools", "view", merged, "chr2") == tool("samtools", "view", "-e", 'rname=="chr2"', merged)
    for kind in (0x4, 0x800):
        assert int(tool("samtools", "view", "-c", "-f", 0x400 | kind, merged)) > 0
    first, second = (line for line in tool("samtools", "head", merged).splitlines() if line.startswith("@PG"))
    assert "--shard 1/3" in first and "ID:aligner.1" in second and " merge " in second


@pytest.mark.slow
@pytest.mark.parametrize("count, name, options", [
    (1, "out.cram", ""),
    (2, "out.bam", "-M --eqx --orientation rf"),
    (6, "out.bam", "--report all-valid -M --preset hic"),
])
def test_any_count_format_and_options(reference_copy, pairs, tmp_path, count, name, options):
    compare(reference_copy, ("pair", *write_pairs(tmp_path, pairs), *options.split()), count, tmp_path, name)


def test_pairs_and_single_reads_in_one_file(reference_copy, pairs, tmp_path):
    rng = random.Random(2)
    reads = [read._replace(name=f"r{number}") for number, pair in enumerate(pairs)
             for read in pair[:rng.choice((1, 2))]]
    compare(reference_copy, ("mem", "-p", write_fastq(tmp_path / "r.fq", reads)), 2, tmp_path)


@pytest.mark.slow
def test_lanes_and_libraries(reference_copy, pairs, tmp_path):
    rows = ["read1,read2,ID,LB"]
    for lane, (library, count) in enumerate((("a", len(pairs)), ("a", 2500), ("b", 1500))):
        (tmp_path / str(lane)).mkdir()
        rows.append(",".join(map(str, (*write_pairs(tmp_path / str(lane), pairs[:count]), lane, library))))
    (tmp_path / "lanes.csv").write_text("\n".join(rows))
    compare(reference_copy, ("pair", "--sample-sheet", tmp_path / "lanes.csv"), 3, tmp_path)


@pytest.mark.slow
def test_bisulfite_shards_need_no_option(reference, make_reference, tmp_path):
    converted = [(first._replace(bases=first.bases.replace("C", "T")),
                  second._replace(bases=second.bases.replace("G", "A")))
                 for first, second in sample_pairs(reference.contigs, 200, 3)]
    job = ("pair", *write_pairs(tmp_path, spread_out(converted, 4)), "--bisulfite")
    assert 0 < compare(make_reference(reference.contigs, "--bisulfite"), job, 2, tmp_path)["mismatch_rate"] < 0.02


@pytest.mark.gpu
def test_a_gpu_deflates_the_same_records(repeats, job, shards, tmp_path):
    records = []
    for device in ("cpu", "gpu"):
        run("merge", "-x", repeats.path, "--device", device, *shards, "--markdup", "-o", tmp_path / "out.bam")
        records.append(gzip.decompress((tmp_path / "out.bam").read_bytes()).replace(b"--device gpu", b"--device cpu"))
    assert records[0] == records[1]


@pytest.fixture(scope="module")
def job(pairs, tmp_path_factory):
    return ("pair", *write_pairs(tmp_path_factory.mktemp("reads"), pairs), "--insert", "100,800")


@pytest.fixture(scope="module")
def shards(repeats, job, tmp_path_factory):
    return make_shards(repeats, job, 3, tmp_path_factory.mktemp("shards"))


@pytest.fixture
def refusal(repeats, tmp_path):
    """The message for some files, once it is clear that nothing was written."""
    def refuse(*paths, index=repeats.path):
        folder = tmp_path / "output"
        folder.mkdir(exist_ok=True)
        log = run("merge", "-x", index, "--device", "cpu", *paths, "--markdup", "--stats", folder / "out.json", "-o",
                  folder / "out.bam", status=1).stderr
        assert not list(folder.iterdir())
        (message,) = (line for line in log.splitlines() if "error" in line.lower() or line.startswith("["))
        return message
    return refuse


def test_a_missing_or_repeated_shard(shards, refusal, tmp_path):
    for number in range(3):
        assert f"shard {number + 1}/3 is missing" in refusal(*shards[:number], *shards[number + 1:])
    assert "both shard 2/3" in refusal(*shards, shards[1])
    assert "both shard 1/3" in refusal(shards[0], shutil.copy(shards[0], tmp_path), shards[2])
    assert "cannot open" in refusal(*shards[:2], tmp_path / "absent.bam")
    assert "not a regular file" in refusal(*shards[:2], tmp_path)


@pytest.mark.parametrize("options, message", [
    ("-B 5", "different options"), ("--insert 100,900", "different options"), ("-Y", "different options"),
    ("--preset hic", "different options"), (f"-R {GROUP}", "different read groups"), ("--shard 3/4", "different N"),
    ("--sort", "is sorted"), ("--format sam", "not BAM"), ("--format cram", "not BAM"),
])
def test_a_shard_of_another_command(repeats, job, shards, refusal, tmp_path, options, message):
    align(repeats, job, "--shard", "3/3", "-o", tmp_path / "odd.bam", *options.split())
    text = refusal(*shards[:2], tmp_path / "odd.bam")
    assert message in text and "odd.bam" in text


def test_a_shard_of_other_reads(repeats, pairs, job, shards, refusal, tmp_path):
    other = ("pair", *write_pairs(tmp_path, pairs[1:]), *job[3:])
    align(repeats, other, "--shard", "3/3", "--batch-size", 500, "-o", tmp_path / "odd.bam")
    assert "different reads" in refusal(*shards[:2], tmp_path / "odd.bam")


def test_a_shard_whose_input_was_still_being_copied(reference, tmp_path, refusal):
    reads = [Read(f"r{number}", "A") for number in range(12 * STRIPE_READS)]
    for number, count in ((1, len(reads)), (2, 10 * STRIPE_READS - 1)):
        job = ("single", write_fastq(tmp_path / "r.fq", reads[:count]))
        align(reference, job, "--shard", f"{number}/2", "-o", tmp_path / f"{number}.bam")
    assert "2.bam ends after" in refusal(tmp_path / "1.bam", tmp_path / "2.bam", index=reference.path)


def test_another_reference(repeats, make_reference, job, shards, refusal, tmp_path):
    other = make_reference({**repeats.contigs, "short": random_dna(200, 99)})
    assert "another reference" in refusal(*shards, index=other.path)
    align(other, job, "--shard", "3/3", "-o", tmp_path / "odd.bam")
    assert "different references" in refusal(*shards[:2], tmp_path / "odd.bam")


def test_a_shard_that_lost_one_pair(repeats, job, shards, refusal, tmp_path):
    odd, last = tmp_path / "odd.bam", shards[0]
    text = tool("samtools", "view", "-h", "--no-PG", last).splitlines(keepends=True)
    for options in ((), ("--no-PG",)):
        tool("samtools", "view", "-b", *options, "-o", odd, "-", input="".join(text[:-2]))
        assert "odd.bam is a shard that another program has rewritten" in refusal(odd, *shards[1:])
    odd.write_bytes(odd.read_bytes()[:-END_BLOCK_BYTES] + last.read_bytes()[-TRAILER_BYTES - END_BLOCK_BYTES:])
    count = sum(line[0] != "@" for line in text)
    assert f"odd.bam has {count - 2} records, and was written with {count}" in refusal(odd, *shards[1:])
    assert "not BAM" in refusal(job[1])


def test_a_filtered_shard_without_a_trailer(refusal, tmp_path):
    folder, odd = ROOT / "tests/released/1.0.0", tmp_path / "odd.bam"
    tool("samtools", "view", "-b", "--no-PG", "-F", 128, "-o", odd, folder / "shard1.bam")
    assert "missing or out of place" in refusal(odd, folder / "shard2.bam", index=folder / "ref.fa")


def block_starts(data):
    start = 0
    while start < len(data):
        yield start
        start += struct.unpack_from("<H", data, start + 16)[0] + 1


def test_a_cut_or_damaged_shard(shards, refusal, tmp_path):
    whole, odd = shards[1].read_bytes(), tmp_path / "odd.bam"
    starts = list(block_starts(whole))
    for size in (0, 10, starts[1], starts[2], starts[2] + 100, len(whole) - END_BLOCK_BYTES, len(whole) - 1):
        odd.write_bytes(whole[:size])
        assert "odd.bam" in refusal(shards[0], odd, shards[2])
    for place in (starts[1] + 50, starts[2], starts[2] + 16, starts[3] + 50, starts[-2] - 8, starts[-2] + 4):
        odd.write_bytes(whole[:place] + bytes([whole[place] ^ 0x55]) + whole[place + 1:])
        assert "odd.bam" in refusal(shards[0], odd, shards[2])
    for data in (whole[:starts[2]] + whole[starts[3]:], whole + whole):
        odd.write_bytes(data)
        assert "odd.bam" in refusal(shards[0], odd, shards[2])


def bgzf(plain):
    def block(part):
        data = zlib.compress(part, 1)[2:-4]
        return (b"\x1f\x8b\x08\x04\0\0\0\0\0\xff\x06\0BC\x02\0" + struct.pack("<H", len(data) + 25) + data +
                struct.pack("<II", zlib.crc32(part), len(part)))
    return b"".join(block(plain[start:start + 60000]) for start in range(0, len(plain), 60000))


@pytest.mark.parametrize("options", (("--shard", "1/1"), pytest.param((), marks=pytest.mark.slow)))
def test_any_bytes_in_a_record_end_without_a_crash(repeats, tmp_path, options):
    path = tmp_path / "shard.bam"
    align(repeats, ("pair", *write_pairs(tmp_path, mixed_pairs(repeats.contigs, 2))), *options, "-o", path)
    whole = path.read_bytes()
    first = len(gzip.decompress(whole[:list(block_starts(whole))[1]]))
    statuses = set()
    for place in range(first, first + 48):
        plain = bytearray(gzip.decompress(whole))
        plain[place] ^= random.Random(place).choice((0x01, 0x44, 0x80, 0xff))
        path.write_bytes(bgzf(plain) + whole[-TRAILER_BYTES * bool(options) - END_BLOCK_BYTES:])
        statuses.add(run("merge", "-x", repeats.path, "--device", "cpu", path, "--markdup", "--stats", "/dev/null",
                         status=None, text=False).returncode)
    assert statuses == {0, 1}


def test_a_shard_is_not_written_over(repeats, shards):
    before = shards[0].read_bytes()
    assert "is also an input" in fails("merge", "-x", repeats.path, *shards, "-o", shards[0])
    assert shards[0].read_bytes() == before
