#include "mate_links.h"

#include "support/prefetch.h"
#include "text_hash.h"

enum { MATE_IS_REVERSE = 1, MATE_IS_UNMAPPED = 2 }; /* the bits of MF */

static bool describes(const MateFields *own, const MateFields *mate) {
    return own->mate_place.contig == mate->place.contig && own->mate_place.position == mate->place.position &&
           !(own->flags & BAM_FMREVERSE) == !(mate->flags & BAM_FREVERSE) &&
           !(own->flags & BAM_FMUNMAP) == !(mate->flags & BAM_FUNMAP);
}

/* htslib measures a template between its outermost bases, and htsjdk between its 5' ends. They agree on mates that face
 * each other, unless one starts or ends beyond the other. When both start at one base, htslib's versions choose the
 * sign by the flags or by the order. */
static bool readers_agree_on_length(const MateFields *first, const MateFields *second) {
    if (first->template_length != -(int64_t)second->template_length)
        return false;
    if ((first->flags | second->flags) & BAM_FUNMAP || first->place.contig != second->place.contig)
        return first->template_length == 0;
    const MateFields *forward = first->flags & BAM_FREVERSE ? second : first;
    const MateFields *reverse = forward == first ? second : first;
    return (first->flags ^ second->flags) & BAM_FREVERSE && forward->end <= reverse->end &&
           forward->end > forward->place.position && reverse->end > reverse->place.position &&
           forward->template_length == reverse->end - forward->place.position &&
           (forward->place.position < reverse->place.position ||
            (forward->place.position == reverse->place.position && forward == first &&
             first->flags & ~second->flags & BAM_FREAD1));
}

uint32_t mates_slot(const Mates *mates, const char *record) {
    uint32_t slot = text_hash(record_name(record), record_core(record).name_size, MATE_TABLE_BITS);
    prefetch(&mates->waiting[slot]);
    return slot;
}

void mates_add(Columns *columns, const char *record, uint32_t slot, int32_t end) {
    Mates *mates = columns->mates;
    BamCore core = record_core(record);
    const Buffer *names = &columns->series[SERIES_NAME].bytes;
    MateFields *own = &mates->records[columns->count];
    *own = (MateFields){core.place, core.mate_place, end, core.template_length, (uint32_t)names->size, core.flags, -1};
    if (!(core.flags & BAM_FPAIRED) || !record_is_primary(record))
        return;
    for (; mates->waiting[slot]; slot = (slot + 1) % (1 << MATE_TABLE_BITS)) {
        MateFields *other = &mates->records[mates->waiting[slot] - 1];
        if (other->mate >= 0 || other[1].name - other->name != core.name_size ||
            memcmp(names->data + other->name, record_name(record), core.name_size) != 0)
            continue;
        if (describes(own, other) && describes(other, own) && readers_agree_on_length(other, own)) {
            own->mate = (int16_t)(other - mates->records);
            other->mate = (int16_t)columns->count;
        }
        return;
    }
    mates->waiting[slot] = (uint16_t)(columns->count + 1);
}

static void add_detached(Column *series, const MateFields *own) {
    int flags = (own->flags & BAM_FMREVERSE ? MATE_IS_REVERSE : 0) | (own->flags & BAM_FMUNMAP ? MATE_IS_UNMAPPED : 0);
    add_number(&series[SERIES_MATE_FLAGS], own->flags & BAM_FPAIRED ? flags : 0); /* or htslib would set 0x1 */
    add_number(&series[SERIES_MATE_CONTIG], own->mate_place.contig);
    add_number(&series[SERIES_MATE_POSITION], (int32_t)((uint32_t)own->mate_place.position + 1));
    add_number(&series[SERIES_TEMPLATE_LENGTH], own->template_length);
}

void add_mate_series(Columns *columns) {
    Mates *mates = columns->mates;
    char *flags = columns->series[SERIES_CRAM_FLAGS].bytes.data;
    for (int number = 0; number < columns->count; number++) {
        const MateFields *own = &mates->records[number];
        if (own->mate > number) {
            flags[number] |= CRAM_MATE_FOLLOWS;
            add_number(&columns->series[SERIES_RECORDS_TO_MATE], own->mate - number - 1);
        } else if (own->mate < 0) {
            flags[number] |= CRAM_DETACHED;
            add_detached(columns->series, own);
        }
    }
    memset(mates->waiting, 0, sizeof mates->waiting);
}
