/* Plants genes on a reference, and writes their annotation and an untrimmed RNA-seq library in which read 1 is
 * antisense. It has unspliced pre-mRNA, poly-A tails, adapter read-through, a donor's variants and foreign reads.
 * A name is RNA:number:contig:start1:path1:start2:path2, with contigs counted from 0 and starts from 1. A path is the
 * reference's bases that the read covers and skips, as in 30M200N70M. A start of 0 means that there is no true place.
 */
#include "mkrna_files.h"
#include "write_pairs.h"

static const char USAGE[] =
    "usage: mkrna REF.fa PAIRS LENGTH(25-300) OUT1[.gz] OUT2[.gz] OUT.gtf[.gz] [GENES [SEED [PSEUDOGENES.fa]]]\n"
    "  GENES           0, the default, is as dense as in human: 60,000 in 3.1 Gb\n"
    "  PSEUDOGENES.fa  gets spliced copies of some genes, to append to the reference; no read comes from them\n";

enum {
    MIN_READ = 25,
    MAX_READ = 300,
    USUAL_FRAGMENT = 230,
    MIN_FRAGMENT = 50,
    MAX_FRAGMENT = 1000,
    POLY_A_LENGTH = 60,
    BASES_A_GENE = 50400,
    UNSPLICED_PERCENT = 10,
    FOREIGN_PERCENT = 1,
    MAX_NAME = 250,       /* SAM allows 254 */
    NAME_ROOM = 8192,     /* for a path across every exon, twice */
    RECORD_OVERHEAD = 32, /* a FASTQ record's bytes, less its name, bases and qualities */
    /* Of this many sites, so many are SNPs and so many are SNPs or indels, which are rarer in exons than elsewhere. */
    SITES = 20000,
    SNP_SITES = 20,
    VARIANT_SITES = 22,
    NOWHERE = -1,
};

typedef struct {
    Genome genome;
    Transcriptome all;
    double *shares; /* of the fragments: a running sum over the genes */
    int read_length;
} Simulation;

/* Along the transcript. */
typedef struct {
    const Gene *gene;
    int length;
    char bases[MAX_FRAGMENT];
    int offsets[MAX_FRAGMENT]; /* of each base in the gene, or NOWHERE */
    int exons[MAX_FRAGMENT];
} Fragment;

/* The longer a molecule, the more fragments it breaks into. */
static double isoform_share(const Isoform *isoform) {
    return isoform->abundance * isoform->length;
}

static bool sum_shares(Simulation *simulation, Error *error) {
    const Transcriptome *all = &simulation->all;
    if (!(simulation->shares = allocate_zeroed(all->gene_count + 1, sizeof(double), error)))
        return false;
    for (int64_t number = 0; number < all->gene_count; number++) {
        simulation->shares[number + 1] = simulation->shares[number];
        for (int rank = 0; rank < all->genes[number].isoform_count; rank++)
            simulation->shares[number + 1] += isoform_share(&all->genes[number].isoforms[rank]);
    }
    return true;
}

static const Isoform *choose_isoform(const Simulation *simulation, Random *random, const Gene **gene) {
    int64_t first = 0, past = simulation->all.gene_count;
    double draw = random_fraction(random) * simulation->shares[past];
    while (past - first > 1) {
        int64_t middle = (first + past) / 2;
        *(simulation->shares[middle] <= draw ? &first : &past) = middle;
    }
    *gene = &simulation->all.genes[first];
    const Isoform *isoform = (*gene)->isoforms, *last = isoform + (*gene)->isoform_count - 1;
    for (draw -= simulation->shares[first]; isoform < last && draw >= isoform_share(isoform); isoform++)
        draw -= isoform_share(isoform);
    return isoform;
}

static void add_base(Fragment *fragment, int *filled, char base, int offset, int exon) {
    if (*filled == fragment->length)
        return;
    fragment->offsets[*filled] = offset;
    fragment->exons[*filled] = exon;
    fragment->bases[(*filled)++] = base;
}

/* A site's variant is a hash of its place, so all reads see the same donor. Returns how many bases it deletes. */
static int add_site(const Genome *genome, Fragment *fragment, int *filled, int offset, int exon, int bases_left,
                    uint64_t haplotype) {
    Random site = {scramble(gene_place(fragment->gene, offset))};
    uint64_t kind = site.state % SITES;
    char base = gene_base(genome, fragment->gene, offset);
    add_base(fragment, filled, base, offset, exon);
    if (kind >= VARIANT_SITES || (site.state >> 20) % 3 == haplotype)
        return 0;
    if (kind < SNP_SITES) {
        fragment->bases[*filled - 1] = other_base(&site, base);
        return 0;
    }
    int length = (int)random_log_uniform(&site, 1, 10);
    if (kind % 2)
        return length < bases_left ? length : 0;
    for (int i = 0; i < length; i++)
        add_base(fragment, filled, random_base(&site), NOWHERE, exon);
    return 0;
}

/* Starts after `skipped` of the exons' bases, and runs on into the tail. */
static void copy_exons(const Genome *genome, const Exon *exons, int count, int skipped, uint64_t haplotype,
                       Fragment *fragment) {
    int filled = 0;
    for (int exon = 0; exon < count && filled < fragment->length; exon++) {
        int end = exons[exon].end, offset = exons[exon].start + skipped;
        skipped = offset > end ? offset - end : 0;
        for (; offset < end && filled < fragment->length; offset++)
            offset += add_site(genome, fragment, &filled, offset, exon, end - offset - 1, haplotype);
    }
    while (filled < fragment->length)
        add_base(fragment, &filled, 'A', NOWHERE, 0);
}

static void sample_fragment(const Simulation *simulation, Random *random, Fragment *fragment) {
    const Isoform *isoform = choose_isoform(simulation, random, &fragment->gene);
    int kind = (int)random_below(random, 100);
    Exon unspliced = {isoform->exons->start, isoform->exons[isoform->exon_count - 1].end};
    bool is_spliced = kind >= FOREIGN_PERCENT + UNSPLICED_PERCENT;
    int molecule = is_spliced ? isoform->length + POLY_A_LENGTH : unspliced.end - unspliced.start;
    fragment->length = (int)smaller(molecule, log_normal(random, USUAL_FRAGMENT, .35, MIN_FRAGMENT, MAX_FRAGMENT));
    int skipped = (int)random_below(random, molecule - fragment->length + 1);
    for (int filled = 0; kind < FOREIGN_PERCENT && filled < fragment->length;)
        add_base(fragment, &filled, random_base(random), NOWHERE, 0);
    if (kind >= FOREIGN_PERCENT)
        copy_exons(&simulation->genome, is_spliced ? isoform->exons : &unspliced, is_spliced ? isoform->exon_count : 1,
                   skipped, random_bits(random) % 2, fragment);
}

/* Appends the start and the path of `count` of the fragment's bases. */
static char *put_truth(char *out, const Genome *genome, const Fragment *fragment, int first, int count) {
    const Gene *gene = fragment->gene;
    int last = NOWHERE, block = 0; /* the last base with a place, and the offset at which its exon's stretch began */
    for (int i = 0; i < count; i++) {
        int at = gene->step > 0 ? first + i : first + count - 1 - i, offset = fragment->offsets[at];
        if (offset == NOWHERE)
            continue;
        if (last == NOWHERE)
            out += sprintf(out, ":%" PRId64 ":", gene_place(gene, offset) - genome->starts[gene->contig] + 1);
        else if (fragment->exons[at] != fragment->exons[last])
            out += sprintf(out, "%dM%dN", abs(fragment->offsets[last] - block) + 1,
                           abs(offset - fragment->offsets[last]) - 1);
        block = last == NOWHERE || fragment->exons[at] != fragment->exons[last] ? offset : block;
        last = at;
    }
    return out +
           (last == NOWHERE ? sprintf(out, ":0:0M") : sprintf(out, "%dM", abs(fragment->offsets[last] - block) + 1));
}

static bool append_read(const Simulation *simulation, Random *random, const Fragment *fragment, const char *name,
                        int mate, Buffer *text, Error *error) {
    int length = simulation->read_length, covered = (int)smaller(length, fragment->length);
    size_t room = MAX_NAME + 2 * length + RECORD_OVERHEAD;
    if (!buffer_reserve(text, room, error))
        return false;
    char *bases =
        stpcpy(stpcpy(stpcpy(text->data + text->size, "@"), name), mate ? " 2:N:0:ACGTACGT\n" : " 1:N:0:ACGTACGT\n");
    char *qualities = stpcpy(bases + length, "\n+\n");
    memset(bases, 'G', length);
    memcpy(bases, fragment->bases + (mate ? 0 : fragment->length - covered), covered);
    if (mate == 0)
        reverse_complement(bases, covered);
    memcpy(bases + covered, ADAPTERS[mate], smaller(length - covered, (int64_t)strlen(ADAPTERS[mate])));
    add_binned_errors(random, 1, mate, bases, qualities, length);
    qualities[length] = '\n';
    text->size = qualities + length + 1 - text->data;
    return true;
}

static bool append_pair(const void *context, int64_t number, FastqBlock blocks[2], Error *error) {
    static _Thread_local Fragment fragment; /* kept, as clearing it takes longer than filling it */
    const Simulation *simulation = context;
    Random random = {scramble(simulation->all.seed + number)};
    char name[NAME_ROOM], *end;
    do {
        sample_fragment(simulation, &random, &fragment);
        int covered = (int)smaller(simulation->read_length, fragment.length);
        end = name + sprintf(name, "RNA:%" PRId64 ":%d", number, fragment.gene->contig);
        end = put_truth(end, &simulation->genome, &fragment, fragment.length - covered, covered);
        end = put_truth(end, &simulation->genome, &fragment, 0, covered);
    } while (end - name > MAX_NAME);
    return append_read(simulation, &random, &fragment, name, 0, &blocks[0].text, error) &&
           append_read(simulation, &random, &fragment, name, 1, &blocks[1].text, error);
}

int main(int argc, char **argv) {
    static Simulation simulation; /* its memory and files last until the program ends */
    static FastqFile files[2];
    double pairs = 0, length = 0, genes = 0;
    uint64_t seed = 1;
    if (argc < 7 || argc > 10 || !parse_number(argv[2], 0, 1e12, &pairs) ||
        !parse_number(argv[3], MIN_READ, MAX_READ, &length) || (argc > 7 && !parse_number(argv[7], 0, 1e6, &genes)) ||
        (argc > 8 && !parse_seed(argv[8], &seed))) {
        fputs(USAGE, stderr);
        return 2;
    }
    const Genome *genome = &simulation.genome;
    Transcriptome *all = &simulation.all;
    Error error;
    bool ok = load_genome(argv[1], &simulation.genome, &error) &&
              (genome->starts[genome->contigs] > 0 || FAIL(&error, "%s has no bases", argv[1]));
    if (ok) {
        int64_t usual_genes = 1 + genome->starts[genome->contigs] / BASES_A_GENE;
        *all = (Transcriptome){
            .genome = genome, .seed = scramble(seed), .gene_count = genes >= 1 ? (int64_t)genes : usual_genes};
        simulation.read_length = (int)length;
        files[0].path = argv[4];
        files[1].path = argv[5];
    }
    if (ok && plant_genes(all, &error) && write_annotation(all, argv[6], &error) &&
        (argc < 10 || write_pseudogenes(all, argv[9], &error)) && sum_shares(&simulation, &error) &&
        write_pairs(files, (int64_t)pairs, append_pair, &simulation, &error))
        return 0;
    fprintf(stderr, "mkrna: %s\n", error.message);
    return 1;
}
