"""A cohort's samples. The aligner reads the sheet, and this names each sample's files."""
import csv
import io
import os
import re
import subprocess
import sys
from dataclasses import dataclass, field
from pathlib import Path

MAX_NAME_LENGTH = 200  # leaves room for the longest ending in a file name of 255 bytes


class BadInput(Exception):
    """Its text is the whole message for the user."""


@dataclass
class Lane:
    paths: list[Path]
    read_group: dict[str, str]

    @property
    def is_bam(self) -> bool:
        return self.paths[0].suffix.lower() in (".bam", ".ubam", ".cram")


@dataclass
class Sample:
    title: str
    lanes: list[Lane] = field(default_factory=list)

    @property
    def paths(self) -> list[Path]:
        return [path for lane in self.lanes for path in lane.paths]

    def lanes_text(self) -> str:
        """What `aligner --sample-sheet` takes. A BAM's own library comes before a default, so that stays a default."""
        rows = [{"read1": lane.paths[0], "read2": "".join(map(str, lane.paths[1:])), **lane.read_group}
                for lane in self.lanes]
        for lane, row in zip(self.lanes, rows):
            if lane.is_bam and row.get("LB") == self.title:
                row.update(LB="", sample=self.title)
        columns = list(dict.fromkeys(column for row in rows for column in row))
        text = io.StringIO()
        writer = csv.DictWriter(text, columns, quoting=csv.QUOTE_ALL, lineterminator="\n")
        writer.writeheader()
        writer.writerows({**row, "sample": self.title} if "sample" in columns else row for row in rows)
        return text.getvalue()


def file_name(title: str) -> str:
    """Safe in a path, a command and MultiQC's page."""
    return re.sub(r"^[.+-]|[^A-Za-z0-9._+-]", "_", title)


def list_lanes(sheet: Path) -> list[list[str]]:
    result = subprocess.run(["aligner", "info", "--sample-sheet", sheet.absolute()], capture_output=True)
    messages = os.fsdecode(result.stderr)
    if result.returncode != 0:
        raise BadInput(messages.rpartition("aligner: error: ")[2].strip() or f"aligner could not list {sheet}")
    print(messages, end="", file=sys.stderr)
    try:
        return [line.decode().split("\t") for line in result.stdout.splitlines()]
    except UnicodeDecodeError:
        raise BadInput(f"{sheet} is not UTF-8 text; save it as CSV UTF-8") from None


def check_name(title: str, titles: dict[str, str]) -> None:
    """`titles` has the earlier ones by file name, in lower case as some file systems ignore the case."""
    name = file_name(title)
    if not name:
        raise BadInput("the lane has no sample, which names the output; add a column sample")
    if len(name) > MAX_NAME_LENGTH:
        raise BadInput(f"the sample's name has more than {MAX_NAME_LENGTH} characters; shorten it")
    other = titles.setdefault(name.lower(), title)
    if other != title:
        raise BadInput(f"the samples '{other}' and '{title}' would share the file name {name}; rename one, or "
                       "spell them alike")


def read_samples(sheet: Path) -> dict[str, Sample]:
    """By their file names, in the sheet's order."""
    samples: dict[str, Sample] = {}
    titles: dict[str, str] = {}
    for line, title, first, second, _, *fields in list_lanes(sheet):
        lane = Lane([Path(path) for path in (first, second) if path], {text[:2]: text[3:] for text in fields})
        try:
            check_name(title, titles)
            for path in lane.paths:
                if not path.is_file() or not os.access(path, os.R_OK):
                    raise BadInput(f"{path} is not a readable file; jobs can't read a pipe or a folder")
        except BadInput as problem:
            raise BadInput(f"{sheet}: line {line}: {problem}") from None
        samples.setdefault(file_name(title), Sample(title)).lanes.append(lane)
    return samples
