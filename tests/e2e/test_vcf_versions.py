"""Known sites and panels as other programs and newer versions of VCF write them."""
import pytest

from harness import Read, Reference, fails, random_dna, run, substitute, tool, write_fasta, write_fastq

GENOME = {"big": random_dna(3000, 1), "chrM": random_dna(500, 2)}
COLUMNS = "#CHROM POS ID REF ALT QUAL FILTER INFO"


@pytest.fixture(scope="module")
def small(tmp_path_factory):
    return Reference.build(tmp_path_factory.mktemp("small"), GENOME)


def vcf_text(*lines):
    return "".join("\t".join(line.split()) + "\n" for line in ("##fileformat=VCFv4.5", *lines))


def count(small, folder, *records, path=None, **options):
    """Returns the run, and how many of the big contig's 3,000 bases it counted."""
    (folder / "known.vcf").write_text(vcf_text(COLUMNS, *records))
    reads = write_fastq(folder / "r.fq", [Read(f"r{at}", GENOME["big"][at:at + 100]) for at in range(0, 3000, 100)])
    result = run("single", "-x", small.path, "--device", "cpu", "-t", 3, reads, "--known-sites",
                 path or folder / "known.vcf", "--recal-table", folder / "table", **options)
    rows = [] if result.returncode else [line.split() for line in (folder / "table").read_text().splitlines()]
    return result, sum(int(row[4]) for row in rows if row[:2] == ["unknown", "M"])


@pytest.mark.parametrize("record, hidden", [
    ("big 100 . N <DEL> . . SVLEN=500", 501),
    ("big 100 . N <DUP:TANDEM>,<DEL> . . SVLEN=20,-30", 31),
    ("big 100 . N <DEL> . . SVLEN=500;END=109", 10),
    ("big 100 . N <DEL> . . SVLEN=500;END=.", 501),
    ("big 100 . N <INS> . . SVLEN=500", 1),
    ("big 100 . N <DEL> . . SVLEN=.", 1),
    ("big 100 . A <NON_REF> . . END=2000", 0),
    ("big 100 . A C,<NON_REF> . . .", 1),
    ("big 0 . N .[big:5[ . . .", 0),
    ("big 3001 . N ]big:4]. . . .", 0),
])
def test_how_far_a_site_reaches(small, tmp_path, record, hidden):
    result, counted = count(small, tmp_path, "chrM 1 . A C . . .", record)
    assert counted == 3000 - hidden and "warning" not in result.stderr


def test_sites_that_leave_nothing_to_count(small, tmp_path):
    result, _ = count(small, tmp_path, "big 1 . N <DEL> . . END=3000", status=1)
    assert "counted no base of the 30 mapped records, as each lies in a known site" in result.stderr


def test_another_assembly_that_shares_only_a_small_contig(small, tmp_path):
    foreign = [f"scaffold{number} 1 . A C . . ." for number in range(50000)]
    result, _ = count(small, tmp_path, "chrM 5 . A C . . .", *foreign, status=1)
    assert "86% of the reference is in contigs with no site" in result.stderr
    assert count(small, tmp_path, *foreign, "big 5 . A C . . .")[1] == 2999


@pytest.mark.parametrize("kind", ("z", "b"))
def test_a_compressed_pipe_that_is_cut_between_blocks(small, tmp_path, kind):
    text = vcf_text("##contig=<ID=big>", COLUMNS, "big 5 . A C . . .")
    whole = tool("bcftools", "view", "-O", kind, input=text.encode(), text=False)
    assert count(small, tmp_path, path="/dev/stdin", input=whole, text=False)[1] == 2999
    result, _ = count(small, tmp_path, path="/dev/stdin", input=whole[:-28], text=False, status=1)
    assert "cut short" in result.stderr


def test_a_panel_with_leading_phases_and_structural_variants(tmp_path):
    def index(*records, program=run):
        (tmp_path / "panel.vcf").write_text(vcf_text(COLUMNS + " FORMAT a b", *records))
        return program("index", fasta, "--device", "cpu", "--haplotypes", tmp_path / "panel.vcf")

    def snp(position, genotypes):
        base = GENOME["big"][position - 1]
        return f"big {position} . {base} {substitute(base, 0)} . PASS . GT {genotypes}"

    fasta = write_fasta(tmp_path / "ref.fa", GENOME)
    index(snp(100, "0|1 1|1"), snp(120, "1|0 0/1"))
    plain = (tmp_path / "ref.fa.alx").read_bytes()
    log = index("big 50 . N <DEL> . PASS END=60 GT |0|1 |0|0", snp(100, "|0|1 |1|1"), snp(120, "|1|0 /0/1"),
                "big 3001 . N ]big:4]. . PASS . GT 0|1 0|0").stderr
    assert "2 used" in log and "2 symbolic" in log and (tmp_path / "ref.fa.alx").read_bytes() == plain
    assert "has REF N" in index("big 50 . N A . PASS . GT 0|1 0|0", program=fails)
