"""--help, the man page, the bash completion and the pages under docs/ all tell of the same commands and options."""
import os
import re

import pytest

from harness import ALIGNER, ROOT, run, tool

MAN_PAGE = ALIGNER.with_name("aligner.1")
COMPLETION = ALIGNER.with_name("aligner.bash")
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def commands():
    return re.findall(r"(?m)^  ([a-z]+) +\[options\]", run("--help").stdout)


def options_in_help(*names):
    """Each as it is declared, such as "-t, --threads N"."""
    text = "".join(run(name, "--help").stdout for name in names)
    found = re.findall(r"(?m)^ {2,6}((?:-\w, )?--[a-z0-9-]+(?: \S+)?)(?:  |$)", text)
    return {"-h, --help" if option == "--help" else option for option in found}  # `mem` has another -h


def letters_of_mem():
    """Those that `mem` takes, and those that it refuses."""
    text = run("mem", "--help").stdout
    refused = re.search(r"Refused.*\n(.*)", text)
    ignored = re.search(r"Accepted with no effect.*\n(.*)", text)[1].split()
    return {*re.findall(r"(?m)^  (-\w)\b", text.replace(refused[0], "")), *ignored}, set(refused[1].split())


def first_cells(text):
    return [cell.replace("\\|", "|") for cell in re.findall(r"(?m)^\| (`-.*?) \|", text)]


def test_usage_md_lists_exactly_the_options():
    text = (ROOT / "docs/usage.md").read_text()
    in_help = options_in_help(*commands())
    listed = {cell.replace("`", "") for cell in first_cells(text)}
    # These two have a row for each choice.
    presets = "|".join(re.findall(r"(?m)^\| `--preset ([\w-]+)`", text))
    modes = "|".join(re.findall(r"(?m)^\| `([a-z-]+)`", text.split("| Report mode")[1].split("##")[0]))
    assert {re.sub("--preset .*", f"--preset {presets}", cell).replace("MODE", modes) for cell in listed} == in_help
    assert len(in_help) > 50
    assert set(re.findall(r"(?m)^aligner ([a-z]+) ", text)) == set(commands())


def test_bwa_mem_md_lists_exactly_the_letters_of_mem():
    taken, refused = (ROOT / "docs/bwa-mem.md").read_text().split("## Refused")
    listed = [set(re.findall(r"`(-\w)\b", " ".join(first_cells(part)))) for part in (taken, refused)]
    assert tuple(listed) == letters_of_mem()


def test_the_defaults_that_bwa_mem_md_calls_harmless_are_accepted(reference):
    manual = (ROOT / "docs/bwa-mem.md").read_text()
    defaults = [word for pair in re.findall(r"`(-\w)` \(([\d.]+)\)", manual) for word in pair]
    assert len(defaults) > 20
    assert len(reference.mem(*defaults, reads=[os.devnull])) == 0


def prose(page):
    return re.sub(r"(?ms)^```.*?^```", "", page.read_text())


def anchors(page):
    """As GitHub makes them from the headings."""
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-")
            for heading in re.findall(r"(?m)^#+ (.*)", prose(page))}


def links(page):
    """(file, anchor) for each link within the repository."""
    return [((page.parent / path).resolve() if path else page, anchor)
            for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", prose(page))]


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_and_anchors_resolve(page):
    assert [(target, anchor) for target, anchor in links(page)
            if not target.exists() or anchor and anchor not in anchors(target)] == []


def test_the_readme_links_to_every_page():
    assert set(PAGES[1:]) <= {target for target, _ in links(PAGES[0])}


def test_the_man_page_is_well_formed():
    assert tool("mandoc", "-T", "lint", "-W", "warning", MAN_PAGE) == ""


def test_the_man_page_has_every_command_option_and_example():
    page = re.sub(".\b", "", tool("mandoc", "-T", "ascii", "-O", "width=300", MAN_PAGE))
    lines = {line.strip() for line in page.splitlines()}
    assert [option for option in options_in_help(*commands())
            if not any(f"{line} ".startswith(f"{option} ") for line in lines)] == []
    assert set.union(*letters_of_mem()) <= {line[:2] for line in lines}
    for command in commands():
        assert re.search(r"Example:\n  (.*)", run(command, "--help").stdout)[1] in lines
    assert run("--version").stdout.strip() in page


def press_tab(typed, folder, key="\t"):
    """Types into an interactive bash, and returns the line as it then stands."""
    return tool("bash", "--norc", "-i", input=f"source '{COMPLETION}'\n{typed}{key}\x01echo \n", cwd=folder,
                env={"PATH": os.environ["PATH"], "INPUTRC": os.devnull, "HISTFILE": os.devnull},
                start_new_session=True).strip()


@pytest.mark.parametrize("typed, added", [
    ("aligner pa", "ir"),
    ("aligner --v", "ersion"),
    ("aligner pair --interl", "eaved"),
    ("aligner single --interl", ""),
    ("aligner pair --device g", "pu"),
    ("aligner pair --device=c", "pu"),
    ("aligner pair --report all-v", "alid"),
    ("aligner pair re", "ads.fq"),
    ("aligner pair --sort re", "ads.fq"),
    ("aligner pair -x re", "ads.fq"),
    ("aligner pair --output=re", "ads.fq"),
    ("aligner pair -t re", ""),
    ("aligner pair --tmp-dir re", ""),
    ("aligner pair --tmp-dir s", "cratch/"),
    ("aligner mem -K re", ""),
    ("aligner nonsense re", "ads.fq"),
])
def test_completion(typed, added, tmp_path):
    (tmp_path / "reads.fq").touch()
    (tmp_path / "scratch").mkdir()
    assert press_tab(typed, tmp_path) == typed + added


def test_completion_offers_exactly_the_options_of_each_command(tmp_path):
    for command in commands():
        offered = press_tab(f"aligner {command} --", tmp_path, key="\x1b*").split()[2:]
        assert set(offered) == {re.search(r"--\S+", option)[0] for option in options_in_help(command)}
