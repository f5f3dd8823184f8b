/* A command line, split into its options and operands, and readers for the options' values. */
#pragma once
#include <stddef.h>

#include "align/settings.h"
#include "device/choice.h"
#include "input/reader.h"
#include "output/output_options.h"
#include "pipeline/postprocessing.h"
#include "table.h"

enum { MAX_HEADER_ARGUMENTS = 256, MAX_KNOWN_SITES_FILES = 256 };

/* Borrows the command line's text. */
typedef struct {
    CommandId command;
    const char *values[OPTION_COUNT];          /* NULL when not given, and "" for a switch; the last one given counts */
    const char *headers[MAX_HEADER_ARGUMENTS]; /* each -H */
    int header_count;
    const char *known_sites[MAX_KNOWN_SITES_FILES];
    int known_sites_count;
    char **operands;
    int operand_count;
} Arguments;

/* `words[0]` is the command's name. May reorder `words`. With --help, operands aren't checked. */
MUST_CHECK bool arguments_parse(int count, char **words, Arguments *arguments, Error *error);

static inline bool given(const Arguments *arguments, OptionId option) {
    return arguments->values[option] != NULL;
}

enum { MAX_THREADS = 1024 };

/* The `max` of a number whose real bounds are checked later. Small enough to be multiplied by a score. */
enum { ANY_NUMBER = 1000000 };

/* Returns how many numbers stand between the commas, or 0 for any other text, or for more than `capacity`. */
int parse_numbers(const char *text, int min, int max, int *numbers, int capacity);

/* Each of these leaves its result alone when the option wasn't given. Bounds are inclusive. */
MUST_CHECK bool read_number(const Arguments *arguments, OptionId option, int min, int max, int *number, Error *error);
MUST_CHECK bool read_choice(const Arguments *arguments, OptionId option, int *choice, Error *error);
MUST_CHECK bool read_size(const Arguments *arguments, OptionId option, size_t *bytes, Error *error);

/* Two numbers from 0 to `max`. With `one_serves`, a single number stands for both. */
MUST_CHECK bool read_two_numbers(const Arguments *arguments, OptionId option, int max, bool one_serves, int numbers[2],
                                 Error *error);

/* Refuses `option`, if it is given, unless what it needs `is_met`. */
MUST_CHECK bool check_need(const Arguments *arguments, OptionId option, bool is_met, OptionId needed, Error *error);

MUST_CHECK bool read_recalibration(const Arguments *arguments, Postprocessing *post, Error *error);
MUST_CHECK bool read_shard(const Arguments *arguments, Shard *shard, Error *error);
MUST_CHECK bool read_threads(const Arguments *arguments, int *threads, Error *error);
MUST_CHECK bool read_devices(const Arguments *arguments, DeviceOptions *devices, Error *error);
MUST_CHECK bool read_settings(const Arguments *arguments, Settings *settings, Error *error);

/* Fills `post`, and all of `output` but `paired`. For `merge`, sorting is always wanted. */
MUST_CHECK bool read_output(const Arguments *arguments, const char *command_line, int threads, OutputOptions *output,
                            Postprocessing *post, Error *error);
