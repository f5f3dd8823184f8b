"""What the program says and does when it can't use a GPU."""
import os
import re
import subprocess

import pytest

from harness import ALIGNER, Read, fails, parse_sam, run, tool, write_fastq

HIDDEN = {"CUDA_VISIBLE_DEVICES": ""}
OLD_DRIVER = """
int cuInit(unsigned flags) { return 0; }
int cuDriverGetVersion(int *version) { *version = 11040; return 0; }
"""


@pytest.fixture
def job(reference, tmp_path):
    return "single", "-x", reference.path, write_fastq(tmp_path / "reads.fq", [Read("a", reference["chr1"][50:150])])


def test_auto_falls_back_to_the_cpu_and_says_why(job):
    result = run(*job, env=HIDDEN)
    assert parse_sam(result.stdout)[0].place == ("chr1", 50, "+")
    assert "device: CPU" in result.stderr and "no GPU" in result.stderr


@pytest.mark.parametrize("options", [("--device", "gpu"), ("--gpus", "0"), ("--seeding", "gpu")])
def test_asking_for_a_card_fails(job, options):
    assert "no GPU" in fails(*job, *options, env=HIDDEN)


def test_an_old_driver_is_named_as_such(job, tmp_path):
    if "this build has no GPU code" in fails(*job, "--device", "gpu", env=HIDDEN):
        pytest.skip("this build has no GPU code")
    tool("cc", "-shared", "-fPIC", "-x", "c", "-", "-o", tmp_path / "libcuda.so.1", input=OLD_DRIVER)
    assert "too old: it runs CUDA 11.4" in fails(*job, "--device", "gpu", env={"LD_LIBRARY_PATH": tmp_path})
    assert re.search("warning: .*too old", run(*job, env={"LD_LIBRARY_PATH": tmp_path}).stderr)


def with_made_up_cards(*arguments, **options):
    """Runs the program as it is linked with tests/mock/cards.cu, where card 0 is too old."""
    program = ALIGNER.parent / "tests/mock/cards"
    if "CUDA: none" in run("info", status=None).stdout:
        pytest.skip("this build has no GPU code")
    return subprocess.run([*map(str, (program, *arguments))], capture_output=True, text=True, **options)


def test_an_unsupported_card_is_named_as_such(job):
    message = "GPU 0 (Old card) is not supported: this build has no code for compute capability 6.1"
    asked = with_made_up_cards(*job, "--gpus", "0")
    assert (asked.returncode, asked.stdout) == (1, "") and message in asked.stderr
    auto = with_made_up_cards(*job)
    assert message in auto.stderr and "device: GPU 1 (New card" in auto.stderr


def test_a_card_that_is_not_there_is_refused(job):
    result = with_made_up_cards(*job, "--gpus", "3")
    assert result.returncode == 1 and "there is no GPU 3: the cards in view are 0 to 2" in result.stderr


def test_info_lists_each_card(tmp_path):
    text = with_made_up_cards("info", cwd=tmp_path).stdout
    assert "cards: 3\nGPU 0: unusable (GPU 0 (Old card) is not supported" in text
    assert "GPU 1: New card, 1 of 16384 MiB free\n" in text


def test_a_card_that_shares_the_hosts_memory_gets_half_of_it_at_most(tmp_path):
    free = int(re.search(r"GPU 2: New card, (\d+) of", with_made_up_cards("info", cwd=tmp_path).stdout)[1])
    assert 1 < free <= os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGESIZE") >> 21
