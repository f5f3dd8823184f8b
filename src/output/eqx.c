#include "eqx.h"

#include "output/format/sequence.h"

static uint32_t *put_stretch(uint32_t *out, const Index *index, int64_t position, const char *letters, int count) {
    char reference[MAX_READ_LENGTH];
    index_letters(index, position, (size_t)count, reference);
    for (int i = 0; i < count; i++) {
        // NOLINTNEXTLINE(clang-analyzer-core.UndefinedBinaryOperatorResult): a placed read has room to be turned
        int kind = letters[i] == reference[i] && letters[i] != 'N' ? CIGAR_EQUAL : CIGAR_DIFFERENT;
        if (i == 0 || cigar_kind(out[-1]) != kind)
            *out++ = cigar_operation(0, kind);
        out[-1] += cigar_operation(1, 0);
    }
    return out;
}

/* Appends the placement's new CIGAR to `cigars`, which hold its old one. */
static bool rewrite_cigar(const Index *index, const char *letters, int length, Placement *placement, Buffer *cigars,
                          Error *error) {
    char reversed[MAX_READ_LENGTH + READ_TEXT_SLACK];
    if (placement->reverse) {
        emit_letters(&(Writer){.bytes = reversed, .room = MAX_READ_LENGTH}, (Sequence){letters, NULL, length, true});
        letters = reversed;
    }
    if (!buffer_reserve(cigars, (size_t)(placement->cigar_length + length) * sizeof(uint32_t), error))
        return false;
    uint32_t *all = (uint32_t *)cigars->data, *start = (uint32_t *)(cigars->data + cigars->size), *out = start;
    int64_t position = index_reference(index)->contigs[placement->contig].start + placement->position;
    for (int i = 0; i < placement->cigar_length; i++) {
        uint32_t operation = all[placement->cigar + (uint32_t)i];
        int kind = cigar_kind(operation), count = cigar_count(operation);
        if (kind == CIGAR_MATCH)
            out = put_stretch(out, index, position, letters, count);
        else
            *out++ = operation;
        position += spans_reference(kind) ? count : 0;
        letters += spans_read(kind) ? count : 0;
    }
    placement->cigar = (uint32_t)(start - all);
    placement->cigar_length = (uint16_t)(out - start);
    cigars->size = (size_t)(out - all) * sizeof *all;
    return true;
}

bool split_matches(const Index *index, const ReadBatch *batch, const BatchResults *results, KeptResults *kept,
                   Error *error) {
    if (!kept_results_start(kept, batch->count, error))
        return false;
    for (uint32_t number = 0; number < batch->count; number++) {
        size_t first = kept->placements.size / sizeof(Placement);
        if (!keep_read(kept, number, results, number, error))
            return false;
        const Read *read = &batch_reads(batch)[number];
        for (size_t i = first; i < first + results->reads[number].count; i++)
            if (!rewrite_cigar(index, read_text(batch, read) + read->bases, read->length,
                               (Placement *)kept->placements.data + i, &kept->cigars, error))
                return false;
    }
    return true;
}
