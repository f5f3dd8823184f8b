/* The options that only bwa mem has, and what `mem` does with each. */
#pragma once
#include <stdio.h>

#include "arguments.h"
#include "pipeline.h"

/* Writes them as getopt wants them, with a NUL. */
void put_bwa_letters(char *letters);
enum { BWA_LETTERS_SIZE = 64 };

bool is_bwa_letter(int letter);
void print_bwa_options(FILE *file);

static inline bool bwa_given(const Arguments *arguments, char letter) {
    return arguments->bwa_values[(int)letter] != NULL;
}

/* Refuses the options that can't be honoured, and applies the others, after read_settings. */
MUST_CHECK bool read_bwa_options(const Arguments *arguments, RunOptions *options, Error *error);
