"""`aligner info`. Its list of cards is in test_no_card.py."""
import re

import pytest

from harness import Read, random_dna, run, write_fastq

CONTIGS = {"chr1": random_dna(5000, 1), "chr2": "N" * 100, "chr1_alt": random_dna(700, 2)}


def info(*arguments, **options):
    return dict(line.split(": ", 1) for line in run("info", *arguments, **options).stdout.splitlines() if line)


def test_it_needs_no_card_and_no_index(tmp_path):
    facts = info(cwd=tmp_path, env={"CUDA_VISIBLE_DEVICES": ""})
    assert f"aligner {facts['version']}\n" == run("--version").stdout
    assert re.match(r"1\.\d+", facts["htslib"])
    assert facts["index"].startswith("none (this folder has no index")
    if facts["CUDA"] == "none":
        assert facts["cards"].startswith("0 (this build has no GPU code") and "compute capabilities" not in facts
    else:
        assert re.fullmatch(r"1\d\.\d", facts["CUDA"]) and facts["cards"].startswith("0 (no GPU found")
        assert min(map(float, facts["compute capabilities"].split())) >= 7.5


def test_the_vector_sets_are_those_that_run(reference, tmp_path):
    reads = write_fastq(tmp_path / "reads.fq", [Read("a", reference["chr1"][:80])])
    usable = [name for name in ("portable", "avx2", "avx512") if
              run("single", "-x", reference.path, "--device", "cpu", "--vectors", name, reads, status=None).stdout]
    assert info(cwd=tmp_path)["vector sets on this CPU"].split() == usable


@pytest.mark.parametrize("options, suffix, bisulfite", [((), ".alx", "no"), (("--bisulfite",), ".alxb", "yes")])
def test_an_index_is_described(make_reference, options, suffix, bisulfite):
    fasta = make_reference(CONTIGS, *options).path
    index = fasta.with_name(fasta.name + suffix)
    fasta.with_name(fasta.name + ".alt").write_text("chr1_alt\n")
    facts = info("-x", fasta, *options)
    assert {"index": str(index), "format version": "1", "bisulfite": bisulfite, "contigs": "3", "ALT contigs": "1",
            "bases": "5800", "file bytes": str(index.stat().st_size)}.items() <= facts.items()
    assert info("-x", index)["bisulfite"] == info(*options, cwd=fasta.parent)["bisulfite"] == bisulfite


def test_memory_follows_the_parts_of_the_index(make_reference):
    """A base takes 0.375 bytes of reference and 2.5 in all, so 3 Mb take 1.07 and 7.2 MiB. A small card leaves out
    0.875 bytes of the suffix sample."""
    facts = info("-x", make_reference({"chr1": "N" * 3_000_000}).path)
    host, card = ([int(facts[f"{kind} memory, seeding on {where}"].split()[0]) for where in ("a GPU", "the CPU")]
                  for kind in ("host", "GPU"))
    assert host == [2, 8] and card[0] - card[1] == 3


def test_a_missing_or_damaged_index_fails(make_reference, tmp_path):
    assert "there is no index" in run("info", "-x", tmp_path / "ref.fa", status=1).stderr
    index = make_reference(CONTIGS).path.with_name("ref.fa.alx")
    index.write_bytes(index.read_bytes()[:-1])
    result = run("info", cwd=index.parent, status=1)
    assert "is truncated" in result.stderr and result.stdout.startswith("version: ")


def test_a_full_disk_fails(tmp_path):
    with open("/dev/full", "w") as full:
        assert "No space left" in run("info", stdout=full, cwd=tmp_path, status=1).stderr
