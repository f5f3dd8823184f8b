"""Gives each of the user's options to its step: aligning, which shards do, or making the final file."""
import shlex
from dataclasses import dataclass, field
from typing import Iterator

from samples import BadInput

INPUT_FILES = ("--known-sites", "--targets", "--genes")
FINAL_WITH_VALUE = (*INPUT_FILES, "--coverage-mapq", "--optical-distance", "--quality-bins", "--umi-distance",
                    "--umi-method")
FINAL_FLAGS = ("--keep-oq", "--recalibrate")
WITH_VALUE = (*FINAL_WITH_VALUE, "--umi", "--unaligned-when")
NAMED_BY_WORKFLOW = ("--recal-table", "--gene-counts", "--junctions", "--transcriptome")


@dataclass
class Steps:
    aligning: list[str] = field(default_factory=list)
    final: list[str] = field(default_factory=list)  # for an unsharded run or a merge
    merging: list[str] = field(default_factory=list)  # for a merge alone
    files: list[tuple[str, str]] = field(default_factory=list)  # the final step's inputs, each after its option
    unaligned_when: str = ""


def read_options(setting: str, text: str) -> Iterator[list[str]]:
    """Each option that is known here, with its value; and every other word by itself."""
    try:
        words = iter(shlex.split(text))
    except ValueError as error:
        raise BadInput(f"the setting {setting} cannot be split into words: {error}") from None
    for word in words:
        name, equals, value = word.partition("=")
        if name in NAMED_BY_WORKFLOW:
            raise BadInput(f"the setting {setting} has {name}, but each sample gets a file of its own; leave it out")
        if name not in WITH_VALUE:
            yield [word]
        elif value := value if equals else next(words, ""):
            yield [name, value]
        else:
            raise BadInput(f"the setting {setting} has {name} without its value")


def divide_options(options: str, sort_options: str) -> Steps:
    steps = Steps()
    for setting, text, usual in (("options", options, steps.aligning), ("sort_options", sort_options, steps.final)):
        for option in read_options(setting, text):
            name = option[0]
            if name == "--umi":  # wherever the UMIs were, the shards have them in RX
                steps.aligning += option
                steps.merging = ["--umi", "tag"]
            elif name == "--unaligned-when":
                steps.unaligned_when = option[1]
            else:
                (steps.final if name in FINAL_WITH_VALUE + FINAL_FLAGS else usual).extend(option)
            if name in INPUT_FILES:
                steps.files.append((name, option[1]))
    return steps
