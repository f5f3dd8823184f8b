/* Mates in one container are linked, and a reader works out their RNEXT, PNEXT and TLEN. Any other record is
 * "detached", and states them. */
#pragma once
#include "columns.h"

enum { MATE_TABLE_BITS = 15 };
_Static_assert(2 * CONTAINER_RECORDS < 1 << MATE_TABLE_BITS, "the table has room to spare");

typedef struct {
    Place place, mate_place;
    int32_t end, template_length;
    uint32_t name;  /* its offset among the names */
    uint16_t flags; /* BAM's */
    int16_t mate;   /* the linked record's number, or -1 */
} MateFields;

typedef struct Mates {
    MateFields records[CONTAINER_RECORDS];
    uint16_t waiting[1 << MATE_TABLE_BITS]; /* by a hash of the name: a record's number plus 1, or 0 */
} Mates;

/* The record's place in the table, which it starts to fetch. */
uint32_t mates_slot(const Mates *mates, const char *record);

/* Before the record's name is added. `end` is that of its alignment. */
void mates_add(Columns *columns, const char *record, uint32_t slot, int32_t end);

/* After the last record: completes CF, and makes NF, MF, NS, NP and TS. */
void add_mate_series(Columns *columns);
