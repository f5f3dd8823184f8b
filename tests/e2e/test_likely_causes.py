"""A warning names the cause that fits the run, and the statistics give what a library's kind calls for."""
import json
import random
import re

import pytest

from harness import Read, make_pair, random_dna, reverse_complement, sample_pairs, write_fastq, write_pairs

GENOME = {"chr1": random_dna(20000, 3), "lambda": random_dna(5000, 4)}


@pytest.fixture(scope="module")
def treated(make_reference):
    return make_reference(GENOME, "--bisulfite")


def warnings_of(sam):
    return re.findall(r"warning: (.*)", sam.log)


def bisulfite_reads(folder, changes):
    return write_fastq(folder / "r.fq", [Read(f"r{number}", GENOME["chr1"][90 * number:][:100].replace(*change))
                                         for number, change in enumerate(changes * (200 // len(changes)))])


@pytest.mark.parametrize("changes, options, advice", [
    (["GA"], (), "add --pbat"),
    (["GA", "CT"], (), "add --non-directional"),
    (["CT"], ("--pbat",), "leave out --pbat"),
    (["GA", "CT"], ("--pbat",), "use --non-directional"),
])
def test_the_wrong_direction_of_a_bisulfite_library(treated, tmp_path, changes, options, advice):
    (warning,) = warnings_of(treated.align("single", bisulfite_reads(tmp_path, changes), "--bisulfite", *options))
    assert advice in warning


def test_bisulfite_is_blamed_only_when_the_reads_show_it(treated, make_reference, tmp_path):
    (warning,) = warnings_of(make_reference(GENOME).align("single", bisulfite_reads(tmp_path, ["CT"])))
    assert warning.endswith("add --bisulfite")
    foreign = [Read(f"r{number}", random_dna(100, 50 + number).replace("C", "T")) for number in range(200)]
    (warning,) = warnings_of(treated.align("single", write_fastq(tmp_path / "r.fq", foreign), "--bisulfite"))
    assert "right genome" in warning


def test_a_draft_assembly(make_reference):
    whole = GENOME["chr1"]
    draft = make_reference({f"contig{start}": whole[start:start + 500] for start in range(0, len(whole), 500)})
    (warning,) = warnings_of(draft.pair(sample_pairs({"whole": whole}, 400, seed=1)))
    assert "span two contigs" in warning and "500 bases on average" in warning


def test_depletion_expects_foreign_reads(reference):
    assert not warnings_of(reference.pair(sample_pairs(GENOME, 100, seed=1), "--preset", "depletion"))


def test_the_conversion_rate_is_that_of_counting_base_by_base(treated, tmp_path):
    rng, pairs = random.Random(1), []
    expected = {context: {"converted": 0, "unconverted": 0} for context in ("cpg", "chg", "chh")}
    for number in range(60):
        contig = rng.choice(list(GENOME))
        strand = rng.choice((str, reverse_complement))(GENOME[contig])
        start, letters = rng.randrange(10, 4000), []
        for at in range(start, start + 200):
            context = "cpg" if strand[at + 1] == "G" else "chg" if strand[at + 2] == "G" else "chh"
            is_converted = contig == "lambda" or rng.random() < (0.3 if context == "cpg" else 0.9)
            if strand[at] == "C":
                expected[context]["converted" if is_converted else "unconverted"] += 1
            letters.append("T" if strand[at] == "C" and is_converted else strand[at])
        pairs.append(make_pair(f"r{number}", "".join(letters)))
    treated.align("pair", *write_pairs(tmp_path, pairs), "--bisulfite", "--stats", tmp_path / "s.json")
    figures = json.loads((tmp_path / "s.json").read_text())["bisulfite"]
    assert {context: figures[context] for context in expected} == expected
    outside = [expected["chg"][key] + expected["chh"][key] for key in ("converted", "unconverted")]
    assert figures["conversion_rate"] == pytest.approx(outside[0] / sum(outside), rel=1e-5)
    assert figures["conversion_by_contig"] == {"chr1": pytest.approx(0.9, abs=0.03), "lambda": 1}


@pytest.mark.parametrize("read_length, primer", ((250, 0), (100, 0), (150, 25)))
def test_a_tiled_amplicon_that_dropped_out(reference, tmp_path, read_length, primer):
    """With a primer's length, the rows leave the primers out."""
    starts = {"first": 1000, "second": 1300, "lost": 1600, "last": 1900}
    (tmp_path / "t.bed").write_text("".join(f"chr1\t{start + primer}\t{start + 400 - primer}\t{name}\n"
                                            for name, start in starts.items()))
    pairs = [make_pair(name, reference["chr1"][start:start + 400], read_length)
             for name, start in starts.items() if name != "lost"]
    reference.align("pair", *write_pairs(tmp_path, pairs), "--sort", "--targets", tmp_path / "t.bed", "--stats",
                    tmp_path / "s.json")
    listed = json.loads((tmp_path / "s.json").read_text())["targets"]["without_reads"]
    assert [target["name"] for target in listed] == ["lost"]
