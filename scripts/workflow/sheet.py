"""A cohort's sample sheet: the aligner's own, with a column that says which sample each lane belongs to."""
import csv
import io
import os
import re
from dataclasses import dataclass, field
from pathlib import Path

MAX_LANES = 64  # the aligner's limit
MAX_SHEET_BYTES = 64 << 20
MAX_NAME_LENGTH = 200  # leaves room for the longest ending in a file name of 255 bytes
FILE_COLUMNS = ("READ1", "READ2")
COLUMNS = "the first row names the columns: sample, read1, read2, and read group fields such as ID, LB and PL"


class BadInput(Exception):
    """Its text is the whole message for the user."""


@dataclass
class Lane:
    line: int
    paths: list[Path]
    read_group: dict[str, str]


@dataclass
class Sample:
    title: str  # as the sheet has it
    lanes: list[Lane] = field(default_factory=list)

    @property
    def paths(self) -> list[Path]:
        return [path for lane in self.lanes for path in lane.paths]

    def lanes_text(self) -> str:
        """What `aligner --sample-sheet` takes."""
        tags = list(dict.fromkeys(tag for lane in self.lanes for tag in lane.read_group))
        text = io.StringIO()
        writer = csv.writer(text, quoting=csv.QUOTE_ALL, lineterminator="\n")
        writer.writerow(["read1", "read2", *tags])
        for lane in self.lanes:
            writer.writerow([*lane.paths, ""][:2] + [lane.read_group.get(tag, "") for tag in tags])
        return text.getvalue()


def file_name(title: str) -> str:
    """Safe in a path, a command and MultiQC's page."""
    return re.sub(r"^[.+-]|[^A-Za-z0-9._+-]", "_", title)


def read_lines(path: Path) -> list[str]:
    try:
        with path.open("rb") as file:
            data = file.read(MAX_SHEET_BYTES + 1)
        text = data.decode("utf-8-sig")
    except OSError as error:
        raise BadInput(f"cannot read the sample sheet {path}: {error.strerror}") from None
    except UnicodeDecodeError:
        text = "\0"
    if "\0" in text or len(data) > MAX_SHEET_BYTES:
        raise BadInput(f"{path} is not a table in UTF-8 text; save it as CSV UTF-8")
    return re.split(r"\r\n?|\n", text)


def split_row(line: str, separator: str) -> list[str]:
    """Without the empty cells at the end, which spreadsheets add."""
    try:
        cells = [cell.strip() for cell in next(csv.reader([line.rstrip(" ")], delimiter=separator, strict=True,
                                                          skipinitialspace=True), [])]
    except csv.Error:
        raise BadInput("a quote is not closed, or text follows it; quote whole cells, on one line") from None
    if any(re.search(r"[\x00-\x1f\x7f]", cell) for cell in cells):
        raise BadInput("a cell holds a tab or a control character; separate all the columns in one way")
    while cells and not cells[-1]:
        cells.pop()
    return cells


def read_columns(cells: list[str]) -> list[str]:
    columns = [cell.upper() for cell in cells]
    for cell, column in zip(cells, columns):
        if column not in ("SAMPLE", *FILE_COLUMNS) and not re.fullmatch("[A-Z]{2}", column):
            raise BadInput(f"'{cell}' is not a column's name; {COLUMNS}")
        if columns.count(column) > 1:
            raise BadInput(f"there are two columns named '{cell}'; give each once")
    for column in ("SAMPLE", "READ1"):
        if columns and column not in columns:
            raise BadInput(f"there is no column {column.lower()}; {COLUMNS}")
    return columns


class SheetReader:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.samples: dict[str, Sample] = {}
        self.titles: dict[str, str] = {}  # by name in lower case, as some file systems ignore the case
        self.file_lines: dict[Path, int] = {}

    def find_file(self, cell: str, line: int) -> Path:
        path = self.folder / cell
        if not os.path.isfile(path) or not os.access(path, os.R_OK):
            raise BadInput(f"{path} is not a readable file; a relative path starts at the sheet's folder")
        target = path.resolve()
        if target in self.file_lines:
            raise BadInput(f"line {self.file_lines[target]} has {path} too; list each file once")
        self.file_lines[target] = line
        return path

    def find_sample(self, title: str) -> Sample:
        name = file_name(title)
        if len(name) > MAX_NAME_LENGTH:
            raise BadInput(f"the sample's name has more than {MAX_NAME_LENGTH} characters; shorten it")
        other = self.titles.setdefault(name.lower(), title)
        if other != title:
            raise BadInput(f"the samples '{other}' and '{title}' would share the file name {name}; rename one, or "
                           "spell them alike")
        return self.samples.setdefault(name, Sample(title))

    def add_row(self, row: dict[str, str], line: int) -> None:
        for column in ("SAMPLE", "READ1"):
            if column not in row:
                raise BadInput(f"{column.lower()} is empty; fill it in, with the separator that the first row has")
        sample = self.find_sample(row["SAMPLE"])
        group = {"ID": f"{file_name(sample.title)}.{len(sample.lanes) + 1}", "SM": sample.title}
        group.update({column: cell for column, cell in row.items() if len(column) == 2})
        if not group["ID"].isascii():
            raise BadInput("the ID must be ASCII, as it goes into records")
        lane = Lane(line, [self.find_file(row[column], line) for column in FILE_COLUMNS if column in row], group)
        for other in sample.lanes:
            if other.read_group["ID"] == group["ID"]:
                raise BadInput(f"line {other.line} has the ID '{group['ID']}' too; give each lane its own")
            if len(other.paths) != len(lane.paths):
                raise BadInput(f"only one of this line and line {other.line} has read2; a sample's lanes are all "
                               "paired or all single")
        if len(sample.lanes) == MAX_LANES:
            raise BadInput(f"'{sample.title}' has more than {MAX_LANES} lanes; join some with cat")
        sample.lanes.append(lane)


def read_sheet(path: Path) -> dict[str, Sample]:
    """The samples by their file names, in the sheet's order."""
    reader = SheetReader(path.absolute().parent)
    columns: list[str] = []
    separator = ","
    for number, line in enumerate(read_lines(path), 1):
        if line.startswith("#"):
            continue
        try:
            if not columns:
                separator = "\t" if "\t" in line else ";" if ";" in line else ","
                columns = read_columns(split_row(line, separator))
                continue
            cells = split_row(line, separator)
            if len(cells) > len(columns):
                raise BadInput(f"there are {len(cells)} cells for {len(columns)} columns; quote a cell that holds the "
                               "separator")
            if cells:
                reader.add_row({column: cell for column, cell in zip(columns, cells) if cell}, number)
        except BadInput as problem:
            raise BadInput(f"{path}: line {number}: {problem}") from None
    if not reader.samples:
        raise BadInput(f"{path} lists no sample; {COLUMNS}, and a row a lane follows")
    return reader.samples
