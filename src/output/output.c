/* Opens, writes and ends a run's files. */
#include "output.h"

#include <stdlib.h>
#include <unistd.h>

#include "bgzf.h"
#include "cram.h"
#include "destination.h"
#include "header.h"
#include "layout.h"

struct Output {
    const OutputOptions *options;
    Destination files[OUTPUT_FILES];
    int file_count;
    Cram *cram;
};

static bool find_file(Output *output, int file, const char *const *inputs, Error *error) {
    Destination *destination = &output->files[file];
    char *path = file_path(output->options, file, error);
    bool found = path && destination_find(destination, path, error);
    free(path);
    if (!found)
        return false;
    for (; *inputs; inputs++)
        if (destination_replaces(destination, *inputs))
            return FAIL(error, "the output (%.400s) is also an input (%.400s); write to another file",
                        destination->name, *inputs);
    for (int other = 0; other < file; other++)
        if (destinations_collide(destination, &output->files[other]))
            return FAIL(error, "%.700s would take two outputs; give --unaligned a file of its own", destination->name);
    return true;
}

static bool open_files(Output *output, const char *const *inputs, Error *error) {
    const OutputOptions *options = output->options;
    for (; output->file_count < OUTPUT_FILES && file_is_wanted(options, output->file_count); output->file_count++)
        if (!find_file(output, output->file_count, inputs, error))
            return false;
    for (int file = 0; file < output->file_count; file++)
        if (!destination_open(&output->files[file], error))
            return false;
    if (options->format != FORMAT_SAM && isatty(output->files[FILE_ALIGNMENTS].descriptor))
        return FAIL(error, "BAM and CRAM are not for a terminal; name a file with -o, or use a pipe");
    return true;
}

Output *output_open(const OutputOptions *options, const char *const *inputs, Error *error) {
    Output *output = allocate_zeroed(1, sizeof *output, error);
    if (!output)
        return NULL;
    output->options = options;
    if (!open_files(output, inputs, error)) {
        output_close(output);
        return NULL;
    }
    return output;
}

static bool write_deflated(Destination *destination, const Buffer *bytes, int level, Error *error) {
    Buffer blocks = {0};
    Deflater *deflater = deflater_new(level, error);
    bool done = deflater && append_bgzf(deflater, bytes->data, bytes->size, &blocks, error) &&
                destination_write(destination, blocks.data, blocks.size, error);
    deflater_free(deflater);
    buffer_free(&blocks);
    return done;
}

static bool write_header(Output *output, const Index *index, const Buffer *header, Error *error) {
    const OutputOptions *options = output->options;
    Destination *destination = &output->files[FILE_ALIGNMENTS];
    if (options->format == FORMAT_CRAM) {
        output->cram = cram_start(destination, options, index, header, error);
        return output->cram != NULL;
    }
    if (file_is_bgzf(options, FILE_ALIGNMENTS))
        return write_deflated(destination, header, options->compression_level, error);
    return destination_write(destination, header->data, header->size, error);
}

bool output_start(Output *output, const Index *index, Error *error) {
    Buffer header = {0};
    bool done = append_header(output->options, index, &header, error) && write_header(output, index, &header, error);
    buffer_free(&header);
    return done;
}

bool output_write(Output *output, const EncodedBatch *encoded, Error *error) {
    for (int file = 0; file < output->file_count; file++) {
        const Buffer *bytes = &encoded->bytes[file];
        if (!(file == FILE_ALIGNMENTS && output->cram
                  ? cram_write_records(output->cram, bytes, error)
                  : destination_write(&output->files[file], bytes->data, bytes->size, error)))
            return false;
    }
    return true;
}

static bool end_file(Output *output, int file, Error *error) {
    Destination *destination = &output->files[file];
    if (file == FILE_ALIGNMENTS && output->cram && !cram_finish(output->cram, error))
        return false;
    if (file_is_bgzf(output->options, file) && !destination_write(destination, BGZF_END, BGZF_END_SIZE, error))
        return false;
    return destination_close(destination, error);
}

bool output_finish(Output *output, Error *error) {
    /* The alignments come last, so that when they look whole, everything is. */
    for (int file = output->file_count - 1; file >= 0; file--)
        if (!end_file(output, file, error))
            return false;
    for (int file = output->file_count - 1; file >= 0; file--)
        if (!destination_publish(&output->files[file], error))
            return false;
    return true;
}

void output_close(Output *output) {
    if (!output)
        return;
    cram_release(output->cram);
    for (int file = 0; file < output->file_count; file++)
        destination_discard(&output->files[file]);
    free(output);
}
