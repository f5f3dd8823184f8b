/* Starts, writes and ends a run's files. */
#include "output/output.h"

#include <libgen.h>
#include <stdlib.h>
#include <string.h>

#include "bgzf.h"
#include "cram.h"
#include "files.h"
#include "header.h"
#include "layout.h"
#include "part_encoder.h"
#include "support/log.h"
#include "support/read_file.h"

struct Output {
    const OutputOptions *options;
    const Reference *reference;
    Files files;
    Cram *cram;
    uint64_t written;            /* bytes of the alignments' file, unless it is CRAM */
    GpuDeflater **gpu_deflaters; /* one a thread, or NULL */

    RecordSort *sort; /* or NULL, and then the rest isn't used */
    char sort_folder[PATH_MAX];
    Buffer header; /* SAM's text, with a NUL */
    BamIndex index;
};

static bool choose_sort_folder(Output *output, Error *error) {
    const char *target = output->files.all[FILE_ALIGNMENTS].target;
    bool is_beside = *target && !output->options->sort.folder;
    char *folder = output->sort_folder;
    (void)snprintf(folder, PATH_MAX, "%s", is_beside ? target : temporary_folder(output->options));
    if (is_beside)
        (void)dirname(folder);
    return sort_check_folder(folder, error);
}

Output *output_open(const OutputOptions *options, InputPaths inputs, Error *error) {
    Output *output = allocate_zeroed(1, sizeof *output, error);
    if (!output)
        return NULL;
    output->options = options;
    if (!files_open(&output->files, options, inputs, error) ||
        (options->sort.wanted && !choose_sort_folder(output, error))) {
        output_close(output);
        return NULL;
    }
    return output;
}

const char *output_replaced_reads(const Output *output, int file) {
    const Destination *destination = &output->files.all[file];
    bool has_reads = !output->options->force && read_file_kind(destination->target) != READ_FILE_NONE;
    return has_reads ? destination->name : NULL;
}

size_t output_card_bytes(const OutputOptions *options) {
    bool wanted = file_is_bgzf(options, FILE_ALIGNMENTS) && options->compression_level == DEFAULT_COMPRESSION;
    return wanted ? (size_t)options->threads * GPU_DEFLATER_BYTES : 0;
}

bool output_use_card(Output *output, int card, Error *error) {
    int threads = output->options->threads, made = 0;
    output->gpu_deflaters = (GpuDeflater **)allocate_zeroed((size_t)threads, sizeof(GpuDeflater *), error);
    if (!output->gpu_deflaters)
        return false;
    Error problem;
    while (made < threads && (output->gpu_deflaters[made] = gpu_deflater_new(card, &problem)))
        made++;
    if (made < threads)
        log_warning("%s; %d of the %d threads compress on the CPU", problem.message, threads - made, threads);
    return true;
}

GpuDeflater *output_gpu_deflater(const Output *output, int thread) {
    return output->gpu_deflaters ? output->gpu_deflaters[thread] : NULL;
}

static bool write_bytes(Output *output, int file, const Buffer *bytes, Error *error) {
    if (file == FILE_ALIGNMENTS && output->cram)
        return cram_write_records(output->cram, bytes, error);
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
    output->cram = cram_start(&all[FILE_ALIGNMENTS], index_file, output->options, index, header, error);
    return output->cram != NULL;
}

static bool start_sort(Output *output, const Index *index, const char *given_lines, Error *error) {
    const OutputOptions *options = output->options;
    if (!append_header_lines(options, index, given_lines, &output->header, error) ||
        !buffer_append(&output->header, "", 1, error))
        return false;
    output->reference = index_reference(index);
    output->index = bam_index_empty(output->reference);
    if (options->format == FORMAT_BAM)
        destination_discard(&output->files.all[needs_csi(output->reference) ? FILE_INDEX : FILE_CSI]);
    SortOptions sort = options->sort;
    sort.folder = output->sort_folder;
    sort.bisulfite = index_summary(index).bisulfite;
    output->sort = sort_new(&sort, output->reference, output->header.data, options->threads,
                            sorted_reserve(options->format), error);
    return output->sort != NULL;
}

bool output_start(Output *output, const Index *index, const char *given_lines, Error *error) {
    Buffer header = {0};
    bool done = append_header(output->options, index, given_lines, &header, error) &&
                write_header(output, index, &header, error);
    buffer_free(&header);
    return done && (!output->options->sort.wanted || start_sort(output, index, given_lines, error));
}

bool output_write(Output *output, const EncodedBatch *encoded, Error *error) {
    for (int file = 0; file < OUTPUT_FILES; file++)
        if (encoded->bytes[file].size && !write_bytes(output, file, &encoded->bytes[file], error))
            return false;
    return true;
}

RecordSort *output_sort(const Output *output) {
    return output->sort;
}

static bool write_part(void *context, const Buffer *bytes, BamIndex *piece, Error *error) {
    Output *output = context;
    return bam_index_take(&output->index, piece, output->written, error) &&
           write_bytes(output, FILE_ALIGNMENTS, bytes, error);
}

bool output_write_sorted(Output *output, Error *error) {
    if (!write_sorted(output->sort, output->options, output->reference, output->header.data, output->gpu_deflaters,
                      write_part, output, error))
        return false;
    int file = output->files.all[FILE_CSI].is_open ? FILE_CSI : FILE_INDEX;
    if (output->cram || !output->files.all[file].is_open)
        return true;
    Buffer bytes = {0};
    bool done = bam_index_encode(&output->index, output->reference->contig_count, &bytes, error) &&
                write_plain(output, file, &bytes, error);
    buffer_free(&bytes);
    return done;
}

static bool write_report(Output *output, int file, const RunFacts *facts, Error *error) {
    Buffer text = {0};
    FILE *stream = open_memstream(&text.data, &text.size);
    if (stream && file == FILE_METRICS)
        print_duplicate_metrics(stream, facts->duplicates, facts->sample);
    else if (stream && file == FILE_STATISTICS)
        print_statistics(stream, facts);
    else if (stream)
        print_for_multiqc(stream, file - FILE_MULTIQC, facts);
    bool done = stream && !ferror(stream);
    done &= stream && fclose(stream) == 0 && text.data;
    done = done ? write_bytes(output, file, &text, error)
                : FAIL(error, "out of host memory while writing %.700s", output->files.all[file].name);
    buffer_free(&text);
    return done;
}

bool output_write_reports(Output *output, RunFacts facts, Error *error) {
    const Destination *all = output->files.all;
    int named = *all[FILE_STATISTICS].target                                 ? FILE_STATISTICS
                : *all[FILE_ALIGNMENTS].target || !*all[FILE_METRICS].target ? FILE_ALIGNMENTS
                                                                             : FILE_METRICS;
    char sample[NAME_MAX + 1];
    name_sample(all[named].name, sample);
    facts.sample = sample;
    for (int file = FILE_METRICS; file < ALL_FILES; file++)
        if (all[file].is_open && !write_report(output, file, &facts, error))
            return false;
    return true;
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
    cram_release(output->cram);
    files_discard(&output->files);
    for (int i = 0; output->gpu_deflaters && i < output->options->threads; i++)
        gpu_deflater_free(output->gpu_deflaters[i]);
    free((void *)output->gpu_deflaters);
    sort_free(output->sort);
    buffer_free(&output->header);
    bam_index_free(&output->index);
    free(output);
}
