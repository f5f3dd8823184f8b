"""The section `haplotypes`: a plain index against one with a panel, which never holds the donor."""
import re
import shlex
import shutil
from collections import Counter, defaultdict
from pathlib import Path
from typing import Iterator, NamedTuple, Optional, Sequence

from . import commands, data, dwgsim, panel_donor
from .cache import cached, fingerprint
from .panel_donor import Change, Haplotype
from .programs import Genome
from .report import Table, note
from .setting import Setting
from .variants import COVERAGE, MIN_QUALITY, Allele

SHAPEIT_PANEL = Path("/usr/share/doc/shapeit4/examples/test/reference.vcf.gz")  # GRCh37's 20:1,000,000-4,000,000
SIMULATED_SPACING = 310  # ten million variants in a human genome
SIMULATED_PEOPLE, WIDE_PEOPLE = 200, 3000
INDEXES = ("plain", "panel")
CALLERS = ("bcftools", "freebayes")
MARGIN = 500  # at a region's ends, where coverage falls
READ_COLUMNS = ("Reads", "Unmapped", "Clipped", "MAPQ under 20")
PLACE_COLUMNS = ("Misplaced", "at MAPQ 10", "at MAPQ 30")
CALL_COLUMNS = ("SNPs missed", "SNPs false", "Indels missed", "Indels false")

Counts = dict[tuple[str, ...], Counter[str]]


class Population(NamedTuple):
    genome: Genome
    panel: Path
    spans: dict[str, range]
    donors: list[str]
    pairs: Optional[int] = None  # in place of a coverage at which variants can be called


class Record(NamedTuple):
    name: str
    flag: int
    contig: str
    span: range
    mapq: int
    cigar: str

    def change_within(self, site: range) -> int:
        """Of the length, by the record's gaps there."""
        position, change = self.span.start, 0
        for length, kind in re.findall(r"(\d+)([MID])", self.cigar):
            change += int(length) * {"M": 0, "I": 1, "D": -1}[kind] * (position in site)
            position += int(length) * (kind != "I")
        return change


def primary_records(bam: Path) -> Iterator[Record]:
    text = bam.with_suffix(".txt")
    commands.run(["samtools", "view", "-F", "0x900", bam], ["cut", "-f", "1-6"], output=text)
    with text.open() as lines:
        for name, flag, contig, position, mapq, cigar in map(str.split, lines):
            start, length = int(position) - 1, sum(map(int, re.findall(r"(\d+)[MD]", cigar)))
            yield Record(name, int(flag), contig, range(start, start + length), int(mapq), cigar)
    text.unlink()


def align(setting: Setting, index: Path, reads: Sequence[Path], bam: Path) -> Path:
    commands.run([setting.aligner, "pair", "-t", setting.threads, "-x", index, *reads, "--sort", "-o", bam])
    return bam


def build_index(setting: Setting, fasta: Path, index: Path, *options: object) -> Path:
    commands.run([setting.aligner, "index", "-t", setting.threads, fasta, "-o", index, *map(str, options)])
    return index


def both_indexes(setting: Setting, genome: Genome, panel: Path) -> tuple[Path, Path]:
    return (Path(f"{setting.ours.index(genome)}.alx"),
            build_index(setting, genome.fasta, scratch(setting) / "panel.alx", "--haplotypes", panel))


def alleles_in(vcf: Path, fasta: Path) -> set[Allele]:
    """One SNP or leftmost indel each, as freebayes joins neighbours."""
    lines = commands.capture(["bcftools", "view", "-G", "-Ou", vcf],
                             ["bcftools", "norm", "-f", fasta, "-m", "-any", "-Ou"], ["bcftools", "norm", "-a", "-Ou"],
                             ["bcftools", "norm", "-f", fasta, "-Ou"],
                             ["bcftools", "query", "-f", r"%CHROM %POS %REF %ALT\n"])
    return {Allele(*line.upper().split()) for line in lines.splitlines() if not re.search("[*<]", line)}


def call(caller: str, bam: Path, fasta: Path) -> set[Allele]:
    steps: list[commands.Command] = [["freebayes", "-f", fasta, bam]] if caller == "freebayes" else [
        ["bcftools", "mpileup", "-f", fasta, "-Ou", bam], ["bcftools", "call", "-mv", "-Ou"]]
    calls = bam.with_suffix(f".{caller}.vcf")
    commands.run(*steps, ["bcftools", "view", "-a", "-i", f"QUAL>={MIN_QUALITY}"], output=calls)
    return alleles_in(calls, fasta)


def count_calls(calls: set[Allele], truth: set[Allele], in_panel: set[Allele]) -> Counter[str]:
    counts = Counter(f"{'SNPs' if allele.is_snp else 'Indels'} {'missed' if allele in truth else 'false'}"
                     for allele in calls ^ truth)
    return counts + Counter({"Not in the panel": len(truth - in_panel), "of them found": len(calls & truth - in_panel)})


class Donor:
    """dwgsim's reads of one person, whose names give each one's haplotype and offset."""

    def __init__(self, setting: Setting, population: Population, sample: str, with_novel: bool) -> None:
        fasta = population.genome.fasta
        regions = panel_donor.regions_of(fasta, population.panel, sample, population.spans, with_novel)
        self.haplotypes = {f"{region.contig}.{copy}": Haplotype(region, copy) for region in regions for copy in (0, 1)}
        self.sites: dict[tuple[str, int], list[tuple[range, Change]]] = defaultdict(list)
        for region in regions:
            for site, change in panel_donor.long_indel_sites(region):
                for kilobase in range(site.start // 1000 - 1, site.stop // 1000 + 1):
                    self.sites[region.contig, kilobase].append((site, change))
        bases = sum(len(haplotype.bases) for haplotype in self.haplotypes.values())
        self.pairs = population.pairs or bases * COVERAGE // (4 * dwgsim.LENGTH)
        key = f"{population.genome.key}.{fingerprint(population.panel)}.{sample}.{self.pairs}{'.novel' * with_novel}"
        self.folder = cached(setting.work / "data" / key, self.simulate) if regions else Path()

    def simulate(self, folder: Path) -> None:
        for copy in ("0", "1", ""):
            (folder / f"haplotype{copy}.fa").write_text("".join(
                f">{name}\n{haplotype.bases}\n" for name, haplotype in self.haplotypes.items() if name.endswith(copy)))
        dwgsim.simulate(folder / "haplotype.fa", folder, self.pairs, "-r 0 -y 0 -H")
        panel_donor.write_truth(list(self.haplotypes.values()), folder / "truth.vcf")

    def grade(self, bam: Path, own_copy: Optional[int] = None) -> Counter[str]:
        """With `own_copy`, the reads were aligned to that haplotype, and only its own count."""
        counts: Counter[str] = Counter()
        for record in primary_records(bam):
            source, *starts = record.name.rsplit("_", 9)[:3]
            haplotype, copy, first = self.haplotypes[source], int(source[-1]), int(starts[record.flag >> 7 & 1]) - 1
            ends, contig, span = (first, first + dwgsim.LENGTH - 1), haplotype.region.contig, record.span
            if own_copy not in (None, copy):
                continue
            if own_copy is not None and span:
                span = range(haplotype.position(span.start), haplotype.position(span.stop - 1) + 1)
            is_placed = (record.contig == (contig if own_copy is None else source) and
                         span.start <= haplotype.position(ends[1]) and span.stop >= haplotype.position(ends[0]))
            if span and not is_placed:
                counts.update({"Misplaced": 1, "at MAPQ 10": record.mapq >= 10, "at MAPQ 30": record.mapq >= 30})
            for site, change in self.sites.get((contig, span.start // 1000), ()):
                if is_placed and record.mapq >= 20 and span.start <= site.start and site.stop <= span.stop:
                    seen = record.change_within(site) if own_copy is None else change.length * change.genotype[copy]
                    counts["alternative" if seen else "reference"] += 1  # however the record spells the indel
            if not any(map(haplotype.is_in_long_insertion, ends)):
                counts["Reads"] += 1
                counts["Unmapped"] += not span
                counts["Clipped"] += "S" in record.cigar
                counts["MAPQ under 20"] += bool(span) and record.mapq < 20
        return counts


def inside(alleles: set[Allele], donor: Donor) -> set[Allele]:
    spans = {region.contig.upper(): range(region.start + MARGIN, region.start + len(region.bases) - MARGIN)
             for region in (haplotype.region for haplotype in donor.haplotypes.values())}
    return {allele for allele in alleles if int(allele.position) in spans.get(allele.contig, ())}


def measure_donor(setting: Setting, population: Population, sample: str, with_novel: bool, counts: Counts) -> None:
    donor, fasta, folder = Donor(setting, population, sample, with_novel), population.genome.fasta, scratch(setting)
    if not donor.haplotypes:
        return
    reads, others = dwgsim.files(donor.folder), folder / "others.bcf"
    commands.run(["bcftools", "view", "-s", f"^{sample}", "-c", 1, "-Ob1", population.panel], output=others)
    indexes = both_indexes(setting, population.genome, others)
    bams = {name: align(setting, index, reads, folder / f"{name}.bam") for name, index in zip(INDEXES, indexes)}
    for name, bam in bams.items():
        counts[name, ] += donor.grade(bam)
    if population.pairs:
        return
    for copy in () if with_novel else (0, 1):
        index = build_index(setting, donor.folder / f"haplotype{copy}.fa", folder / "own.alx")
        counts["own", ] += donor.grade(align(setting, index, reads, folder / "own.bam"), copy)
    truth, in_panel = inside(alleles_in(donor.folder / "truth.vcf", fasta), donor), alleles_in(others, fasta)
    for caller in filter(shutil.which, CALLERS):
        for name, bam in bams.items():
            counts[caller, name] += count_calls(inside(call(caller, bam, fasta), donor), truth, in_panel)


def scratch(setting: Setting) -> Path:
    folder = setting.work / "results" / "haplotypes"
    folder.mkdir(parents=True, exist_ok=True)
    return folder


def samples_of(panel: Path) -> list[str]:
    return commands.capture(["bcftools", "query", "-l", panel]).split()


def whole(genome: Genome) -> dict[str, range]:
    return {contig: range(length) for contig, length in data.contig_lengths(genome.fasta).items()}


def simulated_panel(setting: Setting, genome: Genome) -> Path:
    def make(folder: Path) -> None:
        variants = sum(map(len, whole(genome).values())) // SIMULATED_SPACING
        commands.run([setting.simulators / "mkpanel", genome.fasta, variants, SIMULATED_PEOPLE],
                     ["bcftools", "view", "-Ob1"], output=folder / "panel.bcf")

    return cached(setting.work / "data" / f"{genome.key}.panel", make) / "panel.bcf"


def populations(setting: Setting) -> Iterator[tuple[str, Population, bool]]:
    """Each wanted row: its name, its panel, and whether its donors get variants that nobody else has."""
    hprc = setting.read_sets / "population/hprc" if setting.read_sets else None
    for row, with_novel in (("hprc", False), ("hprc-novel", True)):
        if setting.wants(row) and hprc and hprc.exists():
            genome, panel = data.given_genome(setting, hprc / "ref.fa.gz"), hprc / "panel.vcf.gz"
            yield row, Population(genome, panel, whole(genome), samples_of(panel)), with_novel
    rows = [row for row in ("shapeit4", "shapeit4-novel", "shapeit4-everywhere", "simulated") if setting.wants(row)]
    for row in rows if setting.fasta else ():
        genome = data.given_genome(setting, setting.fasta or Path())
        spans, pairs = whole(genome), setting.sample_pairs if row in ("shapeit4-everywhere", "simulated") else None
        if row == "simulated" or (SHAPEIT_PANEL.exists() and len(spans.get("20", ())) == 63_025_520):
            panel = simulated_panel(setting, genome) if row == "simulated" else SHAPEIT_PANEL
            spans = spans if pairs else {"20": range(1_000_000, 4_000_000)}
            yield row, Population(genome, panel, spans, samples_of(panel)[:1], pairs), row.endswith("novel")
        else:
            note(f"Skipped {row}: it needs Debian's shapeit4-example, and GRCh37's contig 20 in --fasta.")


def measure_real_reads(setting: Setting, source: Path, counts: Counts) -> None:
    """A set with no panel of its own gets a simulated one, which can only do harm."""
    is_own = (source / "panel.vcf.gz").exists()
    genome = data.given_genome(setting, source / "ref.fa.gz" if is_own else setting.fasta or Path())
    panel, folder = source / "panel.vcf.gz" if is_own else simulated_panel(setting, genome), scratch(setting)
    indexes = both_indexes(setting, genome, panel)
    confident = [line.upper().split() for bed in source.glob("confident.bed") for line in bed.read_text().splitlines()]
    for name, index in zip(INDEXES, indexes):
        bam = align(setting, index, (source / "r1.fq.gz", source / "r2.fq.gz"), folder / f"{name}.bam")
        for record in primary_records(bam):
            counts[name, ].update({"Reads": 1, "Unmapped": not record.span, "Clipped": "S" in record.cigar,
                                   "MAPQ under 20": bool(record.span) and record.mapq < 20})
        for caller in filter(shutil.which, CALLERS) if (source / "truth.vcf.gz").exists() else ():
            calls, truth = ({allele for allele in alleles if not confident or any(
                allele.contig == contig and int(start) < int(allele.position) <= int(end)
                for contig, start, end, *_ in confident)}
                for alleles in (call(caller, bam, genome.fasta), alleles_in(source / "truth.vcf.gz", genome.fasta)))
            counts[caller, name] += count_calls(calls, truth, alleles_in(panel, genome.fasta))


def measure_wide_panels(setting: Setting) -> None:
    """No panel, then two that stream in through a pipe. The second has as many records a base as a human one."""
    table = Table(f"Indexing with a panel of {WIDE_PEOPLE} people", "Row", "Records", "Peak MiB", "CPU seconds")
    genome, folder = data.model_genome(setting), scratch(setting)
    records = sum(map(len, whole(genome).values())) // SIMULATED_SPACING
    index: commands.Command = [setting.aligner, "index", "--device", "cpu", "-t", setting.threads, genome.fasta, "-o",
                               folder / "wide.alx"]
    for count in (0, records // 10, records):
        maker = shlex.join(map(str, (setting.simulators / "mkpanel", genome.fasta, count, WIDE_PEOPLE)))
        cost = commands.run(["bash", "-c", f'exec "$@" --haplotypes <({maker})', "index", *index] if count else index)
        table.add("wide", count, cost.peak_bytes >> 20, f"{cost.cpu_seconds:.1f}")


def balance(counts: Counter[str]) -> float:
    return counts["alternative"] / max(1, counts["alternative"] + counts["reference"])


def print_tables(rows: dict[str, Counts]) -> None:
    table = Table("Reads, with the donor left out of the panel", "Row", "Index", *READ_COLUMNS, *PLACE_COLUMNS,
                  "Balance")
    for row, counts in rows.items():
        for key in (key for key in counts if len(key) == 1):
            own = counts[key]
            table.add(row, *key, *(own[column] for column in READ_COLUMNS),
                      *("-" if row.startswith("real") else own[column] for column in PLACE_COLUMNS),
                      f"{balance(own):.3f} of {own['alternative'] + own['reference']}" if own["reference"] else "-")
    table = Table("How much of the gap to own haplotypes is closed", "Row", "Clipped or unmapped", "Balance")
    for row, counts in ((row, counts) for row, counts in rows.items() if ("own",) in counts):
        three = [counts[name, ] for name in (*INDEXES, "own")]
        measures = ([float(own["Clipped"] + own["Unmapped"]) for own in three], list(map(balance, three)))
        table.add(row, *(f"{(plain - panel) / (plain - own):.0%}" if plain != own else "-"
                         for plain, panel, own in measures))
    columns = (*CALL_COLUMNS, "Not in the panel", "of them found")
    table = Table(f"Variant calls, QUAL {MIN_QUALITY} or more", "Row", "Caller", "Index", "Errors", *columns)
    for row, counts in rows.items():
        for key in sorted((key for key in counts if len(key) == 2), key=lambda key: key[0]):
            table.add(row, *key, sum(counts[key][column] for column in CALL_COLUMNS),
                      *(counts[key][column] for column in columns))


def run(setting: Setting) -> None:
    if not all(map(shutil.which, ("samtools", "bcftools", "dwgsim"))):
        return note("Skipped `haplotypes`: it needs samtools, bcftools and dwgsim on PATH.")
    if setting.wants("wide"):  # first, as the donors make this script larger than the indexer; see Cost.peak_bytes
        measure_wide_panels(setting)
    rows: dict[str, Counts] = defaultdict(lambda: defaultdict(Counter))
    for row, population, with_novel in populations(setting):
        for sample in population.donors:
            measure_donor(setting, population, sample, with_novel, rows[row])
    for name in ("population/hprc", "population/na12878", "hg002"):
        row, source = f"real-{Path(name).name}", (setting.read_sets or Path()) / name
        if setting.wants(row) and setting.read_sets and source.exists() and (setting.fasta or name != "hg002"):
            measure_real_reads(setting, source, rows[row])
    print_tables(rows)
