#include <limits.h>
#include <stdio.h>
#include <stdlib.h>

#include "commands.h"
#include "index/index.h"

/* A rarer allele is in few donors, and a sequencing error is about as likely to spell it. */
static const double USUAL_MIN_FREQUENCY = 0.005;

static bool read_frequency(const Arguments *arguments, double *frequency, Error *error) {
    const char *text = arguments->values[OPTION_MIN_ALLELE_FREQUENCY];
    char *end = NULL;
    *frequency = text ? strtod(text, &end) : USUAL_MIN_FREQUENCY;
    return check_need(arguments, OPTION_MIN_ALLELE_FREQUENCY, given(arguments, OPTION_HAPLOTYPES), OPTION_HAPLOTYPES,
                      error) &&
           (!text || (end != text && *end == '\0' && *frequency >= 0 && *frequency <= 1) ||
            FAIL(error, "--min-allele-frequency takes a number from 0 to 1, not '%.100s'", text));
}

/* `path` is where the options' text is kept. */
static bool read_prefix(const Arguments *arguments, char path[PATH_MAX], IndexBuildOptions *options, Error *error) {
    const char *prefix = arguments->values[OPTION_INDEX_PREFIX];
    if (!prefix)
        return true;
    if (options->index_path)
        return FAIL(error, "-p and -o both name the index; drop one");
    options->index_path = path;
    return snprintf(path, PATH_MAX, "%s%s", prefix, options->bisulfite ? BISULFITE_INDEX_SUFFIX : INDEX_SUFFIX) <
               PATH_MAX ||
           FAIL(error, "the prefix of -p is too long for a path");
}

ExitStatus index_command(const Arguments *arguments, Error *error) {
    IndexBuildOptions options = {
        .fasta_path = arguments->operands[0],
        .index_path = arguments->values[OPTION_INDEX_OUTPUT],
        .allow_any_names = given(arguments, OPTION_ALLOW_ANY_NAMES),
        .bisulfite = given(arguments, OPTION_INDEX_BISULFITE),
        .panel_path = arguments->values[OPTION_HAPLOTYPES],
    };
    DeviceOptions device_options;
    char prefixed[PATH_MAX];
    if (!read_prefix(arguments, prefixed, &options, error) ||
        !read_frequency(arguments, &options.min_frequency, error) ||
        !read_threads(arguments, &options.threads, error) || !read_devices(arguments, &device_options, error))
        return EXIT_USAGE;
    /* One card sorts: the first that was named. */
    device_options.all_cards = false;
    device_options.card_count = device_options.card_count > 0;
    Devices devices;
    if (!devices_open(&device_options, options.threads, &devices, error))
        return EXIT_FAILED;
    options.card = devices.card_count > 0 ? devices.cards[0] : -1;
    options.gpu_memory = device_options.gpu_memory;
    return index_build(&options, error) ? EXIT_OK : EXIT_FAILED;
}
