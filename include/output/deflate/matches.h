/* For each position of a block, earlier text like its own. Positions are hashed a round of neighbours at a time. */
#pragma once
#include "output/deflate/threads.h"

enum {
    HASH_BITS = 12, /* remembers a few dozen records, which is where nearly all of BAM's matches are */
    TAG_BITS = 15,  /* more of the hash, which saves comparing text that only shares a slot */
    LONG_KEY = 10,  /* bytes, for names, bases and binned qualities; the short key, for tags and fields, is a word */
    MAX_DISTANCE = 1 << 15,
    GOOD_LENGTH = 32,      /* when the short key's match is this long, the long key's is hardly ever better */
    MAX_FOUND_LENGTH = 64, /* the parse makes longer matches, by growing these backwards */
};

/* By short and by long key: a position, above its tag. Its place in the round is inverted, so that the highest entry
 * is the first of the latest round, which the rest of that round can use too. */
typedef struct {
    int entries[2][1 << HASH_BITS];
} HashTables;

/* A thread's position in the round. */
typedef struct {
    uint32_t hashes[2];
    int before[2];   /* the entries as earlier rounds left them */
    bool repeats[2]; /* the key is the same as a byte earlier */
} Lookup;

/* A match's length is above its distance less one, and then comes the position's own byte. Without a match, the length
 * is 0. */
typedef uint32_t Match;

HOST_DEVICE Match make_match(int length, int distance, uint32_t byte) {
    return (uint32_t)length << 23 | (uint32_t)(distance - 1) << 8 | byte;
}

HOST_DEVICE int match_length(Match match) {
    return (int)(match >> 23);
}

HOST_DEVICE int match_distance(Match match) {
    return (int)(match >> 8 & (MAX_DISTANCE - 1)) + 1;
}

HOST_DEVICE void clear_tables(HashTables *tables, int thread) {
    for (int i = thread; i < 1 << HASH_BITS; i += DEFLATE_THREADS)
        tables->entries[0][i] = tables->entries[1][i] = 0;
}

HOST_DEVICE int *hash_slot(HashTables *tables, const Lookup *lookup, int table) {
    return &tables->entries[table][lookup->hashes[table] >> (32 - HASH_BITS)];
}

HOST_DEVICE int hash_tag(uint32_t hash) {
    return (int)(hash >> (32 - HASH_BITS - TAG_BITS)) & ((1 << TAG_BITS) - 1);
}

HOST_DEVICE void hash_position(DeflateInput input, HashTables *tables, int at, Lookup *lookup) {
    const uint32_t odd = 0x9e3779b1, other_odd = 0x85ebca6b;
    if (at + LONG_KEY > input.size)
        return;
    const uint32_t *words = input.words + (at >> 2), last_bytes = (uint32_t)low_bits(8 * (LONG_KEY - 8));
    uint32_t first = bytes_across(words[0], words[1], at), second = bytes_across(words[1], words[2], at);
    uint32_t third = bytes_across(words[2], words[3], at) & last_bytes;
    uint32_t mixed = first * odd + second * other_odd;
    lookup->hashes[0] = first * odd;
    lookup->hashes[1] = ((mixed ^ mixed >> 15) + third) * odd;
    lookup->repeats[0] = at > 0 && first == byte_at(input, at - 1) * (uint32_t)EVERY_BYTE;
    lookup->repeats[1] = lookup->repeats[0] && second == first && third == (first & last_bytes);
    UNROLLED
    for (int table = 0; table < 2; table++)
        lookup->before[table] = *hash_slot(tables, lookup, table);
}

HOST_DEVICE void record_position(DeflateInput input, HashTables *tables, int at, const Lookup *lookup) {
    UNROLLED
    for (int table = 0; table < 2; table++)
        if (at + LONG_KEY <= input.size && !lookup->repeats[table])
            raise_to(hash_slot(tables, lookup, table),
                     (at ^ (DEFLATE_THREADS - 1)) << TAG_BITS | hash_tag(lookup->hashes[table]));
}

/* 0 when the entry is of no use. */
HOST_DEVICE uint32_t distance_to_entry(int entry, uint32_t hash, int at) {
    int distance = at - (entry >> TAG_BITS ^ (DEFLATE_THREADS - 1));
    bool is_alike = (entry & ((1 << TAG_BITS) - 1)) == hash_tag(hash);
    return is_alike && distance > 0 && distance <= MAX_DISTANCE ? (uint32_t)distance : 0;
}

/* Leaves the long key's distance above the short key's, for compare_candidates. */
HOST_DEVICE void note_candidates(DeflateInput input, HashTables *tables, int at, const Lookup *lookup, Match *matches) {
    uint32_t distances[2] = {0, 0};
    if (at + LONG_KEY <= input.size) {
        UNROLLED
        for (int table = 0; table < 2; table++) {
            uint32_t near = distance_to_entry(*hash_slot(tables, lookup, table), lookup->hashes[table], at);
            distances[table] = near ? near : distance_to_entry(lookup->before[table], lookup->hashes[table], at);
        }
        distances[0] = lookup->repeats[0] ? 1 : distances[0];
    }
    if (at < input.size)
        matches[at] = distances[1] << 16 | distances[0];
}

HOST_DEVICE int common_length(DeflateInput input, int at, int distance) {
    const int from = at - distance;
    const uint32_t *own = input.words + (at >> 2), *other = input.words + (from >> 2);
    uint32_t first = 0, second = 0;
    int word = 0;
    UNROLLED
    for (; word < MAX_FOUND_LENGTH / 4; word += 2) {
        first = bytes_across(own[word], own[word + 1], at) ^ bytes_across(other[word], other[word + 1], from);
        second = bytes_across(own[word + 1], own[word + 2], at) ^ bytes_across(other[word + 1], other[word + 2], from);
        if (first | second)
            break;
    }
    uint32_t differs = first ? first : second;
    int more = differs ? (first ? 0 : 4) + (highest_bit32(differs & -differs) >> 3) : 0;
    return min_int(4 * word + more, input.size - at);
}

/* Keeps the longer, where four doublings of the distance count as a byte. */
HOST_DEVICE Match better_candidate(DeflateInput input, int at, uint32_t candidates) {
    int near = (int)(candidates & 0xffff), far = (int)(candidates >> 16);
    int near_length = near ? common_length(input, at, near) : 0;
    int far_length = far && far != near && near_length < GOOD_LENGTH ? common_length(input, at, far) : 0;
    bool is_far = far_length > near_length &&
                  4 * (far_length - near_length) > highest_bit32((uint32_t)far) - highest_bit32((uint32_t)near | 1);
    return make_match(is_far ? far_length : near_length, max_int(1, is_far ? far : near), byte_at(input, at));
}

HOST_DEVICE void compare_candidates(DeflateInput input, Match *matches, int thread) {
    uint32_t next = thread < input.size ? matches[thread] : 0;
    for (int at = thread; at < input.size; at += DEFLATE_THREADS) {
        uint32_t candidates = next;
        next = at + DEFLATE_THREADS < input.size ? matches[at + DEFLATE_THREADS] : 0;
        matches[at] = better_candidate(input, at, candidates);
    }
}

/* Fills `matches` for each position. */
HOST_DEVICE void find_matches(DeflateInput input, HashTables *tables, Match *matches) {
    Lookup lookups[OWN_COPIES];
    ALL_THREADS(clear_tables(tables, thread));
    ALL_THREADS(hash_position(input, tables, thread, &lookups[OWN]));
    for (int round = 0; round < input.size; round += DEFLATE_THREADS) {
        ALL_THREADS(record_position(input, tables, round + thread, &lookups[OWN]));
        ALL_THREADS((note_candidates(input, tables, round + thread, &lookups[OWN], matches),
                     hash_position(input, tables, round + DEFLATE_THREADS + thread, &lookups[OWN])));
    }
    ALL_THREADS(compare_candidates(input, matches, thread));
}
