"""--umi, --mate-score, and the warnings of marking without UMIs."""
import gzip
import json
import random
import shutil
from collections import Counter, defaultdict
from itertools import groupby

import pytest

from harness import (Read, fails, fastq_text, make_pair, parse_sam, random_dna, read_fastq, run,
                     sample_pairs, shared, substitute, tool, write_fastq, write_pairs)
from harness.sam import unclipped_end

GROUP = r"@RG\tID:lane\tSM:sample\tLB:library"


def umi_pairs(contigs, seed, molecules=250, dual=True):
    """Copies of both strands, on few places, with errors in their UMIs. Some are split, or have an unmapped mate."""
    rng, pairs = random.Random(seed), []
    for _ in range(molecules):
        start = rng.randrange(1000, 1400, 100)
        mates = [read.bases for read in make_pair("", contigs["chr1"][start:start + rng.choice((200, 300))], 60)]
        if rng.random() < 0.1:
            mates[0] = mates[0][:45] + contigs["chr2"][500:535]
        halves = ["".join(rng.choices("ACGT", k=3)) for _ in range(2)]
        for _ in range(rng.choice((1, 1, 2, 9))):
            order = rng.choice((1, -1))
            parts = [substitute(half, rng.randrange(3)) if rng.random() < 0.1 else half for half in halves]
            name = f"M:1:FC:1:1101:{len(pairs)}:7:" + ("+".join(parts[::order]) if dual else "".join(parts))
            reads = list(mates)
            if rng.random() < 0.15:
                reads[rng.randrange(2)] = random_dna(60, 5000 + len(pairs))
            pairs.append([Read(name, bases, "".join(rng.choices("#5I", k=len(bases)))) for bases in reads[::order]])
    rng.shuffle(pairs)
    return pairs


def join(counts, distance, method):
    """{UMI: its molecule's commonest}, from every comparison."""
    roots = {}
    for root in sorted(counts, key=lambda umi: (-counts[umi], umi)):
        waiting = [] if root in roots else [root]
        roots.setdefault(root, root)
        for umi in waiting:
            for other in counts:
                if (other not in roots and sum(a != b for a, b in zip(umi, other)) <= distance
                        and (method == "cluster" or counts[umi] >= 2 * counts[other] - 1)):
                    roots[other] = root
                    waiting.append(other)
    return roots


def check_molecules(sam, distance, method):
    """Flags and MI against the rules in docs/umis.md."""
    def umi_at(read):
        return "-".join(read.tags["RX"].split("-")[::-1 if read.second else 1])

    mapped, records, counts = defaultdict(list), defaultdict(list), defaultdict(Counter)
    for record in sorted(sam, key=lambda record: () if record.unmapped else unclipped_end(record)):
        records[record.name].append(record)
        if not record.unmapped and not record.flag & 0x900:
            mapped[record.name].append(record)
    for reads in mapped.values():
        counts[tuple(map(unclipped_end, reads))][umi_at(reads[0])] += 1
        for read in reads if len(reads) == 2 else ():
            counts[unclipped_end(read),][umi_at(read)] += 1
    roots = {ends: join(umis, distance, method) for ends, umis in counts.items()}
    held_by_pairs = {((unclipped_end(read),), roots[unclipped_end(read),][umi_at(read)])
                     for reads in mapped.values() if len(reads) == 2 for read in reads}
    kept, ids = Counter(), set()
    for name, reads in mapped.items():
        ends = tuple(map(unclipped_end, reads))
        molecule = ends, roots[ends][umi_at(reads[0])]
        (flag, tag), = {(record.flag & 0x400, record.tags["MI"]) for record in records[name]}
        kept[molecule] += not flag
        is_dual = "-" in molecule[1]
        assert tag[16:] == (("/B" if reads[0].second else "/A") if is_dual else "")
        ids.add((tag[:16], (molecule, is_dual or reads[0].second)))
    assert kept == {molecule: int(molecule not in held_by_pairs) for molecule in kept}
    assert len(ids) == len(dict(ids)) == len({molecule for _, molecule in ids})


def duplicates(sam):
    return sum(bool(record.flag & 0x400) for record in sam.primaries if not record.unmapped)


def lines(sam):
    return [line for line in sam.text.splitlines() if line[0] != "@"]


@pytest.fixture(scope="module")
def pairs(reference):
    return umi_pairs(reference.contigs, 1)


@pytest.fixture(scope="module")
def files(pairs, tmp_path_factory):
    return write_pairs(tmp_path_factory.mktemp("umis"), pairs)


@pytest.mark.parametrize("dual, distance, method", [
    (True, 1, "directional"), (True, 0, "directional"), (True, 2, "cluster"), (False, 1, "directional")])
def test_flags_and_ids_follow_the_molecules(reference, tmp_path, dual, distance, method):
    files = write_pairs(tmp_path, umi_pairs(reference.contigs, distance, dual=dual))
    sam = reference.align("pair", *files, "--markdup", "--umi", "name", "--umi-distance", distance,
                          "--umi-method", method)
    check_molecules(sam, distance, method)
    assert {record.flag & 0x804 for record in sam if record.flag & 0x400} == {0, 0x4, 0x800}
    assert "--umi" not in sam.log


@pytest.mark.slow
@pytest.mark.threads
def test_memory_threads_and_shards_change_nothing(reference, tmp_path):
    files = write_pairs(tmp_path, umi_pairs(reference.contigs, 5, molecules=2500))
    options = "--markdup", "--mate-score", "--umi"
    whole = lines(reference.align("pair", *files, *options, "name", "-t", 1))
    assert lines(reference.align("pair", *files, *options, "name", "-t", 3, "--sort-memory", "1M")) == whole
    for early, source in ((), "name"), (("--umi", "name"), "tag"):
        shards = [tmp_path / f"{source}{number}.bam" for number in (1, 2)]
        for number, shard in enumerate(shards, 1):
            reference.align("pair", *files, *early, "--shard", f"{number}/2", "-o", shard)
        merged = run("merge", "-x", reference.path, "--device", "cpu", *shards, *options, source)
        assert lines(parse_sam(merged.stdout)) == whole


@pytest.mark.parametrize("device", ("cpu", pytest.param("gpu", marks=pytest.mark.gpu)))
def test_a_tag_after_mi_leaves_the_molecules_as_they_are(reference, tmp_path, device):
    sites = tmp_path / "known.vcf"
    sites.write_text("##fileformat=VCFv4.2\n#CHROM\tPOS\tID\tREF\tALT\tQUAL\tFILTER\tINFO\n"
                     "chr1\t5\t.\tN\tA\t.\t.\t.\n")
    job = ("pair", *write_pairs(tmp_path, umi_pairs(reference.contigs, 3)), "--umi", "name", "--markdup")
    plain = reference.align(*job)
    tagged = reference.align(*job, "--known-sites", sites, "--recalibrate", "--keep-oq", "--device", device)
    assert all("OQ" in record.tags for record in tagged)
    assert [record.tags.get("MI") for record in tagged] == [record.tags.get("MI") for record in plain]


def test_merge_warns_and_refuses_as_a_run_does(reference, files, tmp_path):
    reference.align("pair", *files, "--shard", "1/1", "-o", tmp_path / "shard.bam")
    merge = "merge", "-x", reference.path, "--device", "cpu", tmp_path / "shard.bam", "--markdup"
    assert "add --umi name" in run(*merge).stderr
    assert "has no RX:Z: tag" in fails(*merge, "--umi", "tag")
    assert "merge with --umi tag" in fails(*merge, "--umi", "3M+T,3M+T")


def test_merge_groups_a_finished_file_again(reference, files, tmp_path):
    """It has old flags and IDs, and a supplementary record with neither RX nor its primary record."""
    old = reference.align("pair", *files, "--markdup", "--umi", "name", "--umi-distance", 2)
    stray = "stray\t2048\tchr2\t30000\t60\t4M\t*\t0\t0\tACGT\tIIII"
    tool("samtools", "view", "-o", tmp_path / "old.bam", input=old.text + stray + "\n")
    merged = run("merge", "-x", reference.path, "--device", "cpu", tmp_path / "old.bam", "--markdup", "--umi", "tag")
    fresh = reference.align("pair", *files, "--markdup", "--umi", "name")
    assert lines(parse_sam(merged.stdout)) == lines(fresh) + [stray]


def test_a_duplexs_strands_are_neighbours_in_template_order(reference, files, tmp_path):
    reference.align("pair", *files, "-R", GROUP, "--markdup", "--umi", "name", "-o", tmp_path / "out.bam")
    sam = parse_sam(tool("samtools", "sort", "--template-coordinate", "-O", "sam", tmp_path / "out.bam"))
    tags = [record.tags["MI"] for record in sam.primaries if record.flag & 0xc != 0xc]
    molecules = [list(group) for _, group in groupby(tags, lambda tag: tag[:-2])]
    assert len(molecules) == len({tag[:-2] for tag in tags})
    assert sum(len(set(molecule)) == 2 for molecule in molecules) > 50


def test_every_source_gives_the_same_records(reference, pairs, files, tmp_path):
    def outcome(files, source, *options):
        sam = reference.align("pair", *files, "--markdup", "--umi", source, *options)
        return [(record.name, record.flag, record.position, record.cigar, record.bases, record.qualities,
                 record.tags["RX"], record.tags.get("MI")) for record in sam], {record.tags.get("QX") for record in sam}

    def halves(read):
        return read.name.split(":")[-1].split("+")

    expected, qualities = outcome(files, "name")
    assert qualities == {None}
    tagged = [[read._replace(name=f"{read.name} RX:Z:{'-'.join(halves(read))}") for read in pair] for pair in pairs]
    assert outcome(write_pairs(tmp_path, tagged), "tag", "-C") == (expected, {None})
    inline = [[Read(f"{read.name} RX:Z:AAAA QX:Z:!!!!", halves(read)[mate] + "TT" + read.bases,
                    ("ABC", "DEF")[mate] + "##" + read.qualities) for mate, read in enumerate(pair)] for pair in pairs]
    assert outcome(write_pairs(tmp_path, inline), "3M2S+T,3M2S+T", "-C") == (expected, {"ABC DEF"})


@pytest.mark.parametrize("layout", ["pair", "interleaved", "single"])
def test_a_file_of_umis_keeps_step_with_the_reads(reference, tmp_path, layout):
    pairs = sample_pairs(reference.contigs, 40, 1) * 110
    umis = [Read(pair[0].name + "/3", random_dna(8, number), "ABCDEFGH") for number, pair in enumerate(pairs)]
    (tmp_path / "umis.fq.gz").write_bytes(gzip.compress(fastq_text(umis).replace("\n", "\r\n").encode()))
    files = write_pairs(tmp_path, pairs)
    words = {"pair": ("pair", *files), "single": ("single", files[0]),
             "interleaved": ("pair", "--interleaved", write_fastq(tmp_path / "both.fq", [r for p in pairs for r in p]))}
    sam = reference.align(*words[layout], "--umi", tmp_path / "umis.fq.gz", "--batch-size", 77, "--shard", "2/2")
    mates = 1 if layout == "single" else 2
    assert [(record.tags["RX"], record.tags["QX"]) for record in sam.primaries] == [
        (umi.bases, umi.qualities) for umi in umis[4096 // mates:8192 // mates] for _ in range(mates)]


def test_names_as_each_program_writes_them(reference):
    forms = {"M:1:FC:1:2:3:4:ACGTN": "ACGTN", "M:1:FC:1:2:3:4:AC+GGT": "AC-GGT", "M:1:FC:1:2:3:4_ACGT": "ACGT",
             "SRR1.5_TTTT_ACGA": "TTTT-ACGA", "x:UMI_acgt": "ACGT", "x:AC_GT": "AC-GT", "x:rAAC+GGT": "GTT-GGT",
             "x:" + "ACG" * 14: "ACG" * 14, "x:UMI_AAC_GGT": "AAC-GGT", "well_A_ACGT": "ACGT",
             "M:1:2_ACGT_1:N:0:GGATTC": "ACGT", "M:1:2:AC+GT_2:Y:18:GGA+TTC": "AC-GT", "M:1:2:ACGT_1:N:0:3": "ACGT"}
    sam = reference.single([Read(name, reference["chr1"][:60]) for name in forms], "--umi", "name")
    assert {record.name: record.tags["RX"] for record in sam} == forms


@pytest.mark.parametrize("name", ["M:1:2_1:N:0:GGATTC", "M:1:2_1:N:0:GGATTC_ACGT", "M:1:2:GGATTC:ACGT", "M:1:2#GGATTC",
                                  "1:N:0:GGATTC", "M:1:2:UMI_ACGT:SAMPLE_GGATTC", "M:1:2_BC:Z:GGATTC"])
def test_a_samples_index_is_never_the_umi(reference, tmp_path, name):
    reads = write_fastq(tmp_path / "r.fq", [Read(name, reference["chr1"][:60])])
    assert "has no UMI" in fails("single", "-x", reference.path, reads, "--umi", "name")


def test_a_tags_parts_are_joined_by_hyphens(reference, tmp_path):
    reads = write_fastq(tmp_path / "r.fq", [Read(f"{sign} RX:Z:AAC{sign}GT", reference["chr1"][:60]) for sign in "+_-"])
    assert [record.tags["RX"] for record in reference.align("single", reads, "-C", "--umi", "tag")] == ["AAC-GT"] * 3


def test_a_structure_with_all_kinds_and_a_read_that_ends_in_its_umi(reference, tmp_path):
    bases = reference["chr1"][100:160]
    reads = [Read("whole", "GGACRT" + bases + "CCA" + "TTTT"), Read("short", "GGAC")]
    sam = reference.align("single", write_fastq(tmp_path / "r.fq", reads), "--umi", "2B4M60T3M+S")
    assert [(record.bases, record.tags["BC"], record.tags["RX"]) for record in sam] == [
        (bases, "GG", "ACNT-CCA"), ("*", "GG", "ACNN-NNN")]


@pytest.mark.parametrize("words, message", [
    ("--umi nmae", "takes name, tag, a read structure"), ("--umi 5M+T", "use --umi 5M+T,+T"),
    ("--umi 5X+T,+T", "followed by T"), ("--umi +T5M,+T", "last segment"), ("--umi 5M,+T", "exactly one T"),
    ("--umi 5M+T,", "exactly one T"), ("--umi +T,+T", "no segment is M"), ("--umi 21M+T,21M+T", "at most 42"),
    ("--umi 0M+T,+T", "starts with its length"), ("--umi 9T+M,+T", "fixed length"), ("--umi 5M+T,+T,+T", "no more"),
    ("--umi name --umi-distance 1", "needs --umi and --markdup"), ("--markdup --umi-method cluster", "needs --umi"),
    ("--markdup --umi name --umi-distance 5", "from 0 to 4"), ("--unaligned-when both", "needs --unaligned"),
    ("--umi name", "r1.fq: record 3 (line 9): the name 'c:1' has no UMI"),
    ("--umi tag", "r1.fq: record 1 (line 1): there is no RX:Z: tag; add -C"),
    ("--umi tag -C", "r1.fq: record 2 (line 5): RX:Z:12 is not a UMI"),
    ("--umi few.fq", "few.fq ends after record 2"), ("--umi many.fq", "many.fq goes on after record 3"),
    ("--umi other.fq", "other.fq: record 2 (line 5): 'x' is not the UMI of 'b:ACGT'"),
    ("--umi long.fq", "long.fq: record 1 (line 1): there are 60 bases"), ("--umi r2.fq", "are the same file"),
    ("--umi absent.fq", "absent.fq"), ("--umi few.fq --unaligned few.fq --force", "input"),
])
def test_bad_umis_are_refused(reference, tmp_path, words, message):
    names = ["a:ACGT RX:Z:ACGT", "b:ACGT RX:Z:12", "c:1"]
    write_pairs(tmp_path, [make_pair(name, reference["chr1"][:200]) for name in names])
    lists = {"few": names[:2], "many": names + ["d"], "other": [names[0], "x", names[2]], "long": names}
    for file, own in lists.items():
        write_fastq(tmp_path / f"{file}.fq", [Read(name, "ACG" * (20 if file == "long" else 2)) for name in own])
    assert message in fails("pair", "-x", reference.path, "--device", "cpu", "r1.fq", "r2.fq", "-o", "out.bam",
                            *words.split(), cwd=tmp_path)
    assert not (tmp_path / "out.bam").exists()


@pytest.mark.parametrize("suffix, places, warning", [
    (":{}", 300, "add --umi name"), ("_{}", 3, "add --umi name"), (" RX:Z:{}", 300, "add --umi tag"),
    ("", 3, "as amplicons do"), ("", 30, None), (":ACGTAC", 300, None)])
def test_marking_without_umis_warns(reference, tmp_path, suffix, places, warning):
    reads = write_fastq(tmp_path / "r.fq", [
        Read(f"r{number}" + suffix.format(random_dna(6, number)), reference["chr1"][number % places:][:60])
        for number in range(300)])
    log = reference.align("single", reads, "-C", "--markdup", "--stats", tmp_path / "s.json").log
    warnings = json.loads((tmp_path / "s.json").read_text())["warnings"]
    assert [warning in text and text in log for text in warnings] == [True] * bool(warning)
    assert "--umi" not in reference.align("single", reads, "-C", "--sort").log


def test_mate_scores_are_those_of_samtools_fixmate(reference, pairs, files, tmp_path):
    def scores(sam):
        return {(record.name, record.flag): record.tags.get("ms") for record in sam}

    reference.align("pair", *files, "-o", tmp_path / "plain.bam")
    expected = scores(parse_sam(tool("samtools", "fixmate", "-m", "-O", "sam", tmp_path / "plain.bam", "-")))
    stale = write_pairs(tmp_path, [[read._replace(name=read.name + " ms:i:1") for read in pair] for pair in pairs])
    assert scores(reference.align("pair", *stale, "-C", "--mate-score")) == expected
    assert len(set(expected.values())) > 50
    reference.align("pair", *files, "--mate-score", "--sort", "-o", tmp_path / "sorted.bam")
    theirs = parse_sam(tool("samtools", "markdup", "--mode", "s", "-O", "sam", tmp_path / "sorted.bam", "-"))
    assert duplicates(theirs) == duplicates(reference.align("pair", *files, "--markdup"))


@pytest.mark.parametrize("when, wanted", [((), {1, 2, 3}), (("--unaligned-when", "both"), {3})])
def test_depletion_keeps_the_pairs_asked_for(reference, tmp_path, when, wanted):
    pairs = [[read._replace(bases=random_dna(100, 100 + 2 * number + mate)) if number >> mate & 1 else read
              for mate, read in enumerate(pair)] for number, pair in enumerate(sample_pairs(reference.contigs, 400, 1))]
    files = write_pairs(tmp_path, pairs)
    for _ in range(2):  # the second run replaces the first's files
        reference.align("pair", *files, "--unaligned", tmp_path / "clean_%.fq.gz", *when, "--batch-size", 50, "-o",
                        "/dev/null")
    for mate in 0, 1:
        assert [read[:2] for read in read_fastq(tmp_path / f"clean_{mate + 1}.fq.gz")] == [
            pair[mate][:2] for number, pair in enumerate(pairs) if number % 4 in wanted]


def real_reads(name, folder):
    """The words of a run that marks them."""
    data = shared(f"data/umi/{name}")
    run("index", shutil.copy(data / "ref.fa.gz", folder), "--device", "cpu")
    words = {"plasma": ("single", data / "r1.fq.gz", "--umi", "name"),
             "amplicon": ("pair", data / "r1.fq.gz", data / "r2.fq.gz", "--umi", "14M+T,+T")}
    return *words[name], "-x", folder / "ref.fa.gz", "--device", "cpu", "-R", GROUP


@pytest.mark.slow
@pytest.mark.parametrize("name", ["plasma", "amplicon"])
def test_equal_umis_of_real_reads_are_counted_as_samtools_does(tmp_path, name):
    words = real_reads(name, tmp_path)
    run(*words, "--sort", "--mate-score", "-o", tmp_path / "sorted.bam")
    theirs = tool("samtools", "markdup", "--mode", "s", "--barcode-tag", "RX", "-O", "sam", "sorted.bam", "-",
                  cwd=tmp_path)
    assert duplicates(parse_sam(run(*words, "--markdup", "--umi-distance", 0).stdout)) == duplicates(parse_sam(theirs))
    assert duplicates(parse_sam(theirs)) > 200


@pytest.mark.slow
def test_clusters_of_real_reads_are_counted_as_picard_does(tmp_path):
    words = real_reads("plasma", tmp_path)
    run(*words, "--sort", "-o", tmp_path / "sorted.bam")
    tool("PicardCommandLine", "UmiAwareMarkDuplicatesWithMateCigar", "I=sorted.bam", "O=picard.sam", "M=metrics.txt",
         "UMI_METRICS=umis.txt", "READ_NAME_REGEX=null", cwd=tmp_path)
    ours = parse_sam(run(*words, "--markdup", "--umi-method", "cluster").stdout)
    assert duplicates(ours) == duplicates(parse_sam((tmp_path / "picard.sam").read_text())) > 200
