#include "overlaps.h"

#include <string.h>

#include "support/portable.h"

enum { MIN_BUCKETS = 256 };

typedef struct {
    Mate mate;
    size_t next; /* in its bucket, as a link: the offset among the entries plus 1, or 0 for none */
    bool has_met;
    Region blocks[];
} Entry;

static size_t entry_size(const Mate *mate) {
    return sizeof(Entry) + mate->block_count * sizeof(Region);
}

static Entry *entry_at(const WaitingMates *waiting, size_t offset) {
    return (Entry *)(waiting->entries.data + offset);
}

static size_t bucket_count(const WaitingMates *waiting) {
    return waiting->buckets.size / sizeof(size_t);
}

static size_t *bucket_of(const WaitingMates *waiting, const Mate *mate) {
    return (size_t *)waiting->buckets.data + (mate->key & (bucket_count(waiting) - 1));
}

static bool may_be_first(const Mate *mate, const Region *blocks) {
    return mate->start <= mate->mate_start && mate->mate_start < blocks[mate->block_count - 1].end;
}

static void link_entry(WaitingMates *waiting, size_t offset) {
    Entry *entry = entry_at(waiting, offset);
    if (may_be_first(&entry->mate, entry->blocks)) {
        entry->next = *bucket_of(waiting, &entry->mate);
        *bucket_of(waiting, &entry->mate) = offset + 1;
    }
}

void waiting_reset(WaitingMates *waiting, int64_t first_start) {
    waiting->entries.size = waiting->buckets.size = waiting->count = 0;
    waiting->first_start = first_start;
}

void waiting_free(WaitingMates *waiting) {
    buffer_free(&waiting->entries);
    buffer_free(&waiting->buckets);
}

bool waiting_prune(WaitingMates *waiting, int64_t position, Error *error) {
    size_t kept = 0, buckets = MIN_BUCKETS;
    waiting->count = 0;
    for (size_t offset = 0, size; offset < waiting->entries.size; offset += size) {
        const Entry *entry = entry_at(waiting, offset);
        size = entry_size(&entry->mate);
        if (entry->has_met || (entry->mate.mate_start > waiting->first_start && entry->mate.mate_start < position))
            continue;
        memmove(entry_at(waiting, kept), entry, size);
        kept += size;
        waiting->count++;
    }
    waiting->entries.size = kept;
    while (buckets < 2 * waiting->count)
        buckets *= 2;
    waiting->buckets.size = 0;
    if (!buffer_reserve(&waiting->buckets, buckets * sizeof(size_t), error))
        return false;
    waiting->buckets.size = buckets * sizeof(size_t);
    memset(waiting->buckets.data, 0, waiting->buckets.size);
    for (size_t offset = 0; offset < kept; offset += entry_size(&entry_at(waiting, offset)->mate))
        link_entry(waiting, offset);
    return true;
}

static const Entry *take_first(WaitingMates *waiting, const Mate *second) {
    for (size_t *link = bucket_of(waiting, second); *link;) {
        Entry *entry = entry_at(waiting, *link - 1);
        if (entry->mate.key == second->key) {
            *link = entry->next;
            entry->has_met = true;
            return entry;
        }
        link = &entry->next;
    }
    return NULL;
}

static bool remove_overlap(const Entry *first, const Region *blocks, size_t count, Buffer *steps, Error *error) {
    for (size_t i = 0, j = 0; i < first->mate.block_count && j < count;) {
        Region a = first->blocks[i], b = blocks[j], both = {max_int64(a.start, b.start), min_int64(a.end, b.end)};
        if (both.start < both.end && !steps_add(steps, both, -1, error))
            return false;
        i += a.end <= b.end;
        j += b.end <= a.end;
    }
    return true;
}

bool waiting_add(WaitingMates *waiting, const Mate *mate, const Region *blocks, Buffer *steps, Error *error) {
    if (waiting->count == bucket_count(waiting) && !waiting_prune(waiting, mate->start, error))
        return false;
    const Entry *first = mate->mate_start <= mate->start ? take_first(waiting, mate) : NULL;
    if (first)
        return remove_overlap(first, blocks, mate->block_count, steps, error);
    if (!may_be_first(mate, blocks) && mate->mate_start > waiting->first_start)
        return true;
    if (!buffer_reserve(&waiting->entries, entry_size(mate), error))
        return false;
    size_t offset = waiting->entries.size;
    *entry_at(waiting, offset) = (Entry){.mate = *mate};
    memcpy(entry_at(waiting, offset)->blocks, blocks, mate->block_count * sizeof *blocks);
    waiting->entries.size += entry_size(mate);
    waiting->count++;
    link_entry(waiting, offset);
    return true;
}

bool waiting_add_part(WaitingMates *waiting, const WaitingMates *part, Buffer *steps, Error *error) {
    for (size_t offset = 0; offset < part->entries.size; offset += entry_size(&entry_at(part, offset)->mate))
        if (!waiting_add(waiting, &entry_at(part, offset)->mate, entry_at(part, offset)->blocks, steps, error))
            return false;
    return true;
}
