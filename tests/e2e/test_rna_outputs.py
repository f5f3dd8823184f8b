"""What RNA-seq's next tools read: each output against the run's own records, and every finishing step with introns."""
import gzip
import json
import re
import shutil
from collections import Counter, defaultdict
from itertools import groupby

import pytest

from harness import (ROOT, fails, parse_sam, random_dna, read_fastq, reverse_complement, run, sample_pairs, tool,
                     write_fasta, write_pairs)
from harness.genes import Library, read_gtf, stretches

pytestmark = pytest.mark.xdist_group("rna_outputs")

MOTIFS = ["", "GTAG", "CTAC", "GCAG", "CTGC", "ATAC", "GTAT"]
GROUP = r"@RG\tID:a\tSM:a\tPL:ILLUMINA"
TABLES = ("--gene-counts", "counts", "--junctions", "junctions", "--stats", "s.json")


@pytest.fixture(scope="module")
def library(tmp_path_factory):
    """With some chimeras: the mates of two fragments, and reads that are half of each."""
    made = Library.simulate(tmp_path_factory.mktemp("rna"), 2500)
    pairs = list(zip(*map(read_fastq, made.files)))
    for number in range(2400, 2500):
        (one, two), (three, four) = pairs[number], pairs[number - 100]
        pairs[number] = ((one, four._replace(name=one.name)) if number % 2
                         else (one._replace(bases=one.bases[:40] + three.bases[40:]), two))
    write_pairs(made.genes.parent, pairs)
    return made


class Outputs:
    """A folder that has one run's files."""

    def __init__(self, folder):
        self.folder = folder

    def view(self, name="s.bam", *options):
        return parse_sam(tool("samtools", "view", *options, name, cwd=self.folder))

    def table(self, name):
        return [line.split("\t") for line in (self.folder / name).read_text().splitlines()]

    @property
    def stats(self):
        return json.loads((self.folder / "s.json").read_text())

    @property
    def tables(self):
        return self.table("counts"), self.table("junctions"), self.stats["rna"], self.stats["insert_size"]


def align(library, folder, *options, **keywords):
    folder.mkdir(exist_ok=True)
    library.run("--genes", library.genes, "-R", GROUP, "-o", "s.bam", "--transcriptome", "t.bam", *TABLES, *options,
                cwd=folder, **keywords)
    return Outputs(folder)


@pytest.fixture(scope="module")
def usual(library, tmp_path_factory):
    return align(library, tmp_path_factory.mktemp("usual"))


@pytest.fixture(scope="module")
def marked(library, tmp_path_factory):
    return align(library, tmp_path_factory.mktemp("marked"), "--markdup")


def fragments(sam):
    """Each one's mapped records, and whether it has just one place."""
    for _, records in groupby(sam, lambda record: record.name):
        mapped = [record for record in records if not record.unmapped]
        yield mapped, all(record.tags["NH"] == 1 for record in mapped)


def introns_of(record):
    return [(record.contig, *intron) for intron in stretches(record.start, record.cigar, "N")]


def motif_of(library, contig, start, end):
    bases = library.reference[contig][start:start + 2] + library.reference[contig][end - 2:end]
    return MOTIFS.index(bases) if bases in MOTIFS else 0


def strands_of(library):
    """{intron: strand}, for the annotated ones."""
    return {intron: transcript.strand for transcript in read_gtf(library.genes) for intron in transcript.introns}


def strand_of(library, annotated, intron):
    motif = motif_of(library, *intron)
    return annotated.get(intron) or ("-+"[motif % 2] if motif else None)


def test_nh_and_hi_number_a_reads_places(usual):
    counts = Counter()
    for _, records in groupby(usual.view(), lambda record: (record.name, record.second)):
        places = [record for record in records if not record.supplementary and not record.unmapped]
        assert [(record.tags["NH"], record.tags["HI"], record.secondary) for record in places] == [
            (len(places), number + 1, number > 0) for number in range(len(places))]
        counts[min(len(places), 2)] += 1
    assert counts[0] > 10 and counts[1] > 1000 and counts[2] > 10


def test_max_hits_limits_the_places(library, usual, tmp_path):
    whole, limited = ([record.tags.get("NH", 0) for record in outputs.view().primaries]
                      for outputs in (usual, align(library, tmp_path, "--max-hits", 2)))
    assert max(whole) > 2 and limited == [min(count, 2) for count in whole]


def test_xs_is_the_strand_of_the_introns(library, usual):
    annotated, seen = strands_of(library), Counter()
    for record in usual.view():
        strands = {strand_of(library, annotated, intron) for intron in introns_of(record)} - {None}
        assert record.tags.get("XS") == (strands.pop() if len(strands) == 1 else None), record
        seen[record.tags.get("XS")] += 1
    assert min(seen["+"], seen["-"]) > 50


def test_unique_reads_can_have_mapq_255(library, usual, tmp_path):
    changed = align(library, tmp_path, "--unique-mapq-255").view()
    assert [record.mapq for record in changed] == [255 if record.tags.get("NH") == 1 else record.mapq
                                                   for record in usual.view()]
    assert all(one.tags.get("MQ", 0) == other.mapq for one, other in changed.pairs)


@pytest.mark.parametrize("command", ("pair", "single"))
def test_gene_counts_are_those_of_featurecounts(library, usual, tmp_path, command):
    ours = usual if command == "pair" else align(library, tmp_path, command=command, files=library.files[:1])
    counts = ours.table("counts")
    tool("featureCounts", "-a", library.genes, "-o", tmp_path / "theirs", "-s", "0,1,2",
         *("-p", "--countReadPairs") * (command == "pair"), *[ours.folder / "s.bam"] * 3)
    assert counts[4:] == [[row[0], *row[6:]] for row in Outputs(tmp_path).table("theirs")[2:]]
    summary = {row[0]: row[1:] for row in Outputs(tmp_path).table("theirs.summary")}
    assert counts[3][1:] == summary["Unassigned_Ambiguity"]
    assert [row[0] for row in counts[:4]] == ["N_unmapped", "N_multimapping", "N_noFeature", "N_ambiguous"]
    assert all(int(row[1]) > 0 for row in counts[:4])
    assert [sum(int(row[column]) for row in counts) for column in (1, 2, 3)] == [2500] * 3


def test_the_junction_table_counts_the_records(library, usual):
    annotated, counts, overhangs = strands_of(library), Counter(), Counter()
    for records, is_unique in fragments(usual.view()):
        counts.update({(intron, is_unique) for record in records for intron in introns_of(record)})
        for record in records:
            exons = [sum(map(int, re.findall(r"(\d+)M", part))) for part in record.cigar.split("N")]
            for intron, beside in zip(introns_of(record), zip(exons, exons[1:])):
                overhangs[intron] = max(overhangs[intron], min(beside))
    expected = [[intron[0], intron[1] + 1, intron[2], [None, "+", "-"].index(strand_of(library, annotated, intron)),
                 motif_of(library, *intron), int(intron in annotated), counts[intron, True], counts[intron, False],
                 overhangs[intron]] for intron in sorted(overhangs)]
    assert usual.table("junctions") == [list(map(str, row)) for row in expected]
    assert {row[5] for row in expected} == {0, 1} and any(row[7] for row in expected)


def test_the_statistics_count_the_records(library, usual):
    regions = {}
    for name in ("intronic", "exonic"):
        for transcript in read_gtf(library.genes):
            spans = transcript.exons if name == "exonic" else [(transcript.exons[0][0], transcript.exons[-1][1])]
            for start, end in spans:
                regions.setdefault(transcript.contig, ["intergenic"] * 300_000)[start:end] = [name] * (end - start)
    kinds, bases = Counter(), Counter()
    for records, is_unique in fragments(usual.view()):
        kinds["unmapped" if not records else "unique" if is_unique else "multiple"] += 1
        for record in (record for record in records if is_unique and record.primary):
            for start, end in stretches(record.start, record.cigar, "M"):
                bases.update(regions[record.contig][start:end] if record.contig in regions
                             else {"intergenic": end - start})
    rna, junctions = usual.stats["rna"], usual.table("junctions")
    assert {kind: rna[kind] for kind in kinds} == kinds
    assert {name: rna[name] for name in bases} == pytest.approx(
        {name: count / sum(bases.values()) for name, count in bases.items()}, abs=1e-5)
    splices = Counter()
    for row in junctions:
        kind = ("other", "gt_ag", "gc_ag", "at_ac")[(int(row[4]) + 1) // 2]
        splices.update(dict.fromkeys(["total", kind] + ["annotated"] * int(row[5]), int(row[6])))
    assert +Counter(rna["splices"]) == +splices
    assert rna["junctions"] == sum(row[6] != "0" for row in junctions) > rna["annotated_junctions"] > 50
    assert 200 < usual.stats["insert_size"]["median"] < 250
    page = (ROOT / "docs/statistics.md").read_text()
    assert [key for key in (*rna, *rna["splices"]) if f"`{key}`" not in page] == []
    plot = json.loads((usual.folder / "s.splices_mqc.json").read_text())
    assert plot["data"]["s"]["GT-AG"] == splices["gt_ag"]


@pytest.mark.parametrize("swapped, name", [(0, "reverse"), (10, "forward"), (5, "unstranded"), (3, "mixed")])
@pytest.mark.parametrize("has_genes", (True, False))
def test_the_strandedness_is_inferred(library, tmp_path, swapped, name, has_genes):
    pairs = [pair for pair in zip(*map(read_fastq, library.files)) if pair[0].name.count("N") > 1][:400]
    files = write_pairs(tmp_path, [pair[::-1] if number % 10 < swapped else pair for number, pair in enumerate(pairs)])
    log = library.run(*("--genes", library.genes) * has_genes, "--one-pass", "--stats", "s.json", files=files,
                      cwd=tmp_path).stderr
    stats = Outputs(tmp_path).stats
    assert (stats["rna"]["strandedness"], stats["rna"]["exonic"] is not None) == (name, has_genes)
    assert f"strandedness: {name} " in log
    assert ["neither stranded" in warning for warning in stats["warnings"]] == [True] * (name == "mixed")


@pytest.mark.parametrize("copies, warning", [(1, "bases lie between genes"), (2, "have several places")])
def test_genomic_dna_and_repeated_rna_are_warned_of(make_reference, tmp_path, copies, warning):
    bases = random_dna(3000, 1)
    (tmp_path / "g.gtf").write_text('chr0\t.\texon\t1\t200\t.\t+\t.\tgene_id "g";\n')
    reference = make_reference({f"chr{number}": bases for number in range(copies)})
    sam = reference.align("pair", *write_pairs(tmp_path, sample_pairs({"chr0": bases}, 150, 1)), "--preset", "rna",
                          "--genes", tmp_path / "g.gtf")
    assert [warning in line for line in sam.log.splitlines() if "warning" in line] == [True]


def transcript_bases(library):
    joined = {transcript.name: ("".join(library.reference[transcript.contig][start:end]
                                        for start, end in transcript.exons), transcript.strand)
              for transcript in read_gtf(library.genes)}
    return {name: bases if strand == "+" else reverse_complement(bases) for name, (bases, strand) in joined.items()}


def test_a_fragment_is_on_each_transcript_that_has_its_bases(library, usual):
    transcripts, sam = transcript_bases(library), usual.view("t.bam", "-h", "--no-PG")
    assert sam.header[1:-1] == [f"@SQ\tSN:{name}\tLN:{len(bases)}" for name, bases in transcripts.items()]
    found = defaultdict(set)
    for one, two in zip(sam[::2], sam[1::2]):
        assert (one.name, one.contig, one.first, two.second, one.reverse) == (
            two.name, two.contig, True, True, not two.reverse)
        assert (one.mate_position, one.tlen, one.secondary) == (two.position, -two.tlen, one.name in found)
        for record in (one, two):
            assert record.cigar == f"{len(record.bases)}M" and record.end <= len(transcripts[record.contig])
            assert sum(a != b for a, b in zip(record.bases, transcripts[record.contig][record.start:])) < 20
        found[one.name].add(one.contig)
    expected = [(one.name, name) for one, two in zip(*map(read_fastq, library.files))
                if int(one.name.split(":")[1]) < 500 for name, bases in transcripts.items()
                if 0 <= bases.find(two.bases) <= bases.find(reverse_complement(one.bases))]
    assert len(expected) > 500 and sum(name in found[read] for read, name in expected) > 0.97 * len(expected)


@pytest.mark.slow
def test_salmon_and_rsem_take_the_transcript_alignments(library, usual, tmp_path):
    fragment_count = len({record.name for record in usual.view("t.bam")})
    fasta = write_fasta(tmp_path / "transcripts.fa", transcript_bases(library))
    assert "The input file is valid!" in tool("rsem-sam-validator", usual.folder / "t.bam")
    tool("salmon", "--no-version-check", "quant", "-p", 2, "-t", fasta, "-l", "A", "-a", usual.folder / "t.bam", "-o",
         tmp_path)
    assert sum(float(row[4]) for row in Outputs(tmp_path).table("quant.sf")[1:]) == pytest.approx(fragment_count, 0.01)


def test_threads_batches_and_pipes_change_nothing(library, usual, tmp_path):
    text = "".join(f"@{read.name}\n{read.bases}\n+\n{read.qualities}\n"
                   for pair in zip(*map(read_fastq, library.files)) for read in pair)
    other = align(library, tmp_path, "-t", 3, "--batch-size", 97, "--interleaved", files=["-"],
                  input=gzip.compress(text.encode()), text=False)
    assert (other.view().lines, other.view("t.bam").lines) == (usual.view().lines, usual.view("t.bam").lines)
    assert other.tables == usual.tables and not list(tmp_path.glob("aligner-*"))


def merge(library, folder, *arguments):
    run("merge", "-x", library.reference.path, "--device", "cpu", "--genes", library.genes, *TABLES, "-o", "s.bam",
        *arguments, cwd=folder)
    return Outputs(folder)


def test_merged_shards_are_the_whole_run(library, marked, tmp_path):
    shards = [align(library, tmp_path / str(number), "--shard", f"{number}/2") for number in (1, 2)]
    merged = merge(library, tmp_path, "--markdup", "2/s.bam", "1/s.bam")
    assert (merged.view().lines, merged.tables) == (marked.view().lines, marked.tables)
    assert merged.stats["coverage"] == marked.stats["coverage"]
    assert shards[0].view("t.bam").lines + shards[1].view("t.bam").lines == marked.view("t.bam").lines
    library.run("-R", GROUP, "--shard", "2/2", "-o", tmp_path / "bare.bam")
    assert "options" in fails("merge", "-x", library.reference.path, "1/s.bam", "bare.bam", "-o", "x.bam", cwd=tmp_path)


def without_tag_order(sam):
    return [(record.line.split("\t")[:11], record.tags) for record in sam]


def test_cram_holds_the_records_and_merges_again(library, marked, tmp_path):
    cram = align(library, tmp_path / "cram", "--markdup", "-o", "s.cram")
    assert without_tag_order(cram.view("s.cram", "-T", library.reference.path)) == without_tag_order(marked.view())
    merged = merge(library, tmp_path, "--markdup", "cram/s.cram")
    assert (without_tag_order(merged.view()), merged.tables) == (without_tag_order(marked.view()), marked.tables)


def test_the_sort_and_its_index_keep_spliced_reads(library, usual, marked, tmp_path):
    spilled = align(library, tmp_path, "--markdup", "--sort-memory", "1M", "-t", 3)
    sam = spilled.view()
    assert (sam.lines, spilled.stats["coverage"]) == (marked.view().lines, marked.stats["coverage"])
    assert marked.tables == usual.tables
    assert sorted(marked.view("s.bam", "--remove-flags", "DUP").lines) == sorted(usual.view().lines)
    contig, _, end = max((intron for record in sam for intron in introns_of(record)), key=lambda at: at[2] - at[1])
    found = parse_sam(tool("samtools", "view", "s.bam", f"{contig}:{end + 1}-{end + 1}", cwd=tmp_path))
    assert found.lines == [record.line for record in sam
                           if record.contig == contig and record.start <= end < max(record.end, record.start + 1)]


def test_coverage_leaves_introns_out(marked):
    depths = Counter()
    for _, records in groupby(sorted(marked.view("s.bam", "-F", "0x704"), key=lambda record: record.name),
                              lambda record: record.name):
        depths.update({(record.contig, at, record.proper and record.primary or record.flag) for record in records
                       for start, end in stretches(record.start, record.cigar, "M") for at in range(start, end)})
    assert marked.stats["coverage"]["counted_bases"] == sum(depths.values())


def test_duplicates_share_their_ends_beyond_introns_and_their_umi(library, tmp_path):
    pairs = [pair for pair in zip(*map(read_fastq, library.files)) if all(
        re.fullmatch(r"[2-5]\dM\d+N\d\dM", path) for path in pair[0].name.split(":")[4::2])][:20]
    copies = [tuple(read._replace(name=f"{copy}.{number}:{umi}", bases=read.bases[:length], qualities=None)
                    for read in pair) for number, pair in enumerate(pairs)
              for copy, umi, length in (("whole", "AAAAAA", 75), ("short", "AAAAAA", 45), ("other", "CCCCCC", 75))]
    files = write_pairs(tmp_path, copies)
    for options, kept in (((), 1), (("--umi", "name"), 2)):
        sam = align(library, tmp_path, "--markdup", *options, files=files).view("s.bam", "-f", "64", "-F", "0xd00")
        counts = Counter(re.split("[.:]", record.name)[1] for record in sam)
        assert (len(pairs), list(counts.values())) == (20, [kept] * 20)


@pytest.mark.slow
def test_picard_finds_no_fault(library, marked):
    tool("samtools", "faidx", library.reference.path)
    assert "No errors found" in tool("PicardCommandLine", "ValidateSamFile", f"I={marked.folder}/s.bam",
                                     f"R={library.reference.path}", "INDEX_VALIDATION_STRINGENCY=EXHAUSTIVE")


def test_each_sample_of_a_sheet_learns_and_counts_alone(library, usual, tmp_path):
    (tmp_path / "few").mkdir()
    few = write_pairs(tmp_path / "few", list(zip(*map(read_fastq, library.files)))[:300])
    alone = align(library, tmp_path / "few", files=few)
    (tmp_path / "sheet.csv").write_text("sample,fastq_1,fastq_2\nx,{},{}\ny,{},{}\n".format(*library.files, *few))
    names = [word if word.startswith("-") else "{sample}/" + word
             for word in (*TABLES, "-o", "s.bam", "--transcriptome", "t.bam")]
    library.run("--genes", library.genes, *names, files=["--sample-sheet", "sheet.csv"], cwd=tmp_path)
    for name, expected in (("x", usual), ("y", alone)):
        sample = Outputs(tmp_path / name)
        assert (sample.tables, sample.view("t.bam").lines) == (expected.tables, expected.view("t.bam").lines)
        assert sample.view("s.bam", "-x", "RG").lines == expected.view("s.bam", "-x", "RG").lines
    assert "exonic" in Outputs(tmp_path).table("all_samples.tsv")[0]


@pytest.mark.parametrize("option", ("--gene-counts", "--junctions", "--transcriptome"))
def test_an_output_replaces_only_its_own_kind(library, usual, tmp_path, option):
    genes = shutil.copy(library.genes, tmp_path / "genes.gtf")
    own = {"--gene-counts": "counts", "--junctions": "junctions", "--transcriptome": "t.bam"}[option]
    shutil.copy(usual.folder / own, tmp_path / own)
    shutil.copy(library.genes, tmp_path / "precious")
    for name, status in ((own, 0), ("genes.gtf", 1), ("precious", 1)):
        library.run("--genes", genes, option, name, command="single", files=["/dev/null"], status=status, cwd=tmp_path)
    assert genes.read_text() == (tmp_path / "precious").read_text() == library.genes.read_text()


@pytest.mark.parametrize("words, message", [
    ("--genes g.gtf", "--genes needs --preset rna"), ("--junctions j", "--junctions needs --preset rna"),
    ("--preset rna --gene-counts c", "--gene-counts needs --genes"),
    ("--preset rna --transcriptome t.bam", "--transcriptome needs --genes"),
    ("--preset rna --report random", "can't go with --report"), ("--preset rna --max-hits 1", "at least 2"),
])
def test_an_option_names_what_it_needs(reference, words, message):
    assert message in fails("single", "-x", reference.path, "/dev/null", *words.split())
