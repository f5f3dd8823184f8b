"""The Makefile's promises, tried with a compiler whose programs do nothing."""
import os
import subprocess

import pytest

from harness import ROOT

pytestmark = [pytest.mark.slow, pytest.mark.tooling]  # a sanitizer would have nothing to see

FAKE_COMPILER = """#!/bin/sh
case $1 in --list-gpu-arch) printf 'compute_%s\\n' 50 75 80 86 87 89 90 ;; esac
while [ $# -gt 1 ]; do [ "$1" = -o ] && echo '#!/bin/sh' >"$2" && chmod +x "$2"; shift; done
exit 0
"""


@pytest.fixture(scope="module")
def tree(tmp_path_factory):
    """The checkout with a few of its sources, as each takes two processes to build."""
    folder = tmp_path_factory.mktemp("tree")
    for path in ("Makefile", "README.md", "LICENSE", "docs", "include", "scripts", "tests", "src/cli/main.c",
                 "src/cli/table.c", "src/device/without_cuda.c", "src/align/simd", "kernels/device/card.cu",
                 "src/support/buffer.c", "src/support/error.c", "src/support/parallel.c"):
        (folder / path).parent.mkdir(parents=True, exist_ok=True)
        (folder / path).symlink_to(ROOT / path)
    return folder


@pytest.fixture
def make(tree, tmp_path):
    """Runs make in a build folder of its own, and returns the commands that it ran."""
    compiler = tmp_path / "compiler"
    compiler.write_text(FAKE_COMPILER)
    compiler.chmod(0o755)

    def run_make(*arguments, cuda=True):
        command = ["make", f"BUILD={tmp_path}/build", f"CC={compiler}", f"NVCC={compiler if cuda else ''}", *arguments]
        return subprocess.check_output(command, cwd=tree, env={"PATH": os.environ["PATH"]}, text=True)

    return run_make


def rebuilt(commands):
    return {kind for kind, sign in (("c", "main.c"), ("cuda", "card.cu"), ("link", "-lhts")) if sign in commands}


def test_a_change_of_flags_rebuilds_what_it_must(make):
    assert rebuilt(make()) == {"c", "cuda", "link"}
    assert rebuilt(make()) == set()
    assert rebuilt(make("CUDA_ARCHS=90")) == {"cuda", "link"}
    quoted = ("CUDA_ARCHS=90", "CFLAGS=-O1 -DWORDS='\"a, b\"'")
    assert rebuilt(make(*quoted)) == {"c", "link"}
    assert rebuilt(make(*quoted)) == set()
    assert rebuilt(make(*quoted, "LDFLAGS=-s")) == {"link"}


def test_cuda_can_be_left_out_and_brought_back(make):
    make()
    without = make(cuda=False)
    assert "device/without_cuda.o" in without and "cudart" not in without and "CPU back end alone" in without
    again = make()
    assert "kernels/device/card.o" in again and "without_cuda" not in again


def test_an_older_toolkit_gets_the_architectures_that_it_knows(make):
    commands = make()
    assert "code=sm_75" in commands and "code=compute_90" in commands
    assert "sm_50" not in commands and "sm_100" not in commands and "sm_87" not in commands
    assert "code=sm_87" in make("MACHINE=aarch64-linux-gnu")


def test_a_quick_build_is_not_what_is_installed(make, tmp_path):
    assert "quick build" in make("--dry-run", "demo") and make("--dry-run", "test-plain").count("code=sm_80") == 0
    make("IS_QUICK=yes", "CUDA_ARCHS=75")
    assert "code=sm_90" in make("install", f"PREFIX={tmp_path}/prefix")
    assert "card.cu" not in make("--dry-run", "demo")


def test_condas_environment_does_not_move_the_program(tree):
    commands = subprocess.check_output(["make", "--dry-run", "NVCC="], cwd=tree, text=True,
                                       env={"PATH": os.environ["PATH"], "BUILD": "x86_64-conda-linux-gnu"})
    assert "-o build/aligner\n" in commands


def files_under(folder):
    return {str(path.relative_to(folder)) for path in folder.rglob("*") if path.is_file()}


def test_uninstall_removes_what_install_copied_and_nothing_else(make, tmp_path):
    where, prefix = (f"DESTDIR={tmp_path}/staged root", "PREFIX=/opt/x"), tmp_path / "staged root/opt/x"
    commands = make("install", *where)
    assert os.access(prefix / "bin/aligner", os.X_OK)
    assert {"share/man/man1/aligner.1", "share/bash-completion/completions/aligner"} < files_under(prefix)
    assert "setup.sh" not in make("--dry-run", "--always-make", "install") + commands
    (prefix / "share/doc/aligner/mine.txt").touch()
    make("uninstall", *where)
    assert files_under(prefix) == {"share/doc/aligner/mine.txt"}
    assert not (prefix / "share/doc/aligner/docs").exists() and not (prefix / "share/aligner").exists()


@pytest.mark.parametrize("cuda", [True, False])
def test_install_takes_the_program_as_it_was_built(make, tree, tmp_path, cuda):
    make("CUDA_ARCHS=90", "CFLAGS=-O1 -DWORDS='\"a, #b\"'", "LDFLAGS=-Wl,-rpath,'$$ORIGIN'", cuda=cuda)
    bare = ["make", "install", f"BUILD={tmp_path}/build", f"PREFIX={tmp_path}/prefix"]
    assert rebuilt(subprocess.check_output(bare, cwd=tree, env={"PATH": os.environ["PATH"]}, text=True)) == set()
    assert "c" in rebuilt(make("install", bare[-1], "CFLAGS=-O3"))


@pytest.mark.parametrize("flags, message", [("-U__GNUC__ -D__GNUC__=10", "needs GCC 11"),
                                            ("-I{}", "needs htslib 1.13")])
def test_a_toolchain_that_is_too_old_is_named_before_anything_is_built(tmp_path, flags, message):
    (tmp_path / "htslib").mkdir()
    (tmp_path / "htslib/hts.h").write_text("#define HTS_VERSION 101200\n")
    result = subprocess.run(["make", "-j4", f"BUILD={tmp_path}", "CC=gcc", "NVCC=", f"{tmp_path}/aligner",
                             f"CPPFLAGS={flags.format(tmp_path)}"],
                            cwd=ROOT, env={"PATH": os.environ["PATH"]}, capture_output=True, text=True)
    assert result.returncode != 0 and message in result.stderr and not list(tmp_path.rglob("*.o"))
