/* An input's insert models. Read groups whose pairs look alike share one, so that their reads can be aligned together.
 */
#pragma once
#include <pthread.h>

#include "align/insert_inference.h"
#include "batch/group_table.h"
#include "batch/reads.h"

/* Of some pairs, those that a model doesn't expect. */
typedef struct {
    uint32_t pairs, strays;
} StrayCount;

/* A model, and a watch over the pairs that are aligned with it. Only the watch ever changes. */
typedef struct Library {
    struct Library *earlier;
    InsertInference inference;
    bool is_given;
    pthread_mutex_t lock;          /* guards the rest */
    StrayCount open, fewest, most; /* the stretch that is being counted, and the extremes among the finished ones */
} Library;

/* The models of one stretch of the input. It never changes once a batch has it. */
typedef struct ModelSet {
    struct ModelSet *earlier;
    const struct InsertModels *models;
    uint64_t check; /* the number of the one that chose it */
    /* By the read group's number. The last is from all pairs, and serves those whose group has NULL. */
    Library *libraries[];
} ModelSet;

/* Zeroed, it can be freed. Every set and library lasts as long as this does. */
typedef struct InsertModels {
    GroupTable groups;  /* of the reads' own RG tags; empty unless there are several */
    size_t id_prefix;   /* how many characters those tags have before the table's IDs */
    ModelSet *latest;   /* NULL until the first is chosen */
    Library *libraries; /* the latest first */
} InsertModels;

/* `header_lines` is NULL, or has the @RG lines of the reads' own tags. */
MUST_CHECK bool insert_models_init(InsertModels *models, const char *header_lines, size_t id_prefix, Error *error);
void insert_models_free(InsertModels *models);

/* The library is in no set yet. */
MUST_CHECK Library *insert_models_add(InsertModels *models, const InsertInference *inference, Error *error);

/* Makes `latest` a new set, which starts as a copy of the last. */
MUST_CHECK bool insert_models_renew(InsertModels *models, Error *error);

/* That of all the pairs in the input's first window; NULL when there is none. */
const InsertModel *first_insert_model(const InsertModels *models);

/* The number of the read's group, or the count of groups when it is in none. */
size_t group_of_read(const InsertModels *models, const ReadBatch *batch, const Read *read);
Library *library_of_read(const ModelSet *set, const ReadBatch *batch, const Read *read);

/* From any thread: counts the strays among `pairs` pairs that were aligned with the library's model. */
void library_watch(Library *library, const BatchResults *results, uint32_t pairs);

/* After the last batch: warns if the share of strays changed along the input. `label` names the input. */
void insert_models_warn(InsertModels *models, const char *label);
