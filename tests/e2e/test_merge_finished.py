"""`merge` of finished BAM and CRAM files, ours or another aligner's."""
import gzip
import json
import random
import resource
import shutil

import pytest

from harness import (Read, Reference, fails, parse_sam, random_dna, read_fasta, reverse_complement, run, shared,
                     substitute, tool, write_fastq, write_pairs)
from harness.sam import in_any_order
from harness.workloads import mixed_pairs

GROUP = r"@RG\tID:{}\tSM:sample\tLB:library"


@pytest.fixture(scope="module")
def genome(repeats, make_reference):
    """samtools and bwa write their own indexes beside the FASTA."""
    return make_reference(repeats.contigs)


@pytest.fixture(scope="module")
def lanes(genome, tmp_path_factory):
    """The files of two lanes, whose reads have the same names, and many the same molecules."""
    pairs, rng, lanes = mixed_pairs(genome.contigs, 200), random.Random(1), {}
    choices = {lane: rng.choices(pairs, k=300) for lane in "ab"}
    shares_name = [number % 2 == 0 and a != b for number, (a, b) in enumerate(zip(*choices.values()))]
    for lane, chosen in choices.items():
        lanes[lane] = write_pairs(tmp_path_factory.mktemp(lane), [
            tuple(read._replace(name=f"M:1:FC:1:1101:{number}:{0 if shares_name[number] else ord(lane)}")
                  for read in pair)
            for number, pair in enumerate(chosen)])
    return lanes


def align(genome, lanes, lane, path, *options, group=None):
    run("pair", "-x", genome.path, "--device", "cpu", *lanes[lane], "-R", group or GROUP.format(lane), "-o", path,
        "--insert", "100,800", *options)
    return path


def merge(genome, *arguments):
    result = run("merge", "-x", genome.path, "--device", "cpu", *arguments)
    return parse_sam(result.stdout, result.stderr)


def refusal(genome, *arguments):
    return fails("merge", "-x", genome.path, "--device", "cpu", *arguments).splitlines()[-1]


def write(path, genome, lines, *header, contigs=None):
    contigs = [f"@SQ\tSN:{name}\tLN:{len(genome[name])}" for name in genome.contigs] if contigs is None else contigs
    text = "\n".join([*contigs, *header, *("\t".join(line.split()) for line in lines), ""])
    tool("samtools", "view", "--no-PG", "-b", "-o", path, "-", input=text)
    return path


def figures(path):
    statistics = json.loads(path.read_text())
    return {key: statistics[key] for key in statistics.keys() - {"command_line", "inputs", "seconds", "thread_seconds"}}


def check_flagstat(statistics, path):
    theirs = json.loads(tool("samtools", "flagstat", "-O", "json", path))
    for key, count in json.loads(statistics.read_text())["flagstat"].items():
        assert count == theirs["QC-passed reads"][key] + theirs["QC-failed reads"][key], key


@pytest.mark.slow
@pytest.mark.parametrize("top_up", ((), ("--shard", "1/1")))
def test_a_top_up_lane_joins_a_marked_cram(genome, lanes, tmp_path, top_up):
    rows = [f"{first},{second},{lane},sample,library" for lane, (first, second) in lanes.items()]
    (tmp_path / "lanes.csv").write_text("\n".join(["read1,read2,ID,SM,LB", *rows]))
    options = ("--markdup", "--stats", tmp_path / "s.json")
    direct = genome.align("pair", "--sample-sheet", tmp_path / "lanes.csv", "--insert", "100,800", *options)
    expected = figures(tmp_path / "s.json")
    old = align(genome, lanes, "a", tmp_path / "old.cram", "--markdup")
    new = align(genome, lanes, "b", tmp_path / "new.bam", *top_up)
    merged = merge(genome, old, new, *options, "-t", 1)
    assert in_any_order(merged) == in_any_order(direct)
    assert figures(tmp_path / "s.json") == expected and expected["flagstat"]["supplementary"] > 0
    assert [line.split("\t")[1] for line in merged.header if line[1:3] in ("RG", "PG", "CO")] == [
        "ID:a", "ID:aligner", "ID:b", "ID:aligner.1", "ID:aligner.2"]
    assert merge(genome, old, new, "--markdup", "-t", 3, "--sort-memory", "1M").lines == merged.lines


def test_without_markdup_the_flags_stay(genome, lanes, tmp_path):
    marked = align(genome, lanes, "a", tmp_path / "marked.bam", "--markdup")
    merge(genome, marked, "--stats", tmp_path / "s.json", "-o", tmp_path / "out.bam")
    assert tool("samtools", "view", tmp_path / "out.bam") == tool("samtools", "view", marked)
    check_flagstat(tmp_path / "s.json", marked)
    assert figures(tmp_path / "s.json")["flagstat"]["duplicates"] > 100


def test_mates_meet_across_files(genome, lanes, tmp_path):
    whole = align(genome, lanes, "a", tmp_path / "whole.bam")
    tool("samtools", "view", "-b", "-f", 64, "-o", tmp_path / "1.bam", "-U", tmp_path / "2.bam", whole)
    assert merge(genome, tmp_path / "2.bam", tmp_path / "1.bam", "--markdup").lines == merge(
        genome, whole, "--markdup").lines


@pytest.mark.slow
def test_reads_of_one_name_and_group_keep_their_own_mates(genome, lanes, tmp_path):
    def flags(*paths):
        return sorted(line.split("\t")[1:11] for line in merge(genome, *paths, "--markdup").lines)

    first = align(genome, lanes, "a", tmp_path / "a.bam")
    apart = align(genome, lanes, "b", tmp_path / "b.bam", group=GROUP.format("a2"))
    together = align(genome, lanes, "b", tmp_path / "c.bam", group=GROUP.format("a"))
    assert flags(first, together) == flags(first, apart)


@pytest.mark.slow
def test_the_records_of_bwa_are_marked_as_picard_marks_them(genome, lanes, tmp_path):
    tool("bwa", "index", genome.path)
    lines = tool("bwa", "mem", "-a", "-R", GROUP.format("a"), genome.path, *lanes["a"]).splitlines()
    rng = random.Random(3)
    kept = "\n".join(line for line in lines if line[0] == "@" or rng.random() < 0.9)
    tool("samtools", "sort", "-o", tmp_path / "in.bam", "-", input=kept + "\n")
    tool("PicardCommandLine", "MarkDuplicates", "I=in.bam", "O=picard.bam", "M=m.txt", "VALIDATION_STRINGENCY=SILENT",
         cwd=tmp_path)
    merge(genome, tmp_path / "in.bam", "--markdup", "--stats", tmp_path / "s.json", "-o", tmp_path / "out.bam")
    ours, theirs = (sorted(line.split("\t")[:4] for line in tool("samtools", "view", "-F", 0x904, path).splitlines())
                    for path in (tmp_path / "out.bam", tmp_path / "picard.bam"))
    assert ours == theirs and sum(int(flag) & 0x400 > 0 for _, flag, _, _ in ours) > 100
    check_flagstat(tmp_path / "s.json", tmp_path / "out.bam")


@pytest.mark.parametrize("name", ("defaults", "known_sites"))
def test_real_files_keep_every_record(name, tmp_path):
    folder = shared(f"data/bqsr/{name}")
    (tmp_path / "in.fa").write_bytes(gzip.decompress((folder / "ref.fa.gz").read_bytes()))
    genome = Reference.build(tmp_path, read_fasta(tmp_path / "in.fa"))
    merged = merge(genome, folder / "in.bam", "--stats", tmp_path / "s.json")
    assert sorted(merged.lines) == sorted(tool("samtools", "view", folder / "in.bam").splitlines())
    check_flagstat(tmp_path / "s.json", folder / "in.bam")


def test_unusual_records(reference, tmp_path):
    bases, tags = reference["chr1"][100:120], "ZB:B:s,-1,2 ZH:H:1F ZF:f:0.5 ZT:Z:1,2"
    lines = [f"best 1024 chr1 101 255 10=5N2P10X * 0 0 {bases} {'I' * 20} DT:Z:LB {tags}",
             f"clips 0 chr1 106 60 2H3S17M * 0 0 {bases} *",
             "no_bases 0 chr1 101 60 20M * 0 0 * *",
             f"orphan 97 chr1 101 60 20M chr2 5 0 {bases} *",
             f"lost_mate 133 chr1 101 0 * = 101 0 {bases} *",
             f"middle 201 chr1 101 9 20M = 101 0 {bases} *",
             "stray 2304 chr1 101 0 20M * 0 0 * *",
             f"hanging 4 chr1 59999 0 20M * 0 0 {bases} *"]
    path = write(tmp_path / "in.bam", reference, lines)
    assert sorted(merge(reference, path).lines) == sorted(tool("samtools", "view", path).splitlines())
    merge(reference, path, "--markdup", "--stats", tmp_path / "s.json", "-o", tmp_path / "out.bam")
    marked = tool("samtools", "view", "-f", 0x400, tmp_path / "out.bam").splitlines()
    assert {line.split()[0] for line in marked} == {"clips", "no_bases", "middle"}
    assert figures(tmp_path / "s.json")["adapter_reads"] == 0
    assert "DT:Z" not in tool("samtools", "view", tmp_path / "out.bam")
    check_flagstat(tmp_path / "s.json", tmp_path / "out.bam")


def test_contigs_in_another_order_and_programs_of_one_id(reference, tmp_path):
    def program(command):
        return f"@PG\tID:bwa\tCL:{command}", f"@PG\tPP:bwa\tID:sort\tCL:{command}", "@CO\tsame"

    first = write(tmp_path / "1.bam", reference, ["a 0 chr2 1 60 1M * 0 0 A * PG:Z:bwa"], *program("one"))
    second = write(tmp_path / "2.bam", reference, ["b 97 chr1 1 60 1M chr2 9 0 A * PG:Z:bwa"], *program("two"),
                   contigs=["@SQ\tSN:chr2\tLN:40000\tSP:fly", "@SQ\tSN:chr1\tLN:60000"])
    merged = merge(reference, second, first)
    assert [line.split("\t")[1:-1] for line in merged.header[1:3]] == [
        ["SN:chr1", "LN:60000"], ["SN:chr2", "LN:40000", "SP:fly"]]
    assert merged.header[3:-1] == [*program("two"), "@PG\tID:bwa.1\tCL:one", "@PG\tPP:bwa.1\tID:sort.1\tCL:one"]
    assert [line.split("\t") for line in merged.lines] == [
        "b 97 chr1 1 60 1M chr2 9 0 A * PG:Z:bwa".split(), "a 0 chr2 1 60 1M * 0 0 A * PG:Z:bwa.1".split()]


def test_read_groups_may_repeat_and_must_not_clash(reference, tmp_path):
    first, same, other = (write(tmp_path / f"{number}.bam", reference, [], line) for number, line in
                          enumerate(("@RG\tID:a\tSM:x\tLB:1", "@RG\tID:a\tLB:1\tSM:x", "@RG\tID:a\tSM:x")))
    assert merge(reference, first, same).header[3:-1] == ["@RG\tID:a\tSM:x\tLB:1"]
    assert f"{first} and {other} clash: two have the ID 'a'" in refusal(reference, first, other)
    assert "are the same file" in refusal(reference, first, same, first)


def test_another_reference(reference, tmp_path):
    one, two = "@SQ\tSN:chr1\tLN:60000", "@SQ\tSN:chr2\tLN:40000"
    for words, contigs in {"lacks the contig chr2": [one], "another length for the contig chr2": [one, two + "0"],
                           "also has the contig x": [one, two, "@SQ\tSN:x\tLN:1"]}.items():
        message = refusal(reference, write(tmp_path / "in.bam", reference, [], contigs=contigs))
        assert words in message and "in.bam was aligned to another reference" in message
    assert "is not aligned" in refusal(reference, write(tmp_path / "in.bam", reference, [], "@HD\tVN:1.6", contigs=[]))


def test_the_records_decide_only_about_an_m5_that_another_program_copied(reference, tmp_path):
    def with_edits(edits, *header):
        return write(tmp_path / "in.bam", reference, [f"a 0 chr1 1 60 20M * 0 0 {bases} * {edits}"], *header,
                     contigs=[f"@SQ\tSN:chr1\tLN:60000\tM5:{'0' * 32}", "@SQ\tSN:chr2\tLN:40000"])

    bases = substitute(reference["chr1"][:20], 5)
    merged = merge(reference, with_edits("NM:i:1"))
    assert len(merged) == 1 and "another M5" in merged.log and "0" * 32 not in merged.header[1]
    for arguments in (("NM:i:0",), ("",), ("NM:i:1", "@PG\tID:aligner\tPN:aligner")):
        assert "another reference" in refusal(reference, with_edits(*arguments))


@pytest.mark.parametrize("line, words", [
    ("a 0 chr1 59999 60 3M * 0 0 AAA *", "runs past the end"),
    ("a 0 chr1 1 60 1024H1M * 0 0 A *", "is a mapped read of over 1,024"),
])
def test_a_bad_record_is_named(reference, tmp_path, line, words):
    path = write(tmp_path / "in.bam", reference, ["good 4 * 0 0 * * 0 0 A *", line])
    assert f"in.bam: record 2 (a) {words}" in refusal(reference, path)


def test_too_many_records_of_one_name(reference, tmp_path):
    path = write(tmp_path / "in.bam", reference, ["x 4 * 0 0 * * 0 0 A *"] * 65536)
    for memory in ("1M", "1G"):
        assert "over 65535 records are named x" in refusal(reference, path, "--sort-memory", memory)


@pytest.mark.threads
def test_a_file_larger_than_the_memory(reference, tmp_path):
    rng, bases = random.Random(4), random_dna(100, 4)
    lines = []
    for number in range(6000):
        places = [rng.randrange(1, 60), rng.randrange(30000, 30060)]
        lines += [f"r{number} {flag} chr1 {places[mate]} 60 100M = {places[1 - mate]} 0 {bases} *"
                  for mate, flag in enumerate((97, 145))]
    molecules = {tuple(line.split()[3:8]) for line in lines[::2]}
    rng.shuffle(lines)
    path = write(tmp_path / "in.bam", reference, lines)
    small, large = (merge(reference, path, "--markdup", "-t", 2, "--sort-memory", size) for size in ("1M", "1G"))
    assert small.lines == large.lines and sum(not record.flag & 0x400 for record in small) == 2 * len(molecules)


@pytest.mark.parametrize("name", ("in.bam", "in.cram"))
def test_a_cut_file_is_refused_and_an_input_is_not_replaced(genome, lanes, tmp_path, name):
    path = align(genome, lanes, "a", tmp_path / name, "--sort")
    assert "is also an input" in refusal(genome, path, "-o", path)
    whole, cut = path.read_bytes(), shutil.copy(path, tmp_path / "cut")
    for size in (len(whole) // 2, len(whole) - (28 if name == "in.bam" else 38)):
        cut.write_bytes(whole[:size])
        assert str(cut) in refusal(genome, cut, "-o", tmp_path / "out.bam") and not (tmp_path / "out.bam").exists()


@pytest.mark.parametrize("endings", ((".1", ".2"), ("_1", "_2"), ("/1", "/3")))
def test_mates_whose_names_end_in_their_numbers(genome, lanes, tmp_path, endings):
    plain = align(genome, lanes, "a", tmp_path / "plain.bam")
    sam = parse_sam(tool("samtools", "view", plain))
    lines = [record.line.replace("\t", endings[record.second] + "\t", 1) for record in sam]
    numbered = write(tmp_path / "in.bam", genome, lines, GROUP.format("a").replace(r"\t", "\t"))
    assert merge(genome, numbered, "--markdup").lines == merge(genome, plain, "--markdup").lines


def test_an_archives_pairs_keep_their_numbers(reference, tmp_path):
    lines = [f"SRR{run}.{spot} {flag} chr1 {spot}0{own} 60 1M = {spot}0{mate} 0 A *"
             for run in (7, 8) for spot in (1, 2) for flag, own, mate in ((97, 1, 9), (145, 9, 1))]
    del lines[5:7]  # leaves read 1 of SRR8.1, and read 2 of SRR8.2
    merged = merge(reference, write(tmp_path / "in.bam", reference, lines))
    assert sorted(line.split() for line in merged.lines) == sorted(line.split() for line in lines)


def test_the_records_of_star(reference, tmp_path):
    bases = reference["chr1"][1000:1020]
    lines = [f"kept 73 chr1 1001 3 10M900N10M * 0 0 {bases} * HI:i:1", f"kept 133 * 0 0 * chr1 1001 0 {bases} * HI:i:1",
             f"kept 329 chr1 5001 3 20M * 0 0 {bases} * HI:i:2", f"kept 389 * 0 0 * chr1 5001 0 {bases} * HI:i:2",
             f"best 0 chr1 1001 3 20M * 0 0 {bases} {'I' * 20} HI:i:1", f"best 0 chr2 1 3 20M * 0 0 {bases} * HI:i:2"]
    merge(reference, write(tmp_path / "in.bam", reference, lines), "--markdup", "--stats", tmp_path / "s.json", "-o",
          tmp_path / "out.bam")
    flagstat = figures(tmp_path / "s.json")["flagstat"]
    assert (flagstat["total"], flagstat["mapped"], flagstat["duplicates"]) == (6, 4, 4)
    check_flagstat(tmp_path / "s.json", tmp_path / "out.bam")


def test_a_read_that_comes_twice_is_refused(genome, lanes, reference, tmp_path):
    shards = [align(genome, lanes, "a", tmp_path / f"{shard}.bam", "--shard", f"{shard}/2") for shard in (1, 2)]
    merge(genome, *shards, "-o", tmp_path / "all.bam")
    assert f"same read group and bases, in {shards[0]} and in {tmp_path}/all.bam" in refusal(
        genome, *shards, tmp_path / "all.bam")

    def second_file(line):
        return write(tmp_path / "b.bam", reference, [line])

    first = write(tmp_path / "a.bam", reference, ["r 0 chr1 1 60 3M * 0 0 AAC *"])
    assert "the read r comes twice" in refusal(reference, first, second_file("r 16 chr2 9 60 3M * 0 0 GTT *"))
    for other in ("r 0 chr1 1 60 3M * 0 0 AAG *", "r 0 chr1 1 60 3M * 0 0 AAC * RG:Z:other"):
        assert len(merge(reference, first, second_file(other))) == 2


@pytest.mark.parametrize("top, bottom", (("XG:Z:CT", "XG:Z:GA"), ("YD:A:f", "YD:A:r"), ("ZS:Z:++", "ZS:Z:-+")))
def test_another_programs_bisulfite_reads(reference, tmp_path, top, bottom):
    bases = reference["chr1"][100:200]
    path = write(tmp_path / "in.bam", reference, [
        f"{name} 0 chr1 101 60 100M * 0 0 {bases.replace(*change)} {'I' * 100} {tag}"
        for name, change, tag in (("top", "CT", top), ("copy", "CT", top), ("bottom", "GA", bottom))])
    merged = merge(reference, path, "--markdup", "--stats", tmp_path / "s.json")
    assert [record.name for record in merged if record.flag & 0x400] in (["top"], ["copy"])
    statistics = figures(tmp_path / "s.json")
    assert (statistics["mismatch_rate"], statistics["bisulfite"]["conversion_rate"]) == (0, 1)
    (tmp_path / "known.vcf").write_text("##fileformat=VCFv4.2\n#CHROM\n")
    assert "bisulfite reads can't" in refusal(reference, path, "--known-sites", tmp_path / "known.vcf", "--recalibrate")
    plain = write(tmp_path / "plain.bam", reference, ["r 0 chr1 1 60 1M * 0 0 A * XG:i:0 ZS:i:5"])
    assert f"{path} has bisulfite reads, and {plain} has others" in refusal(reference, plain, path)


def test_the_preset_comes_from_our_header_or_from_the_option(reference, tmp_path):
    def marked(*arguments):
        return sum(record.flag & 0x400 > 0 for record in merge(reference, *arguments, "--markdup"))

    reads = [Read(str(number), reverse_complement(reference["chr1"][500 - length:500]))
             for number, length in enumerate((40, 41, 42, 42))]
    reference.align("single", write_fastq(tmp_path / "r.fq", reads), "--preset=ancient", "--shard", "1/1", "-o",
                    tmp_path / "shard.bam")
    foreign = write(tmp_path / "in.bam", reference, tool("samtools", "view", tmp_path / "shard.bam").splitlines())
    assert (marked(tmp_path / "shard.bam"), marked(foreign), marked(foreign, "--preset", "small-rna")) == (1, 3, 1)


def test_more_files_than_may_be_open(reference, tmp_path):
    paths = [write(tmp_path / f"{cell}.bam", reference, [f"r 0 chr1 1 60 1M * 0 0 A * RG:Z:{cell} PG:Z:bwa"],
                   f"@RG\tID:{cell}", f"@PG\tID:bwa\tCL:{cell}") for cell in range(40)]
    merged = parse_sam(run("merge", "-x", reference.path, "--device", "cpu", "-t", 2, *paths,
                           preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_NOFILE, (30, 30))).stdout)
    assert sorted((int(record.tags["RG"]), record.tags["PG"]) for record in merged) == [
        (cell, f"bwa.{cell}" if cell else "bwa") for cell in range(40)]


def test_a_dual_umi_gets_a_hyphen(reference, tmp_path):
    path = write(tmp_path / "in.bam", reference, ["r 0 chr1 1 60 1M * 0 0 A * RX:Z:ACGT+TTGA"])
    assert merge(reference, path, "--markdup", "--umi", "tag")[0].tags["RX"] == "ACGT-TTGA"
