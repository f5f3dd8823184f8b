/* The stages that make a piece of a batch into records, and those into BGZF blocks, in a device's memory. */
#pragma once
#include "device/device.h"
#include "output/deflate/block.h"
#include "output/format/records.h"

typedef struct {
    FormatContext context; /* a read's `tags` lead to what emit_records takes as `copied` */
    uint32_t *starts;      /* of each read's records, and one more; their sizes at first */
    char *records;
} FormatWork;

HOST_DEVICE size_t format_read(const FormatWork *work, uint32_t number, char *bytes, size_t room) {
    const ReadBatch *batch = &work->context.batch;
    const Read *read = &batch_reads(batch)[number];
    Writer out = {bytes, room, 0, work->context.binary};
    emit_records(&out, &work->context, number, read->tags_length ? read_text(batch, read) + read->tags : NULL);
    return out.size;
}

/* Stage, for each read. */
HOST_DEVICE void measure_records(const FormatWork *work, uint32_t read) {
    work->starts[read] = (uint32_t)format_read(work, read, NULL, 0);
}

/* Stage, for each read, with a team. */
HOST_DEVICE void write_records(const FormatWork *work, uint32_t read) {
    format_read(work, read, work->records + work->starts[read], work->starts[read + 1] - work->starts[read]);
}

/* The bytes of one BGZF block. They start at a multiple of four. */
typedef struct {
    uint32_t start, size;
} BlockSpan;

/* Its arrays, but for the first, have an entry for each block. */
typedef struct {
    const char *plain; /* with BGZF_MAX_BYTES that may be read from each start on */
    const BlockSpan *spans;
    DeflateScratch *scratch;
    char *blocks; /* BGZF_MAX_BYTES apart */
} DeflateWork;

HOST_DEVICE void copy_block(const uint64_t *from, uint64_t *to, int size, int thread) {
    for (int i = thread; 8 * i < size; i += DEFLATE_THREADS)
        to[i] = load_after_atomics(&from[i]);
}

/* Stage, for each block, with DEFLATE_THREADS. */
HOST_DEVICE void deflate_span(const DeflateWork *work, DeflateShared *shared, uint32_t block) {
    DeflateInput input = {(const uint32_t *)(const void *)(work->plain + work->spans[block].start),
                          (int)work->spans[block].size};
    DeflateScratch *scratch = &work->scratch[block];
    int size = deflate_in_parallel(input, scratch, shared);
    uint64_t *to = (uint64_t *)(void *)(work->blocks + (size_t)block * BGZF_MAX_BYTES);
    ALL_THREADS(copy_block(scratch->output, to, size, thread));
}

/* The stages, compiled for one kind of device. */
typedef struct {
    Kernel measure_records, write_records, deflate_span;
} FormatCode;

#ifdef __cplusplus
extern "C" {
#endif
extern const FormatCode format_code_gpu;
#ifdef __cplusplus
}
#endif
