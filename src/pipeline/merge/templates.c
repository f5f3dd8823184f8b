#include "templates.h"

#include "batch/mate_score.h"
#include "batch/mates.h"

enum { STRETCH_BYTES = 1 << 16 }; /* it stays in the cache from counting to sorting */

typedef enum {
    FRAGMENT_WHOLE,  /* a single read, or a pair whose flags agree on which mates are mapped */
    FRAGMENT_ORPHAN, /* any other paired read */
    FRAGMENT_STRAYS, /* further records of a read whose primary one is missing */
} FragmentKind;

typedef struct {
    const char *end;
    FragmentKind kind;
} Fragment;

/* Past the further records that follow `first`, and are of its read. */
static const char *end_of_read(const char *first, const char *end) {
    const char *record = first + record_size(first);
    while (record < end && !record_is_primary(record) && record_mate_number(record) == record_mate_number(first) &&
           have_one_template(first, record))
        record += record_size(record);
    return record;
}

static bool flags_agree(const char *first, const char *second) {
    int a = record_core(first).flags, b = record_core(second).flags;
    return !(a & BAM_FUNMAP) == !(b & BAM_FMUNMAP) && !(b & BAM_FUNMAP) == !(a & BAM_FMUNMAP);
}

static Fragment find_fragment(const char *first, const char *end) {
    const char *next = end_of_read(first, end);
    if (!record_is_primary(first))
        return (Fragment){next, FRAGMENT_STRAYS};
    if (next < end && record_is_primary(next) && are_mates(first, next) && flags_agree(first, next))
        return (Fragment){end_of_read(next, end), FRAGMENT_WHOLE};
    return (Fragment){next, record_mate_number(first) ? FRAGMENT_ORPHAN : FRAGMENT_WHOLE};
}

/* Replaces `out` with the whole fragments, in which each pair's primary records have the tag ms. */
static bool add_mate_scores(const char *first, const char *end, Buffer *out, Error *error) {
    out->size = 0;
    for (const char *record = first, *read1 = NULL; record < end; record += record_size(record)) {
        if (!buffer_reserve(out, record_size(record) + TAG_OPENING + sizeof(uint32_t) + RECORD_SLACK, error))
            return false;
        char *copy = memcpy(out->data + out->size, record, record_size(record));
        int number = record_is_primary(record) ? record_mate_number(record) : 0;
        const char *mate = number == 2 ? read1 : record + record_size(record);
        while (number == 1 && !record_is_primary(mate))
            mate += record_size(mate);
        read1 = number == 1 ? record : read1;
        if (number && mate) {
            uint32_t score = record_quality_sum(mate);
            memcpy(record_set_tag(copy, "ms", 'i', sizeof score), &score, sizeof score);
        }
        out->size += record_size(copy);
    }
    return true;
}

static bool take_stretch(const TemplateTaker *taker, const char *first, const char *end, FragmentKind kind,
                         uint64_t *next_read, Error *error) {
    size_t size = (size_t)(end - first);
    if (size == 0)
        return true;
    tally_records(taker->tally, first, size, kind == FRAGMENT_WHOLE);
    if (taker->sink->qc && !qc_add_records(taker->sink->qc, taker->thread, first, size, error))
        return false;
    Expression *expression = taker->sink->expression;
    if (expression && !expression_add_records(expression, taker->thread, first, size, kind == FRAGMENT_WHOLE, error))
        return false;
    bool is_orphan = kind == FRAGMENT_ORPHAN, is_read1 = record_core(first).flags & BAM_FREAD1;
    if (kind == FRAGMENT_WHOLE && taker->sink->options->mate_scores) {
        if (!add_mate_scores(first, end, taker->spare, error))
            return false;
        first = taker->spare->data;
        size = taker->spare->size;
    }
    *next_read += is_orphan && !is_read1;
    bool done = sort_add(taker->sink->sort, taker->thread, first, size, next_read, error);
    *next_read += is_orphan && is_read1;
    return done;
}

bool take_whole_templates(const TemplateTaker *taker, Buffer *records, uint64_t first_read, Error *error) {
    return buffer_reserve(records, RECORD_SLACK, error) &&
           take_stretch(taker, records->data, records->data + records->size, FRAGMENT_WHOLE, &first_read, error);
}

bool take_templates(const TemplateTaker *taker, const Buffer *records, uint64_t first_read, Error *error) {
    const char *first = records->data, *end = first + records->size;
    for (const char *record = first; record < end;) {
        Fragment fragment = find_fragment(record, end);
        if (fragment.kind != FRAGMENT_WHOLE) {
            if (!take_stretch(taker, first, record, FRAGMENT_WHOLE, &first_read, error))
                return false;
            first = record;
        }
        record = fragment.end;
        if (fragment.kind != FRAGMENT_WHOLE || record == end || record - first >= STRETCH_BYTES) {
            if (!take_stretch(taker, first, record, fragment.kind, &first_read, error))
                return false;
            first = record;
        }
    }
    return true;
}
