#include "cram_input.h"

#include <htslib/kstring.h>
#include <htslib/thread_pool.h>
#include <limits.h>
#include <stdlib.h>
#include <unistd.h>

#include "cram_containers.h"
#include "cram_fasta.h"
#include "source_pipe.h"
#include "support/portable.h"

enum { MAX_CONTIGS_OF_DECODERS = 1 << 20 }; /* each has a copy of the header, at about 500 bytes a contig */

typedef struct {
    const CramSettings *settings;
    Source *source;
    bool is_whole_file; /* a regular one, which is read from its start */
    SourcePipe copy;
    CramHandle handle;
    htsThreadPool pool;
    int threads;
    CramDecoding decoding;
    char fasta[PATH_MAX];
    Buffer records, blocks;
} CramInput;

static void close_file(CramInput *input) {
    cram_handle_close(&input->handle);
    source_pipe_finish(&input->copy);
}

void cram_input_close(void *context) {
    CramInput *input = context;
    source_cancel(input->source);
    close_file(input);
    if (input->pool.pool)
        hts_tpool_destroy(input->pool.pool);
    buffer_free(&input->records);
    buffer_free(&input->blocks);
    free(input);
}

void *cram_input_open(const void *settings, Source *source, int threads, Buffer *header, Error *error) {
    CramInput *input = allocate_zeroed(1, sizeof *input, error);
    if (!input)
        return NULL;
    *input = (CramInput){
        .settings = settings,
        .source = source,
        .is_whole_file = source->size >= 0 && source_position(source) == 0,
        .threads = threads,
        .decoding = {.source = source, .needs_no_differences = ((const CramSettings *)settings)->needs_no_differences}};
    hts_set_log_level(HTS_LOG_OFF);
    int descriptor = -1;
    if (source_pipe_start(&input->copy, source, &descriptor, error) &&
        (cram_handle_open(&input->handle, descriptor) || cram_fail_as_damaged(&input->decoding, 0, error))) {
        const char *text = sam_hdr_str(input->handle.header);
        if (buffer_append(header, text ? text : "", text ? strlen(text) + 1 : 1, error))
            return input;
    }
    cram_input_close(input);
    return NULL;
}

static bool find_reference(CramInput *input, Error *error) {
    const CramSettings *settings = input->settings;
    sam_hdr_t *header = input->handle.header;
    input->decoding.doubts_reference = sam_hdr_nref(header) > 0 && !settings->is_checked;
    if (!settings->fasta || sam_hdr_nref(header) == 0)
        return true;
    input->decoding.fasta = input->fasta;
    return cram_fasta_locate(settings->fasta, input->fasta, error) &&
           (settings->is_checked || cram_fasta_check(input->fasta, header, input->source->name, input->threads, error));
}

static bool publish(CramInput *input, BlockQueue *queue, Error *error) {
    bool done = reserve_record_blocks(queue, &input->records, &input->blocks, error) &&
                publish_record_blocks(&input->records, &input->blocks, input->source->offset, error);
    input->records.size = 0;
    return done;
}

static bool check_end(CramInput *input, uint64_t count, Error *error) {
    int version = hts_get_format(input->handle.file)->version.major;
    close_file(input);
    if (input->copy.failed) {
        *error = input->copy.error;
        return false;
    }
    return (input->source->ended &&
            is_cram_end_marker(input->copy.tail + PIPE_TAIL_BYTES - CRAM_MARKER_BYTES, version)) ||
           cram_fail_as_damaged(&input->decoding, count, error);
}

/* With one htslib file, whose threads share the reference. */
static bool decode_stream(CramInput *input, BlockQueue *queue, Error *error) {
    CramHandle *handle = &input->handle;
    if (!cram_handle_prepare(handle, &input->decoding, error))
        return false;
    if (input->threads > 1 && (input->pool.pool = hts_tpool_init(input->threads)))
        (void)hts_set_thread_pool(handle->file, &input->pool); /* a failure only costs time */
    uint64_t count = 0;
    int status = 0;
    while ((status = sam_read1(handle->file, handle->header, handle->record)) >= 0)
        if (!cram_handle_append(handle, &input->decoding, ++count, &input->records, error) ||
            (input->records.size >= BLOCK_BYTES - BLOCK_HEADROOM && !publish(input, queue, error)))
            return false;
    return (status == -1 || cram_fail_to_decode(&input->decoding, count, error)) && publish(input, queue, error) &&
           check_end(input, count, error);
}

/* How many threads can each decode containers, or 0. With unsorted alignments, each would need the whole reference. */
static int count_decoders(const CramInput *input) {
    kstring_t order = {0};
    int contigs = sam_hdr_nref(input->handle.header);
    bool is_sorted = sam_hdr_find_tag_hd(input->handle.header, "SO", &order) == 0 && !strcmp(order.s, "coordinate");
    ks_free(&order);
    bool suits =
        input->is_whole_file && hts_get_format(input->handle.file)->version.major == 3 && (is_sorted || !contigs);
    int descriptor = suits ? reopen_source(input->source) : -1;
    if (descriptor < 0)
        return 0;
    close(descriptor);
    return min_int(input->threads, 1 + MAX_CONTIGS_OF_DECODERS / (contigs + 1));
}

bool cram_input_convert(void *context, BlockQueue *queue, Error *error) {
    CramInput *input = context;
    block_queue_stop_inspecting(queue);
    if (!find_reference(input, error))
        return false;
    int decoders = count_decoders(input);
    if (decoders < 2)
        return decode_stream(input, queue, error);
    close_file(input);
    return decode_containers(&input->decoding, decoders, queue, error);
}
