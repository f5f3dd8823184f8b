#include "insert_choice.h"

#include <stdio.h>
#include <stdlib.h>

#include "insert_trial.h"
#include "support/log.h"

/* One choice. Each read group is judged by its own pairs, and the number after the last group stands for all pairs. */
typedef struct {
    Run *run;
    Input *input;
    Trial trial;
    int read_length;
    size_t *groups;         /* of each of the trial's pairs */
    uint32_t *group_sizes;  /* in pairs */
    ReadResult *chosen;     /* room for the results of one group */
    const ModelSet *in_use; /* by the batches before the window; NULL for the first */
} Choice;

/* What the trial shows of one group so far. Its results last until the next group's are looked at. */
typedef struct {
    BatchResults results;
    uint32_t pairs;
    InsertInference inference;
} Evidence;

InsertLabel insert_label(const Run *run, const Input *input, size_t group) {
    const GroupTable *groups = &input->models.groups;
    const char *id = group < groups->count  ? groups->lines[group].id
                     : run->input_count > 1 ? input->options->read_group.id
                                            : NULL;
    InsertLabel label;
    (void)snprintf(label.text, sizeof label.text, "insert size%s%s", id ? " of " : "", id ? id : "");
    return label;
}

/* That of nine reads in ten, or less. */
static int usual_read_length(const ReadBatch *batch) {
    uint32_t counts[MAX_READ_LENGTH + 1] = {0}, longer = 0;
    for (uint32_t i = 0; i < batch->count; i++)
        counts[min_int(batch_reads(batch)[i].length, MAX_READ_LENGTH)]++;
    int length = MAX_READ_LENGTH;
    for (; length > 0 && longer + counts[length] <= batch->count / 10; length--)
        longer += counts[length];
    return length;
}

static bool find_groups(Choice *choice, Error *error) {
    const InsertModels *models = &choice->input->models;
    const ReadBatch *pairs = &choice->trial.window->pairs;
    if (!(choice->groups = allocate_zeroed(pairs->count / 2 + 1, sizeof *choice->groups, error)) ||
        !(choice->group_sizes = allocate_zeroed(models->groups.count + 1, sizeof *choice->group_sizes, error)) ||
        !(choice->chosen = allocate_zeroed(pairs->count + 1, sizeof *choice->chosen, error)))
        return false;
    for (size_t pair = 0; pair < pairs->count / 2; pair++) {
        choice->groups[pair] = group_of_read(models, pairs, &batch_reads(pairs)[2 * pair]);
        choice->group_sizes[choice->groups[pair]]++;
    }
    choice->read_length = usual_read_length(pairs);
    return true;
}

static bool is_judged(const Choice *choice, size_t group) {
    return group == choice->input->models.groups.count || choice->group_sizes[group] >= LEAST_INSERT_SAMPLE_PAIRS;
}

static Evidence evidence_of(const Choice *choice, size_t group) {
    const RunOptions *options = choice->run->options;
    BatchResults all = kept_results(&choice->trial.kept);
    Evidence evidence = {.results = {choice->chosen, all.placements, all.cigars}};
    ReadResult *end = choice->chosen;
    for (uint32_t read = 0; read < choice->trial.aligned; read++)
        if (group == choice->input->models.groups.count || choice->groups[read / 2] == group)
            *end++ = all.reads[read];
    evidence.pairs = (uint32_t)(end - choice->chosen) / 2;
    evidence.inference =
        infer_insert_model(&evidence.results, evidence.pairs, choice->read_length, options->settings.max_intron,
                           options->has_orientation ? &options->insert.orientation : NULL);
    evidence.inference.model.is_amplicon &= choice->input->options->reader.umis.place == UMI_NONE;
    return evidence;
}

static bool holds(const Library *library, const Evidence *evidence) {
    return library &&
           insert_model_holds(&library->inference.model, &evidence->inference, &evidence->results, evidence->pairs);
}

static const Library *library_in_use(const Choice *choice, size_t group) {
    return choice->in_use ? choice->in_use->libraries[group] : NULL;
}

/* A few pairs are enough to see that a model still holds. */
static bool wants_more(const Choice *choice) {
    for (size_t group = 0; group <= choice->input->models.groups.count; group++) {
        if (!is_judged(choice, group))
            continue;
        Evidence evidence = evidence_of(choice, group);
        if (evidence.inference.wants_more && !holds(library_in_use(choice, group), &evidence))
            return true;
    }
    return false;
}

static void log_library(const Choice *choice, size_t group, const InsertInference *inference) {
    const Window *window = choice->trial.window;
    const InsertModel *model = &inference->model;
    InsertLabel label = insert_label(choice->run, choice->input, group);
    uint32_t pairs = window->pairs.count / 2;
    char sample[64];
    if (window->first_read == 0)
        (void)snprintf(sample, sizeof sample, "the first %u pair%s", pairs, plural(pairs));
    else
        (void)snprintf(sample, sizeof sample, "the %u pairs after read %llu", pairs,
                       (unsigned long long)window->first_read);
    if (inference->pairs)
        log_info("%s: %s, mean %d, spread %d, proper from %d to %d (inferred from %u of %s)", label.text,
                 ORIENTATION_NAMES[model->orientation], model->mean, model->spread, model->min, model->max,
                 inference->pairs, sample);
    else
        log_info("%s: %s, proper from %d to %d (the default, as %s can't tell; --insert sets it)", label.text,
                 ORIENTATION_NAMES[model->orientation], model->min, model->max, sample);
    if (model->is_amplicon)
        log_info("%s: these are amplicons, so each one's reads are shared among its equal places", label.text);
    if (inference->missed_amplicon)
        log_warning("%s: some pairs have the same two ends, %d bases apart, and are not proper, so variant callers may "
                    "skip them; if that is an amplicon, take it in with --insert MIN,MAX",
                    label.text, inference->missed_amplicon);
}

/* Another read group's library that fits this group as well, or NULL. */
static Library *find_shared(const Choice *choice, size_t group, const Evidence *evidence) {
    const InsertModels *models = &choice->input->models;
    const Library *tried = NULL;
    for (size_t other = 0; group < models->groups.count && other < models->groups.count; other++) {
        Library *library = models->latest->libraries[other];
        if (!library || library == tried)
            continue;
        if (holds(library, evidence)) {
            log_info("%s: as that of %s", insert_label(choice->run, choice->input, group).text,
                     models->groups.lines[other].id);
            return library;
        }
        tried = library;
    }
    return NULL;
}

static bool revise(const Choice *choice, size_t group, Error *error) {
    InsertModels *models = &choice->input->models;
    const Library *old = library_in_use(choice, group);
    Evidence evidence = evidence_of(choice, group);
    InsertInference *inference = &evidence.inference;
    if (holds(old, &evidence) || (!inference->pairs && group < models->groups.count))
        return true;
    if (models->latest == choice->in_use && !insert_models_renew(models, error))
        return false;
    Library *library = find_shared(choice, group, &evidence);
    if (!library) {
        /* A window of a sorted panel has only some of the amplicons. */
        if (old && inference->may_be_panel && old->inference.model.orientation == inference->model.orientation)
            inference->model.max = max_int(inference->model.max, old->inference.model.max);
        library = insert_models_add(models, inference, error);
        log_library(choice, group, inference);
    }
    models->latest->libraries[group] = library;
    return library != NULL;
}

static bool infer(Run *run, Input *input, Window *window, Error *error) {
    Choice choice = {.run = run, .input = input, .in_use = input->models.latest};
    bool done = trial_start(&choice.trial, run, window, error) && find_groups(&choice, error) &&
                trial_extend(&choice.trial, QUICK_INSERT_SAMPLE_PAIRS, error) &&
                (!wants_more(&choice) || trial_extend(&choice.trial, INSERT_SAMPLE_PAIRS, error));
    for (size_t group = 0; done && group <= input->models.groups.count; group++)
        done = !is_judged(&choice, group) || revise(&choice, group, error);
    trial_free(&choice.trial);
    free(choice.groups);
    free(choice.group_sizes);
    free(choice.chosen);
    return done;
}

static bool take_given(const Run *run, Input *input, const Window *window, Error *error) {
    InsertModels *models = &input->models;
    InsertModel model = run->options->insert;
    if (model.min == 0)
        model.min = min_int(0, overlapping_insert(model.orientation, usual_read_length(&window->reads)));
    Library *library = insert_models_add(models, &(InsertInference){.model = model}, error);
    if (!library || !insert_models_renew(models, error))
        return false;
    library->is_given = true;
    models->latest->libraries[models->groups.count] = library;
    log_info("%s: %s, proper from %d to %d (given)", insert_label(run, input, models->groups.count).text,
             ORIENTATION_NAMES[model.orientation], model.min, model.max);
    return true;
}

bool choose_insert_models(Run *run, Input *input, Window *window, Error *error) {
    return run->options->has_insert ? take_given(run, input, window, error) : infer(run, input, window, error);
}
