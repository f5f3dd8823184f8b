/* What a file holds, judged by its content and never by its name. An output replaces only a file of its own kind. */
#pragma once

typedef enum {
    KIND_OTHER, /* none that a run writes, or a file that can't be read */
    KIND_EMPTY, /* or absent, or no regular file */
    KIND_READS, /* FASTQ or FASTA */
    KIND_UNALIGNED_RECORDS,
    KIND_ALIGNMENTS, /* SAM, BAM or CRAM */
    KIND_INDEX,      /* of alignments */
    KIND_STATISTICS,
    KIND_MULTIQC,
    KIND_TARGET_TABLE,
    KIND_DUPLICATE_METRICS,
    KIND_RECALIBRATION_TABLE,
    KIND_SAMPLE_TABLE,
    KIND_GENE_COUNTS,
    KIND_JUNCTION_COUNTS,
} FileKind;

/* Looks inside gzip. */
FileKind file_kind(const char *path);

/* Completes "the file holds ...". */
const char *file_kind_name(FileKind kind);
