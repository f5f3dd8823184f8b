/* Writes bytes where they fit, and counts them either way. So the code that writes a record also measures it.
 *
 * On a GPU, every member of a team makes each call, and writes its share of the bytes. The host works in whole words
 * and vectors, and may scribble on WRITER_SLACK bytes past what it has written. */
#pragma once
#include <assert.h>
#include <string.h>

#include "batch/cigar.h"
#include "device/team.h"

static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "words are stored as BAM and as text want them");

enum { WRITER_SLACK = 32 };

/* Zeroed, it only counts. */
typedef struct {
    char *bytes;
    size_t room, size; /* a size above the room means that something was left out */
    bool binary;       /* records are BAM's, and not SAM's */
} Writer;

/* Where the next `count` bytes go, or NULL when they don't fit. */
HOST_DEVICE char *take_room(Writer *out, size_t count) {
    out->size += count;
    return out->bytes && out->size <= out->room ? out->bytes + out->size - count : NULL;
}

HOST_DEVICE void store_word(char *to, uint64_t word, int count) {
#ifdef __CUDA_ARCH__
    for (int i = team_member(); i < count; i += TEAM_SIZE)
        to[i] = (char)(word >> 8 * i);
#else
    (void)count;
    memcpy(to, &word, sizeof word);
#endif
}

/* The word's lowest `count` bytes. */
HOST_DEVICE void emit_word(Writer *out, uint64_t word, int count) {
    char *to = take_room(out, (size_t)count);
    if (to)
        store_word(to, word, count);
}

HOST_DEVICE void emit_char(Writer *out, char character) {
    emit_word(out, (uint8_t)character, 1);
}

HOST_DEVICE void emit_bytes(Writer *out, const char *bytes, size_t count) {
    char *to = take_room(out, count);
#ifdef __CUDA_ARCH__
    for (int i = team_member(); to && i < (int)count; i += TEAM_SIZE)
        to[i] = bytes[i];
#else
    if (to)
        memcpy(to, bytes, count);
#endif
}

/* Of a short text that ends in a NUL. */
HOST_DEVICE void emit_text(Writer *out, const char *text) {
    for (; *text; text++)
        emit_char(out, *text);
}

/* The eight decimal digits of a number below 10^8, one a byte, in reading order. Each step halves all SIMD lanes at
 * once, dividing by 100 and by 10 through multiplication. */
HOST_DEVICE uint64_t eight_digits(uint32_t number) {
    uint64_t fours = number / 10000 | (uint64_t)(number % 10000) << 32;
    uint64_t hundreds = fours * 10486 >> 20 & 0x7f0000007f;
    uint64_t twos = (fours - 100 * hundreds) << 16 | hundreds;
    uint64_t tens = twos * 103 >> 10 & 0x000f000f000f000f;
    return (twos - 10 * tens) << 8 | tens;
}

enum { SMALL_NUMBERS = 1000 };

/* A small number's text, and in the highest byte its length. Like emit_large_number, this has no branch on the number
 * of digits, which can't be predicted. */
HOST_DEVICE uint32_t small_number_text(uint32_t number) {
    uint32_t hundreds = number * 41 >> 12, tens = number * 205 >> 11;
    uint32_t digits = hundreds | (tens - 10 * hundreds) << 8 | (number - 10 * tens) << 16;
    int zeros = lowest_bit(digits | 1 << 16) / 8;
    return (digits + ((uint32_t)('0' * EVERY_BYTE) >> 8)) >> 8 * zeros | (uint32_t)(3 - zeros) << 24;
}

extern uint32_t small_number_texts[SMALL_NUMBERS]; /* the host looks them up */

HOST_DEVICE void emit_small_number(Writer *out, uint32_t number) {
    uint32_t text = ON_HOST_OR(small_number_texts[number], small_number_text(number));
    emit_word(out, text, (int)(text >> 24));
}

HOST_DEVICE void emit_large_number(Writer *out, uint32_t number) {
    const uint32_t nine_digits = 100000000, high = number / nine_digits;
    emit_word(out, (eight_digits(high) + '0' * EVERY_BYTE) >> (high < 10 ? 56 : 48), (high > 0) + (high >= 10));
    uint64_t digits = eight_digits(number % nine_digits);
    int zeros = lowest_bit(digits | UINT64_C(1) << 56 | (high != 0)) / 8;
    emit_word(out, (digits + '0' * EVERY_BYTE) >> 8 * zeros, 8 - zeros);
}

HOST_DEVICE void emit_unsigned(Writer *out, uint32_t number) {
    if (number < SMALL_NUMBERS)
        emit_small_number(out, number);
    else
        emit_large_number(out, number);
}

HOST_DEVICE void emit_signed(Writer *out, int32_t number) {
    emit_word(out, '-', number < 0);
    emit_unsigned(out, number < 0 ? 0 - (uint32_t)number : (uint32_t)number);
}

HOST_DEVICE void emit_cigar(Writer *out, const uint32_t *cigar, int length, bool hard_clips) {
    for (int i = 0; i < length; i++) {
        int kind = cigar_kind(cigar[i]);
        emit_unsigned(out, (uint32_t)cigar_count(cigar[i]));
        emit_char(out, "MIDNSHP=X"[hard_clips && kind == CIGAR_SOFT_CLIP ? (int)CIGAR_HARD_CLIP : kind]);
    }
}
