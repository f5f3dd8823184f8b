/* For the tests of CRAM that need a card. */
#pragma once
#include "output/card_codecs.h"
#include "output/cram/load_stages.h"

static void code_on_cpu(const void *memory, uint32_t first, uint32_t end, void *stream) {
    (void)stream;
    LoadShared shared;
    for (uint32_t item = first; item < end; item++)
        code_load(*(LoadMemory *const *)memory, &shared, (int)item);
}

static void place_on_cpu(const void *memory, uint32_t first, uint32_t end, void *stream) {
    (void)stream;
    for (uint32_t item = first; item < end; item++)
        place_piece(*(LoadMemory *const *)memory, (int)item);
}

static bool never_idle(Device *device, bool *idle, Error *error) {
    (void)device, (void)error;
    *idle = false;
    return true;
}

/* The card's stages on the CPU, which seems so slow that loads fill up. */
static CardCodecs *pretend_card(void) {
    static const LoadKernels kernels = {{"code", code_on_cpu}, {"place", place_on_cpu}};
    Error error;
    Device *device = cpu_device_new(VECTORS_AUTO, 1, false, &error);
    device->poll = never_idle;
    return card_codecs_new(device, &kernels, &error);
}
