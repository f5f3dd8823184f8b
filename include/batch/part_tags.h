/* How a consumer of sorted parts makes a record longer: the record moves to room that lasts as long as the slice's. */
#pragma once
#include "batch/sorted_part.h"

/* What a consumer that tags every record adds to sort_new's `reserved`, for a value up to the record's own size. */
enum { PART_TAG_RESERVE = 2 };

/* One thread's. Zeroed, it is ready. */
typedef struct RecordRoom {
    struct RoomChunk *first, *current;
    size_t used; /* of the current chunk */
} RecordRoom;

/* Forgets the records, and keeps the memory. */
void record_room_clear(RecordRoom *room);
void record_room_free(RecordRoom *room);

/* Gives the part's record `number` a last tag, in place of any of that name, and returns where the caller must write
 * its value: `size` bytes, which for type Z include the NUL. `part->records[number]` changes; the old bytes stay
 * readable. Returns NULL on failure. */
MUST_CHECK char *part_set_tag(const SortedPart *part, size_t number, const char name[2], char type, size_t size,
                              Error *error);
