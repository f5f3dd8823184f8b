/* The sort and the duplicate marker, against comparisons of every pair with every other. */
#include "sort_fixture.h"

static void result_is_the_same_whatever_the_memory_and_threads(void **state) {
    (void)state;
    static const int places[] = {1, 300, CONTIG_LENGTH - LENGTH};
    enum { PAIRS = 30000 };
    for (size_t i = 0; i < sizeof places / sizeof *places; i++) {
        Pair *pairs = make_pairs(PAIRS, places[i], i << 32);
        Buffer roomy = sort_pairs(pairs, PAIRS, 0, 256 << 20, 1);
        /* Half of these reads' numbers need more than 32 bits. */
        Buffer tight = sort_pairs(pairs, PAIRS, (UINT64_C(1) << 32) - PAIRS, MIN_SORT_MEMORY, MAX_THREADS);
        assert_memory_equal(roomy.data, tight.data, roomy.size);
        buffer_free(&tight);
        tight = sort_pairs(pairs, PAIRS, 0, HALF_ENOUGH, 1);
        assert_memory_equal(roomy.data, tight.data, roomy.size);
        buffer_free(&roomy);
        buffer_free(&tight);
        free(pairs);
    }
}

/* Some are larger than a thread's memory, and than all of it. They lie beside their mapped mates, or last. */
static void unmapped_reads_of_any_length_come_back_whole(void **state) {
    (void)state;
    static const int lengths[] = {1025, 2400, 9700, 65535, 65536, 65537, 200001, 1 << 20, 3000003};
    enum { PAIRS = 2000, COPIES = 3 };
    Pair *pairs = make_pairs(PAIRS, 3, 0), *pair = pairs;
    for (size_t i = 0; i < sizeof lengths / sizeof *lengths; i++)
        for (int copy = 0; copy < COPIES; copy++, pair += 50) {
            pair->mates[copy % 2] = (Mate){.contig = -1, .quality = copy, .extra_length = lengths[i] - LENGTH};
            if (copy == COPIES - 1)
                pair->mates[1] = pair->mates[0];
        }
    Buffer roomy = sort_pairs(pairs, PAIRS, 0, 256 << 20, 1);
    Buffer tight = sort_pairs(pairs, PAIRS, 0, MIN_SORT_MEMORY, MAX_THREADS);
    assert_int_equal(roomy.size, tight.size);
    assert_memory_equal(roomy.data, tight.data, roomy.size);
    buffer_free(&roomy);
    buffer_free(&tight);
    free(pairs);
}

static int five_prime(const Mate *mate) {
    return mate->reverse ? mate->position + LENGTH - 1 : mate->position - mate->clip;
}

static bool same_end(const Mate *a, const Mate *b) {
    return a->contig >= 0 && a->contig == b->contig && a->reverse == b->reverse && five_prime(a) == five_prime(b);
}

static int score(const Pair *pair) {
    int sum = 0;
    for (const Mate *mate = pair->mates; mate < pair->mates + 2; mate++)
        sum += mate->contig >= 0 && mate->quality >= 15 ? mate->quality : 0;
    return sum;
}

static bool is_whole(const Pair *pair) {
    return pair->mates[0].contig >= 0 && pair->mates[1].contig >= 0;
}

static bool competes(const Pair *pair, const Pair *other) {
    const Mate *a = pair->mates, *b = other->mates;
    if ((pair->group == 'a') != (other->group == 'a'))
        return false;
    if (is_whole(pair))
        return (same_end(a, b) && same_end(a + 1, b + 1)) || (same_end(a, b + 1) && same_end(a + 1, b));
    return same_end(a, b) || same_end(a, b + 1) || same_end(a + 1, b) || same_end(a + 1, b + 1);
}

static bool is_marked(const Pair *pair) {
    return pair->mates[0].is_marked || pair->mates[1].is_marked;
}

static void check_marks(const Pair *pairs, int count, const Pair *pair) {
    int kept = 0;
    bool yields = false; /* to a whole pair */
    for (const Pair *other = pairs; other < pairs + count; other++) {
        if (!competes(pair, other))
            continue;
        if (is_whole(other) != is_whole(pair))
            yields = true;
        else if (!is_marked(other) && ++kept)
            assert_true(score(other) >= score(pair));
    }
    assert_int_equal(kept, !yields && competes(pair, pair));
    for (const Mate *mate = pair->mates; mate < pair->mates + 2; mate++)
        assert_int_equal(mate->is_marked, is_marked(pair));
}

static void the_best_of_each_set_is_kept(void **state) {
    (void)state;
    enum { PAIRS = 1500 };
    for (int places = 2; places <= 2000; places *= 10) {
        Pair *pairs = make_pairs(PAIRS, places, (uint64_t)places << 32);
        Buffer sorted = sort_pairs(pairs, PAIRS, 0, 64 << 20, 2);
        for (int i = 0; i < PAIRS; i++)
            check_marks(pairs, PAIRS, &pairs[i]);
        buffer_free(&sorted);
        free(pairs);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(result_is_the_same_whatever_the_memory_and_threads),
        cmocka_unit_test(unmapped_reads_of_any_length_come_back_whole),
        cmocka_unit_test(the_best_of_each_set_is_kept),
    };
    return RUN_ON_EACH_DEVICE(tests);
}
