#include "batch/part_tags.h"

#include <stdlib.h>

#include "batch/record_tags.h"
#include "support/buffer.h"

enum { CHUNK_BYTES = 64 << 10 }; /* small beside the least memory that a sorting thread has */

typedef struct RoomChunk {
    struct RoomChunk *next;
    size_t capacity;
    char bytes[];
} RoomChunk;

void record_room_clear(RecordRoom *room) {
    *room = (RecordRoom){.first = room->first};
}

void record_room_free(RecordRoom *room) {
    for (RoomChunk *chunk = room->first, *next; chunk; chunk = next) {
        next = chunk->next;
        free(chunk);
    }
    *room = (RecordRoom){0};
}

static bool start_next_chunk(RecordRoom *room, size_t size, Error *error) {
    RoomChunk **link = room->current ? &room->current->next : &room->first;
    if (!*link || (*link)->capacity < size) {
        size_t capacity = size > CHUNK_BYTES ? size : CHUNK_BYTES;
        RoomChunk *chunk = allocate_zeroed(1, sizeof *chunk + capacity, error);
        if (!chunk)
            return false;
        chunk->next = *link ? (*link)->next : NULL;
        chunk->capacity = capacity;
        free(*link);
        *link = chunk;
    }
    room->current = *link;
    room->used = 0;
    return true;
}

char *part_set_tag(const SortedPart *part, size_t number, const char name[2], char type, size_t size, Error *error) {
    RecordRoom *room = part->room;
    const char *old = part->records[number];
    size_t most = record_size(old) + TAG_OPENING + size;
    if ((!room->current || room->used + most > room->current->capacity) && !start_next_chunk(room, most, error))
        return NULL;
    char *record = memcpy(room->current->bytes + room->used, old, record_size(old));
    char *value = record_set_tag(record, name, type, size);
    room->used += record_size(record);
    part->records[number] = record;
    return value;
}
