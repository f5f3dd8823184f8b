/* Turns --trim, --no-trim and --adapter into the adapters that are sought. */
#include "trim_options.h"

#include <ctype.h>
#include <string.h>

#include "support/log.h"

/* Illumina's TruSeq (read 1 and 2), Nextera and small RNA adapters, and MGI's two. Those that open alike are
 * neighbours, which saves a scan. */
static const char COMMON_ADAPTERS[] = "AGATCGGAAGAGCACACGTCTGAACTCCAGTC,AGATCGGAAGAGCGTCGTGTAGGGAAAGAGTG,"
                                      "CTGTCTCTTATACACATCT,TGGAATTCTCGGGTGCCAAGG,"
                                      "AAGTCGGAGGCCAAGCGGTCTTAGGAAGACAA,AAGTCGGATCGTAGCCATGTCGTTCTGTGAGC";

enum {
    MIN_COMMON_ADAPTER_BASES = 6, /* one read in 700 ends so by chance, and is given its bases back */
    MIN_GIVEN_ADAPTER_BASES = 3,  /* one in 50, but the user expects adapter */
    FORBIDDING_CLIP_PENALTY = 30, /* in matches: all that a short alignment scores */
};

/* Only the bases that are sought have to be plain: a barcode further on may be written as N's. */
static bool pack_adapter(const char *letters, size_t length, Adapter *adapter) {
    static const char BASES[] = "ACGTU";
    if (strspn(letters, "ACGTUNacgtun") < length)
        return false;
    *adapter = (Adapter){0};
    for (int i = 0; i < MAX_ADAPTER_LENGTH && (size_t)i < length && toupper(letters[i]) != 'N'; i++) {
        uint32_t base = (uint32_t)min_int(3, (int)(strchr(BASES, toupper(letters[i])) - BASES));
        adapter->low |= (base & 1) << i;
        adapter->high |= (base >> 1) << i;
        adapter->length++;
    }
    return adapter->length >= MIN_ADAPTER_LENGTH;
}

static bool pack_adapters(const char *list, Trimming *trimming, Error *error) {
    for (const char *letters = list;; letters++) {
        size_t length = strcspn(letters, ",");
        if (trimming->adapter_count == MAX_ADAPTERS)
            return FAIL(error, "--adapter takes at most %d sequences", MAX_ADAPTERS);
        if (!pack_adapter(letters, length, &trimming->adapters[trimming->adapter_count++]))
            return FAIL(error, "--adapter takes sequences that open with %d or more of A, C, G and T, not '%.*s'",
                        MIN_ADAPTER_LENGTH, (int)min_int64((int64_t)length, 200), letters);
        letters += length;
        if (!*letters)
            return true;
    }
}

/* The presets with an edit limit align end to end what trimming leaves. */
static bool limits_clipping(const Arguments *arguments, const Settings *settings) {
    bool is_presets =
        limits_edits(settings) && !given(arguments, OPTION_MAX_CLIP) && !given(arguments, OPTION_END_TO_END);
    return (settings->max_clip[1] < MAX_READ_LENGTH && !is_presets) || settings->max_mismatches >= 0 ||
           settings->clip_penalty[1] >= FORBIDDING_CLIP_PENALTY * settings->match;
}

bool read_trimming(const Arguments *arguments, Settings *settings, Error *error) {
    const char *adapters = arguments->values[OPTION_ADAPTER];
    bool asked = adapters || given(arguments, OPTION_TRIM);
    if (given(arguments, OPTION_NO_TRIM))
        return !asked ||
               FAIL(error, "--no-trim and %s contradict each other; drop one", adapters ? "--adapter" : "--trim");
    Trimming trimming = {.min_adapter_bases = adapters ? MIN_GIVEN_ADAPTER_BASES : MIN_COMMON_ADAPTER_BASES};
    if (!pack_adapters(adapters ? adapters : COMMON_ADAPTERS, &trimming, error))
        return false;
    if (!limits_clipping(arguments, settings) && (asked || arguments->command != COMMAND_MEM))
        settings->trimming = trimming;
    else if (asked)
        log_info("note: nothing is trimmed, since other options limit clipping at the reads' 3' end");
    return true;
}
