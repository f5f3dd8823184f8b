/* The yield's vector loops, against one base at a time. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>
#include <stdlib.h>

#include "statistics/qc/read_sums.h"
#include "support/avx2.h"
#include "support/limits.h"
#include "support/portable.h"

/* The arrays have no slack, for the sanitizer to see. */
static void check_length(int length) {
    uint8_t *bytes = calloc((size_t)length, 1), offset = length % 2 ? 33 : 0;
    uint16_t *sums = malloc((size_t)length * sizeof *sums);
    if (!bytes || !sums)
        abort();
    uint32_t gc = 0, q20 = 0, q30 = 0;
    for (int i = 0; i < length; i++) {
        int quality = (int)(mix64((uint64_t)length << 32 | (uint64_t)i) % 94);
        bytes[i] = (uint8_t)(quality + offset);
        sums[i] = (uint16_t)i;
        gc += (bytes[i] % 16 == 2) + (bytes[i] % 16 == 4) + (bytes[i] / 16 == 2) + (bytes[i] / 16 == 4);
        q20 += quality >= 20;
        q30 += quality >= 30;
    }
    GoodBases good = sum_qualities(bytes, length, offset, sums);
    assert_int_equal(count_gc_codes(bytes, (uint32_t)length), gc);
    assert_int_equal(good.q20, q20);
    assert_int_equal(good.q30, q30);
    for (int i = 0; i < length; i++)
        assert_int_equal(sums[i], i + bytes[i] - offset);
    free(bytes);
    free(sums);
}

static void sums_are_right_at_every_length(void **unused) {
    (void)unused;
    bool has_avx2 = use_avx2;
    for (int length = 1; length <= MAX_READ_LENGTH; length++) {
        use_avx2 = false;
        check_length(length);
        use_avx2 = has_avx2;
        check_length(length);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(sums_are_right_at_every_length)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
