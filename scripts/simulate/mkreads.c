/* Writes Illumina-like pairs from a diploid donor, with binned qualities, bad tails, adapter read-through, chimeras,
 * poly-G and foreign reads. A name is SIM:number:contig1:start1:contig2:start2, with contigs counted from 0 and starts
 * from 1. A start of 0 means that the read has no true place. With `bisulfite`, the library is a directional one. */
#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#include "common.h"
#include "random.h"
#include "support/buffer.h"
#include "support/parallel.h"

static const char USAGE[] = "usage: mkreads REF.fa PAIRS LENGTH(25-1000) OUT1 OUT2 [ERROR_SCALE [SEED [bisulfite]]]\n";

enum {
    MIN_READ = 25,
    MAX_READ = 1000,
    MIN_FRAGMENT = 60,
    MAX_FRAGMENT = 3000,
    MAX_INDEL = 40,
    MAX_FRAGMENT_TRIES = 1000000, /* only a reference with next to no usable sequence gets this far */
    ADAPTER_LENGTH = 33,
    RECORD_OVERHEAD = 128, /* a FASTQ record's bytes, less its bases and qualities */
    BLOCK_PAIRS = 2048,
    ROUND_BLOCKS = 128, /* one round of blocks is written while the next is made */
};

/* Of this many sites, so many are SNPs and so many are SNPs or indels: one SNP in 900 bases, one indel in 5,000. */
enum { SITES = 45000, SNP_SITES = 50, VARIANT_SITES = 59 };

static const char *const ADAPTERS[2] = {"AGATCGGAAGAGCACACGTCTGAACTCCAGTCA", "AGATCGGAAGAGCGTCGTGTAGGGAAAGAGTGT"};

typedef struct {
    char bases[MAX_READ], qualities[MAX_READ];
    int contig;
    int64_t start;
} Read;

typedef struct {
    char bases[MAX_FRAGMENT];
    int64_t origins[MAX_FRAGMENT]; /* each base's place in the genome */
    int contig, length;
} Fragment;

typedef struct {
    Buffer genome;
    Buffer starts; /* of int64_t: each contig's, then the genome's end */
    int64_t pairs;
    int read_length;
    double error_scale;
    bool bisulfite;
    uint64_t seed;
    const char *paths[2];
    FILE *files[2];
    int64_t round;
    Buffer text[2][ROUND_BLOCKS][2]; /* by the round's parity, block and mate */
} Simulation;

static bool add_line(Simulation *simulation, const char *line, size_t length, Error *error) {
    Buffer *genome = &simulation->genome;
    int64_t start = (int64_t)genome->size;
    if (line[0] == '>')
        return buffer_append(&simulation->starts, &start, sizeof start, error);
    if (simulation->starts.size == 0)
        return FAIL(error, "the reference is not plain FASTA: unpack it if it is compressed");
    if (!buffer_reserve(genome, length, error))
        return false;
    char *out = genome->data + genome->size;
    for (size_t i = 0; i < length; i++)
        if (line[i] > ' ')
            *out++ = (char)(line[i] & ~('a' ^ 'A'));
    genome->size = out - genome->data;
    return true;
}

static bool load_genome(Simulation *simulation, const char *path, Error *error) {
    FILE *file = fopen(path, "r");
    if (!file)
        return FAIL(error, "cannot open %s: %s", path, strerror(errno));
    char *line = NULL;
    size_t room = 0;
    bool ok = true;
    for (ssize_t length = 0; ok && (length = getline(&line, &room, file)) > 0;)
        ok = add_line(simulation, line, length, error);
    ok = ok && (!ferror(file) || FAIL(error, "cannot read %s", path));
    free(line);
    fclose(file);
    if (ok && simulation->genome.size < (size_t)10 * MAX_FRAGMENT)
        return FAIL(error, "%s is too short: it needs %d bases", path, 10 * MAX_FRAGMENT);
    return ok && add_line(simulation, ">", 1, error);
}

static char random_base(Random *random) {
    return "ACGT"[random_bits(random) % 4];
}

static char other_base(Random *random, char base) {
    char other = base;
    while (other == base)
        other = random_base(random);
    return other;
}

/* Fills the fragment with the donor's bases from `at` on, or is false on meeting an N or `end`. A site's variant is a
 * hash of its place, so all reads see the same donor. A third of the variants are homozygous. */
static bool read_donor(const char *genome, int64_t at, int64_t end, uint64_t haplotype, Fragment *fragment) {
    for (int filled = 0; filled < fragment->length; at++) {
        if (at >= end || complement(genome[at]) == 'N')
            return false;
        Random site = {scramble(at + 0x51ed)};
        uint64_t kind = site.state % SITES;
        fragment->origins[filled] = at;
        fragment->bases[filled++] = genome[at];
        if (kind >= VARIANT_SITES || (site.state >> 20) % 3 == haplotype)
            continue;
        if (kind < SNP_SITES) {
            fragment->bases[filled - 1] = other_base(&site, genome[at]);
            continue;
        }
        int length = (int)fmin(MAX_INDEL, pow(1 - random_fraction(&site), -1.05));
        if (random_bits(&site) % 2) {
            at += length;
            continue;
        }
        for (; length > 0 && filled < fragment->length; length--) {
            fragment->origins[filled] = at;
            fragment->bases[filled++] = random_base(&site);
        }
    }
    return true;
}

static const int64_t *contig_starts(const Simulation *simulation) {
    return (const int64_t *)(const void *)simulation->starts.data;
}

static bool sample_fragment(const Simulation *simulation, Random *random, Fragment *fragment, Error *error) {
    const int64_t *starts = contig_starts(simulation);
    for (int tries = 0; tries < MAX_FRAGMENT_TRIES; tries++) {
        int64_t at = random_below(random, (int64_t)simulation->genome.size);
        fragment->contig = 0;
        while (starts[fragment->contig + 1] <= at)
            fragment->contig++;
        double length = (simulation->read_length + 270) * (1 + .24 * random_normal(random));
        fragment->length = (int)fmin(MAX_FRAGMENT, fmax(MIN_FRAGMENT, length));
        if (read_donor(simulation->genome.data, at, starts[fragment->contig + 1], random_bits(random) % 2, fragment))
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

/* The two ends of a fragment, with no errors yet. A short fragment is followed by adapter, then by dark cycles. */
static bool sample_mates(const Simulation *simulation, Random *random, Read mates[2], Error *error) {
    Fragment fragment = {0};
    if (!sample_fragment(simulation, random, &fragment, error))
        return false;
    int covered = (int)smaller(fragment.length, simulation->read_length);
    int beyond = simulation->read_length - covered, forward_mate = (int)(random_bits(random) % 2);
    if (simulation->bisulfite) /* directional: read 1 is the treated strand */
        convert(random, &fragment, forward_mate == 0);
    for (int mate = 0; mate < 2; mate++) {
        Read *read = &mates[mate];
        int offset = mate == forward_mate ? 0 : fragment.length - covered;
        memcpy(read->bases, fragment.bases + offset, covered);
        if (mate != forward_mate)
            reverse_complement(read->bases, covered);
        memset(read->bases + covered, 'G', beyond);
        memcpy(read->bases + covered, ADAPTERS[mate], smaller(beyond, ADAPTER_LENGTH));
        read->contig = fragment.contig;
        read->start = fragment.origins[offset] - contig_starts(simulation)[fragment.contig] + 1;
    }
    return true;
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
    } else if (kind < .019) { /* foreign DNA */
        for (int mate = 0; mate < 2; mate++) {
            for (int i = 0; i < length; i++)
                mates[mate].bases[i] = random_base(random);
            mates[mate].start = 0;
        }
    } else if (kind < .021) { /* a dark read 2 */
        memset(mates[1].bases, 'G', length);
        mates[1].start = 0;
    }
    return true;
}

/* Qualities come in three bins, and fall along the read. Read 2 is noisier, and one read in 50 has a bad tail. */
static void add_sequencing_errors(const Simulation *simulation, Random *random, Read *read, int mate) {
    int length = simulation->read_length;
    double noise = simulation->error_scale * (mate ? 1.4 : 1) * exp(random_normal(random));
    int bad_tail = random_bits(random) % 50 ? length : length / 3 + (int)random_below(random, length * 2 / 3);
    for (int i = 0; i < length; i++) {
        double low_share = i >= bad_tail ? .6 : fmin(.5, .010 * noise * (.5 + (double)i / length));
        double draw = random_fraction(random);
        int bin = draw < low_share ? 0 : draw < low_share * 2.2 ? 1 : 2;
        static const double ERROR_RATES[] = {.16, .004, .0002};
        read->qualities[i] = ",:F"[bin];
        if (random_fraction(random) < ERROR_RATES[bin])
            read->bases[i] = other_base(random, read->bases[i]);
        if (draw > .99997) {
            read->bases[i] = 'N';
            read->qualities[i] = '#';
        }
    }
}

static bool append_pair(const Simulation *simulation, int64_t number, Buffer text[2], Error *error) {
    Random random = {scramble(simulation->seed + number)};
    Read mates[2];
    if (!sample_mates(simulation, &random, mates, error) || !add_library_artefact(simulation, &random, mates, error))
        return false;
    int length = simulation->read_length;
    size_t room = 2 * length + RECORD_OVERHEAD;
    for (int mate = 0; mate < 2; mate++) {
        add_sequencing_errors(simulation, &random, &mates[mate], mate);
        if (!buffer_reserve(&text[mate], room, error))
            return false;
        text[mate].size += snprintf(text[mate].data + text[mate].size, room,
                                    "@SIM:%" PRId64 ":%d:%" PRId64 ":%d:%" PRId64 " %d:N:0:ACGTACGT\n%.*s\n+\n%.*s\n",
                                    number, mates[0].contig, mates[0].start, mates[1].contig, mates[1].start, mate + 1,
                                    length, mates[mate].bases, length, mates[mate].qualities);
    }
    return true;
}

static bool write_last_round(Simulation *simulation, size_t mate, Error *error) {
    FILE *file = simulation->files[mate];
    for (int block = 0; block < ROUND_BLOCKS; block++) {
        Buffer *text = &simulation->text[(simulation->round + 1) % 2][block][mate];
        if (text->size > 0 && (fwrite(text->data, 1, text->size, file) != text->size || fflush(file) != 0))
            return FAIL(error, "cannot write %s: %s", simulation->paths[mate], strerror(errno));
        text->size = 0;
    }
    return true;
}

/* A round's first two tasks write the files, and the others make a block each. */
static bool run_task(void *context, size_t task, int thread, Error *error) {
    (void)thread;
    Simulation *simulation = context;
    if (task < 2)
        return write_last_round(simulation, task, error);
    int64_t block = (int64_t)task - 2, first = (simulation->round * ROUND_BLOCKS + block) * BLOCK_PAIRS;
    for (int64_t number = first; number < smaller(first + BLOCK_PAIRS, simulation->pairs); number++)
        if (!append_pair(simulation, number, simulation->text[simulation->round % 2][block], error))
            return false;
    return true;
}

static bool write_reads(Simulation *simulation, Error *error) {
    for (int mate = 0; mate < 2; mate++) {
        simulation->files[mate] = fopen(simulation->paths[mate], "w");
        if (!simulation->files[mate])
            return FAIL(error, "can't create %s: %s", simulation->paths[mate], strerror(errno));
    }
    for (; (simulation->round - 1) * ROUND_BLOCKS * BLOCK_PAIRS < simulation->pairs; simulation->round++)
        if (!parallel_for(usable_cores(), 2 + ROUND_BLOCKS, run_task, simulation, error))
            return false;
    return true;
}

static bool parse_arguments(int argc, char **argv, Simulation *simulation) {
    double pairs = 0, length = 0;
    uint64_t seed = 1;
    simulation->error_scale = 1;
    if (argc < 6 || argc > 9 || (argc > 8 && strcmp(argv[8], "bisulfite") != 0) ||
        !parse_number(argv[2], 0, 1e12, &pairs) || !parse_number(argv[3], MIN_READ, MAX_READ, &length) ||
        (argc > 6 && !parse_number(argv[6], 0, 1000, &simulation->error_scale)) ||
        (argc > 7 && !parse_seed(argv[7], &seed)))
        return false;
    simulation->bisulfite = argc > 8;
    simulation->pairs = (int64_t)pairs;
    simulation->read_length = (int)length;
    simulation->seed = scramble(seed);
    simulation->paths[0] = argv[4];
    simulation->paths[1] = argv[5];
    return true;
}

int main(int argc, char **argv) {
    static Simulation simulation; /* its buffers and files last until the program ends */
    if (!parse_arguments(argc, argv, &simulation)) {
        fputs(USAGE, stderr);
        return 2;
    }
    Error error;
    if (load_genome(&simulation, argv[1], &error) && write_reads(&simulation, &error))
        return 0;
    fprintf(stderr, "mkreads: %s\n", error.message);
    return 1;
}
