"""Made-up panels of haplotypes, and the people in them."""
import random
from typing import NamedTuple

from .sequences import random_dna, sample_pairs, substitute


class Site(NamedTuple):
    contig: str
    start: int  # from 0
    reference: str
    alleles: str
    genotypes: str = "0|1 0|0"
    info: str = "."
    filter: str = "."


def vcf_text(sites):
    samples = [f"S{number}" for number, _ in enumerate(sites[0].genotypes.split())]
    lines = [["##fileformat=VCFv4.2"], *([f"##contig=<ID={name}>"] for name in dict.fromkeys(s.contig for s in sites)),
             ['##INFO=<ID=AF,Number=A,Type=Float,Description="">'],
             ['##FORMAT=<ID=GT,Number=1,Type=String,Description="">'],
             ["#CHROM", "POS", "ID", "REF", "ALT", "QUAL", "FILTER", "INFO", *(samples and ["FORMAT", *samples])]]
    lines += [[site.contig, str(site.start + 1), ".", site.reference, site.alleles, ".", site.filter, site.info,
               *(samples and ["GT", *site.genotypes.split()])] for site in sites]
    return "".join("\t".join(line) + "\n" for line in lines)


def haplotype_of(contigs, sites, number):
    """The contigs of the panel's haplotype `number`, for phased sites with one ALT that don't overlap."""
    contigs = dict(contigs)
    for site in reversed(sites):
        if site.genotypes[2 * number] == "1":
            bases = contigs[site.contig]
            contigs[site.contig] = bases[:site.start] + site.alleles + bases[site.start + len(site.reference):]
    return contigs


def random_sites(contigs, seed, spacing=40, people=3):
    """SNPs, deletions, duplications and insertions, short and long, from each contig's first base to its last."""
    rng, sites = random.Random(seed), []
    for name, bases in contigs.items():
        start = 0
        while start < len(bases):
            base, length = bases[start], rng.choice((1, 1, 2, 3, 5, 12, 30, 70, 300))
            following = bases[start:start + 1 + length]
            reference, allele = rng.choice([(base, substitute(base, 0))] * 8 + [
                (following, base), (base, following), (base, base + random_dna(length, rng.random())),
                (following, random_dna(rng.randint(1, 5), rng.random()))])
            if reference != allele and set(reference + allele) <= set("ACGT"):
                genotypes = " ".join("|".join(rng.choices("01", k=2)) for _ in range(people))
                sites.append(Site(name, start, reference, allele, genotypes))
            start += len(reference) + int(rng.expovariate(1 / spacing))
    return sites


def dense_population():
    """Contigs with tandem repeats and an N, a site every 40 bases, and pairs of three haplotypes: 200 exact first."""
    rng = random.Random(8)
    contigs = {name: "".join(random_dna(rng.randint(50, 400), rng.random()) +
                             random_dna(rng.randint(1, 6), rng.random()) * rng.randint(2, 12)
                             for _ in range(parts)) + end
               for name, parts, end in (("one", 40, "NACGT"), ("two", 3, ""), ("three", 20, ""))}
    sites = random_sites(contigs, 9)
    return contigs, sites, [pair for number in range(3) for pair in sample_pairs(
        haplotype_of(contigs, sites, number), 200, number, 100 + 50 * number, substitutions=0.003 * number)]
