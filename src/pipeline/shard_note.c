#include "shard_note.h"

#include <libdeflate.h>
#include <stdlib.h>
#include <string.h>

#include "support/starts_with.h"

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
                         "pair_mates=%x orientation=%x min_score=%x shortest_read=%x trailer=1",
                 options->shard.number + 1, options->shard.count, options->input_count, checksum_reference(index),
                 reads_checksum, index_checksum_haplotypes(index, options->options_checksum),
                 options->settings.bisulfite != BISULFITE_NONE, options->settings.pair_mates,
                 options->insert.orientation, options->settings.min_score, settings_shortest_read(&options->settings));
    return header_lines_add(lines, line, (size_t)length, false, error);
}

/* Takes `label` and a number of at most `max` from `*text`, which becomes NULL when they aren't there. */
static uint32_t take_number(const char **text, const char *label, int base, uint32_t max) {
    char *end = NULL;
    const char *digits = *text && starts_with(*text, label) ? *text + strlen(label) : NULL;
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
    if (line && starts_with(line, " split_as_secondary=")) /* up to 1.1.0 */
        (void)take_number(&line, " split_as_secondary=", 16, true);
    note->pair_mates = take_number(&line, " pair_mates=", 16, true);
    note->orientation = (Orientation)take_number(&line, " orientation=", 16, ORIENTATIONS - 1);
    note->threshold = (ScoreThreshold){USUAL_MIN_SCORE, USUAL_MIN_SCORE};
    if (line && *line == ' ') {
        note->threshold.min_score = (int)take_number(&line, " min_score=", 16, INT32_MAX);
        note->threshold.shortest_read = (int)take_number(&line, " shortest_read=", 16, INT32_MAX);
    }
    note->has_trailer = line && *line == ' ' && take_number(&line, " trailer=", 16, true);
    return line && note->shard.number >= 0 && note->shard.number < note->shard.count;
}

/* It differs from the end block in its operating system too, so that a count of 0 can be told from that. */
static const uint8_t TRAILER[SHARD_TRAILER_BYTES] = {0x1f, 0x8b, 8,   4,   0, 0, 0,    0, 0, 3,
                                                     6,    0,    'B', 'C', 2, 0, 0x1b, 0, 3};
enum { COUNT_OFFSET = 4, COUNT_END = COUNT_OFFSET + sizeof(uint32_t) };

bool shard_trailer_write(const RunOptions *options, const Counters *counters, Output *output, Error *error) {
    if (!options->shard.count || options->output.format != FORMAT_BAM || options->output.sorted)
        return true;
    uint32_t records = (uint32_t)(counters->reads + counters->supplementary + counters->secondary);
    char bytes[SHARD_TRAILER_BYTES];
    memcpy(bytes, TRAILER, sizeof bytes);
    memcpy(bytes + COUNT_OFFSET, &records, sizeof records);
    return output_write(output, &(EncodedBatch){.bytes[FILE_ALIGNMENTS] = {bytes, sizeof bytes, sizeof bytes}}, error);
}

bool shard_trailer_parse(const uint8_t bytes[SHARD_TRAILER_BYTES], uint32_t *records) {
    memcpy(records, bytes + COUNT_OFFSET, sizeof *records);
    return memcmp(bytes, TRAILER, COUNT_OFFSET) == 0 &&
           memcmp(bytes + COUNT_END, TRAILER + COUNT_END, SHARD_TRAILER_BYTES - COUNT_END) == 0;
}
