"""The last commit, installed from a clone, from the tarball and from the Debian package, and run outside the checkout.

The clone is built for real, without optimisation or CUDA to keep that quick. The tarball, which has the same files,
borrows its objects."""
import os
import re
import shutil

import pytest

from harness import ROOT, parse_sam, random_dna, sample_pairs, tool, write_fasta, write_pairs

pytestmark = [pytest.mark.slow, pytest.mark.tooling, pytest.mark.xdist_group("install")]

QUICK = ("NVCC=", "CFLAGS=-O0")
PLAIN_ENVIRONMENT = {"PATH": os.environ["PATH"] + ":/usr/sbin:/sbin"}


def make(folder, *arguments, **environment):
    tool("make", "-j2", *arguments, cwd=folder, env={**PLAIN_ENVIRONMENT, **environment})


def check_installation(prefix, folder):
    for path in ("man/man1/aligner.1*", "bash-completion/completions/aligner", "doc/aligner/docs/usage.md"):
        assert list((prefix / "share").glob(path)), path
    for path in tool("git", "ls-tree", "-r", "--name-only", "HEAD", "workflow", cwd=ROOT / "scripts").splitlines():
        assert (prefix / "share/aligner" / path).is_file()
    contigs = {"chr1": random_dna(20_000, 1)}
    write_fasta(folder / "ref.fa", contigs)
    write_pairs(folder, sample_pairs(contigs, 50, 1))

    def shell(line):
        return tool("/bin/sh", "-c", line, cwd=folder, env={"PATH": str(prefix / "bin")})

    shell("aligner index ref.fa")
    assert [record.unmapped for record in parse_sam(shell("aligner single r1.fq"))] == [False] * 50
    shell("aligner pair r1.fq r2.fq -o out.sam")
    assert [record.proper for record in parse_sam((folder / "out.sam").read_text())] == [True] * 100


@pytest.fixture(scope="module")
def clone(tmp_path_factory):
    if not (ROOT / ".git").exists():
        pytest.skip("this is not a git checkout")
    folder = tmp_path_factory.mktemp("clone")
    tool("git", "clone", "--quiet", "--depth=1", ROOT.as_uri(), folder)
    return folder


def test_from_a_clone(clone, tmp_path):
    make(clone, "install", f"PREFIX={tmp_path}/prefix", *QUICK)
    check_installation(tmp_path / "prefix", tmp_path)
    assert tool("git", "status", "--porcelain", cwd=clone) == ""


def test_from_the_tarball_with_no_git(clone, tmp_path):
    make(clone, "dist")
    (tarball,) = clone.glob("build/aligner-*.tar.gz")
    tool("tar", "-xf", tarball, cwd=tmp_path)
    source = tmp_path / tarball.name.replace(".tar.gz", "")
    tool("diff", "--recursive", "--exclude=.git", "--exclude=build", clone, source)
    make(clone, *QUICK)
    shutil.copytree(clone / "build", source / "build", copy_function=shutil.copy,
                    ignore=shutil.ignore_patterns("aligner*", "main.o", "deb"))
    for built in source.glob("build/**/*.o"):
        built.touch()
    (tmp_path / "git").write_text('#!/bin/sh\n: >"$0.was-run"; exit 127\n')
    (tmp_path / "git").chmod(0o755)
    make(source, "install", f"PREFIX={tmp_path}/prefix", *QUICK, PATH=f"{tmp_path}:{os.environ['PATH']}")
    assert not (tmp_path / "git.was-run").exists()
    shutil.rmtree(source)
    check_installation(tmp_path / "prefix", tmp_path)


def test_from_the_debian_package(clone, tmp_path):
    tool("dpkg-shlibdeps", "--version")
    make(clone, "deb", *QUICK)
    (package,) = clone.glob("build/aligner_*.deb")
    depends = tool("dpkg-deb", "--field", package, "Depends")
    assert all(re.search(rf"\blib{name}\d", depends) for name in ("c", "hts", "deflate", "isal"))
    account = tool("id", "-un").strip()
    assert tool("dpkg-deb", "--field", package, "Maintainer") == f"{account} <{account}@{os.uname().nodename}>\n"
    # The libraries are outside this root, so dpkg can't see them.
    root = tmp_path / "root"
    (root / "var/lib/dpkg").mkdir(parents=True)
    dpkg = ("dpkg", f"--root={root}", f"--log={tmp_path}/dpkg.log", "--force-not-root,depends")
    tool(*dpkg, "--install", package, env=PLAIN_ENVIRONMENT)
    check_installation(root / "usr", tmp_path)
    tool(*dpkg, "--purge", "aligner", env=PLAIN_ENVIRONMENT)
    assert not (root / "usr").exists()
