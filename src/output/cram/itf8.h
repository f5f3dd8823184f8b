/* CRAM's numbers of variable size: as many leading ones as bytes follow, and then the value, highest bits first. */
#pragma once
#include <stdint.h>

enum { MAX_ITF8_BYTES = 5, MAX_LTF8_BYTES = 9 };

/* Each returns the new end. */
static inline char *put_ltf8(char *out, uint64_t value) {
    int more = 0;
    while (more < 8 && value >> 7 * (more + 1))
        more++;
    *out++ = (char)(0xff00 >> more | (more < 8 ? value >> 8 * more : 0));
    while (more-- > 0)
        *out++ = (char)(value >> 8 * more);
    return out;
}

static inline char *put_itf8(char *out, int32_t number) {
    uint32_t value = (uint32_t)number;
    if (value < 1 << 14) { /* with no branch on the size, which can't be predicted for flags */
        int more = value >= 1 << 7;
        out[0] = (char)(value >> 8 | 0x80);
        out[more] = (char)value;
        return out + 1 + more;
    }
    if (value < 1 << 28)
        return put_ltf8(out, value);
    for (int i = 0; i < 4; i++)
        out[i] = (char)(i ? value >> (28 - 8 * i) : 0xf0 | value >> 28);
    out[4] = (char)(value & 0xf);
    return out + MAX_ITF8_BYTES;
}

static inline int itf8_size(char first) {
    int size = 1;
    while (size < MAX_ITF8_BYTES && first & 0x100 >> size)
        size++;
    return size;
}
