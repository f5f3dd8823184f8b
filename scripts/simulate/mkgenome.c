/* Writes a genome with the repeat structure of the human one: interspersed families by age, microsatellites,
 * satellite arrays, segmental duplications and N gaps. */
#include <errno.h>
#include <stdio.h>
#include <string.h>

#include "common.h"
#include "random.h"
#include "support/buffer.h"
#include "support/parallel.h"

static const char USAGE[] = "usage: mkgenome MEGABASES(5-50000) [SEED] > ref.fa\n";

enum {
    CHROMOSOMES = 24,
    HUMAN_TOTAL_MEGABASES = 3086,
    LINE_WIDTH = 60,
    CHUNK_BASES = 1 << 20, /* each chunk has a seed of its own, so threads can fill them in any order */
    MAX_CONSENSUS = 8000,
    MAX_DUPLICATION = 200000,
    MONOMER_LENGTH = 171, /* of alpha satellite */
    END_GAP_LENGTH = 1000,
    TELOMERE_LENGTH = 600,
};

static const int HUMAN_MEGABASES[CHROMOSOMES] = {249, 242, 198, 190, 182, 171, 159, 145, 138, 134, 135, 133,
                                                 114, 107, 102, 90,  83,  80,  59,  64,  47,  51,  156, 57};

typedef struct {
    int parent;        /* the family that this one descends from, or -1 */
    int length;        /* of the consensus */
    double drift;      /* of the consensus from its parent's */
    double share;      /* of the genome */
    double divergence; /* of a copy from the consensus */
    int mean_copy;     /* copies are cut at the 5' end to about this length */
    bool poly_a;
} Family;

static const Family FAMILIES[] = {
    {-1, 282, 0, .024, .14, 282, true},      /* AluJ */
    {0, 282, .04, .062, .09, 282, true},     /* AluS */
    {1, 282, .03, .012, .055, 282, true},    /* AluY */
    {2, 282, .015, .001, .012, 282, true},   /* young AluY */
    {-1, 6000, 0, .110, .21, 600, false},    /* L1M */
    {4, 6000, .10, .025, .10, 900, true},    /* L1PA10-17 */
    {5, 6000, .04, .018, .05, 1300, true},   /* L1PA5-8 */
    {6, 6000, .02, .011, .022, 1900, true},  /* L1PA2-4 */
    {7, 6000, .01, .0012, .007, 2200, true}, /* L1HS */
    {-1, 1400, 0, .0014, .03, 900, true},    /* SVA */
    {-1, 360, 0, .020, .12, 360, false},     /* THE1, MST */
    {-1, 450, 0, .040, .20, 350, false},     /* old LTRs */
    {-1, 7000, 0, .006, .07, 1800, false},   /* HERV */
    {-1, 970, 0, .0006, .03, 970, false},    /* LTR5 */
    {-1, 2400, 0, .030, .16, 300, false},    /* DNA transposons */
};
enum { FAMILY_COUNT = sizeof FAMILIES / sizeof *FAMILIES };

typedef struct {
    char *bases;
    int64_t length, starts[CHROMOSOMES + 1];
    Random random;
    char consensus[FAMILY_COUNT][MAX_CONSENSUS];
    double copies_per_base; /* of all families */
    double mean_spacer;     /* the unique bases between two repeats */
} Genome;

/* 40% GC, as in the human genome. */
static char random_base(Random *random) {
    return "AAATTTCCGG"[random_bits(random) % 10];
}

static char other_base(Random *random, char base) {
    char other = base;
    while (other == base)
        other = random_base(random);
    return other;
}

static void fill_unique(Random *random, char *out, int64_t length) {
    for (int64_t i = 0; i < length; i++) {
        out[i] = random_base(random);
        if (i > 0 && out[i - 1] == 'C' && out[i] == 'G' && random_bits(random) % 4)
            out[i] = 'A'; /* three CpGs in four are lost */
    }
}

/* Copies with substitutions and, one change in twelve, a short indel. Returns the copy's length. */
static int64_t diverge(Random *random, char *out, int64_t room, const char *source, int64_t length, double rate) {
    int64_t written = 0;
    for (int64_t i = 0; i < length && written < room;) {
        if (source[i] == 'N' || random_fraction(random) >= rate)
            out[written++] = source[i++];
        else if (random_bits(random) % 12)
            out[written++] = other_base(random, source[i++]);
        else if (random_bits(random) % 2)
            i += 1 + random_below(random, 3);
        else
            out[written++] = random_base(random);
    }
    return written;
}

static int64_t fill_tandem(Random *random, char *out, int64_t length, const char *unit, int64_t period, double rate) {
    for (int64_t at = 0; at < length;)
        at += diverge(random, out + at, length - at, unit, period, rate);
    return length;
}

static double copies_per_base(const Family *family) {
    return family->share / family->mean_copy;
}

static int pick_family(const Genome *genome, Random *random) {
    double pick = random_fraction(random) * genome->copies_per_base;
    for (int number = 0; number < FAMILY_COUNT - 1; number++) {
        pick -= copies_per_base(&FAMILIES[number]);
        if (pick <= 0)
            return number;
    }
    return FAMILY_COUNT - 1;
}

static int64_t place_family_copy(const Genome *genome, Random *random, char *out, int64_t room) {
    int number = pick_family(genome, random);
    const Family *family = &FAMILIES[number];
    int64_t length = family->length;
    if (family->mean_copy != family->length)
        length = smaller(length, 50 + (int64_t)random_exponential(random, family->mean_copy));
    double rate = family->divergence * (.6 + .8 * random_fraction(random));
    length = diverge(random, out, room, genome->consensus[number] + family->length - length, length, rate);
    if (family->poly_a) {
        int64_t tail = smaller(room - length, 8 + random_below(random, 22));
        length += fill_tandem(random, out + length, tail, "A", 1, rate / 2);
    }
    if (random_bits(random) % 2)
        reverse_complement(out, length);
    return length;
}

static int64_t place_tandem_repeat(Random *random, char *out, int64_t room) {
    char unit[64];
    bool minisatellite = random_bits(random) % 25 == 0;
    int64_t period = minisatellite ? 10 + random_below(random, 50) : 1 + random_below(random, 4);
    fill_unique(random, unit, period);
    double length = minisatellite ? random_log_uniform(random, 80, 2500) : random_log_uniform(random, 14, 90);
    return fill_tandem(random, out, smaller((int64_t)length, room), unit, period, .04);
}

static bool fill_chunk(void *context, size_t chunk, int thread, Error *error) {
    (void)thread;
    (void)error;
    const Genome *genome = context;
    int64_t start = (int64_t)chunk * CHUNK_BASES, end = smaller(start + CHUNK_BASES, genome->length);
    Random random = {scramble(genome->random.state + start)};
    for (int64_t at = start; at < end;) {
        int64_t spacer = smaller(end - at, (int64_t)random_exponential(&random, genome->mean_spacer));
        fill_unique(&random, genome->bases + at, spacer);
        at += spacer;
        if (random_bits(&random) % 13 < 3)
            at += place_tandem_repeat(&random, genome->bases + at, end - at);
        else
            at += place_family_copy(genome, &random, genome->bases + at, end - at);
    }
    return true;
}

static void make_families(Genome *genome) {
    double repeat_share = 0;
    for (int number = 0; number < FAMILY_COUNT; number++) {
        const Family *family = &FAMILIES[number];
        fill_unique(&genome->random, genome->consensus[number], family->length);
        if (family->parent >= 0)
            diverge(&genome->random, genome->consensus[number], family->length, genome->consensus[family->parent],
                    family->length, family->drift);
        genome->copies_per_base += copies_per_base(family);
        repeat_share += family->share;
    }
    /* Tandem repeats take 2% of the bases, and there are 3 of them for 10 family copies. */
    genome->mean_spacer = (1 - repeat_share - .02) / genome->copies_per_base / 1.3;
}

/* 3% of the genome becomes copies of other parts, from nearly identical to 9% apart. */
static void duplicate_segments(Genome *genome) {
    static char source[MAX_DUPLICATION];
    Random *random = &genome->random;
    int64_t longest = smaller(MAX_DUPLICATION, genome->length / 200);
    for (int64_t copied = 0; (double)copied < (double)genome->length * .03;) {
        int64_t length = (int64_t)random_log_uniform(random, 2000, (double)longest);
        memcpy(source, genome->bases + random_below(random, genome->length - length), length);
        if (random_bits(random) % 2)
            reverse_complement(source, length);
        for (int64_t copies = random_bits(random) % 3 ? 1 : 2 + random_below(random, 6); copies > 0; copies--) {
            double rate = random_log_uniform(random, .0008, .09);
            char *target = genome->bases + random_below(random, genome->length - length);
            copied += diverge(random, target, length, source, length, rate);
        }
    }
}

/* A higher-order repeat array that grows by copying nearby units, as real ones do. */
static void fill_centromere(Random *random, char *out, int64_t length, const char *monomer) {
    int64_t period = 0;
    for (int64_t monomers = 4 + random_below(random, 12); monomers > 0; monomers--)
        period += diverge(random, out + period, length - period, monomer, MONOMER_LENGTH, .13);
    for (int64_t at = period; period > 0 && at < length;) {
        int64_t back = period * (1 + random_below(random, smaller(at / period, 40)));
        for (int64_t i = 0; i < period && at < length; i++, at++) {
            if (random_fraction(random) < .0025)
                out[at] = random_base(random);
            else
                out[at] = random_fraction(random) < .1 ? out[i] : out[at - back];
        }
    }
}

static void add_landmarks(Random *random, char *chromosome, int64_t length, const char *monomer) {
    int64_t array = (int64_t)((double)length * .02), satellite = (int64_t)((double)length * .002);
    char *centromere = chromosome + length * 2 / 5;
    fill_centromere(random, centromere, array, monomer);
    fill_tandem(random, centromere + array, satellite, "ATTCC", 5, .12);
    memset(centromere + array + satellite, 'N', (size_t)((double)length * .04));
    memset(chromosome, 'N', END_GAP_LENGTH);
    fill_tandem(random, chromosome + length - TELOMERE_LENGTH, TELOMERE_LENGTH, "TTAGGG", 6, .01);
}

static bool make_genome(Genome *genome, double megabases, Error *error) {
    for (int number = 0; number < CHROMOSOMES; number++) {
        genome->length += (int64_t)(megabases * 1e6 * HUMAN_MEGABASES[number] / HUMAN_TOTAL_MEGABASES);
        genome->starts[number + 1] = genome->length;
    }
    make_families(genome);
    genome->bases = allocate_zeroed(genome->length, 1, error);
    size_t chunks = (genome->length + CHUNK_BASES - 1) / CHUNK_BASES;
    if (!genome->bases || !parallel_for(usable_cores(), chunks, fill_chunk, genome, error))
        return false;
    duplicate_segments(genome);
    char monomer[MONOMER_LENGTH];
    fill_unique(&genome->random, monomer, MONOMER_LENGTH);
    for (const int64_t *start = genome->starts; start < genome->starts + CHROMOSOMES; start++)
        add_landmarks(&genome->random, genome->bases + start[0], start[1] - start[0], monomer);
    return true;
}

static bool write_genome(const Genome *genome, Error *error) {
    for (int number = 0; number < CHROMOSOMES; number++) {
        if (number < 22)
            printf(">chr%d\n", number + 1);
        else
            printf(">chr%c\n", "XY"[number - 22]);
        int64_t end = genome->starts[number + 1];
        for (int64_t at = genome->starts[number]; at < end; at += LINE_WIDTH) {
            fwrite_unlocked(genome->bases + at, 1, smaller(end - at, LINE_WIDTH), stdout);
            putchar_unlocked('\n');
        }
    }
    return (fflush(stdout) == 0 && !ferror(stdout)) || FAIL(error, "cannot write the genome: %s", strerror(errno));
}

int main(int argc, char **argv) {
    double megabases = 0;
    uint64_t seed = 1;
    if (argc < 2 || argc > 3 || !parse_number(argv[1], 5, 50000, &megabases) ||
        (argc > 2 && !parse_seed(argv[2], &seed))) {
        fputs(USAGE, stderr);
        return 2;
    }
    Genome genome = {.random = {scramble(seed)}};
    Error error;
    bool ok = make_genome(&genome, megabases, &error) && write_genome(&genome, &error);
    if (!ok)
        fprintf(stderr, "mkgenome: %s\n", error.message);
    free(genome.bases);
    return ok ? 0 : 1;
}
