"""SAM text as objects, and the rules that every output keeps."""
import re
from itertools import groupby

from .sequences import reverse_complement


def flag_property(bit):
    return property(lambda record: bool(record.flag & bit))


OLD_SAM = "@SQ\tSN:old\tLN:1\n"  # a file that alignments may replace


class Record:
    """`position` and `mate_position` count from 1, as in the file; `start` and `end` are a slice of the contig."""

    paired, proper, unmapped, mate_unmapped = map(flag_property, (0x1, 0x2, 0x4, 0x8))
    reverse, mate_reverse, first, second = map(flag_property, (0x10, 0x20, 0x40, 0x80))
    secondary, supplementary = map(flag_property, (0x100, 0x800))

    def __init__(self, line):
        self.line = line
        fields = line.split("\t")
        self.name, self.contig, self.cigar, self.mate_contig = (fields[i] for i in (0, 2, 5, 6))
        self.flag, self.position, self.mapq, self.mate_position, self.tlen = (int(fields[i]) for i in (1, 3, 4, 7, 8))
        self.bases, self.qualities = fields[9:11]
        self.tags = {field[:2]: int(field[5:]) if field[3] == "i" else field[5:] for field in fields[11:]}
        assert len(self.tags) == len(fields[11:]), f"a repeated tag: {line}"

    def __repr__(self):
        fields = self.line.split("\t")
        return f"<{' '.join(fields[:9] + fields[11:])}>"

    @property
    def primary(self):
        return not self.flag & 0x900

    @property
    def operations(self):
        return [(int(length), operation) for length, operation in re.findall(r"(\d+)(\D)", self.cigar)]

    def count(self, operations):
        return sum(length for length, operation in self.operations if operation in operations)

    @property
    def start(self):
        return self.position - 1

    @property
    def end(self):
        return self.start + self.count("MDN=X")

    @property
    def place(self):
        """(contig, start, "+" or "-"), or None when unmapped."""
        return None if self.unmapped else (self.contig, self.start, "-" if self.reverse else "+")

    @property
    def original(self):
        """The bases and qualities as they were sequenced."""
        return (reverse_complement(self.bases), self.qualities[::-1]) if self.reverse else (self.bases, self.qualities)


class Sam(list):
    """A list of Records, with `text`, the `header` lines, and the run's `log`."""

    def __init__(self, text, log=""):
        lines = text.splitlines()
        super().__init__(Record(line) for line in lines if not line.startswith("@"))
        self.text, self.log = text, log
        self.header = [line for line in lines if line.startswith("@")]

    @property
    def lines(self):
        return [record.line for record in self]

    @property
    def primaries(self):
        return [record for record in self if record.primary]

    @property
    def pairs(self):
        primaries = self.primaries
        return list(zip(primaries[::2], primaries[1::2]))

    def named(self, name):
        return [record for record in self if record.name == name]


def parse_sam(text, log=""):
    return Sam(text.decode() if isinstance(text, bytes) else text, log)


def in_any_order(sam):
    """For comparing records whatever their order, and that of their tags."""
    return sorted((*line.split("\t")[:11], *sorted(line.split("\t")[11:])) for line in sam.lines)


def edits_and_md(record, contig):
    """NM and MD as `samtools calmd` defines them: equal letters match, unless they are N."""
    edits, md, run, in_read, in_contig = 0, "", 0, 0, record.start
    for length, operation in record.operations:
        if operation in "M=X":
            for base, letter in zip(record.bases[in_read:in_read + length], contig[in_contig:in_contig + length]):
                if base == letter != "N":
                    run += 1
                else:
                    edits, md, run = edits + 1, f"{md}{run}{letter}", 0
        elif operation == "D":
            md, run = f"{md}{run}^{contig[in_contig:in_contig + length]}", 0
        edits += length if operation in "ID" else 0
        in_read += length if operation in "MIS=X" else 0
        in_contig += length if operation in "MDN=X" else 0
    return edits, f"{md}{run}"


def check_record(record, contigs):
    if record.unmapped:
        assert (record.mapq, record.cigar, record.proper) == (0, "*", False), record
        return
    assert 0 <= record.mapq <= 60, record
    assert 0 <= record.start < record.end <= len(contigs[record.contig]), record
    shape = "".join(operation for _, operation in record.operations)
    assert re.fullmatch(r"[SH]?[M=X]([MIDN=X]*[M=X])?[SH]?", shape) and not re.search(r"(.)\1", shape), record
    assert all(length > 0 for length, _ in record.operations), record
    if record.bases != "*":
        assert record.count("MIS=X") == len(record.bases), record
        assert (record.tags["NM"], record.tags["MD"]) == edits_and_md(record, contigs[record.contig].upper()), record


def five_prime_end(record):
    return record.end if record.reverse else record.start


def unclipped_end(record):
    """The 5' end by which duplicates are found."""
    length, operation = record.operations[-1 if record.reverse else 0]
    clip = length if operation in "SH" else 0
    return record.contig, record.end - 1 + clip if record.reverse else record.start - clip, record.reverse


def check_mate_fields(record, mate):
    assert (record.mate_unmapped, record.mate_reverse) == (mate.unmapped, mate.reverse), (record, mate)
    assert record.mate_position == mate.position, (record, mate)
    assert record.mate_contig == ("=" if mate.contig == record.contig != "*" else mate.contig), (record, mate)
    if not mate.unmapped:
        assert (record.tags["MC"], record.tags["MQ"]) == (mate.cigar, mate.mapq), (record, mate)
    if not record.primary:
        return
    assert record.proper == mate.proper, (record, mate)
    if record.unmapped:
        assert (record.contig, record.position) == (mate.contig, mate.position), (record, mate)
    if record.unmapped or mate.unmapped or record.contig != mate.contig:
        assert (record.tlen, record.proper) == (0, False), (record, mate)
    else:
        assert record.tlen == five_prime_end(mate) - five_prime_end(record), (record, mate)


def check_split_parts(records):
    """Each part's SA tag lists the other parts, as their own records give them."""
    parts = [record for record in records if "SA" in record.tags or record.supplementary]
    entries = [f"{part.contig},{part.position},{part.place[2]},{part.cigar.replace('H', 'S')},{part.mapq},"
               f"{part.tags['NM']};" for part in parts]
    for number, part in enumerate(parts):
        listed = re.findall(r"[^;]+;", part.tags["SA"])
        assert sorted(listed) == sorted(entries[:number] + entries[number + 1:]), parts


def mate_of(record, mates):
    """The primary record, unless places are numbered and the mate has one of the same number."""
    return next((mate for mate in mates if "HI" in record.tags and mate.tags.get("HI") == record.tags["HI"]), mates[0])


def check_sam(sam, contigs, reads):
    """Holds the output for `reads` (in input order, mates as neighbours) to the rules that every output keeps."""
    groups = [list(records) for _, records in groupby(sam, lambda record: (record.name, record.second))]
    assert [records[0].name for records in groups] == [read.name for read in reads]
    for number, (read, records) in enumerate(zip(reads, groups)):
        assert [record.primary for record in records] == [True] + [False] * (len(records) - 1), records
        assert records[0].original == (read.bases or "*", read.quality_text or "*"), records
        check_split_parts(records)
        for record in records:
            check_record(record, contigs)
            if record.paired:
                assert (record.first, record.second) == (number % 2 == 0, number % 2 == 1), record
                check_mate_fields(record, mate_of(record, groups[number ^ 1]))
