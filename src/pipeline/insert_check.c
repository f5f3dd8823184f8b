#include "insert_check.h"

#include <stdlib.h>
#include <string.h>

#include "insert_choice.h"
#include "support/log.h"

/* The places, in reads, double from the first up to the usual distance, so that a small file is followed too. */
enum { FIRST_CHECK_READS = 2 * WINDOW_READS, READS_BETWEEN_CHECKS = 1 << 21 };

static uint64_t next_place(uint64_t position) {
    uint64_t place = FIRST_CHECK_READS;
    while (place < position && place < READS_BETWEEN_CHECKS)
        place *= 2;
    return (position + place - 1) / place * place;
}

/* A group that first shows near the window's end gets a window of its own. */
static void set_next_stop(Input *input) {
    const InsertModels *models = &input->models;
    const ReadBatch *reads = &input->window->reads;
    bool *is_known = input->check.is_group_known;
    ReaderStop stop = {.position = next_place(input->window->first_read + WINDOW_READS), .is_group_known = is_known};
    is_known[models->groups.count] = true;
    for (uint32_t i = 0; models->groups.count && i < reads->count && i < WINDOW_READS / 2; i++)
        is_known[group_of_read(models, reads, &batch_reads(reads)[i])] = true;
    if (memchr(is_known, false, models->groups.count))
        stop.groups = &models->groups;
    reader_set_stop(input->reader, stop);
}

bool insert_check_begin(Run *run, Input *input, Error *error) {
    InsertCheck *check = &input->check;
    check->run = run;
    if (!input->has_model)
        return true;
    if (!(check->is_group_known = allocate_zeroed(input->models.groups.count + 1, sizeof(bool), error)) ||
        !choose_insert_models(run, input, input->window, error))
        return false;
    check->models = input->models.latest;
    if (!run->options->has_insert)
        set_next_stop(input);
    return true;
}

static void *check_main(void *argument) {
    Input *input = argument;
    InsertCheck *check = &input->check;
    Error error;
    log_set_label(check->run->options->sample);
    if (!choose_insert_models(check->run, input, check->window, &error))
        flow_stop(&check->run->crew->flow, &error);
    window_release(check->window);
    pthread_mutex_lock(&check->lock);
    check->ended++;
    if (input->models.latest != check->models)
        input->models.latest->check = check->ended;
    check->models = input->models.latest;
    for (Parcel *parcel; (parcel = check->waiting);) {
        check->waiting = parcel->next;
        flow_put(&check->run->crew->flow, QUEUE_WORK, parcel);
    }
    pthread_mutex_unlock(&check->lock);
    return NULL;
}

static void join_thread(InsertCheck *check) {
    if (check->has_thread)
        pthread_join(check->thread, NULL);
    check->has_thread = false;
}

bool insert_check_start(Input *input, Error *error) {
    InsertCheck *check = &input->check;
    join_thread(check);
    set_next_stop(input);
    check->window = window_hold(input->window);
    check->begun++;
    check->has_thread = start_thread(&check->thread, check_main, input, error);
    if (!check->has_thread)
        window_release(check->window);
    return check->has_thread;
}

void insert_check_pass(Input *input, Parcel *parcel) {
    InsertCheck *check = &input->check;
    parcel->check = check->begun;
    pthread_mutex_lock(&check->lock);
    parcel->models = check->models;
    pthread_mutex_unlock(&check->lock);
    flow_put(&check->run->crew->flow, QUEUE_WORK, parcel);
}

bool insert_check_confirm(Parcel *parcel) {
    InsertCheck *check = &parcel->input->check;
    pthread_mutex_lock(&check->lock);
    const ModelSet *chosen = check->models;
    while (chosen && chosen->check > parcel->check)
        chosen = chosen->earlier;
    bool has_ended = check->ended >= parcel->check, is_right = has_ended && chosen == parcel->models;
    if (!has_ended) {
        parcel->next = check->waiting;
        check->waiting = parcel;
    } else if (!is_right) {
        parcel->models = chosen;
        parcel->state = PARCEL_PARSED;
        subsets_forget(&parcel->subsets);
        flow_put(&check->run->crew->flow, QUEUE_WORK, parcel);
    }
    pthread_mutex_unlock(&check->lock);
    return is_right;
}

void insert_check_end(InsertCheck *check) {
    join_thread(check);
    free(check->is_group_known);
    check->is_group_known = NULL;
}
