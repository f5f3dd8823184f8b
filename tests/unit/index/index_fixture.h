/* What the index's tests share: a scratch folder, made-up genomes, and building from a string. */
#pragma once
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>
#include <ftw.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "index/build.h"
#include "support/buffer.h"

#define assert_ok(call, error)                                                                                         \
    do {                                                                                                               \
        if (!(call))                                                                                                   \
            fail_msg("%s", (error).message);                                                                           \
    } while (0)

/* A cmocka setup: the test runs in an empty folder. */
static inline int enter_scratch_folder(void **state) {
    const char *parent = getenv("TMPDIR");
    char *path = NULL;
    if (asprintf(&path, "%s/index-test-XXXXXX", parent ? parent : "/tmp") < 0)
        return -1;
    *state = path;
    return mkdtemp(path) ? chdir(path) : -1;
}

static inline int remove_entry(const char *path, const struct stat *status, int kind, struct FTW *place) {
    (void)status, (void)kind, (void)place;
    return remove(path);
}

static inline int remove_scratch_folder(void **state) {
    int result = chdir("/") || nftw(*state, remove_entry, 8, FTW_DEPTH | FTW_PHYS);
    free(*state);
    return result;
}

#define cmocka_unit_test_in_folder(test)                                                                               \
    cmocka_unit_test_setup_teardown(test, enter_scratch_folder, remove_scratch_folder)

static inline FILE *open_file(const char *path, const char *mode) {
    FILE *file = fopen(path, mode);
    if (!file) {
        perror(path);
        abort();
    }
    return file;
}

static inline void write_file(const char *path, const void *bytes, size_t count) {
    FILE *file = open_file(path, "wb");
    assert_int_equal(fwrite(bytes, 1, count, file), count);
    assert_int_equal(fclose(file), 0);
}

static inline void write_text(const char *path, const char *text) {
    write_file(path, text, strlen(text));
}

/* The caller frees the result. */
static inline Buffer read_file(const char *path) {
    Buffer bytes = {0};
    Error error;
    FILE *file = open_file(path, "rb");
    while (!feof(file) && !ferror(file)) {
        assert_ok(buffer_reserve(&bytes, 1 << 16, &error), error);
        bytes.size += fread(bytes.data + bytes.size, 1, 1 << 16, file);
    }
    assert_int_equal(fclose(file), 0);
    return bytes;
}

static inline bool same_files(const char *first_path, const char *second_path) {
    Buffer first = read_file(first_path), second = read_file(second_path);
    bool same = first.size == second.size && memcmp(first.data, second.data, first.size) == 0;
    buffer_free(&first);
    buffer_free(&second);
    return same;
}

static inline void assert_mentions(const Error *error, const char *words) {
    if (!strstr(error->message, words))
        fail_msg("\"%s\" is not in: %s", words, error->message);
}

static inline IndexBuildOptions cpu_build(const char *index_path, int threads) {
    return (IndexBuildOptions){.fasta_path = "ref.fa", .index_path = index_path, .threads = threads, .card = -1};
}

/* The caller frees the result. */
static inline Index *load_index(const char *path) {
    Error error;
    Index *index = index_open(path, 2, &error);
    assert_ok(index && index_load_fm(index, 2, &error), error);
    return index;
}

/* Indexes ref.fa on the CPU. The caller frees the result. */
static inline Index *build_and_load(void) {
    Error error;
    IndexBuildOptions options = cpu_build(NULL, 2);
    assert_ok(index_build(&options, &error), error);
    return load_index("ref.fa.alx");
}

static inline size_t random_below(uint64_t *seed, size_t bound) {
    *seed += 0x9e3779b97f4a7c15;
    return mix64(*seed) % bound;
}

typedef enum { RANDOM, ONE_LETTER, TANDEM, COPY, NOISY_COPY, REVERSE_COPY, GAP, STRETCH_KINDS } StretchKind;

/* Writes `letters[at, end)`, from the letters before them where the kind asks for that. */
static inline void fill_stretch(char *letters, size_t at, size_t end, StretchKind kind, uint64_t *seed) {
    size_t longest_period = random_below(seed, 2) ? 8 : 2100;
    size_t back = kind == ONE_LETTER ? 1 : 1 + random_below(seed, kind == TANDEM ? longest_period : at + 1);
    for (size_t i = at; i < end; i++) {
        size_t done = i - at;
        bool copies = kind == ONE_LETTER || kind == TANDEM ? done >= back : i >= back;
        if (kind == GAP)
            letters[i] = 'N';
        else if (kind == REVERSE_COPY && done < at)
            letters[i] = "TGCAN"[strcspn("ACGTN", (char[]){letters[at - 1 - done], '\0'})];
        else if (kind == RANDOM || !copies || (kind == NOISY_COPY && random_below(seed, 300) == 0))
            letters[i] = "ACGT"[random_below(seed, 4)];
        else
            letters[i] = letters[i - back];
    }
}

/* Writes ref.fa: one contig, made of stretches of every kind, each up to `longest` bases. */
static inline void write_repetitive_genome(uint64_t seed, size_t length, size_t longest) {
    char *text = malloc(length + 3);
    assert_non_null(text);
    text[0] = '>', text[1] = 'c', text[2] = '\n';
    for (size_t at = 0, end = 0; at < length; at = end) {
        end = at + 1 + random_below(&seed, longest);
        end = end < length ? end : length;
        fill_stretch(text + 3, at, end, (StretchKind)random_below(&seed, STRETCH_KINDS), &seed);
    }
    write_file("ref.fa", text, length + 3);
    free(text);
}
