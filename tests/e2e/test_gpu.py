"""The GPU gives the CPU's records. These need only the program, Python and pytest: python3 -m pytest tests/e2e -m gpu

Starting CUDA takes most of each run's time, so one run tries several options.
"""
import functools
import gzip
import json
import shutil
import subprocess

import pytest

from harness import ALIGNER, fails, run, write_pairs
from harness.workloads import mixed_pairs

pytestmark = pytest.mark.gpu
LENGTHS = (30, 32, 33, 50, 64, 65, 76, 100, 100, 128, 129, 150, 150, 150, 160, 161, 250, 256, 257, 300, 512, 513, 1000)
PAIRS = 3000


@pytest.fixture(scope="module")
def inputs(repeats, tmp_path_factory):
    """Gives the files that hold the first `count` pairs."""
    pairs = mixed_pairs(repeats.contigs, PAIRS, LENGTHS)
    return functools.lru_cache(lambda count: write_pairs(tmp_path_factory.mktemp("reads"), pairs[:count]))


@pytest.fixture(scope="module")
def compare(repeats, inputs):
    """Aligns on both devices. `options` change records, and go to both; `how` must not, and goes to the GPU alone."""
    def arguments(command, count, options):
        return (command, *inputs(count)[:2 if command == "pair" else 1], *options.split())

    @functools.lru_cache(maxsize=None)
    def on_cpu(*job):
        return repeats.align(*arguments(*job), "--device", "cpu")

    def check(command="pair", count=PAIRS, options="", how="", **run_options):
        ours = repeats.align(*arguments(command, count, options), *how.split(), "--device", "gpu", **run_options)
        theirs = on_cpu(command, count, options)
        assert "device: GPU" in ours.log and not all(record.unmapped for record in theirs)
        differing = [(gpu, cpu) for gpu, cpu in zip(ours, theirs) if gpu.line != cpu.line]
        assert not differing, f"{len(differing)} records differ; the first, GPU then CPU: {differing[0]}"
        assert len(ours) == len(theirs)

    return check


def test_the_index_is_the_same_file(repeats, tmp_path):
    for device in ("cpu", "gpu"):
        run("index", repeats.path, "--device", device, "-o", tmp_path / f"{device}.alx")
    assert (tmp_path / "gpu.alx").read_bytes() == (tmp_path / "cpu.alx").read_bytes()


@pytest.mark.parametrize("seeding", ["gpu", "cpu"])
@pytest.mark.parametrize("command", ["single", "pair"])
def test_default_options(compare, command, seeding):
    compare(command, how=f"--seeding {seeding}")


@pytest.mark.parametrize("how", [
    "--traceback all --batch-size 700",
    "--traceback winners --no-qgroups",
    "--work-memory 16M",
    "--gpu-memory 1G",
    "--gpus 0,0 --gpu-memory 2G --batch-size 200",
])
def test_how_the_work_is_done_changes_no_record(compare, how):
    compare(how=how)


@pytest.mark.parametrize("command, options", [
    ("pair", "--preset soap3 --report all-best"),
    ("pair", "--end-to-end --report unique --no-reseed"),
    ("pair", "--max-clip 5,30 --report random --insert 100,2000 --orientation rf"),
    ("pair", "--max-mismatches 2 --insert 100,600"),
    ("pair", "-A 2 -B 3 -O 5 -E 2 -L 3,11 -T 40 -k 15 --no-rescue --insert 50,900 --orientation ff"),
    ("pair", "--no-trim"),
    ("pair", "--preset ancient"),
    ("pair", "--preset rna"),
    ("single", "--preset small-rna --report all-valid"),
    ("single", "--adapter AGATCGGAAGAGCACAC,CTGTCTCTTATA --report all-best"),
    ("pair", "-O 9,3 -E 1,3 -L 1000,1000"),
    ("single", "-O 2,8 -E 2,1 -L 4,99999"),
    ("pair", "--no-deep-dp --report all-valid --max-hits 20"),
    ("single", "--max-mismatches 4 --report all-valid"),
])
def test_modes(compare, command, options):
    compare(command, 500, options)


def test_batches_of_one(compare):
    compare(count=63, how="--batch-size 1")


def test_input_of_exactly_one_batch(compare):
    compare(count=64, how="--batch-size 64")


@pytest.mark.parametrize("count, how", [(63, "--traceback all --seeding cpu"), (65, "--traceback winners")])
def test_compute_sanitizer_finds_nothing_either_side_of_the_batch_size(compare, tmp_path, count, how):
    """65 pairs make a full batch and a batch of one."""
    if not shutil.which("compute-sanitizer"):
        pytest.skip("compute-sanitizer is not on PATH")
    log = tmp_path / "sanitizer.log"
    compare(count=count, how=f"{how} --batch-size 64 --gpu-memory 2G", wrapper=("compute-sanitizer", "--log-file", log))
    assert "ERROR SUMMARY: 0 errors" in log.read_text(), log.read_text()


def test_a_bad_card_number_fails(repeats, inputs):
    assert "there is no GPU 99" in fails("single", "-x", repeats.path, inputs(63)[0], "--gpus", 99)


def test_cuda_visible_devices_is_honoured(repeats, inputs):
    job = ("single", "-x", repeats.path, inputs(63)[0])
    assert "CUDA_VISIBLE_DEVICES" in fails(*job, "--device", "gpu", env={"CUDA_VISIBLE_DEVICES": ""})
    assert "device: CPU" in run(*job, env={"CUDA_VISIBLE_DEVICES": ""}).stderr
    assert "there is no GPU 1" in fails(*job, "--gpus", 1, env={"CUDA_VISIBLE_DEVICES": "0"})


def test_too_little_memory_fails_and_says_whose(repeats, inputs):
    message = fails("single", "-x", repeats.path, inputs(63)[0], "--device", "gpu", "--gpu-memory", "16K")
    assert all(word in message.splitlines()[-1] for word in ("GPU", "memory", "need"))


@pytest.mark.parametrize("member_bytes", [60000, 10 ** 9])
def test_text_inflated_on_the_card_gives_the_same_records(repeats, inputs, tmp_path, member_bytes):
    """Reading starts before the card is ready, so the file must be longer than what is read ahead."""
    text, path = inputs(PAIRS)[0].read_bytes() * 60, tmp_path / "reads.fq.gz"
    packed = b"".join(gzip.compress(text[at:at + member_bytes], 1) for at in range(0, len(text), member_bytes))
    path.write_bytes(packed)
    job = ("single", "-x", repeats.path, path, "--device", "gpu", "--inflate-piece", "1M", "--profile", "--inflate")
    card, host = (run(*job, place) for place in ("device", "host"))
    assert "follow_links" in card.stderr and card.stdout.split("@PG")[1].split("\n")[1:] == \
        host.stdout.split("@PG")[1].split("\n")[1:]
    path.write_bytes(packed[:-500000] + bytes(50) + packed[-499950:])
    assert "damaged" in fails(*job, "device")


def bam_records(path):
    bam = gzip.decompress(path.read_bytes())
    return bam[8 + int.from_bytes(bam[4:8], "little"):]  # past the header's text


def test_a_host_that_pins_no_memory_gives_the_same_records(repeats, inputs, tmp_path):
    job = ["pair", "-x", repeats.path, *inputs(PAIRS), "--device", "gpu", "-o"]
    run(*job, tmp_path / "pinned.bam")
    result = subprocess.run([ALIGNER.parent / "tests/mock/no_pinning", *job, tmp_path / "pageable.bam"],
                            capture_output=True, text=True)
    assert result.returncode == 0 and result.stderr.count("warning: host memory can't be pinned") == 1, result.stderr
    assert bam_records(tmp_path / "pageable.bam") == bam_records(tmp_path / "pinned.bam")


@pytest.mark.parametrize("options", [[], ["--markdup"], ["--markdup", "--formatter", "host"], ["--formatter", "host"],
                                     ["--compression-level", "1", "--formatter", "gpu"]])
def test_bam_deflated_on_the_card_holds_the_same_bytes(repeats, inputs, tmp_path, options):
    index, out, records = tmp_path / "ref.alx", tmp_path / "out.bam", []
    run("index", repeats.path, "-o", index)
    for device in ("cpu", "gpu"):
        run("pair", "-x", index, *inputs(PAIRS), *options, "--device", device, "-o", out)
        records.append(bam_records(out))
    assert records[0] == records[1] and len(records[0]) > 200 * PAIRS


@pytest.mark.parametrize("command, options", [("pair", "--markdup --eqx"), ("single", "--markdup --preset ancient"),
                                              ("pair", "--markdup --umi 8M+T,8M+T"), ("pair", "--sort --preset rna")])
def test_records_that_stay_on_the_card_are_counted_and_marked_alike(repeats, inputs, tmp_path, command, options):
    """Each read comes many times, from files that the card inflates."""
    files, results = [tmp_path / f"{mate}.fq.gz" for mate in range(2 if command == "pair" else 1)], []
    for path, plain in zip(files, inputs(PAIRS)):
        path.write_bytes(gzip.compress(plain.read_bytes(), 1) * 4)
    job = (command, "-x", repeats.path, *files, *options.split(), "-R", r"@RG\tID:a\tSM:s", "--inflate", "device",
           "--stats", tmp_path / "s.json", "-o", tmp_path / "out.bam", "-t", 1, "--profile")
    for device in ("cpu", "gpu"):
        log = run(*job, "--device", device).stderr
        figures = json.loads((tmp_path / "s.json").read_text())
        figures.update(seconds=None, thread_seconds=None, command_line=None)
        results.append((figures, bam_records(tmp_path / "out.bam")))
    assert "tally_placements" in log and ("pack_records" in log or "--umi" in options)
    assert results[0][0] == results[1][0]
    assert results[0][1] == results[1][1] and len(results[0][1]) > 200 * PAIRS


@pytest.mark.parametrize("options", [[], ["--markdup"]])
def test_cram_compressed_on_the_card_holds_the_same_records(repeats, inputs, tmp_path, options):
    out, records = tmp_path / "out.cram", []
    for device in ("cpu", "gpu"):
        run("pair", "-x", repeats.path, *inputs(PAIRS), *options, "--device", device, "-o", out)
        run("merge", "-x", repeats.path, out, "--device", "cpu", "-o", tmp_path / "out.bam")
        records.append(bam_records(tmp_path / "out.bam"))
    assert records[0] == records[1] and len(records[0]) > 200 * PAIRS
