/* Results become files in two steps: any thread encodes a batch into bytes, and one thread writes those in order. */
#pragma once
#include "batch/placement.h"
#include "batch/reads.h"
#include "index/index.h"
#include "output/gpu_deflater.h"
#include "sort/sort.h"
#include "statistics/statistics.h"

typedef enum { FORMAT_SAM, FORMAT_BAM, FORMAT_CRAM } OutputFormat;

enum { DEFAULT_COMPRESSION = -1, MAX_COMPRESSION = 9 };

/* Zeroed, there is none. */
typedef struct {
    char *line; /* for the header, with real tabs and no newline */
    char *id;
} ReadGroup;

/* `text` is an @RG line whose tabs are real or written as \t. Call read_group_free even after a failure. */
MUST_CHECK bool read_group_parse(const char *text, ReadGroup *group, Error *error);
void read_group_free(ReadGroup *group);

/* Checks a header line, and appends it with a newline, and a NUL past the size. With `is_escaped`, \t is a tab. */
MUST_CHECK bool header_lines_add(Buffer *lines, const char *text, size_t length, bool is_escaped, Error *error);

/* Refuses an ID that two @RG lines or two @PG lines share. */
MUST_CHECK bool header_lines_check(const char *lines, Error *error);

typedef struct {
    const char *path; /* NULL or "-": standard output */
    OutputFormat format;
    int compression_level;
    const char *unaligned_path; /* or NULL; for pairs, a % in it stands for the mate's number */
    bool paired;                /* every read has a mate */
    const char *command_line;
    bool soft_clip_supplementary, split_as_secondary;
    bool eqx;   /* CIGARs have = and X for M */
    bool force; /* files of reads may be replaced, unless they are inputs */
    int threads;
    SortOptions sort;                           /* with no folder, the output's is taken */
    const char *metrics_path, *statistics_path; /* or NULL */
} OutputOptions;

/* The format that a file's name asks for. `path` may be NULL. */
OutputFormat output_format_of(const char *path);

/* The files that are written batch by batch. */
enum { FILE_ALIGNMENTS, FILE_UNALIGNED, FILE_UNALIGNED_MATES, OUTPUT_FILES };

/* Whether a read goes to the unaligned reads. Mates stay together, so that those can be aligned again as pairs. */
static inline bool is_unaligned(const ReadBatch *batch, const BatchResults *results, uint32_t number) {
    return results->reads[number].count == 0 ||
           results->reads[number + (uint32_t)mate_offset(batch, number)].count == 0;
}

/* One batch, ready to write. Zeroed, it is empty; it is reused from batch to batch. */
typedef struct {
    Buffer bytes[OUTPUT_FILES];
} EncodedBatch;

void encoded_batch_free(EncodedBatch *encoded);

/* The files that a run reads. Borrows them. */
typedef struct {
    const char *index_path; /* stands for its FASTA file and its list of ALT contigs too; or NULL */
    const char *const *others;
    size_t other_count;
} InputPaths;

typedef struct Output Output;

/* Creates the files under temporary names, refusing to replace any input or other reads. Borrows `options`. The caller
 * owns the result. */
MUST_CHECK Output *output_open(const OutputOptions *options, InputPaths inputs, Error *error);

/* The path of the FASTQ or FASTA file that a file of unaligned reads will replace, for the caller to judge. NULL when
 * there is none, or with `force`. */
const char *output_replaced_reads(const Output *output, int file);

/* What a card must have to spare if it is to deflate for all the threads, or 0 when this output has no use for one. */
size_t output_card_bytes(const OutputOptions *options);

/* Takes that memory now, so that no other process can before the records are written. Threads for which the card or the
 * host has none deflate on the CPU, with a warning. */
MUST_CHECK bool output_use_card(Output *output, int card, Error *error);

/* The output's, for one thread. NULL when that deflates on the CPU. */
GpuDeflater *output_gpu_deflater(const Output *output, int thread);

/* Writes the header, with `given_lines` as header_lines_add made them. Borrows the index. */
MUST_CHECK bool output_start(Output *output, const Index *index, const char *given_lines, Error *error);
MUST_CHECK bool output_write(Output *output, const EncodedBatch *encoded, Error *error);

/* The output's, from output_start on. NULL when not sorting. */
RecordSort *output_sort(const Output *output);

/* After sort_finish: writes the records and their index. */
MUST_CHECK bool output_write_sorted(Output *output, Error *error);

/* Writes the metrics and the statistics, if they are wanted. Takes `facts` without their sample. */
MUST_CHECK bool output_write_reports(Output *output, RunFacts facts, Error *error);

/* Ends the files, and gives them their names. */
MUST_CHECK bool output_finish(Output *output, Error *error);

/* Without output_finish, files are removed, and streams get no end marker. Accepts NULL. */
void output_close(Output *output);

/* One thread's working memory. Borrows `options` and the index. With a sort, the records go there as `thread`'s, and
 * not into the encoded batch. `first_read` is the number of reads before the batch. */
typedef struct Encoder Encoder;
MUST_CHECK Encoder *encoder_new(const OutputOptions *options, const Index *index, RecordSort *sort, int thread,
                                Error *error);
MUST_CHECK bool encoder_run(Encoder *encoder, const ReadBatch *batch, const BatchResults *results, uint64_t first_read,
                            EncodedBatch *encoded, Error *error);

/* From here on, the encoder counts each read while that is in the cache. Borrows the tally. */
void encoder_use_tally(Encoder *encoder, Tally *tally);

/* From here on, a card deflates. Borrows `gpu`, which may be NULL. */
void encoder_use_card(Encoder *encoder, GpuDeflater *gpu);

void encoder_free(Encoder *encoder);
