/* Nearly every record is four lines that end in a bare newline, with nothing to convert or refuse. Looking for the
 * first byte that a field can't hold then finds its end and checks it in one pass. */
#include <string.h>

#include "record.h"
#include "support/avx2.h"
#include "support/limits.h"

#ifdef __x86_64__
enum {
    MAX_USUAL_HEADER = 1024,
    /* What looking at a record can reach: each search may pass its limit by a vector. */
    REACH = 2 * (MAX_USUAL_HEADER + MAX_READ_LENGTH + 2 * AVX2_BYTES) + 8,
};

/* Flags the bytes that a field can't hold, in their highest bits. */
typedef __m256i Misfits(__m256i bytes);

AVX2_CODE static inline __m256i outside_header(__m256i bytes) {
    return _mm256_cmpgt_epi8(_mm256_set1_epi8(' '), bytes);
}

/* Adding 1 makes DEL negative. */
AVX2_CODE static inline __m256i outside_qualities(__m256i bytes) {
    return _mm256_cmpgt_epi8(_mm256_set1_epi8('!' + 1), _mm256_add_epi8(bytes, _mm256_set1_epi8(1)));
}

AVX2_CODE static inline __m256i outside_name(__m256i bytes) {
    return _mm256_or_si256(outside_qualities(bytes), _mm256_cmpeq_epi8(bytes, _mm256_set1_epi8('@')));
}

AVX2_CODE static inline __m256i outside_bases(__m256i bytes) {
    static const char by_low_bits[16] = {
        1, ['A' & 15] = 'A', ['C' & 15] = 'C', ['G' & 15] = 'G', ['T' & 15] = 'T', ['N' & 15] = 'N'};
    return ~_mm256_cmpeq_epi8(look_up_nibbles(by_low_bits, bytes), bytes);
}

/* The offset of the first misfit, or one above `limit`. */
AVX2_CODE static inline __attribute__((always_inline)) size_t span(const char *text, size_t limit, Misfits *misfits) {
    for (size_t at = 0; at <= limit; at += AVX2_BYTES) {
        unsigned flags = top_bits(misfits(load_vector(text + at)));
        if (flags)
            return at + (size_t)__builtin_ctz(flags);
    }
    return limit + 1;
}

/* Returns the record's size, or 0 if it isn't usual. */
AVX2_CODE static inline size_t scan_usual(const char *start, Record *record) {
    const char *header = start + 1;
    size_t name_length = span(header, MAX_USUAL_HEADER, outside_name);
    size_t header_length = span(header, MAX_USUAL_HEADER, outside_header);
    if (*start != '@' || name_length == 0 || header_length > MAX_USUAL_HEADER || header[header_length] != '\n' ||
        header[header_length - 1] == ' ' || (name_length < header_length && header[name_length] != ' '))
        return 0;
    const char *bases = header + header_length + 1;
    size_t length = span(bases, MAX_READ_LENGTH, outside_bases);
    const char *plus = bases + length + 1, *qualities = plus + 2;
    if (length == 0 || length > MAX_READ_LENGTH || plus[-1] != '\n' || plus[0] != '+')
        return 0;
    if (plus[1] != '\n') {
        if (memcmp(plus + 1, header, header_length + 1) != 0)
            return 0;
        qualities += header_length;
    }
    if (span(qualities, length, outside_qualities) != length || qualities[length] != '\n')
        return 0;
    *record = (Record){.header_length = (uint16_t)header_length,
                       .bases = (uint16_t)(bases - start),
                       .qualities = (uint32_t)(qualities - start),
                       .length = (uint32_t)length,
                       .checked_name_length = (uint16_t)name_length};
    return (size_t)(qualities + length + 1 - start);
}

AVX2_CODE static size_t scan_with_avx2(Scanner *scanner, Record *records, size_t most) {
    Scanner own = *scanner;
    size_t count = 0;
    for (size_t size;
         count < most && own.end - own.at >= REACH && (size = scan_usual(own.text + own.at, &records[count]));
         count++) {
        records[count].start = own.at;
        records[count].line = own.line;
        own.at += (uint32_t)size;
        own.line += 4;
    }
    *scanner = own;
    return count;
}
#endif

size_t scan_usual_records(Scanner *scanner, Record *records, size_t most) {
    (void)scanner, (void)records, (void)most;
    return AVX2_OR(scan_with_avx2(scanner, records, most), 0);
}
