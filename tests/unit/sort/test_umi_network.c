/* Joining UMIs, against a comparison of each with every other. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "sort/umi_network.h"

enum { MAX_UMIS = 250 };

static uint64_t next_random(uint64_t *state) {
    return mix64(++*state);
}

static bool are_near(const UmiText *first, const UmiText *second, int distance) {
    for (size_t i = 0; i < first->length; i++) {
        if ((first->letters[i] == '-') != (second->letters[i] == '-'))
            return false;
        distance -= first->letters[i] != second->letters[i];
    }
    return first->length == second->length && distance >= 0;
}

/* Each is an earlier one with a few changes, so there are chains and near misses. */
static uint32_t make_umis(uint64_t *state, UmiText *texts, UmiNode *nodes) {
    uint32_t count = 1, tries = next_random(state) % MAX_UMIS;
    texts[0] = (UmiText){.length = 2 + next_random(state) % (MAX_UMI_LENGTH - 1)};
    memset(texts[0].letters, 'A', texts[0].length);
    while (tries-- > 0) {
        UmiText text = texts[next_random(state) % count];
        for (uint64_t changes = 1 + next_random(state) % 4; changes > 0; changes--)
            text.letters[next_random(state) % text.length] = "ACGTACGTACGTACGTACGTNN-"[next_random(state) % 23];
        if (next_random(state) % 20 == 0 && text.length > 1)
            text.letters[--text.length] = 0;
        bool is_new = true;
        for (uint32_t i = 0; i < count; i++)
            is_new &= strcmp(texts[i].letters, text.letters) != 0;
        texts[count] = text;
        count += is_new;
    }
    for (uint32_t i = 0; i < count; i++)
        nodes[i] = (UmiNode){umi_code(&texts[i], 0), 1 + (next_random(state) % 32 >> next_random(state) % 8), i, 0};
    return count;
}

/* `roots` count from 1. */
static void spread(const UmiOptions *options, const UmiText *texts, const UmiNode *nodes, uint32_t count, uint32_t from,
                   uint32_t *roots) {
    for (uint32_t to = 0; to < count; to++)
        if (!roots[to] && (options->method == UMI_CLUSTER || nodes[from].count >= 2 * nodes[to].count - 1) &&
            are_near(&texts[nodes[from].label], &texts[nodes[to].label], options->distance)) {
            roots[to] = roots[from];
            spread(options, texts, nodes, count, to, roots);
        }
}

static void molecules_are_those_of_the_plain_search(void **unused) {
    (void)unused;
    UmiNetwork network = {0};
    for (uint64_t seed = 0; seed < 300; seed++) {
        UmiText texts[MAX_UMIS + 1];
        UmiNode nodes[MAX_UMIS];
        uint64_t state = seed << 32;
        uint32_t count = make_umis(&state, texts, nodes), roots[MAX_UMIS] = {0};
        UmiOptions options = {.distance = (int)(seed % (MAX_UMI_DISTANCE + 1)), .method = (UmiMethod)(seed % 2)};
        Error error;
        assert_true(join_umis(&network, &options, nodes, count, &error));
        for (uint32_t i = 0; i < count; i++) {
            if (!roots[i]) {
                roots[i] = i + 1;
                spread(&options, texts, nodes, count, i, roots);
            }
            if (nodes[i].root != roots[i] - 1 || (i > 0 && nodes[i].count > nodes[i - 1].count))
                fail_msg("seed %" PRIu64, seed);
        }
    }
    buffer_free(&network.links);
}

/* They open with a spacer that all share. */
static void many_umis_take_few_comparisons_each(void **unused) {
    (void)unused;
    enum { COUNT = 30000, SPACER = 8, BASES = 14 };
    UmiNode *nodes = calloc(COUNT, sizeof *nodes);
    for (uint32_t i = 0; i < COUNT; i++) {
        UmiText text = {SPACER + BASES, "ACGTACGT"};
        for (int base = 0; base < BASES; base++) /* an odd factor keeps them all different */
            text.letters[SPACER + base] = "ACGT"[i * 2654435761U >> 2 * base & 3];
        nodes[i] = (UmiNode){umi_code(&text, 0), 1, i, 0};
    }
    for (int distance = 1; distance <= 2; distance++) {
        UmiNetwork network = {0};
        Error error;
        assert_true(join_umis(&network, &(UmiOptions){.distance = distance}, nodes, COUNT, &error));
        assert_in_range(network.comparisons, COUNT, 50 * COUNT);
        buffer_free(&network.links);
    }
    free(nodes);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(molecules_are_those_of_the_plain_search),
        cmocka_unit_test(many_umis_take_few_comparisons_each),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
