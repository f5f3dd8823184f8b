/* Which files the options ask for. */
#pragma once
#include <limits.h>

#include "output/output_options.h"
#include "support/buffer.h"

bool file_is_wanted(const OutputOptions *options, int file);
bool file_is_bgzf(const OutputOptions *options, int file);
bool is_named_as_gzip(const char *path);

/* Whether the name suggests sequences, for any file but the unaligned reads', or alignments, for theirs. */
bool is_named_as_another_kind(const char *path, int file);

/* The caller frees the result. */
MUST_CHECK char *file_path(const OutputOptions *options, int file, Error *error);

/* --tmp-dir, else TMPDIR, else the system's. */
const char *temporary_folder(const OutputOptions *options);

/* Of `path` without the ending of any format that a run writes. */
int length_of_stem(const char *path);

/* What reports call a run, after one of its files. */
void name_sample(const char *path, char name[NAME_MAX + 1]);
