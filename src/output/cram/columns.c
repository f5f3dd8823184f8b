#include "columns.h"

#include <stdlib.h>

#include "mate_links.h"
#include "read_features.h"
#include "support/limits.h"

static CramSpan *last_span(const Columns *columns) {
    return columns->spans.bytes.size ? (CramSpan *)column_end(&columns->spans) - 1 : NULL;
}

static void note_span(Columns *columns, CramSpan span) {
    CramSpan *last = last_span(columns);
    if (last && last->contig == span.contig)
        last->end = max_int(last->end, span.end);
    else
        add_bytes(&columns->spans, &span, sizeof span);
}

CramSpan columns_span(const Columns *columns) {
    if (columns->spans.bytes.size != sizeof(CramSpan))
        return (CramSpan){SEVERAL_CONTIGS, -1, -1};
    return last_span(columns)->contig < 0 ? (CramSpan){-1, -1, -1} : *last_span(columns);
}

bool columns_add(Columns *columns, const char *record, Error *error) {
    if (!columns->mates && !(columns->mates = allocate_zeroed(1, sizeof *columns->mates, error)))
        return false;
    Column *series = columns->series;
    BamCore core = record_core(record);
    if (!(core.flags & BAM_FUNMAP) && core.length > MAX_READ_LENGTH)
        return FAIL(error, "the read %s is too long for CRAM; write BAM", record_name(record));
    uint32_t slot = mates_slot(columns->mates, record);
    Features features;
    add_features(columns, record, &features);
    int32_t read_group = -1, line = 0;
    if (!add_tags(&columns->tags, record, &features.implied, columns->read_groups, &read_group, &line, error))
        return false;
    add_number(&series[SERIES_BAM_FLAGS], core.flags);
    add_byte(&series[SERIES_CRAM_FLAGS], core.length ? CRAM_HAS_QUALITIES : CRAM_LACKS_BASES);
    add_number(&series[SERIES_CONTIG], core.place.contig);
    add_number(&series[SERIES_READ_LENGTH], features.read_length);
    if (columns->count > 0) /* the first one's depends on the container's span */
        add_number(&series[SERIES_POSITION],
                   (int32_t)((uint32_t)core.place.position - (uint32_t)columns->last_position));
    add_number(&series[SERIES_READ_GROUP], read_group);
    add_number(&series[SERIES_TAG_LINE], line);
    add_bytes(&series[SERIES_QUALITY], record_qualities(record), core.length);

    int32_t end = core.place.position + features.span;
    mates_add(columns, record, slot, end);
    add_bytes(&series[SERIES_NAME], record_name(record), core.name_size);
    if (columns->is_sorted)
        note_span(columns, (CramSpan){core.place.contig, core.place.position, end + (features.span == 0)});
    columns->last_position = core.place.position;
    columns->bases += core.length;
    columns->count++;
    return true;
}

/* Each position is given from the one before, and the first from the container's start. */
static void add_first_position(Columns *columns) {
    char first[MAX_ITF8_BYTES];
    int32_t distance = columns->mates->records[0].place.position - columns_span(columns).start;
    insert_bytes(&columns->series[SERIES_POSITION], 0, first, (size_t)(put_itf8(first, distance) - first));
}

static bool check_memory(const Columns *columns, Error *error) {
    for (int series = 0; series < SERIES_COUNT; series++)
        if (!column_check(&columns->series[series], error))
            return false;
    return column_check(&columns->spans, error) && tag_columns_check(&columns->tags, error);
}

bool columns_complete(Columns *columns, Error *error) {
    if (!check_memory(columns, error))
        return false;
    add_first_position(columns);
    add_mate_series(columns);
    return check_memory(columns, error);
}

void columns_clear(Columns *columns) {
    for (int series = 0; series < SERIES_COUNT; series++)
        columns->series[series].bytes.size = 0;
    tag_columns_clear(&columns->tags);
    columns->count = 0;
    columns->bases = columns->spans.bytes.size = 0;
}

void columns_free(Columns *columns) {
    for (int series = 0; series < SERIES_COUNT; series++)
        buffer_free(&columns->series[series].bytes);
    tag_columns_free(&columns->tags);
    buffer_free(&columns->spans.bytes);
    free(columns->mates);
}
