#include "bwa.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#include "align/align.h"
#include "support/log.h"

enum { INSERT_DEVIATIONS = 4 }; /* -I's bounds lie this far from the mean, unless they are given */

/* Returns how many numbers from 0 up stand between the commas, or 0 for any other text, or for more than `capacity`. */
static int parse_reals(const char *text, double *numbers, int capacity) {
    for (int count = 0; count < capacity;) {
        char *end = NULL;
        double number = strtod(text, &end);
        if (end == text || !isfinite(number) || number < 0)
            break;
        numbers[count++] = number;
        if (*end != ',')
            return *end ? 0 : count;
        text = end + 1;
    }
    return 0;
}

static bool refuse_options(const Arguments *arguments, Error *error) {
    for (const Option *option = OPTIONS; option < OPTIONS + OPTION_COUNT; option++) {
        const char *value = arguments->values[option - OPTIONS];
        double number = 0;
        if (value && option->kind == BWA_REFUSED &&
            !(option->harmless && parse_reals(value, &number, 1) && number == strtod(option->harmless, NULL)))
            return FAIL(error, "bwa's -%c is not supported: %s; leave it out", option->letter, option->help);
    }
    return true;
}

/* Their values are still checked, since an option that lacks one would swallow a file's name. */
static bool note_ignored_options(const Arguments *arguments, Error *error) {
    char letters[3 * OPTION_COUNT] = "";
    int length = 0;
    for (const Option *option = OPTIONS; option < OPTIONS + OPTION_COUNT; option++) {
        const char *value = arguments->values[option - OPTIONS];
        double number = 0;
        if (!value || option->kind != BWA_IGNORED)
            continue;
        if (!parse_reals(value, &number, 1))
            return FAIL(error, "-%c takes a number, not '%s'", option->letter, value);
        length += snprintf(letters + length, sizeof letters - (size_t)length, " -%c", option->letter);
    }
    if (length > 0)
        log_info("note: options that tune bwa's own search have no effect:%s", letters);
    return true;
}

static bool read_insert_model(const char *text, RunOptions *options, Error *error) {
    double numbers[4];
    int count = parse_reals(text, numbers, 4);
    if (count == 0)
        return FAIL(error, "-I takes MEAN[,SD[,MAX[,MIN]]], not '%s'", text);
    double mean = numbers[0], spread = count > 1 ? numbers[1] : mean / 10;
    double max = count > 2 ? numbers[2] : mean + INSERT_DEVIATIONS * spread;
    double min = count > 3 ? numbers[3] : fmax(1, mean - INSERT_DEVIATIONS * spread);
    if (min > max || fmax(max, fmax(mean, spread)) > MAX_INSERT)
        return FAIL(error, "-I %s gives inserts from %.0f to %.0f; they must be in order, and at most %d", text, min,
                    max, MAX_INSERT);
    if (options->has_insert || options->has_orientation)
        return FAIL(error, "-I contradicts --insert and --orientation; drop one");
    options->has_insert = true;
    options->insert = (InsertModel){
        ORIENTATION_FR, (int)lround(min), (int)lround(max), (int)lround(mean), max_int(1, (int)lround(spread)), 0,
        false};
    return true;
}

/* The second number is bwa's limit for hits on ALT contigs, which here never count against the first. */
static bool read_alternatives(const char *text, Settings *settings, Error *error) {
    int numbers[2];
    if (!parse_numbers(text, 0, ANY_NUMBER, numbers, 2) || numbers[0] > MAX_REPORTED_HITS)
        return FAIL(error, "-h takes a whole number from 0 to %d, not '%s'; --help shows the help", MAX_REPORTED_HITS,
                    text);
    settings->max_alternatives = numbers[0];
    return true;
}

static bool read_verbosity(const char *text, Error *error) {
    int level = 0;
    if (!parse_numbers(text, 0, ANY_NUMBER, &level, 1))
        return FAIL(error, "-v takes a small whole number, not '%s'", text);
    if (level <= 2)
        log_set_level(level == 2 ? LOG_WARNINGS : LOG_ERRORS);
    return true;
}

bool read_bwa_options(const Arguments *arguments, RunOptions *options, Error *error) {
    const char *const *values = arguments->values;
    Settings *settings = &options->settings;
    settings->rescue &= !values[OPTION_BWA_NO_RESCUE];
    settings->pair_mates &= !values[OPTION_BWA_NO_PAIRING];
    settings->primary_is_5prime |= values[OPTION_BWA_PRIMARY_5PRIME] != NULL;
    options->ignore_alt = values[OPTION_BWA_IGNORE_ALT] != NULL;
    if (values[OPTION_BWA_ALL_HITS]) {
        if (given(arguments, OPTION_REPORT))
            return FAIL(error, "-a and --report both choose the hits that get a record; drop one");
        settings->secondary_records = true;
    }
    return refuse_options(arguments, error) &&
           (!values[OPTION_BWA_INSERT] || read_insert_model(values[OPTION_BWA_INSERT], options, error)) &&
           (!values[OPTION_BWA_XA_HITS] || read_alternatives(values[OPTION_BWA_XA_HITS], settings, error)) &&
           (!values[OPTION_BWA_VERBOSITY] || read_verbosity(values[OPTION_BWA_VERBOSITY], error)) &&
           note_ignored_options(arguments, error);
}
