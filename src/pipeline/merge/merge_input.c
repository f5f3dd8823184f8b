#include "merge_input.h"

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

#include "support/bgzf_format.h"
#include "support/descriptor.h"
#include "support/starts_with.h"

enum { BLOCKS_AHEAD = 4 }; /* more than a stripe of 2x150, so that one is ready when a shard's turn comes */

/* Opening doesn't wait for a FIFO's writer. */
static bool take_stamp(MergeInput *input, Error *error) {
    int descriptor = open(input->path, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
    if (descriptor < 0)
        return FAIL(error, "cannot open %.700s: %s", input->path, strerror(errno));
    bool is_regular = file_stamp_take(&input->stamp, descriptor, input->path) && S_ISREG(input->stamp.opened.st_mode);
    input->stamp.name = input->path;
    input->stamp.descriptor = descriptor;
    return is_regular || FAIL(error, "%.700s is not a regular file; name each BAM or CRAM file", input->path);
}

bool read_file_tail(const FileStamp *file, void *bytes, size_t size) {
    uint64_t whole = (uint64_t)file->opened.st_size;
    return whole >= size && read_at(file->descriptor, bytes, size, whole - size) == (ssize_t)size;
}

static bool has_end_block(const FileStamp *file) {
    uint8_t block[BGZF_END_BLOCK_BYTES];
    return read_file_tail(file, block, sizeof block) && memcmp(block, "\x1f\x8b", 2) == 0 &&
           bgzf_stated_size(block) == sizeof block;
}

static bool open_stream(MergeInput *input, int threads, size_t blocks_ahead, Error *error) {
    Converter converter = bam_converter(&input->cram);
    const char *path = strcmp(input->path, "-") == 0 ? "./-" : input->path;
    if (!(input->stream = stream_open_blocks(path, NULL, threads, NULL, NULL, &converter, error)))
        return false;
    block_queue_set_limit(stream_queue(input->stream), blocks_ahead);
    FileStamp first = input->stamp;
    first.descriptor = stream_source(input->stream)->stamp.descriptor;
    const struct stat *now = &stream_source(input->stream)->stamp.opened, *before = &first.opened;
    if (now->st_dev != before->st_dev || now->st_ino != before->st_ino)
        return FAIL(error, "%.700s was replaced during the merge; run again when nothing writes to it", input->path);
    if (!file_stamp_check(&first, error))
        return false;
    Content content = stream_content(input->stream);
    input->is_cram = content == CONTENT_CONVERTED;
    if (content == CONTENT_TEXT)
        return FAIL(error, "%.700s is not BAM or CRAM, or is cut short; convert SAM with `samtools view -b`",
                    input->path);
    if (!input->is_cram && !has_end_block(&first))
        return FAIL(error, "%.700s is cut short, as it has no end marker; copy or write it again", input->path);
    bam_stream_free(&input->bam);
    return bam_stream_start(&input->bam, input->stream, error);
}

/* Cuts the notes out of the header, and returns their count. `*lines_after` are those that followed the last. */
static int take_notes(MergeInput *input, int *lines_after) {
    Buffer *header = &input->bam.header;
    int count = 0;
    char *kept = header->data;
    for (const char *line = header->data, *next; *line; line = next) {
        next = next_line(line);
        ShardNote note;
        bool is_note = shard_note_parse(line, &note);
        input->note = is_note ? note : input->note;
        count += is_note;
        *lines_after = is_note ? 0 : *lines_after + 1;
        if (!is_note)
            kept = (char *)memmove(kept, line, (size_t)(next - line)) + (next - line);
    }
    *kept = '\0';
    header->size = (size_t)(kept - header->data);
    return count;
}

/* A shard's header ends with its note and our @PG line. Programs that rewrite a file add a line, or reorder them. */
static bool check_shard(const MergeInput *input, int lines_after, Error *error) {
    HeaderField order = header_field(input->bam.header.data, "SO");
    if (input->is_cram)
        return FAIL(error, "%.700s is a shard, and is not BAM; write each shard with -o NAME.bam", input->path);
    if (!starts_with(order.text, "unsorted"))
        return FAIL(error, "%.700s is a shard, and is sorted, so it can't be checked; align the shards without --sort",
                    input->path);
    return lines_after == 1 ||
           FAIL(error,
                "%.700s is a shard that another program has rewritten, so it may have lost records; give the BAM "
                "files as --shard I/N wrote them",
                input->path);
}

bool merge_input_open(MergeInput *input, const char *path, int threads, Error *error) {
    input->path = path;
    if (!take_stamp(input, error) || !open_stream(input, threads, BLOCKS_AHEAD, error))
        return false;
    int lines_after = 0;
    input->is_shard = take_notes(input, &lines_after) == 1; /* several are of shards that were joined before */
    if (input->is_shard)
        return check_shard(input, lines_after, error);
    merge_input_pause(input);
    close(input->stamp.descriptor);
    input->stamp.descriptor = -1;
    return true;
}

void merge_input_pause(MergeInput *input) {
    stream_close(input->stream);
    input->stream = NULL;
}

bool merge_input_resume(MergeInput *input, const char *fasta, int threads, Error *error) {
    input->cram = (CramSettings){.fasta = fasta, .is_checked = true};
    return open_stream(input, threads, (size_t)BLOCKS_AHEAD * MAX_DECODER_THREADS, error);
}

void merge_input_close(MergeInput *input) {
    merge_input_pause(input);
    bam_stream_free(&input->bam);
    if (input->stamp.name && input->stamp.descriptor >= 0)
        close(input->stamp.descriptor);
}
