"""--genes takes one annotation in every source's dialect and however it was saved, and names what is wrong with one."""
import gzip
import random
import re

import pytest

from harness import Read, fails, parse_sam, random_dna, reverse_complement, run, substitute, tool, write_fastq

# Each transcript's gene, contig, strand and exons, which count from 1 as the files do.
TRANSCRIPTS = {"T1": ("G1", "chr1", "+", [(101, 300), (1001, 1100), (2001, 2300)]),
               "T2": ("G1", "chr1", "+", [(101, 300), (2001, 2200)]),
               "T3": ("G2", "chr2", "-", [(501, 700), (1501, 1700)])}
COUNTS = [["G1", "2", "2", "0"], ["G2", "1", "0", "1"]]
JUNCTIONS = [["chr1", "301", "1000", "1", "1"], ["chr1", "301", "2000", "1", "1"], ["chr2", "701", "1500", "2", "1"]]


def annotation(opening, **attributes):
    """Has a line for each kind of feature that is given its attributes, which may name {gene} and {name}."""
    lines = [opening]
    for name, (gene, contig, strand, exons) in TRANSCRIPTS.items():
        for kind, text in attributes.items():
            for start, end in exons if kind in ("exon", "CDS") else [(exons[0][0], exons[-1][1])]:
                lines.append(f"{contig}\tsource\t{kind}\t{start}\t{end}\t.\t{strand}\t.\t"
                             f"{text.format(gene=gene, name=name)}\n")
    return "".join(lines)


PLAIN = 'gene_id "{gene}"; transcript_id "{name}";'
GTF = annotation("", exon=PLAIN)
GFF3 = annotation("##gff-version 3\n", gene="ID={gene}", mRNA="ID={name};Parent={gene}", exon="Parent={name}")
DIALECTS = {
    "GENCODE GTF": annotation("##description: evidence-based\n", gene='gene_id "{gene}"; level 2;', transcript=PLAIN,
                              exon=PLAIN + ' exon_number 1; tag "basic"; tag "CCDS";', CDS=PLAIN),
    "Ensembl GTF": annotation("#!genome-build GRCh38\n", exon='gene_id "{gene}"; gene_version "5"; '
                                                              'transcript_id "{name}"; transcript_version "2";'),
    "RefSeq GTF": annotation("#gtf-version 2.2\n", gene='gene_id "{gene}"; transcript_id ""; gbkey "Gene"; ',
                             exon='note "a; gene_id b = c"; orig_transcript_id "X"; ' + PLAIN + " ") + "###\n",
    "UCSC GTF": annotation('browser position chr1:1-9\ntrack name="genes"\n', start_codon=PLAIN, exon=PLAIN + " "),
    "GTF without quotes": annotation("", exon="transcript_id {name}; gene_id {gene}"),
    "GENCODE GFF3": annotation("##gff-version 3\n##sequence-region chr1 1 3000\n", gene="ID={gene};gene_id={gene}",
                               transcript="ID={name};Parent={gene};gene_id={gene}",
                               exon="ID=exon:{name}:1;Parent={name};gene_id={gene};tag=basic,CCDS"),
    "Ensembl GFF3": annotation("##gff-version 3\n", biological_region="external_name=rank %3D 1",
                               ncRNA_gene="ID=gene:{gene}", lnc_RNA="ID=transcript:{name};Parent=gene:{gene}",
                               exon="Parent=transcript:{name};Name=E1", CDS="ID=CDS:P1;Parent=transcript:{name}"),
    "RefSeq GFF3": annotation("##gff-version 3\n", gene="ID=gene-{gene};Dbxref=GeneID:1,HGNC:HGNC:2",
                              primary_transcript="ID=rna-pre{name};Parent=gene-{gene}",
                              miRNA='ID=rna-{name};Parent=rna-pre{name};Note=5" end%3B more',
                              exon="ID=exon-{name}-1;Parent=rna-{name}") + "##FASTA\n>chr1\nACGT\n",
    "GFF3 with a shared exon": GFF3.replace("chr1\tsource\texon\t101\t300\t.\t+\t.\tParent=T2\n", "")
                                   .replace("101\t300\t.\t+\t.\tParent=T1", "101\t300\t.\t+\t.\tParent=T1,T%32"),
}
SAVED = {
    "gzip": lambda text: gzip.compress(text[:99].encode()) + gzip.compress(text[99:].encode()),
    "Windows": lambda text: text.replace("\n", "\r\n").encode("utf-8-sig"),
    "blanks and no last newline": lambda text: text.replace("\n", " \n\t\n\n").rstrip().encode(),
    "shuffled": lambda text: "".join(random.Random(1).sample(text.splitlines(True), text.count("\n"))).encode(),
    "twice": lambda text: (text + text).encode(),
}


@pytest.fixture(scope="module")
def genome(make_reference):
    reference = make_reference({"chr1": random_dna(3000, 1), "chr2": random_dna(2000, 2)})
    write_fastq(reference.path.with_name("reads.fq"), [
        Read(name, "".join(reference[contig][start - 1:end] for start, end in exons)[150:250])
        for name, (_, contig, _, exons) in TRANSCRIPTS.items()])
    return reference


def arguments(genome, folder, content):
    (folder / "genes").write_bytes(content if isinstance(content, bytes) else content.encode())
    return ("single", "-x", genome.path, genome.path.with_name("reads.fq"), "--device", "cpu", "--preset", "rna",
            "--one-pass", "--genes", folder / "genes", "-o", folder / "out.sam", "--gene-counts", folder / "counts",
            "--junctions", folder / "junctions", "--transcriptome", folder / "t.bam")


def check(genome, folder, content, prefix=""):
    """Returns the log. The transcripts' IDs have the prefix."""
    log = run(*arguments(genome, folder, content)).stderr
    counts, junctions = ([line.split("\t") for line in (folder / name).read_text().splitlines()]
                         for name in ("counts", "junctions"))
    assert (sorted(counts[4:]), [[*row[:4], row[5]] for row in junctions]) == (COUNTS, JUNCTIONS)
    assert [line.split("\t")[:4] for line in tool("samtools", "view", folder / "t.bam").splitlines()] == [
        [name, flag, prefix + name, "151"] for name, flag in (("T1", "0"), ("T2", "0"), ("T3", "16"))]
    assert "2 genes, 3 transcripts and 4 junctions" in log
    return log


@pytest.mark.parametrize("dialect", DIALECTS)
def test_each_source_is_read(genome, tmp_path, dialect):
    prefix = {"Ensembl GFF3": "transcript:", "RefSeq GFF3": "rna-"}.get(dialect, "")
    assert "warning" not in check(genome, tmp_path, DIALECTS[dialect], prefix)


@pytest.mark.parametrize("text", (GTF, GFF3), ids=("GTF", "GFF3"))
@pytest.mark.parametrize("way", SAVED)
def test_however_it_was_saved(genome, tmp_path, text, way):
    check(genome, tmp_path, SAVED[way](text))


def test_genes_on_a_contig_that_the_reference_lacks_are_left_out(genome, tmp_path):
    assert "lacks 1 contig" in check(genome, tmp_path, GTF + GTF.splitlines(True)[0].replace("chr1", "chr1_fix"))


def test_hg19s_second_mitochondrion_is_not_its_first_in_another_style(make_reference, genome, tmp_path):
    words = list(arguments(genome, tmp_path, GTF.replace("chr1", "chrM").replace("chr2", "chrMT")))
    words[2] = make_reference({"chrM": genome["chr1"]}).path
    assert "such as 'chrMT'; the genes there are left out" in run(*words).stderr
    assert (tmp_path / "counts").read_text().endswith("N_ambiguous\t0\t0\t0\nG1\t2\t2\t0\n")


def test_genes_that_have_only_cds_lines_are_warned_of(genome, tmp_path):
    log = run(*arguments(genome, tmp_path, GTF.replace("exon", "CDS", 5))).stderr
    assert "has 5 lines of CDS and only 2 of exons" in log


@pytest.mark.parametrize("option", ("--gene-counts", "--junctions"))
def test_a_table_is_not_named_as_gzip(genome, tmp_path, option):
    words = list(arguments(genome, tmp_path, GTF))
    words[words.index(option) + 1] = tmp_path / "table.gz"
    assert "table.gz would be plain text" in fails(*words)


def test_a_transcript_without_a_gene_is_its_own(genome, tmp_path):
    log = run(*arguments(genome, tmp_path, GTF.replace('gene_id "G2"', ""))).stderr
    assert "lacks the gene_id of 2 exons, first on line 6" in log
    assert (tmp_path / "counts").read_text().endswith("G1\t2\t2\t0\nT3\t1\t0\t1\n")


def test_a_transcript_at_two_places_is_one_gene_and_one_contig(genome, tmp_path):
    """As UCSC lists a gene that has copies. RSEM and Salmon need each name once."""
    log = run(*arguments(genome, tmp_path, GTF.replace("T3", "T2").replace("G2", "G1"))).stderr
    assert "1 gene, 3 transcripts and 4 junctions" in log
    assert (tmp_path / "counts").read_text().endswith("\nG1\t3\t2\t1\n")
    assert re.findall(r"SN:(\w+)\tLN:(\d+)", tool("samtools", "view", "-H", tmp_path / "t.bam")) == [
        ("T1", "600"), ("T2", "400")]


@pytest.mark.parametrize("reverse", (False, True))
def test_a_read_on_a_transcript_is_cut_at_its_indel_and_its_clip(genome, tmp_path, reverse):
    bases = reverse_complement(genome["chr2"][500:700] + genome["chr2"][1500:1700])
    read = substitute(bases[120:130], *range(10)) + bases[130:240] + bases[246:290]
    words = list(arguments(genome, tmp_path, GTF))
    words[3] = write_fastq(tmp_path / "reads.fq", [Read("r", reverse_complement(read) if reverse else read)])
    run(*words)
    (record,) = parse_sam(tool("samtools", "view", tmp_path / "t.bam"))
    assert (record.contig, record.start, record.reverse, record.cigar) == ("T3", 130, reverse, f"{len(record.bases)}M")
    assert record.bases == bases[130:record.end] and 237 < record.end < 243


def test_another_assemblys_introns_have_no_motifs(genome, tmp_path):
    text = "".join(f'chr1\t.\texon\t{start}\t{start + 40}\t.\t+\t.\tgene_id "G";\n' for start in range(1, 2900, 100))
    assert "is it for another assembly?" in run(*arguments(genome, tmp_path, text)).stderr


FAULTS = {
    "line 1: the reference has no contig '1', but has 'chr1'": GTF.replace("chr", ""),
    "line 6: the reference has no contig '2', but has 'chr2'": GTF.replace("chr2", "2"),
    "none of the contigs": GTF.replace("chr", "NC_00000"),
    "line 1: expected the nine columns": GTF.replace("\t", " "),
    "with tabs between, and found 6": "chr1\t100\t300\tT1\t0\t+\n",
    "line 2: columns 4 and 5": GTF.replace("1001", "1e+03"),
    "line 1: columns 4 and 5": GTF.replace("101", "0"),
    "line 2: the exon starts after its end": GTF.replace("1001\t1100", "1100\t1001"),
    "line 3: the exon ends at 3001, past the 3000 bases": GTF.replace("2300", "3001"),
    "line 1: column 7 is the strand": GTF.replace("+", "1"),
    "line 1: the exon has no gene_id or transcript_id": GTF.replace("_id", ""),
    "line 4: the exon has no Parent": GFF3.replace("Parent=T1", "ID=E1"),
    "line 7: a quote is never closed": GTF[:-4],
    "no line with 'exon'": GTF.replace("exon", "CDS"),
    "carriage return": GTF.replace("\n", "\r"),
    "is UTF-16 text": GTF.encode("utf-16"),
    "truncated": gzip.compress(GTF.encode())[:-9],
}


@pytest.mark.parametrize("message", FAULTS)
def test_a_fault_is_named_and_nothing_is_written(genome, tmp_path, message):
    assert message in fails(*arguments(genome, tmp_path, FAULTS[message])).split("error: ")[1]
    assert [path.name for path in tmp_path.iterdir()] == ["genes"]
