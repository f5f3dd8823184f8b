"""A sorted CRAM's containers are decoded side by side."""
import gzip
import random

import pytest

from harness import fails, random_dna, run, substitute, tool, write_fasta

pytestmark = pytest.mark.threads


@pytest.fixture(scope="module")
def genome(make_reference):
    return make_reference({f"c{i}": random_dna(300 if i % 4 else 5000, i) for i in range(12)})


@pytest.fixture(scope="module")
def text(genome):
    rng, lines = random.Random(1), ["@HD\tVN:1.6\tSO:coordinate"]
    lines += [f"@SQ\tSN:{name}\tLN:{len(bases)}" for name, bases in genome.contigs.items()]
    for name, bases in genome.contigs.items():
        for start in sorted(rng.sample(range(len(bases) - 50), len(bases) // 50)):
            lines.append(f"r{len(lines)}\t0\t{name}\t{start + 1}\t60\t50M\t*\t0\t0\t{bases[start:start + 50]}\t*")
    return "\n".join([*lines, *(f"u{i}\t4\t*\t0\t0\t*\t*\t0\t0\t{random_dna(50, i)}\t*" for i in range(30)), ""])


def write(genome, text, path, options="version=3.0"):
    tool("samtools", "view", "-T", genome.path, "-O", f"cram,seqs_per_slice=20,{options}", "-o", path, input=text)
    return path


def reads(text):
    return [(row[0], row[9]) for row in (line.split("\t") for line in text.splitlines() if line[0] != "@")]


def realign(genome, path, threads=3, fasta=None):
    return ("single", "-x", genome.path, "--device", "cpu", path, "--cram-reference", fasta or genome.path,
            "--read-threads", threads)


@pytest.mark.parametrize("options", ("version=2.1", "version=3.0,multi_seq_per_slice=1",
                                     "version=3.1,slices_per_container=3"))
def test_the_reads_come_in_the_files_order(genome, text, tmp_path, options):
    path = write(genome, text, tmp_path / "in.cram", options)
    assert reads(run(*realign(genome, path)).stdout) == reads(text)
    assert reads(run("merge", "-x", genome.path, "--device", "cpu", path, "-t", 3).stdout)[:-30] == reads(text)[:-30]


def test_the_first_damage_is_named_on_any_threads(genome, text, tmp_path):
    path = write(genome, text, tmp_path / "in.cram")
    tool("samtools", "index", path)
    starts = [int(line.split()[3]) for line in gzip.open(f"{path}.crai")]
    whole = path.read_bytes()
    # A container's count of records, and its last block.
    for places in ((starts[2] + 8, starts[4] - 9), (starts[3] - 9, starts[4] + 8)):
        path.write_bytes(bytes(byte ^ 0x14 * (at in places) for at, byte in enumerate(whole)))
        for threads in (2, 4):
            assert "after record 40;" in fails(*realign(genome, path, threads), "-o", tmp_path / "out.bam",
                                               env={"ASAN_OPTIONS": "detect_leaks=0"})  # htslib's, of a bad block


def test_the_reference_may_be_in_bgzip_with_any_case_and_line_ends(genome, text, tmp_path):
    path, fasta = write(genome, text, tmp_path / "in.cram"), tmp_path / "other.fa"
    mixed = {name: bases[:99].lower() + bases[99:] for name, bases in reversed(genome.contigs.items())}
    fasta.write_bytes(write_fasta(fasta, mixed).read_bytes().replace(b"\n", b"\r\n"))
    tool("bgzip", fasta)
    assert reads(run(*realign(genome, path, fasta=f"{fasta}.gz")).stdout) == reads(text)
    write_fasta(fasta, mixed | {name: substitute(genome[name], 299) for name in ("c3", "c8")})
    assert "other bases (M5) for the contig c3 " in fails(*realign(genome, path, fasta=fasta))
