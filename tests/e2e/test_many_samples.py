"""{sample} in the outputs' names: every sample of a sheet in one process."""
import csv
import json
import re
import resource
import shutil

import pytest

from harness import fastq_text, run, sample_pairs, tool

SITES = "##fileformat=VCFv4.2\n#CHROM\tPOS\tID\tREF\tALT\tQUAL\tFILTER\tINFO\nchr1\t501\t.\t{}\tN\t.\t.\t.\n"


class Plate:
    def __init__(self, folder, reference):
        self.folder, self.reference = folder, reference

    def fill(self, *names, pairs=60):
        """A lane for each name, with its own reads and insert size. A name that ends in 1 has single reads."""
        rows = ["sample,read1,read2"]
        for number, name in enumerate(names):
            lane = sample_pairs(self.reference.contigs, pairs, number, length=50, insert=200 + 300 * (number % 3))
            for mate in (0, 1):
                (self.folder / f"{number}_{mate}.fq").write_text(fastq_text(pair[mate] for pair in lane + lane[:5]))
            rows.append(f"{name},{number}_0.fq," + ("" if name.endswith("1") else f"{number}_1.fq"))
        (self.folder / "plate.csv").write_text("\n".join(rows))

    def run(self, options, **more):
        return run("pair", "-x", self.reference.path, "--device", "cpu", "--sample-sheet", "plate.csv", "-t", 3,
                   *options.split(), cwd=self.folder, **more).stderr

    def files(self, top):
        return {str(path.relative_to(self.folder / top)): path for path in (self.folder / top).rglob("*")}

    def table(self, name):
        return {row["sample"]: row for row in csv.DictReader((self.folder / name).open(), delimiter="\t")}


@pytest.fixture
def plate(reference, tmp_path):
    return Plate(tmp_path, reference)


def contents(path, reference):
    """Without the command line and the times."""
    if path.suffix in (".bam", ".cram"):
        return re.sub(r"\tCL:.*", "", tool("samtools", "view", "-h", "--no-PG", "-T", reference, path))
    if path.suffix == ".json":
        return {key: value for key, value in json.loads(path.read_text()).items()
                if key != "command_line" and "seconds" not in key}
    return path.suffix in (".bai", ".crai") or path.read_bytes()


@pytest.mark.parametrize("options", [
    pytest.param("--markdup --known-sites k.vcf --recalibrate --targets t.bed --stats @/{sample}.json "
                 "-o @/{sample}.bam", marks=pytest.mark.threads),
    "--sort --sort-memory 1M -o @/{sample}.cram",
    "--batch-size 7 -T 50 --unaligned @/{sample}_%.fq --shard 1/1 -o @/{sample}.bam"])
def test_each_sample_gets_the_files_of_its_own_run(plate, reference, options):
    names = ("A2", "A1", "B2", "A2", "ü;$(x)")
    plate.fill(*names)
    (plate.folder / "k.vcf").write_text(SITES.format(reference["chr1"][500]))
    (plate.folder / "t.bed").write_text("chr1\t0\t30000\n")
    log = plate.run(options.replace("@", "all"))
    assert log.count("index: ") == 1 and log.count("known sites: ") <= 1 and "(sample 4 of 4)" in log
    (plate.folder / "each").mkdir()
    for name in set(names):
        plate.run(options.replace("@", "each").replace("{sample}", name) + f" --sample {name}")
    together, alone = plate.files("all"), plate.files("each")
    assert set(together) - {"all_samples.tsv"} == set(alone)
    fasta = shutil.copy(reference.path, plate.folder)
    for name, path in alone.items():
        assert contents(together[name], fasta) == contents(path, fasta), name


@pytest.mark.threads
def test_a_sample_that_fails_leaves_nothing_and_the_others_finish(plate):
    plate.fill("a", "early", "b", "late", "kept", "c")
    (plate.folder / "1_1.fq").write_text("@cut\nAC")
    for mate in (0, 1):
        with (plate.folder / f"3_{mate}.fq").open("a") as file:
            file.write("@x\nA\n+\nI\n" * 17000 + "@x\n7\n+\nI\n" + "@x\nA\n+\nI\n" * 9000)
    (plate.folder / "out/kept").mkdir(parents=True)
    (plate.folder / "out/kept/x.bam").write_text("notes")
    command = "--markdup --batch-size 300 --stats out/{sample}/x.json -o out/{sample}/x.bam"
    log = plate.run(command, status=1)
    assert "3 of 6 samples failed: 'early', 'late', 'kept'" in log.splitlines()[-1]
    assert re.search(r"error: early: 1_1.fq: record 1", log) and re.search(r"error: late: 3_0.fq: record 17066", log)
    files = plate.files("out")
    assert {name for name in files if "/" not in name} == {"a", "b", "c", "kept", "all_samples.tsv"}
    assert [name for name in files if name.startswith("kept/")] == ["kept/x.bam"]
    assert [tool("samtools", "view", "-c", files[f"{name}/x.bam"]) for name in "abc"] == ["130\n"] * 3
    assert [list(json.loads(files[f"{name}/x.general_mqc.json"].read_text())["data"]) for name in "abc"] == [
        ["a"], ["b"], ["c"]]
    assert "INPUT=[b]" in files["b/x.markdup_metrics.txt"].read_text()
    table = plate.table("out/all_samples.tsv")
    assert [(name, row["status"], row["reads"]) for name, row in table.items()][:2] == [
        ("a", "done", "130"), ("early", "failed", "NA")]
    assert float(table["c"]["duplicates"]) == pytest.approx(100 * 10 / 130, abs=0.2) and "on_target" not in table["c"]
    plate.run(command + " --sample kept --force")
    assert plate.table("out/all_samples.tsv") == table
    assert "2 of 6" in plate.run(command, status=1) and plate.table("out/all_samples.tsv")["kept"]["status"] == "done"


@pytest.mark.parametrize("names, options, status, words", [
    (("a", "../b"), "-o out/{sample}.bam", 1, "line 3: the sample '../b'"),
    (("a", ".."), "-o out/{sample}/x.bam", 1, "line 3: the sample '..'"),
    (("a", "5%"), "-o /dev/null --unaligned out/{sample}.fq", 1, "line 3: the sample '5%'"),
    (("a", "A"), "-o out/{sample}.bam", 1, "'a' and 'A' would both write"),
    (("a", "a.general_mqc"), "-o /dev/null --stats out/{sample}.json", 1, "would both write"),
    (("a", "b"), "-o out/{sample}/../x.bam", 1, "would both write"),
    (("a", "all_samples"), "-o out/{sample}.tsv --stats out/{sample}.json", 1, "the table of all samples"),
    (("a", "b"), "-o out/{sample}.bam --stats s.json", 2, "give --stats a name with {sample}"),
    (("a", "b"), "--stats out/{sample}.json", 2, "give --output a name with {sample}"),
], ids=range(9))
def test_a_plate_whose_files_would_meet_is_refused_before_it_starts(plate, names, options, status, words):
    plate.fill(*names, pairs=1)
    log = plate.run(options, status=status)
    assert words in log and "device" not in log and not (plate.folder / "out").exists()


def test_the_whole_sheet_is_checked_first(plate):
    plate.fill("a", "b", pairs=1)
    assert "is also an input" in plate.run("-o /dev/null --force --sample a --unaligned {sample}/../1_0.fq", status=1)
    (plate.folder / "1_1.fq").unlink()
    assert "line 3: 1_1.fq: No such file" in plate.run("-o {sample}.bam", status=1)
    assert not list(plate.folder.glob("*.bam"))
    assert "needs --sample-sheet" in run("single", "r.fq", "-o", "{sample}.bam", status=2).stderr


@pytest.mark.slow
def test_open_files_do_not_grow_with_the_samples(plate):
    plate.fill(*(f"s{number}" for number in range(70)), pairs=1)
    plate.run("--sort -o out/{sample}.bam", preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_NOFILE, (60, 60)))
    assert len(plate.files("out")) == 140
