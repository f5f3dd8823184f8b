#include <stdlib.h>

#include "card_seats.h"
#include "sort/sort.h"
#include "sort/sort_stages.h"
#include "support/buffer.h"
#include "support/log.h"

enum {
    SEAT_BYTES = 128 << 20, /* a part of a human genome takes about 40 MB at 30x, with binned qualities */
    MAX_SEATS = 32,         /* more threads than that would only wait for the card */
    MARK_BYTES = 256 << 20, /* the duplicate flags of two billion reads, and their baselines */
    TRIAL_RECORDS = 1 << 16 /* Device.sort_items has other kernels for these than for a few */
};

static size_t word_bytes(const Reference *reference) {
    return (size_t)reference->length / 64 * sizeof(BaseWord);
}

static size_t shelf_bytes(const SortCardOptions *options) {
    const Reference *reference = &options->reference;
    size_t copied = options->copies_reference ? word_bytes(reference) + reference->contig_count * sizeof(Contig) : 0;
    return (MARK_BYTES + options->table_bytes + copied) / ARENA_ALIGNMENT * ARENA_ALIGNMENT;
}

size_t sort_card_bytes(const SortCardOptions *options) {
    return options->threads ? shelf_bytes(options) + (size_t)min_int(options->threads, MAX_SEATS) * SEAT_BYTES : 0;
}

static void take_reference(SortCard *card, const SortCardOptions *options) {
    const Reference *own = &options->reference;
    card->reference = *own;
    if (options->copies_reference) {
        card->reference.words = shelf_copy(&card->shelf, own->words, word_bytes(own));
        card->reference.contigs = shelf_copy(&card->shelf, own->contigs, own->contig_count * sizeof(Contig));
    }
    card->kept_bytes = card->shelf.arena.lasting;
}

void sort_load_stages(Device *device) {
#define LOAD_STAGE(name, Work, threads) device_load_kernel(device, &CODE_FOR(device, sort_code)->name, &(Work){0});
    SORT_STAGES(LOAD_STAGE)
}

static bool try_out(SortCard *card, Error *error) {
    Shelf *shelf = &card->shelf;
    Device *device = shelf->device;
    void *zeros = shelf_zeros(shelf, TRIAL_RECORDS * sizeof(KeyedItem));
    char *scratch = shelf->arena.memory + shelf->arena.lasting;
    device->sort_items(device, zeros, 1, scratch);
    device->sort_items(device, zeros, TRIAL_RECORDS, scratch);
    device->scan(device, zeros, TRIAL_RECORDS, scratch);
    sort_load_stages(device);
    return device->wait(device, error);
}

static bool start(SortCard *card, const SortCardOptions *options, int seats, Error *error) {
    size_t shared = shelf_bytes(options);
    Device *device = card->shelf.device = options->new_device(options->card, false, error);
    if (!device || !(card->memory = device->allocate(device, shared + (size_t)seats * SEAT_BYTES, error)))
        return false;
    card->shelf.arena = (Arena){.memory = card->memory, .size = shared};
    take_reference(card, options);
    for (; card->seat_count < seats; card->seat_count++) {
        CardSeat *seat = &card->seats[card->seat_count];
        seat->arena =
            (Arena){.memory = card->memory + shared + (size_t)card->seat_count * SEAT_BYTES, .size = SEAT_BYTES};
        if (!(seat->device = options->new_device(options->card, options->is_timed && card->seat_count == 0, error)))
            return false;
    }
    return try_out(card, error);
}

SortCard *sort_card_open(const SortCardOptions *options, size_t bytes) {
    int64_t room = (int64_t)min_size(bytes, sort_card_bytes(options)) - (int64_t)shelf_bytes(options);
    int seats = (int)max_int64(room / SEAT_BYTES, 0);
    if (seats == 0)
        return NULL;
    log_profile("GPU %d: %d threads sort their parts there", options->card, seats);
    Error problem;
    SortCard *card = allocate_zeroed(1, sizeof *card + (size_t)seats * sizeof(CardSeat), &problem);
    if (card && start(card, options, seats, &problem))
        return card;
    log_warning("%s; the records are sorted on the CPU", problem.message);
    sort_card_close(card);
    return NULL;
}

void sort_card_close(SortCard *card) {
    if (!card)
        return;
    for (CardSeat *seat = card->seats; seat < card->seats + card->seat_count; seat++) {
        if (seat->device->is_timed)
            device_log_times(seat->device);
        device_free_pinned(seat->device, &seat->pinned);
        device_free(seat->device);
    }
    if (card->memory)
        card->shelf.device->release(card->shelf.device, card->memory);
    device_free(card->shelf.device);
    free(card);
}

void sort_card_clear_shelf(SortCard *card) {
    card->shelf.arena.lasting = card->kept_bytes;
    card->shelf.arena.exhausted = false;
}
