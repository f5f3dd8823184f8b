#include "bwa.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "help.h"
#include "log.h"

enum {
    MOST_HITS = 1000,     /* the engine's cap on the hits that it lists for a read */
    BWA_ALT_HITS = 200,   /* the default of -h's second number */
    INSERT_DEVIATIONS = 4 /* -I's bounds lie this far from the mean, unless they are given */
};

typedef struct {
    char letter;
    const char *value; /* what --help calls it; NULL for a switch */
    const char *text;  /* its help or, for an option that is refused, the reason */
    bool is_refused;
    const char *harmless; /* the value that is accepted all the same: bwa's default */
} BwaOption;

#define OWN_SEARCH "it tunes bwa's own search, which this program doesn't share"

// clang-format off
static const BwaOption BWA_OPTIONS[] = {
    {'p', NULL, "Neighbours with one name are mates, and other reads are single; a second file is ignored", false, NULL},
    {'S', NULL, "Don't look for a mate beside its partner", false, NULL},
    {'P', NULL, "Place each mate by itself, and flag no pair as proper", false, NULL},
    {'5', NULL, "Of a split read's parts, the one nearest its 5' end is primary", false, NULL},
    {'j', NULL, "Treat ALT contigs as part of the primary assembly", false, NULL},
    {'a', NULL, "The same as --report all-valid --max-hits 1000", false, NULL},
    {'h', "N", "List up to N near-equal hits in XA [5]", false, NULL},
    {'I', "MEAN[,SD[,MAX[,MIN]]]", "The insert size of inward-facing mates [inferred]", false, NULL},
    {'f', "FILE", "The same as -o", false, NULL},
    {'v', "N", "Log only errors (1), also warnings (2), or everything (3 and up) [3]", false, NULL},
    {'K', "N", "No effect: records never depend on the batch size", false, NULL},
    {'q', NULL, "No effect: a supplementary record's MAPQ is never lowered to the primary one's", false, NULL},
    {'1', NULL, "No effect: reading has its own threads", false, NULL},

    {'w', "N", OWN_SEARCH, true, "100"},
    {'d', "N", OWN_SEARCH, true, "100"},
    {'r', "N", OWN_SEARCH, true, "1.5"},
    {'y', "N", OWN_SEARCH, true, "20"},
    {'c', "N", OWN_SEARCH, true, "500"},
    {'D', "N", OWN_SEARCH, true, "0.5"},
    {'W', "N", OWN_SEARCH, true, "0"},
    {'m', "N", OWN_SEARCH, true, "50"},
    {'s', "N", OWN_SEARCH, true, "10"},
    {'G', "N", OWN_SEARCH, true, "10000"},
    {'N', "N", OWN_SEARCH, true, NULL},
    {'X', "N", OWN_SEARCH, true, "0.5"},
    {'Q', "N", "it tunes bwa's own formula for MAPQ", true, "50"},
    {'z', "N", "XA always lists the hits with 80% of the best score", true, "0.8"},
    {'x', "TYPE", "its presets are for long reads and contigs", true, NULL},
    {'V', NULL, "the index doesn't keep the FASTA's comments, so there is no XR tag", true, NULL},
    {'u', NULL, "there is no XB tag", true, NULL},
};
// clang-format on

#define BWA_OPTIONS_END (BWA_OPTIONS + sizeof BWA_OPTIONS / sizeof *BWA_OPTIONS)
_Static_assert(2 * sizeof BWA_OPTIONS / sizeof *BWA_OPTIONS < BWA_LETTERS_SIZE, "each may take a colon");

void put_bwa_letters(char *letters) {
    for (const BwaOption *option = BWA_OPTIONS; option < BWA_OPTIONS_END; option++) {
        *letters++ = option->letter;
        if (option->value)
            *letters++ = ':';
    }
    *letters = '\0';
}

bool is_bwa_letter(int letter) {
    for (const BwaOption *option = BWA_OPTIONS; option < BWA_OPTIONS_END; option++)
        if (option->letter == letter)
            return true;
    return false;
}

void print_bwa_options(FILE *file) {
    (void)fputs("\nFurther options of bwa mem:\n", file);
    for (const BwaOption *option = BWA_OPTIONS; option < BWA_OPTIONS_END; option++)
        if (!option->is_refused)
            print_explanation(file, option->text,
                              fprintf(file, "  -%c %s", option->letter, option->value ? option->value : ""));
    (void)fputs("\nRefused, unless they have bwa's default:\n ", file);
    for (const BwaOption *option = BWA_OPTIONS; option < BWA_OPTIONS_END; option++)
        if (option->is_refused)
            (void)fprintf(file, " -%c", option->letter);
    (void)fputc('\n', file);
}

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
    for (const BwaOption *option = BWA_OPTIONS; option < BWA_OPTIONS_END; option++) {
        const char *value = arguments->bwa_values[(int)option->letter];
        double number = 0;
        if (value && option->is_refused &&
            !(option->harmless && parse_reals(value, &number, 1) && number == strtod(option->harmless, NULL)))
            return FAIL(error, "bwa's -%c is not supported: %s; leave it out", option->letter, option->text);
    }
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
    options->insert = (InsertModel){ORIENTATION_FR, (int)lround(min), (int)lround(max), (int)lround(mean),
                                    max_int(1, (int)lround(spread))};
    return true;
}

static bool read_alternatives(const char *text, Settings *settings, Error *error) {
    int numbers[2], count = parse_numbers(text, 0, MOST_HITS, numbers, 2);
    if (count == 0)
        return FAIL(error, "-h takes a whole number from 0 to %d, not '%s'; --help shows the help", MOST_HITS, text);
    if (count == 2 && numbers[1] != BWA_ALT_HITS && numbers[1] != numbers[0])
        return FAIL(error, "the second number of bwa's -h is not supported: hits on ALT contigs are never counted "
                           "against the limit; leave it out");
    settings->max_alternatives = numbers[0];
    return true;
}

static bool read_verbosity(const char *text, Error *error) {
    int level = 0;
    if (!parse_numbers(text, 0, ANY_NUMBER, &level, 1))
        return FAIL(error, "-v takes a small whole number, not '%s'", text);
    log_set_level(level < 2 ? LOG_ERRORS : level == 2 ? LOG_WARNINGS : LOG_EVERYTHING);
    return true;
}

bool read_bwa_options(const Arguments *arguments, RunOptions *options, Error *error) {
    const char *const *values = arguments->bwa_values;
    Settings *settings = &options->settings;
    settings->rescue &= !values['S'];
    settings->pair_mates &= !values['P'];
    settings->primary_is_5prime |= values['5'] != NULL;
    options->ignore_alt = values['j'] != NULL;
    if (values['a']) {
        if (given(arguments, OPTION_REPORT) || values['5'])
            return FAIL(error, "-a chooses the report mode, and can't go with --report or -5; drop one");
        settings->report = REPORT_ALL_VALID;
        settings->max_hits = MOST_HITS;
    }
    return refuse_options(arguments, error) && (!values['I'] || read_insert_model(values['I'], options, error)) &&
           (!values['h'] || read_alternatives(values['h'], settings, error)) &&
           (!values['v'] || read_verbosity(values['v'], error));
}
