/* Starts a run's threads, and writes their batches in input order. */
#include "pipeline/pipeline.h"

#include <stdlib.h>
#include <string.h>

#include "insert_choice.h"
#include "progress.h"
#include "run.h"
#include "shard_note.h"
#include "support/avx2.h"
#include "support/log.h"

typedef struct {
    Thread *threads;
    int count;
} ThreadList;

static bool add_thread(ThreadList *list, Run *run, void *(*body)(void *), Gpu *gpu, Error *error) {
    Thread *thread = &list->threads[list->count];
    *thread = (Thread){.run = run, .number = list->count, .gpu = gpu};
    int status = pthread_create(&thread->handle, NULL, body, thread);
    if (status != 0)
        return FAIL(error, "cannot start a thread: %s; use fewer (-t)", strerror(status));
    list->count++;
    return true;
}

static bool start_threads(ThreadList *list, Run *run, Error *error) {
    const RunOptions *options = run->options;
    list->threads = allocate_zeroed((size_t)options->threads + MAX_CARDS + 1, sizeof(Thread), error);
    if (!list->threads)
        return false;
    for (int i = 0; i < options->threads; i++)
        if (!add_thread(list, run, worker_main, NULL, error))
            return false;
    for (int i = 0; i < run->aligners.gpu_count; i++)
        if (!add_thread(list, run, delegator_main, run->aligners.gpus[i], error))
            return false;
    for (Input *input = run->inputs; input < run->inputs + run->input_count; input++)
        if (!insert_check_begin(run, input, error))
            return false;
    return add_thread(list, run, cutter_main, NULL, error);
}

static void charge(Progress *progress, Activity activity, Times spent) {
    progress->seconds[activity] += spent.wall;
    progress->cpu_seconds[activity] += spent.cpu;
}

static void end_threads(ThreadList *list, Run *run, Progress *progress) {
    flow_stop(&run->flow, NULL);
    run_cancel_reading(run);
    for (Thread *thread = list->threads; list->count > 0; thread++, list->count--) {
        pthread_join(thread->handle, NULL);
        charge(progress, ACTIVITY_GPU, thread->busy);
        if (thread->tally)
            tally_add(progress->tally, thread->tally);
        tally_free(thread->tally);
    }
    free(list->threads);
    for (int i = 0; i < run->input_count; i++)
        insert_check_end(&run->inputs[i].check);
    for (int i = 0; i < run->flow.slot_count; i++)
        for (int activity = 0; activity < ACTIVITIES; activity++)
            charge(progress, (Activity)activity, run->flow.slots[i].spent[activity]);
}

static bool write_batches(Run *run, Progress *progress, Error *error) {
    progress->aligning_since = progress->last_line = clock_seconds();
    for (Slot *slot; (slot = flow_take_done(&run->flow, &run->channel, error));) {
        if (!sink_check(&run->sink, error))
            return false;
        if (slot->state == SLOT_END)
            return output_end_batches(run->sink.output, error);
        Times since = times_now();
        if (!output_write(run->sink.output, &slot->encoded, error))
            return false;
        times_add_since(&slot->spent[ACTIVITY_WRITE], &since);
        progress_add_batch(progress, slot->batch.count, slot->progress);
        flow_recycle(&run->flow, slot);
    }
    return false;
}

/* An aligned file may hold reads without mates, even for `pair`. */
static void warn_of_single_reads(const Output *output, const Counters *counters) {
    unsigned long long count = counters->reads - counters->paired;
    if (count > 0 && output_file_name(output, FILE_UNALIGNED_MATES))
        log_warning("%llu single read%s left out of --unaligned's two files; a name without %% takes them too", count,
                    count == 1 ? " is" : "s are");
}

/* What follows the last batch, once the threads have ended. */
static bool finish(Run *run, Progress *progress, Error *error) {
    const RunOptions *options = run->options;
    warn_of_single_reads(run->sink.output, &progress->tally->counters);
    InputFacts inputs[MAX_INPUTS];
    for (int i = 0; i < run->input_count; i++) {
        Input *input = &run->inputs[i];
        insert_models_warn(&input->models, insert_label(run, input, input->models.groups.count).text);
        const char *const *paths = input->options->reader.paths;
        inputs[i] = (InputFacts){{paths[0], paths[1]},
                                 first_insert_model(&input->models),
                                 options->has_insert,
                                 reader_is_empty(input->reader),
                                 {reader_stamp(input->reader, 0), reader_stamp(input->reader, 1)}};
    }
    RunFacts facts = {.command_line = options->output.command_line,
                      .index_path = run->index_path,
                      .inputs = inputs,
                      .input_count = (size_t)run->input_count,
                      .threshold = {options->settings.min_score, settings_shortest_read(&options->settings)}};
    const Orientation *expected = options->settings.pair_mates ? &options->insert.orientation : NULL;
    return shard_trailer_write(options, &progress->tally->counters, run->sink.output, error) &&
           sink_finish(&run->sink, progress, facts, expected, error);
}

bool pipeline_run(const RunOptions *options, Error *error) {
    Progress progress = {.paired = options->output.paired, .started = clock_seconds()};
    Run run = {.options = options};
    use_avx2 &= options->engine.vectors != VECTORS_PORTABLE;
    bool done = run_start(&run, error) && (progress.tally = sink_new_tally(&run.sink, error));
    if (done) {
        ThreadList list = {0};
        double cpu_before = seconds_on(CLOCK_PROCESS_CPUTIME_ID);
        done = start_threads(&list, &run, error) && write_batches(&run, &progress, error);
        end_threads(&list, &run, &progress);
        progress.aligning_cpu_seconds = seconds_on(CLOCK_PROCESS_CPUTIME_ID) - cpu_before;
        done = done && finish(&run, &progress, error);
    }
    if (done) {
        progress_summarize(&progress);
        for (int i = 0; i < run.aligners.gpu_count; i++)
            gpu_report(run.aligners.gpus[i]);
    }
    tally_free(progress.tally);
    run_free(&run);
    if (done)
        progress_log_end(&progress);
    return done;
}
