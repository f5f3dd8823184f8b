"""`mem`: bwa mem's command lines as pipelines write them, and each of its options."""
import gzip
import random
import re
import shutil
import subprocess
import sys

import pytest

from harness import (ROOT, Read, Reference, check_sam, fails, fastq_text, make_pair, parse_sam, random_dna, read_fasta,
                     reverse_complement, run, sample_pairs, shared, substitute, tool, write_fastq, write_pairs)
from harness.workloads import ADAPTER, beside_anchor, mixed_pairs, seedless, unlike

GROUP = r"@RG\tID:lane1\tSM:s\tLB:l\tPL:ILLUMINA"


@pytest.fixture(scope="module")
def pairs(repeats):
    return mixed_pairs(repeats.contigs, 120, (50, 100))


def flat(fragments):
    return [read for fragment in fragments for read in fragment]


def test_the_sarek_line(repeats, pairs, tmp_path):
    paths = write_pairs(tmp_path, pairs)
    for path in paths:
        path.write_bytes(gzip.compress(path.read_bytes()))
    sam = repeats.mem(*"-K 100000000 -Y -B 3 -R".split(), GROUP, "-t", 16, reads=paths)
    assert sam.lines == repeats.pair(pairs, "--no-trim", "-Y", "-B", 3, "-R", GROUP).lines
    assert sorted(parse_sam(tool("samtools", "sort", "-O", "sam", input=sam.text)).lines) == sorted(sam.lines)


def test_the_warp_line(repeats, pairs):
    text = fastq_text(read._replace(name=f"{read.name}/{mate}") for pair in pairs for mate, read in enumerate(pair, 1))
    sam = repeats.mem(*"-K 100000000 -p -v 3 -t 16 -Y".split(), reads=("/dev/stdin", "-"), input=text)
    assert sam.lines == repeats.pair(pairs, "--no-trim", "-Y").lines
    assert "warning: with -p, the second file (-) is ignored" in sam.log


def test_one_file_is_single_reads(repeats, pairs, tmp_path):
    reads = [first for first, _ in pairs]
    assert repeats.mem(reads=[write_fastq(tmp_path / "r.fq", reads)]).lines == repeats.single(reads, "--no-trim").lines


@pytest.mark.threads
@pytest.mark.parametrize("options", ["", "--batch-size 1", "--batch-size 7 --insert 1,900",
                                     "-SP --batch-size 8", "--eqx"])
def test_smart_pairing_gives_each_read_the_record_of_single_or_pair(repeats, pairs, tmp_path, options):
    rng = random.Random(1)
    fragments = [pair if rng.random() < 0.6 else pair[:1] for pair in pairs]
    sam = repeats.mem("-p", *options.split(), reads=[write_fastq(tmp_path / "r.fq", flat(fragments))])
    singles = [fragment[0] for fragment in fragments if len(fragment) == 1]
    alone = repeats.single(singles, "--no-trim", *re.findall("--eqx", options))
    whole = [fragment for fragment in fragments if len(fragment) == 2]
    together = repeats.mem(*options.split(), reads=write_pairs(tmp_path, whole))
    assert [record.line for record in sam if not record.paired] == alone.lines
    assert [record.line for record in sam if record.paired] == together.lines
    assert [record.name for record in sam.primaries] == [read.name for read in flat(fragments)]


@pytest.mark.parametrize("batch_size", (1, 2, 3, 100))
def test_smart_pairing_goes_by_name_as_bwa_does(reference, tmp_path, batch_size):
    names = "a a a b/1 b/2 SRR1.1 SRR1.2 c c c c d/1 d/1 d/2 e"
    path = write_fastq(tmp_path / "r.fq", [Read(name, "N") for name in names.split()])
    sam = reference.mem("-p", "--batch-size", batch_size, "--insert", "1,9", reads=[path])
    assert [record.flag for record in sam] == [77, 141, 4, 77, 141, 4, 4, 77, 141, 77, 141, 4, 77, 141, 4]


@pytest.mark.gpu
def test_gpu_gives_the_same_records_for_mixed_reads(repeats, pairs, tmp_path):
    path = write_fastq(tmp_path / "r.fq", flat(pair[:1 + number % 2] for number, pair in enumerate(pairs)))
    for options in (("-p", "--batch-size", 25), ("-p5SP",)):
        on_gpu, on_cpu = (repeats.mem(*options, "--device", device, reads=[path]) for device in ("gpu", "cpu"))
        assert on_gpu.lines == on_cpu.lines


def test_mixed_reads_are_sorted_and_counted(repeats, pairs, tmp_path):
    path = write_fastq(tmp_path / "r.fq", flat(pair[:1 + number % 2] for number, pair in enumerate(pairs * 5)))
    plain, marked = repeats.mem("-p", reads=[path]), repeats.mem("-p", "--markdup", reads=[path])
    before, after = (sorted((r.name, r.flag & ~0x400, r.position) for r in sam) for sam in (plain, marked))
    assert before == after and sum(record.flag & 0x400 > 0 for record in marked) > len(marked) / 2
    assert f"{sum(record.proper for record in plain.primaries)} in proper pairs" in plain.log


def test_the_hic_line_and_its_preset(reference, tmp_path):
    chr1, chr2 = reference["chr1"], reference["chr2"]
    pairs = [(Read("junction", chr2[500:540] + chr1[9000:9080]), Read("junction", chr1[30000:30100])),
             make_pair("near", chr1[1000:1300]), beside_anchor("weak", chr1, 5000, seedless(chr1[5000:5100]), "+")]
    sam = reference.mem("-5SP", "--no-reseed", reads=write_pairs(tmp_path, pairs))
    assert sam.lines == reference.pair(pairs, "--preset", "hic", "--no-reseed").lines
    assert (sam[0].contig, sam[0].primary, sam[1].contig, sam[1].supplementary) == ("chr2", True, "chr1", True)
    assert sam[-1].unmapped and not any(record.proper for record in sam) and "insert size" not in sam.log
    usual = reference.mem("--no-reseed", reads=write_pairs(tmp_path, pairs))
    assert usual[0].contig == "chr1" and usual[-1].proper and usual.named("near")[0].proper
    for option, rescued, proper in (("-S", False, True), ("-P", True, False)):
        sam = reference.mem(option, "--no-reseed", reads=write_pairs(tmp_path, pairs))
        assert (not sam[-1].unmapped, sam.named("near")[0].proper) == (rescued, proper)


@pytest.mark.slow
def test_real_hic_reads_beside_bwa_mem(tmp_path):
    folder = shared("data/hic")
    reference = Reference.build(tmp_path, read_fasta(folder / "ref.fa.gz"))
    tool("bwa", "index", reference.path)
    reads = folder / "r1.fq.gz", folder / "r2.fq.gz"
    (tmp_path / "ours.sam").write_text(reference.align("pair", "--preset", "hic", *reads).text)
    (tmp_path / "bwa.sam").write_text(tool("bwa", "mem", "-5SP", reference.path, *reads))
    line = tool(sys.executable, ROOT / "scripts/concord.py", tmp_path / "bwa.sam", tmp_path / "ours.sam")
    figures = {key: [*map(float, value.split("/"))] for key, value in (field.split("=") for field in line.split())}
    assert figures["agree%"][0] >= 99 and figures["mapped%"][0] >= figures["mapped%"][1], line


@pytest.mark.parametrize("options", [
    "-k 15", "-A 2", "-B 2", "-O 3", "-E 3", "-L 0,9", "-U 0", "-T 50", "-M", "-Y",
])
def test_shared_options_mean_what_they_do_for_pair(repeats, pairs, tmp_path, options):
    sam = repeats.mem(*options.split(), reads=write_pairs(tmp_path, pairs))
    assert sam.lines == repeats.pair(pairs, "--no-trim", *options.split()).lines


def test_options_that_cannot_matter_change_nothing(repeats, pairs, tmp_path):
    options = "-K 1 -q -1 -w 100 -d 100 -r 1.50 -y 20 -c 500 -D .5 -W 0 -m 50 -O 6,6 -E 1,1 -h 5,200"
    sam = repeats.mem(*options.split(), reads=write_pairs(tmp_path, pairs))
    assert sam.lines == repeats.pair(pairs, "--no-trim").lines


def test_options_of_bwas_own_search_draw_one_note(repeats, pairs, tmp_path):
    options = [word for letter in "wdrycDWmsGNXQ" for word in (f"-{letter}", 7)]
    sam = repeats.mem(*options, "-h", "5,9", reads=write_pairs(tmp_path, pairs))
    assert sam.lines == repeats.pair(pairs, "--no-trim").lines
    assert re.findall("note: .*", sam.log) == [
        "note: options that tune bwa's own search have no effect: -w -d -r -y -c -D -W -m -s -G -N -X -Q"]


@pytest.mark.parametrize("options, scores", [("-O 6,4", (141, 140)), ("-E 3,1", (135, 138)),
                                             ("-O 2,9 -E 1,2", (145, 132)), ("-A 2 -O 3,5", (291, 283))])
def test_deletions_and_insertions_have_their_own_costs(reference, tmp_path, options, scores):
    bases = reference["chr1"]
    reads = [bases[1000:1075] + bases[1078:1153], bases[2000:2075] + "CCC" + bases[2075:2147]]
    reads = [Read(f"r{number}", read) for number, read in enumerate(reads + [*map(reverse_complement, reads)])]
    sam = reference.mem(*options.split(), reads=[write_fastq(tmp_path / "r.fq", reads)])
    assert [(r.count("D"), r.count("I"), r.tags["AS"]) for r in sam] == [(3, 0, scores[0]), (0, 3, scores[1])] * 2


@pytest.mark.parametrize("penalty", [401, 1000, 9999, 100000, 2**31 - 1])
def test_a_huge_clip_penalty_forbids_clipping_and_loses_no_read(reference, penalty):
    bases = reference["chr1"]
    reads = [Read("poor_end", bases[1000:1094] + unlike(bases[1094:1100])),
             Read("adapter", reverse_complement(bases[2000:2110] + ADAPTER[:40])),
             Read("late_deletion", bases[3000:3130] + bases[3140:3160]),
             Read("long_tail", bases[4000:4550] + random_dna(450, 5)),
             Read("overhang", bases[-120:] + random_dna(30, 6))]
    sam = reference.single(reads, "-L", penalty)
    assert [record.start for record in sam.primaries] == [1000, 2000, 3000, 4000, len(bases) - 120]
    assert all(record.count("S") == 0 for record in sam if penalty >= 1000 or record.name != "long_tail")
    assert sam[0].mapq == sam[2].mapq == 60 and sam[2].count("D") == 10
    one_end = reference.single([Read("a", unlike(bases[990:1000]) + reads[0].bases)], "-L", f"5,{penalty}")
    assert one_end[0].cigar.startswith("10S") and one_end[0].count("S") == 10


@pytest.mark.parametrize("options", [
    *(f"-{letter} ref.fa" for letter in "wdrycDWmsGNXQ"), "-z 7", "-x pacbio", "-V", "-u", "-O 6,7,8", "-E 2,0", "-h x",
    "-I 300,x", "-I 30000", "-I 300,30,100,200", "-v x", "-a --report unique",
])
def test_other_options_are_refused_by_name(options):
    message = run("mem", *options.split(), "ref.fa", "r.fq", status=2).stderr
    assert options[:2] in message and message.count("\n") == 1


def test_the_manual_and_the_help_cover_every_option_of_bwa():
    if not shutil.which("bwa"):
        pytest.skip("bwa is not installed")
    options = re.findall(r"(?m)^ +(-\w) ", subprocess.run(["bwa", "mem"], capture_output=True, text=True).stderr)
    manual, help_text = (ROOT / "docs/bwa-mem.md").read_text(), run("mem", "--help").stdout
    assert len(options) > 30
    assert [option for option in options if f"`{option}" not in manual or f" {option}" not in help_text] == []


def test_listing_hits(make_reference, tmp_path):
    unit = random_dna(100, 1)
    reference = make_reference({f"c{i}": random_dna(50, i + 2) + unit for i in range(30)})
    reads = [write_fastq(tmp_path / "r.fq", [Read("a", unit)])]
    listed = [reference.mem("-h", limit, reads=reads)[0].tags.get("XA", "").count(";") for limit in (5, 28, 29)]
    assert listed == [0, 0, 29]
    assert [record.secondary for record in reference.mem("-a", reads=reads)] == [False] + [True] * 29


@pytest.mark.parametrize("position", [3, 70, 140])
def test_listing_poorer_hits_of_a_read_whose_mate_is_unique(make_reference, tmp_path, position):
    unit, flank = random_dna(150, 1), random_dna(400, 2)
    copies = {f"c{i}": random_dna(500, i + 3) + substitute(unit, position) + random_dna(500, i + 40) for i in range(29)}
    reference = make_reference({"home": unit + flank, **copies})
    reads = [write_fastq(tmp_path / f"r{mate}.fq", [Read("a", bases)])
             for mate, bases in enumerate((unit, reverse_complement(flank[100:250])))]
    assert [reference.mem("-h", limit, reads=reads)[0].tags.get("XA", "").count(";") for limit in (28, 29)] == [0, 29]


@pytest.mark.parametrize("mates", [1, 2])
@pytest.mark.parametrize("options", ["-h 0", "-h 30", "-h 500", "-a"])
def test_listing_more_or_fewer_hits_moves_no_read(repeats, tmp_path, options, mates):
    reads = write_pairs(tmp_path, mixed_pairs(repeats.contigs, 400, (50, 76, 125), seed=5))[:mates]
    usual, other = ([(r.name, r.flag, r.place, r.cigar, r.mapq, r.tlen, r.tags.get("AS"), r.tags.get("XS"))
                     for r in repeats.mem(*words, reads=reads) if not r.secondary] for words in ((), options.split()))
    assert other == usual


def test_all_hits_are_those_with_half_the_best_score_of_a_read_in_no_proper_pair(make_reference, tmp_path):
    unit, flank, far = random_dna(120, 1), random_dna(400, 2), random_dna(200, 3)
    copies = {"same": unit, "close": substitute(unit, 40, 80), "part": unit[:70] + unlike(unit[70:]),
              "poor": unit[:50] + unlike(unit[50:])}
    reference = make_reference({"home": unit + flank, "far": far, **copies})
    pairs = [(Read("proper", unit), Read("proper", reverse_complement(flank[100:220]))),
             (Read("apart", unit), Read("apart", far[:120])), (Read("split", unit + far[:60]), Read("split", "N"))]
    sam = reference.mem("-a", "-I", 340, reads=write_pairs(tmp_path, pairs))
    check_sam(sam, reference.contigs, flat(pairs))
    assert [(record.contig, record.proper) for record in sam.named("proper")] == [("home", True)] * 2
    for name in ("apart", "split"):
        hits = {record.contig: record.tags["AS"] for record in sam.named(name) if record.first}
        assert hits == {"home": 120, "same": 120, "close": 110, "part": 70, **({"far": 60} if name == "split" else {})}
    assert [record.contig for record in sam if record.supplementary] == ["far"]
    assert not any("XA" in record.tags for record in sam)


def test_all_hits_go_with_the_5_prime_part_as_primary(reference, tmp_path):
    path = write_fastq(tmp_path / "r.fq", [Read("a", reference["chr2"][500:545] + reference["chr1"][9000:9080])])
    assert [(r.contig, r.flag) for r in reference.mem("-a", "-5", reads=[path])] == [("chr2", 0), ("chr1", 0x800)]


def test_alt_contigs_can_be_ignored(make_reference, tmp_path):
    bases = random_dna(500, 1)
    reference = make_reference({"chr1": bases, "alt": bases[100:400]})
    reference.path.with_suffix(".fa.64.alt").write_text("alt\n")
    reads = [write_fastq(tmp_path / "r.fq", [Read("a", bases[200:300])])]
    aware, ignoring = reference.mem(reads=reads), reference.mem("-j", reads=reads)
    assert (aware[0].mapq, ignoring[0].mapq) == (60, 0) and "read 1 ALT contigs" in aware.log
    assert "AH:*" in aware.text and "AH:*" not in ignoring.text


@pytest.mark.parametrize("value, bounds", [("300", (180, 420)), ("300,10", (260, 340)), ("300,10,500,290", (290, 500))])
def test_a_given_insert_size(reference, tmp_path, value, bounds):
    sizes = (bounds[0] - 1, *bounds, bounds[1] + 1)
    pairs = [make_pair(f"p{size}", reference["chr1"][:size]) for size in sizes]
    sam = reference.mem("-I", value, reads=write_pairs(tmp_path, pairs))
    assert [first.proper for first, _ in sam.pairs] == [False, True, True, False]


def test_verbosity_and_the_output_file(reference, tmp_path):
    reads = [write_fastq(tmp_path / "r.fq", [Read("a", "N" * 50)]), "ignored"]
    logs = [reference.mem("-p", "-v", level, "-f", tmp_path / "out.sam", reads=reads).log for level in (1, 2)]
    assert logs[0] == "" and re.fullmatch("aligner: warning: .*\n", logs[1])
    assert (tmp_path / "out.sam").read_text().startswith("@HD")
    assert fails("mem", "-v", 1, reference.path, tmp_path / "absent").startswith("aligner: error: cannot open")


def test_an_index_of_bwa_gets_the_command_that_builds_ours(reference, tmp_path):
    shutil.copy(reference.path, tmp_path / "ref.fa")
    write_fastq(tmp_path / "r.fq", [])
    for prefix, command in (("ref.fa", "index ref.fa"), ("genome", "index REFERENCE.fa -o genome.alx")):
        (tmp_path / f"{prefix}.bwt").touch()
        assert fails("mem", prefix, "r.fq", cwd=tmp_path).endswith(f"aligner {command}\n")
        run(*command.replace("REFERENCE", "ref").split(), "--device", "cpu", cwd=tmp_path)
        run("mem", prefix, "r.fq", "--device", "cpu", cwd=tmp_path)


@pytest.mark.slow
def test_picard_merges_the_warp_line_with_its_unaligned_bam(reference, tmp_path):
    pairs = [tuple(read._replace(name=f"p{number:03}") for read in pair)
             for number, pair in enumerate(sample_pairs(reference.contigs, 100, 1))]
    shutil.copy(reference.path, tmp_path / "ref.fa")
    tool("samtools", "dict", "ref.fa", "-o", "ref.dict", cwd=tmp_path)
    tool("samtools", "import", "-r", GROUP.replace(r"\t", "\t"), *write_pairs(tmp_path, pairs),
         "-o", tmp_path / "u.bam")
    sam = reference.mem(*"-K 100000000 -p -v 3 -t 16 -Y".split(), reads=("/dev/stdin", "-"),
                        input=fastq_text(flat(pairs)))
    check_sam(sam, reference.contigs, flat(pairs))
    (tmp_path / "a.sam").write_text(sam.text)
    tool("PicardCommandLine", "MergeBamAlignment", "ALIGNED=a.sam", "UNMAPPED=u.bam", "R=ref.fa", "O=m.sam",
         "SO=unsorted", cwd=tmp_path)
    merged = parse_sam((tmp_path / "m.sam").read_text())
    assert [(r.name, r.place, r.tags["RG"]) for r in merged] == [(r.name, r.place, "lane1") for r in sam]
