#include "cram_parts.h"

#include <stdlib.h>

#include "run_order.h"
#include "support/parallel.h"
#include "support/prefetch.h"

typedef struct {
    bool is_used;
    uint64_t run; /* its number in the file */

    pthread_mutex_t lock; /* guards the rest */
    size_t count;
    Buffer records; /* as they came */
    Buffer offsets; /* of size_t: where each of the run's lies there */
} Seam;

/* One thread's. */
typedef struct {
    CramEncoder *encoder;
    uint64_t next_record;
    EncodedRun *unfinished; /* the latest first: one may be open, and a card may still have the others' containers */
    char apart[CACHE_LINE];
} PartWriter;

struct CramParts {
    CramFile *file;
    RunOrder order;
    PartWriter *writers;
    int threads;
    Seam *seams; /* one more than the pass has slots, since the parts in those are neighbours */
    int seam_count;
    pthread_mutex_t lock; /* guards which seams are used, and for which runs */
};

static bool open_run(CramParts *parts, PartWriter *writer, uint64_t number, Error *error) {
    EncodedRun *run = run_order_take(&parts->order, number, error);
    if (!run)
        return false;
    run->next = writer->unfinished;
    writer->unfinished = run;
    return true;
}

/* While no run is open. */
static void pass_on_finished(CramParts *parts, PartWriter *writer) {
    for (EncodedRun **link = &writer->unfinished, *run; (run = *link);) {
        if (cram_encoder_owes(writer->encoder, &run->bodies)) {
            link = &run->next;
        } else {
            *link = run->next;
            run_order_add(&parts->order, run);
        }
    }
}

static bool close_run(CramParts *parts, PartWriter *writer, Error *error) {
    if (!cram_encoder_cut(writer->encoder, &writer->unfinished->bodies, error))
        return false;
    pass_on_finished(parts, writer);
    return true;
}

static bool wait_for_runs(void *context, size_t owner, int thread, Error *error) {
    (void)thread;
    CramParts *parts = context;
    if (!cram_encoder_wait(parts->writers[owner].encoder, error))
        return false;
    pass_on_finished(parts, &parts->writers[owner]);
    return true;
}

static Seam *find_seam(CramParts *parts, uint64_t run) {
    pthread_mutex_lock(&parts->lock);
    Seam *found = NULL;
    for (Seam *seam = parts->seams; seam < parts->seams + parts->seam_count; seam++)
        if (seam->is_used ? seam->run == run : !found)
            found = seam;
    found->is_used = true; // NOLINT(clang-analyzer-core.NullDereference): there are enough
    found->run = run;
    pthread_mutex_unlock(&parts->lock);
    return found;
}

/* The seam has all its records, so no other thread has it. */
static bool encode_seam(CramParts *parts, Seam *seam, PartWriter *writer, Error *error) {
    if (!open_run(parts, writer, seam->run, error))
        return false;
    const size_t *offsets = (const size_t *)seam->offsets.data;
    for (size_t i = 0; i < seam->count; i++)
        if (!cram_encode(writer->encoder, seam->records.data + offsets[i], &writer->unfinished->bodies, error))
            return false;
    seam->count = seam->records.size = 0;
    pthread_mutex_lock(&parts->lock);
    seam->is_used = false;
    pthread_mutex_unlock(&parts->lock);
    return close_run(parts, writer, error);
}

static bool add_to_seam(CramParts *parts, PartWriter *writer, char *const *records, size_t count, Error *error) {
    Seam *seam = find_seam(parts, writer->next_record / CONTAINER_RECORDS);
    pthread_mutex_lock(&seam->lock);
    bool done = buffer_reserve(&seam->offsets, CONTAINER_RECORDS * sizeof(size_t), error);
    for (size_t i = 0; done && i < count; i++) {
        ((size_t *)seam->offsets.data)[writer->next_record % CONTAINER_RECORDS + i] = seam->records.size;
        done = buffer_append(&seam->records, records[i], record_size(records[i]), error);
    }
    seam->count += done ? count : 0;
    bool is_full = seam->count == CONTAINER_RECORDS;
    pthread_mutex_unlock(&seam->lock);
    return done && (!is_full || encode_seam(parts, seam, writer, error));
}

/* The part's next records, which are all of one run. */
static bool take_records(CramParts *parts, const SortedPart *part, char *const *records, size_t count, Error *error) {
    PartWriter *writer = &parts->writers[part->thread];
    uint64_t run = writer->next_record / CONTAINER_RECORDS, start = run * CONTAINER_RECORDS;
    if (start < part->first_record || start + CONTAINER_RECORDS > part->end_record)
        return add_to_seam(parts, writer, records, count, error);
    if (writer->next_record == start && !open_run(parts, writer, run, error))
        return false;
    for (size_t i = 0; i < count; i++)
        if (!cram_encode(writer->encoder, records[i], &writer->unfinished->bodies, error))
            return false;
    return writer->next_record + count < start + CONTAINER_RECORDS || close_run(parts, writer, error);
}

/* A card may keep a run while the thread works on its next part, but no longer, or the later runs would pile up. */
static bool end_part(CramParts *parts, const SortedPart *part, Error *error) {
    for (const EncodedRun *run = parts->writers[part->thread].unfinished; run; run = run->next)
        if (run->number < part->first_record / CONTAINER_RECORDS)
            return wait_for_runs(parts, (size_t)part->thread, part->thread, error);
    return true;
}

static bool encode_slice(void *context, const SortedPart *part, Error *error) {
    CramParts *parts = context;
    PartWriter *writer = &parts->writers[part->thread];
    if (part->is_first)
        writer->next_record = part->first_record;
    for (size_t done = 0, count; done < part->count; done += count, writer->next_record += count) {
        size_t left_in_run = CONTAINER_RECORDS - writer->next_record % CONTAINER_RECORDS;
        count = part->count - done < left_in_run ? part->count - done : left_in_run;
        if (!take_records(parts, part, part->records + done, count, error))
            return false;
    }
    return !part->is_last || end_part(parts, part, error);
}

static bool write_runs(void *context, int slot, Error *error) {
    (void)slot;
    CramParts *parts = context;
    return run_order_write(&parts->order, parts->file, error);
}

/* The file's last run is usually short, and so still waits in its seam. */
static bool write_last_runs(void *context, Error *error) {
    CramParts *parts = context;
    for (Seam *seam = parts->seams; seam < parts->seams + parts->seam_count; seam++)
        if (seam->is_used && !encode_seam(parts, seam, parts->writers, error))
            return false;
    return parallel_for(parts->threads, (size_t)parts->threads, wait_for_runs, parts, error) &&
           run_order_write(&parts->order, parts->file, error);
}

CramParts *cram_parts_new(CramFile *file, int threads, PartConsumer *consumer, Error *error) {
    int count = threads * PART_SLOTS_A_THREAD + 1;
    CramParts *parts = allocate_zeroed(1, sizeof *parts, error);
    PartWriter *writers = allocate_zeroed((size_t)threads, sizeof *writers, error);
    Seam *seams = allocate_zeroed((size_t)count, sizeof *seams, error);
    if (!parts || !writers || !seams) {
        free(parts);
        free(writers);
        free(seams);
        return NULL;
    }
    for (int i = 0; i < threads; i++)
        writers[i].encoder = cram_thread_encoder(file, i);
    for (int i = 0; i < count; i++)
        seams[i] = (Seam){.lock = PTHREAD_MUTEX_INITIALIZER};
    *parts = (CramParts){
        file, {.lock = PTHREAD_MUTEX_INITIALIZER}, writers, threads, seams, count, PTHREAD_MUTEX_INITIALIZER};
    *consumer =
        (PartConsumer){.context = parts, .process = encode_slice, .commit = write_runs, .finish = write_last_runs};
    return parts;
}

void cram_parts_free(CramParts *parts) {
    if (!parts)
        return;
    for (int i = 0; i < parts->threads; i++)
        free_runs(parts->writers[i].unfinished);
    for (Seam *seam = parts->seams; seam < parts->seams + parts->seam_count; seam++) {
        buffer_free(&seam->records);
        buffer_free(&seam->offsets);
        pthread_mutex_destroy(&seam->lock);
    }
    run_order_free(&parts->order);
    pthread_mutex_destroy(&parts->lock);
    free(parts->writers);
    free(parts->seams);
    free(parts);
}
