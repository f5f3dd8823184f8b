/* What a run writes, and in which format. */
#pragma once
#include <stdbool.h>

typedef enum { FORMAT_SAM, FORMAT_BAM, FORMAT_CRAM } OutputFormat;

/* Which of a pair's mates must be unmapped for it to count as unaligned. */
typedef enum { UNALIGNED_WHEN_EITHER, UNALIGNED_WHEN_BOTH } UnalignedWhen;

enum { DEFAULT_COMPRESSION = -1, MAX_COMPRESSION = 9 };

typedef struct {
    const char *path; /* NULL or "-": standard output */
    OutputFormat format;
    int compression_level;
    const char *unaligned_path; /* or NULL; for pairs, a % in it stands for the mate's number */
    UnalignedWhen unaligned_when;
    bool unaligned_trim; /* those reads lose their adapters and poly-G tails */
    bool paired;         /* every read has a mate */
    const char *command_line;
    bool soft_clip_supplementary, split_as_secondary;
    bool eqx;         /* CIGARs have = and X for M */
    bool mate_scores; /* the ms tag */
    bool is_rna;      /* records have NH and HI, and XS is the transcript's strand */
    bool unique_mapq_255;
    const char *transcriptome_path; /* or NULL */
    bool force;                     /* any file may be replaced, unless it is an input */
    int threads;
    bool sorted;                  /* the records come as sorted parts, and not in batches */
    const char *temporary_folder; /* or NULL */
} OutputOptions;

/* The format that a file's name asks for. `path` may be NULL. */
OutputFormat output_format_of(const char *path);

/* The files that are written batch by batch. */
enum { FILE_ALIGNMENTS, FILE_TRANSCRIPTOME, FILE_UNALIGNED, FILE_UNALIGNED_MATES, OUTPUT_FILES };
