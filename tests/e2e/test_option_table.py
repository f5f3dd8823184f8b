"""Each row of src/cli/options.def says truly whether its option changes records, and the shards' checksum follows."""
import re
from collections import namedtuple

import pytest

from harness import ROOT, run, tool, write_fastq, write_pairs
from harness.workloads import mixed_pairs

pytestmark = pytest.mark.slow

Row = namedtuple("Row", "flag value effect")
Shard = namedtuple("Shard", "checksum records")

# Values to try, by what --help calls them. Choices are all tried.
EXAMPLES = {"N": ["3"], "N[,N]": ["3", "3,4", "4,3"], "MIN,MAX": ["100,700", "100,800", "90,700"], "SIZE": ["200M"],
            "LEFT,RIGHT": ["3,3", "3,4", "4,3"], "FILE": ["file"], "FOLDER": ["."],
            "SEQ[,SEQ]": ["ACGTACGTAC", "ACGTACGTACA", "ACGTACGTAG", "ACGTACGTAC,TTGGCCAATT"],
            "MEAN[,SD[,MAX[,MIN]]]": ["300,30,500,100", "310,30,500,100", "300,40,500,100"]}
# Where those don't serve. Other tests have the cards, the vector sets and the formats.
OWN_EXAMPLES = {"--seed-length": ["15"], "--compression-level": ["6"], "--device": ["cpu"], "--seeding": ["cpu"],
                "--vectors": ["portable"], "--format": ["bam"], "--output": ["out.bam"], "-f": ["out.bam"],
                "--max-intron": ["500", "600"], "--umi": ["3M+T,+T", "4M+T,+T", "+T,3M+T"],
                "-z": ["0.8"], "--report": ["all-valid", "all-best", "unique", "random"]}
NO_RUN = {"--help", "--gpus", "-x", "-V", "-u"}  # they print, need a card, or are refused
NO_RUN |= {"--targets", "--coverage-mapq"}  # a shard is not sorted; test_qc.py compares the records


def rows():
    """Those that `pair` or `mem` takes."""
    table = (ROOT / "src/cli/options.def").read_text()
    found = re.findall(r"(?m)^(\w*OPTION)\(\w+, (?:\"([\w-]+)\", \S+, ([A-Z |]+)|'(.)')"
                       r"(?:, (?:NULL|\"(.*?)\"),\s+([A-Z_]*))?", table)
    assert len(found) == len(re.findall(r"(?m)^\w*OPTION\(", table))
    return [Row(f"--{name}" if name else f"-{letter}", value if macro != "IGNORED_BWA_OPTION" else "N",
                effect or "SAME_RECORDS")
            for macro, name, commands, letter, value, effect in found
            if set(commands.split(" | ")) - {"INDEX", "INFO", "MERGE"}]


@pytest.fixture(scope="module")
def align(repeats, make_reference, tmp_path_factory):
    folder = tmp_path_factory.mktemp("options")
    reference = make_reference(repeats.contigs)
    run("index", "--bisulfite", "--device", "cpu", reference.path)
    pairs = [[read._replace(qualities="h" * len(read.bases)) for read in pair]  # valid as Phred+64 too
             for pair in mixed_pairs(repeats.contigs, 20)]
    files = write_pairs(folder, pairs)
    interleaved = write_fastq(folder / "both.fq", [read for pair in pairs for read in pair])
    (folder / "genes.gtf").write_text('chr1\t.\texon\t1\t900\t.\t+\t.\tgene_id "g";\n')
    shards = {}

    def shard(*words, command="mem"):
        """The shard, or the error message."""
        if (command, words) not in shards:
            where = (reference.path,) if command == "mem" else ("-x", reference.path)
            reads = [interleaved] if command == "single" or "--interleaved" in words else files
            result = run(command, *where, *reads, "--device", "cpu", "--shard", "1/1", "-o", "out.bam", "--force",
                         *words, status=None, cwd=folder)
            if result.returncode:
                return result.stderr
            text = tool("samtools", "view", "-h", folder / "out.bam")
            shards[command, words] = Shard(re.search(r" options=(\w+)", text)[1], re.findall(r"(?m)^[^@].*", text))
        return shards[command, words]
    return shard


@pytest.mark.xdist_group("option_table")
@pytest.mark.parametrize("row", [row for row in rows() if row.effect != "MERGE_CHECKS" and row.flag not in NO_RUN],
                         ids=lambda row: row.flag)
def test_a_row_changes_the_checksum_or_leaves_the_records(align, row):
    values = OWN_EXAMPLES.get(row.flag) or EXAMPLES.get(row.value) or row.value.split("|")
    spellings = [(row.flag, value) if value else (row.flag,) for value in values]
    if row.flag == "--interleaved":
        assert align(row.flag, command="pair").checksum != align(command="single").checksum
        return
    if row.flag == "--no-trim":
        assert align(row.flag, command="pair").checksum != align(command="pair").checksum
        return
    if row.flag == "--preset":
        spellings.remove((row.flag, "rrbs"))
        assert align("--bisulfite", row.flag, "rrbs").checksum != align("--bisulfite", "--trim").checksum
    first = align(*spellings[0])
    needed = re.search(r"needs (--[\w-]+(?: [a-z-]+)?)", first)[1].split() if isinstance(first, str) else ()
    needed = [*needed, "unaligned.fq"] if row.flag.startswith("--unaligned-") else needed
    needed = [*needed, "--trim"] if row.flag == "--unaligned-trim" else needed
    needed = [*needed, "--genes", "genes.gtf"] if row.flag in ("--gene-counts", "--transcriptome") else needed
    shards = [align(*needed, *words) for words in [(), *spellings]]
    if row.effect == "CHANGES":
        assert len({shard.checksum for shard in shards}) == len(shards)
    else:
        assert shards[0].records and all(shard == shards[0] for shard in shards)


@pytest.mark.xdist_group("option_table")
@pytest.mark.parametrize("one, other", [
    ("", "-B 4 -k 19 --report best -h 5"), ("-O 7", "--gap-open=7,7"), ("-S", "--no-rescue"), ("-Y -M", "-MY"),
    ("-B 5 -T 20", "--min-score 20 --mismatch 3 --mismatch 5"), ("-5SP", "--preset hic"),
    ("--end-to-end", "--max-clip 0,0"), ("-a -5", "-5a"),
    ("-A 2", "-A 2 -B 8 -O 12 -E 2 -L 10 -T 60 -U 34"), ("-I 300,30", "-I 300,30,420,180"),
    ("", r"-R @RG\tID:lane -H @CO\tnote --sort"),
])
def test_two_spellings_have_one_checksum(align, one, other):
    assert align(*one.split()).checksum == align(*other.split()).checksum


@pytest.mark.xdist_group("option_table")
def test_pair_and_mem_have_one_checksum(align):
    assert align("-B", "5", command="pair") == align("-B", "5", "--trim")
    assert align("--interleaved", "--no-trim", command="pair") == align()
