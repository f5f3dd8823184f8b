/* Writes Illumina-like pairs from a diploid donor, with binned qualities, bad tails, adapter read-through, chimeras,
 * poly-G and foreign reads. A name is SIM:number:contig1:start1:contig2:start2, with contigs counted from 0 and starts
 * from 1. A start of 0 means that the read has no true place. `long-indels` adds each mate's indel's length.
 * LAST_CONTIGS keeps the reads to so many contigs at the reference's end, such as satellite arrays.
 * An output whose name ends in .gz is one gzip stream. */
#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#include "load_genome.h"
#include "sequencer.h"
#include "write_pairs.h"

static const char USAGE[] =
    "usage: mkreads REF.fa PAIRS LENGTH(25-1000) OUT1[.gz] OUT2[.gz] [ERROR_SCALE [SEED [LIBRARY [LAST_CONTIGS]]]]\n"
    "  ordinary     the default\n"
    "  bisulfite    directional\n"
    "  adapter      inserts of 40 to 93% of the read's length, then adapter and poly-G\n"
    "  foreign      random bases\n"
    "  divergent    a donor with 6% substitutions\n"
    "  indels       a base skipped or read twice in every 75\n"
    "  long-indels  an indel in every pair, of 1 base to the read's length\n"
    "  qualities    unbinned, from 2 to 41\n";

typedef enum { ORDINARY, BISULFITE, ADAPTER, FOREIGN, DIVERGENT, INDELS, LONG_INDELS, QUALITIES, LIBRARIES } Library;
static const char *const LIBRARY_NAMES[LIBRARIES] = {"ordinary",  "bisulfite", "adapter",     "foreign",
                                                     "divergent", "indels",    "long-indels", "qualities"};

enum {
    MIN_READ = 25,
    MAX_READ = 1000,
    MIN_FRAGMENT = 60,
    MAX_FRAGMENT = 3000,
    MAX_INDEL = 40,
    MAX_FRAGMENT_TRIES = 1000000, /* only a reference with next to no usable sequence gets this far */
    DIVERGENT_PERCENT = 6,
    BASES_PER_SLIP = 75,
    MIN_QUALITY = 2,
    MAX_QUALITY = 41,
    RECORD_OVERHEAD = 128, /* a FASTQ record's bytes, less its bases and qualities */
};

/* Of this many sites, so many are SNPs and so many are SNPs or indels: one SNP in 900 bases, one indel in 5,000. */
enum { SITES = 45000, SNP_SITES = 50, VARIANT_SITES = 59 };

typedef struct {
    char bases[MAX_READ], qualities[MAX_READ];
    int contig, long_indel;
    int64_t start;
} Read;

typedef struct {
    char bases[MAX_FRAGMENT];
    int64_t origins[MAX_FRAGMENT]; /* each base's place in the genome */
    int contig, length;
    int indel_after, indel; /* a long indel follows so many bases; a deletion's length is negative */
} Fragment;

typedef struct {
    Genome genome;
    int64_t first_contig;
    int64_t pairs;
    int read_length;
    double error_scale;
    double error_rates[MAX_QUALITY + 1];
    Library library;
    uint64_t seed;
    FastqFile files[2];
} Simulation;

static int insert_bases(Random *random, Fragment *fragment, int filled, int length, int64_t origin) {
    for (; length > 0 && filled < fragment->length; length--) {
        fragment->origins[filled] = origin;
        fragment->bases[filled++] = random_base(random);
    }
    return filled;
}

/* Fills the fragment with the donor's bases from `at` on, or is false on meeting an N or `end`. A site's variant is a
 * hash of its place, so all reads see the same donor. A third of the variants are homozygous. */
static bool read_donor(const char *genome, int64_t at, int64_t end, uint64_t haplotype, Fragment *fragment) {
    int indel = fragment->indel;
    for (int filled = 0; filled < fragment->length; at++) {
        if (at >= end || complement(genome[at]) == 'N')
            return false;
        Random site = {scramble(at + 0x51ed)};
        uint64_t kind = site.state % SITES;
        fragment->origins[filled] = at;
        fragment->bases[filled++] = genome[at];
        if (indel && filled >= fragment->indel_after) {
            filled = insert_bases(&site, fragment, filled, indel, at);
            at -= smaller(indel, 0);
            indel = 0;
            continue;
        }
        if (kind >= VARIANT_SITES || (site.state >> 20) % 3 == haplotype)
            continue;
        if (kind < SNP_SITES) {
            fragment->bases[filled - 1] = other_base(&site, genome[at]);
            continue;
        }
        int length = (int)fmin(MAX_INDEL, pow(1 - random_fraction(&site), -1.05));
        if (random_bits(&site) % 2)
            at += length;
        else
            filled = insert_bases(&site, fragment, filled, length, at);
    }
    return true;
}

static int fragment_length(const Simulation *simulation, Random *random) {
    if (simulation->library == ADAPTER)
        return (int)(simulation->read_length * (.4 + .54 * random_fraction(random)));
    double length = (simulation->read_length + 270) * (1 + .24 * random_normal(random));
    return (int)fmin(MAX_FRAGMENT, fmax(MIN_FRAGMENT, length));
}

/* It starts in one of the two reads. */
static void choose_long_indel(Random *random, int read_length, Fragment *fragment) {
    int from_end = 1 + (int)random_below(random, smaller(read_length, fragment->length) - 1);
    fragment->indel_after = random_bits(random) % 2 ? from_end : fragment->length - from_end;
    fragment->indel = 1 + (int)random_below(random, read_length);
    fragment->indel *= random_bits(random) % 2 ? 1 : -1;
}

static bool sample_fragment(const Simulation *simulation, Random *random, Fragment *fragment, Error *error) {
    const Genome *genome = &simulation->genome;
    const int64_t *starts = genome->starts, first = starts[simulation->first_contig];
    for (int tries = 0; tries < MAX_FRAGMENT_TRIES; tries++) {
        int64_t at = first + random_below(random, starts[genome->contigs] - first);
        fragment->contig = 0;
        while (starts[fragment->contig + 1] <= at)
            fragment->contig++;
        fragment->length = fragment_length(simulation, random);
        if (simulation->library == LONG_INDELS)
            choose_long_indel(random, simulation->read_length, fragment);
        if (read_donor(genome->bases, at, starts[fragment->contig + 1], random_bits(random) % 2, fragment))
            return true;
    }
    return FAIL(error, "the reference has no stretch of A, C, G and T as long as a fragment");
}

/* Treats one strand with bisulfite. As in a mammal, three CpGs in four are methylated, and next to no other C. */
static void convert(Random *random, Fragment *fragment, bool top_strand) {
    if (!top_strand)
        reverse_complement(fragment->bases, fragment->length);
    for (int i = 0; i < fragment->length; i++) {
        bool in_cpg = i + 1 < fragment->length && fragment->bases[i + 1] == 'G';
        if (fragment->bases[i] == 'C' && random_fraction(random) >= (in_cpg ? .75 : .01))
            fragment->bases[i] = 'T';
    }
    if (!top_strand)
        reverse_complement(fragment->bases, fragment->length);
}

/* The substitutions are a hash of the place, and half of them are transitions. */
static void diverge(Fragment *fragment) {
    for (int i = 0; i < fragment->length; i++) {
        Random site = {scramble(~fragment->origins[i])};
        if (site.state % 100 >= DIVERGENT_PERCENT)
            continue;
        char base = fragment->bases[i];
        const char *others = base == 'A' ? "GGCT" : base == 'C' ? "TTAG" : base == 'G' ? "AACT" : "CCAG";
        fragment->bases[i] = others[random_bits(&site) % 4];
    }
}

/* Reads from one end of the fragment until it or the read ends. Gives the read's bases so far, and the offset in the
 * fragment of the leftmost. */
static int read_end(const Simulation *simulation, Random *random, const Fragment *fragment, bool forward, Read *read,
                    int *leftmost) {
    int filled = 0, length = simulation->read_length;
    bool slips = simulation->library == INDELS;
    for (int used = 0; used < fragment->length && filled < length; used++) {
        int offset = forward ? used : fragment->length - 1 - used;
        read->bases[filled++] = forward ? fragment->bases[offset] : complement(fragment->bases[offset]);
        *leftmost = forward ? 0 : offset;
        if (slips && random_bits(random) % BASES_PER_SLIP == 0)
            used += random_bits(random) % 2 ? 1 : -1;
    }
    return filled;
}

/* The two ends of a fragment, with no errors yet. A short fragment is followed by adapter, then by dark cycles. */
static bool sample_mates(const Simulation *simulation, Random *random, Read mates[2], Error *error) {
    static _Thread_local Fragment fragment; /* kept, as clearing it takes longer than filling it */
    if (!sample_fragment(simulation, random, &fragment, error))
        return false;
    int forward_mate = (int)(random_bits(random) % 2);
    if (simulation->library == BISULFITE) /* directional: read 1 is the treated strand */
        convert(random, &fragment, forward_mate == 0);
    if (simulation->library == DIVERGENT)
        diverge(&fragment);
    for (int mate = 0; mate < 2; mate++) {
        Read *read = &mates[mate];
        int leftmost = 0, covered = read_end(simulation, random, &fragment, mate == forward_mate, read, &leftmost);
        int beyond = simulation->read_length - covered;
        int adapter = simulation->library == ADAPTER ? (int)strlen(ADAPTERS[mate]) : COMMON_ADAPTER_LENGTH;
        memset(read->bases + covered, 'G', beyond);
        memcpy(read->bases + covered, ADAPTERS[mate], smaller(beyond, adapter));
        read->contig = fragment.contig;
        read->long_indel = abs(fragment.indel);
        read->start = fragment.origins[leftmost] - simulation->genome.starts[fragment.contig] + 1;
    }
    return true;
}

static void make_foreign(Random *random, int length, Read mates[2]) {
    for (int mate = 0; mate < 2; mate++) {
        for (int i = 0; i < length; i++)
            mates[mate].bases[i] = random_base(random);
        mates[mate].start = 0;
    }
}

static bool add_library_artefact(const Simulation *simulation, Random *random, Read mates[2], Error *error) {
    int length = simulation->read_length;
    double kind = random_fraction(random);
    Read others[2];
    if (kind < .014 && !sample_mates(simulation, random, others, error))
        return false;
    if (kind < .010) { /* the mates come from different places */
        mates[1] = others[1];
    } else if (kind < .014) { /* the last third of read 1 comes from elsewhere */
        memcpy(mates[0].bases + length * 2 / 3, others[0].bases, length - length * 2 / 3);
    } else if (kind < .019) {
        make_foreign(random, length, mates);
    } else if (kind < .021) { /* a dark read 2 */
        memset(mates[1].bases, 'G', length);
        mates[1].start = 0;
    }
    return true;
}

/* Each read has its own level, which falls along it. Qualities dip below that at random, and recover over a few bases.
 */
static void add_unbinned_errors(const Simulation *simulation, Random *random, Read *read, int mate) {
    int length = simulation->read_length;
    double level = MAX_QUALITY + 1 - random_exponential(random, mate ? 2 : 1.5), dip = 0;
    double fall = random_exponential(random, 4) / length;
    for (int i = 0; i < length; i++) {
        double draw = random_fraction(random), deep = .03 * simulation->error_scale;
        dip = fmax(dip * .5, draw < deep ? 30 * draw / deep : 4 * draw * draw);
        int quality = (int)fmax(MIN_QUALITY, fmin(MAX_QUALITY, level - fall * i - dip));
        read->qualities[i] = (char)('!' + quality);
        if (random_fraction(random) < simulation->error_rates[quality])
            read->bases[i] = other_base(random, read->bases[i]);
    }
}

static bool append_pair(const void *context, int64_t number, FastqBlock blocks[2], Error *error) {
    const Simulation *simulation = context;
    Random random = {scramble(simulation->seed + number)};
    int length = simulation->read_length;
    Read mates[2] = {0};
    if (simulation->library == FOREIGN)
        make_foreign(&random, length, mates);
    else if (!sample_mates(simulation, &random, mates, error) ||
             !add_library_artefact(simulation, &random, mates, error))
        return false;
    char name[RECORD_OVERHEAD];
    int named = snprintf(name, sizeof name, "SIM:%" PRId64 ":%d:%" PRId64 ":%d:%" PRId64, number, mates[0].contig,
                         mates[0].start, mates[1].contig, mates[1].start);
    if (simulation->library == LONG_INDELS)
        snprintf(name + named, sizeof name - named, ":%d:%d", mates[0].long_indel, mates[1].long_indel);
    size_t room = 2 * length + RECORD_OVERHEAD;
    for (int mate = 0; mate < 2; mate++) {
        if (simulation->library == QUALITIES)
            add_unbinned_errors(simulation, &random, &mates[mate], mate);
        else
            add_binned_errors(&random, simulation->error_scale, mate, mates[mate].bases, mates[mate].qualities, length);
        Buffer *text = &blocks[mate].text;
        if (!buffer_reserve(text, room, error))
            return false;
        text->size += snprintf(text->data + text->size, room, "@%s %d:N:0:ACGTACGT\n%.*s\n+\n%.*s\n", name, mate + 1,
                               length, mates[mate].bases, length, mates[mate].qualities);
    }
    return true;
}

static bool choose_contigs(Simulation *simulation, const char *path, int64_t last_contigs, Error *error) {
    const Genome *genome = &simulation->genome;
    if (last_contigs > genome->contigs)
        return FAIL(error, "%s has only %" PRId64 " contigs", path, genome->contigs);
    simulation->first_contig = last_contigs ? genome->contigs - last_contigs : 0;
    return genome->starts[genome->contigs] - genome->starts[simulation->first_contig] >= (int64_t)10 * MAX_FRAGMENT ||
           FAIL(error, "%s is too short: it needs %d bases", path, 10 * MAX_FRAGMENT);
}

static bool parse_library(const char *name, Library *library) {
    for (*library = ORDINARY; *library < LIBRARIES; ++*library)
        if (strcmp(name, LIBRARY_NAMES[*library]) == 0)
            return true;
    return false;
}

static bool parse_arguments(int argc, char **argv, Simulation *simulation, double *last_contigs) {
    double pairs = 0, length = 0;
    uint64_t seed = 1;
    simulation->error_scale = 1;
    if (argc < 6 || argc > 10 || (argc > 8 && !parse_library(argv[8], &simulation->library)) ||
        (argc > 9 && !parse_number(argv[9], 1, 1e9, last_contigs)) || !parse_number(argv[2], 0, 1e12, &pairs) ||
        !parse_number(argv[3], MIN_READ, MAX_READ, &length) ||
        (argc > 6 && !parse_number(argv[6], 0, 1000, &simulation->error_scale)) ||
        (argc > 7 && !parse_seed(argv[7], &seed)))
        return false;
    for (int quality = 0; quality <= MAX_QUALITY; quality++)
        simulation->error_rates[quality] = pow(10, -.1 * quality);
    simulation->pairs = (int64_t)pairs;
    simulation->read_length = (int)length;
    simulation->seed = scramble(seed);
    simulation->files[0].path = argv[4];
    simulation->files[1].path = argv[5];
    return true;
}

int main(int argc, char **argv) {
    static Simulation simulation; /* its buffers and files last until the program ends */
    double last_contigs = 0;
    if (!parse_arguments(argc, argv, &simulation, &last_contigs)) {
        fputs(USAGE, stderr);
        return 2;
    }
    Error error;
    if (load_genome(argv[1], &simulation.genome, &error) &&
        choose_contigs(&simulation, argv[1], (int64_t)last_contigs, &error) &&
        write_pairs(simulation.files, simulation.pairs, append_pair, &simulation, &error))
        return 0;
    fprintf(stderr, "mkreads: %s\n", error.message);
    return 1;
}
