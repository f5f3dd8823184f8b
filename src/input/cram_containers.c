#include "cram_containers.h"

#include <errno.h>
#include <fcntl.h>
#include <htslib/cram.h>
#include <htslib/hfile.h>
#include <libdeflate.h>
#include <pthread.h>
#include <stdio.h>

#include "support/parallel.h"
#include "support/portable.h"

enum {
    FILE_DEFINITION_BYTES = 26,
    LONGEST_OPENING = 64, /* of a container's header, up to its list of slices */
    LONGEST_NUMBER = 5,
    SEVERAL_CONTIGS = -2,
    /* After a container of several contigs, htslib may load whole contigs and keep them. So its file is opened anew
     * once they have this many bases. */
    MAX_KEPT_BASES = 32 << 20,
};

typedef struct {
    int64_t start, end; /* in the file */
    int32_t contig, records;
    uint64_t records_before;
} ContainerPlace;

typedef struct {
    const CramDecoding *decoding;
    BlockQueue *queue;

    pthread_mutex_t lock; /* guards the rest */
    pthread_cond_t turn_passed;
    ContainerPlace last;      /* that was claimed */
    uint64_t claimed, turn;   /* the second counts the containers whose blocks have their places in the queue */
    bool ends_claims, failed; /* the second, once a failure has had its turn */
    Buffer header;
} Containers;

/* One thread's. */
typedef struct {
    CramHandle handle;
    bool may_keep_contigs;
    int64_t kept_bases;
    Buffer records, blocks;
} Decoder;

int reopen_source(const Source *source) {
    char path[32];
    (void)snprintf(path, sizeof path, "/proc/self/fd/%d", source->descriptor);
    return open(path, O_RDONLY | O_CLOEXEC);
}

/* ITF-8, or with a `longest` of 8, LTF-8, of which the value is not wanted. */
static int32_t take_number(const uint8_t **next, int longest) {
    const uint8_t *bytes = *next;
    int more = 0;
    while (more < longest && *bytes & 0x80 >> more)
        more++;
    *next += 1 + more;
    uint32_t value = *bytes & 0xffU >> more;
    for (int i = 1; i <= more; i++)
        value = i == 4 ? value << 4 | (bytes[i] & 0xf) : value << 8 | bytes[i];
    return (int32_t)value;
}

/* Zeros stand for what lies past the file's end. */
static bool read_header_bytes(Containers *containers, int64_t start, size_t size, Error *error) {
    const Source *source = containers->decoding->source;
    if (!buffer_reserve(&containers->header, size, error))
        return false;
    memset(containers->header.data, 0, size);
    return source_read_at(source, containers->header.data, (size_t)min_int64((int64_t)size, source->size - start),
                          start, error);
}

/* Makes the container after the last one the last. */
static bool read_next_header(Containers *containers, Error *error) {
    ContainerPlace *place = &containers->last;
    *place = (ContainerPlace){.start = place->end, .records_before = place->records_before + (uint64_t)place->records};
    if (!read_header_bytes(containers, place->start, LONGEST_OPENING, error))
        return false;
    const uint8_t *bytes = (const uint8_t *)containers->header.data, *next = bytes + sizeof(uint32_t);
    static const int LONGEST[] = {4, 4, 4, 4, 8, 8, 4, 4};
    int32_t fields[sizeof LONGEST / sizeof *LONGEST];
    for (size_t i = 0; i < sizeof LONGEST / sizeof *LONGEST; i++)
        fields[i] = take_number(&next, LONGEST[i]);
    int32_t slices = fields[7];
    int64_t opening = next - bytes, left = containers->decoding->source->size - place->start;
    if (slices < 0 || slices > min_int64(left, UINT16_MAX))
        return cram_fail_as_damaged(containers->decoding, place->records_before, error);

    if (!read_header_bytes(containers, place->start, LONGEST_OPENING + (size_t)slices * LONGEST_NUMBER, error))
        return false;
    bytes = (const uint8_t *)containers->header.data;
    for (next = bytes + opening; slices > 0; slices--)
        (void)take_number(&next, 4);
    uint32_t size, checksum;
    memcpy(&size, bytes, sizeof size);
    memcpy(&checksum, next, sizeof checksum);
    place->end = place->start + (next - bytes) + (int64_t)sizeof checksum + size;
    place->contig = fields[0];
    place->records = fields[3];
    return (checksum == libdeflate_crc32(0, bytes, (size_t)(next - bytes)) && place->records >= 0 &&
            place->end - place->start <= left) ||
           cram_fail_as_damaged(containers->decoding, place->records_before, error);
}

static bool check_end_marker(const Containers *containers, Error *error) {
    const CramDecoding *decoding = containers->decoding;
    uint8_t last[CRAM_MARKER_BYTES];
    return source_read_at(decoding->source, last, sizeof last, decoding->source->size - CRAM_MARKER_BYTES, error) &&
           (is_cram_end_marker(last, 3) ||
            cram_fail_as_damaged(decoding, containers->last.records_before + (uint64_t)containers->last.records,
                                 error));
}

/* The next container that has records; it has none at the end. Its turn is taken even after a failure. */
static bool claim_container(Containers *containers, ContainerPlace *place, uint64_t *turn, Error *error) {
    pthread_mutex_lock(&containers->lock);
    bool done = true;
    *place = (ContainerPlace){0};
    while (!containers->ends_claims && place->records == 0) {
        bool is_at_end = containers->last.end == containers->decoding->source->size;
        done = is_at_end ? check_end_marker(containers, error) : read_next_header(containers, error);
        containers->ends_claims = is_at_end || !done;
        /* The first holds the SAM header. */
        if (!containers->ends_claims && containers->last.start > FILE_DEFINITION_BYTES)
            *place = containers->last;
    }
    *turn = containers->claimed++;
    pthread_mutex_unlock(&containers->lock);
    return done;
}

static bool open_decoder(Decoder *decoder, const CramDecoding *decoding, Error *error) {
    cram_handle_close(&decoder->handle);
    decoder->may_keep_contigs = false;
    decoder->kept_bases = 0;
    int descriptor = reopen_source(decoding->source);
    if (descriptor < 0)
        return FAIL(error, "cannot read %s: %s; use fewer threads", decoding->source->name, strerror(errno));
    return (cram_handle_open(&decoder->handle, descriptor) || cram_fail_as_damaged(decoding, 0, error)) &&
           cram_handle_prepare(&decoder->handle, decoding, error);
}

static bool decode_container(Decoder *decoder, const CramDecoding *decoding, ContainerPlace place, Error *error) {
    CramHandle *handle = &decoder->handle;
    if ((!handle->file || decoder->kept_bases > MAX_KEPT_BASES) && !open_decoder(decoder, decoding, error))
        return false;
    decoder->may_keep_contigs |= place.contig == SEVERAL_CONTIGS;
    decoder->records.size = 0;
    if (cram_seek(handle->file->fp.cram, place.start, SEEK_SET) != 0)
        return cram_fail_as_damaged(decoding, place.records_before, error);
    uint64_t count = place.records_before;
    for (int32_t i = 0, contig = -1; i < place.records; i++, contig = handle->record->core.tid) {
        if (sam_read1(handle->file, handle->header, handle->record) < 0)
            return cram_fail_to_decode(decoding, count, error);
        if (!cram_handle_append(handle, decoding, ++count, &decoder->records, error))
            return false;
        if (decoder->may_keep_contigs && handle->record->core.tid != contig)
            decoder->kept_bases += sam_hdr_tid2len(handle->header, handle->record->core.tid);
    }
    /* Its slices must hold just the records that it states. */
    off_t end = htell(cram_fd_get_fp(handle->file->fp.cram));
    return (end == place.end && cram_seek(handle->file->fp.cram, decoding->source->size, SEEK_SET) == 0 &&
            sam_read1(handle->file, handle->header, handle->record) < 0) ||
           cram_fail_as_damaged(decoding, count, error);
}

/* False once an earlier container has failed. */
static bool wait_for_turn(Containers *containers, uint64_t turn) {
    pthread_mutex_lock(&containers->lock);
    while (containers->turn != turn)
        pthread_cond_wait(&containers->turn_passed, &containers->lock);
    bool goes_on = !containers->failed;
    pthread_mutex_unlock(&containers->lock);
    return goes_on;
}

static void pass_turn(Containers *containers, bool failed) {
    pthread_mutex_lock(&containers->lock);
    containers->turn++;
    containers->failed |= failed;
    containers->ends_claims |= failed;
    pthread_cond_broadcast(&containers->turn_passed);
    pthread_mutex_unlock(&containers->lock);
}

static bool take_containers(Containers *containers, Decoder *decoder, Error *error) {
    for (;;) {
        ContainerPlace place;
        uint64_t turn = 0;
        bool done = claim_container(containers, &place, &turn, error) &&
                    (place.records == 0 || decode_container(decoder, containers->decoding, place, error));
        bool is_wanted = wait_for_turn(containers, turn), publishes = is_wanted && done && place.records > 0;
        done = done &&
               (!publishes || reserve_record_blocks(containers->queue, &decoder->records, &decoder->blocks, error));
        pass_turn(containers, !done);
        if (!publishes || !done)
            return done || !is_wanted;
        if (!publish_record_blocks(&decoder->records, &decoder->blocks, place.end, error))
            return false;
    }
}

static bool run_decoder(void *context, size_t item, int thread, Error *error) {
    (void)item, (void)thread;
    Decoder decoder = {0};
    bool done = take_containers(context, &decoder, error);
    cram_handle_close(&decoder.handle);
    buffer_free(&decoder.records);
    buffer_free(&decoder.blocks);
    return done;
}

bool decode_containers(const CramDecoding *decoding, int threads, BlockQueue *queue, Error *error) {
    Containers containers = {.decoding = decoding,
                             .queue = queue,
                             .lock = PTHREAD_MUTEX_INITIALIZER,
                             .turn_passed = PTHREAD_COND_INITIALIZER,
                             .last = {.end = FILE_DEFINITION_BYTES}};
    bool done = parallel_for(threads, (size_t)threads, run_decoder, &containers, error);
    buffer_free(&containers.header);
    pthread_cond_destroy(&containers.turn_passed);
    pthread_mutex_destroy(&containers.lock);
    return done;
}
