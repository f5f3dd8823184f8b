/* Starts, writes and ends a run's files. */
#include "output/output.h"

#include <libgen.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "bgzf.h"
#include "cram/cram_parts.h"
#include "files.h"
#include "header.h"
#include "layout.h"
#include "part_encoder.h"
#include "replaced_reads.h"
#include "transcript_records.h"

enum { SAM_EXPANSION = 2 }; /* text takes up to about this many times BAM's bytes */

struct Output {
    const OutputOptions *options;
    const Reference *reference;
    Files files;
    ReplacedReads *replaced[OUTPUT_FILES]; /* NULL for a file that replaces no reads */
    CramFile *cram;
    uint64_t written;            /* bytes of the alignments' file, unless it is CRAM */
    GpuDeflater **gpu_deflaters; /* one a thread, or NULL */
    CardCodecs **cram_codecs;    /* likewise */

    /* For sorted output. */
    Buffer header;      /* SAM's text, with a NUL */
    PartEncoder *parts; /* unless it is CRAM */
    CramParts *cram_parts;
    BamIndex index;
};

static bool open_replaced_reads(Output *output, Error *error) {
    const OutputOptions *options = output->options;
    for (int file = FILE_UNALIGNED; file < OUTPUT_FILES && !options->force; file++) {
        const char *path = output->files.all[file].name;
        if (file_kind(output->files.all[file].target) == KIND_READS &&
            !(output->replaced[file] = replaced_reads_open(path, file_is_bgzf(options, file), options->threads, error)))
            return false;
    }
    return true;
}

Output *output_open(const OutputOptions *options, const ReportPath reports[ALL_FILES], InputPaths inputs,
                    Error *error) {
    Output *output = allocate_zeroed(1, sizeof *output, error);
    if (!output)
        return NULL;
    output->options = options;
    if (!files_open(&output->files, options, reports, inputs, error) || !open_replaced_reads(output, error)) {
        output_close(output);
        return NULL;
    }
    return output;
}

bool output_list_files(const OutputOptions *options, const ReportPath reports[ALL_FILES], Buffer *paths, Error *error) {
    Files *files = allocate_zeroed(1, sizeof *files, error);
    bool ok = files != NULL;
    Error ignored;
    bool is_found = ok && files_find(files, options, reports, &ignored);
    for (int file = 0; is_found && ok && file < ALL_FILES; file++) {
        const char *target = files->all[file].target;
        ok = !*target || buffer_append(paths, target, strlen(target) + 1, error);
    }
    free(files);
    return ok;
}

const char *output_file_name(const Output *output, int file) {
    return output->files.all[file].is_open ? output->files.all[file].name : NULL;
}

bool output_is_regular_file(const Output *output, int file) {
    return *output->files.all[file].target != '\0';
}

void output_name_sample(const Output *output, int file, char name[NAME_MAX + 1]) {
    name_sample(output->files.all[file].name, name);
}

void output_spill_folder(const Output *output, char folder[PATH_MAX]) {
    const char *target = output->files.all[FILE_ALIGNMENTS].target;
    bool is_beside = *target && !output->options->temporary_folder;
    (void)snprintf(folder, PATH_MAX, "%s", is_beside ? target : temporary_folder(output->options));
    if (is_beside)
        (void)dirname(folder);
}

size_t output_card_bytes(const OutputOptions *options) {
    size_t each = options->format == FORMAT_CRAM           ? CARD_CODECS_BYTES
                  : file_is_bgzf(options, FILE_ALIGNMENTS) ? GPU_DEFLATER_BYTES
                                                           : 0;
    return options->compression_level == DEFAULT_COMPRESSION ? (size_t)options->threads * each : 0;
}

void output_borrow_deflaters(Output *output, const CardDeflaters *deflaters) {
    output->gpu_deflaters = deflaters->list;
    output->cram_codecs = deflaters->cram_codecs;
}

void output_equip_encoder(const Output *output, Encoder *encoder, int thread) {
    if (output->gpu_deflaters && (!output->options->sorted || output->options->transcriptome_path))
        encoder_use_card(encoder, output->gpu_deflaters[thread]);
    if (output->cram && !output->options->sorted)
        encoder_use_cram(encoder, cram_thread_encoder(output->cram, thread));
}

static bool write_bytes(Output *output, int file, const Buffer *bytes, Error *error) {
    if (file == FILE_ALIGNMENTS && output->cram)
        return cram_write(output->cram, bytes, error);
    output->written += file == FILE_ALIGNMENTS ? bytes->size : 0;
    return destination_write(&output->files.all[file], bytes->data, bytes->size, error);
}

static bool is_bgzf(const Output *output, int file) {
    return file < OUTPUT_FILES ? file_is_bgzf(output->options, file) : file == FILE_CSI;
}

/* Deflates them if the file is BGZF. */
static bool write_plain(Output *output, int file, const Buffer *bytes, Error *error) {
    if (!is_bgzf(output, file))
        return write_bytes(output, file, bytes, error);
    Buffer blocks = {0};
    Deflater *deflater = deflater_new(output->options->compression_level, error);
    bool done = deflater && append_bgzf(deflater, bytes->data, bytes->size, &blocks, error) &&
                write_bytes(output, file, &blocks, error);
    deflater_free(deflater);
    buffer_free(&blocks);
    return done;
}

static bool write_header(Output *output, const Index *index, const Buffer *header, Error *error) {
    if (output->options->format != FORMAT_CRAM)
        return write_plain(output, FILE_ALIGNMENTS, header, error);
    Destination *all = output->files.all, *index_file = all[FILE_INDEX].is_open ? &all[FILE_INDEX] : NULL;
    output->cram =
        cram_start(&all[FILE_ALIGNMENTS], index_file, output->options, index, header, output->cram_codecs, error);
    return output->cram != NULL;
}

static bool start_sorted(Output *output, const Index *index, const char *given_lines, Error *error) {
    const OutputOptions *options = output->options;
    if (!append_header_lines(options, index, given_lines, &output->header, error) ||
        !buffer_append(&output->header, "", 1, error))
        return false;
    output->reference = index_reference(index);
    output->index = bam_index_empty(output->reference);
    if (options->format == FORMAT_BAM)
        destination_discard(&output->files.all[needs_csi(output->reference) ? FILE_INDEX : FILE_CSI]);
    return true;
}

bool output_start(Output *output, const Index *index, const char *given_lines, Error *error) {
    Buffer header = {0};
    bool done = append_header(output->options, index, given_lines, &header, error) &&
                write_header(output, index, &header, error);
    buffer_free(&header);
    return done && (!output->options->sorted || start_sorted(output, index, given_lines, error));
}

bool output_start_transcriptome(Output *output, const Genes *genes, Error *error) {
    Buffer header = {0};
    bool done = !file_is_wanted(output->options, FILE_TRANSCRIPTOME) ||
                (append_transcript_header(genes, output->options, &header, error) &&
                 write_plain(output, FILE_TRANSCRIPTOME, &header, error));
    buffer_free(&header);
    return done;
}

static bool give_bytes(Output *output, int file, Buffer *bytes, Error *error) {
    if (file != FILE_ALIGNMENTS || output->cram)
        return write_bytes(output, file, bytes, error);
    output->written += bytes->size;
    return destination_give(&output->files.all[file], bytes->data, bytes->size, error);
}

bool output_write(Output *output, EncodedBatch *encoded, Error *error) {
    for (int file = 0; file < OUTPUT_FILES; file++)
        if (encoded->bytes[file].size &&
            (!replaced_reads_compare(output->replaced[file], &encoded->bytes[file], error) ||
             !give_bytes(output, file, &encoded->bytes[file], error)))
            return false;
    return true;
}

bool output_end_batches(Output *output, Error *error) {
    for (int file = FILE_UNALIGNED; file < OUTPUT_FILES; file++)
        if (!replaced_reads_finish(output->replaced[file], error))
            return false;
    return true;
}

const char *output_header(const Output *output) {
    return output->header.data;
}

int output_part_reserve(const OutputOptions *options) {
    return PART_SLOTS_A_THREAD * (options->format == FORMAT_SAM ? SAM_EXPANSION : 1);
}

static bool encode_part(void *context, const SortedPart *part, Error *error) {
    return part_encoder_run(((Output *)context)->parts, part, error);
}

static bool write_part(void *context, int slot, Error *error) {
    Output *output = context;
    EncodedPart *part = part_encoder_result(output->parts, slot);
    return bam_index_take(&output->index, &part->index, output->written, error) &&
           write_bytes(output, FILE_ALIGNMENTS, &part->bytes, error);
}

static bool finish_parts(void *context, Error *error) {
    Output *output = context;
    part_encoder_free(output->parts);
    output->parts = NULL;
    int file = output->files.all[FILE_CSI].is_open ? FILE_CSI : FILE_INDEX;
    if (!output->files.all[file].is_open)
        return true;
    Buffer bytes = {0};
    bool done = bam_index_encode(&output->index, output->reference->contig_count, &bytes, error) &&
                write_plain(output, file, &bytes, error);
    buffer_free(&bytes);
    return done;
}

bool output_part_consumer(Output *output, PartConsumer *consumer, Error *error) {
    if (output->cram)
        return (output->cram_parts = cram_parts_new(output->cram, output->options->threads, consumer, error)) != NULL;
    *consumer = (PartConsumer){.context = output, .process = encode_part, .commit = write_part, .finish = finish_parts};
    output->parts =
        part_encoder_new(output->options, output->reference, output->header.data, output->gpu_deflaters, error);
    return output->parts != NULL;
}

bool output_write_report(Output *output, int file, const Buffer *text, Error *error) {
    return write_bytes(output, file, text, error);
}

static bool end_file(Output *output, int file, Error *error) {
    Destination *destination = &output->files.all[file];
    if (destination->is_open && is_bgzf(output, file) &&
        !destination_write(destination, BGZF_END, BGZF_END_BLOCK_BYTES, error))
        return false;
    return destination_close(destination, error);
}

bool output_finish(Output *output, Error *error) {
    /* The alignments come last, so that when a stream of them looks whole, everything is. CRAM ends with its index. */
    for (int file = ALL_FILES - 1; file > FILE_ALIGNMENTS; file--)
        if (file != FILE_INDEX && !end_file(output, file, error))
            return false;
    return (!output->cram || cram_finish(output->cram, error)) && end_file(output, FILE_INDEX, error) &&
           end_file(output, FILE_ALIGNMENTS, error) && files_publish(&output->files, error);
}

void output_close(Output *output) {
    if (!output)
        return;
    cram_parts_free(output->cram_parts);
    cram_release(output->cram);
    files_discard(&output->files);
    for (int file = 0; file < OUTPUT_FILES; file++)
        replaced_reads_free(output->replaced[file]);
    part_encoder_free(output->parts);
    buffer_free(&output->header);
    bam_index_free(&output->index);
    free(output);
}
