"""Each command of docs/recipes.md, as it stands there, on reads of its assay."""
import gzip
import json
import os
import random
import re

import pytest

from harness import (ALIGNER, ROOT, Read, fastq_text, make_pair, parse_sam, random_dna, read_fastq, reverse_complement,
                     sample_pairs, substitute, tool, write_pairs)

PAGE = (ROOT / "docs/recipes.md").read_text()
RECIPES = dict(re.findall(r"(?ms)^## (.*?)\n\n```sh\n(.*?)^```", PAGE))
ADAPTER = "AGATCGGAAGAGCACACGTCTGAACTCCAGTCACATCACGATCTCGTATGCCGTCTTCTGCTTGAAAAAAAAAA"
NEXTERA = "CTGTCTCTTATACACATCTCCGAGCCCACGAGACTAAGGCGAATCTCGTATGCCGTCTTCTGCTTG"


class Lab:
    """A folder with the indexed reference."""

    def __init__(self, reference):
        self.folder, self.genome = reference.path.parent, reference["chr1"]
        self.write("dbsnp.vcf.gz", "##fileformat=VCFv4.2\n#CHROM\tPOS\tID\tREF\tALT\tQUAL\tFILTER\tINFO\n"
                   f"chr1\t501\t.\t{self.genome[500]}\t{substitute(self.genome[500], 0)}\t.\t.\t.\n")

    def write(self, name, text):
        (self.folder / name).write_bytes(gzip.compress(text.encode()) if name.endswith(".gz") else text.encode())

    def write_pairs(self, pairs, stem="r"):
        for mate in (0, 1):
            self.write(f"{stem}{mate + 1}.fq.gz", fastq_text(pair[mate] for pair in pairs))

    def write_lanes(self, *lanes):
        for number, pairs in enumerate(lanes):
            self.write_pairs(pairs, f"L{number}_")
        self.write("lanes.csv", "sample,lane,fastq_1,fastq_2\n" + "".join(
            f"s,L{number},L{number}_1.fq.gz,L{number}_2.fq.gz\n" for number in range(len(lanes))))

    def shell(self, commands):
        environment = {name: value for name, value in os.environ.items() if name != "ALIGNER_INDEX"}
        tool("bash", "-ec", 'aligner() { "$ALIGNER" "$@"; }\n' + commands, cwd=self.folder,
             env={**environment, "ALIGNER": str(ALIGNER), "CUDA_VISIBLE_DEVICES": ""})

    def follow(self, recipe, stem=None):
        """Returns the statistics."""
        self.shell(RECIPES[recipe])
        return json.loads((self.folder / f"{stem}.json").read_text()) if stem else None

    def records(self, name):
        return parse_sam(tool("samtools", "view", "-T", "ref.fa", name, cwd=self.folder))


@pytest.fixture
def lab(make_reference):
    return Lab(make_reference({"chr1": random_dna(8000, 1)}))


def renamed(pairs, pattern):
    return [tuple(read._replace(name=pattern.format(number)) for read in pair) for number, pair in enumerate(pairs)]


def read_through(name, fragment, adapter, length=75):
    return tuple(Read(name, (bases + adapter)[:length]) for bases in (fragment, reverse_complement(fragment)))


def tiles(genome, size=300):
    return [make_pair("", genome[start:start + size]) for start in range(0, len(genome) - size, 50)]


def check_of(recipe):
    return globals().get("test_" + re.sub(r"\W", "_", recipe.lower()))


def test_every_recipe_has_a_test():
    assert len(RECIPES) == PAGE.count("```sh")
    assert [name for name in RECIPES if not check_of(name)] == []


@pytest.mark.slow
@pytest.mark.parametrize("recipe", [name for name, text in RECIPES.items() if "-o /dev/null" not in text])
def test_picard_finds_no_fault(lab, recipe):
    check_of(recipe)(lab)
    outputs = [*lab.folder.glob("*.bam"), *lab.folder.glob("*.cram")]
    assert outputs
    tool("samtools", "faidx", lab.folder / "ref.fa")
    for path in outputs:
        options = [f"R={lab.folder}/ref.fa", *["IGNORE=MISSING_TAG_NM"] * (path.suffix == ".cram")]
        if ".transcripts" in path.suffixes:  # for a quantifier, with no read groups, and not on the genome
            options = ["IGNORE=MISSING_READ_GROUP", "IGNORE=RECORD_MISSING_READ_GROUP", "IGNORE=MISSING_TAG_NM"]
        assert "No errors found" in tool("PicardCommandLine", "ValidateSamFile", f"I={path}", *options)


def test_the_first_run_writes_the_files_that_its_page_lists(lab):
    page = (ROOT / "docs/first-run.md").read_text()
    write_pairs(lab.folder, renamed(tiles(lab.genome), "p{}"))
    lab.shell("".join(re.findall(r"(?m)^aligner \w+ .*\n", page)))
    listed = re.findall(r"`(demo\.\S+?)`", page.split("## What was written")[1])
    assert len(listed) == 6 and {path for pattern in listed for path in lab.folder.glob(pattern)} == set(
        lab.folder.glob("demo.*"))


def test_genome(lab):
    pairs = sample_pairs({"chr1": lab.genome}, 300, seed=1, substitutions=0.02)
    lab.write_lanes(pairs, renamed(pairs[:50], "copy{}"))
    stats = lab.follow("Genome", "genome")
    assert [group["reads"] for group in stats["read_groups"]] == [600, 100]
    assert 50 <= stats["duplicates"]["pair_duplicates"] <= 52
    assert stats["coverage"]["without_n"]["mean"] == pytest.approx(7.5, abs=0.15)
    qualities = [ord(letter) - 33 for record in lab.records("genome.cram") for letter in record.line.split("\t")[10]]
    assert set(qualities) <= {10, 20, 30} and 15 < sum(qualities) / len(qualities) < 25  # 2% errors, at Q40


def test_exome(lab):
    """Everything at once: a second lane has copies of 40 molecules, and 40 other molecules with the same ends."""
    pairs = [tuple(read._replace(bases=substitute(read.bases, number % 50 + 20)) for read in pair)
             for number, pair in enumerate(tiles(lab.genome[:4000]))]
    lab.write_lanes(renamed(pairs, "a{}:ACGTAC"), renamed(pairs[:40], "b{}:ACGTAC") + renamed(pairs[:40], "c{}:TTGCGG"))
    lab.write("exome.bed", "chr1\t3000\t3500\tcovered\nchr1\t6000\t6100\tmissed\n")
    stats = lab.follow("Exome", "s")
    records = lab.records("s.cram")
    assert len(records) == 2 * (len(pairs) + 80) == stats["yield"]["reads"]
    assert sorted(record.name[0] in "ab" for record in records if record.flag & 0x400) == [True] * 80
    assert len({record.tags["MI"] for record in records}) == len(pairs) + 40
    assert stats["targets"]["depths"] == [4, 0] and stats["targets"]["without_reads"][0]["name"] == "missed"
    assert stats["yield"]["quality_by_cycle"]["read1"] == [40] * 100  # the sequencer's
    assert all(record.line.split("\t")[10] != "I" * 100 for record in records)
    assert (lab.folder / "s.recal.table").read_text().startswith("#:GATKReport")
    assert all((lab.folder / name).exists() for name in ("s.cram.crai", "s.markdup_metrics.txt", "s.targets.tsv"))


def test_umi_panel(lab):
    fragment, umis = lab.genome[1000:1200], [("ACGTA", "GGTCA"), ("TTTGC", "CAGAC"), ("CGCAT", "ATATG")]
    strands = [(pair, fragment) for pair in umis] + [(pair[::-1], reverse_complement(fragment)) for pair in umis]
    lab.write_pairs(renamed([[read._replace(bases=umi + "GT" + read.bases)
                              for umi, read in zip(pair, make_pair("", strand))]
                             for pair, strand in strands * 2], "p{}"))
    lab.write("panel.bed", "chr1\t1000\t1200\n")
    assert lab.follow("UMI panel", "panel")["targets"]["depths"] == [3]
    records = lab.records("panel.bam")
    assert {record.cigar for record in records} == {"100M"}
    assert sorted(name[-2:] for name in {record.tags["MI"] for record in records}) == ["/A"] * 3 + ["/B"] * 3


def test_amplicon(lab):
    pairs = [make_pair("", lab.genome[500:680])] * 60 + [make_pair("", lab.genome[900:1050])] * 20
    lab.write_pairs(renamed(pairs, "p{}"))
    lab.write("amplicons.bed", "chr1\t500\t680\tone\nchr1\t900\t1050\ttwo\nchr1\t2000\t2150\tdropout\n")
    stats = lab.follow("Amplicon", "amplicons")
    assert (stats["targets"]["depths"], stats["flagstat"]["properly paired"]) == ([60, 20, 0], 160)
    assert [target["name"] for target in stats["targets"]["without_reads"]] == ["dropout"]


def test_ancient_dna(lab):
    """Short molecules, with every C among their first three bases, and G among their last three, deaminated."""
    starts = range(100, 7000, 70)
    molecules = [lab.genome[start:start + 35 + start % 30] for start in starts]
    lab.write_pairs([read_through(str(start), bases[:3].replace("C", "T") + bases[3:-3] + bases[-3:].replace("G", "A"),
                                  ADAPTER) for start, bases in zip(starts, molecules)])
    stats = lab.follow("Ancient DNA", "bone")
    assert stats["flagstat"]["primary mapped"] == 2 * len(starts)
    assert [record.name for record in lab.records("bone.bam") if record.start != int(record.name)] == []


def test_small_rna(lab):
    starts, adapter = range(100, 7000, 300), "TGGAATTCTCGGGTGCCAAGGAACTCCAGTCAC"
    lab.write("raw.fq.gz", fastq_text(read_through(str(start), lab.genome[start:start + 22], adapter, 50)[0]
                                      for start in starts))
    lab.follow("Small RNA", "rna")
    assert [(record.start, record.cigar) for record in lab.records("rna.bam")] == [(at, "22M28S") for at in starts]


def test_rna_seq(lab):
    """One gene of two exons. Each fragment's read 1 crosses the intron."""
    start = lab.genome.index("GT", 1000)
    end = lab.genome.index("AG", start + 500) + 2
    lab.write("genes.gtf.gz", "".join(f'chr1\t.\texon\t{first}\t{last}\t.\t+\t.\tgene_id "g"; transcript_id "t";\n'
                                      for first, last in ((start - 299, start), (end + 1, end + 300))))
    transcript = lab.genome[start - 300:start] + lab.genome[end:end + 300]
    lab.write_pairs([make_pair(str(at), transcript[at:at + 250]) for at in range(230, 270)])
    assert lab.follow("RNA-seq", "liver")["rna"]["splices"]["annotated"] == 40
    assert (lab.folder / "liver.ReadsPerGene.out.tab").read_text().splitlines()[-1] == "g\t40\t40\t0"
    assert (lab.folder / "liver.SJ.out.tab").read_text().split()[:3] == ["chr1", str(start + 1), str(end)]
    assert [record.start for record in lab.records("liver.transcripts.bam") if not record.second] == [*range(230, 270)]


def test_chip_and_atac(lab):
    sizes = random.Random(1).choices((45, 60, 200, 400, 600, 1500), (5, 5, 4, 2, 1, 1), k=100)
    pairs = [read_through(f"p{i}", lab.genome[60 * i:60 * i + size], NEXTERA) for i, size in enumerate(sizes)]
    lab.write_pairs(pairs + renamed(pairs[:10], "copy{}"))
    assert lab.follow("ChIP and ATAC", "atac")["duplicates"]["pair_duplicates"] == 10
    assert sorted(abs(record.tlen) for record in lab.records("atac.filtered.bam")) == sorted(sizes * 2)


def test_depletion(lab):
    microbes = [make_pair(f"microbe{i}", random_dna(300, 100 + i)) for i in range(20)]
    half = make_pair("half", lab.genome[:150] + random_dna(150, 7))
    lab.write_pairs(renamed(tiles(lab.genome), "host{}") + microbes + [half])
    lab.follow("Depletion")
    for mate in (0, 1):
        assert [read.bases for read in read_fastq(lab.folder / f"clean_{mate + 1}.fq.gz")] == [
            pair[mate].bases for pair in microbes]


def test_bisulfite(lab):
    starts = range(0, 7000, 100)
    lab.write_pairs([make_pair(str(start), lab.genome[start:start + 250].replace("C", "T")) for start in starts])
    stats = lab.follow("Bisulfite", "meth")
    assert (stats["flagstat"]["properly paired"], stats["mismatch_rate"]) == (2 * len(starts), 0)
    assert [record.start for record in lab.records("meth.bam") if not record.second] == list(starts)


def test_rrbs(lab):
    """Each fragment is read twice, on into the adapter, and its last two bases were filled in."""
    starts = sorted([*range(100, 7000, 300)] * 2)
    lab.write("raw.fq.gz", fastq_text(read_through(f"r{i}", lab.genome[at:at + 55].replace("C", "T"), ADAPTER)[0]
                                      for i, at in enumerate(starts)))
    lab.follow("RRBS", "rrbs")
    assert [(record.start, record.cigar, record.flag) for record in lab.records("rrbs.bam")] == [
        (start, "53M22S", 0) for start in starts]


def test_hi_c(lab):
    """Read 1 crosses the junction, and its shorter 5' part is primary."""
    starts = range(2000, 100, -100)
    lab.write_pairs([make_pair(str(start), lab.genome[start:start + 40] + lab.genome[start + 5000:start + 5200])
                     for start in starts])
    assert lab.follow("Hi-C", "hic")["split_reads"] == len(starts)
    assert [record.start for record in lab.records("hic.bam").primaries if not record.second] == list(starts)
