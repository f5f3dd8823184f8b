"""An index with a panel of haplotypes: reads that carry its alleles, and the files that panels come in."""
import gzip
import json
import os
import re
import shutil
import struct
import sys

import pytest

from harness import (ALIGNER, ROOT, Read, Reference, fails, fasta_text, make_pair, parse_sam, random_dna,
                     reverse_complement, run, sample_pairs, simulator, substitute, tool, write_fasta, write_pairs)
from harness.panels import Site, dense_population, haplotype_of, vcf_text

REPEAT, ELEMENT, NOVEL = "CA" * 15, random_dna(400, 2), random_dna(600, 3)
CHR1 = random_dna(6000, 1)[:-1] + "G" + REPEAT + "T" + random_dna(5969, 4)
COPY = substitute(CHR1[9000:9400], 200)
CONTIGS = {"chr1": CHR1, "chr2": random_dna(1000, 5) + ELEMENT + random_dna(1000, 6) + COPY + random_dna(500, 7)}


def snp(start, *more):
    return Site("chr1", start, CHR1[start], substitute(CHR1[start], 0), *more)


def deletion(start, length, *more):
    return Site("chr1", start - 1, CHR1[start - 1:start + length], CHR1[start - 1], *more)


def insertion(start, bases, *more):
    return Site("chr1", start - 1, CHR1[start - 1], CHR1[start - 1] + bases, *more)


def leftmost(site):
    """How far the site's indel can move left."""
    longer = CHR1[:site.start] + max(site.reference, site.alleles, key=len)
    return next(shift for shift in range(100) if longer[site.start - shift] != longer[-1 - shift])


SITES = [deletion(1000, 40), snp(2000), snp(2002), snp(2004), insertion(3000, NOVEL), insertion(4000, ELEMENT),
         deletion(4600, 700), snp(5980), insertion(6030, "CA" * 6), insertion(7100, CHR1[7000:7100]), snp(9200),
         snp(9210)]
DONOR = haplotype_of(CONTIGS, SITES, 1)["chr1"]


def with_panel(folder, sites, *options, contigs=CONTIGS):
    (folder / "panel.vcf").write_text(vcf_text(sites))
    return Reference.build(folder, contigs, "--haplotypes", folder / "panel.vcf", *options)


@pytest.fixture(scope="module")
def panel(tmp_path_factory):
    return with_panel(tmp_path_factory.mktemp("panel"), SITES)


@pytest.fixture(scope="module")
def plain(make_reference):
    return make_reference(CONTIGS)


def both_strands(reference, bases, *options):
    forward, reverse = reference.single([Read("f", bases), Read("r", reverse_complement(bases))], *options)
    assert (forward.start, forward.cigar, forward.mapq) == (reverse.start, reverse.cigar, reverse.mapq)
    return forward


def test_known_alleles_near_an_end_are_aligned_and_not_clipped(panel, plain):
    shift = leftmost(SITES[0])
    for bases, start, cigar, edits in [(CHR1[906:1000] + CHR1[1040:1046], 906, f"{94 - shift}M40D{6 + shift}M", 40),
                                       (substitute(CHR1, 2000, 2002, 2004)[1905:2005], 1905, "100M", 3)]:
        record = both_strands(panel, bases)
        assert (record.start, record.cigar, record.mapq, record.tags["NM"], record.tags["AS"]) == (
            start, cigar, 60, edits, 100)
        assert "S" in both_strands(plain, bases).cigar


def test_a_read_across_a_long_deletion_is_one_record(panel):
    shift = leftmost(SITES[6])
    record = both_strands(panel, CHR1[4550:4600] + CHR1[5300:5350])
    assert (record.start, record.cigar, record.mapq) == (4550, f"{50 - shift}M700D{50 + shift}M", 60)


def test_an_indel_is_leftmost_wherever_the_panel_has_it(panel):
    assert both_strands(panel, CHR1[5945:6030] + "CA" * 6 + CHR1[6030:6033]).cigar == "55M12I33M"


def test_an_indel_that_the_panel_spells_in_pieces_is_one_gap(tmp_path):
    reference = with_panel(tmp_path, [deletion(6002, 2), insertion(6010, "CA" * 4), insertion(6020, "CA" * 3)])
    for end in 6033, 6060:
        record = both_strands(reference, (CHR1[:6030] + "CA" * 6 + CHR1[6030:end])[-100:])
        assert record.cigar == f"{6088 - end}M12I{end - 6000}M"


def test_a_read_that_ends_in_a_repeat_gets_no_indel_from_its_haplotype(panel):
    record = both_strands(panel, substitute(CHR1, 5980)[5925:6025])
    assert (record.cigar, record.tags["NM"], record.tags["AS"]) == ("100M", 1, 100)


@pytest.mark.parametrize("outside", [8, 40])
def test_a_read_that_ends_in_an_insertion_is_clipped_at_its_breakpoint(panel, outside):
    for start, inserted in (3000, NOVEL), (4000, ELEMENT):
        left = both_strands(panel, CHR1[start - outside:start] + inserted[:100 - outside])
        right = both_strands(panel, inserted[outside - 100:] + CHR1[start:start + outside])
        kept = outside + len(os.path.commonprefix([inserted, CHR1[start:]]))
        assert (left.contig, left.start, left.cigar) == ("chr1", start - outside, f"{kept}M{100 - kept}S")
        kept = outside + leftmost(insertion(start, inserted))
        assert (right.contig, right.end, right.cigar) == ("chr1", start + outside, f"{100 - kept}S{kept}M")


def test_a_read_inside_an_insertion_is_unmapped_beside_its_mate(panel, plain):
    pairs = [make_pair("element", CHR1[3850:4000] + ELEMENT[:200]), make_pair("novel", CHR1[2850:3000] + NOVEL[:200]),
             make_pair("inside", NOVEL[100:450]), make_pair("source", CONTIGS["chr2"][850:1200])]
    element, novel, inside, source = panel.pair(pairs, "--insert", "1,600").pairs
    assert [(first.place, first.mapq, second.place) for first, second in (element, novel, inside)] == [
        (("chr1", 3850, "+"), 60, None), (("chr1", 2850, "+"), 60, None), (None, 0, None)]
    assert [(record.contig, record.proper) for record in source] == [("chr2", True)] * 2
    assert plain.pair(pairs, "--insert", "1,600")[1].contig == "chr2"


def test_a_tandem_duplication_is_no_rival_of_the_reference(panel):
    record = both_strands(panel, CHR1[7005:7095])
    assert (record.start, record.cigar, record.mapq) == (7005, "90M", 60)


def test_known_snps_do_not_pay_for_hiding_an_unknown_indel(panel, plain):
    start = substitute(CHR1, 2000, 2002, 2004)[1950:2040]
    reads = [Read(f"r{end}", start + CHR1[2041:end]) for end in range(2045, 2056)]
    gapped = [(ours.cigar, theirs.cigar) for ours, theirs in zip(panel.single(reads), plain.single(reads))
              if "D" in theirs.cigar]
    assert len(gapped) > 5 and all(ours == theirs for ours, theirs in gapped)


def test_an_unknown_indel_is_not_clipped_as_part_of_a_known_insertion(tmp_path, plain):
    bases = CHR1[920:1000] + "TTGAC" + CHR1[1000:1015]
    ours = both_strands(with_panel(tmp_path, [insertion(1000, bases[80:] + NOVEL[:20])]), bases)
    assert ours.cigar == both_strands(plain, bases).cigar and ours.count("I") == 5


def test_a_known_allele_and_a_clip_do_not_replace_an_unknown_indel(tmp_path, plain):
    bases = CHR1[930:1000] + NOVEL[:20] + CHR1[1000:1060]
    near = insertion(1000, NOVEL[:20] + CHR1[1000:1050] + NOVEL[100:110])
    ours = both_strands(with_panel(tmp_path, [near]), bases)
    assert ours.cigar == both_strands(plain, bases).cigar and ours.count("I") == 20


def test_known_alleles_do_not_send_a_read_to_a_paralogue(panel, plain):
    bases = substitute(CHR1, 9200, 9210)[9150:9250]
    assert (both_strands(plain, bases).contig, both_strands(panel, bases).contig) == ("chr2", "chr1")


def test_reads_without_the_panels_alleles_keep_their_records(panel, plain):
    pairs = sample_pairs({"chr1": CHR1[10_000:]}, 100, 1, indels=0.005)
    pairs += sample_pairs({"chr1": CHR1}, 200, 2, substitutions=0)
    ours, theirs = panel.pair(pairs), plain.pair(pairs)
    assert [(r.place, r.cigar, r.tags["AS"]) for r in ours] == [(r.place, r.cigar, r.tags["AS"]) for r in theirs]
    assert ours.header[:-1] == theirs.header[:-1]


def test_limits_on_mismatches_and_clips_are_against_the_reference(panel, plain):
    reads = [Read(f"r{start}", DONOR[start:start + 60]) for start in range(800, 5000, 17)]
    for options in ("--max-mismatches", 2), ("--preset", "ancient"):
        assert panel.single(reads, *options).lines == plain.single(reads, *options).lines
    assert not any("S" in record.cigar for record in panel.single(reads, "--end-to-end"))


def test_bisulfite_reads_fit_haplotypes(tmp_path):
    reference = with_panel(tmp_path, SITES, "--bisulfite")
    (tmp_path / "reads.fa").write_text(f">a\n{(CHR1[908:1000] + CHR1[1040:1048]).replace('C', 'T')}\n")
    (record,) = reference.align("single", tmp_path / "reads.fa", "--bisulfite")
    assert (record.start, record.count("D"), record.count("S")) == (908, 40, 0)


@pytest.fixture(scope="module")
def dense(tmp_path_factory):
    contigs, sites, pairs = dense_population()
    return with_panel(tmp_path_factory.mktemp("dense"), sites, contigs=contigs), pairs


def test_exact_reads_of_a_haplotype_score_perfectly_with_leftmost_gaps(dense):
    reference, pairs = dense
    sam = reference.pair(pairs, "--no-trim")
    mapped = [record for record in sam.primaries[:400] if not record.unmapped]
    assert len(mapped) > 330 and sum(record.tags["AS"] < 100 for record in mapped) <= 8
    for record in sam:
        row, position, contig, run_length = 0, record.start, reference.contigs.get(record.contig), 0
        for length, kind in record.operations:
            if kind in "ID" and run_length > 1:
                assert (contig[position - 1] != contig[position + length - 1] if kind == "D" else
                        record.bases[row - 1] != record.bases[row + length - 1]), record
            row, position, run_length = row + length * (kind in "MIS"), position + length * (kind in "MD"), length


@pytest.mark.parametrize("options", ["--report all-valid", "--report unique", "--preset hic"])
def test_records_are_valid_in_other_modes(dense, options):
    assert sum(not record.unmapped for record in dense[0].pair(dense[1][::3], *options.split()).primaries) > 300


def test_no_record_names_the_insertions_or_depends_on_the_batches(dense, tmp_path):
    reference, files = dense[0], write_pairs(tmp_path, dense[1][::3])
    listed = reference.mem("-a", "-h", 50, reads=files[:1])
    assert {record.contig for record in listed} == {"*", *reference.contigs}
    assert reference.align("pair", *files).lines == reference.align("pair", *files, "--batch-size", 1, "-t", 3).lines


def test_a_batch_with_more_gaps_than_usual_is_split(tmp_path):
    sites = [deletion(start, 3) for start in range(1020, 1100, 20)]
    reads = [Read(f"r{number}", haplotype_of(CONTIGS, sites, 1)["chr1"][1000:1090]) for number in range(1000)]
    sam = with_panel(tmp_path, sites).single(reads, "--profile", "-t", 1, "--batch-size", 1000)
    assert {(record.count("D"), record.tags["AS"]) for record in sam} == {(12, 90)}
    assert re.search(r"split [1-9]", sam.log)


def test_statistics_count_only_the_reference(panel, plain, tmp_path):
    files, documents = write_pairs(tmp_path, sample_pairs({"chr1": CHR1[10_000:]}, 100, 1)), []
    for reference in panel, plain:
        reference.align("pair", *files, "--sort", "--stats", tmp_path / "stats.json")
        documents.append(json.loads((tmp_path / "stats.json").read_text()))
    for key in "flagstat", "reads_by_contig", "yield", "coverage":
        assert documents[0][key] == documents[1][key]


@pytest.mark.gpu
@pytest.mark.parametrize("seeding", ["gpu", "cpu"])
def test_a_gpu_gives_the_same_records(dense, seeding):
    reference, pairs = dense
    assert (reference.pair(pairs, "--device", "gpu", "--seeding", seeding).lines ==
            reference.pair(pairs, "--device", "cpu").lines)


@pytest.mark.slow
def test_cram_and_duplicates_see_the_plain_reference(dense, tmp_path):
    reference, files = dense[0], write_pairs(tmp_path, dense[1])
    options = ("pair", "-x", reference.path, *files, "--device", "cpu", "--markdup")
    run(*options, "-o", tmp_path / "out.cram")
    decoded = parse_sam(tool("samtools", "view", "-T", reference.path, tmp_path / "out.cram"))
    assert [(r.name, r.flag, r.place, r.cigar, r.bases, r.tags) for r in decoded] == [
        (r.name, r.flag, r.place, r.cigar, r.bases, r.tags) for r in parse_sam(run(*options).stdout)]


def test_shards_must_share_their_panel(panel, plain, tmp_path):
    files = write_pairs(tmp_path, sample_pairs({"chr1": DONOR}, 40, 1))
    for name, reference, shard in ("a", panel, "1/2"), ("b", panel, "2/2"), ("c", plain, "2/2"):
        run("pair", "-x", reference.path, *files, "--device", "cpu", "--shard", shard, "-o", tmp_path / f"{name}.bam")
    merged = parse_sam(run("merge", "-x", plain.path, tmp_path / "a.bam", tmp_path / "b.bam", "--device", "cpu").stdout)
    assert sorted(merged.lines) == sorted(panel.align("pair", *files).lines)
    assert "different options" in fails("merge", "-x", panel.path, tmp_path / "a.bam", tmp_path / "c.bam")


def index_of(folder, panel_bytes, *options, status=0):
    """The index's bytes, and the log."""
    (folder / "panel").write_bytes(panel_bytes)
    log = run("index", write_fasta(folder / "ref.fa", CONTIGS), "--haplotypes", folder / "panel", "--device", "cpu",
              *options, status=status).stderr
    return b"" if status else (folder / "ref.fa.alx").read_bytes(), log


def test_every_form_of_a_panel_gives_one_index(panel, tmp_path):
    text, expected = vcf_text(SITES), panel.path.with_name("ref.fa.alx").read_bytes()
    lower = vcf_text([site._replace(reference=site.reference.lower(), alleles=site.alleles.lower()) for site in SITES])
    bare = re.sub(r"##(contig|INFO|FORMAT).*\n", "", text)
    for form in (gzip.compress(text.encode()), ("\ufeff" + text.replace("\n", "\r\n")).encode(), lower.encode(),
                 bare.encode(), tool("bcftools", "view", "-Ob", input=text.encode(), text=False)):
        assert index_of(tmp_path, form)[0] == expected


def test_the_index_is_marked_described_and_checked(panel, plain, tmp_path):
    index = panel.path.with_name("ref.fa.alx").read_bytes()
    assert struct.unpack_from("<II", index, 8) == (1, 2), "release 1.0.0 refuses a flag that it doesn't know"
    facts, plain_facts = (run("info", "-x", reference.path).stdout for reference in (panel, plain))
    assert "local haplotypes: 0\n" in plain_facts and re.search(r"local haplotypes: [1-9]", facts)
    assert f"contigs: 2\nALT contigs: 0\nbases: {sum(map(len, CONTIGS.values()))}\n" in facts
    for offset in range(72, 104, 4):
        (tmp_path / "bad.alx").write_bytes(index[:offset] + bytes([index[offset] ^ 1]) + index[offset + 1:])
        assert re.search("is (corrupt|truncated)", fails("info", "-x", tmp_path / "bad.alx"))


@pytest.mark.parametrize("genotypes, info", [("0/1 0/0", "."), ("1 .", "."), ("./1 1/1/1", "."), ("./. ./.", "AF=0.2"),
                                             ("", "AF=0.2"), ("", "AC=3;AN=10")])
def test_an_allele_needs_only_a_frequency(tmp_path, genotypes, info):
    reference = with_panel(tmp_path, [deletion(1000, 40, genotypes, info)])
    assert both_strands(reference, CHR1[906:1000] + CHR1[1040:1046]).count("D") == 40


def test_alleles_that_share_a_record_or_overlap_are_all_used(tmp_path):
    both = Site("chr1", 999, CHR1[999:1040], f"{CHR1[999]},*,{CHR1[999] + CHR1[1020:1040]}", "1|3 0|2")
    reference = with_panel(tmp_path, [both, snp(1010, "1|0 0|0"), deletion(1030, 30, "1|0 1|0")])
    for end, resumed in (1000, 1040), (1000, 1020), (1030, 1060):
        record = both_strands(reference, CHR1[end - 94:end] + CHR1[resumed:resumed + 6])
        assert (record.count("D"), record.count("S")) == (resumed - end, 0)


def test_each_skipped_allele_is_counted(tmp_path):
    sites = [snp(10, "0/1 0|0"), snp(20, "0|0 0|1"), snp(30, "./. ./."), snp(40, "1|1 1|1", ".", "LowQual"),
             Site("chr1", 50, CHR1[50], "<DEL>,*,N", "1|2 3|0"), Site("chr1", 60, CHR1[60], f"{CHR1[60]}]chr2:5]"),
             Site("chr1", 70, CHR1[70], "."), Site("chr1", 100, CHR1[100:200], random_dna(120, 9)),
             deletion(300, 10_001), snp(400, "1|1 0|."), snp(500, "1/0 1/0", ".", "PASS")]
    log = index_of(tmp_path, vcf_text(sites).encode(), "--min-allele-frequency", 0.5)[1]
    assert "11 records of 2 samples: 2 with unphased and 2 with missing genotypes" in log
    assert "2 used; skipped 2 rare, 1 without a frequency, 1 filtered, 4 symbolic, 1 too long, 1 complex" in log


@pytest.mark.parametrize("text, message", [
    (vcf_text([snp(10), snp(20)._replace(reference=substitute(CHR1[20:23], 2))]), "record 2 (chr1:21) has REF"),
    (vcf_text([Site("chr2", 3400, "A", "C")]), "has no base there"),
    (vcf_text([snp(10)._replace(contig="1")]), "record 1 is on '1', and"),
    (vcf_text([snp(20), snp(10)]), "record 2 (chr1:11) is out of order"),
    (vcf_text([snp(10), Site("chr2", 0, CONTIGS["chr2"][0], "*"), snp(20)]), "record 3 (chr1:21) is out of order"),
    (vcf_text([snp(10), snp(20, "0|1")]), "record 2 lacks"),
    (vcf_text([snp(10, "")]), "has no allele to use"),
    (">chr1\nACGT\n", "is neither VCF nor BCF, which --haplotypes takes"),
], ids=range(8))
def test_a_wrong_panel_is_refused(tmp_path, text, message):
    log = index_of(tmp_path, text.encode(), status=1)[1]
    assert message in log and str(tmp_path / "panel") in log and not (tmp_path / "ref.fa.alx").exists()


def test_wrong_options_are_refused(panel, tmp_path):
    vcf = panel.path.with_name("panel.vcf")
    assert "--haplotypes" in run("index", panel.path, "--min-allele-frequency", 0.1, status=2).stderr
    assert "from 0 to 1" in fails("index", panel.path, "--haplotypes", vcf, "--min-allele-frequency", "5%")
    assert "is not an index" in fails("index", panel.path, "--haplotypes", vcf, "-o", vcf)
    assert "cannot open the panel" in fails("index", panel.path, "--haplotypes", tmp_path / "none", "--device", "cpu")


@pytest.mark.slow
def test_a_simulated_donor_fits_its_panel(tmp_path):
    fasta = write_fasta(tmp_path / "ref.fa", {"a": random_dna(40_000, 1), "b": random_dna(20_000, 2)})
    files = tmp_path / "r1.fq", tmp_path / "r2.fq"
    text = simulator("mkpanel", fasta, 600, 20, 1, 500, *files)
    assert text == simulator("mkpanel", fasta, 600, 20) != simulator("mkpanel", fasta, 600, 20, 2)
    assert text.count("\tGT\t") == pytest.approx(600, rel=0.15)
    (tmp_path / "panel.vcf").write_text(text)
    losses = []
    for options in (), ("--haplotypes", tmp_path / "panel.vcf"):
        run("index", fasta, "--device", "cpu", *options)
        sam = Reference(fasta, {}).align("pair", *files)
        assert float(re.search(r"correct%=([\d.]+)", simulator("score", 500, input=sam.text))[1]) > 97
        losses.append(sum(150 - record.tags["AS"] for record in sam.primaries if not record.unmapped))
    assert losses[1] < 0.75 * losses[0]


@pytest.mark.slow
def test_the_benchmark_leaves_its_donor_out_and_finds_less_bias(tmp_path):
    if not all(map(shutil.which, ("samtools", "bcftools", "dwgsim"))):
        pytest.skip("needs samtools, bcftools and dwgsim")
    folder, contigs = tmp_path / "population/hprc", {"chr1": CHR1[:3000]}
    folder.mkdir(parents=True)
    (folder / "ref.fa.gz").write_bytes(gzip.compress(fasta_text(contigs).encode()))
    sites = [deletion(1000, 40, "0|1 1|0"), snp(1500, "1|1 0|0"), insertion(2000, NOVEL[:20], "0|1 0|1")]
    (folder / "panel.vcf.gz").write_bytes(gzip.compress(vcf_text(sites).encode()))
    tables = tool(sys.executable, ROOT / "scripts/benchmark.py", "haplotypes", "--aligner", ALIGNER, "--simulators",
                  tmp_path, "--peers", "none", "--work", tmp_path, "--read-sets", tmp_path, "--rows", "hprc")
    clipped = {name: int(count) for name, count in re.findall(r"\| hprc \| (\w+) \| \d+ \| 0 \| (\d+) ", tables)}
    assert clipped["own"] <= clipped["panel"] < clipped["plain"] / 2
    assert "| hprc | bcftools | panel | 0 | 0 | 0 | 0 | 0 | 1 | 1 |" in tables
