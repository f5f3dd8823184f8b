/* A random genome, and batches of reads with made-up placements on it. */
#pragma once
#include "../index/index_fixture.h"
#include "batch/cigar.h"
#include "batch/placement.h"
#include "batch/reads.h"

enum { CONTIGS = 3, CONTIG_LENGTH = 40000, READS = 400, MOST_PLACEMENTS = 5, MOST_OPERATIONS = 64 };

static const char IUPAC[] = "ACGTMRWSYKVHDBN", IUPAC_COMPLEMENTS[] = "TGCAKYWSRMBDHVN";
static const char *const CONTIG_NAMES[CONTIGS] = {"1", "HLA-A*01:01", "a_contig_with_a_rather_long_name|and|bars"};
static const char TAGS[] = "\tBC:Z:ACGT+TT\tXi:i:-70000\tXf:f:1.5\tXB:B:s,-1,300\tXc:A:!\tXH:H:1AE3";
static char genome[CONTIGS][CONTIG_LENGTH + 1];

typedef struct {
    ReadBatch batch;
    Read reads[READS];
    ReadResult results[READS];
    Placement placements[READS * MOST_PLACEMENTS];
    uint32_t cigars[READS * MOST_PLACEMENTS * MOST_OPERATIONS];
    uint32_t placement_count, cigar_count;
    uint64_t seed;
} Sample;

static inline int below(Sample *sample, int bound) {
    return (int)random_below(&sample->seed, (size_t)bound);
}

static inline Index *index_random_genome(void) {
    uint64_t seed = 1;
    FILE *file = fopen("ref.fa", "w");
    assert_non_null(file);
    for (int contig = 0; contig < CONTIGS; contig++) {
        for (int i = 0; i < CONTIG_LENGTH; i++)
            genome[contig][i] = IUPAC[random_below(&seed, i / 500 % 4 ? 4 : strlen(IUPAC))];
        (void)fprintf(file, ">%s\n%s\n", CONTIG_NAMES[contig], genome[contig]);
    }
    assert_int_equal(fclose(file), 0);
    return build_and_load();
}

static inline void turn(char *text, int length, bool complement) {
    char copy[MAX_READ_LENGTH];
    memcpy(copy, text, (size_t)length);
    for (int i = 0; i < length; i++)
        text[length - 1 - i] = complement ? IUPAC_COMPLEMENTS[strchr(IUPAC, copy[i]) - IUPAC] : copy[i];
}

static inline void add_operation(Sample *sample, Placement *placement, int kind, int count) {
    if (count > 0)
        sample->cigars[placement->cigar + placement->cigar_length++] = (uint32_t)(count << CIGAR_SHIFT | kind);
}

static inline Placement *add_placement(Sample *sample, int kind, int length) {
    Placement *placement = &sample->placements[sample->placement_count++];
    *placement = (Placement){.contig = (uint32_t)below(sample, CONTIGS), .cigar = sample->cigar_count, .edits = 1};
    placement->position = below(sample, CONTIG_LENGTH - 4 * MAX_READ_LENGTH);
    placement->score = (int16_t)(below(sample, 1500) - 200);
    placement->suboptimal_score = (int16_t)below(sample, 300);
    placement->mapq = (uint8_t)below(sample, 61);
    placement->reverse = below(sample, 2);
    placement->kind = (uint8_t)kind;
    int left = below(sample, 2) ? below(sample, length) : 0,
        right = below(sample, 2) ? below(sample, length - left) : 0;
    int rest = length - left - right;
    add_operation(sample, placement, CIGAR_SOFT_CLIP, left);
    while (rest > 3 && placement->cigar_length < MOST_OPERATIONS - 6 && below(sample, 2)) {
        int matched = 1 + below(sample, rest - 3), inserted = below(sample, 3);
        add_operation(sample, placement, CIGAR_MATCH, matched);
        add_operation(sample, placement, CIGAR_INSERTION, inserted);
        add_operation(sample, placement, CIGAR_DELETION, below(sample, 40) + !inserted);
        rest -= matched + inserted;
    }
    add_operation(sample, placement, CIGAR_MATCH, rest);
    add_operation(sample, placement, CIGAR_SOFT_CLIP, right);
    sample->cigar_count += placement->cigar_length;
    return placement;
}

/* Makes the read nearly, or wholly, what the placement says it is. */
static inline void copy_from_genome(Sample *sample, Placement *placement, char *letters, int length) {
    const char *reference = genome[placement->contig] + placement->position;
    bool exact = below(sample, 2);
    placement->edits = 0;
    for (int i = 0, at = 0; i < placement->cigar_length; i++) {
        uint32_t operation = sample->cigars[placement->cigar + i];
        int kind = cigar_kind(operation);
        for (int count = cigar_count(operation); count > 0; count--) {
            if (kind == CIGAR_MATCH && (exact || below(sample, 20)))
                letters[at] = *reference;
            if (kind != CIGAR_SOFT_CLIP)
                placement->edits += kind != CIGAR_MATCH || letters[at] != *reference || !strchr("ACGT", *reference);
            at += kind != CIGAR_DELETION;
            reference += kind == CIGAR_MATCH || kind == CIGAR_DELETION;
        }
    }
    if (placement->reverse)
        turn(letters, length, true);
}

static inline uint32_t add_text(Sample *sample, const char *text, int length) {
    Error error;
    assert_ok(buffer_append(&sample->batch.text, text, (size_t)length, &error), error);
    return (uint32_t)(sample->batch.text.size - (size_t)length);
}

static inline void add_read(Sample *sample, int number) {
    int length = (int[]){below(sample, 20), 150, below(sample, 300), MAX_READ_LENGTH}[below(sample, 4)];
    char name[MAX_NAME_LENGTH], letters[MAX_READ_LENGTH], qualities[MAX_READ_LENGTH];
    memset(name, 'a' + number / 2 % 26, sizeof name);
    for (int i = 0, alphabet = below(sample, 4) ? 4 : (int)strlen(IUPAC); i < length; i++) {
        letters[i] = IUPAC[below(sample, alphabet)];
        qualities[i] = (char)('!' + below(sample, '~' - '!' + 1));
        qualities[i] += qualities[i] == '*'; /* in SAM, a lone * means no qualities */
    }
    ReadResult *result = &sample->results[number];
    *result = (ReadResult){.first = sample->placement_count, .count = length ? below(sample, MOST_PLACEMENTS + 1) : 0};
    for (int i = 0, kind = PLACEMENT_PRIMARY; i < result->count; i++) {
        add_placement(sample, kind, length);
        kind = min_int(max_int(kind + below(sample, 3), PLACEMENT_SUPPLEMENTARY), PLACEMENT_ALTERNATIVE);
    }
    if (result->count)
        copy_from_genome(sample, &sample->placements[result->first], letters, length);
    if (sample->batch.paired && number % 2 && result->count && result[-1].count)
        result->proper = result[-1].proper = below(sample, 2);
    Read *read = &sample->reads[number];
    *read = (Read){.length = (uint16_t)length, .name_length = (uint16_t)(1 + number / 2 * 7 % MAX_NAME_LENGTH)};
    read->name = add_text(sample, name, read->name_length);
    read->bases = add_text(sample, letters, length);
    read->qualities = below(sample, 8) ? add_text(sample, qualities, length) : NO_QUALITIES;
    read->tags_length = below(sample, 4) ? 0 : (uint16_t)strlen(TAGS);
    read->tags = add_text(sample, TAGS, read->tags_length);
}

/* The caller frees the result and its text. */
static inline Sample *random_sample(uint64_t seed, bool paired) {
    Sample *sample = calloc(1, sizeof *sample);
    assert_non_null(sample);
    sample->seed = seed;
    sample->batch = (ReadBatch){.reads = {.data = (char *)sample->reads},
                                .count = READS,
                                .paired = paired,
                                .read_group = seed & 4 ? "a lane" : NULL};
    for (int number = 0; number < READS; number++)
        add_read(sample, number);
    add_text(sample, (char[READ_TEXT_SLACK]){0}, READ_TEXT_SLACK);
    return sample;
}

static inline void free_sample(Sample *sample) {
    buffer_free(&sample->batch.text);
    free(sample);
}
