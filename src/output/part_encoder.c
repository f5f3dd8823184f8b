#include "part_encoder.h"

#include <htslib/kstring.h>
#include <pthread.h>
#include <stdlib.h>

#include "batch/bam_record.h"
#include "bgzf.h"
#include "layout.h"
#include "support/log.h"
#include "support/parallel.h"
#include "support/prefetch.h"
#include "unpack.h"

enum {
    PARTS_A_THREAD = 2, /* one being made and one waiting, so a slow part or write doesn't stop the other threads */
    SAM_EXPANSION = 2,  /* text takes up to about this many times BAM's bytes */
    PREFETCH_DISTANCE = 16,
    USUAL_RECORD_BYTES = 384,
};

typedef struct {
    Buffer bytes;
    BamIndex index;
    bool is_ready;
} Part;

/* One thread's. */
typedef struct {
    Deflater *deflater; /* NULL unless the file is BGZF */
    Buffer plain, unpacked;
    uint64_t blocks; /* ended in this part; a card may not have deflated them yet */
    Buffer block_starts;
    kstring_t line;
} Speller;

typedef struct {
    RecordSort *sort;
    const OutputOptions *options;
    sam_hdr_t *header; /* NULL unless the file is SAM */
    PartWriter *write;
    void *context;
    Speller *spellers;
    Part *parts; /* a ring */
    size_t ring_size;
    double last_line;

    pthread_mutex_t lock; /* guards the rest, and is_ready */
    pthread_cond_t changed;
    size_t written;
    bool is_writing, failed;
} Writing;

int sorted_reserve(OutputFormat format) {
    return PARTS_A_THREAD * (format == FORMAT_SAM ? SAM_EXPANSION : 1);
}

static bool end_block(Speller *speller, Part *part, Error *error) {
    size_t size = speller->plain.size;
    speller->plain.size = 0;
    speller->blocks += (size + BGZF_INPUT_SIZE - 1) / BGZF_INPUT_SIZE;
    return append_bgzf(speller->deflater, speller->plain.data, size, &part->bytes, error);
}

/* With the block's number for its place, until end_part. */
static uint64_t virtual_offset(const Speller *speller) {
    return speller->blocks << VIRTUAL_OFFSET_SHIFT | speller->plain.size;
}

static bool end_part(Speller *speller, Part *part, Error *error) {
    Buffer *starts = &speller->block_starts;
    if (!end_block(speller, part, error) || !flush_bgzf(speller->deflater, &part->bytes, error) ||
        !buffer_reserve(starts, (speller->blocks + 1) * sizeof(uint64_t), error))
        return false;
    uint64_t *start = (uint64_t *)starts->data;
    start[0] = 0;
    for (uint64_t i = 0; i < speller->blocks; i++)
        start[i + 1] = start[i] + bgzf_stated_size(part->bytes.data + start[i]);
    bam_index_place_blocks(&part->index, start);
    return true;
}

static bool spell_line(const Writing *writing, Speller *speller, const char *record, Error *error) {
    bam1_t unpacked;
    return unpack_record(record, &speller->unpacked, &unpacked, error) &&
           ((sam_format1(writing->header, &unpacked, &speller->line) >= 0 && kputc('\n', &speller->line) >= 0) ||
            FAIL(error, "out of host memory while writing SAM; lower --sort-memory"));
}

static bool append_record(const Writing *writing, Speller *speller, const char *record, Part *part, Error *error) {
    if (writing->header && !spell_line(writing, speller, record, error))
        return false;
    const char *bytes = writing->header ? speller->line.s : record;
    size_t size = writing->header ? speller->line.l : record_size(record);
    if (!speller->deflater)
        return buffer_append(&part->bytes, bytes, size, error);
    /* Blocks end between records, unless one is larger than a block. */
    if (speller->plain.size + size > BGZF_INPUT_SIZE && !end_block(speller, part, error))
        return false;
    uint64_t begin = virtual_offset(speller);
    if (!buffer_append(&speller->plain, bytes, size, error) ||
        (size > BGZF_INPUT_SIZE && !end_block(speller, part, error)))
        return false;
    return writing->header || bam_index_add(&part->index, record, begin, virtual_offset(speller), error);
}

static bool make_part(const Writing *writing, size_t number, int thread, Part *part, Error *error) {
    Speller *speller = &writing->spellers[thread];
    SortedPart sorted;
    if (!sort_load_part(writing->sort, thread, number, &sorted, error))
        return false;
    part->bytes.size = speller->blocks = 0;
    for (size_t i = 0; i < sorted.count; i++) {
        if (i + PREFETCH_DISTANCE < sorted.count)
            prefetch_bytes(sorted.records[i + PREFETCH_DISTANCE].record, USUAL_RECORD_BYTES);
        if (!append_record(writing, speller, sorted.records[i].record, part, error))
            return false;
    }
    return !speller->deflater || end_part(speller, part, error);
}

/* Is called with the lock held, and lets go of it while it writes. */
static bool write_ready_parts(Writing *writing, Error *error) {
    bool done = true;
    writing->is_writing = true;
    for (Part *part; done && (part = &writing->parts[writing->written % writing->ring_size])->is_ready;) {
        pthread_mutex_unlock(&writing->lock);
        done = writing->write(writing->context, &part->bytes, &part->index, error);
        if (log_progress_is_due(&writing->last_line))
            log_progress("writing sorted records, %zu%% done", 100 * writing->written / sort_part_count(writing->sort));
        pthread_mutex_lock(&writing->lock);
        part->is_ready = false;
        writing->written++;
        pthread_cond_broadcast(&writing->changed);
    }
    writing->is_writing = false;
    return done;
}

static bool handle_part(void *context, size_t number, int thread, Error *error) {
    Writing *writing = context;
    Part *part = &writing->parts[number % writing->ring_size];
    pthread_mutex_lock(&writing->lock);
    while (!writing->failed && number >= writing->written + writing->ring_size)
        pthread_cond_wait(&writing->changed, &writing->lock);
    bool is_pointless = writing->failed;
    pthread_mutex_unlock(&writing->lock);
    if (is_pointless)
        return true;
    bool done = make_part(writing, number, thread, part, error);
    pthread_mutex_lock(&writing->lock);
    part->is_ready = done;
    done = done && (writing->is_writing || writing->failed || write_ready_parts(writing, error));
    writing->failed |= !done;
    pthread_cond_broadcast(&writing->changed);
    pthread_mutex_unlock(&writing->lock);
    return done;
}

static bool prepare(Writing *writing, const Reference *reference, const char *header, GpuDeflater *const *gpus,
                    Error *error) {
    const OutputOptions *options = writing->options;
    if (!(writing->spellers = allocate_zeroed((size_t)options->threads, sizeof(Speller), error)) ||
        !(writing->parts = allocate_zeroed(writing->ring_size, sizeof(Part), error)))
        return false;
    BamIndex empty = bam_index_empty(reference);
    for (size_t i = 0; i < writing->ring_size; i++)
        writing->parts[i].index = empty;
    for (int i = 0; i < options->threads && file_is_bgzf(options, FILE_ALIGNMENTS); i++) {
        if (!(writing->spellers[i].deflater = deflater_new(options->compression_level, error)))
            return false;
        deflater_use_card(writing->spellers[i].deflater, gpus ? gpus[i] : NULL);
    }
    return options->format != FORMAT_SAM || (writing->header = sam_hdr_parse(strlen(header), header)) ||
           FAIL(error, "htslib cannot read the header, so sorted SAM can't be written; write BAM");
}

static void release(Writing *writing) {
    for (int i = 0; writing->spellers && i < writing->options->threads; i++) {
        deflater_free(writing->spellers[i].deflater);
        buffer_free(&writing->spellers[i].plain);
        buffer_free(&writing->spellers[i].block_starts);
        buffer_free(&writing->spellers[i].unpacked);
        ks_free(&writing->spellers[i].line);
    }
    for (size_t i = 0; writing->parts && i < writing->ring_size; i++) {
        buffer_free(&writing->parts[i].bytes);
        bam_index_free(&writing->parts[i].index);
    }
    free(writing->spellers);
    free(writing->parts);
    sam_hdr_destroy(writing->header);
    pthread_cond_destroy(&writing->changed);
    pthread_mutex_destroy(&writing->lock);
}

bool write_sorted(RecordSort *sort, const OutputOptions *options, const Reference *reference, const char *header,
                  GpuDeflater *const *gpus, PartWriter *write, void *context, Error *error) {
    Writing writing = {
        .sort = sort,
        .options = options,
        .write = write,
        .context = context,
        .ring_size = (size_t)options->threads * PARTS_A_THREAD,
        .last_line = clock_seconds(),
        .lock = PTHREAD_MUTEX_INITIALIZER,
        .changed = PTHREAD_COND_INITIALIZER,
    };
    bool done = prepare(&writing, reference, header, gpus, error) &&
                parallel_for(options->threads, sort_part_count(sort), handle_part, &writing, error);
    release(&writing);
    return done;
}
