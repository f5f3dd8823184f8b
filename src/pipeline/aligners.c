#include "aligners.h"

#include "support/log.h"
#include "support/parallel.h"

typedef struct {
    Engines *engines;
    const RunOptions *options;
    const char *index_path;
    Devices devices;
} Opening;

enum { OPEN_DEVICES, OPEN_INDEX, OPENING_PARTS };

static bool open_part(void *context, size_t part, int thread, Error *error) {
    (void)thread;
    Opening *opening = context;
    const RunOptions *options = opening->options;
    if (part == OPEN_DEVICES)
        return devices_open(&options->devices, options->threads, &opening->devices, error);
    opening->engines->index = index_open(opening->index_path, options->threads, error);
    if (opening->engines->index && options->ignore_alt) {
        index_ignore_alt(opening->engines->index);
        log_info("ALT contigs are treated as part of the primary assembly");
    }
    return opening->engines->index &&
           index_check_kind(opening->engines->index, options->settings.bisulfite != BISULFITE_NONE, error);
}

static bool open_gpu(void *context, size_t number, int thread, Error *error) {
    (void)thread;
    Opening *opening = context;
    const RunOptions *options = opening->options;
    Engines *engines = opening->engines;
    size_t spare_bytes = number == 0 ? output_card_bytes(&options->output) : 0;
    GpuOptions gpu_options = {
        .card = opening->devices.cards[number],
        .memory_cap = options->devices.gpu_memory,
        .threads = max_int(1, options->threads / engines->gpu_count),
        .seeding = options->seeding,
        .spare_bytes = &spare_bytes,
    };
    engines->gpus[number] = gpu_open(engines->index, &options->settings, &options->engine, &gpu_options, error);
    if (number == 0)
        engines->first_card_deflates = spare_bytes > 0;
    return engines->gpus[number] != NULL;
}

static bool lists_a_card_twice(const Devices *devices) {
    for (int i = 0; i < devices->card_count; i++)
        for (int j = 0; j < i; j++)
            if (devices->cards[i] == devices->cards[j])
                return true;
    return false;
}

static bool needs_cpu(const Engines *engines) {
    for (int i = 0; i < engines->gpu_count; i++)
        if (!gpu_seeds(engines->gpus[i]))
            return true;
    return engines->gpu_count == 0;
}

bool engines_open(Engines *engines, const RunOptions *options, const char *index_path, Error *error) {
    Opening opening = {.engines = engines, .options = options, .index_path = index_path};
    if (!parallel_for(OPENING_PARTS, OPENING_PARTS, open_part, &opening, error))
        return false;
    engines->gpu_count = opening.devices.card_count;
    engines->first_card = engines->gpu_count ? opening.devices.cards[0] : 0;
    /* Two openings of one card at once would both count on the same free memory. */
    int at_once = lists_a_card_twice(&opening.devices) ? 1 : MAX_CARDS;
    if (!parallel_for(at_once, (size_t)engines->gpu_count, open_gpu, &opening, error))
        return false;
    if (!needs_cpu(engines))
        return true;
    if (!index_load_fm(engines->index, options->threads, error))
        return false;
    engines->cpu = cpu_open(engines->index, &options->settings, &options->engine, options->threads, error);
    if (engines->cpu)
        log_info("%s on the CPU, with %s vectors", engines->gpu_count ? "seeding" : "aligning",
                 cpu_vector_name(engines->cpu));
    return engines->cpu != NULL;
}

void engines_close(Engines *engines) {
    for (int i = 0; i < engines->gpu_count; i++)
        gpu_close(engines->gpus[i]);
    cpu_close(engines->cpu);
    index_free(engines->index);
    *engines = (Engines){0};
}
