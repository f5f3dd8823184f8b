"""CRAM whose containers many threads encode: their numbering, the index and the size."""
import gzip
import os
import random
import re
import shutil
import subprocess
import zlib

import pytest

from harness import random_dna, run, tool, write_fasta

# Records on each: contigs of several containers, of one, of none, and small ones that share a container.
DEPTHS = {"a": 17_000, "b": 30, "c": 0, "d": 40, "e": 2600, "f": 5, "g": 9}
UNPLACED = 300


@pytest.fixture(scope="module")
def genome(make_reference):
    return make_reference({name: random_dna(20_000, seed) for seed, name in enumerate(DEPTHS)})


@pytest.fixture(scope="module")
def bam(genome, tmp_path_factory):
    rng, path = random.Random(1), tmp_path_factory.mktemp("cram") / "in.bam"
    lines = [f"@SQ\tSN:{name}\tLN:20000" for name in DEPTHS]
    qualities = "".join(rng.choices("F:,", k=5000))
    for name, count in DEPTHS.items():
        for start in rng.choices(range(19_950), k=count):
            lines.append(f"r{len(lines)}\t0\t{name}\t{start + 1}\t60\t50M\t*\t0\t0\t{genome[name][start:start + 50]}\t"
                         f"{qualities[start % 4900:][:50]}\tMD:Z:50\tNM:i:0")
    lines += [f"u{i}\t4\t*\t0\t0\t*\t*\t0\t0\t{random_dna(50, i)}\t{qualities[i:i + 50]}" for i in range(UNPLACED)]
    tool("samtools", "view", "-1", "-o", path, input="\n".join(lines) + "\n")
    return path


class Bytes:
    def __init__(self, data, at):
        self.data, self.at = data, at

    def number(self, longest=4):
        """ITF-8, or with a `longest` of 8, LTF-8."""
        first = self.data[self.at]
        more = min(longest, 8 - (first ^ 0xff).bit_length())
        value = int.from_bytes(bytes([first & 0xff >> more]) + self.data[self.at + 1:self.at + 1 + more], "big")
        self.at += 1 + more
        return value

    def check_crc(self, start):
        assert zlib.crc32(self.data[start:self.at]).to_bytes(4, "little") == self.data[self.at:self.at + 4]
        self.at += 4


def counters(data):
    """For each container with a slice: its records, and the records before it as it and as its slice state them."""
    reader = Bytes(data, 26)
    while reader.at < len(data):
        start = reader.at
        reader.at += 4
        records, before = [reader.number() for _ in range(4)][3], reader.number(8)
        reader.number(8), reader.number()
        slices = [reader.number() for _ in range(reader.number())]
        reader.check_crc(start)
        end = reader.at + int.from_bytes(data[start:start + 4], "little")
        if records:
            reader.at += slices[0] + 2
            assert [reader.number() for _ in range(7)][6] == records
            yield records, before, reader.number(8)
        reader.at = end


def check_counters(path, total):
    found, earlier = list(counters(path.read_bytes())), 0
    for records, *stated in found:
        assert stated == [earlier, earlier]
        earlier += records
    assert earlier == total
    return len(found)


def test_sorted_containers_are_numbered_and_indexed(genome, bam, tmp_path):
    for name in ("out.bam", "out.cram"):
        run("merge", "-x", genome.path, "--device", "cpu", bam, "-o", tmp_path / name)
    path = tmp_path / "out.cram"
    assert check_counters(path, sum(DEPTHS.values()) + UNPLACED) >= 6
    for region in ((), ("a:9000-9100", "b", "c", "d:1-9000", "e:19000", "g"), ("*",)):
        expected = tool("samtools", "view", tmp_path / "out.bam", *region)
        assert expected and tool("samtools", "view", "-T", genome.path, path, *region) == expected
    tool("samtools", "index", path, tmp_path / "theirs.crai")
    ours, theirs = ([row if row[0] != "-1" else row[3:] for row in map(str.split, gzip.open(index, "rt"))]
                    for index in (tmp_path / "out.cram.crai", tmp_path / "theirs.crai"))
    assert ours == theirs


@pytest.mark.threads
def test_the_bytes_depend_on_neither_threads_nor_memory(genome, bam, tmp_path):
    """Past the header, which has the command."""
    def containers(*options):
        run("merge", "-x", genome.path, "--device", "cpu", bam, "-o", tmp_path / "out.cram", *options)
        data = (tmp_path / "out.cram").read_bytes()
        return data[int(gzip.open(tmp_path / "out.cram.crai").readline().split()[3]):]

    assert containers("-t", 1) == containers("-t", 4, "--sort-memory", "1M")


def test_a_wrong_reference_is_noticed(genome, bam, tmp_path):
    run("merge", "-x", genome.path, "--device", "cpu", bam, "-o", tmp_path / "out.cram")
    write_fasta(tmp_path / "other.fa", genome.contigs | {"e": genome["a"]})
    view = ["samtools", "view", "-T", tmp_path / "other.fa", tmp_path / "out.cram", "e"]
    assert "MD5 checksum" in subprocess.run(view, capture_output=True, text=True).stderr


def test_the_size_is_near_samtools(genome, bam, tmp_path):
    ours, theirs = tmp_path / "ours.cram", tmp_path / "theirs.cram"
    run("merge", "-x", genome.path, "--device", "cpu", bam, "-t", 2, "-o", ours)
    tool("samtools", "view", "-T", genome.path, "-O", "cram,version=3.0", "-o", theirs, ours)
    assert ours.stat().st_size < 1.03 * theirs.stat().st_size


@pytest.mark.threads
def test_unsorted_containers_are_numbered(genome, tmp_path):
    reads = "".join(f">r{i}\n{genome['abd'[i % 3]][i * 9:i * 9 + 60]}\n" for i in range(400))
    path = tmp_path / "out.cram"
    run("single", "-x", genome.path, "--device", "cpu", "-", "-t", 3, "--batch-size", 50, "-o", path, input=reads)
    assert check_counters(path, 400) == 8
    records = [line.split("\t") for line in tool("samtools", "view", "-T", genome.path, path).splitlines()]
    assert "".join(f">{fields[0]}\n{fields[9]}\n" for fields in records) == reads


def test_no_records_make_a_whole_file(genome, tmp_path):
    path = tmp_path / "out.cram"
    run("single", "-x", genome.path, "--device", "cpu", "-", "--sort", "-o", path, input="")
    tool("samtools", "quickcheck", path)
    assert tool("samtools", "view", "-c", "-T", genome.path, path, "a") == "0\n"


def contig_fields(path, tag):
    lines = tool("samtools", "view", "-H", path).splitlines()
    return [field[3:] for line in lines if line.startswith("@SQ") for field in line.split("\t") if field[:2] == tag]


def test_samtools_finds_the_fasta_by_the_header(genome, tmp_path):
    """A dictionary's UR is replaced, and its M5 put in lower case."""
    dictionary, path = tmp_path / "ref.dict", tmp_path / "out.cram"
    text = tool("samtools", "dict", "-u", "file:/elsewhere/ref.fa", genome.path)
    dictionary.write_text(re.sub("M5:[0-9a-f]+", lambda found: found[0].upper(), text))
    run("single", "-x", genome.path.name, "--device", "cpu", "-", "-H", dictionary, "-o", path,
        input=f">r\n{genome['b'][:60]}\n", cwd=genome.path.parent)
    assert contig_fields(path, "UR") == [str(genome.path.resolve())] * len(DEPTHS)
    assert contig_fields(path, "M5") == re.findall("M5:([0-9a-f]+)", text)
    offline = os.environ | {"REF_PATH": str(tmp_path), "REF_CACHE": str(tmp_path)}
    assert genome["b"][:60] in tool("samtools", "view", path, env=offline)


def test_a_path_that_no_header_can_hold_is_left_out(genome, tmp_path):
    folder = tmp_path / "a\tb"
    folder.mkdir()
    for ending in ("", ".alx"):
        shutil.copy(f"{genome.path}{ending}", folder / f"ref.fa{ending}")
    run("single", "-x", folder / "ref.fa", "--device", "cpu", "-", "-o", tmp_path / "out.cram", input="")
    assert contig_fields(tmp_path / "out.cram", "UR") == []
