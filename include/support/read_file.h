/* Tells a file of reads by its content, so that no output replaces one by mistake. */
#pragma once

typedef enum {
    READ_FILE_NONE,
    READ_FILE_FASTQ, /* this and the next, plain or in gzip */
    READ_FILE_FASTA,
    READ_FILE_UNALIGNED_BAM, /* or CRAM */
    READ_FILE_COMPRESSED,    /* with bzip2, xz or zstd: no output is, so what it holds isn't looked at */
} ReadFileKind;

/* READ_FILE_NONE for anything but a regular file that can be read. */
ReadFileKind read_file_kind(const char *path);

/* Completes "the file holds ...". */
const char *read_file_contents(ReadFileKind kind);
