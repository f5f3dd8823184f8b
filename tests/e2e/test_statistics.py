"""--stats, what MultiQC makes of it, and the summary's warnings."""
import json
import re
from collections import Counter

import pytest

from harness import (ROOT, Read, make_pair, parse_sam, random_dna, reverse_complement, run, sample_pairs, tool,
                     write_fastq, write_pairs)

ADAPTER = "AGATCGGAAGAGCACACGTCTGAACTCCAGTCACATCACGATCTCGTATG"


@pytest.fixture(scope="module")
def files(reference, tmp_path_factory):
    one, two = reference["chr1"], reference["chr2"]
    pairs = sample_pairs(reference.contigs, 600, seed=3, length=150, substitutions=0.02, indels=0.004)
    pairs += [tuple(Read(f"copy{i}", read.bases[:20] + "N" + read.bases[21:]) for read in pairs[i]) for i in range(40)]
    pairs += [make_pair(f"junk{i}", random_dna(300, 100 + i)) for i in range(8)]
    pairs += [make_pair(f"half{i}", two[90 * i:90 * i + 150] + random_dna(150, 500 + i)) for i in range(20)]
    pairs += [make_pair(f"split{i}", one[70 * i:70 * i + 55] + two[50 * i:50 * i + 300]) for i in range(30)]
    pairs += [tuple(read._replace(name=f"{read.name}copy") for read in pair) for pair in pairs
              if pair[0].name in ("half0", "split20")]
    return write_pairs(tmp_path_factory.mktemp("reads"), pairs)


def measure(reference, files, stem, *options):
    run("pair" if len(files) == 2 else "single", "-x", reference.path, "--device", "cpu", *files, "-o", f"{stem}.bam",
        "--stats", f"{stem}.json", *options)
    with open(f"{stem}.json", encoding="utf-8") as file:
        return json.load(file)


@pytest.mark.threads
@pytest.mark.parametrize("mates, options", [(2, "--markdup -t 3 --batch-size 50"), (2, "-M"), (1, "--markdup"),
                                            (2, "--report all-valid")])
def test_counts_are_those_of_samtools_flagstat(reference, files, tmp_path, mates, options):
    ours = measure(reference, files[:mates], tmp_path / "out", *options.split())["flagstat"]
    theirs = json.loads(tool("samtools", "flagstat", "-O", "json", tmp_path / "out.bam"))["QC-passed reads"]
    assert ours == {key: count for key, count in theirs.items() if not key.endswith("%")}
    if "--markdup" in options:
        assert ours["duplicates"] > ours["primary duplicates"]  # a split read's supplementary record
        assert int(tool("samtools", "view", "-c", "-f", 0x404, tmp_path / "out.bam")) == mates - 1  # an unmapped mate


def cycles_of(record, contig):
    """(cycle, whether it differs) for each aligned base."""
    in_read, in_contig = 0, record.start
    for length, operation in record.operations:
        for i in range(length if operation == "M" else 0):
            cycle = len(record.bases) - 1 - in_read - i if record.reverse else in_read + i
            yield cycle, record.bases[in_read + i] != contig[in_contig + i]
        in_read += length * (operation != "D")
        in_contig += length * (operation in "MD")


def as_counter(counts):
    return +Counter(dict(enumerate(counts)))


def test_histograms_are_those_of_the_records(reference, files, tmp_path):
    stats = measure(reference, files, tmp_path / "out")
    sam = parse_sam(tool("samtools", "view", tmp_path / "out.bam"))
    mapped = [record for record in sam.primaries if not record.unmapped]
    inserts = sorted(abs(a.tlen) for a, b in sam.pairs if not a.unmapped and not b.unmapped and a.contig == b.contig)
    assert as_counter(stats["insert_size"]["histogram"]) == Counter(inserts)
    assert stats["insert_size"]["median"] == inserts[(len(inserts) - 1) // 2]
    assert as_counter(stats["mapq_histogram"]) == Counter(record.mapq for record in mapped)
    assert stats["reads_by_contig"] == Counter(record.contig for record in mapped)
    assert stats["bases"] == sum(len(record.bases) for record in sam.primaries)
    for key in ("read1", "read2"):
        bases = [base for record in mapped if record.second == (key == "read2")
                 for base in cycles_of(record, reference[record.contig])]
        assert as_counter(stats["cycles"][key]["aligned"]) == Counter(cycle for cycle, _ in bases)
        assert as_counter(stats["cycles"][key]["mismatches"]) == Counter(cycle for cycle, differs in bases if differs)
    assert stats["mismatch_rate"] == pytest.approx(0.02, abs=0.003)
    assert stats["inputs"][0]["insert_model"]["mean"] == pytest.approx(350, abs=10)
    assert (stats["duplicates"], stats["warnings"]) == (None, [])


def keys_of(value):
    items = value.items() if isinstance(value, dict) else enumerate(value) if isinstance(value, list) else ()
    for key, inner in items:
        yield from [key] * isinstance(key, str)
        yield from keys_of(inner) if key not in ("flagstat", "reads_by_contig", "by_contig", "at_least") else ()


def test_every_key_is_documented(reference, files, tmp_path):
    page = (ROOT / "docs/statistics.md").read_text()
    (tmp_path / "t.bed").write_text("chr1\t0\t1\nchr2\t0\t900\n")
    stats = measure(reference, files, tmp_path / "out", "--markdup", "--targets", tmp_path / "t.bed")
    assert [key for key in keys_of(stats) if not re.search(f"[`.]{key}[`.]", page)] == []


def test_names_stay_text(reference, files, tmp_path):
    odd = tmp_path / 'a"b\\c\né\udcff.fq'
    odd.write_bytes(files[0].read_bytes())
    stats = measure(reference, [odd], tmp_path / "<b>x y")
    assert stats["inputs"][0]["files"] == [str(odd).replace("\udcff", "\ufffd")]
    assert stats["sample"] == "_b_x_y"


def lines_of(plot):
    """MultiQC's own record of a plot has changed its shape."""
    (lines,) = plot["datasets"]
    if isinstance(lines, dict):
        return {line["name"]: line["pairs"] for line in lines["lines"]}
    return {line["name"]: line["data"] for line in lines}


@pytest.mark.slow
def test_multiqc_shows_the_runs(reference, files, tmp_path):
    (tmp_path / "t.bed").write_text("chr1\t0\t9000\n")
    first = measure(reference, files, tmp_path / "first", "--markdup", "--targets", tmp_path / "t.bed",
                    "-R", "@RG\\tID:<i>lane")
    measure(reference, files[:1], tmp_path / "second", "--sort")
    tool("multiqc", "--quiet", "--no-ansi", "--cl-config", "no_version_check: true", ".", cwd=tmp_path)
    data = json.loads((tmp_path / "multiqc_data/multiqc_data.json").read_text())
    general, tables = {}, data["report_general_stats_data"]
    for table in tables.values() if isinstance(tables, dict) else tables:
        for sample, row in table.items():
            general.setdefault(sample, {}).update(row)
    shown = re.search(r'<table id="general_stats_table.*?</table>', (tmp_path / "multiqc_report.html").read_text(),
                      re.DOTALL)
    assert set(re.findall(r'data-original-sn="(.*?)"', shown[0])) == {"first", "second"}
    assert (general["first"]["reads"], general["second"]["reads"]) == (1400, 700)
    assert general["first"]["mapped"] == pytest.approx(first["flagstat"]["primary mapped"] / 14, rel=1e-5)
    assert general["first"]["READ_PAIR_DUPLICATES"] == first["duplicates"]["pair_duplicates"] >= 40
    plots = {name: lines_of(plot) for name, plot in data["report_plot_data"].items()
             if name.startswith("aligner") and name.endswith("_plot")}
    assert plots.keys() == {f"aligner_{name}_plot" for name in (
        "mapq", "insert_size", "mismatches", "quality", "gc", "depth", "contigs", "gc_bias", "target_depth")}
    assert (general["first"]["q30"], general["first"]["target_depth"]) == (100, first["targets"]["mean"])
    assert "Target depth" in shown[0] and "Fold-80" in shown[0] and "Mean depth of the reference" in shown[0]
    assert plots["aligner_quality_plot"]["first _i_lane (1) read 2"][0] == [1, 40]
    for name, figures in (("depth", first["coverage"]["without_n"]), ("target_depth", first["targets"])):
        assert plots[f"aligner_{name}_plot"]["first"][1] == [1, pytest.approx(100 * figures["at_least"]["1"])]
    assert [file.name for file in tmp_path.glob("first.*_mqc.json")] == ["first.general_mqc.json"]
    assert plots["aligner_mismatches_plot"]["first read 1"][9] == [
        10, pytest.approx(100 * first["cycles"]["read1"]["mismatch_rate"][9], rel=1e-4)]
    assert plots["aligner_mapq_plot"]["first"] == [list(point) for point in enumerate(first["mapq_histogram"])]
    assert plots["aligner_insert_size_plot"]["first"][350] == [350, first["insert_size"]["histogram"][350]]
    assert plots["aligner_mismatches_plot"].keys() == {"first read 1", "first read 2", "second"}


def warnings_of(sam):
    return re.findall(r"warning: (.*)", sam.log)


def test_warning_of_the_wrong_genome(reference):
    (warning,) = warnings_of(reference.pair(sample_pairs({"other": random_dna(20000, 9)}, 100, seed=1)))
    assert "only 0.0% of the reads mapped" in warning


def test_warning_of_an_odd_orientation_unless_it_was_named(reference):
    pairs = [[Read(read.name, reverse_complement(read.bases)) for read in pair]
             for pair in sample_pairs(reference.contigs, 200, seed=1)]
    for options in ((), ("--insert", "50,500")):
        (warning,) = warnings_of(reference.pair(pairs, *options))
        assert "orientation RF" in warning
    assert warnings_of(reference.pair(pairs, "--orientation", "rf")) == []


def test_warning_of_few_proper_pairs(reference):
    (warning,) = warnings_of(reference.pair(sample_pairs(reference.contigs, 200, seed=1), "--insert", "900,1000"))
    assert "are proper" in warning


def test_warning_of_read_through(reference, tmp_path):
    inserts = [reference["chr1"][100 * i:100 * i + 70] for i in range(120)]
    unknown = random_dna(30, 5)
    pairs = [(Read(f"p{i}", bases + unknown), Read(f"p{i}", reverse_complement(bases) + unknown))
             for i, bases in enumerate(inserts)]
    singles = write_fastq(tmp_path / "reads.fq", [Read(f"s{i}", bases + ADAPTER) for i, bases in enumerate(inserts)])
    for sam in (reference.pair(pairs), reference.align("single", singles)):
        (warning,) = warnings_of(sam)
        assert re.match(r"(9\d|100)\.\d% of the mapped reads run on into the adapter", warning)
