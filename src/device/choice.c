#include "device/choice.h"

#include <string.h>

#include "support/log.h"

/* When none can be used, that is card 0, whose fault is then the one reported. */
static int first_usable_card(int in_view) {
    CardInfo info;
    Error problem;
    for (int card = 0; in_view > 1 && card < in_view; card++) {
        if (card_open(card, &info, &problem))
            return card;
        log_info("passing over GPU %d: %s", card, problem.message);
    }
    return 0;
}

static bool list_cards(const DeviceOptions *options, Devices *devices, Error *error) {
    int in_view = 0;
    if (!card_count(&in_view, error))
        return false;
    if (options->all_cards) {
        for (int card = 0; card < in_view && card < MAX_CARDS; card++)
            devices->cards[devices->card_count++] = card;
    } else if (options->card_count > 0) {
        memcpy(devices->cards, options->cards, sizeof devices->cards);
        devices->card_count = options->card_count;
    } else {
        devices->cards[devices->card_count++] = first_usable_card(in_view);
    }
    return true;
}

static bool open_cards(const Devices *devices, int threads, Error *error) {
    const double gibibyte = 1 << 30;
    for (int i = 0; i < devices->card_count; i++) {
        CardInfo info;
        if (!card_open(devices->cards[i], &info, error))
            return false;
        log_info("device: GPU %d (%s, %.1f of %.1f GiB free), with %d CPU thread%s", devices->cards[i], info.name,
                 (double)info.free_bytes / gibibyte, (double)info.total_bytes / gibibyte, threads, plural(threads));
    }
    return true;
}

bool devices_open(const DeviceOptions *options, int threads, Devices *devices, Error *error) {
    devices->card_count = 0;
    if (options->kind == DEVICE_CPU) {
        log_info("device: CPU, %d thread%s", threads, plural(threads));
        return true;
    }
    if (list_cards(options, devices, error) && open_cards(devices, threads, error))
        return true;
    if (options->kind == DEVICE_GPU)
        return false;
    devices->card_count = 0;
    log_info("device: CPU, %d thread%s (%s)", threads, plural(threads), error->message);
    if (card_is_present())
        log_warning("this machine has a GPU that can't be used, so the run will be far slower: %s", error->message);
    return true;
}
