/* One VCF or BCF file of known sites, read by htslib as far as each record's place and length. */
#pragma once
#include <htslib/bgzf.h>
#include <htslib/vcf.h>

#include "support/file_stamp.h"

typedef struct {
    const char *path;
    htsFile *binary; /* NULL for VCF */
    BGZF *bytes;     /* compressed or not; for BCF, the file's own */
    FileStamp stamp;
    bcf_hdr_t *header; /* gains the contigs that only the records name */
    bcf1_t *record;    /* the last one read; only `rid`, `pos` and `rlen` are meant */
    kstring_t line;
    uint64_t count; /* of the records read */
    bool ended;
} SiteFile;

/* Reads the header. Borrows the path. Call site_file_close even after a failure. */
MUST_CHECK bool site_file_open(SiteFile *sites, const char *path, int threads, Error *error);

/* Fills `record`, or sets `ended`. */
MUST_CHECK bool site_file_next(SiteFile *sites, Error *error);

/* Accepts a zeroed one. */
void site_file_close(SiteFile *sites);
