"""Several lanes from a sample sheet."""
import json

import pytest

from harness import Read, fails, run, sample_pairs, tool, write_fastq, write_pairs

SHEET = "read1\tread2\tID\tSM\tLB\na/r1.fq\ta/r2.fq\tone\ts 1\tx\nb/r1.fq\tb/r2.fq\ttwo\ts 1\t\n"
GROUPS = ["@RG\tID:one\tSM:s 1\tLB:x", "@RG\tID:two\tSM:s 1"]
TURN_READS = 131072


@pytest.fixture(scope="module")
def folder(reference, tmp_path_factory):
    """Two lanes whose inserts differ."""
    folder = tmp_path_factory.mktemp("lanes")
    for name, insert in (("a", 200), ("b", 900)):
        (folder / name).mkdir()
        write_pairs(folder / name, sample_pairs(reference.contigs, 40, insert, length=50, insert=insert))
    return folder


@pytest.fixture(scope="module")
def separate(reference, folder):
    return [line for name, group in zip("ab", GROUPS)
            for line in reference.align("pair", folder / name / "r1.fq", folder / name / "r2.fq", "-R", group).lines]


def sheet_at(folder, text):
    (folder / "sheet").write_bytes(text if isinstance(text, bytes) else text.encode())
    return folder / "sheet"


@pytest.mark.threads
def test_each_lane_gets_the_records_of_its_own_run(reference, folder, separate, tmp_path):
    sam = reference.align("pair", "--sample-sheet", sheet_at(folder, SHEET), "--batch-size", 7,
                          "--stats", tmp_path / "s.json")
    assert sam.lines == separate and sam.header[3:-1] == GROUPS
    assert "insert size of one" in sam.log and "insert size of two" in sam.log
    means = [lane["insert_model"]["mean"] for lane in json.loads((tmp_path / "s.json").read_text())["inputs"]]
    assert means == [pytest.approx(200, abs=30), pytest.approx(900, abs=30)]


SAVED = {
    "excel csv": "\ufeff" + SHEET.replace("\t", ",").replace("\n", ",,\r\n") + ",,,,,\r\n",
    "semicolons": SHEET.replace("\t", ";"),
    "quoted": "".join('"' + row.replace("\t", '", "') + '"\n' for row in SHEET.splitlines()),
    "sep line": "sep=|\r\n" + SHEET.replace("\t", "|"),
    "extra columns": "".join(f"notes\t{row}\t12.5\n" for row in SHEET.splitlines()),
    "old mac": SHEET.replace("\n", "\r"),
    "typed": "# lanes\n\n" + SHEET.replace("\t", " \t ").replace("ID", "id").replace("read1", "Read1").rstrip(),
}


@pytest.mark.parametrize("form", SAVED)
def test_saved_forms_give_the_clean_result(reference, folder, separate, form):
    sam = reference.align("pair", "--sample-sheet", sheet_at(folder, SAVED[form]))
    assert sam.lines == separate and sam.header[3:-1] == GROUPS


def test_cells_stay_text(reference, folder):
    text = f'DS,read1,ID\n"a\\tb, ""c""",{folder}/a/r1.fq,x\n'
    assert reference.align("single", "--sample-sheet", "-", input=text).header[3] == '@RG\tID:x\tDS:a\\tb, "c"'


@pytest.mark.parametrize("text, words", [
    ("", "lists no lane"),
    (SHEET.partition("\n")[2], "line 1: there is no column read1"),
    (SHEET.replace("\t", " "), "between tabs or commas"),
    (SHEET.replace("ID", "PU"), "line 1: there is no column ID"),
    (SHEET.replace("LB", "sm"), "two columns named"),
    (SHEET.replace("two", "one"), "line 3: line 2 has the ID 'one' too"),
    (SHEET.replace("two", ""), "line 3: ID is empty"),
    (SHEET.replace("b/r2", "./a/r2"), "line 3: line 2 has"),
    (SHEET.replace("read2", "reverse"), "line 2: 'pair' needs two files, and there is no column read2"),
    (SHEET.replace("b/r2", "c/r2"), "c/r2.fq: No such file"),
    (SHEET.replace("\tx", "\tx\ty"), "line 2: there are 6 cells for 5 columns"),
    (SHEET.replace("one", '"one'), "line 2: a quote is never closed"),
    (SHEET.encode("utf-16"), "UTF-16"),
    ("read1,read2,ID,SM\n" + "".join(f"a,b,{n},{n}\n" for n in range(65)), "line 66: there are more than 64 lanes"),
    ("read1,read2,ID,SM\na,b,x,1\nc,d,x,2", "line 3: line 2 has the ID 'x' too"),
], ids=lambda value: str(value)[-24:])
def test_a_bad_sheet_is_refused_with_its_line(reference, folder, text, words):
    assert words in run("pair", "-x", reference.path, "--sample-sheet", sheet_at(folder, text), status=1).stderr


def test_the_sheet_stands_for_the_files_and_the_read_group(reference, folder):
    command = ("pair", "-x", reference.path, "--sample-sheet", sheet_at(folder, SHEET))
    assert "leave out 'r.fq'" in run(*command, "r.fq", status=2).stderr
    assert "contradict" in run(*command, "-R", GROUPS[0], status=2).stderr
    for path in ("sheet", "b/r2.fq"):
        assert "also an input" in fails(*command, "-o", folder / path)


COHORT = "sample,fastq_1,fastq_2\nliver,a/r1.fq,a/r2.fq\nlung,b/r1.fq,b/r2.fq\n"


def test_one_of_several_samples_must_be_chosen(reference, folder):
    absent = "".join(f"s{number},{number}_1.fq,{number}_2.fq\n" for number in range(500))
    command = ("--sample-sheet", sheet_at(folder, COHORT + absent))
    assert "samples 'liver', 'lung', 's0', 's1', 's2' and others; choose one with --sample" in fails(
        "pair", "-x", reference.path, *command)
    assert "no sample 'Lung'; give --sample one of 'liver', 'lung'" in fails(
        "pair", "-x", reference.path, *command, "--sample", "Lung")
    group = "@RG\tID:lung.1\tSM:lung\tLB:lung"
    sam = reference.align("pair", *command, "--sample", "lung")
    assert sam.header[3:-1] == [group]
    assert sam.lines == reference.align("pair", folder / "b/r1.fq", folder / "b/r2.fq", "-R", group).lines
    assert "add --sample-sheet" in run("single", "r.fq", "--sample", "lung", status=2).stderr


@pytest.mark.parametrize("columns, cell", [("sample", "x"), ("ID", "{}"), ("ID,SM", "{},x")])
def test_replicates_are_never_pooled(reference, folder, columns, cell):
    text = f"read1,replicate,{columns}\n" + "".join(f"{name}/r1.fq,{name},{cell.format(name)}\n" for name in "ab")
    assert "REPb'; choose one" in fails("single", "-x", reference.path, "--sample-sheet", sheet_at(folder, text))


def test_the_platform_serves_rows_that_have_none(reference, folder):
    command = ("single", "--sample-sheet", sheet_at(folder, "ID,read1,PL\na,a/r1.fq,\nb,b/r1.fq,ULTIMA\n"))
    assert reference.align(*command, "--platform", "ILLUMINA").header[3:-1] == [
        "@RG\tID:a\tPL:ILLUMINA", "@RG\tID:b\tPL:ULTIMA"]
    assert "one word" in run(*command, "--platform", "A\tSM:b", status=2).stderr
    assert "needs --sample-sheet" in run("single", "r.fq", "--platform", "ILLUMINA", status=2).stderr


def bam_of_copies(reference, path, *groups):
    """Each group, such as "x SM:s", has one read, which is the same in all."""
    lines = ["@RG ID:" + group for group in groups]
    lines += [f"{path.stem}{group[0]} 4 * 0 0 * * 0 0 {reference['chr1'][:50]} * RG:Z:{group[0]} XY:i:1"
              for group in groups]
    tool("samtools", "view", "-o", path, input="\n".join(lines).replace(" ", "\t"))


@pytest.mark.parametrize("files, library, expected", [
    ([["x SM:old LB:x PU:u", "y SM:old LB:y"]], "", ["x SM:s LB:x PU:u", "y SM:s LB:y"]),
    ([["x SM:old LB:x", "y SM:old LB:y"]], "l", ["x SM:s LB:x", "y SM:s LB:y"]),
    ([["x SM:a", "y SM:b"]], "", ["x SM:a LB:s", "y SM:b LB:s"]),
    ([["x LB:x PL:P"], ["x LB:y"]], "", ["s.1 SM:s LB:x PL:P", "s.2 SM:s LB:y"]),
    ([["x LB:x"]], "l", ["s.1 SM:s LB:l"]),
    ([["x LB:a", "y LB:b"], ["y LB:c", "z LB:d"]], "",
     ["x SM:s LB:a", "y SM:s LB:b", "s.2.y SM:s LB:c", "s.2.z SM:s LB:d"]),
], ids=range(6))
def test_a_bam_in_a_sheet_keeps_its_libraries_and_samples(reference, tmp_path, files, library, expected):
    for number, groups in enumerate(files):
        bam_of_copies(reference, tmp_path / f"{number}.bam", *groups)
    sheet = sheet_at(tmp_path, "sample,LB,bam\n" + "".join(f"s,{library},{n}.bam\n" for n in range(len(files))))
    sam = reference.align("pair", "--sample-sheet", sheet, "--markdup")
    assert [line[7:].replace("\t", " ") for line in sam.header if line.startswith("@RG")] == expected
    assert sorted((record.tags["RG"], record.tags["XY"], record.flag) for record in sam) == sorted(
        (group.split()[0], 1, 0) for group in expected)


def test_no_output_replaces_the_reads_of_another_sample(reference, folder):
    before = (folder / "a/r1.fq").read_bytes()
    fails("pair", "-x", reference.path, "--sample-sheet", sheet_at(folder, COHORT), "--sample", "lung",
          "--unaligned", folder / "a/r1.fq")
    assert (folder / "a/r1.fq").read_bytes() == before


def test_several_sm_values_share_an_output_unless_one_is_chosen(reference, folder, separate):
    command = ("pair", "--sample-sheet", sheet_at(folder, SHEET.replace("two\ts 1", "two\ts 2")))
    assert reference.align(*command).lines == separate
    assert reference.align(*command, "--sample", "s 2").lines == separate[80:]


@pytest.mark.parametrize("order", [1, -1])
@pytest.mark.parametrize("options", [(), ("--batch-size", 1), ("--batch-size", 7, "--insert", "100,300")])
def test_single_and_paired_lanes_are_each_what_they_are(reference, folder, order, options):
    lanes = [("pair", "p", "a/r1.fq", "a/r2.fq"), ("single", "s", "b/r1.fq")][::order]
    sheet = sheet_at(folder, "ID,read1,read2\n" + "".join(",".join(lane[1:]) + "\n" for lane in lanes))
    expected = [line for command, name, *files in lanes for line in reference.align(
        command, *(folder / file for file in files), "-R", f"@RG\tID:{name}", *options * (command == "pair")).lines]
    assert reference.align("pair", "--sample-sheet", sheet, *options).lines == expected


def test_single_and_paired_lanes_are_sharded_and_merged(reference, folder, tmp_path):
    command = ("pair", "-x", reference.path, "--device", "cpu", "--sample-sheet",
               sheet_at(folder, "ID,read1,read2\ns,b/r1.fq,\np,a/r1.fq,a/r2.fq\n"))
    log = run(*command, "--markdup", "-o", tmp_path / "whole.bam", "--unaligned", tmp_path / "un%.fq").stderr
    assert "all unaligned reads go to one file" in log
    shards = [tmp_path / f"{number}.bam" for number in (1, 2)]
    for shard in shards:
        run(*command, "--shard", f"{shard.stem}/2", "-o", shard)
    run("merge", "-x", reference.path, "--device", "cpu", *shards, "--markdup", "-o", tmp_path / "merged.bam")
    whole, merged = (tool("samtools", "view", tmp_path / name) for name in ("whole.bam", "merged.bam"))
    assert merged == whole and len(whole.splitlines()) == 120


@pytest.mark.slow
def test_lanes_take_turns_whatever_the_batch_size(reference, tmp_path):
    counts = {"a": TURN_READS + 5, "none": 0, "b": 3}
    for name, count in counts.items():
        write_fastq(tmp_path / name, [Read(f"{name}-{number}", "N") for number in range(count)])
    sheet = sheet_at(tmp_path, "read1,ID\n" + "".join(f"{name},{name}\n" for name in counts))
    expected = [*(f"a-{number}" for number in range(TURN_READS)), "b-0", "b-1", "b-2",
                *(f"a-{TURN_READS + number}" for number in range(5))]
    for options in ((), ("--batch-size", 9999)):
        text = run("single", "-x", reference.path, "--device", "cpu", "--sample-sheet", sheet, *options).stdout
        assert [line.partition("\t")[0] for line in text.splitlines() if line[0] != "@"] == expected
