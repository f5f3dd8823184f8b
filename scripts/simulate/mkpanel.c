/* Writes a phased panel for a genome, as VCF, and reads of one more person whom the panel leaves out.
 *
 * Each stretch between two recombinations has a coalescent tree, on whose branches the variants fall. That gives the
 * neutral spectrum of frequencies, linkage between neighbours, and variants that only the donor has. */
#include <inttypes.h>
#include <stdio.h>

#include "load_genome.h"
#include "random.h"

static const char USAGE[] = "usage: mkpanel REF.fa VARIANTS PEOPLE [SEED [PAIRS R1.fq R2.fq]] > panel.vcf\n"
                            "The pairs are 2x150 from the donor, with names that `score` reads.\n";

enum {
    TREE_BASES = 10000,    /* the mean distance between recombinations */
    CHUNK_BYTES = 1 << 22, /* about what a thread writes at a time */
    CHUNKS_AT_ONCE = 64,
    LONGEST_SHORT_INDEL = 50,
    LONGEST_INDEL = 3000,
    READ_LENGTH = 150,
    LONGEST_FRAGMENT = 1000,
    PAIRS_A_CHUNK = 8192,
};

static const double INDEL_SHARE = .13, LONG_INDEL_SHARE = .002; /* about a human population's */
static const double INSERT_MEAN = 420, INSERT_SPREAD = 80, ERROR_RATE = .003;

typedef struct {
    int64_t position; /* of the SNP, or of the base before the indel */
    int64_t source;   /* where an insertion's bases are copied from */
    int change;       /* of the length */
    char base;        /* the SNP's */
    uint8_t copies;   /* a bit for each of the donor's haplotypes */
} Mutation;

/* The leaves from `first` to `end`, in the tree's order. */
typedef struct {
    int first, end;
    double born, reach; /* the time of its node, and the length of all branches up to this one */
} Branch;

typedef struct {
    int *leaves; /* their haplotypes; the donor's are the last two */
    Branch *branches, *open;
    int branch_count;
    double length; /* of all branches */
} Tree;

typedef struct {
    Buffer text[2], mutations;
} Chunk;

typedef struct {
    Genome genome;
    int haplotypes; /* the panel's */
    double spacing; /* between mutations, the donor's own included */
    uint64_t seed;
    int64_t chunk_bases, pairs, first_chunk;
    Chunk chunks[CHUNKS_AT_ONCE];
    Buffer donor; /* of Mutation, in order */
} Panel;

static int64_t contig_of(const Genome *genome, int64_t position) {
    int64_t first = 0;
    for (int64_t count = genome->contigs; count > 1; count -= count / 2)
        first += genome->starts[first + count / 2] <= position ? count / 2 : 0;
    return first;
}

/* Joining random neighbours in a random order of the leaves gives Kingman's coalescent. */
static void grow_tree(Tree *tree, int leaves, Random *random) {
    for (int i = 0; i < leaves; i++) {
        int64_t other = random_below(random, i + 1);
        tree->leaves[i] = tree->leaves[other];
        tree->leaves[other] = i;
        tree->open[i] = (Branch){i, i + 1, 0, 0};
    }
    tree->branch_count = 0;
    tree->length = 0;
    double now = 0;
    for (int count = leaves; count > 1; count--) {
        now += random_exponential(random, 2. / count / (count - 1));
        Branch *left = &tree->open[random_below(random, count - 1)];
        for (int side = 0; side < 2; side++) {
            left[side].reach = tree->length += now - left[side].born;
            tree->branches[tree->branch_count++] = left[side];
        }
        *left = (Branch){left->first, left[1].end, now, 0};
        memmove(left + 1, left + 2, (size_t)(tree->open + count - left - 2) * sizeof *left);
    }
}

static const Branch *draw_branch(const Tree *tree, Random *random) {
    double at = random_fraction(random) * tree->length;
    const Branch *branch = tree->branches;
    for (int count = tree->branch_count; count > 1; count -= count / 2)
        branch += branch[count / 2 - 1].reach <= at ? count / 2 : 0;
    return branch;
}

static char other_base(char base, Random *random) {
    static const char BASES[] = "ACGTACG";
    return strchr(BASES, base)[1 + random_below(random, 3)];
}

static bool is_plain(const Genome *genome, int64_t start, int64_t length) {
    if (start + length > genome->starts[contig_of(genome, start) + 1])
        return false;
    for (int64_t i = start; i < start + length; i++)
        if (complement(genome->bases[i]) == 'N')
            return false;
    return true;
}

/* Half of the insertions are tandem duplications, and the others are copies from anywhere. False at an N. */
static bool draw_mutation(const Genome *genome, int64_t position, Random *random, Mutation *mutation) {
    double kind = random_fraction(random);
    int length = kind < LONG_INDEL_SHARE ? (int)random_log_uniform(random, LONGEST_SHORT_INDEL, LONGEST_INDEL)
                 : kind < INDEL_SHARE    ? (int)(1 / (1 - random_fraction(random) * (1 - 1. / LONGEST_SHORT_INDEL)))
                                         : 0;
    uint64_t bits = random_bits(random);
    *mutation = (Mutation){.position = position, .change = bits & 1 ? length : -length};
    mutation->source = bits & 2 ? position + 1 : random_below(random, genome->starts[genome->contigs]);
    if (!is_plain(genome, position, length + 1) || !is_plain(genome, mutation->source, length))
        return false;
    mutation->base = other_base(genome->bases[position], random);
    return true;
}

static bool write_record(const Panel *panel, const Tree *tree, const Branch *branch, Mutation *mutation, Buffer *text,
                         Error *error) {
    const char *bases = panel->genome.bases;
    int64_t contig = contig_of(&panel->genome, mutation->position);
    int inserted = mutation->change > 0 ? mutation->change : 0;
    size_t room = strlen(panel->genome.names[contig]) + LONGEST_INDEL + 2 * (size_t)panel->haplotypes + 64;
    if (!buffer_reserve(text, room, error))
        return false;
    char *out = text->data + text->size;
    out += snprintf(out, room, "%s\t%" PRId64 "\t.\t%.*s\t%c%.*s\t.\t.\t.\tGT", panel->genome.names[contig],
                    mutation->position - panel->genome.starts[contig] + 1, 1 + inserted - mutation->change,
                    bases + mutation->position, mutation->change ? bases[mutation->position] : mutation->base, inserted,
                    bases + mutation->source);
    for (ptrdiff_t i = 0; i < panel->haplotypes; i++)
        out[2 * i] = i % 2 ? '|' : '\t', out[2 * i + 1] = '0';
    out[2 * (size_t)panel->haplotypes] = '\n';
    bool is_carried = false;
    for (int i = branch->first; i < branch->end; i++) {
        if (tree->leaves[i] >= panel->haplotypes)
            mutation->copies |= (uint8_t)(1 << (tree->leaves[i] - panel->haplotypes));
        else
            out[2 * (size_t)tree->leaves[i] + 1] = '1', is_carried = true;
    }
    if (is_carried)
        text->size = (size_t)(out - text->data) + 2 * (size_t)panel->haplotypes + 1;
    return true;
}

static bool make_variants(void *context, size_t item, int thread, Error *error) {
    (void)thread;
    Panel *panel = context;
    Chunk *chunk = &panel->chunks[item];
    int64_t start = (panel->first_chunk + (int64_t)item) * panel->chunk_bases;
    int64_t end = smaller(start + panel->chunk_bases, panel->genome.starts[panel->genome.contigs]);
    Random random = {scramble(panel->seed) ^ scramble((uint64_t)start)};
    size_t leaves = (size_t)panel->haplotypes + 2;
    Tree tree = {calloc(leaves, sizeof(int)), calloc(2 * leaves, sizeof(Branch)), calloc(leaves, sizeof(Branch)), 0, 0};
    bool ok = (tree.leaves && tree.branches && tree.open) || FAIL(error, "out of memory");
    for (int64_t position = start, tree_end = 0;
         ok && (position += 1 + (int64_t)random_exponential(&random, panel->spacing - .5)) < end;) {
        if (position >= tree_end) {
            grow_tree(&tree, (int)leaves, &random);
            tree_end = position + (int64_t)random_exponential(&random, TREE_BASES);
        }
        Mutation mutation;
        if (draw_mutation(&panel->genome, position, &random, &mutation))
            ok = write_record(panel, &tree, draw_branch(&tree, &random), &mutation, &chunk->text[0], error) &&
                 (!mutation.copies || buffer_append(&chunk->mutations, &mutation, sizeof mutation, error));
    }
    free(tree.leaves), free(tree.branches), free(tree.open);
    return ok;
}

/* One haplotype's bases from a position on, and where each lies in the genome. False at an N or a contig's end. */
static bool spell_fragment(const Panel *panel, int64_t position, int copy, int length, char *bases, int64_t *places) {
    const Mutation *next = (const Mutation *)panel->donor.data,
                   *end = (const Mutation *)(panel->donor.data + panel->donor.size);
    for (ptrdiff_t count = end - next; count > 1; count -= count / 2)
        next += next[count / 2].position < position ? count / 2 : 0;
    int64_t contig_end = panel->genome.starts[contig_of(&panel->genome, position) + 1];
    for (int size = 0; size < length; position++) {
        if (position >= contig_end || complement(panel->genome.bases[position]) == 'N')
            return false;
        while (next < end && next->position < position)
            next++;
        bool is_mutated = next < end && next->position == position && next->copies >> copy & 1;
        places[size] = position;
        bases[size++] = (char)(is_mutated && !next->change ? next->base : panel->genome.bases[position]);
        for (int i = 0; is_mutated && i < next->change && size < length; i++)
            places[size] = position, bases[size++] = panel->genome.bases[next->source + i];
        position -= is_mutated && next->change < 0 ? next->change : 0;
    }
    return true;
}

static bool write_read(Buffer *text, const char *name, const char *fragment, bool reverse, Random *random,
                       Error *error) {
    char lines[2 * READ_LENGTH + 4], *bases = lines, *qualities = lines + READ_LENGTH + 3;
    memcpy(bases, fragment, READ_LENGTH);
    if (reverse)
        reverse_complement(bases, READ_LENGTH);
    bases[READ_LENGTH] = bases[READ_LENGTH + 2] = qualities[READ_LENGTH] = '\n';
    bases[READ_LENGTH + 1] = '+';
    memset(qualities, 'F', READ_LENGTH);
    for (int64_t at = -1; (at += 1 + (int64_t)random_exponential(random, 1 / ERROR_RATE)) < READ_LENGTH;) {
        bases[at] = other_base(bases[at], random);
        qualities[at] = ",:"[random_below(random, 2)];
    }
    return buffer_append(text, name, strlen(name), error) && buffer_append(text, lines, sizeof lines, error);
}

static bool make_pairs(void *context, size_t item, int thread, Error *error) {
    (void)thread;
    enum { MOST_TRIES = 100000 };
    Panel *panel = context;
    const Genome *genome = &panel->genome;
    int64_t first = (panel->first_chunk + (int64_t)item) * PAIRS_A_CHUNK, places[LONGEST_FRAGMENT] = {0};
    Random random = {scramble(~panel->seed) ^ scramble((uint64_t)first)};
    char bases[LONGEST_FRAGMENT], name[128];
    for (int64_t pair = first, tries = 0; pair < smaller(first + PAIRS_A_CHUNK, panel->pairs);) {
        int length = (int)(INSERT_MEAN + INSERT_SPREAD * random_normal(&random));
        length = length < READ_LENGTH ? READ_LENGTH : length > LONGEST_FRAGMENT ? LONGEST_FRAGMENT : length;
        int64_t start = random_below(&random, genome->starts[genome->contigs]), contig = contig_of(genome, start);
        uint64_t bits = random_bits(&random);
        if (++tries > MOST_TRIES)
            return FAIL(error, "the genome has too few bases other than N for the reads");
        if (!spell_fragment(panel, start, bits & 1, length, bases, places))
            continue;
        int offsets[2] = {bits & 2 ? length - READ_LENGTH : 0, bits & 2 ? 0 : length - READ_LENGTH};
        (void)snprintf(name, sizeof name, "@SIM:%" PRId64 ":%" PRId64 ":%" PRId64 ":%" PRId64 ":%" PRId64 "\n", pair++,
                       contig, places[offsets[0]] - genome->starts[contig] + 1, contig,
                       places[offsets[1]] - genome->starts[contig] + 1);
        for (int mate = 0; mate < 2; mate++)
            if (!write_read(&panel->chunks[item].text[mate], name, bases + offsets[mate], mate == !(bits & 2), &random,
                            error))
                return false;
        tries = 0;
    }
    return true;
}

/* Makes the chunks on every core, and writes them in order. */
static bool write_chunks(Panel *panel, int64_t count, ParallelBody *make, FILE *const files[2], Error *error) {
    for (panel->first_chunk = 0; panel->first_chunk < count; panel->first_chunk += CHUNKS_AT_ONCE) {
        int64_t now = smaller(CHUNKS_AT_ONCE, count - panel->first_chunk);
        if (!parallel_for(usable_cores(), (size_t)now, make, panel, error))
            return false;
        for (Chunk *chunk = panel->chunks; chunk < panel->chunks + now; chunk++) {
            for (int i = 0; i < 2; chunk->text[i++].size = 0)
                if (chunk->text[i].size &&
                    (fwrite(chunk->text[i].data, chunk->text[i].size, 1, files[i]) != 1 || fflush(files[i]) != 0))
                    return FAIL(error, "cannot write: %s", strerror(errno));
            if (chunk->mutations.size &&
                !buffer_append(&panel->donor, chunk->mutations.data, chunk->mutations.size, error))
                return false;
            chunk->mutations.size = 0;
        }
    }
    return true;
}

static bool write_panel(Panel *panel, double variants, Error *error) {
    const Genome *genome = &panel->genome;
    (void)printf("##fileformat=VCFv4.2\n##FORMAT=<ID=GT,Number=1,Type=String,Description=\"Genotype\">\n");
    for (int64_t i = 0; i < genome->contigs; i++)
        (void)printf("##contig=<ID=%s,length=%" PRId64 ">\n", panel->genome.names[i],
                     genome->starts[i + 1] - genome->starts[i]);
    (void)printf("#CHROM\tPOS\tID\tREF\tALT\tQUAL\tFILTER\tINFO\tFORMAT");
    for (int person = 1; person <= panel->haplotypes / 2; person++)
        (void)printf("\tP%d", person);
    (void)putchar('\n');
    int64_t bases = genome->starts[genome->contigs];
    panel->spacing = fmax(1, (double)bases / variants);
    panel->chunk_bases = (int64_t)fmin((double)bases, CHUNK_BYTES * panel->spacing / (2 * panel->haplotypes + 32)) + 1;
    FILE *const files[2] = {stdout, NULL};
    return write_chunks(panel, bases / panel->chunk_bases + 1, make_variants, files, error);
}

static bool write_reads(Panel *panel, char **paths, Error *error) {
    FILE *files[2] = {NULL, NULL};
    bool ok = true;
    for (int i = 0; ok && i < 2; i++)
        ok = (files[i] = fopen(paths[i], "w")) || FAIL(error, "cannot create %s: %s", paths[i], strerror(errno));
    ok = ok && write_chunks(panel, panel->pairs / PAIRS_A_CHUNK + 1, make_pairs, files, error);
    for (int i = 0; i < 2; i++)
        if (files[i] && fclose(files[i]) != 0)
            ok = FAIL(error, "cannot write %s: %s", paths[i], strerror(errno));
    return ok;
}

int main(int count, char **words) {
    static Panel panel = {.seed = 1};
    double variants = 0, people = 0, pairs = 0;
    if ((count != 4 && count != 5 && count != 8) || !parse_number(words[2], 1, 1e10, &variants) ||
        !parse_number(words[3], 1, 1e5, &people) || (count > 4 && !parse_seed(words[4], &panel.seed)) ||
        (count > 5 && !parse_number(words[5], 1, 1e12, &pairs))) {
        (void)fputs(USAGE, stderr);
        return 2;
    }
    panel.haplotypes = 2 * (int)people;
    panel.pairs = (int64_t)pairs;
    Error error;
    if (load_genome(words[1], &panel.genome, &error) && write_panel(&panel, variants, &error) &&
        (count < 8 || write_reads(&panel, words + 6, &error)))
        return 0;
    (void)fprintf(stderr, "mkpanel: %s\n", error.message);
    return 1;
}
