#include "shard_note.h"

#include <libdeflate.h>
#include <stdlib.h>
#include <string.h>

/* After it come words such as lanes=2, whose numbers are hexadecimal. */
#define OPENING "@CO\taligner shard "

static uint32_t add_text(uint32_t checksum, const char *text) {
    return libdeflate_crc32(checksum, text, strlen(text) + 1);
}

uint32_t checksum_reference(const Index *index) {
    uint32_t checksum = 0;
    for (uint32_t contig = 0; contig < index_reference(index)->contig_count; contig++)
        checksum = libdeflate_crc32(add_text(checksum, index_contig_name(index, contig)),
                                    index_contig_md5(index, contig), MD5_BYTES);
    return checksum;
}

uint32_t checksum_reads(uint32_t checksum, const ReadBatch *batch) {
    for (uint32_t number = 0; number < batch->count; number++) {
        const Read *read = &batch_reads(batch)[number];
        checksum = libdeflate_crc32(checksum, read_text(batch, read) + read->name, read->name_length);
        checksum = libdeflate_crc32(checksum, read_text(batch, read) + read->bases, read->length);
    }
    return checksum;
}

bool shard_note_add(Buffer *lines, const RunOptions *options, const Index *index, uint32_t reads_checksum,
                    Error *error) {
    char line[256];
    int length =
        snprintf(line, sizeof line,
                 OPENING "%d/%d lanes=%x reference=%08x reads=%08x options=%08x bisulfite=%x "
                         "split_as_secondary=%x pair_mates=%x orientation=%x min_score=%x shortest_read=%x",
                 options->shard.number + 1, options->shard.count, options->input_count, checksum_reference(index),
                 reads_checksum, options->options_checksum, options->settings.bisulfite != BISULFITE_NONE,
                 options->output.split_as_secondary, options->settings.pair_mates, options->insert.orientation,
                 options->settings.min_score, settings_shortest_read(&options->settings));
    return header_lines_add(lines, line, (size_t)length, false, error);
}

/* Takes `label` and a number of at most `max` from `*text`, which becomes NULL when they aren't there. */
static uint32_t take_number(const char **text, const char *label, int base, uint32_t max) {
    char *end = NULL;
    const char *digits = *text && strncmp(*text, label, strlen(label)) == 0 ? *text + strlen(label) : NULL;
    unsigned long long number = digits ? strtoull(digits, &end, base) : 0;
    *text = end != digits && number <= max ? end : NULL;
    return *text ? (uint32_t)number : 0;
}

bool shard_note_parse(const char *line, ShardNote *note) {
    note->shard.number = (int)take_number(&line, OPENING, 10, INT32_MAX) - 1;
    note->shard.count = (int)take_number(&line, "/", 10, INT32_MAX);
    note->lanes = (int)take_number(&line, " lanes=", 16, MAX_INPUTS);
    note->reference = take_number(&line, " reference=", 16, UINT32_MAX);
    note->reads = take_number(&line, " reads=", 16, UINT32_MAX);
    note->options = take_number(&line, " options=", 16, UINT32_MAX);
    note->bisulfite = take_number(&line, " bisulfite=", 16, true);
    note->split_as_secondary = take_number(&line, " split_as_secondary=", 16, true);
    note->pair_mates = take_number(&line, " pair_mates=", 16, true);
    note->orientation = (Orientation)take_number(&line, " orientation=", 16, ORIENTATIONS - 1);
    note->threshold = (ScoreThreshold){USUAL_MIN_SCORE, USUAL_MIN_SCORE};
    if (line && *line == ' ') {
        note->threshold.min_score = (int)take_number(&line, " min_score=", 16, INT32_MAX);
        note->threshold.shortest_read = (int)take_number(&line, " shortest_read=", 16, INT32_MAX);
    }
    return line && note->shard.number >= 0 && note->shard.number < note->shard.count;
}
