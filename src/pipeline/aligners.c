#include "aligners.h"

#include "sink.h"
#include "support/log.h"
#include "support/parallel.h"

typedef struct {
    Aligners *aligners;
    const RunOptions *options;
    const char *index_path;
    EngineOptions engine;
    size_t deflating_bytes, formatting_bytes;
    int inflater_count;
} Opening;

enum { OPEN_DEVICES, OPEN_INDEX, OPENING_TASKS };

static bool open_task(void *context, size_t task, int thread, Error *error) {
    (void)thread;
    Opening *opening = context;
    const RunOptions *options = opening->options;
    if (task == OPEN_DEVICES)
        return devices_open(&options->devices, options->threads, &opening->aligners->devices, error);
    opening->aligners->index = index_open(opening->index_path, options->threads, error);
    if (opening->aligners->index && options->ignore_alt) {
        index_ignore_alt(opening->aligners->index);
        log_info("ALT contigs are treated as part of the primary assembly");
    }
    return opening->aligners->index && (!options->lift_alt || index_lift_alt(opening->aligners->index, error)) &&
           index_check_kind(opening->aligners->index, options->settings.bisulfite != BISULFITE_NONE, error);
}

/* Of the first card. Deflating saves the host the most. When the rest is too little, formatting and sorting each get
 * the same share of what they would like. */
static void share_spare_bytes(const Opening *opening, size_t bytes) {
    Aligners *aligners = opening->aligners;
    aligners->first_card_deflates = opening->deflating_bytes > 0 && bytes >= opening->deflating_bytes;
    bytes -= aligners->first_card_deflates ? opening->deflating_bytes : 0;
    size_t wanted = opening->formatting_bytes + sort_card_bytes(&aligners->sorting);
    aligners->formatting_bytes = bytes < wanted
                                     ? (size_t)((double)bytes / (double)wanted * (double)opening->formatting_bytes)
                                     : opening->formatting_bytes;
    aligners->sorting_bytes = bytes - aligners->formatting_bytes;
    aligners->sorting.reference = gpu_reference(aligners->gpus[0]);
}

static bool open_gpu(void *context, size_t number, int thread, Error *error) {
    (void)thread;
    Opening *opening = context;
    const RunOptions *options = opening->options;
    Aligners *aligners = opening->aligners;
    size_t spare_bytes =
        number == 0 ? opening->deflating_bytes + opening->formatting_bytes + sort_card_bytes(&aligners->sorting) : 0;
    GpuOptions gpu_options = {
        .card = opening->aligners->devices.cards[number],
        .number = (int)number,
        .memory_cap = options->devices.gpu_memory,
        .threads = max_int(1, options->threads / aligners->gpu_count),
        .seeding = options->seeding,
        .spare_bytes = &spare_bytes,
        .extra_bytes = device_inflater_bytes(),
        .extras = (int)number == aligners->gpu_count - 1 ? &opening->inflater_count : &(int){0},
    };
    aligners->gpus[number] = gpu_open(aligners->index, &options->settings, &opening->engine, &gpu_options, error);
    if (number == 0 && aligners->gpus[0])
        share_spare_bytes(opening, spare_bytes);
    return aligners->gpus[number] != NULL;
}

static bool lists_a_card_twice(const Devices *devices) {
    for (int i = 0; i < devices->card_count; i++)
        for (int j = 0; j < i; j++)
            if (devices->cards[i] == devices->cards[j])
                return true;
    return false;
}

static bool needs_cpu(const Aligners *aligners) {
    for (int i = 0; i < aligners->gpu_count; i++)
        if (!gpu_seeds(aligners->gpus[i]))
            return true;
    return aligners->gpu_count == 0;
}

bool aligners_open(Aligners *aligners, const RunOptions *options, const char *index_path, Error *error) {
    Opening opening = {.aligners = aligners, .options = options, .index_path = index_path};
    return parallel_for(OPENING_TASKS, OPENING_TASKS, open_task, &opening, error);
}

static int count_streams(const RunOptions *options, int runs_at_once) {
    int count = 0;
    for (const InputOptions *input = options->inputs; input < options->inputs + options->input_count; input++)
        count += 1 + (input->reader.paths[1] != NULL) + (input->reader.umis.path != NULL);
    return max_int(1, count) * runs_at_once;
}

/* Enough in all to outrun a card's aligning, and no more for a stream than it has threads. */
static int wanted_inflaters(const Aligners *aligners, const RunOptions *options, int streams) {
    if (options->inflating == INFLATING_ON_HOST || (options->inflating == INFLATING_AUTO && !aligners->gpu_count))
        return 0;
    int share = min_int((2 * MAX_STREAM_CARDS + streams - 1) / streams, max_int(1, options->threads / streams));
    return min_int(streams * min_int(share, MAX_STREAM_CARDS), MAX_DEVICE_INFLATERS);
}

static void offer_inflaters(Aligners *aligners, const RunOptions *options, int count, int streams) {
    DeviceInflaterOptions chosen = {.card = aligners->gpu_count ? aligners->devices.cards[aligners->gpu_count - 1]
                                                                : NO_CARD,
                                    .is_timed = options->engine.profile,
                                    .takes_small_files = options->inflating == INFLATING_ON_DEVICE,
                                    .piece_bytes = options->inflate_piece_bytes,
                                    .streams = streams};
    device_inflaters_offer(&aligners->inflaters, count, chosen);
}

bool aligners_start(Aligners *aligners, const RunOptions *options, uint64_t expected_reads, int runs_at_once,
                    Error *error) {
    Opening opening = {.aligners = aligners, .options = options, .engine = options->engine};
    opening.engine.expected_reads = expected_reads;
    if (options->formatting == FORMATTING_AUTO ? card_formatters_pay(&options->output)
                                               : options->formatting == FORMATTING_ON_GPU)
        opening.formatting_bytes = card_formatters_bytes(&options->output, aligners->index);
    if (!opening.formatting_bytes || !card_formatters_deflate_all(&options->output))
        opening.deflating_bytes = (size_t)runs_at_once * output_card_bytes(&options->output);
    aligners->gpu_count = aligners->devices.card_count;
    int streams = count_streams(options, runs_at_once);
    opening.inflater_count = wanted_inflaters(aligners, options, streams);
    aligners->first_card = aligners->gpu_count ? aligners->devices.cards[0] : 0;
    aligners->sorting = sink_sorting(&options->output, &options->post, aligners->index, aligners->first_card);
    aligners->sorting.copies_reference = false;
    aligners->sorting.is_timed = options->engine.profile;
    /* Two openings of one card at once would both count on the same free memory. */
    int at_once = lists_a_card_twice(&aligners->devices) ? 1 : MAX_CARDS;
    if (!parallel_for(at_once, (size_t)aligners->gpu_count, open_gpu, &opening, error))
        return false;
    offer_inflaters(aligners, options, opening.inflater_count, streams);
    if (!needs_cpu(aligners))
        return true;
    if (!index_load_fm(aligners->index, options->threads, error))
        return false;
    aligners->cpu = cpu_open(aligners->index, &options->settings, &opening.engine, options->threads, error);
    if (aligners->cpu)
        log_info("%s on the CPU, with %s vectors", aligners->gpu_count ? "seeding" : "aligning",
                 cpu_vector_name(aligners->cpu));
    return aligners->cpu != NULL;
}

void aligners_close(Aligners *aligners) {
    device_inflaters_close(&aligners->inflaters);
    for (int i = 0; i < aligners->gpu_count; i++)
        gpu_close(aligners->gpus[i]);
    cpu_close(aligners->cpu);
    index_free(aligners->index);
    *aligners = (Aligners){0};
}
