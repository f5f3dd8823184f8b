#include "unaligned_bam.h"

#include <htslib/hfile.h>
#include <htslib/sam.h>
#include <htslib/thread_pool.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>
#include <zlib.h>

#include "batch/bam_record.h"
#include "batch/reads.h"
#include "source_pipe.h"
#include "support/parallel.h"
#include "support/portable.h"
#include "support/stream/gzip_member.h"

#define REALIGN "to align it again, pipe `samtools collate -Ou FILE | samtools fastq -` into `aligner mem -p`"

enum { MAGIC_BYTES = 4, HIGHEST_QUALITY = '~' - PHRED_OFFSET };

typedef struct {
    Source *source;
    SourcePipe copy;
    htsFile *file;
    htsThreadPool threads;
    sam_hdr_t *header;
    bam1_t *records[2];
    uint64_t count; /* of the records read */
    kstring_t text; /* not yet published */
} Unaligned;

static bool first_member_is_bam(const Source *source) {
    uint8_t magic[MAGIC_BYTES] = {0};
    z_stream inflater = {
        .next_in = source->next, .avail_in = (uInt)source->available, .next_out = magic, .avail_out = sizeof magic};
    if (inflateInit2(&inflater, MAX_WBITS + 16) != Z_OK)
        return false;
    (void)inflate(&inflater, Z_SYNC_FLUSH);
    (void)inflateEnd(&inflater);
    return memcmp(magic, "BAM\1", sizeof magic) == 0;
}

static bool source_is_bam_or_cram(Source *source, Content *content, Error *error) {
    if (!source_peek(source, BGZF_HEADER_BYTES, error))
        return false;
    if (source->available < BGZF_HEADER_BYTES)
        return true;
    size_t member_size = bgzf_block_size(source->next);
    if (!source_peek(source, member_size, error))
        return false;
    if (member_size > 0 ? first_member_is_bam(source) : memcmp(source->next, "CRAM", MAGIC_BYTES) == 0)
        *content = CONTENT_CONVERTED;
    return true;
}

static bool fail_as_damaged(const Unaligned *file, Error *error) {
    return FAIL(error, "%s is truncated or damaged after record %" PRIu64 "; copy it again", file->source->name,
                file->count);
}

static bool open_file(Unaligned *file, Error *error) {
    int descriptor = -1;
    if (!source_pipe_start(&file->copy, file->source, &descriptor, error))
        return false;
    hts_set_log_level(HTS_LOG_OFF);
    hFILE *stream = hdopen(descriptor, "r");
    if (!stream)
        close(descriptor);
    file->file = stream ? hts_hopen(stream, "-", "r") : NULL;
    if (stream && !file->file)
        hclose_abruptly(stream);
    file->header = file->file ? sam_hdr_read(file->file) : NULL;
    file->records[0] = bam_init1();
    file->records[1] = bam_init1();
    if (!file->header || !file->records[0] || !file->records[1])
        return fail_as_damaged(file, error);
    /* To decode such a file, htslib might try to download its reference. */
    if (hts_get_format(file->file)->format == cram && sam_hdr_nref(file->header) > 0)
        return FAIL(error, "%s is CRAM with a reference, and only unaligned CRAM is read; " REALIGN,
                    file->source->name);
    return true;
}

static bool keep_header_lines(sam_hdr_t *header, Buffer *lines, Error *error) {
    for (const char *line = sam_hdr_str(header); line && *line; line += strspn(line, "\r\n")) {
        size_t length = strcspn(line, "\r\n");
        bool kept = strncmp(line, "@RG\t", strlen("@RG\t")) == 0 || strncmp(line, "@CO\t", strlen("@CO\t")) == 0;
        if (kept && !(buffer_append(lines, line, length, error) && buffer_append(lines, "\n", 1, error)))
            return false;
        line += length;
    }
    return buffer_append(lines, "", 1, error);
}

static void unaligned_close(void *context) {
    Unaligned *file = context;
    source_cancel(file->source); /* or htslib's own thread could wait on a silent pipe */
    if (file->file)
        (void)hts_close(file->file);
    source_pipe_finish(&file->copy);
    if (file->threads.pool)
        hts_tpool_destroy(file->threads.pool);
    sam_hdr_destroy(file->header);
    bam_destroy1(file->records[0]);
    bam_destroy1(file->records[1]);
    ks_free(&file->text);
    free(file);
}

static void *unaligned_open(const void *settings, Source *source, int threads, Buffer *lines, Error *error) {
    (void)settings;
    Unaligned *file = allocate_zeroed(1, sizeof *file, error);
    if (!file)
        return NULL;
    file->source = source;
    if (!open_file(file, error) || !keep_header_lines(file->header, lines, error)) {
        unaligned_close(file);
        return NULL;
    }
    if (threads > 1) /* a failure only costs time */
        file->threads.pool = hts_tpool_init(threads < MAX_DECODER_THREADS ? threads : MAX_DECODER_THREADS);
    if (file->threads.pool && thread_can_start())
        (void)hts_set_thread_pool(file->file, &file->threads);
    return file;
}

static bool fail_at(const Unaligned *file, const bam1_t *record, const char *problem, Error *error) {
    return FAIL(error, "%s: record %" PRIu64 " (%s) %s", file->source->name, file->count, bam_get_qname(record),
                problem);
}

static bool read_record(Unaligned *file, bam1_t *record, bool *ended, Error *error) {
    int status = sam_read1(file->file, file->header, record);
    *ended = status == -1;
    if (status < 0)
        return *ended || fail_as_damaged(file, error);
    file->count++;
    return (record->core.flag & (BAM_FUNMAP | BAM_FSECONDARY | BAM_FSUPPLEMENTARY)) == BAM_FUNMAP ||
           fail_at(file, record, "is aligned, and only unaligned BAM and CRAM are read; " REALIGN, error);
}

static bool has_letter_below(const char *text, const char *end, uint8_t lowest) {
    bool found = false;
    for (; text < end; text++)
        found |= (uint8_t)*text < lowest;
    return found;
}

static bool put_first_line(Unaligned *file, const bam1_t *record, int mate, Error *error) {
    kstring_t *text = &file->text;
    const char *name = bam_get_qname(record);
    if (has_letter_below(name, name + strlen(name), '!'))
        return fail_at(file, record, "has a blank in its name, which SAM forbids; rename the read", error);
    if (kputc('@', text) < 0 || kputs(name, text) < 0 || kputs(mate ? "/2" : "/1", text) < 0)
        return FAIL(error, "out of host memory while reading %s", file->source->name);
    const uint8_t *tag = bam_get_aux(record), *end = record->data + record->l_data;
    while (tag < end) {
        size_t start = text->l + 1;
        tag = end - tag > 3 && kputc('\t', text) >= 0 ? sam_format_aux1(tag, tag[2], tag + 3, end, text) : NULL;
        if (!tag || has_letter_below(text->s + start, text->s + text->l, ' '))
            return fail_at(file, record, "has a tag that SAM can't hold; mend or remove the record", error);
    }
    return true;
}

/* False if one is too high for text. */
static bool decode_qualities(const uint8_t *scores, size_t length, bool reverse, char *qualities) {
    uint64_t top_bits = 0;
    size_t i = 0;
    for (uint64_t eight; !reverse && i + sizeof eight <= length; i += sizeof eight) {
        memcpy(&eight, scores + i, sizeof eight);
        top_bits |= eight | (eight + (INT8_MAX - HIGHEST_QUALITY) * EVERY_BYTE);
        eight += PHRED_OFFSET * EVERY_BYTE;
        memcpy(qualities + i, &eight, sizeof eight);
    }
    for (; i < length; i++) {
        top_bits |= scores[i] > HIGHEST_QUALITY ? UINT64_MAX : 0;
        qualities[reverse ? length - 1 - i : i] = (char)(scores[i] + PHRED_OFFSET);
    }
    return (top_bits & 0x80 * EVERY_BYTE) == 0;
}

/* A record that is flagged as reversed gets its sequenced strand back. */
static bool put_record(Unaligned *file, const bam1_t *record, int mate, Error *error) {
    size_t length = (size_t)record->core.l_qseq;
    if (!put_first_line(file, record, mate, error))
        return false;
    if (ks_resize(&file->text, file->text.l + 2 * length + sizeof "\t0\n\n+\n\n") < 0)
        return FAIL(error, "out of host memory while reading %s", file->source->name);
    const uint8_t *scores = bam_get_qual(record);
    bool has_qualities = length > 0 && scores[0] != MISSING_QUALITY;
    int mark = (has_qualities ? 0 : MARK_NO_QUALITIES) | (record->core.flag & BAM_FQCFAIL ? MARK_FAILED_QC : 0);
    char *bases = stpcpy(file->text.s + file->text.l, (char[]){'\t', (char)('0' + mark), '\n', '\0'});
    decode_bases(bam_get_seq(record), length, bam_is_rev(record), bases);
    char *qualities = stpcpy(bases + length, "\n+\n");
    if (!has_qualities)
        memset(qualities, '~', length);
    else if (!decode_qualities(scores, length, bam_is_rev(record), qualities))
        return fail_at(file, record, "has a quality above 93; mend or remove the record", error);
    file->text.l = (size_t)(stpcpy(qualities + length, "\n") - file->text.s);
    return true;
}

static bool are_mates(const bam1_t *first, const bam1_t *second) {
    const int mask = BAM_FPAIRED | BAM_FREAD1 | BAM_FREAD2;
    return (first->core.flag & mask) == (BAM_FPAIRED | BAM_FREAD1) &&
           (second->core.flag & mask) == (BAM_FPAIRED | BAM_FREAD2) &&
           strcmp(bam_get_qname(first), bam_get_qname(second)) == 0;
}

static bool put_fragment(Unaligned *file, bool *ended, Error *error) {
    bam1_t **records = file->records;
    if (!read_record(file, records[0], ended, error))
        return false;
    if (*ended || !(records[0]->core.flag & BAM_FPAIRED))
        return *ended || put_record(file, records[0], 0, error);
    if (!read_record(file, records[1], ended, error))
        return false;
    int first = records[0]->core.flag & BAM_FREAD1 ? 0 : 1;
    if (!*ended && are_mates(records[first], records[!first]))
        return put_record(file, records[first], 0, error) && put_record(file, records[!first], 1, error);
    file->count -= !*ended;
    return fail_at(file, records[0],
                   "is paired, and its mate doesn't follow; check that the file is whole, and group "
                   "it by name with `samtools collate`",
                   error);
}

static bool publish_block(Unaligned *file, BlockQueue *queue, Error *error) {
    kstring_t *text = &file->text;
    Block *block = NULL;
    if (!block_queue_reserve(queue, &block, 1, error))
        return false;
    block->size = text->l < BLOCK_BYTES ? text->l : BLOCK_BYTES;
    block->file_position = file->source->offset;
    memcpy(block->text, text->s, block->size);
    text->l -= block->size;
    memmove(text->s, text->s + block->size, text->l);
    return block_publish(block, error);
}

/* htslib only warns of a missing end marker, so a file cut between two blocks would pass for whole. */
static bool check_end(Unaligned *file, Error *error) {
    static const uint8_t bam_end[] = {0x1b, 0, 3, 0, 0, 0, 0, 0, 0, 0, 0, 0};
    static const uint8_t cram_end[] = {1, 0, 6, 6, 1, 0, 1, 0, 1, 0, 0xee, 0x63, 0x01, 0x4b};
    const htsFormat *format = hts_get_format(file->file);
    bool is_cram = format->format == cram;
    /* Before version 3, CRAM's blocks end without the four bytes of a checksum. */
    size_t size = !is_cram ? sizeof bam_end : format->version.major >= 3 ? sizeof cram_end : sizeof cram_end - 4;
    (void)hts_close(file->file);
    file->file = NULL;
    source_pipe_finish(&file->copy);
    if (file->copy.failed) {
        *error = file->copy.error;
        return false;
    }
    const uint8_t *end = file->copy.tail + PIPE_TAIL_BYTES - size;
    return (file->source->ended && memcmp(end, is_cram ? cram_end : bam_end, size) == 0) ||
           fail_as_damaged(file, error);
}

static bool unaligned_convert(void *context, BlockQueue *queue, Error *error) {
    Unaligned *file = context;
    for (bool ended = false; !ended;) {
        if (!put_fragment(file, &ended, error))
            return false;
        while (file->text.l >= (ended ? 1 : BLOCK_BYTES))
            if (!publish_block(file, queue, error))
                return false;
    }
    return check_end(file, error);
}

const Converter UNALIGNED_BAM_CONVERTER = {NULL, source_is_bam_or_cram, unaligned_open, unaligned_convert,
                                           unaligned_close};
