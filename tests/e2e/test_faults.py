"""Faults from outside: memory that runs out, a late write error, a killed process, a damaged index, a busy card."""
import ctypes
import gzip
import os
import random
import shutil
import signal
import subprocess
import time
from contextlib import contextmanager

import pytest

from harness import (ALIGNER, OLD_SAM, Read, fails, fastq_text, parse_sam, run, sample_pairs, tool, write_fastq,
                     write_pairs)

CPU = ("--device", "cpu")

# Preloaded. Fails the program's FAIL_ALLOCATION-th calloc or realloc and, with FAIL_CLOSE, closing a partial output.
# With THREAD_LIMIT, no more threads than that can be started and not yet joined. With TRACE_SYNCS, syncs and renames
# are logged; FAIL_SYNC fails the first sync alone, as the kernel does; SIGNAL_AT_RENAME sends SIGTERM at each rename.
FAULTS = r"""
#define _GNU_SOURCE
#include <dlfcn.h>
#include <errno.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>
void *__libc_calloc(size_t, size_t), *__libc_realloc(void *, size_t);
static _Atomic long count;
static int fails(void) {
    const char *chosen = getenv("FAIL_ALLOCATION");
    if (!chosen || ++count != atol(chosen))
        return 0;
    write(2, "injected\n", 9);
    errno = ENOMEM;
    return 1;
}
void *calloc(size_t items, size_t size) { return fails() ? NULL : __libc_calloc(items, size); }
void *realloc(void *old, size_t size) { return fails() ? NULL : __libc_realloc(old, size); }
static _Atomic long threads;
int pthread_create(pthread_t *thread, const pthread_attr_t *attributes, void *(*body)(void *), void *argument) {
    const char *limit = getenv("THREAD_LIMIT");
    if (++threads > (limit ? atol(limit) : 1 << 30))
        return threads--, write(2, "injected\n", 9), EAGAIN;
    return ((typeof(pthread_create) *)dlsym(RTLD_NEXT, "pthread_create"))(thread, attributes, body, argument);
}
int pthread_join(pthread_t thread, void **result) {
    int status = ((typeof(pthread_join) *)dlsym(RTLD_NEXT, "pthread_join"))(thread, result);
    return threads--, status;
}
int close(int descriptor) {
    char link[32], path[4096] = "";
    snprintf(link, sizeof link, "/proc/self/fd/%d", descriptor);
    int late = getenv("FAIL_CLOSE") && readlink(link, path, sizeof path - 1) > 0 && strstr(path, ".partial");
    int status = syscall(SYS_close, descriptor);
    return late ? errno = EDQUOT, -1 : status;
}
static _Atomic int syncs;
int fsync(int descriptor) {
    char link[32], path[4096] = "";
    snprintf(link, sizeof link, "/proc/self/fd/%d", descriptor);
    if (getenv("TRACE_SYNCS") && readlink(link, path, sizeof path - 1) > 0)
        dprintf(2, "call sync %s\n", path);
    return getenv("FAIL_SYNC") && syncs++ == 0 ? errno = EIO, -1 : syscall(SYS_fsync, descriptor);
}
int fdatasync(int descriptor) { return fsync(descriptor); }
int rename(const char *from, const char *to) {
    if (getenv("TRACE_SYNCS"))
        dprintf(2, "call rename %s\n", from);
    if (getenv("SIGNAL_AT_RENAME"))
        kill(getpid(), SIGTERM);
    return ((typeof(rename) *)dlsym(RTLD_NEXT, "rename"))(from, to);
}
"""


@pytest.fixture(scope="module")
def faults(tmp_path_factory):
    """A sanitizer has its own allocator and must be loaded first, so the tests that use this are marked slow."""
    path = tmp_path_factory.mktemp("faults") / "faults.so"
    tool("cc", "-shared", "-fPIC", "-x", "c", "-", "-o", path, input=FAULTS)
    return {"LD_PRELOAD": path}


@pytest.fixture(scope="module")
def files(reference, tmp_path_factory):
    return write_pairs(tmp_path_factory.mktemp("reads"), sample_pairs(reference.contigs, 30, 1, indels=0.01))


@pytest.mark.slow
@pytest.mark.parametrize("command", ("index", "pair"))
def test_each_allocation_may_fail(reference, files, faults, tmp_path, command):
    output = tmp_path / "out.alx" if command == "index" else tmp_path / "out.sam"
    job = ("index", "-") if command == "index" else ("pair", "-x", reference.path, *files, "--eqx", "-R", r"@RG\tID:a")
    arguments, fasta = (*job, "-t", 1, "-o", output, *CPU), f">a\n{reference['chr1'][:999]}\n"
    run(*arguments, input=fasta)
    whole, refusals = output.read_bytes(), 0
    old = whole + b"\n"
    for number in range(1, 1000):
        output.write_bytes(old)
        result = run(*arguments, input=fasta, env={**faults, "FAIL_ALLOCATION": number}, status=None)
        assert output.read_bytes() == (old if result.returncode else whole), number
        assert os.listdir(tmp_path) == [output.name], number
        refusals += "aligner: error" in result.stderr
        if "injected" not in result.stderr:
            break
    assert result.returncode == 0 and refusals > 10


@pytest.mark.slow
@pytest.mark.parametrize("job", ("pair r1.fq.gz r2.fq.gz --read-threads 6", "merge 1.bam 2.bam",
                                 "pair 1.bam --read-threads 3"))
def test_threads_may_run_out_at_any_count(reference, files, faults, tmp_path, job):
    for number, path in enumerate(files, 1):
        (tmp_path / f"r{number}.fq.gz").write_bytes(gzip.compress(path.read_bytes()))
        reference.align("pair", *files, "--shard", f"{number}/2", "-o", tmp_path / f"{number}.bam")
    arguments = (*job.split(), "-x", reference.path, "-t", 2, "--markdup", *CPU)
    whole = run(*arguments, cwd=tmp_path).stdout
    for limit in range(50):
        result = run(*arguments, cwd=tmp_path, env={**faults, "THREAD_LIMIT": limit}, status=None)
        assert "thread" in result.stderr.splitlines()[-1] if result.returncode else result.stdout == whole, limit
        if "injected" not in result.stderr:
            break
    assert result.returncode == 0 and limit > 2


@pytest.mark.slow
@pytest.mark.parametrize("format", ("sam", "bam", "cram"))
def test_an_error_only_at_close_fails_the_run(reference, files, faults, tmp_path, format):
    log = fails("pair", "-x", reference.path, *files, "-o", tmp_path / f"out.{format}", *CPU,
                env={**faults, "FAIL_CLOSE": 1})
    assert "quota" in log and os.listdir(tmp_path) == []


def traced_calls(faults, *arguments, **options):
    log = run(*arguments, *CPU, env={**faults, "TRACE_SYNCS": 1}, **options).stderr
    return [tuple(line.split(" ", 2)[1:]) for line in log.splitlines() if line.startswith("call ")]


@pytest.mark.slow
@pytest.mark.parametrize("format", ("bam", "cram"))
def test_outputs_are_synced_before_they_are_named_and_their_folder_after(reference, files, faults, tmp_path, format):
    calls = traced_calls(faults, "pair", "-x", reference.path, *files, "--markdup", "-o", f"out.{format}",
                         "--unaligned", "rest%.fq", "--stats", "stats.json", cwd=tmp_path)
    renames = [place for place, (call, _) in enumerate(calls) if call == "rename"]
    assert len(renames) == len(os.listdir(tmp_path)) > 6
    assert all(("sync", calls[place][1]) in calls[:renames[0]] for place in renames)
    assert ("sync", str(tmp_path)) in calls[renames[-1]:]


@pytest.mark.slow
def test_an_index_is_synced_before_it_is_named_and_its_folder_after(reference, faults, tmp_path):
    calls = traced_calls(faults, "index", reference.path, "-o", tmp_path / "ref.alx")
    assert [call for call, _ in calls] == ["sync", "rename", "sync"] and calls[-1][1] == str(tmp_path)


@pytest.mark.slow
@pytest.mark.parametrize("count, syncs", [(1, 1), (100_000, 2)])
def test_a_large_file_is_synced_as_it_grows_and_no_sync_fails_unseen(reference, faults, tmp_path, count, syncs):
    path, reads = tmp_path / "out.sam", fastq_text([Read("a", "N" * 400)]) * count
    arguments = ("single", "-x", reference.path, "-", "-o", path)
    assert sum(call == "sync" and ".partial" in name for call, name in
               traced_calls(faults, *arguments, input=reads)) == syncs
    path.write_text(OLD_SAM)
    assert "Input/output error" in fails(*arguments, *CPU, input=reads, env={**faults, "FAIL_SYNC": 1})
    assert os.listdir(tmp_path) == [path.name] and path.read_text() == OLD_SAM


@pytest.mark.slow
def test_a_signal_among_the_renames_waits_for_them_all(reference, files, faults, tmp_path):
    result = subprocess.run([ALIGNER, "pair", "-x", reference.path, *files, *CPU, "--markdup", "-o", "out.bam"],
                            cwd=tmp_path, env={**os.environ, **faults, "SIGNAL_AT_RENAME": "1"}, capture_output=True)
    assert result.returncode == -signal.SIGTERM
    assert sorted(os.listdir(tmp_path)) == ["out.bam", "out.bam.bai", "out.markdup_metrics.txt"]


def test_a_killed_run_leaves_nothing_that_looks_whole(reference, tmp_path):
    path = tmp_path / "out.bam"
    path.write_text(OLD_SAM)
    with subprocess.Popen([ALIGNER, "single", "-x", reference.path, *CPU, "-", "-o", path, "--batch-size", "50"],
                          stdin=subprocess.PIPE, stderr=subprocess.DEVNULL) as process:
        process.stdin.write(fastq_text(Read(f"r{number} {'x' * 1000}", "N") for number in range(2000)).encode())
        process.stdin.flush()
        while process.poll() is None and not any(part.stat().st_size > 1000 for part in tmp_path.glob("*.partial")):
            time.sleep(0.01)
        process.kill()
        assert process.wait() == -signal.SIGKILL
    (partial,) = tmp_path.glob("*.partial")
    assert path.read_text() == OLD_SAM and not partial.read_bytes().endswith(b"\x1b\0\3" + bytes(9))


@pytest.mark.parametrize("device", ("cpu", pytest.param("gpu", marks=pytest.mark.gpu)))
def test_a_flipped_bit_in_the_index_stops_the_run_before_any_output(reference, files, tmp_path, device):
    whole, index = reference.path.with_suffix(".fa.alx").read_bytes(), tmp_path / "ref.fa.alx"
    for place in (0, 80, len(whole) - 1, *random.Random(1).sample(range(len(whole)), 5)):
        index.write_bytes(whole[:place] + bytes([whole[place] ^ 4]) + whole[place + 1:])
        result = run("single", "-x", index, files[0], "--device", device, status=1)
        assert result.stdout == "" and f"aligner index {tmp_path}/ref.fa" in result.stderr, place


def test_an_index_may_be_moved_linked_or_read_only(reference, files, tmp_path):
    folder = tmp_path / "kept"
    folder.mkdir()
    shutil.copy(reference.path.with_suffix(".fa.alx"), folder / "renamed.alx")
    (tmp_path / "link.fa").symlink_to(reference.path)
    (tmp_path / "link.alx").symlink_to(folder / "renamed.alx")
    folder.chmod(0o555)
    before, expected = folder.stat().st_mtime_ns, reference.align("single", files[0]).lines
    for name in (folder / "renamed.alx", tmp_path / "link.fa", tmp_path / "link.alx"):
        assert parse_sam(run("single", "-x", name, files[0], *CPU).stdout).lines == expected
    assert folder.stat().st_mtime_ns == before  # root may write there all the same
    folder.chmod(0o755)


def test_odd_letters_and_batches_with_nothing_to_align(reference, tmp_path):
    forward = reference["chr1"][:40] + "RYKMBVDHSW" + reference["chr1"][50:120]
    backward = forward[::-1].translate(str.maketrans("ACGTRYKMBVDH", "ugcayrmkvbhd"))
    reads = [*(Read("n", bases) for bases in ("", "N" * 99, "A", "...")), Read("f", forward), Read("b", backward)]
    sam = reference.align("single", write_fastq(tmp_path / "r.fq", reads), "--batch-size", 4, "-L", 20)
    assert [(record.unmapped, record.bases) for record in sam[:4]] == [(True, b) for b in ("*", "N" * 99, "A", "NNN")]
    assert [(r.reverse, r.bases, r.tags["AS"]) for r in sam[4:]] == [(False, forward, 100), (True, forward, 100)]


@contextmanager
def card_memory_taken():
    """Gives a function that takes card 0's memory, as another process would, until about so many bytes are left."""
    driver, context, held = ctypes.CDLL("libcuda.so.1"), ctypes.c_void_p(), ctypes.c_uint64()
    free, total = ctypes.c_size_t(), ctypes.c_size_t()
    assert driver.cuInit(0) == driver.cuDevicePrimaryCtxRetain(ctypes.byref(context), 0) == 0
    assert driver.cuCtxSetCurrent(context) == 0
    taken = []

    def leave(wanted):
        assert driver.cuMemGetInfo_v2(ctypes.byref(free), ctypes.byref(total)) == 0
        if free.value > wanted:
            assert driver.cuMemAlloc_v2(ctypes.byref(held), ctypes.c_size_t(free.value - wanted)) == 0
            taken.append(held.value)

    try:
        yield leave
    finally:
        for address in taken:
            driver.cuMemFree_v2(ctypes.c_uint64(address))
        driver.cuDevicePrimaryCtxRelease_v2(0)


@pytest.mark.gpu
def test_gpu_memory_taken_by_another_process(reference, files, tmp_path):
    """With less and less left, a run gives the CPU's result, or says that the GPU lacks memory and leaves no file."""
    output, expected = tmp_path / "out", reference.align("pair", *files, *CPU).lines
    index = reference.path.with_suffix(".fa.alx").read_bytes()
    jobs = {("pair", "-x", reference.path, *files): lambda: parse_sam(output.read_text()).lines == expected,
            ("index", reference.path): lambda: output.read_bytes() == index}
    statuses = []
    with card_memory_taken() as leave:
        for mebibytes in (4096, 1200, 700, 64):
            leave(mebibytes << 20)
            for job, is_right in jobs.items():
                result = run(*job, "--device", "gpu", "-o", output, status=None)
                statuses.append(result.returncode)
                if result.returncode == 0:
                    assert is_right()
                    output.unlink()
                else:
                    assert all(word in result.stderr.splitlines()[-1] for word in ("GPU", "memory")), result.stderr
                assert os.listdir(tmp_path) == []
    assert statuses[:2] == [0, 0] and statuses[-2:] == [1, 1]


@pytest.mark.gpu
def test_gpu_memory_taken_after_the_start_does_not_end_a_sorted_run(reference, files, tmp_path):
    path, reads = tmp_path / "out.bam", tmp_path / "reads.fq"
    reads.write_bytes(files[0].read_bytes() * (1_500_000 // files[0].stat().st_size))  # a run starts after a block
    arguments = [ALIGNER, "single", "-x", reference.path, "-", "--device", "gpu", "--batch-size", "10", "--sort"]
    with card_memory_taken() as leave, subprocess.Popen([*arguments, "-o", path], stdin=subprocess.PIPE,
                                                        stderr=subprocess.PIPE) as process:
        process.stdin.write(reads.read_bytes())
        process.stdin.flush()
        while process.poll() is None and not any(part.stat().st_size for part in tmp_path.glob("*.partial")):
            time.sleep(0.01)
        leave(64 << 20)
        log = process.communicate()[1].decode()
    assert process.returncode == 0 and "compress on the CPU" not in log, log
    assert parse_sam(tool("samtools", "view", "-h", path)).lines == reference.align("single", reads, "--sort").lines
