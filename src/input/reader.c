#include "input/reader.h"

#include <stdlib.h>

#include "bam_parse.h"
#include "cut_records.h"
#include "input_check.h"
#include "parse.h"
#include "support/log.h"
#include "support/portable.h"

struct ReadChunk {
    CutRecords cut[INPUT_FILES];
    CutBamReads bam;
    uint32_t reads; /* of whole fragments */
    bool parsed;
    ReadBatch batch;
    Buffer originals;
};

struct Reader {
    ReaderOptions options;
    RecordFile files[INPUT_FILES];
    int file_count; /* of the reads' own */
    InputCheck check;
    ReaderStop stop;
    double cut_started, cut_ended; /* the last, on clock_seconds */
    ReadChunk passed;              /* a stripe of another shard */

    /* Only a lone file may be BAM or CRAM, and its first bytes tell. */
    CramSettings cram;
    bool is_known, is_bam, has_bad_header;
    Error header_error;
    BamReads bam;
};

static bool check_different(const Reader *reader, int one, int other, Error *error) {
    const FileStamp *first = reader_stamp(reader, one), *second = reader_stamp(reader, other);
    return !first || !second || first->opened.st_dev != second->opened.st_dev ||
           first->opened.st_ino != second->opened.st_ino ||
           FAIL(error, "%s and %s are the same file; give %s", first->name, second->name,
                other == UMI_FILE ? "--umi a file of UMIs alone, or a read structure"
                                  : "the file of read 1 and the file of read 2");
}

static bool has_one_file(const Reader *reader) {
    return reader->file_count == 1 && !reader->options.umis.path;
}

static bool open_files(Reader *reader, Error *error) {
    const ReaderOptions *options = &reader->options;
    const char *const paths[INPUT_FILES] = {options->paths[0], options->paths[1], options->umis.path};
    int threads = options->threads / reader->file_count;
    reader->cram = (CramSettings){.fasta = options->cram_reference, .needs_no_differences = true};
    Converter converter = bam_converter(has_one_file(reader) ? &reader->cram : NULL);
    RecordFile *last = reader->files;
    for (int i = 0; i < INPUT_FILES; i++) {
        if (!paths[i])
            continue;
        Replay *replay = options->replays ? &options->replays[i] : NULL;
        if (!record_file_open(&reader->files[i], paths[i], replay, threads > 1 ? threads : 1, options->lender,
                              &converter, error))
            return false;
        last = last->partner = &reader->files[i];
    }
    last->partner = reader->files;
    return check_different(reader, 0, 1, error) && check_different(reader, 0, UMI_FILE, error) &&
           check_different(reader, 1, UMI_FILE, error);
}

Reader *reader_open(const ReaderOptions *options, Error *error) {
    Reader *reader = allocate_zeroed(1, sizeof *reader, error);
    if (!reader)
        return NULL;
    reader->options = *options;
    reader->file_count = options->paths[1] ? 2 : 1;
    reader->check.finished = options->replays && options->replays->is_open;
    if (!open_files(reader, error)) {
        reader_close(reader);
        return NULL;
    }
    return reader;
}

static void find_format(Reader *reader) {
    if (reader->is_known)
        return;
    Stream *stream = reader->files[0].stream;
    reader->is_known = true;
    reader->is_bam = has_one_file(reader) && stream_content(stream) != CONTENT_TEXT;
    reader->has_bad_header =
        reader->is_bam && !bam_reads_start(&reader->bam, &reader->options, stream, &reader->header_error);
}

uint64_t reader_position(const Reader *reader) {
    return reader->bam.reads_taken + reader->files[0].records_taken + reader->files[1].records_taken;
}

ReadChunk *read_chunk_new(Error *error) {
    return allocate_zeroed(1, sizeof(ReadChunk), error);
}

void read_chunk_empty(ReadChunk *chunk) {
    if (!chunk)
        return;
    for (CutRecords *cut = chunk->cut; cut < chunk->cut + INPUT_FILES; cut++) {
        const RecordRun *runs = (const RecordRun *)cut->runs.data;
        for (size_t i = 0; i < cut->runs.size / sizeof *runs; i++)
            block_release(runs[i].block);
        cut->runs.size = 0;
        cut->count = 0;
    }
    cut_bam_reads_empty(&chunk->bam);
    chunk->reads = 0;
    chunk->parsed = false;
    chunk->batch.originals = NULL;
}

static void free_arrays(ReadChunk *chunk) {
    for (int i = 0; i < INPUT_FILES; i++)
        buffer_free(&chunk->cut[i].runs);
    buffer_free(&chunk->bam.copies);
    buffer_free(&chunk->bam.reads);
    buffer_free(&chunk->bam.blocks);
    buffer_free(&chunk->batch.text);
    buffer_free(&chunk->batch.reads);
    buffer_free(&chunk->originals);
}

static bool cut_files(Reader *reader, ReadChunk *chunk, uint32_t reads, Error *error) {
    if (reader->is_bam)
        return bam_reads_cut(&reader->bam, &chunk->bam, &reader->stop, reads, &chunk->reads, error);
    return cut_records(&reader->options, reader->files, chunk->cut, reads, &chunk->reads, error);
}

static bool check_chunk(Reader *reader, ReadChunk *chunk, bool is_last, Error *error) {
    const ReadBatch *batch = reader_parse(reader, chunk, error);
    if (!batch)
        return false;
    const char *const names[] = {reader->files[0].name, reader->files[1].name};
    reader->check.expects_mates = reader->options.mixed;
    bool enough = input_check_add(&reader->check, batch) || is_last;
    return !enough || input_check_finish(&reader->check, names, reader->options.phred64, error);
}

/* Any fault in a file that has changed, or in its partner, may come of that. */
static void blame_changed_file(const Reader *reader, Error *error) {
    for (int i = 0; i < INPUT_FILES; i++)
        if (reader_stamp(reader, i) && !file_stamp_check(reader_stamp(reader, i), error))
            return;
}

/* A fault in an earlier record is often why cutting failed, unless the bytes themselves are damaged. */
static void find_first_fault(Reader *reader, ReadChunk *chunk, Error *error) {
    Error earlier;
    if (!reader_parse(reader, chunk, &earlier))
        *error = earlier;
    for (int i = 0; i < INPUT_FILES; i++)
        if (reader->files[i].stream && !block_queue_check(stream_queue(reader->files[i].stream), error))
            return;
}

/* Cuts until the chunk holds `reads`, or the input ends. */
static bool fill_chunk(Reader *reader, ReadChunk *chunk, uint32_t reads, Error *error) {
    if (cut_files(reader, chunk, reads, error))
        return true;
    find_first_fault(reader, chunk, error);
    blame_changed_file(reader, error);
    return false;
}

void reader_set_stop(Reader *reader, ReaderStop stop) {
    reader->stop = stop;
    reader->bam.is_at_new_group = false;
}

bool reader_has_stopped(const Reader *reader) {
    return reader->bam.is_at_new_group || (reader->stop.position && reader_position(reader) >= reader->stop.position);
}

/* The reads from here to the end of the stripe, or to the stop. */
static int64_t reads_in_reach(const Reader *reader, Shard shard) {
    uint64_t position = reader_position(reader);
    int64_t reads = shard.count > 1 ? SHARD_STRIPE_READS - (int64_t)(position % SHARD_STRIPE_READS) : UINT32_MAX;
    return reader->stop.position ? min_int64(reads, (int64_t)(reader->stop.position - position)) : reads;
}

static bool fill_with_stripes(Reader *reader, ReadChunk *chunk, Shard shard, uint32_t reads, Error *error) {
    for (bool ended = false; !ended && chunk->reads < reads && !reader_has_stopped(reader);) {
        ReadChunk *target = shard_holds(shard, reader_position(reader)) ? chunk : &reader->passed;
        uint32_t goal =
            (uint32_t)min_int64(target->reads + reads_in_reach(reader, shard), target == chunk ? reads : UINT32_MAX);
        if (!fill_chunk(reader, target, goal, error))
            return false;
        ended = target->reads < goal;
        read_chunk_empty(&reader->passed);
    }
    return true;
}

/* A caller that comes straight back has room for more batches, so reading is what holds the run back. */
static void set_pace(Reader *reader) {
    double now = clock_seconds();
    bool hurries = now - reader->cut_ended < (reader->cut_ended - reader->cut_started) / 2;
    reader->cut_started = now;
    for (int i = 0; i < INPUT_FILES; i++)
        if (reader->files[i].stream)
            stream_hurry(reader->files[i].stream, hurries);
}

bool reader_cut(Reader *reader, ReadChunk *chunk, Shard shard, uint32_t reads, uint32_t *count, Error *error) {
    set_pace(reader);
    read_chunk_empty(chunk);
    *count = 0;
    find_format(reader);
    if (reader->has_bad_header) {
        *error = reader->header_error;
        return false;
    }
    if (!fill_with_stripes(reader, chunk, shard, reads, error))
        return false;
    *count = chunk->reads;
    reader->cut_ended = clock_seconds();
    return reader->check.finished || check_chunk(reader, chunk, *count < reads, error);
}

const ReadBatch *reader_parse(Reader *reader, ReadChunk *chunk, Error *error) {
    if (!chunk->parsed &&
        !(reader->is_bam
              ? parse_bam_reads(&reader->bam, &chunk->bam, chunk->reads, &chunk->batch, error)
              : parse_records(&reader->options, chunk->cut, chunk->reads, &chunk->batch, &chunk->originals, error))) {
        blame_changed_file(reader, error);
        return NULL;
    }
    chunk->parsed = true;
    return &chunk->batch;
}

const char *reader_header_lines(Reader *reader) {
    find_format(reader);
    return reader->has_bad_header ? NULL : reader->bam.header_lines.data;
}

void reader_keep_read_groups(Reader *reader, const char *prefix) {
    reader->bam.group_prefix = prefix;
}

bool reader_collates(Reader *reader) {
    find_format(reader);
    return reader->bam.is_collated;
}

const FileStamp *reader_stamp(const Reader *reader, int file) {
    return reader->files[file].stream ? &stream_source(reader->files[file].stream)->stamp : NULL;
}

bool reader_is_empty(const Reader *reader) {
    return reader_position(reader) == 0;
}

double reader_progress(const Reader *reader) {
    if (reader->is_bam)
        return bam_reads_progress(&reader->bam);
    double first = stream_progress(reader->files[0].stream);
    return first < 0 && reader->file_count == 2 ? stream_progress(reader->files[1].stream) : first;
}

void reader_cancel(Reader *reader) {
    for (int i = 0; i < INPUT_FILES; i++)
        if (reader->files[i].stream)
            stream_cancel(reader->files[i].stream);
}

void reader_close(Reader *reader) {
    if (!reader)
        return;
    for (int i = 0; i < INPUT_FILES; i++)
        record_file_close(&reader->files[i]);
    bam_reads_free(&reader->bam);
    free_arrays(&reader->passed);
    free(reader);
}

void read_chunk_free(ReadChunk *chunk) {
    if (!chunk)
        return;
    free_arrays(chunk);
    free(chunk);
}
