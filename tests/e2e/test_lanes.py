"""Several lanes from a sample sheet."""
import json

import pytest

from harness import Read, fails, run, sample_pairs, write_fastq, write_pairs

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
    (SHEET.partition("\n")[2], "line 1: 'a/r1.fq' is not a column's name"),
    (SHEET.replace("\t", " "), "between tabs or commas"),
    (SHEET.replace("ID", "PU"), "line 1: there is no column ID"),
    (SHEET.replace("LB", "sm"), "two columns named"),
    (SHEET.replace("two", "one"), "line 3: line 2 has the ID 'one' too"),
    (SHEET.replace("two", ""), "line 3: ID is empty"),
    (SHEET.replace("b/r2", "./a/r2"), "line 3: line 2 has"),
    (SHEET.replace("b/r2.fq", ""), "line 3: 'pair' needs two files"),
    (SHEET.replace("b/r2", "c/r2"), "c/r2.fq: No such file"),
    (SHEET.replace("\tx", "\tx\ty"), "line 2: there are 6 cells for 5 columns"),
    (SHEET.replace("one", '"one'), "line 2: a quote is never closed"),
    (SHEET.encode("utf-16"), "UTF-16"),
    ("read1,read2,ID\n" + "a,b,c\n" * 65, "line 66: there are more than 64 lanes"),
    ("#" * 2_000_000, "limit of 1 MiB"),
], ids=lambda value: str(value)[-24:])
def test_a_bad_sheet_is_refused_with_its_line(reference, folder, text, words):
    assert words in run("pair", "-x", reference.path, "--sample-sheet", sheet_at(folder, text), status=1).stderr


def test_the_sheet_stands_for_the_files_and_the_read_group(reference, folder):
    command = ("pair", "-x", reference.path, "--sample-sheet", sheet_at(folder, SHEET))
    assert "leave out 'r.fq'" in run(*command, "r.fq", status=2).stderr
    assert "contradict" in run(*command, "-R", GROUPS[0], status=2).stderr
    for path in ("sheet", "b/r2.fq"):
        assert "also an input" in fails(*command, "-o", folder / path)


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
