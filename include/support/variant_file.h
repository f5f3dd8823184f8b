/* One VCF or BCF file, read by htslib a record at a time. */
#pragma once
#include <htslib/bgzf.h>
#include <htslib/vcf.h>

#include "support/buffer.h"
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
    bcf_hdr_t *header;  /* a VCF's has only its version, its contigs and the keys that are used */
    bcf1_t *record;     /* the last one read; its `rid` means nothing */
    Buffer contig;      /* that record's, with a NUL */
    bool starts_contig; /* the record before had another */
    kstring_t line;
    int32_t *values; /* htslib grows it */
    int value_room;
    uint64_t count; /* of the records read */
    bool ended;
} VariantFile;

/* Reads the header. Borrows the path. Call variant_file_close even after a failure. */
MUST_CHECK bool variant_file_open(VariantFile *file, const char *path, VariantUse use, int threads, Error *error);

/* Fills `record`, or sets `ended`. */
MUST_CHECK bool variant_file_next(VariantFile *file, Error *error);

/* How many bases of the reference the record stands for, from its position on. A gVCF's block of bases that don't
 * vary has none. */
int64_t variant_length(VariantFile *file);

/* Accepts a zeroed one. */
void variant_file_close(VariantFile *file);
