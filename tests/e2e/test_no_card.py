"""What the program says and does when it can't use a GPU."""
import pytest

from harness import Read, fails, parse_sam, run, tool, write_fastq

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
