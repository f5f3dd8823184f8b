#include "input_check.h"

#include <string.h>

#include "fields.h"
#include "support/log.h"

enum {
    CHECKED_READS = 2000,
    MIN_IDENTICAL_PAIRS = 8,   /* fewer may be a test that was typed by hand */
    LOWEST_PHRED64 = ';',      /* Solexa's -5 */
    IMPLAUSIBLE_PHRED33 = 'Z', /* Q57: past any short-read instrument, and only Q26 in Phred+64 */
};

static void add_qualities(InputCheck *check, const char *qualities, size_t length) {
    for (size_t i = 0; i < length; i++) {
        if (!check->lowest_quality || qualities[i] < check->lowest_quality)
            check->lowest_quality = qualities[i];
        if (qualities[i] > check->highest_quality)
            check->highest_quality = qualities[i];
    }
}

static void add_single_name(InputCheck *check, const char *name, size_t length) {
    if (check->reads > 0 && shared_name_length(check->last_name, check->last_name_length, name, length) > 0)
        check->mate_neighbours++;
    memcpy(check->last_name, name, length);
    check->last_name_length = length;
}

/* True mates can be alike when they are poly-G, all N or a short repeat, so all four bases must occur. */
static bool are_identical(const ReadBatch *batch, const Read *first, const Read *second) {
    const char *text = read_text(batch, first), *other = read_text(batch, second);
    size_t length = first->length;
    if (length != second->length || memcmp(text + first->bases, other + second->bases, length) != 0)
        return false;
    for (const char *base = "ACGT"; *base; base++)
        if (!memchr(text + first->bases, *base, length))
            return false;
    return first->qualities == NO_QUALITIES || second->qualities == NO_QUALITIES ||
           memcmp(text + first->qualities, other + second->qualities, length) == 0;
}

bool input_check_add(InputCheck *check, const ReadBatch *batch) {
    for (uint32_t i = 0; i < batch->count && check->reads < CHECKED_READS; i++, check->reads++) {
        const Read *read = &batch_reads(batch)[i];
        const char *text = read_text(batch, read);
        if (read->qualities != NO_QUALITIES)
            add_qualities(check, text + read->qualities, read->length);
        if (mate_offset(batch, i) == 0)
            add_single_name(check, text + read->name, read->name_length);
        else if (mate_offset(batch, i) < 0)
            check->identical_pairs += are_identical(batch, read - 1, read);
    }
    return check->reads == CHECKED_READS;
}

bool input_check_finish(InputCheck *check, const char *const names[2], bool phred64, Error *error) {
    check->finished = true;
    if (names[1] && check->identical_pairs >= MIN_IDENTICAL_PAIRS && check->identical_pairs > check->reads / 4)
        return FAIL(error, "%s and %s hold the same reads; give the file of read 1 and the file of read 2", names[0],
                    names[1]);
    if (!phred64 && check->lowest_quality >= LOWEST_PHRED64 && check->highest_quality >= IMPLAUSIBLE_PHRED33)
        log_warning("the qualities in %s run from '%c' to '%c', which looks like Phred+64; they are taken as Phred+33 "
                    "unless you add --phred64",
                    names[0], check->lowest_quality, check->highest_quality);
    if (check->mate_neighbours > check->reads / 3 && check->expects_mates)
        log_warning("neighbours in %s have names like x.1 and x.2, which -p takes for single reads, as bwa "
                    "does; `aligner pair --interleaved` pairs them",
                    names[0]);
    else if (check->mate_neighbours > check->reads / 3)
        log_warning("%s looks interleaved, as neighbouring reads have the names of mates; they are aligned as single "
                    "reads unless you use `aligner pair --interleaved` or `aligner mem -p`",
                    names[0]);
    return true;
}
