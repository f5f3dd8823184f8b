#include "job.h"

#include <stdlib.h>
#include <string.h>

#include "device/device.h"
#include "support/prefetch.h"

enum {
    ASSUMED_QUALITY = 30, /* of FASTA's bases */
    MAX_QUALITY = 62,     /* half of it fills the five bits above a base's code */
};

/* A GPU's batch is far larger than the cache, so both its text and its bases come from memory. */
enum { READS_AHEAD = 12 };

typedef uint8_t Bytes __attribute__((vector_size(READ_ALIGNMENT)));

Job *job_new(bool for_gpu, Error *error) {
    Job *job = allocate_zeroed(1, sizeof *job, error);
    if (job)
        job->pinned = for_gpu;
    return job;
}

void job_free(Job *job) {
    if (!job)
        return;
    Pages *arrays[] = {&job->reads,   &job->bases,      &job->seeded_reads, &job->candidates,
                       &job->results, &job->placements, &job->operations};
    for (size_t i = 0; i < sizeof arrays / sizeof arrays[0]; i++) {
        if (job->pinned)
            unpin_memory(arrays[i]->data);
        pages_free(arrays[i]);
    }
    free(job);
}

bool job_reserve(const Job *job, Pages *array, size_t bytes, Error *error) {
    size_t kept = array->bytes;
    if (array->data && bytes <= kept)
        return true;
    if (job->pinned)
        unpin_memory(array->data);
    if (!pages_reserve(array, bytes + bytes / 8, error)) /* unpinning stalls the card, so growth should be rare */
        return false;
    if (job->pinned) {
        memset((char *)array->data + kept, 0, array->bytes - kept); /* or the driver would fault it in, under a lock */
        pin_memory(array->data, array->bytes);
    }
    return true;
}

/* Writes whole vectors: a read's bytes past its length mean nothing. */
static void encode_read(const char *letters, const char *qualities, int length, uint8_t *encoded) {
    for (int i = 0; i < length; i += READ_ALIGNMENT) {
        Bytes letter, quality = (Bytes){0} + (PHRED_OFFSET + ASSUMED_QUALITY);
        memcpy(&letter, letters + i, sizeof letter);
        if (qualities)
            memcpy(&quality, qualities + i, sizeof quality);
        quality -= PHRED_OFFSET;
        quality = (quality | (Bytes)(quality > MAX_QUALITY)) & MAX_QUALITY;
        Bytes a = (Bytes)(letter == 'A'), c = (Bytes)(letter == 'C');
        Bytes g = (Bytes)(letter == 'G'), t = (Bytes)(letter == 'T');
        Bytes code = (c & BASE_C) | (g & BASE_G) | (t & BASE_T) | (~(a | c | g | t) & BASE_N);
        code |= quality << (QUALITY_SHIFT - 1);
        memcpy(encoded + i, &code, sizeof code);
    }
}

static uint8_t hash_name(const char *name, int length) {
    uint64_t hash = 0;
    for (int i = 0; i < length; i++)
        hash = 257 * hash + (uint8_t)name[i];
    return (uint8_t)(mix64(hash) >> (64 - NAME_HASH_BITS));
}

static uint32_t padded(int length) {
    return (uint32_t)(length + READ_ALIGNMENT - 1) / READ_ALIGNMENT * READ_ALIGNMENT;
}

/* A read past the limit goes through alignment as an empty one, and so comes out unmapped. */
static int length_to_align(const Read *read) {
    return read->length > MAX_READ_LENGTH ? 0 : (int)read->length;
}

bool job_prepare(Job *job, const ReadBatch *batch, const InsertModel *model, Error *error) {
    const Read *reads = batch_reads(batch);
    size_t count = batch->count, bytes = 0;
    job->max_length = 1;
    for (size_t i = 0; i < count; i++) {
        bytes += padded(length_to_align(&reads[i]));
        job->max_length = max_int(job->max_length, length_to_align(&reads[i]));
    }
    job->read_count = batch->count;
    job->has_mates = batch->paired;
    job->paired = batch->paired && model;
    job->model = model ? *model : (InsertModel){0};
    job->junctions = NULL;
    job->seeded = job->skips_reseeding = false;
    job->candidate_count = job->placement_count = job->operation_count = 0;
    /* Room for the usual results is made here, on a worker, so that a GPU's thread seldom has to. */
    if (!job_reserve(job, &job->reads, (count + 1) * sizeof(ReadEntry), error) ||
        !job_reserve(job, &job->bases, bytes, error) ||
        !job_reserve(job, &job->results, count * sizeof(ReadResult), error) ||
        !job_reserve(job, &job->placements, count * 3 / 2 * sizeof(Placement), error) ||
        !job_reserve(job, &job->operations, count * 3 * sizeof(uint32_t), error))
        return false;

    ReadEntry *entries = job->reads.data;
    uint32_t offset = 0;
    for (size_t i = 0; i < count; i++) {
        const Read *read = &reads[i], *ahead = &reads[i + READS_AHEAD < count ? i + READS_AHEAD : i];
        const char *text = read_text(batch, read);
        int length = length_to_align(read);
        prefetch_bytes(read_text(batch, ahead) + ahead->bases, 2 * (size_t)length_to_align(ahead) + CACHE_LINE);
        prefetch_bytes((const char *)job->bases.data + offset + READS_AHEAD * (size_t)length, (size_t)length);
        entries[i] =
            (ReadEntry){.offset = offset,
                        .length = (uint16_t)length,
                        .second_mate = batch->paired && i % 2 == 1,
                        .name_hash = job->model.is_amplicon ? hash_name(text + read->name, read->name_length) : 0};
        encode_read(text + read->bases, read->qualities == NO_QUALITIES ? NULL : text + read->qualities, length,
                    (uint8_t *)job->bases.data + offset);
        offset += padded(length);
    }
    entries[count] = (ReadEntry){.offset = offset};
    return true;
}

void job_skip_reseeding(Job *job) {
    job->skips_reseeding = true;
}

void job_use_junctions(Job *job, const JunctionSet *sets) {
    job->junctions = sets;
}

BatchResults job_results(const Job *job) {
    return (BatchResults){job->results.data, job->placements.data, job->operations.data, job->placement_count,
                          job->operation_count};
}
