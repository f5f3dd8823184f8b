/* A BAM or CRAM file that is being merged: a shard, or a finished file of any program's. */
#pragma once
#include "../shard_note.h"
#include "input/bam_stream.h"

/* Zeroed, it is closed. It must not move while it is open. */
typedef struct {
    const char *path; /* borrowed */
    FileStamp stamp;  /* has a descriptor of its own, if it is a shard's */
    CramSettings cram;
    Stream *stream;
    BamStream bam; /* its header outlasts the stream */
    bool is_cram, is_shard;
    ShardNote note; /* a shard's; the header no longer has it */
} MergeInput;

/* Reads the header. Refuses a file that is cut short, and a shard that isn't as it was written. A finished file is
 * then paused. Call merge_input_close even after a failure. */
MUST_CHECK bool merge_input_open(MergeInput *input, const char *path, int threads, Error *error);

/* Frees the threads and the memory that read ahead. */
void merge_input_pause(MergeInput *input);

/* Starts a paused file from its first record. `fasta` is borrowed, and has the contigs of a CRAM file. */
MUST_CHECK bool merge_input_resume(MergeInput *input, const char *fasta, int threads, Error *error);

/* Reads the last `size` bytes of the file. False when it has fewer. */
MUST_CHECK bool read_file_tail(const FileStamp *file, void *bytes, size_t size);

void merge_input_close(MergeInput *input);

/* How a message about a bad shard ends. */
#define ALIGN_AGAIN "copy or align that shard again"
