/* A run's files. Any thread encodes a batch or a sorted part into bytes, and one at a time writes those in order. */
#pragma once
#include <limits.h>

#include "batch/sorted_part.h"
#include "output/card_deflaters.h"
#include "output/encoder.h"
#include "output/file_kind.h"

/* Files are numbered: those that are written batch by batch, the alignments' index, and then the caller's reports. A
 * BAM's index is opened in both kinds, as only the reference tells which it will be. */
enum { MAX_REPORT_FILES = 24 };
enum { FILE_INDEX = OUTPUT_FILES, FILE_CSI, FILE_FIRST_REPORT, ALL_FILES = FILE_FIRST_REPORT + MAX_REPORT_FILES };

/* Where a report goes. Zeroed, it isn't wanted. */
typedef struct {
    const char *path;
    /* Without a path, it is named as the earlier file `beside` with this ending, if that is a regular file. */
    const char *ending;
    int beside;
    FileKind kind;
} ReportPath;

/* The files that a run reads. Borrows them. */
typedef struct {
    const char *index_path; /* stands for its FASTA file and its list of ALT contigs too; or NULL */
    const char *const *others;
    size_t other_count;
} InputPaths;

typedef struct Output Output;

/* Creates the files under temporary names, refusing to replace any input, or a file of another kind. `reports` is NULL,
 * or has an entry for each file's number. Borrows `options`. The caller owns the result. */
MUST_CHECK Output *output_open(const OutputOptions *options, const ReportPath reports[ALL_FILES], InputPaths inputs,
                               Error *error);

/* Appends the full paths of the regular files that output_open would create, each with a NUL. Where that would fail to
 * find a file's place, it appends none. */
MUST_CHECK bool output_list_files(const OutputOptions *options, const ReportPath reports[ALL_FILES], Buffer *paths,
                                  Error *error);

/* For messages. NULL when the file isn't being written. */
const char *output_file_name(const Output *output, int file);

/* Whether it is being written, and to neither a stream nor a device. */
bool output_is_regular_file(const Output *output, int file);

/* What reports call a run, after one of its files. */
void output_name_sample(const Output *output, int file, char name[NAME_MAX + 1]);

/* For large temporary files: the options' folder, else that of the alignments' file, else the system's. */
void output_spill_folder(const Output *output, char folder[PATH_MAX]);

/* What a card must have to spare if it is to deflate for all the threads, or 0 when this output has no use for one. */
size_t output_card_bytes(const OutputOptions *options);

/* Makes a card deflate, if there are any deflaters. They must outlast the output. */
void output_borrow_deflaters(Output *output, const CardDeflaters *deflaters);

/* Writes the header, with `given_lines` as header_lines_add made them. Borrows the index. */
MUST_CHECK bool output_start(Output *output, const Index *index, const char *given_lines, Error *error);

/* Writes the transcriptome's header, if that file is wanted. */
MUST_CHECK bool output_start_transcriptome(Output *output, const Genes *genes, Error *error);

/* After output_start: lends one thread's encoder what it compresses with, a card's deflater or a CRAM encoder. */
void output_equip_encoder(const Output *output, Encoder *encoder, int thread);

/* Both fail when the unaligned reads turn out to differ from those in the file that they would replace. The batch's
 * bytes mean nothing afterwards. */
MUST_CHECK bool output_write(Output *output, EncodedBatch *encoded, Error *error);
MUST_CHECK bool output_end_batches(Output *output, Error *error);

/* For sorted output, from output_start on: the header as SAM's text. The output's. */
const char *output_header(const Output *output);

/* How many bytes the output's consumer holds for each byte of a sorted part. */
int output_part_reserve(const OutputOptions *options);

/* After output_start: the consumer that writes the sorted records and their index. It serves one pass, on the options'
 * threads, and lasts as long as the output. */
MUST_CHECK bool output_part_consumer(Output *output, PartConsumer *consumer, Error *error);

MUST_CHECK bool output_write_report(Output *output, int file, const Buffer *text, Error *error);

/* Ends the files, and gives them their names. */
MUST_CHECK bool output_finish(Output *output, Error *error);

/* Without output_finish, files are removed, and streams get no end marker. Accepts NULL. */
void output_close(Output *output);
