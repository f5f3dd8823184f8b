/* Finding a record's tags, against htslib. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>
#include <stdlib.h>

#include "batch/tag_walk.h"
#include "support/portable.h"

enum { MOST_TAGS = 10, LONGEST_VALUE = 24 };

static uint32_t draw(uint64_t *state, uint32_t limit) {
    return (uint32_t)(mix64(++*state) % limit);
}

/* Values are made of the letters of names and types, and so look like tags. */
static char *put_tag(char *out, uint64_t *state) {
    char type = "CCZZZAcsSiIfHB"[draw(state, 14)];
    out = mempcpy(out, (char[]){'R', "GZC"[draw(state, 3)], type}, TAG_OPENING);
    uint32_t size = tag_value_size(type) ? (uint32_t)tag_value_size(type) : draw(state, LONGEST_VALUE);
    if (type == 'B')
        out = mempcpy(mempcpy(out, "C", 1), &size, sizeof size);
    bool is_text = type == 'Z' || type == 'H';
    for (uint32_t i = 0; i < size; i++)
        *out++ = "RGZC\1\x80"[draw(state, 7 - is_text)];
    return mempcpy(out, "", is_text);
}

static void a_tag_is_found_where_htslib_finds_it(void **unused) {
    (void)unused;
    hts_set_log_level(HTS_LOG_OFF);
    for (uint64_t seed = 0; seed < 20000; seed++) {
        uint64_t state = seed << 32;
        char tags[MOST_TAGS * (TAG_OPENING + 5 + LONGEST_VALUE)], *end = tags;
        for (uint32_t count = draw(&state, MOST_TAGS + 1); count > 0; count--)
            end = put_tag(end, &state);
        size_t size = (size_t)(end - tags);
        size -= seed % 4 == 0 ? draw(&state, (uint32_t)size + 1) : 0; /* cut short */
        BamCore core = {.size = (uint32_t)(sizeof core - sizeof core.size + size)};
        char *record = malloc(sizeof core + size);
        if (!record)
            abort();
        memcpy(mempcpy(record, &core, sizeof core), tags, size);
        bam1_t only_tags = {.data = (uint8_t *)record + sizeof core, .l_data = (int)size};
        bool agrees = record_tag(record, "RG") == bam_aux_get(&only_tags, "RG");
        free(record);
        if (!agrees)
            fail_msg("seed %d", (int)seed);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(a_tag_is_found_where_htslib_finds_it)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
