"""Base quality recalibration, against GATK's own answers and a count of one base at a time."""
import gzip
import random
import re
import shutil
import subprocess
from collections import Counter

import pytest

from harness import (Read, Reference, fails, parse_sam, random_dna, read_fasta, reverse_complement, run,
                     sample_pairs, shared, tool, write_pairs)

HEADER = "##fileformat=VCFv4.2\n#CHROM\tPOS\tID\tREF\tALT\tQUAL\tFILTER\tINFO\n"
ADAPTER = random_dna(40, 9)


def vcf_text(sites):
    """Of (contig, start, end). The longest are written with END."""
    return HEADER + "".join(f"{contig}\t{start + 1}\t.\t" + (f"N\t<DEL>\t.\t.\tEND={end}\n" if end - start > 20 else
                                                             f"{'N' * (end - start)}\tA\t.\t.\t.\n")
                            for contig, start, end in sites)


def covariate_rows(text):
    """{(read group, quality, cycle or context): (observations, errors)}"""
    rows = (line.split() for line in text.splitlines())
    return {(row[0], int(row[1]), row[2]): (int(row[6]), float(row[7])) for row in rows if row[4:5] == ["M"]}


def aligned_bases(record, sites):
    """[place in SEQ, on the reference or None, whether at a known site], without the soft clips and the adapter."""
    bases, at, position = [], 0, record.start
    for length, kind in record.operations:
        if kind in "MID":
            bases += [[at + i if kind != "D" else None, position + i if kind != "I" else None] for i in range(length)]
        at += length * (kind in "MIS")
        position += length * (kind in "MD")
    places, mate = [place for _, place in bases], record.mate_position - 1
    if record.tlen and not record.mate_unmapped and record.reverse != record.mate_reverse:
        if record.reverse and record.end - 1 > mate and mate - 1 in places:
            bases = bases[places.index(mate - 1) + 1:]
        elif not record.reverse and record.start <= mate + record.tlen and record.start + abs(record.tlen) in places:
            bases = bases[:places.index(record.start + abs(record.tlen))]
    while bases[0][0] is None or bases[-1][0] is None:
        bases.pop(0 if bases[0][0] is None else -1)
    known = set()
    for contig, start, end in sites:
        if contig == record.contig and start < record.end and end > record.start:
            covered = [i for i, (_, place) in enumerate(bases) if place is not None and start <= place < end]
            if covered:
                first, last = covered[0], covered[-1]
                while bases[first][0] is None:
                    first -= 1
                while bases[last][0] is None:
                    last += 1
                known.update(range(first, last + 1))
    return [(at, place, i in known) for i, (at, place) in enumerate(bases) if at is not None]


def count_base_by_base(records, contigs, sites, units):
    observations, errors = Counter(), Counter()
    for record in records:
        if record.flag & 0x704 or record.mapq == 0:
            continue
        bases = aligned_bases(record, sites)[::-1 if record.reverse else 1]
        qualities = [ord(record.qualities[at]) - 33 for at, _, _ in bases]
        letters = (reverse_complement if record.reverse else str)(record.bases[min(bases)[0]:max(bases)[0] + 1])
        first_good = next(i for i, quality in enumerate(qualities) if quality > 2)
        for i, (at, place, known) in enumerate(bases):
            if known or qualities[i] < 6 or letters[i] == "N":
                continue
            context = [letters[i - 1:i + 1]] if i > first_good and letters[i - 1] != "N" else []
            for value in [str(-i - 1 if record.second else i + 1), *context]:
                key = units[record.tags["RG"]], qualities[i], value
                observations[key] += 1
                errors[key] += place is not None and record.bases[at] != contigs[record.contig][place]
    return {key: (count, errors[key]) for key, count in observations.items()}


def roughen(read, rng):
    bases = "".join("N" if rng.random() < 0.005 else base for base in (read.bases + ADAPTER)[:100])
    qualities = "".join(rng.choices("#&',:F~", [2, 1, 1, 4, 8, 40, 1], k=len(bases)))
    return Read(read.name, bases, qualities)


class Lanes:
    """Three lanes with indels, adapters, duplicates and Ns. The first two share a PU, and the third is much worse."""

    UNITS = {"a": "cell.1", "b": "cell.1", "c": "c"}

    def __init__(self, reference, folder):
        self.reference, self.folder, rng = reference, folder, random.Random(1)
        sheet = "ID,sample,read1,read2,PU\n"
        for seed, (lane, rate) in enumerate({"a": 0.002, "b": 0.002, "c": 0.04}.items()):
            pairs = sample_pairs(reference.contigs, 110, seed, substitutions=rate, indels=0.004)
            pairs += sample_pairs(reference.contigs, 30, seed + 5, length=80, insert=80, spread=0, indels=0.004)
            pairs += [[read._replace(name="copy" + read.name) for read in pair] for pair in pairs[:10]]
            (folder / lane).mkdir()
            files = write_pairs(folder / lane, [[roughen(read, rng) for read in pair] for pair in pairs])
            sheet += f"{lane},s,{files[0]},{files[1]},{self.UNITS[lane]}\n"
        (folder / "lanes.csv").write_text(sheet)
        self.sites = [(contig, start, start + rng.choice([1, 1, 1, 2, 9, 70]))
                      for contig, bases in reference.contigs.items() for start in range(3, len(bases) - 80, 73)]
        self.vcf = folder / "known.vcf"
        self.vcf.write_text(vcf_text(self.sites))

    def align(self, *options):
        return self.reference.align("pair", "--sample-sheet", self.folder / "lanes.csv", "--markdup", *options)

    def table(self, path, *options):
        self.align("--recal-table", path, *options)
        return path.read_text()


@pytest.fixture(scope="module")
def lanes(reference, tmp_path_factory):
    return Lanes(reference, tmp_path_factory.mktemp("lanes"))


@pytest.fixture
def refusal(reference, tmp_path):
    files = write_pairs(tmp_path, sample_pairs(reference.contigs, 2, 1))
    return lambda *options: fails("pair", "-x", reference.path, *files, "--device", "cpu", *options)


@pytest.mark.slow
def test_the_counts_are_those_of_one_base_at_a_time(lanes, tmp_path):
    sam = lanes.align("--known-sites", lanes.vcf, "--recal-table", tmp_path / "table")
    assert sam.lines == lanes.align().lines and "ancient" not in sam.log
    assert all(any(kind in record.cigar for record in sam) for kind in "IDS") and any(r.flag & 0x400 for r in sam)
    expected = count_base_by_base(sam, lanes.reference.contigs, lanes.sites, Lanes.UNITS)
    assert covariate_rows((tmp_path / "table").read_text()) == expected


def test_only_the_qualities_change_and_each_unit_gets_its_own(lanes):
    before, after = lanes.align(), lanes.align("--known-sites", lanes.vcf, "--recalibrate", "--keep-oq")
    assert [f"{r.line}\tOQ:Z:{r.qualities}".replace(r.qualities, new.qualities, 1) for r, new in zip(before, after)] \
        == after.lines
    changes = {(r.tags["RG"], old, new) for r in after for old, new in zip(r.tags["OQ"], r.qualities)}
    assert {new for _, old, new in changes if old in "#&"} == set("#&")
    of_f = {lane: {new for group, old, new in changes if (group, old) == (lane, "F")} for lane in "ac"}
    assert max(of_f["c"]) < min(of_f["a"]) <= max(of_f["a"]) < "F"


def test_bins_take_the_nearest_chance_of_error(lanes):
    options = "--known-sites", lanes.vcf, "--recalibrate"
    exact, binned = lanes.align(*options), lanes.align(*options, "--quality-bins", "30,14,20")
    pairs = {(ord(a) - 33, ord(b) - 33) for x, y in zip(exact, binned) for a, b in zip(x.qualities, y.qualities)}
    assert {2, 14, 30} <= {new for _, new in pairs}
    assert all(new == (old if old < 6 else 6 if old < 9 else 14 if old < 17 else 20 if old < 23 else 30)
               for old, new in pairs)


@pytest.mark.threads
def test_the_threads_and_the_memory_change_nothing(lanes, tmp_path):
    results = [(lanes.align("--known-sites", lanes.vcf, "--recalibrate", "--keep-oq", "--recal-table", tmp_path / "t",
                            *options).lines, (tmp_path / "t").read_text())
               for options in (["-t", "1"], ["-t", "5", "--sort-memory", "1M"])]
    assert results[0] == results[1]


def test_the_instruction_set_changes_nothing(lanes, tmp_path):
    """A card runs the portable code."""
    options = "--known-sites", lanes.vcf, "--recalibrate", "--recal-table"
    plain = lanes.align(*options, tmp_path / "plain", "--vectors", "portable")
    assert plain.lines == lanes.align(*options, tmp_path / "auto").lines
    assert (tmp_path / "plain").read_text() == (tmp_path / "auto").read_text()


@pytest.mark.gpu
@pytest.mark.parametrize("how", [[], ["--keep-oq", "--quality-bins", "10,20,30"], ["-t", "5", "--sort-memory", "1M"]])
def test_a_gpu_counts_and_recalibrates_as_the_cpu_does(lanes, tmp_path, how):
    options = "--known-sites", lanes.vcf, "--recalibrate", *how, "--recal-table"
    on_card = lanes.align(*options, tmp_path / "gpu", "--device", "gpu", "--profile")
    assert "threads sort their parts there" in on_card.log
    assert on_card.lines == lanes.align(*options, tmp_path / "cpu", "--device", "cpu").lines
    assert (tmp_path / "gpu").read_text() == (tmp_path / "cpu").read_text()


def test_sites_may_be_saved_in_any_way(lanes, tmp_path):
    expected = lanes.table(tmp_path / "table", "--known-sites", lanes.vcf)
    odd, even = vcf_text(lanes.sites[1::2][::-1]), vcf_text([("other", 5, 6), *lanes.sites[::2]])
    (tmp_path / "odd.vcf.gz").write_bytes(gzip.compress(("\ufeff" + odd + "\n").replace("\n", "\r\n").encode()))
    lines = '##contig=<ID=chr1,length=60000>\n##contig=<ID=chr2>\n##contig=<ID=other>\n' \
            '##INFO=<ID=END,Number=1,Type=Integer,Description="">\n#CHROM'
    tool("bcftools", "view", "-Ob", "-o", tmp_path / "even.bcf", input=even.replace("#CHROM", lines))
    assert lanes.table(tmp_path / "table", "--known-sites", tmp_path / "odd.vcf.gz",
                       "--known-sites", tmp_path / "even.bcf") == expected


@pytest.mark.slow
def test_sites_after_the_leading_ones_are_loaded_and_checked(lanes, tmp_path):
    path, table = tmp_path / "long.vcf", tmp_path / "table"
    text = vcf_text(lanes.sites[:1] * 100_001 + lanes.sites)
    path.write_text(text)
    assert lanes.table(table, "--known-sites", path) == lanes.table(table, "--known-sites", lanes.vcf)
    path.write_text(text + "chr1 5 . A C\n")
    log = fails("pair", "-x", lanes.reference.path, "--sample-sheet", lanes.folder / "lanes.csv", "--device", "cpu",
                "--known-sites", path, "-o", tmp_path / "out.bam")
    assert f"record {100_002 + len(lanes.sites)} lacks" in log and not list(tmp_path.glob("out*"))


def test_a_late_bad_site_stops_a_run_whose_reads_never_end(reference, tmp_path):
    path = tmp_path / "long.vcf"
    path.write_text(vcf_text([("chr1", 5, 6)] * 100_010) + "chr1 5 . A C\n")
    with subprocess.Popen(["yes", f"@r\n{reference['chr1'][:50]}\n+\n{'I' * 50}"], stdout=subprocess.PIPE) as reads:
        log = fails("single", "-x", reference.path, "-", "--device", "cpu", "--batch-size", 100, "--known-sites", path,
                    "-o", tmp_path / "out.bam", stdin=reads.stdout)
    assert "record 100011 lacks" in log and not list(tmp_path.glob("out*"))


@pytest.mark.parametrize("text, words", [
    (vcf_text([("1", 5, 6)]), "such as '1', but the reference has 'chr1'"),
    (vcf_text([("NC_000001.11", 5, 6)]), "--rename-chrs"),
    (vcf_text([("scaffold", 5, 6)]), "such as 'scaffold'"),
    (HEADER.replace("#CHROM", "##contig=<ID=chr2,length=40001>\n#CHROM"), "another assembly"),
    (HEADER + "chr1\tfive\t.\tA\tC\t.\t.\t.\n", "record 1 lacks"),
    (HEADER + "chr1\t5\n", "record 1 lacks"),
    ("##fileformat=VCFv4.2\nchr1\t5\t.\tA\tC\t.\t.\t.\n", "no #CHROM"),
    ("chr1\t5\t6\n", "neither VCF nor BCF"),
    ("", "neither VCF nor BCF"),
    (gzip.compress(vcf_text([("chr1", i, i + 1) for i in range(30_000)]).encode(), 1)[:-2000], "cut short"),
    (None, "No such file"),
], ids=range(11))
def test_bad_sites_are_refused_before_aligning(refusal, tmp_path, text, words):
    path = tmp_path / "sites"
    if text is not None:
        path.write_bytes(text if isinstance(text, bytes) else text.encode())
    log = refusal("--known-sites", path, "-o", tmp_path / "out.bam")
    assert words in log and str(path) in log and "insert size" not in log and not list(tmp_path.glob("out*"))


@pytest.mark.parametrize("options, words", [
    ("--recalibrate", "needs --known-sites"), ("--recal-table t", "needs --known-sites"),
    ("--known-sites k --keep-oq", "needs --recalibrate"), ("--known-sites k", "add --recal-table"),
    ("--known-sites k --recalibrate --quality-bins 2,30", "from 6 to 93"),
    ("--known-sites k --recalibrate --shard 1/2", "give it to merge"),
    ("--known-sites k --recalibrate --bisulfite", "bisulfite reads can't"),
])
def test_options_that_do_not_fit_are_refused(refusal, options, words):
    assert words in refusal(*options.split())


def test_the_table_never_replaces_the_sites(refusal, lanes, tmp_path):
    path = shutil.copy(lanes.vcf, tmp_path)
    assert "is also an input" in refusal("--known-sites", path, "--recal-table", path)


@pytest.mark.slow
def test_ancient_dna_draws_a_warning(tmp_path):
    folder = shared("data/ancient")
    reference = Reference.build(tmp_path, read_fasta(folder / "ref.fa.gz"))
    (tmp_path / "known.vcf").write_text(HEADER)
    log = reference.align("pair", folder / "r1.fq.gz", folder / "r2.fq.gz", "--known-sites", tmp_path / "known.vcf",
                          "-o", tmp_path / "out.bam").log
    assert "as in ancient DNA" in log and "has no site on the reference" in log


def merge_gatk_case(name, folder, *options):
    """Returns the log and GATK's table, and leaves ours beside out.bam."""
    case = shared(f"data/bqsr/{name}")
    reference = Reference.build(folder, read_fasta(case / "ref.fa.gz"))
    log = run("merge", "-x", reference.path, "--device", "cpu", case / "in.bam", "--known-sites", case / "known.vcf.gz",
              "-o", folder / "out.bam", *options).stderr
    return log, gzip.decompress((case / "expected.table.gz").read_bytes()).decode()


def test_the_table_and_every_quality_are_gatks(tmp_path):
    log, table = merge_gatk_case("defaults", tmp_path, "--recalibrate")
    assert (tmp_path / "out.recal.table").read_text() == table
    ours, theirs = (sorted((r.name, r.flag, r.position, r.qualities) for r in parse_sam(tool("samtools", "view", path)))
                    for path in (tmp_path / "out.bam", shared("data/bqsr/defaults/expected.bam")))
    assert len(ours) == 5438 and ours == theirs
    assert "warning: 2174 of the 2174 sites" in log and "ancient" not in log


@pytest.mark.slow
def test_known_sites_leave_gatks_observations(tmp_path):
    """Its errors were weighted by BAQ."""
    _, table = merge_gatk_case("known_sites", tmp_path)
    ours, theirs = ({key: row[0] for key, row in covariate_rows(text).items()}
                    for text in ((tmp_path / "out.recal.table").read_text(), table))
    assert len(ours) > 3000 and ours == theirs


def merge_by_hand(reference, folder, records, *options, **run_options):
    """Of (start, CIGAR, bases, qualities), on chr1."""
    text = "".join(f"@SQ\tSN:{name}\tLN:{len(bases)}\n" for name, bases in reference.contigs.items())
    text += "".join(f"r{i}\t{4 * (cigar == '*')}\tchr1\t{start + 1}\t60\t{cigar}\t*\t0\t0\t{bases}\t{qualities}\n"
                    for i, (start, cigar, bases, qualities) in enumerate(records))
    tool("samtools", "view", "-o", folder / "in.bam", input=text)
    (folder / "known.vcf").write_text(vcf_text([("chr2", 5, 6)]))
    return run("merge", "-x", reference.path, "--device", "cpu", folder / "in.bam", "--known-sites",
               folder / "known.vcf", "--recalibrate", *options, **run_options)


def test_another_aligners_bisulfite_reads_are_refused(reference, tmp_path):
    records = [(start, "50M", reference["chr1"][start:start + 50].replace("C", "T"), "I" * 50) for start in range(1500)]
    assert "bisulfite reads can't" in merge_by_hand(reference, tmp_path, records, status=1).stderr


def test_long_reads_and_those_without_qualities_stay_as_they_are(reference, tmp_path):
    contig = reference["chr1"]
    records = [(0, "1024M", "A" * 1024, "I" * 1024), (1, "*", contig[1:1026], "I" * 1025),
               (2, "50M", contig[2:52], "*"), (3, "50M", "*", "*"),
               (4, "2H3I10=50N10X", contig[1:14] + "A" * 10, "I" * 23)]
    result = merge_by_hand(reference, tmp_path, records, "--recal-table", tmp_path / "table")
    changed = [record.qualities != old[3] for record, old in zip(parse_sam(result.stdout), records)]
    assert changed == [True, False, False, False, True] and "more than 1024 bases" in result.stderr
    table = (tmp_path / "table").read_text()
    assert re.search(r"maximum_cycle_value +1025 ", table) and re.search(r"\nunknown +40 +M +\S+ +1047 ", table)


@pytest.mark.parametrize("unit, spare", (("", "unknown"), ("\tPU:unknown", "no_read_group")))
def test_reads_with_no_group_stay_out_of_the_only_groups_model(reference, tmp_path, unit, spare):
    lines = [f"@SQ\tSN:{name}\tLN:{len(bases)}" for name, bases in reference.contigs.items()] + [f"@RG\tID:a{unit}"]
    lines += [f"{name}\t0\tchr1\t1\t60\t{length}M\t*\t0\t0\t{reference['chr1'][:length]}\t{'I' * length}{tag}"
              for name, length, tag in (("grouped", 50, "\tRG:Z:a"), ("other", 70, ""))]
    tool("samtools", "view", "-b", "-o", tmp_path / "in.bam", "-", input="\n".join(lines) + "\n")
    (tmp_path / "known.vcf").write_text("##fileformat=VCFv4.2\n#CHROM\nchr2\t1\t.\tA\tC\t.\t.\t.\n")
    run("merge", "-x", reference.path, "--device", "cpu", tmp_path / "in.bam", "--known-sites", tmp_path / "known.vcf",
        "--recal-table", tmp_path / "table")
    rows = [line.split() for line in (tmp_path / "table").read_text().splitlines()]
    assert {row[0]: row[4] for row in rows if row[1:2] == ["M"]} == {"unknown" if unit else "a": "50", spare: "70"}
