/* The frequencies and their tables. rans_states.c codes the bytes with them. */
#include "rans.h"

#include <string.h>

#include "itf8.h"
#include "rans_states.h"
#include "support/avx2.h"
#include "support/portable.h"

enum {
    SYMBOLS = 256,
    TOTAL_FREQUENCY = (1 << RANS_RANGE_BITS) - 1,
    OPENING_BYTES = 9, /* the order and two sizes */
    MAX_TABLE_BYTES = (SYMBOLS + 1) * (4 * SYMBOLS + 3),
    /* The frequencies of a large block with few symbols, which is to say of qualities, come from a sample. */
    SAMPLE_BYTES = 1 << 17,
    SAMPLE_RUN = 61, /* prime, so that runs start at any place in the reads */
    MAX_SAMPLED_SYMBOLS = 96,
    COST_FRACTION_BITS = 8,
    TABLE_STRIDE = SYMBOLS * SYMBOLS + 80, /* so that the tables' cells take different places in the cache */
};

/* The bytes that occur, ascending. */
typedef struct {
    uint8_t symbols[SYMBOLS];
    int count;
    int width; /* of the tables' rows: the highest, plus 1 */
} Alphabet;

/* Each table has a row for each context, which is the byte before. Order 0 has only row 0. */
struct Rans {
    Alphabet alphabet;
    int order;
    size_t table_bytes;
    uint32_t counts[RANS_STATES * TABLE_STRIDE]; /* the later tables serve only while counting */
    uint16_t frequencies[SYMBOLS * SYMBOLS];
    RansCode codes[SYMBOLS * SYMBOLS];
    RansShuffles shuffles;
};

Rans *rans_new(Error *error) {
    Rans *rans = allocate_zeroed(1, sizeof *rans, error);
    if (rans)
        rans_shuffles_init(&rans->shuffles);
    return rans;
}

#ifdef __x86_64__
/* Returns how many bytes it has looked at. A byte below 128 that has been seen has a bit in `rows`. */
AVX2_CODE static size_t mark_vectors(const uint8_t *bytes, size_t size, bool seen[SYMBOLS]) {
    static const char BITS[16] = {1, 2, 4, 8, 16, 32, 64, -128};
    char rows[16] = {0};
    size_t at = 0;
    for (; at + AVX2_BYTES <= size; at += AVX2_BYTES) {
        __m256i vector = load_vector(bytes + at), high = _mm256_srli_epi16(vector, 4) & _mm256_set1_epi8(15);
        __m256i known = look_up_nibbles(rows, vector) & look_up_nibbles(BITS, high);
        for (unsigned new = top_bits(_mm256_cmpeq_epi8(known, _mm256_setzero_si256())); new; new &= new - 1) {
            uint8_t byte = bytes[at + (size_t)lowest_bit(new)];
            seen[byte] = true;
            rows[byte & 15] = (char)(rows[byte & 15] | BITS[byte >> 4]);
        }
        if (top_bits(vector))
            break;
    }
    return at;
}
#endif

static void find_alphabet(Alphabet *alphabet, const uint8_t *bytes, size_t size) {
    bool seen[SYMBOLS] = {false};
    for (size_t at = AVX2_OR(mark_vectors(bytes, size, seen), 0); at < size; at++)
        seen[bytes[at]] = true;
    alphabet->count = 0;
    for (int symbol = 0; symbol < SYMBOLS; symbol++)
        if (seen[symbol]) {
            alphabet->symbols[alphabet->count++] = (uint8_t)symbol;
            alphabet->width = symbol + 1;
        }
}

/* In several places at once, and into tables that are `stride` apart, since a run of one byte makes each count wait for
 * the last. */
static void count_stretch(Rans *rans, const uint8_t *bytes, size_t size, size_t stride) {
    size_t width = (size_t)rans->alphabet.width, part = (size - 1) / RANS_STATES;
    for (size_t i = 1; i <= part; i++)
#pragma GCC unroll 4
        for (size_t place = 0; place < RANS_STATES; place++)
            rans->counts[place * stride + bytes[place * part + i - 1] * width + bytes[place * part + i]]++;
    for (size_t i = RANS_STATES * part + 1; i < size; i++)
        rans->counts[bytes[i - 1] * width + bytes[i]]++;
}

static uint32_t *row_of_counts(Rans *rans, int table, int context) {
    return &rans->counts[table * TABLE_STRIDE + context * rans->alphabet.width];
}

static void clear_counts(Rans *rans, int tables) {
    const Alphabet *alphabet = &rans->alphabet;
    size_t row_bytes = (size_t)alphabet->width * sizeof *rans->counts;
    memset(rans->counts, 0, row_bytes);
    for (int table = 0; table < tables; table++)
        for (int i = 0; i < alphabet->count; i++)
            memset(row_of_counts(rans, table, alphabet->symbols[i]), 0, row_bytes);
}

/* Adds the tables up in the first, and raises each pair's count to `least`. */
static void join_counts(Rans *rans, int tables, uint32_t least) {
    const Alphabet *alphabet = &rans->alphabet;
    for (int i = 0; i < alphabet->count; i++)
        for (int j = 0; j < alphabet->count; j++) {
            uint32_t *count = row_of_counts(rans, 0, alphabet->symbols[i]) + alphabet->symbols[j];
            for (int table = 1; table < tables; table++)
                *count += count[table * TABLE_STRIDE];
            *count = *count < least ? least : *count;
        }
}

/* Several tables pay only for few symbols. Any pair may lie outside a sample. */
static void count_pairs(Rans *rans, const uint8_t *bytes, size_t size) {
    const Alphabet *alphabet = &rans->alphabet;
    int tables = (size_t)alphabet->count * (size_t)alphabet->width < size ? RANS_STATES : 1;
    size_t stride = tables > 1 ? TABLE_STRIDE : 0;
    bool is_sampled = size >= 2 * SAMPLE_BYTES && alphabet->count <= MAX_SAMPLED_SYMBOLS;
    clear_counts(rans, tables);
    for (size_t state = 0; state < RANS_STATES; state++) /* in order 1, each starts on a quarter with a context of 0 */
        rans->counts[bytes[state * (size / RANS_STATES)]]++;
    if (!is_sampled)
        count_stretch(rans, bytes, size, stride);
    for (size_t at = 0; is_sampled && at + SAMPLE_RUN <= size; at += size / SAMPLE_BYTES * SAMPLE_RUN)
        count_stretch(rans, bytes + at, SAMPLE_RUN, stride);
    if (tables > 1 || is_sampled)
        join_counts(rans, tables, is_sampled);
}

/* In parts of a bit, to within a hundredth. It uses no floats, so every machine chooses the same order. */
static uint64_t logarithm(uint64_t value) {
    int whole = highest_bit(value);
    uint64_t fraction = (value << COST_FRACTION_BITS >> whole) - (1 << COST_FRACTION_BITS);
    return ((uint64_t)whole << COST_FRACTION_BITS) + fraction + (fraction * (256 - fraction) * 89 >> 16);
}

/* Of a row's symbols and of its table, in parts of a bit. */
static uint64_t row_cost(const Alphabet *alphabet, const uint32_t *counts) {
    const uint64_t entry_cost = 18 << COST_FRACTION_BITS;
    uint64_t total = 0, saved = 0, table = 0;
    for (int i = 0; i < alphabet->count; i++) {
        uint32_t count = counts[alphabet->symbols[i]];
        if (count) {
            total += count;
            saved += count * logarithm(count);
            table += entry_cost;
        }
    }
    return total ? total * logarithm(total) - saved + table + entry_cost : 0;
}

/* Leaves the counts of that order. */
static int choose_order(Rans *rans, const uint8_t *bytes, size_t size) {
    const Alphabet *alphabet = &rans->alphabet;
    if (size < RANS_STATES ||
        size < (size_t)alphabet->count * (size_t)alphabet->count) { /* too few for order 1's tables */
        memset(rans->counts, 0, SYMBOLS * sizeof *rans->counts);
        for (size_t at = 0; at < size; at++)
            rans->counts[bytes[at]]++;
        return 0;
    }
    count_pairs(rans, bytes, size);
    uint32_t totals[SYMBOLS] = {0};
    uint64_t cost = 0;
    for (int i = alphabet->symbols[0] ? -1 : 0; i < alphabet->count; i++) {
        const uint32_t *row = rans->counts + (i < 0 ? 0 : alphabet->symbols[i] * alphabet->width);
        cost += row_cost(alphabet, row);
        for (int symbol = 0; symbol < alphabet->width; symbol++)
            totals[symbol] += row[symbol];
    }
    if (cost < row_cost(alphabet, totals))
        return 1;
    memcpy(rans->counts, totals, sizeof totals);
    return 0;
}

/* A rare symbol gets 1, and the others share the rest. False for a row without counts. */
static bool scale_row(const Alphabet *alphabet, const uint32_t *counts, uint16_t *frequencies) {
    uint64_t total = 0, rare_total = 0, shared = TOTAL_FREQUENCY;
    for (int i = 0; i < alphabet->count; i++)
        total += counts[alphabet->symbols[i]];
    uint64_t most_rare = 3 * total / (2 * TOTAL_FREQUENCY), sum = 0, given = 0;
    for (int i = 0; i < alphabet->count; i++) {
        uint32_t count = counts[alphabet->symbols[i]];
        rare_total += count <= most_rare ? count : 0;
        shared -= count > 0 && count <= most_rare;
    }
    if (total == rare_total)
        return false;
    memset(frequencies, 0, (size_t)alphabet->width * sizeof *frequencies);
    for (int i = 0; i < alphabet->count; i++) {
        int symbol = alphabet->symbols[i];
        if (counts[symbol] <= most_rare) {
            frequencies[symbol] = counts[symbol] > 0;
            continue;
        }
        sum += counts[symbol];
        frequencies[symbol] = (uint16_t)(sum * shared / (total - rare_total) - given);
        given += frequencies[symbol];
    }
    return true;
}

/* Tables list the symbols that have a value. The second of a run is followed by the number of further ones, and those
 * are left out. */
static char *put_symbol(char *out, const uint16_t *values, int width, int symbol) {
    bool follows_one = symbol >= 1 && values[symbol - 1];
    if (follows_one && symbol >= 2 && values[symbol - 2])
        return out;
    *out++ = (char)symbol;
    if (follows_one) {
        int end = symbol + 1;
        while (end < width && values[end])
            end++;
        *out++ = (char)(end - symbol - 1);
    }
    return out;
}

/* Also makes the row's codes. */
static char *put_row(char *out, Rans *rans, int context) {
    const Alphabet *alphabet = &rans->alphabet;
    const uint16_t *frequencies = rans->frequencies + context * alphabet->width;
    uint16_t start = 0;
    for (int i = 0; i < alphabet->count; i++) {
        int symbol = alphabet->symbols[i];
        uint32_t frequency = frequencies[symbol];
        if (!frequency)
            continue;
        out = put_itf8(put_symbol(out, frequencies, alphabet->width, symbol), (int32_t)frequency);
        rans->codes[context * alphabet->width + symbol] = rans_code(frequency, start);
        start = (uint16_t)(start + frequency);
    }
    *out = 0;
    return out + 1;
}

static char *put_tables(char *out, Rans *rans, int order) {
    const Alphabet *alphabet = &rans->alphabet;
    int width = alphabet->width;
    uint16_t is_context[SYMBOLS] = {scale_row(alphabet, rans->counts, rans->frequencies)};
    if (order == 0)
        return put_row(out, rans, 0);
    for (int i = 0; i < alphabet->count; i++) {
        int row = alphabet->symbols[i] * width;
        is_context[alphabet->symbols[i]] = scale_row(alphabet, rans->counts + row, rans->frequencies + row);
    }
    for (int context = 0; context < width; context++)
        if (is_context[context])
            out = put_row(put_symbol(out, is_context, width, context), rans, context);
    *out = 0;
    return out + 1;
}

bool rans_plan(Rans *rans, const char *text, size_t size, Buffer *out, Error *error) {
    out->size = 0;
    if (!buffer_reserve(out, OPENING_BYTES + MAX_TABLE_BYTES, error))
        return false;
    find_alphabet(&rans->alphabet, (const uint8_t *)text, size);
    rans->order = choose_order(rans, (const uint8_t *)text, size);
    out->data[0] = (char)rans->order;
    memcpy(out->data + OPENING_BYTES - sizeof(uint32_t), &(uint32_t){(uint32_t)size}, sizeof(uint32_t));
    out->size = rans->table_bytes = (size_t)(put_tables(out->data + OPENING_BYTES, rans, rans->order) - out->data);
    return true;
}

void rans_state_size(char *stream, size_t size) {
    memcpy(stream + 1, &(uint32_t){(uint32_t)(size - OPENING_BYTES)}, sizeof(uint32_t));
}

static int table_rows(const Rans *rans) {
    return rans->order ? rans->alphabet.count + 1 : 1;
}

size_t rans_table_size(const Rans *rans) {
    return sizeof(RansTable) + (size_t)(table_rows(rans) * rans->alphabet.count) * sizeof(RansCode);
}

void rans_list_codes(const Rans *rans, RansTable *table) {
    const Alphabet *alphabet = &rans->alphabet;
    table->order = (uint32_t)rans->order;
    table->width = (uint32_t)alphabet->count;
    for (int rank = 0; rank < alphabet->count; rank++)
        table->ranks[alphabet->symbols[rank]] = (uint8_t)rank;
    RansCode *next = table->codes;
    for (int row = 0; row < table_rows(rans); row++) {
        int first = row ? alphabet->symbols[row - 1] * alphabet->width : 0;
        for (int rank = 0; rank < alphabet->count; rank++)
            *next++ = rans->codes[first + alphabet->symbols[rank]];
    }
}

bool rans_encode(Rans *rans, const char *text, size_t size, Buffer *out, Error *error) {
    size_t bound = size / 8 * (RANS_RANGE_BITS + 1) + 64;
    if (!rans_plan(rans, text, size, out, error) || !buffer_reserve(out, bound, error))
        return false;
    uint8_t *next = (uint8_t *)out->data + out->size, *end = next + bound;
    const uint8_t *start = rans_code_bytes(&rans->shuffles, rans->codes, rans->order ? rans->alphabet.width : 0,
                                           (const uint8_t *)text, size, end);
    memmove(next, start, (size_t)(end - start));
    out->size += (size_t)(end - start);
    rans_state_size(out->data, out->size);
    return true;
}

size_t rans_table_bytes(const Rans *rans) {
    return rans->table_bytes;
}

size_t rans_bits(const Rans *rans, const char *text, size_t count) {
    const uint8_t *bytes = (const uint8_t *)text;
    int width = rans->order ? rans->alphabet.width : 0;
    uint64_t saved = 0;
    for (const uint8_t *at = bytes; at < bytes + count; at++)
        saved += logarithm(rans->frequencies[at[-1] * width + *at] | 1);
    return count * RANS_RANGE_BITS - (saved >> COST_FRACTION_BITS);
}
