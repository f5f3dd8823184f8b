/* An annotation's genes, transcripts and exons, placed on the reference. Immutable once read, so threads may share it.
 */
#pragma once
#include "genes/junctions.h"
#include "index/index.h"
#include "support/buffer.h"

/* Positions in the Reference, up to before `end`. */
typedef struct {
    int64_t start, end;
} Exon;

typedef struct {
    size_t name; /* an offset into the names */
    uint32_t gene, contig;
    uint32_t first_exon, exon_count; /* in the reference's order; they neither overlap nor touch */
    int32_t length;                  /* of the exons together */
    uint32_t name_number;            /* among the transcripts that don't repeat a name */
    uint8_t strand;                  /* a TranscriptStrand */
    bool repeats_name;               /* of an earlier transcript at another place, as in some of UCSC's files */
} Transcript;

/* Genes and transcripts are in the order of their first exons in the file. Zeroed, it has none. */
typedef struct {
    char *names;
    size_t *gene_names; /* offsets into those */
    Transcript *transcripts;
    Exon *exons;
    uint32_t gene_count, transcript_count, exon_count;
    uint32_t name_count; /* of the transcripts' different names */
} Genes;

/* Reads GTF or GFF3, plain or gzipped. Call genes_free even after a failure. */
MUST_CHECK bool genes_read(Genes *genes, const char *path, const Index *index, int threads, Error *error);
void genes_free(Genes *genes);

/* Appends a Junction for each intron of each transcript, unless it is shorter than MIN_INTRON. */
MUST_CHECK bool genes_list_junctions(const Genes *genes, Buffer *list, Error *error);
