"""Spliced alignment, on genes that are planted base by base, so that each read has one right CIGAR."""
import random

import pytest

from harness import Read, make_pair, parse_sam, random_dna, reverse_complement, tool
from harness.workloads import ADAPTER, STRANDS, on_strand

each_strand = pytest.mark.parametrize("strand", STRANDS)


class Genome:
    """One contig. No exon's bases run on into an intron, so no junction can slide."""

    def __init__(self):
        self.text, self.genes, self.seed = random_dna(3000, 0), {}, 0

    def dna(self, length):
        self.seed += 1
        return random_dna(length, self.seed)

    def add_gene(self, name, exons, introns, motif="GTAG"):
        spans = []
        for length, intron in zip(exons, (*introns, 0)):
            spans.append((len(self.text), len(self.text) + length))
            self.text += "CC" + self.dna(length - 4) + "CT"
            self.text += motif[:2] + self.dna(intron - 4) + motif[2:] if intron else "GCG" + self.dna(6000)
        self.genes[name] = spans

    def add_copy(self, name, changed=()):
        """A processed pseudogene, with its poly-A."""
        bases = list(self.mrna(name))
        for at in changed:
            bases[at] = reverse_complement(bases[at])
        self.genes[f"{name} copy"] = [(len(self.text), len(self.text) + len(bases))]
        self.text += "".join(bases) + "A" * 20 + self.dna(6000)

    def mrna(self, name):
        return "".join(self.text[start:end] for start, end in self.genes[name])

    def place(self, name, first, length=100):
        """The start and the CIGAR of those bases of the mRNA."""
        places = [at for start, end in self.genes[name] for at in range(start, end)][first:first + length]
        cigar, run = "", 1
        for before, after in zip(places, places[1:]):
            cigar, run = (f"{cigar}{run}M{after - before - 1}N", 1) if after > before + 1 else (cigar, run + 1)
        return places[0], f"{cigar}{run}M"


ANNOTATED = ("plain", "micro", "copied", "identical")


@pytest.fixture(scope="module")
def genome():
    genome = Genome()
    genome.add_gene("plain", (300, 300), (2000,))
    genome.add_gene("micro", (150, 9, 30, 5, 150), (20, 700, 3000, 90))
    genome.add_gene("long", (200, 200), (999_000,))
    genome.add_gene("spread", (120, 100, 120), (5000, 30_000))
    for motif in ("GTAG", "GCAG", "ATAC", "AAGG"):
        genome.add_gene(motif, (200, 200), (1500,), motif)
    for name, changed in (("copied", (130,)), ("identical", ()), ("unannotated", (130,))):
        genome.add_gene(name, (200, 200), (800,))
        genome.add_copy(name, changed)
    return genome


def write_genes(folder, genes):
    (folder / "genes.gtf").write_text("".join(
        f'chr1\t.\texon\t{start + 1}\t{end}\t.\t+\t.\tgene_id "{name}"; transcript_id "{name}";\n'
        for name, exons in genes.items() for start, end in exons))
    return folder / "genes.gtf"


@pytest.fixture(scope="module")
def align(genome, make_reference, tmp_path_factory):
    reference = make_reference({"chr1": genome.text})
    annotation = write_genes(tmp_path_factory.mktemp("genes"), {name: genome.genes[name] for name in ANNOTATED})

    def align(reads, *options, genes=annotation):
        options = ("--preset", "rna", "--genes", genes, *options)
        if isinstance(reads[0], str):
            return reference.single([Read(f"r{i}", bases) for i, bases in enumerate(reads)], *options).primaries
        return reference.pair(reads, *options).primaries

    return align


def tiles(genome, name, firsts, strand="+"):
    return [on_strand(genome.mrna(name)[first:first + 100], strand) for first in firsts]


def places(records):
    return [(record.start, record.cigar) for record in records]


def check_tiles(genome, align, name, firsts, strand):
    assert places(align(tiles(genome, name, firsts, strand))) == [genome.place(name, first) for first in firsts]


@each_strand
def test_an_annotated_junction_counts_from_one_base(genome, align, strand):
    check_tiles(genome, align, "plain", range(195, 305), strand)


@each_strand
def test_micro_exons(genome, align, strand):
    check_tiles(genome, align, "micro", range(55, 190), strand)


@each_strand
@pytest.mark.parametrize("name", ["GTAG", "GCAG", "ATAC", "AAGG", "long"])
def test_a_learned_junction_serves_short_overhangs(genome, align, name, strand):
    check_tiles(genome, align, name, range(104, 197), strand)


def test_one_read_finds_a_new_junction_by_its_motif(genome, align):
    for first in (112, 150, 188):
        check_tiles(genome, align, "GTAG", [first], "+")


def test_a_short_end_opens_no_junction_without_a_motif(genome, align):
    assert "N" not in align(tiles(genome, "AAGG", [112]))[0].cigar


def test_a_near_exon_with_a_mismatch_beats_a_far_one_with_two(make_reference):
    flank, exon = random_dna(22, 1) + "CACAC", "CC" + random_dna(200, 2)
    far, near = flank[:24] + "GT" + flank[26:], flank[:13] + reverse_complement(flank[13]) + flank[14:]
    text = random_dna(900, 3) + far + "GT" + random_dna(700_000, 4) + near + "GT" + random_dna(696, 5) + "AG" + exon
    record, = make_reference({"chr1": text}).single([Read("r", flank + exon[:73])], "--preset", "rna")
    assert record.cigar == "27M700N73M"


def test_an_annotation_that_is_one_base_off_makes_no_mismatch(genome, align, tmp_path):
    genes = write_genes(tmp_path, {"plain": [(start + 1, end + 1) for start, end in genome.genes["plain"]]})
    assert places(align(tiles(genome, "plain", [250]), genes=genes)) == [genome.place("plain", 250)]


def test_max_intron(genome, align):
    assert not any("N" in record.cigar for record in align(tiles(genome, "long", (140, 160)), "--max-intron", 998_999))


def test_an_indel_beside_a_junction(genome, align):
    mrna, start = genome.mrna("plain"), genome.genes["plain"][0][0]
    records = align([mrna[240:270] + mrna[273:343], mrna[250:325] + "GG" + mrna[325:348]])
    assert [(record.start, record.count("D"), record.count("I"), record.count("N"), record.count("S"))
            for record in records] == [(start + 240, 3, 0, 2000, 0), (start + 250, 0, 2, 2000, 0)]


def test_mates_pair_across_introns_that_neither_crosses(genome, align):
    records = align([make_pair("p", genome.mrna("spread")[10:330], 100)])
    assert places(records) == [genome.place("spread", 10), genome.place("spread", 230)]
    assert all(record.flag & 2 and record.mapq == 60 for record in records)


def pair_on(strand, forward, reverse):
    """`reverse` is given as the forward strand has it."""
    reads = (Read("p", forward), Read("p", reverse_complement(reverse)))
    return reads if strand == "+" else reads[::-1]


@each_strand
@pytest.mark.parametrize("mirrored", (False, True))
def test_a_foreign_end_is_no_exon_when_the_mate_lies_in_its_intron(make_reference, strand, mirrored):
    text = random_dna(1000, 1) + "CC" + random_dna(30_000, 2) + "CC" + "GG" + random_dna(1000, 3)
    reads = (text[945:1000] + text[31_004:31_049], text[1100:1200])
    if mirrored:
        text, reads = reverse_complement(text), [reverse_complement(bases) for bases in reads[::-1]]
    records = make_reference({"chr1": text}).pair([pair_on(strand, *reads)], "--preset", "rna").primaries
    assert sorted(places(records)) == ([(len(text) - 1200, "100M"), (len(text) - 1000, "45S55M")] if mirrored else
                                       [(945, "55M45S"), (1100, "100M")])


@pytest.fixture(scope="module")
def fork(make_reference, tmp_path_factory):
    """One donor and two acceptors, whose exons both begin with GTC, as the intron does."""
    donor, near, far = random_dna(300, 1), "GTCA" + random_dna(296, 2), "GTCC" + random_dna(296, 3)
    first, second = ("GTCG" + random_dna(994, seed) + "AG" for seed in (4, 5))
    reference = make_reference({"chr1": donor + first + near + second + far + random_dna(500, 6)})
    genes = {"near": [(0, 300), (1300, 1600)], "far": [(0, 300), (2600, 2900)]}
    return reference, ("--preset", "rna", "--genes", write_genes(tmp_path_factory.mktemp("fork"), genes))


@each_strand
@pytest.mark.parametrize("mate, cigar", [(350, "100M"), (1350, "97M1000N3M"), (2650, "97M2300N3M")])
def test_the_mate_chooses_among_ends_that_fit_equally(fork, strand, mate, cigar):
    reference, options = fork
    text = reference["chr1"]
    for_far = [pair_on(strand, text[250:300] + text[2600:2650], text[2700:2800])] * 4
    records = reference.pair([pair_on(strand, text[203:303], text[mate:mate + 100]), *for_far], *options).primaries
    assert sorted(places(records[:2])) == [(203, cigar), (mate, "100M")]


@each_strand
@pytest.mark.parametrize("overhang, names", [(1, ["far", "near"]), (3, ["far", "near"]), (4, ["near"])])
def test_an_end_that_fits_two_exons_has_one_place_and_both_transcripts(fork, tmp_path, strand, overhang, names):
    reference, options = fork
    bases = reference["chr1"][200 + overhang:300] + reference["chr1"][1300:1300 + overhang]
    record, = reference.single([Read("r", on_strand(bases, strand))], *options, "--transcriptome", tmp_path / "t.bam")
    hits = parse_sam(tool("samtools", "view", tmp_path / "t.bam"))
    assert record.tags["NH"] == 1
    assert sorted((hit.contig, hit.start, hit.cigar) for hit in hits) == [
        (name, 200 + overhang, "100M") for name in names]


@pytest.mark.parametrize("name", ["plain", "identical"])
def test_poly_a_is_clipped_from_both_mates_and_draws_no_read_to_a_copy(genome, align, name):
    mrna = genome.mrna(name)
    fragment = mrna[-50:] + "A" * 30
    pair = (Read("p", fragment + ADAPTER[:20]), Read("p", reverse_complement(fragment) + ADAPTER[:20]))
    start = genome.genes[name][-1][1] - 50
    assert places(align([pair])) == [(start, "50M50S"), (start, "20S50M30S")]


@each_strand
def test_a_run_of_a_that_the_genome_has_is_aligned(make_reference, strand):
    text = random_dna(2000, 1) + "A" * 9 + "G" + "A" * 12 + random_dna(2000, 2)
    read = Read("r", on_strand(text[1920:2020], strand))
    assert places(make_reference({"chr1": text}).single([read], "--preset", "rna")) == [(1920, "100M")]


@pytest.mark.parametrize("name", ["copied", "identical", "unannotated"])
def test_spliced_reads_go_to_the_gene(genome, align, name):
    check_tiles(genome, align, name, range(110, 190), "+")


def test_reads_that_fit_a_copy_as_well_have_two_places(genome, align):
    assert {(record.tags["NH"], record.mapq < 20) for record in align(tiles(genome, "identical", range(0, 300, 3)))} \
        == {(2, True)}


def test_secondary_mates_on_two_contigs_are_no_proper_pair(make_reference):
    """Each contig has one of the mates twice, so both have as many places, and those don't go in step."""
    one, two = random_dna(50, 1), random_dna(50, 2)
    contigs = {f"chr{i}": random_dna(500, 3 + i) + middle + random_dna(500, 9 + i)
               for i, middle in enumerate((one * 2 + two, one * 2 + two, one + two * 2, one + two * 2))}
    sam = make_reference(contigs).pair([pair_on("+", one, two)], "--preset", "rna", "--insert", "50,400")
    assert {record.tags["NH"] for record in sam} == {6}
    assert {(record.mate_contig in ("=", record.contig), record.proper) for record in sam} == {
        (True, True), (False, False)}


@pytest.mark.parametrize("from_copy, place_count", [(0, 1), (20, 2)])
def test_a_spliced_read_is_the_genes_alone_when_others_show_the_copy_silent(genome, align, from_copy, place_count):
    rng = random.Random(1)
    telling = tiles(genome, "copied", (rng.randrange(110, 125) for _ in range(40)))
    telling += tiles(genome, "copied copy", (rng.randrange(110, 125) for _ in range(from_copy)))
    records = align(tiles(genome, "copied", [160]) + telling)
    assert (places(records)[0], records[0].tags["NH"]) == (genome.place("copied", 160), place_count)
    assert all(record.start >= genome.genes["copied copy"][0][0] for record in records[41:])
