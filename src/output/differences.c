#include "differences.h"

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
    if (placement->edits == 0)
        return;
    int64_t position = reference->contigs[placement->contig].start + placement->position;
    const char *last = (const char *)&reference->words[(position + read_length) / WORD_BASES + 1];
    for (const char *line = (const char *)&reference->words[position / WORD_BASES]; line < last; line += CACHE_LINE)
        __builtin_prefetch(line);
    __builtin_prefetch(last);
}

/* The low eight bits, one a byte. */
static uint64_t spread_bits(uint64_t bits) {
    return (((bits & 0xff) * EVERY_BYTE & 0x8040201008040201) + 0x7f * EVERY_BYTE) >> 7 & EVERY_BYTE;
}

/* The letters of the low eight bases, none of them ambiguous. */
static uint64_t eight_letters(uint64_t low_plane, uint64_t high_plane) {
    uint64_t low = spread_bits(low_plane), high = spread_bits(high_plane);
    return 'A' * EVERY_BYTE + ('C' - 'A') * low + ('G' - 'A') * high + ('T' - 'G' - 'C' + 'A') * (low & high);
}

typedef struct {
    const Index *index;
    const BaseWord *words;
    char *out;
    int matched; /* since the last difference */
    int distance;
} Walk;

static void note_mismatch(Walk *walk, int matches_before, char letter) {
    walk->out = put_char(put_unsigned(walk->out, (uint32_t)(walk->matched + matches_before)), letter);
    walk->matched = -matches_before - 1; /* the caller adds the whole stretch afterwards */
    walk->distance++;
}

/* Compares up to WORD_BASES bases. */
static void compare_stretch(Walk *walk, int64_t position, const char *letters, int count) {
    BaseWord bases = bases_from(walk->words, position);
    if (bases.ambiguous & low_bits(count)) {
        char reference[WORD_BASES];
        index_letters(walk->index, position, (size_t)count, reference);
        for (int i = 0; i < count; i++)
            if (letters[i] != reference[i] || letters[i] == 'N')
                note_mismatch(walk, i, reference[i]);
    } else {
        for (int i = 0; i < count; i += 8) {
            uint64_t reference = eight_letters(bases.low >> i, bases.high >> i);
            uint64_t differs = (reference ^ load_word(letters + i)) & low_bits(8 * (count - i));
            while (differs) {
                int byte = lowest_bit(differs) / 8;
                note_mismatch(walk, i + byte, (char)(reference >> 8 * byte));
                differs &= ~(UINT64_C(0xff) << 8 * byte);
            }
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
    Walk walk = {.index = index, .words = reference->words, .out = out};
    int64_t position = reference->contigs[placement->contig].start + placement->position;
    for (int i = 0; i < placement->cigar_length; i++) {
        int kind = cigar_kind(cigar[i]), count = cigar_count(cigar[i]);
        if (kind == CIGAR_MATCH && placement->edits == 0)
            walk.matched += count;
        else if (kind == CIGAR_MATCH)
            for (int done = 0; done < count; done += WORD_BASES)
                compare_stretch(&walk, position + done, letters + done, min_int(WORD_BASES, count - done));
        else if (kind == CIGAR_DELETION)
            note_deletion(&walk, position, count);
        walk.distance += kind == CIGAR_INSERTION || kind == CIGAR_DELETION ? count : 0;
        position += kind == CIGAR_MATCH || kind == CIGAR_DELETION ? count : 0;
        letters += kind == CIGAR_DELETION ? 0 : count;
    }
    *distance = walk.distance;
    return put_unsigned(walk.out, (uint32_t)walk.matched);
}
