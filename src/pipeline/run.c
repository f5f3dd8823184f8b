/* Writes a run's batches in input order, and what follows them. */
#include "run.h"

#include <stdlib.h>

#include "insert_choice.h"
#include "shard_note.h"
#include "support/log.h"

static bool write_batch(Run *run, Parcel *parcel, Error *error) {
    if (parcel->state == PARCEL_FAILED) {
        *error = parcel->error;
        return false;
    }
    if (!sink_check(&run->sink, error))
        return false;
    if (parcel->state == PARCEL_END)
        return run->candidates || output_end_batches(run->sink.output, error);
    Times since = times_now();
    if (!(run->candidates ? junction_tally_add(run->candidates, &parcel->crossings, error)
                          : output_write(run->sink.output, &parcel->encoded, error)))
        return false;
    times_add_since(&parcel->spent[ACTIVITY_WRITE], &since);
    progress_add_batch(&run->progress, parcel->batch.count, parcel->progress);
    return true;
}

/* After a failure, it cancels the cutter and goes on taking parcels, so that all come free for the other runs. */
static bool write_batches(Run *run, Error *error) {
    Flow *flow = &run->crew->flow;
    progress_start_pass(&run->progress);
    bool ok = true;
    Error later;
    for (bool is_last = false; !is_last;) {
        Parcel *parcel = flow_take_done(flow, &run->channel, ok ? error : &later);
        ok = ok && parcel && write_batch(run, parcel, error);
        if (!ok && !atomic_exchange(&run->is_cancelled, true))
            run_cancel_reading(run);
        if (!parcel)
            break;
        is_last = parcel->is_last;
        flow_recycle(flow, parcel);
    }
    return ok;
}

/* A stopped flow leaves parcels with the workers and on the cards. */
static void leave_crew(Run *run) {
    for (int i = 0; i < run->input_count; i++)
        insert_check_end(&run->inputs[i].check);
    Error ignored;
    if (!flow_check(&run->crew->flow, &ignored)) {
        crew_halt(run->crew);
        flow_reclaim(&run->crew->flow, run);
    }
}

static void gather_shares(Run *run) {
    for (WorkerShare *share = run->shares; share < run->shares + run->options->threads; share++) {
        if (share->tally)
            tally_add(run->progress.tally, share->tally);
        tally_free(share->tally);
        encoder_free(share->encoder);
    }
    free(run->shares);
    run->shares = NULL;
    for (int activity = 0; activity < ACTIVITIES; activity++) {
        run->progress.seconds[activity] = run->spent[activity].wall;
        run->progress.cpu_seconds[activity] = run->spent[activity].cpu;
    }
}

bool run_batches(Run *run, Error *error) {
    run->channel = (Channel){.run = run, .spent = run->spent};
    bool ok = true;
    for (int i = 0; ok && i < run->input_count; i++)
        ok = insert_check_begin(run, &run->inputs[i], error);
    pthread_t cutter;
    ok = ok && start_thread(&cutter, cutter_main, run, error);
    if (ok) {
        ok = write_batches(run, error);
        pthread_join(cutter, NULL);
    }
    leave_crew(run);
    return ok;
}

bool run_align(Run *run, Error *error) {
    if (!(run->progress.tally = sink_new_tally(&run->sink, error)) ||
        !(run->shares = allocate_zeroed((size_t)run->options->threads, sizeof(WorkerShare), error)))
        return false;
    bool ok = run_batches(run, error);
    gather_shares(run);
    return ok;
}

/* An aligned file may hold reads without mates, even for `pair`. */
static void warn_of_single_reads(const Output *output, const Counters *counters) {
    unsigned long long count = counters->reads - counters->paired;
    if (count > 0 && output_file_name(output, FILE_UNALIGNED_MATES))
        log_warning("%llu single read%s left out of --unaligned's two files; a name without %% takes them too", count,
                    count == 1 ? " is" : "s are");
}

bool run_finish(Run *run, Error *error) {
    Progress *progress = &run->progress;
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
                      .index_path = run->crew->index_path,
                      .inputs = inputs,
                      .input_count = (size_t)run->input_count,
                      .threshold = {options->settings.min_score, settings_shortest_read(&options->settings)}};
    const Orientation *expected = options->settings.pair_mates ? &options->insert.orientation : NULL;
    if (!shard_trailer_write(options, &progress->tally->counters, run->sink.output, error) ||
        !sink_finish(&run->sink, progress, facts, expected, error))
        return false;
    progress_summarize(progress);
    return true;
}

void run_free(Run *run) {
    tally_free(run->progress.tally);
    sink_close(&run->sink);
    run_close_inputs(run);
    for (int input = 0; input < MAX_INPUTS; input++)
        for (int file = 0; file < READER_FILES; file++)
            replay_close(&run->replays[input][file]);
    shared_junctions_free(&run->own_junctions);
}
