/* Grades the primary alignments of mkreads' reads, and prints one line of NAME=VALUE. Fails if a read is missing.
 * With --curve, a line for each MAPQ follows: the MAPQ, the reads that have it or more, and how many of those are
 * wrong.
 *
 *   correct  on the true contig, starting within 0.6 read lengths of the true start, plus a long indel's length
 *   exact    at the very start
 *   qN       correct, with MAPQ N or more */
#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#include "common.h"
#include "support/buffer.h"

static const char USAGE[] = "usage: score PAIRS [--curve] < out.sam\n";

enum { NAME, FLAG, CONTIG, POSITION, MAPQ, SEQUENCE = 9, FIELDS = 11 };
enum { PAIRED = 0x1, PROPER = 0x2, UNMAPPED = 0x4, SECOND_MATE = 0x80, NOT_PRIMARY = 0x900 };
enum { MAPQ_VALUES = 256 };

static const double CORRECT_DISTANCE = .6; /* in read lengths: a clipped read is still in its true place */
static const int REPORTED_MAPQS[] = {1, 10, 30, 50};

typedef struct {
    Buffer contigs; /* of char *, in the header's order */
    bool paired;
    int64_t reads, placeable, exact, proper;
    int64_t placed[MAPQ_VALUES + 1], wrong[MAPQ_VALUES + 1]; /* at each MAPQ; after accumulate, at it or above */
} Tally;

typedef struct {
    const char *contig;
    long start; /* from 1, or 0 when the read has no true place */
    long indel;
} Truth;

static bool add_header_line(Tally *tally, const char *line, Error *error) {
    static const char PREFIX[] = "@SQ\tSN:";
    if (strncmp(line, PREFIX, strlen(PREFIX)) != 0)
        return true;
    line += strlen(PREFIX);
    char *name = strndup(line, strcspn(line, "\t"));
    if (name && buffer_append(&tally->contigs, (const void *)&name, sizeof name, error))
        return true;
    free(name);
    return FAIL(error, "out of memory");
}

static bool parse_truth(const Tally *tally, const char *name, bool second_mate, Truth *truth) {
    long numbers[7] = {0}; /* the pair's, each mate's contig and start, and perhaps each mate's long indel */
    if (strncmp(name, "SIM", 3) != 0)
        return false;
    const char *rest = name + 3;
    for (int i = 0; i < 5 || (i < 7 && *rest == ':'); i++) {
        char *end = NULL;
        if (*rest != ':')
            return false;
        numbers[i] = strtol(rest + 1, &end, 10);
        rest = end;
    }
    const long *place = &numbers[second_mate ? 3 : 1];
    if ((size_t)place[0] >= tally->contigs.size / sizeof(char *))
        return false;
    *truth = (Truth){((char *const *)(const void *)tally->contigs.data)[place[0]], place[1], numbers[5 + second_mate]};
    return true;
}

static bool add_record(Tally *tally, char *line, Error *error) {
    char *fields[FIELDS];
    for (int i = 0; i < FIELDS; i++)
        fields[i] = strsep(&line, "\t");
    if (!fields[FIELDS - 1])
        return FAIL(error, "not a SAM record: %s", fields[NAME]);
    long flag = strtol(fields[FLAG], NULL, 10), position = strtol(fields[POSITION], NULL, 10);
    unsigned long mapq = strtoul(fields[MAPQ], NULL, 10);
    Truth truth;
    if (mapq >= MAPQ_VALUES || !parse_truth(tally, fields[NAME], flag & SECOND_MATE, &truth))
        return FAIL(error, "not a record of a simulated read: %s", fields[NAME]);
    if (flag & NOT_PRIMARY)
        return true;
    tally->reads++;
    tally->paired |= flag & PAIRED;
    tally->placeable += truth.start > 0;
    tally->proper += (flag & PROPER) != 0;
    if (flag & UNMAPPED)
        return true;
    bool correct =
        truth.start > 0 && strcmp(fields[CONTIG], truth.contig) == 0 &&
        (double)(labs(position - truth.start) - truth.indel) <= CORRECT_DISTANCE * (double)strlen(fields[SEQUENCE]);
    tally->exact += correct && position == truth.start;
    tally->placed[mapq]++;
    tally->wrong[mapq] += !correct;
    return true;
}

static bool read_sam(Tally *tally, int64_t pairs, Error *error) {
    char *line = NULL;
    size_t room = 0;
    bool ok = true;
    while (ok && getline(&line, &room, stdin) > 0)
        ok = line[0] == '@' ? add_header_line(tally, line, error) : add_record(tally, line, error);
    free(line);
    int64_t expected = tally->paired ? 2 * pairs : pairs;
    if (ok && tally->reads != expected)
        return FAIL(error, "%" PRId64 " primary records, not %" PRId64, tally->reads, expected);
    return ok;
}

static void accumulate(Tally *tally) {
    for (int mapq = MAPQ_VALUES - 1; mapq >= 0; mapq--) {
        tally->placed[mapq] += tally->placed[mapq + 1];
        tally->wrong[mapq] += tally->wrong[mapq + 1];
    }
}

static void print_summary(const Tally *tally) {
    printf("reads=%" PRId64 " correct%%=%.3f exact%%=%.3f proper%%=%.2f", tally->reads,
           share(100, tally->placed[0] - tally->wrong[0], tally->placeable), share(100, tally->exact, tally->placeable),
           share(100, tally->proper, tally->reads));
    for (size_t i = 0; i < sizeof REPORTED_MAPQS / sizeof *REPORTED_MAPQS; i++) {
        int mapq = REPORTED_MAPQS[i];
        int64_t placed = tally->placed[mapq], wrong = tally->wrong[mapq];
        printf(" q%d%%=%.3f q%d_wrong=%" PRId64 " q%d_wrong_ppm=%.1f", mapq,
               share(100, placed - wrong, tally->placeable), mapq, wrong, mapq, share(1e6, wrong, placed));
    }
    putchar('\n');
}

static void print_curve(const Tally *tally) {
    for (int mapq = 0; mapq < MAPQ_VALUES; mapq++)
        if (tally->placed[mapq] > tally->placed[mapq + 1])
            printf("%d %" PRId64 " %" PRId64 "\n", mapq, tally->placed[mapq], tally->wrong[mapq]);
}

int main(int argc, char **argv) {
    double pairs = 0;
    bool curve = argc == 3 && strcmp(argv[2], "--curve") == 0;
    if (argc != 2 + curve || !parse_number(argv[1], 1, 1e12, &pairs)) {
        fputs(USAGE, stderr);
        return 2;
    }
    static Tally tally; /* the contig names last until the program ends */
    Error error;
    if (!read_sam(&tally, (int64_t)pairs, &error)) {
        fprintf(stderr, "score: %s\n", error.message);
        return 1;
    }
    accumulate(&tally);
    print_summary(&tally);
    if (curve)
        print_curve(&tally);
    return 0;
}
