/* Grades the primary alignments of mkrna's reads, and prints one line of NAME=VALUE.
 *
 *   locus      of the reads that have a true place, those that overlap it
 *   spliced    of the reads that truly cross introns, those with exactly these introns
 *   false      reads with an intron that they don't truly cross, in a million reads
 *   unique     of the reads that have a true place, those mapped with NH 1; or without NH, with a MAPQ above 0
 *   wrong      unique reads that don't overlap their true place, in a million unique ones
 *   precision  of the new junctions that unique reads are given, those that some read truly crosses
 *   recall     of the new junctions that some read truly crosses with 12 bases on both sides, those that are given
 *
 * A junction is new when the annotation lacks it. */
#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#include "common.h"
#include "random.h"
#include "support/buffer.h"

static const char USAGE[] = "usage: score_rna PAIRS GENES.gtf < out.sam\n";

enum { NAME, FLAG, CONTIG, POSITION, MAPQ, CIGAR, FIELDS };
enum { GTF_CONTIG, GTF_TYPE = 2, GTF_START, GTF_END, GTF_FIELDS };
enum { PAIRED = 0x1, UNMAPPED = 0x4, SECOND_MATE = 0x80, NOT_PRIMARY = 0x900 };
enum { MAX_INTRONS = 100, CLEAR_FLANK = 12, FIRST_CELLS = 1 << 10 };
enum { ANNOTATED = 1, CROSSED = 2, CLEARLY_CROSSED = 4, GIVEN = 8, MARKS = 15 };

typedef struct {
    uint64_t contig; /* a hash of its name */
    int64_t start, end;
    int introns, covered;
    uint64_t junctions[MAX_INTRONS];
    int covered_before[MAX_INTRONS];
} Path;

typedef struct {
    Buffer contigs;  /* the hashes, in the header's order */
    uint64_t *cells; /* a junction's hash, with its marks in the lowest bits; or 0 */
    size_t cell_count, junction_count;
    bool paired;
    int64_t reads, placeable, at_locus, spliced, spliced_right, with_false, unique, unique_placeable, unique_wrong;
} Tally;

static uint64_t hash_name(const char *name) {
    uint64_t hash = 0;
    for (; *name > ' '; name++)
        hash = scramble(hash + (uint8_t)*name);
    return hash;
}

static uint64_t hash_junction(uint64_t contig, int64_t start, int64_t end) {
    return scramble(scramble(contig + start) + end) & ~(uint64_t)MARKS;
}

static uint64_t *find_cell(uint64_t *cells, size_t count, uint64_t junction) {
    size_t at = (junction >> 32) & (count - 1);
    while (cells[at] && (cells[at] ^ junction) > MARKS)
        at = (at + 1) & (count - 1);
    return &cells[at];
}

static bool mark_junction(Tally *tally, uint64_t junction, int marks, Error *error) {
    if (2 * tally->junction_count >= tally->cell_count) {
        size_t count = tally->cell_count ? 2 * tally->cell_count : FIRST_CELLS;
        uint64_t *cells = allocate_zeroed(count, sizeof *cells, error);
        if (!cells)
            return false;
        for (size_t i = 0; i < tally->cell_count; i++)
            if (tally->cells[i])
                *find_cell(cells, count, tally->cells[i]) = tally->cells[i];
        free(tally->cells);
        tally->cells = cells;
        tally->cell_count = count;
    }
    uint64_t *cell = find_cell(tally->cells, tally->cell_count, junction);
    tally->junction_count += !*cell;
    *cell |= junction | marks;
    return true;
}

/* False when there are fewer. `*line` moves on to the rest. */
static bool cut_fields(char **line, char **fields, int count) {
    for (int i = 0; i < count; i++)
        fields[i] = strsep(line, "\t");
    return *line != NULL;
}

/* Of mkrna's file, where a transcript's line is followed by its exons, from 5' to 3'. */
static bool read_annotation(Tally *tally, const char *path, Error *error) {
    FILE *file = fopen(path, "r");
    if (!file)
        return FAIL(error, "cannot open %s: %s", path, strerror(errno));
    char *line = NULL, *fields[GTF_FIELDS];
    size_t room = 0;
    int64_t last_start = 0, last_end = 0;
    bool ok = true;
    for (char *rest; ok && getline(&line, &room, file) > 0;) {
        rest = line;
        ok = cut_fields(&rest, fields, GTF_FIELDS) || FAIL(error, "%s is not mkrna's plain GTF", path);
        last_end = ok && strcmp(fields[GTF_TYPE], "transcript") == 0 ? 0 : last_end;
        if (!ok || strcmp(fields[GTF_TYPE], "exon") != 0)
            continue;
        int64_t start = strtol(fields[GTF_START], NULL, 10), end = strtol(fields[GTF_END], NULL, 10) + 1;
        uint64_t junction = hash_junction(hash_name(fields[GTF_CONTIG]), smaller(end, last_end),
                                          start > last_start ? start : last_start);
        ok = last_end == 0 || mark_junction(tally, junction, ANNOTATED, error);
        last_start = start;
        last_end = end;
    }
    free(line);
    fclose(file);
    return ok;
}

/* Of a CIGAR, which may be followed by a colon. Returns where it ends. */
static char *follow_path(uint64_t contig, int64_t start, char *cigar, Path *path) {
    path->contig = contig;
    path->start = path->end = start;
    path->introns = path->covered = 0;
    for (; *cigar >= '0' && *cigar <= '9'; cigar += *cigar != '\0') {
        long count = strtol(cigar, &cigar, 10);
        if (*cigar == 'N' && path->introns < MAX_INTRONS) {
            path->covered_before[path->introns] = path->covered;
            path->junctions[path->introns++] = hash_junction(contig, path->end, path->end + count);
        }
        path->covered += strchr("MD=X", *cigar) ? (int)count : 0;
        path->end += strchr("MDN=X", *cigar) ? count : 0;
    }
    return cigar;
}

static bool parse_truth(const Tally *tally, char *name, int mate, Path *truth) {
    char *rest = strncmp(name, "RNA:", 4) == 0 ? strchr(name + 4, ':') : NULL;
    size_t contig = rest ? strtoul(rest + 1, &rest, 10) : SIZE_MAX;
    if (contig >= tally->contigs.size / sizeof(uint64_t))
        return false;
    for (int i = 0; i <= mate; i++) {
        long start = *rest == ':' ? strtol(rest + 1, &rest, 10) : 0;
        if (*rest != ':')
            return false;
        rest = follow_path(((const uint64_t *)(const void *)tally->contigs.data)[contig], start, rest + 1, truth);
    }
    return true;
}

static bool mark_junctions(Tally *tally, const Path *truth, const Path *given, bool is_unique, Error *error) {
    bool ok = true;
    for (int i = 0; ok && i < truth->introns; i++) {
        bool is_clear = smaller(truth->covered_before[i], truth->covered - truth->covered_before[i]) >= CLEAR_FLANK;
        ok = mark_junction(tally, truth->junctions[i], CROSSED | (is_clear ? CLEARLY_CROSSED : 0), error);
    }
    for (int i = 0; ok && is_unique && i < given->introns; i++)
        ok = mark_junction(tally, given->junctions[i], GIVEN, error);
    return ok;
}

static void grade_read(Tally *tally, const Path *truth, const Path *given, bool is_unique) {
    int right = 0;
    for (int i = 0; i < given->introns; i++)
        for (int j = 0; j < truth->introns; j++)
            right += given->junctions[i] == truth->junctions[j];
    bool at_locus = given->contig == truth->contig && given->start < truth->end && truth->start < given->end;
    tally->reads++;
    tally->placeable += truth->start > 0;
    tally->at_locus += at_locus;
    tally->spliced += truth->introns > 0;
    tally->spliced_right += truth->introns > 0 && right == truth->introns && right == given->introns;
    tally->with_false += right < given->introns;
    tally->unique += is_unique;
    tally->unique_placeable += is_unique && truth->start > 0;
    tally->unique_wrong += is_unique && !at_locus;
}

static bool add_line(Tally *tally, char *line, Error *error) {
    static const char CONTIG_LINE[] = "@SQ\tSN:", PLACES_TAG[] = "\tNH:i:";
    if (*line == '@')
        return strncmp(line, CONTIG_LINE, strlen(CONTIG_LINE)) != 0 ||
               buffer_append(&tally->contigs, &(uint64_t){hash_name(line + strlen(CONTIG_LINE))}, sizeof(uint64_t),
                             error);
    char *fields[FIELDS];
    if (!cut_fields(&line, fields, FIELDS))
        return FAIL(error, "not a SAM record: %s", fields[NAME]);
    long flag = strtol(fields[FLAG], NULL, 10);
    Path truth, given;
    if (flag & NOT_PRIMARY)
        return true;
    if (!parse_truth(tally, fields[NAME], (flag & SECOND_MATE) != 0, &truth))
        return FAIL(error, "not a record of a simulated read: %s", fields[NAME]);
    follow_path(flag & UNMAPPED ? 0 : hash_name(fields[CONTIG]), strtol(fields[POSITION], NULL, 10), fields[CIGAR],
                &given);
    const char *places = strstr(line, PLACES_TAG);
    bool is_unique = !(flag & UNMAPPED) &&
                     (places ? strtol(places + strlen(PLACES_TAG), NULL, 10) == 1 : strtol(fields[MAPQ], NULL, 10) > 0);
    tally->paired |= flag & PAIRED;
    grade_read(tally, &truth, &given, is_unique);
    return mark_junctions(tally, &truth, &given, is_unique, error);
}

static bool read_sam(Tally *tally, int64_t pairs, Error *error) {
    static char buffer[1 << 20];
    setvbuf(stdin, buffer, _IOFBF, sizeof buffer);
    char *line = NULL;
    size_t room = 0;
    bool ok = true;
    while (ok && getline(&line, &room, stdin) > 0)
        ok = add_line(tally, line, error);
    free(line);
    int64_t expected = tally->paired ? 2 * pairs : pairs;
    return ok && (tally->reads == expected ||
                  FAIL(error, "%" PRId64 " primary records, not %" PRId64, tally->reads, expected));
}

static int64_t count_new(const Tally *tally, uint64_t marks) {
    int64_t count = 0;
    for (size_t i = 0; i < tally->cell_count; i++)
        count += (tally->cells[i] & (marks | ANNOTATED)) == marks;
    return count;
}

static void print_summary(const Tally *tally) {
    printf("reads=%" PRId64 " locus%%=%.3f spliced%%=%.3f false_ppm=%.0f unique%%=%.3f wrong_ppm=%.0f new=%" PRId64
           " precision%%=%.2f recall%%=%.2f\n",
           tally->reads, share(100, tally->at_locus, tally->placeable),
           share(100, tally->spliced_right, tally->spliced), share(1e6, tally->with_false, tally->reads),
           share(100, tally->unique_placeable, tally->placeable), share(1e6, tally->unique_wrong, tally->unique),
           count_new(tally, GIVEN), share(100, count_new(tally, GIVEN | CROSSED), count_new(tally, GIVEN)),
           share(100, count_new(tally, GIVEN | CLEARLY_CROSSED), count_new(tally, CLEARLY_CROSSED)));
}

int main(int argc, char **argv) {
    double pairs = 0;
    if (argc != 3 || !parse_number(argv[1], 1, 1e12, &pairs)) {
        fputs(USAGE, stderr);
        return 2;
    }
    static Tally tally; /* its memory lasts until the program ends */
    Error error;
    if (!read_annotation(&tally, argv[2], &error) || !read_sam(&tally, (int64_t)pairs, &error)) {
        fprintf(stderr, "score_rna: %s\n", error.message);
        return 1;
    }
    print_summary(&tally);
    return 0;
}
