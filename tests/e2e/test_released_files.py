"""Indexes and shards that a release wrote open in every later one. tests/released/README.md says how they were made."""
import shutil

import pytest

from harness import ROOT, Reference, fails, parse_sam, read_fasta, run, sample_pairs, tool

RELEASES = sorted(path for path in (ROOT / "tests/released").iterdir() if path.is_dir())


@pytest.fixture(params=RELEASES, ids=lambda path: path.name)
def release(request, tmp_path):
    folder = shutil.copytree(request.param, tmp_path / "release")
    return Reference(folder / "ref.fa", read_fasta(folder / "ref.fa"))


@pytest.mark.parametrize("options", [(), ("--bisulfite",)])
def test_an_index_gives_the_records_of_a_new_one(release, make_reference, options):
    pairs = sample_pairs({"one": release["one"]}, 50, 1, substitutions=0)
    sam = release.pair(pairs, *options)
    for first, second in sam.pairs:
        _, contig, start, end = first.name.split(":")
        assert (first.contig, min(first.start, second.start), max(first.end, second.end), first.mapq) == (
            contig, int(start), int(end), 60)
    pairs = sample_pairs(release.contigs, 200, 2, substitutions=0.02, indels=0.005)
    old, new = (index.pair(pairs, *options) for index in (release, make_reference(release.contigs, *options)))
    assert old.lines == new.lines and old.header[:-1] == new.header[:-1]


@pytest.mark.parametrize("release", [path for path in RELEASES if (path / "panel").is_dir()], indirect=True,
                         ids=lambda path: path.name)
def test_an_index_with_haplotypes_gives_the_records_of_a_new_one(release, make_reference):
    folder = release.path.parent / "panel"
    donor, kept = read_fasta(folder / "donor.fa"), Reference(shutil.copy(release.path, folder), release.contigs)
    pairs = sample_pairs(donor, 200, 3, substitutions=0)
    old, new = kept.pair(pairs), make_reference(release.contigs, "--haplotypes", folder / "panel.vcf").pair(pairs)
    assert old.lines == new.lines != release.pair(pairs).lines
    with open(kept.path, "a") as fasta:
        fasta.write("ACGT\n")
    assert "aligner index --haplotypes PANEL.vcf" in fails("single", "-x", kept.path, folder / "donor.fa")


def test_shards_merge_into_the_records_that_they_hold(release):
    folder = release.path.parent
    shards = folder / "shard1.bam", folder / "shard2.bam"
    held = parse_sam("".join(tool("samtools", "view", shard) for shard in shards))
    merged = parse_sam(run("merge", "-x", release.path, *shards, "--device", "cpu").stdout)
    assert sorted(merged.lines) == sorted(held.lines) and sum(not record.unmapped for record in merged) == 120
    places = [(record.contig, record.position) for record in merged if record.contig != "*"]
    assert places == sorted(places)
    marked = parse_sam(run("merge", "-x", release.path, *shards, "--device", "cpu", "--markdup").stdout)
    assert sum(record.flag & 0x400 > 0 for record in marked) == 20
