"""htslib and htsjdk read from our CRAM what they read from our BAM, for every kind of record."""
import gzip
import itertools
import random
import re

import pytest

from harness import fails, random_dna, run, tool

LENGTH, SMALL = 3000, 40
CIGARS = ("60M", "5S50M5S", "3H20M1I20M4I15M2H", "20M2D20M300N20M", "10=1X49=", "20M1P2I38M", "2I56M2I", "30M1200D30M",
          "1M", "31M", "7S129M", "1024M", "4H7S49M4S")
TAGS = ("XA:A:q", "Xc:i:-5", "XC:i:200", "Xs:i:-300", "XS:i:40000", "Xi:i:-70000", "XI:i:3000000000", "Xf:f:1.5",
        "XZ:Z:two words", "Xe:Z:", "XH:H:1AE3", "Ba:B:c,-1,9", "Bb:B:C,0,9,127", "Bc:B:s,-300", "Bd:B:S,9,0",
        "Be:B:i,-70000", "Bf:B:I,70000", "Bg:B:f,0.5,2.5", "Bh:B:C" + ",7" * 200, "Bi:B:C", "XC:Z:text")
GROUPS = ("RG:Z:a", "RG:Z:another group", "RG:Z:UNKNOWN", None)


@pytest.fixture(scope="module")
def genome(make_reference):
    odd = random_dna(LENGTH, 1)
    contigs = {"plain": random_dna(LENGTH, 0), "odd": odd[:500] + "NNNNNRYK" + odd[508:1500] + "W" + odd[1501:]}
    return make_reference(contigs | {f"small{i}": random_dna(100, i + 2) for i in range(SMALL)})


def operations(cigar):
    return [(int(count), kind) for count, kind in re.findall(r"(\d+)(\D)", cigar)]


def span_of(cigar):
    return sum(count for count, kind in operations(cigar) if kind in "MDN=X")


def bases_for(rng, contig, start, cigar):
    bases = ""
    for count, kind in operations(cigar):
        bases += contig[start:start + count] if kind in "M=X" else ""
        bases += "".join(rng.choices("ACGTN", k=count)) if kind in "IS" else ""
        start += count * (kind in "MDN=X")
    errors = rng.choice(("", "ACGT", "ACGTN", "ACGTNRM"))
    return "".join(rng.choice(errors) if errors and rng.random() < 0.05 else base for base in bases)


def line(rng, name, flag, place, cigar, bases, mate=("*", -1), length=0):
    qualities = "*" if bases == "*" or rng.random() < 0.1 else "".join(rng.choices("!#5FI~", k=len(bases)))
    tags = {tag[:2]: tag for tag in [*rng.sample(TAGS, rng.choice((0, 1, 6))), rng.choice(GROUPS)] if tag}
    fields = (name, flag, place[0], place[1] + 1, 0 if flag & 4 else rng.choice((0, 60, 254)), cigar, mate[0],
              mate[1] + 1, length, bases, qualities, *tags.values())
    return "\t".join(map(str, fields))


def single_reads(rng, genome):
    for number, (contig, cigar) in enumerate(itertools.product(("plain", "odd") * 8, CIGARS)):
        room = LENGTH - span_of(cigar)
        start = rng.choice((0, room, rng.randrange(440, 508), rng.randrange(room)))
        bases = bases_for(rng, genome[contig], start, cigar)
        yield line(rng, f"s{number}", rng.choice((0, 16, 512)), (contig, start), cigar, bases)
        if number % 3 == 0:
            yield line(rng, f"s{number}", 256, (contig, start), cigar, "*")
    for number in range(SMALL):
        yield line(rng, f"c{number}", 0, (f"small{number}", number), "60M", genome[f"small{number}"][number:][:60])
    for number, bases in enumerate(("*", "A", "NRYACGT" * 9, random_dna(3000, 9))):
        yield line(rng, f"u{number}", 4, ("*", -1), "*", bases)


def pairs(rng, genome):
    """Every way to overlap, on any strands, with each usual TLEN and with none."""
    ways = itertools.product((-70, -5, 0, 5, 70), (50, 60, 65), (0, 16), (0, 16), ("outer", "five", "none"))
    for number, (shift, length, *strands, rule) in enumerate(ways):
        starts, ends = (1000, 1000 + shift), (1060, 1000 + shift + length)
        fives = [end if strand else start for start, end, strand in zip(starts, ends, strands)]
        size = {"outer": (max(ends) - min(starts)) * (-1 if shift < 0 else 1), "five": fives[1] - fives[0], "none": 0}
        for own in (0, 1):
            yield line(rng, f"p{number}", 1 | 64 << own | strands[own] | 2 * strands[1 - own], ("plain", starts[own]),
                       f"{ends[own] - starts[own]}M", genome["plain"][starts[own]:ends[own]],
                       ("=", starts[1 - own]), size[rule] * (1 - 2 * own))
    here, there, nowhere, bases = ("small3", 7), ("small9", 7), ("*", -1), random_dna(30, 5)
    yield from (line(rng, "half", 73, here, "30M", bases, here), line(rng, "half", 133, here, "*", bases, here),
                line(rng, "apart", 97, here, "30M", bases, there), line(rng, "apart", 145, there, "30M", bases, here),
                line(rng, "neither", 77, nowhere, "*", bases), line(rng, "neither", 141, nowhere, "*", bases))


def header(genome):
    return [f"@SQ\tSN:{name}\tLN:{len(bases)}" for name, bases in genome.contigs.items()] + [
        f"@RG\tID:{group[5:]}\tSM:s" for group in GROUPS if group]


def merge(genome, text, folder):
    tool("samtools", "view", "-b", "-o", folder / "in.bam", input=text)
    for name in ("out.bam", "out.cram"):
        run("merge", "-x", genome.path, "--device", "cpu", folder / "in.bam", "-o", folder / name)


@pytest.fixture(scope="module")
def folder(genome, tmp_path_factory):
    rng, folder = random.Random(1), tmp_path_factory.mktemp("kinds")
    text = "\n".join([*header(genome), *single_reads(rng, genome), *pairs(rng, genome), ""])
    merge(genome, tool("samtools", "calmd", "-", genome.path, input=text), folder)
    return folder


def records(text, ignored=()):
    """CRAM doesn't keep the order of tags, nor = and X."""
    rows = [row.split("\t") for row in text.splitlines() if "\t" in row and not row.startswith("@")]
    return [(*row[:5], row[5].replace("10=1X49=", "60M"), *row[6:11],
             sorted(tag for tag in row[11:] if tag[:2] not in ignored)) for row in rows]


@pytest.mark.parametrize("region", [(), ("plain:1050-1051",), ("odd:2999", "small3", "small39"), ("*",)])
def test_htslib_reads_and_queries_them(genome, folder, region):
    expected = records(tool("samtools", "view", folder / "out.bam", *region))
    assert expected and records(tool("samtools", "view", "-T", genome.path, folder / "out.cram", *region)) == expected


@pytest.mark.slow
@pytest.mark.parametrize("is_query", (False, True))
def test_htsjdk_reads_and_queries_them(genome, folder, tmp_path, is_query):
    """It doesn't work out NM and MD. From any CRAM, it prints H as an array, and unsigned arrays as signed."""
    ignored = ("NM", "MD", "XH")
    regions = (("plain", 1050, 1051), ("small3", 1, 100), ("small39", 1, 100)) * is_query
    intervals = ["\t".join(map(str, (*region, "+", "name"))) for region in regions]
    (tmp_path / "a.interval_list").write_text("\n".join([*header(genome), *intervals, ""]))
    found = tool("PicardCommandLine", "ViewSam", f"I={folder}/out.cram", f"R={genome.path}",
                 "VALIDATION_STRINGENCY=SILENT", *["INTERVAL_LIST=a.interval_list"] * is_query, cwd=tmp_path)
    expected = tool("samtools", "view", folder / "out.bam", *["{}:{}-{}".format(*region) for region in regions])
    assert expected
    assert records(found, ignored) == records(re.sub("(?<=:B:)[CSI]", lambda tag: tag[0].lower(), expected), ignored)


def test_nm_and_md_are_kept_where_a_reader_would_find_others(genome, tmp_path):
    tags = ("MD:Z:60\tNM:i:0", "MD:Z:30A29\tNM:i:0", "MD:Z:60\tNM:i:300")
    lines = [f"r{i}\t0\tplain\t{i + 1}\t60\t60M\t*\t0\t0\t{genome['plain'][i:i + 60]}\t*\t{tags[i]}" for i in range(3)]
    merge(genome, "\n".join([*header(genome), *lines, ""]), tmp_path)
    view = ("samtools", "view", "-T", genome.path, tmp_path / "out.cram")
    assert records(tool(*view)) == records("\n".join(lines))
    stored = [record[-1] for record in records(tool(*view, "--input-fmt-option", "decode_md=0"))]
    assert stored == [[], ["MD:Z:30A29"], ["NM:i:300"]]


def test_a_tab_in_a_tag_is_refused(genome, tmp_path):
    text = "\n".join([*header(genome), "r\t4\t*\t0\t0\t*\t*\t0\t0\tACGT\t*\tXZ:Z:left|right", ""])
    tool("samtools", "view", "-b", "-o", tmp_path / "plain.bam", input=text)
    damaged = gzip.decompress((tmp_path / "plain.bam").read_bytes()).replace(b"left|right", b"left\tright")
    (tmp_path / "raw.bam").write_bytes(damaged)
    tool("samtools", "view", "-b", "-o", tmp_path / "in.bam", tmp_path / "raw.bam")
    assert "holds a tab" in fails("merge", "-x", genome.path, tmp_path / "in.bam", "-o", tmp_path / "out.cram")
