/* A card's formatter, with the CPU in the card's place. */
#pragma once
#include "../index/index_fixture.h"
#include "device/simd.h"
#include "output/card_formatter.h"
#include "output/host_formatter.h"

static uint32_t reads_on_card; /* of the latest one */
static DeflateShared deflate_shared;
DEFINE_LOOP(measure_records, FormatWork, work, measure_records(work, item))
DEFINE_LOOP(write_records, FormatWork, work, (write_records(work, item), reads_on_card++))
DEFINE_LOOP(deflate_span, DeflateWork, work, deflate_span(work, &deflate_shared, item))

static CardFormatter *pretend_formatter(const Index *index, const OutputOptions *options, size_t piece_bytes) {
    static const FormatCode CODE = {{"", measure_records_loop}, {"", write_records_loop}, {"", deflate_span_loop}};
    Error error;
    FormatContext context = format_context_of(options, index);
    CardFormatter *formatter = card_formatter_new(cpu_device_new(VECTORS_PORTABLE, 1, false, &error), &CODE, &context,
                                                  piece_bytes, fate_of_pieces(options), &error);
    assert_ok(formatter, error);
    reads_on_card = 0;
    return formatter;
}
