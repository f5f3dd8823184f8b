/* One VCF or BCF file, read by htslib a record at a time. */
#pragma once
#include <htslib/bgzf.h>
#include <htslib/vcf.h>

#include "support/file_stamp.h"

typedef struct {
    const char *option, *noun; /* for messages: what names the file, and what it holds */
    bool wants_frequencies;    /* the alleles, FILTER, AF, AC, AN and GT; else only each record's place and length */
} VariantUse;

typedef struct {
    const char *path;
    VariantUse use;
    htsFile *binary; /* NULL for VCF */
    BGZF *bytes;     /* compressed or not; for BCF, the file's own */
    FileStamp stamp;
    bcf_hdr_t *header; /* gains the contigs that only the records name */
    bcf1_t *record;    /* the last one read */
    kstring_t line;
    uint64_t count; /* of the records read */
    bool ended;
} VariantFile;

/* Reads the header. Borrows the path. Call variant_file_close even after a failure. */
MUST_CHECK bool variant_file_open(VariantFile *file, const char *path, VariantUse use, int threads, Error *error);

/* Fills `record`, or sets `ended`. */
MUST_CHECK bool variant_file_next(VariantFile *file, Error *error);

/* Accepts a zeroed one. */
void variant_file_close(VariantFile *file);
