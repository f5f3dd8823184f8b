/* Plants genes on a genome without changing a base of it, so its index serves: each intron runs between a donor and an
 * acceptor that are there by chance. Counts and lengths are about those of GENCODE's human annotation, in which a third
 * of the genes code for proteins, a third are spliced non-coding ones, and a third have one exon. */
#pragma once
#include "load_genome.h"
#include "random.h"

enum {
    MAX_EXONS = 64,
    MAX_ISOFORMS = 24,
    SHORTEST_INTRON = 70,
    SITE_SEARCH = 20000,  /* bases in which an exon or a splice site must turn up */
    GENE_TRIES = 10000,   /* only a reference with next to no usable sequence gets this far */
    WORD_LENGTH = 16,     /* of the words that tell repeats */
    MOST_WORDS = 1 << 25, /* counted, evenly spread; the table has twice as many cells */
    FREQUENT_WORD = 6,
};

typedef enum { CODING, LONG_NONCODING, SINGLE_EXON, GENE_KINDS } GeneKind;

/* From the gene's 5' end, along its strand. */
typedef struct {
    int32_t start, end;
} Exon;

typedef struct {
    int exon_count, length;
    bool is_annotated;
    double abundance; /* of its molecules */
    Exon exons[MAX_EXONS];
} Isoform;

typedef struct {
    int64_t origin;   /* its first base's place in the genome */
    int contig, step; /* the step is 1 on the forward strand, and -1 on the other */
    int room;         /* the bases from there to the contig's end */
    GeneKind kind;
    int isoform_count;
    Isoform isoforms[MAX_ISOFORMS]; /* the first has every exon */
} Gene;

/* Lasts until the program ends. */
typedef struct {
    const Genome *genome;
    uint64_t seed;
    uint8_t *word_counts;
    uint64_t word_cells;
    int64_t gene_count;
    Gene *genes;
} Transcriptome;

static inline int64_t gene_place(const Gene *gene, int offset) {
    return gene->origin + (int64_t)gene->step * offset;
}

static inline char gene_base(const Genome *genome, const Gene *gene, int offset) {
    if (offset >= gene->room)
        return 'N';
    char base = genome->bases[gene_place(gene, offset)];
    return (char)(gene->step > 0 ? base : complement(base));
}

static inline uint8_t *word_count(const Transcriptome *all, int64_t place) {
    uint64_t halves[2];
    memcpy(halves, all->genome->bases + place, WORD_LENGTH);
    return &all->word_counts[scramble(halves[0] + 5 * halves[1]) % all->word_cells];
}

static inline void count_words(Transcriptome *all) {
    int64_t length = all->genome->starts[all->genome->contigs];
    for (int64_t place = 0; place + WORD_LENGTH <= length; place += 1 + length / MOST_WORDS) {
        uint8_t *count = word_count(all, place);
        *count += *count < FREQUENT_WORD;
    }
}

static inline bool is_repeat(const Transcriptome *all, const Gene *gene, Exon exon) {
    int64_t first = smaller(gene_place(gene, exon.start), gene_place(gene, exon.end - 1));
    int words = exon.end - exon.start - WORD_LENGTH, frequent = 0;
    for (int i = 0; i < words; i++)
        frequent += *word_count(all, first + i) == FREQUENT_WORD;
    return frequent > 0 && 20 * frequent > words;
}

/* R is A or G, and Y is C or T. */
static inline bool has_motif(const Genome *genome, const Gene *gene, int offset, const char *motif) {
    for (; *motif; motif++, offset++) {
        char base = gene_base(genome, gene, offset);
        if (base != *motif && !(*motif == 'R' && (base == 'A' || base == 'G')) &&
            !(*motif == 'Y' && (base == 'C' || base == 'T')))
            return false;
    }
    return true;
}

/* The first offset from `from` to before `past` that has the motif, or -1. */
static inline int find_motif(const Genome *genome, const Gene *gene, int from, int past, const char *motif) {
    for (int offset = from; offset < past; offset++)
        if (has_motif(genome, gene, offset, motif))
            return offset;
    return -1;
}

/* An intron's first and last bases. */
typedef struct {
    const char *donor, *acceptor;
} Motifs;

static inline Motifs choose_motifs(Random *random) {
    double draw = random_fraction(random);
    return draw < .0012  ? (Motifs){"ATA", "YAC"}
           : draw < .010 ? (Motifs){"GCA", "YAG"}
           : draw < .060 ? (Motifs){"GT", "YAG"}
           : draw < .120 ? (Motifs){"GTR", "AG"}
                         : (Motifs){"GTR", "YAG"};
}

static inline int log_normal(Random *random, double median, double spread, int least, int most) {
    return (int)fmin(most, fmax(least, median * exp(spread * random_normal(random))));
}

static inline int exon_length(Random *random, GeneKind kind, int number, int count) {
    if (number == count - 1)
        return log_normal(random, kind == CODING ? 1100 : 450, .8, 100, 10000);
    if (number == 0)
        return log_normal(random, 200, .6, 30, 2000);
    return random_below(random, 100) == 0 ? 3 + (int)random_below(random, 25) : log_normal(random, 122, .5, 28, 2000);
}

/* The first exon from `from` on that follows the acceptor, has about that length, and is followed by the donor. Either
 * may be empty. Coding exons are seldom in repeats, and other exons often are. */
static inline bool find_exon(const Transcriptome *all, const Gene *gene, int from, int length, Motifs around,
                             Exon *exon) {
    const Genome *genome = all->genome;
    for (int at = from; (at = find_motif(genome, gene, at, from + SITE_SEARCH, around.acceptor)) >= 0; at++) {
        exon->start = at + (int)strlen(around.acceptor);
        exon->end = find_motif(genome, gene, exon->start + length - length / 4, exon->start + length + length / 4 + 1,
                               around.donor);
        if (exon->end < 0)
            continue;
        if (exon->end >= gene->room)
            return false;
        if (gene->kind != CODING || !*around.donor || !is_repeat(all, gene, *exon))
            return true;
        at = exon->end;
    }
    return false;
}

static inline bool has_only_bases(const Genome *genome, const Gene *gene, Exon exon) {
    for (int offset = exon.start; offset < exon.end; offset++)
        if (complement(gene_base(genome, gene, offset)) == 'N')
            return false;
    return true;
}

static inline bool plant_exons(const Transcriptome *all, Random *random, Gene *gene) {
    Isoform *whole = gene->isoforms;
    whole->exon_count =
        gene->kind == SINGLE_EXON ? 1 : log_normal(random, gene->kind == CODING ? 10.7 : 4, .65, 2, MAX_EXONS);
    Motifs before = {"", ""};
    for (int i = 0, from = 0; i < whole->exon_count; i++) {
        Motifs after = i + 1 < whole->exon_count ? choose_motifs(random) : (Motifs){"", ""};
        int length = exon_length(random, gene->kind, i, whole->exon_count);
        if (!find_exon(all, gene, from, length, (Motifs){after.donor, before.acceptor}, &whole->exons[i]) ||
            !has_only_bases(all->genome, gene, whole->exons[i]))
            return false;
        from = whole->exons[i].end + log_normal(random, i == 0 ? 2800 : 1300, 1.5, SHORTEST_INTRON, 500000);
        before = after;
    }
    return true;
}

static inline void remove_exons(Isoform *isoform, int first, int count) {
    isoform->exon_count -= count;
    memmove(isoform->exons + first, isoform->exons + first + count, (isoform->exon_count - first) * sizeof(Exon));
}

/* Skips an exon, retains a short intron, or moves a donor or an acceptor into its exon, often by just a few bases. */
static inline void splice_otherwise(const Genome *genome, const Gene *gene, Random *random, Isoform *isoform) {
    if (isoform->exon_count < 2)
        return;
    int next = 1 + (int)random_below(random, isoform->exon_count - 1), event = (int)random_below(random, 10);
    Exon *after = &isoform->exons[next], *before = after - 1, intron = {before->end, after->start};
    int shift = (int)random_log_uniform(random, 1, 80);
    if (event < 4 && next + 1 < isoform->exon_count) {
        remove_exons(isoform, next, 1);
    } else if (event == 4 && intron.end - intron.start < 2000 && has_only_bases(genome, gene, intron)) {
        before->end = after->end;
        remove_exons(isoform, next, 1);
    } else if (event % 2) {
        int site = find_motif(genome, gene, after->start + shift - 1, after->end - 20, "YAG");
        after->start = site < 0 ? after->start : site + 3;
    } else if (before->end - shift - 30 > before->start + 20) {
        int site = find_motif(genome, gene, before->end - shift - 30, before->end - 3, "GTR");
        before->end = site < 0 ? before->end : site;
    }
}

/* Abundance is log-normal between genes, and falls with an isoform's rank. The annotation lacks some of the minor
 * isoforms, and a few whole genes. */
static inline void add_isoforms(const Genome *genome, Random *random, Gene *gene) {
    double abundance = exp(2 * random_normal(random)) * (gene->kind == CODING ? 30 : 1);
    bool is_annotated = random_below(random, 50) > 0;
    gene->isoform_count =
        gene->kind == SINGLE_EXON ? 1 : log_normal(random, gene->kind == CODING ? 9 : 2.7, .7, 1, MAX_ISOFORMS);
    for (int rank = 0; rank < gene->isoform_count; rank++) {
        Isoform *isoform = &gene->isoforms[rank];
        if (rank > 0) {
            *isoform = gene->isoforms[0];
            if (random_below(random, 3) > 0) /* another first exon, and another last one */
                remove_exons(isoform, 0, (int)random_below(random, isoform->exon_count - 1));
            if (random_below(random, 2) > 0)
                isoform->exon_count -= (int)random_below(random, isoform->exon_count - 1);
            splice_otherwise(genome, gene, random, isoform);
        }
        isoform->is_annotated = is_annotated && (rank == 0 || random_below(random, 6) > 0);
        isoform->abundance = abundance / ((rank + 1) * (rank + 1));
        isoform->length = 0;
        for (int i = 0; i < isoform->exon_count; i++)
            isoform->length += isoform->exons[i].end - isoform->exons[i].start;
    }
}

/* Genes start in the genome's order, as long as each fits where it is first tried. They may overlap. */
static inline bool plant_gene(void *context, size_t number, int thread, Error *error) {
    (void)thread;
    const Transcriptome *all = context;
    const int64_t *starts = all->genome->starts, length = starts[all->genome->contigs];
    Random random = {scramble(all->seed - 1 - number)};
    Gene *gene = &all->genes[number];
    gene->kind = (GeneKind)random_below(&random, GENE_KINDS);
    gene->origin = (int64_t)(((double)number + random_fraction(&random)) / (double)all->gene_count * (double)length);
    for (int tries = 0; tries < GENE_TRIES; tries++, gene->origin = random_below(&random, length)) {
        for (gene->contig = 0; starts[gene->contig + 1] <= gene->origin;)
            gene->contig++;
        gene->step = random_bits(&random) % 2 ? 1 : -1;
        gene->room =
            (int)(gene->step > 0 ? starts[gene->contig + 1] - gene->origin : gene->origin + 1 - starts[gene->contig]);
        if (plant_exons(all, &random, gene)) {
            add_isoforms(all->genome, &random, gene);
            return true;
        }
    }
    return FAIL(error, "the reference has no stretch of A, C, G and T as long as a gene");
}

/* Needs the genome, the seed and the count of genes. */
static inline bool plant_genes(Transcriptome *all, Error *error) {
    all->word_cells = 2 * smaller(MOST_WORDS, all->genome->starts[all->genome->contigs]);
    if (!(all->word_counts = allocate_zeroed(all->word_cells, 1, error)) ||
        !(all->genes = allocate_zeroed(all->gene_count, sizeof(Gene), error)))
        return false;
    count_words(all);
    return parallel_for(usable_cores(), all->gene_count, plant_gene, all, error);
}
