/* Guessing a record's body, and restoring a packed record on either device. A packed item is, in order:
 *
 *   a PackedOpening
 *   the patches to the baseline's head
 *   the bases at two bits each, unless the reference gives them
 *   the patches to the guess at the body; or a large body as it is
 *
 * Without AVX2 nothing is written past a record, so a card's threads can restore neighbours at once. */
#pragma once
#include "batch/cigar.h"
#include "sort/base_guesses.h"
#include "sort/patches.h"

/* These two return the end of the `count` bytes. */
HOST_DEVICE char *fill_guess(char *out, char letter, size_t count) {
#ifdef WITH_AVX2
    for (size_t at = 0; at < count; at += AVX2_BYTES) {
        store_vector(out + at, _mm256_set1_epi8(letter));
        __asm__ volatile(""); /* or GCC calls memset, which takes longer over so few bytes */
    }
#elif defined(__CUDA_ARCH__)
    char *next = out; /* a card's memset stores one byte at a time */
    for (; next < out + count && (uintptr_t)next % sizeof(uint64_t); next++)
        *next = letter;
    for (; next + sizeof(uint64_t) <= out + count; next += sizeof(uint64_t))
        *(uint64_t *)next = (uint8_t)letter * EVERY_BYTE;
    memset(next, letter, (size_t)(out + count - next));
#else
    memset(out, letter, count);
#endif
    return out + count;
}

HOST_DEVICE char *copy_guess(char *out, const char *bytes, size_t count) {
#ifdef WITH_AVX2
    static_assert(BASELINE_NAME <= 2 * AVX2_BYTES && BASELINE_LAST_TAGS <= 2 * AVX2_BYTES, "two vectors");
    store_vector(out, load_vector(bytes));
    if (count > AVX2_BYTES)
        store_vector(out + AVX2_BYTES, load_vector(bytes + AVX2_BYTES));
#else
    memcpy(out, bytes, count);
#endif
    return out + count;
}

HOST_DEVICE char *guess_name(const Baseline *baseline, size_t size, char *out) {
    size_t known = min_size(size, BASELINE_NAME);
    return fill_guess(copy_guess(out, baseline->name, known), 0, size - known);
}

/* The bytes that the bases take at two bits each. The last one to three bases are left to the patches. */
HOST_DEVICE size_t two_bit_size(const RecordHead *head) {
    return head->clip == UNGUESSED && body_size_of(head) <= MAX_GUESSED_BODY ? head->length / 4 : 0;
}

HOST_DEVICE char *guess_bases(const Reference *reference, const RecordHead *head, const char *two_bits, char *out) {
    size_t size = (head->length + 1) / 2, half = head->length / 4;
    if (head->clip == UNGUESSED) {
        take_two_bits(two_bits, out, half);
        fill_guess(out + 2 * half, 0, size - 2 * half);
    } else {
        int64_t start = reference->contigs[head->contig].start + head->position - head->clip;
        for (size_t at = 0; at < size; at += PACK_SLACK)
            spell_codes(bases_from(reference->words, start + 2 * (int64_t)at), out + at,
                        min_size(size - at, PACK_SLACK));
    }
    if (head->length % 2)
        out[size - 1] = (char)(out[size - 1] & 0xf0);
    return out + size;
}

/* The sections are written in order, as each may scribble on the next. */
HOST_DEVICE void guess_body(const Reference *reference, const Baseline *baseline, const RecordHead *head,
                            const char *two_bits, char *out) {
    char *cigar = guess_name(baseline, head->name_size, out);
    uint32_t all_matched = head->length << CIGAR_SHIFT | CIGAR_MATCH;
    out = fill_guess(cigar, 0, head->cigar_length * sizeof all_matched);
    if (head->cigar_length > 0)
        memcpy(cigar, &all_matched, sizeof all_matched);
    out = guess_bases(reference, head, two_bits, out);
    char *tags = fill_guess(out, (char)head->usual_quality, head->length);
    size_t size = tags_size_of(head), last = min_size(size, BASELINE_LAST_TAGS);
    copy_guess(fill_guess(tags, 0, size - last), baseline->last_tags + BASELINE_LAST_TAGS - last, last);
    if (size >= BASELINE_FIRST_TAGS)
        memcpy(tags, baseline->first_tags, BASELINE_FIRST_TAGS);
}

/* How much of a record is restored. */
typedef enum {
    ITEM_PLACE, /* the core */
    ITEM_NAME,  /* the core and the name */
    ITEM_WHOLE,
} ItemPart;

enum { NAMED_RECORD_BYTES = sizeof(BamCore) + UINT8_MAX + 1 + PACK_SLACK }; /* room for either of the first two */

HOST_DEVICE PackedOpening opening_of(const char *packed) {
    PackedOpening opening;
    memcpy(&opening, packed, sizeof opening);
    return opening;
}

/* Of an item whose record has `record_size` bytes. A large one takes only a few bytes more than its body. */
HOST_DEVICE size_t packed_size(const char *packed, size_t record_size) {
    size_t body = record_size - sizeof(BamCore), stated = opening_of(packed).size;
    return body > MAX_GUESSED_BODY ? body + (uint16_t)(stated - body) : stated;
}

/* Writes the record, and returns its word. `reference` is the one that it was packed with. */
HOST_DEVICE uint64_t unpack_record_part(const Reference *reference, const Baseline *baselines, const char *packed,
                                        ItemPart part, char *record) {
    const Baseline *baseline = &baselines[opening_of(packed).baseline];
    RecordHead head = baseline->head;
    const char *two_bits = take_patches(packed + sizeof(PackedOpening), (char *)&head, sizeof head);
    const char *in = two_bits + two_bit_size(&head);
    BamCore core = core_of_head(&head);
    memcpy(record, &core, sizeof core);
    char *body = record + sizeof core;
    size_t size = body_size_of(&head);
    if (part != ITEM_PLACE && size > MAX_GUESSED_BODY) {
        memcpy(body, in, part == ITEM_NAME ? head.name_size : size);
    } else if (part == ITEM_NAME) {
        guess_name(baseline, head.name_size, body);
        take_chunk(in, body, chunk_size(size), head.name_size);
    } else if (part == ITEM_WHOLE) {
        guess_body(reference, baseline, &head, two_bits, body);
        take_patches(in, body, size);
    }
    return word_of_head(&head);
}
