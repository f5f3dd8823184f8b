"""-H and --eqx."""
import re

import pytest

from harness import Read, fails, parse_sam, run, substitute, tool, write_fastq, write_pairs
from harness.workloads import mixed_pairs


def test_lines_and_files_are_added_in_order(reference, tmp_path):
    path = tmp_path / "header.txt"
    path.write_bytes(b"\xef\xbb\xbf@HD\tVN:1.0\tSO:coordinate\r\n\r\nnot a header line\r\n"
                     b"@PG\tID:aligner\tCL:a\\tb\r\n@CO\tlast")
    sam = reference.single([], "-H", r"@CO\tfirst", "-H", path, "-R", r"@RG\tID:a")
    assert sam.header[0] == "@HD\tVN:1.6\tSO:unsorted\tGO:query"
    assert sam.header[3:-1] == ["@CO\tfirst", "@PG\tID:aligner\tCL:a\\tb", "@CO\tlast", "@RG\tID:a"]
    assert sam.header[-1].startswith("@PG\tID:aligner.1\tPN:aligner")


def test_a_dictionary_replaces_the_contig_lines(reference, tmp_path):
    path = tmp_path / "ref.dict"
    text = tool("samtools", "dict", "-a", "made-up", reference.path)
    path.write_text(text)
    assert reference.single([], "-H", path).header[1:3] == text.splitlines()[1:]
    reads = write_fastq(tmp_path / "r.fq", [Read("a", reference["chr2"][:50])])
    reference.align("single", reads, "-H", path, "-o", tmp_path / "out.cram")
    assert "\tchr2\t1\t" in tool("samtools", "view", "-T", reference.path, tmp_path / "out.cram")
    bare = reference.single([], "-H", r"@SQ\tSN:chr1\tLN:60000", "-H", r"@SQ\tSN:chr2\tLN:40000")
    assert bare.header[:3] == reference.single([]).header[:3]
    for wrong in (text.replace("chr2", "2"), text.replace("LN:4", "LN:5"), re.sub("M5:.", "M5:x", text),
                  text[:text.rindex("@SQ")]):
        path.write_text(wrong)
        assert "@SQ line" in fails("single", "-x", reference.path, "--device", "cpu", "-H", path, reads)


@pytest.mark.parametrize("options, words", [
    (("-H", "@CO no tab"), "and a tab"),
    (("-H", r"@XY\tA:b"), "must start with"),
    (("-H", "@CO\ta\n@CO\tb"), "line break"),
    (("-H", r"@PG\tPN:a"), "no ID"),
    (("-H", r"@RG\tID:a", "-R", r"@RG\tSM:s\tID:a"), "two @RG lines have the ID 'a'"),
])
def test_bad_lines_are_refused(options, words):
    assert words in run("single", *options, "r.fq", status=2).stderr


def test_a_header_file_is_an_input(reference, tmp_path):
    path, reads = tmp_path / "header.sam", write_fastq(tmp_path / "r.fq", [])
    path.write_text("@CO\ta\n")
    assert "also an input" in fails("single", "-x", reference.path, "-H", path, "-o", path, reads)
    path.write_text("@CO\ta\n@RG\tSM:s\n")
    assert f"{path}: line 2" in fails("single", "-x", reference.path, "-H", path, reads)


def test_a_comment_keeps_its_read_group_when_the_header_has_some(reference, tmp_path):
    path = write_fastq(tmp_path / "r.fq", [Read("a\tRG:Z:b", reference["chr1"][:50])])
    groups = [reference.align("single", path, "-C", *options)[0].tags.get("RG")
              for options in ((), ("-H", r"@RG\tID:b"), ("-H", r"@RG\tID:b", "-R", r"@RG\tID:c"))]
    assert groups == [None, "b", "c"]


def test_matches_and_mismatches_are_spelled_out(reference):
    bases = substitute(reference["chr1"][100:200], 20, 21)
    assert reference.single([Read("a", bases[:70] + "N" + bases[71:])], "--eqx")[0].cigar == "20=2X48=1X29="


def test_only_the_spelling_changes(repeats, tmp_path):
    def with_m(stretch):
        return f"{sum(map(int, re.findall('[0-9]+', stretch[0])))}M"

    pairs = mixed_pairs(repeats.contigs, 300)
    spelled = repeats.pair(pairs, "--eqx")
    assert [re.sub(r"(\d+[=X])+", with_m, line) for line in spelled.lines] == repeats.pair(pairs).lines
    assert all(record.count("XID") == record.tags["NM"] and not record.count("M") for record in spelled if record.place)
    repeats.align("pair", *write_pairs(tmp_path, pairs), "--eqx", "-o", tmp_path / "out.bam")
    assert parse_sam(tool("samtools", "view", tmp_path / "out.bam")).lines == spelled.lines
