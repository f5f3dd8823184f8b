/* Appending to memory that has already been reserved. Each routine returns the new end. */
#pragma once
#include <stdint.h>
#include <string.h>

#include "batch/cigar.h"

_Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "words are stored as BAM and as text want them");

/* The routines work in whole words, and may scribble on this many bytes past the end that they return. */
enum { PUT_SLACK = 32 };

static inline char *put_bytes(char *out, const void *bytes, size_t count) {
    memcpy(out, bytes, count);
    return out + count;
}

/* Has no branch on a short length. Reads up to PUT_SLACK bytes past the input. */
static inline char *put_short_bytes(char *out, const char *bytes, size_t count) {
    return count <= PUT_SLACK ? put_bytes(out, bytes, PUT_SLACK) - PUT_SLACK + count : put_bytes(out, bytes, count);
}

#define PUT_LITERAL(out, text) put_bytes(out, text, sizeof(text) - 1)

static inline char *put_char(char *out, char character) {
    *out = character;
    return out + 1;
}

/* The eight decimal digits of a number below 10^8, one a byte, in reading order. Each step halves all SIMD lanes at
 * once, dividing by 100 and by 10 through multiplication. */
static inline uint64_t eight_digits(uint32_t number) {
    uint64_t fours = number / 10000 | (uint64_t)(number % 10000) << 32;
    uint64_t hundreds = fours * 10486 >> 20 & 0x7f0000007f;
    uint64_t twos = (fours - 100 * hundreds) << 16 | hundreds;
    uint64_t tens = twos * 103 >> 10 & 0x000f000f000f000f;
    return (twos - 10 * tens) << 8 | tens;
}

/* Of a number below 1,000. Like the next, it has no branch on the number of digits, which can't be predicted. */
static inline char *put_small_number(char *out, uint32_t number) {
    uint32_t hundreds = number * 41 >> 12, tens = number * 205 >> 11;
    uint32_t digits = hundreds | (tens - 10 * hundreds) << 8 | (number - 10 * tens) << 16;
    int zeros = lowest_bit(digits | 1 << 16) / 8;
    digits = (digits + (uint32_t)('0' * EVERY_BYTE)) >> 8 * zeros;
    return put_bytes(out, &digits, sizeof digits) - 1 - zeros;
}

static inline char *put_large_number(char *out, uint32_t number) {
    const uint32_t nine_digits = 100000000, high = number / nine_digits;
    out = put_small_number(out, high) - (high == 0);
    uint64_t digits = eight_digits(number % nine_digits);
    int zeros = lowest_bit(digits | UINT64_C(1) << 56 | (high != 0)) / 8;
    digits = (digits + '0' * EVERY_BYTE) >> 8 * zeros;
    return put_bytes(out, &digits, sizeof digits) - zeros;
}

/* Most fields are nearly always small, or nearly always large, so each caller has a branch of its own. */
static inline __attribute__((always_inline)) char *put_unsigned(char *out, uint32_t number) {
    return number < 1000 ? put_small_number(out, number) : put_large_number(out, number);
}

static inline __attribute__((always_inline)) char *put_signed(char *out, int32_t number) {
    *out = '-';
    return put_unsigned(out + (number < 0), number < 0 ? 0 - (uint32_t)number : (uint32_t)number);
}

enum { CIGAR_OPERATION_TEXT = 10 }; /* the most characters of one operation */

static inline char *put_cigar(char *out, const uint32_t *cigar, int length, bool hard_clips) {
    const char *letters = hard_clips ? "MIDNHHP=X" : "MIDNSHP=X";
    for (int i = 0; i < length; i++)
        out = put_char(put_unsigned(out, (uint32_t)cigar_count(cigar[i])), letters[cigar_kind(cigar[i])]);
    return out;
}
