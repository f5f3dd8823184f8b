#include "cram_parts.h"

#include <pthread.h>
#include <stdlib.h>

typedef struct {
    bool is_used;
    uint64_t run; /* its number in the file */

    pthread_mutex_t lock; /* guards the rest */
    size_t count;
    Buffer records; /* as they came */
    Buffer offsets; /* of size_t: where each of the run's lies there */
    Buffer bodies;
} Seam;

/* One part's. */
typedef struct {
    uint64_t next_record;
    Seam *ending_seam; /* starts in an earlier part and ends in this one; or NULL */
    Buffer bodies;     /* of the runs that lie within it */
} Slot;

struct CramParts {
    CramFile *file;
    Slot *slots;
    Seam *seams; /* one more than there are slots, since the parts in those are neighbours */
    int slot_count;
    pthread_mutex_t lock; /* guards which seams are used, and for which runs */
};

static Seam *find_seam(CramParts *parts, uint64_t run) {
    pthread_mutex_lock(&parts->lock);
    Seam *found = NULL;
    for (Seam *seam = parts->seams; seam <= parts->seams + parts->slot_count; seam++)
        if (seam->is_used ? seam->run == run : !found)
            found = seam;
    found->is_used = true; // NOLINT(clang-analyzer-core.NullDereference): there are enough
    found->run = run;
    pthread_mutex_unlock(&parts->lock);
    return found;
}

static bool encode_seam(Seam *seam, CramEncoder *encoder, Error *error) {
    const size_t *offsets = (const size_t *)seam->offsets.data;
    for (size_t i = 0; i < seam->count; i++)
        if (!cram_encode(encoder, seam->records.data + offsets[i], &seam->bodies, error))
            return false;
    return cram_encoder_cut(encoder, &seam->bodies, error);
}

/* `first` is the first record's number in the run. */
static bool add_to_seam(Seam *seam, size_t first, char *const *records, size_t count, CramEncoder *encoder,
                        Error *error) {
    pthread_mutex_lock(&seam->lock);
    bool done = buffer_reserve(&seam->offsets, CONTAINER_RECORDS * sizeof(size_t), error);
    for (size_t i = 0; done && i < count; i++) {
        ((size_t *)seam->offsets.data)[first + i] = seam->records.size;
        done = buffer_append(&seam->records, records[i], record_size(records[i]), error);
    }
    seam->count += done ? count : 0;
    done = done && (seam->count < CONTAINER_RECORDS || encode_seam(seam, encoder, error));
    pthread_mutex_unlock(&seam->lock);
    return done;
}

/* The part's next records, which are all of one run. */
static bool take_records(CramParts *parts, const SortedPart *part, char *const *records, size_t count, Error *error) {
    Slot *slot = &parts->slots[part->slot];
    CramEncoder *encoder = cram_thread_encoder(parts->file, part->thread);
    uint64_t run = slot->next_record / CONTAINER_RECORDS, start = run * CONTAINER_RECORDS;
    size_t first = slot->next_record - start;
    bool ends_run = first + count == CONTAINER_RECORDS;
    slot->next_record += count;
    if (start < part->first_record || start + CONTAINER_RECORDS > part->end_record) {
        Seam *seam = find_seam(parts, run);
        slot->ending_seam = ends_run ? seam : slot->ending_seam;
        return add_to_seam(seam, first, records, count, encoder, error);
    }
    for (size_t i = 0; i < count; i++)
        if (!cram_encode(encoder, records[i], &slot->bodies, error))
            return false;
    return !ends_run || cram_encoder_cut(encoder, &slot->bodies, error);
}

static bool encode_slice(void *context, const SortedPart *part, Error *error) {
    CramParts *parts = context;
    Slot *slot = &parts->slots[part->slot];
    if (part->is_first)
        slot->next_record = part->first_record;
    for (size_t done = 0, count; done < part->count; done += count) {
        size_t left_in_run = CONTAINER_RECORDS - slot->next_record % CONTAINER_RECORDS;
        count = part->count - done < left_in_run ? part->count - done : left_in_run;
        if (!take_records(parts, part, part->records + done, count, error))
            return false;
    }
    return !part->is_last || cram_encoder_finish(cram_thread_encoder(parts->file, part->thread), &slot->bodies, error);
}

static bool write_seam(CramParts *parts, Seam *seam, Error *error) {
    bool done = cram_write(parts->file, &seam->bodies, error);
    seam->count = seam->records.size = seam->bodies.size = 0;
    pthread_mutex_lock(&parts->lock);
    seam->is_used = false;
    pthread_mutex_unlock(&parts->lock);
    return done;
}

static bool write_part(void *context, int number, Error *error) {
    CramParts *parts = context;
    Slot *slot = &parts->slots[number];
    bool done = (!slot->ending_seam || write_seam(parts, slot->ending_seam, error)) &&
                cram_write(parts->file, &slot->bodies, error);
    slot->ending_seam = NULL;
    slot->bodies.size = 0;
    return done;
}

/* The file's last run is usually short, and so still waits. */
static bool write_last_run(void *context, Error *error) {
    CramParts *parts = context;
    CramEncoder *encoder = cram_thread_encoder(parts->file, 0);
    for (Seam *seam = parts->seams; seam <= parts->seams + parts->slot_count; seam++)
        if (seam->is_used)
            return encode_seam(seam, encoder, error) && cram_encoder_finish(encoder, &seam->bodies, error) &&
                   write_seam(parts, seam, error);
    return true;
}

CramParts *cram_parts_new(CramFile *file, int threads, PartConsumer *consumer, Error *error) {
    int count = threads * PART_SLOTS_A_THREAD;
    CramParts *parts = allocate_zeroed(1, sizeof *parts, error);
    Slot *slots = allocate_zeroed((size_t)count, sizeof *slots, error);
    Seam *seams = allocate_zeroed((size_t)count + 1, sizeof *seams, error);
    if (!parts || !slots || !seams) {
        free(parts);
        free(slots);
        free(seams);
        return NULL;
    }
    for (int i = 0; i <= count; i++)
        seams[i] = (Seam){.lock = PTHREAD_MUTEX_INITIALIZER};
    *parts = (CramParts){file, slots, seams, count, PTHREAD_MUTEX_INITIALIZER};
    *consumer =
        (PartConsumer){.context = parts, .process = encode_slice, .commit = write_part, .finish = write_last_run};
    return parts;
}

void cram_parts_free(CramParts *parts) {
    if (!parts)
        return;
    for (int i = 0; i < parts->slot_count; i++)
        buffer_free(&parts->slots[i].bodies);
    for (Seam *seam = parts->seams; seam <= parts->seams + parts->slot_count; seam++) {
        buffer_free(&seam->records);
        buffer_free(&seam->offsets);
        buffer_free(&seam->bodies);
        pthread_mutex_destroy(&seam->lock);
    }
    pthread_mutex_destroy(&parts->lock);
    free(parts->slots);
    free(parts->seams);
    free(parts);
}
