/* Which files the options ask for. */
#pragma once
#include "output.h"

bool file_is_wanted(const OutputOptions *options, int file);
bool file_is_bgzf(const OutputOptions *options, int file);

/* The caller frees the result. */
MUST_CHECK char *file_path(const OutputOptions *options, int file, Error *error);
