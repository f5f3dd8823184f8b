#include "differences.h"

#include "batch/mismatches.h"
#include "put.h"

size_t differences_bound(const uint32_t *cigar, int cigar_length) {
    size_t bound = PUT_SLACK + 1;
    /* At worst, each base adds a digit and a letter, and each deletion a digit and a caret. */
    for (int i = 0; i < cigar_length; i++)
        bound += cigar_kind(cigar[i]) == CIGAR_SKIP ? 0 : 2 * (size_t)cigar_count(cigar[i]) + 2;
    return bound;
}

typedef struct {
    const Index *index;
    char *out;
    int matched; /* since the last difference */
    int distance;
} Walk;

static void compare_letters(Walk *walk, const BaseWord *words, int64_t position, const char *letters, int count) {
    Mismatches found;
    find_mismatches(words, position, false, letters, count, &found);
    for (int i = 0; i < found.count; i++) {
        int offset = found.offsets[i];
        char letter = "ACGTN"[base_at(words, position + offset)];
        if (letter == 'N') {
            index_letters(walk->index, position + offset, 1, &letter);
            if (letter != 'N' && letter == letters[offset])
                continue;
        }
        walk->out = put_char(put_unsigned(walk->out, (uint32_t)(walk->matched + offset)), letter);
        walk->matched = -offset - 1; /* the whole stretch is added below */
        walk->distance++;
    }
    walk->matched += count;
}

static void note_deletion(Walk *walk, int64_t position, int count) {
    walk->out = put_char(put_unsigned(walk->out, (uint32_t)walk->matched), '^');
    index_letters(walk->index, position, (size_t)count, walk->out);
    walk->out += count;
    walk->matched = 0;
}

char *put_differences(char *out, const Index *index, const Placement *placement, const uint32_t *cigar,
                      const char *letters, int *distance) {
    const Reference *reference = index_reference(index);
    Walk walk = {.index = index, .out = out};
    int64_t position = reference->contigs[placement->contig].start + placement->position;
    for (int i = 0; i < placement->cigar_length; i++) {
        int kind = cigar_kind(cigar[i]), count = cigar_count(cigar[i]);
        if (aligns_bases(kind) && is_exact(placement))
            walk.matched += count;
        else if (aligns_bases(kind))
            compare_letters(&walk, reference->words, position, letters, count);
        else if (kind == CIGAR_DELETION)
            note_deletion(&walk, position, count);
        walk.distance += kind == CIGAR_INSERTION || kind == CIGAR_DELETION ? count : 0;
        position += spans_reference(kind) ? count : 0;
        letters += spans_read(kind) ? count : 0;
    }
    *distance = walk.distance;
    return put_unsigned(walk.out, (uint32_t)walk.matched);
}
