#include "differences.h"

#include "core/limits.h"
#include "put.h"

enum { WORD_BASES = 64, CACHE_LINE = 64 };

size_t differences_bound(const uint32_t *cigar, int cigar_length) {
    size_t bound = PUT_SLACK + 1;
    /* At worst, each base adds a digit and a letter, and each deletion a digit and a caret. */
    for (int i = 0; i < cigar_length; i++)
        bound += 2 * (size_t)cigar_count(cigar[i]) + 2;
    return bound;
}

void prefetch_differences(const Reference *reference, const Placement *placement, int read_length) {
    if (is_exact(placement))
        return;
    int64_t position = reference->contigs[placement->contig].start + placement->position;
    const char *last = (const char *)&reference->words[(position + read_length) / WORD_BASES + 1];
    for (const char *line = (const char *)&reference->words[position / WORD_BASES]; line < last; line += CACHE_LINE)
        __builtin_prefetch(line);
    __builtin_prefetch(last);
}

typedef struct {
    const Index *index;
    char *out;
    int matched; /* since the last difference */
    int distance;
} Walk;

static void note_mismatch(Walk *walk, int matches_before, char letter) {
    walk->out = put_char(put_unsigned(walk->out, (uint32_t)(walk->matched + matches_before)), letter);
    walk->matched = -matches_before - 1; /* the caller adds the whole stretch afterwards */
    walk->distance++;
}

/* Marks the bytes that are N, the only base whose letter has bits 1, 2 and 3 all set. */
static uint64_t unknown_letters(uint64_t letters) {
    return letters & letters >> 1 & letters >> 2 & 2 * EVERY_BYTE;
}

static void compare_letters(Walk *walk, int64_t position, const char *letters, int count) {
    char reference[MAX_READ_LENGTH + sizeof(uint64_t)];
    memset(reference + count, 0, sizeof(uint64_t));
    index_letters(walk->index, position, (size_t)count, reference);
    for (int i = 0; i < count; i += (int)sizeof(uint64_t)) {
        uint64_t eight = load_word(reference + i);
        uint64_t differs = ((eight ^ load_word(letters + i)) | unknown_letters(eight)) & low_bits(8 * (count - i));
        while (differs) {
            int byte = lowest_bit(differs) / 8;
            note_mismatch(walk, i + byte, reference[i + byte]);
            differs &= ~(UINT64_C(0xff) << 8 * byte);
        }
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
            compare_letters(&walk, position, letters, count);
        else if (kind == CIGAR_DELETION)
            note_deletion(&walk, position, count);
        walk.distance += kind == CIGAR_INSERTION || kind == CIGAR_DELETION ? count : 0;
        position += spans_reference(kind) ? count : 0;
        letters += kind == CIGAR_DELETION ? 0 : count;
    }
    *distance = walk.distance;
    return put_unsigned(walk.out, (uint32_t)walk.matched);
}
