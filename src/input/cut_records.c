#include "cut_records.h"

#include <inttypes.h>

typedef struct {
    const ReaderOptions *options;
    RecordFile *files;
    CutRecords *cut;
    uint32_t reads; /* of whole fragments */
} Cutting;

/* Adds a run, unless the file has ended. */
static bool cut_run(RecordFile *file, CutRecords *cut, uint32_t wanted, bool *ended, Error *error) {
    RecordRun run;
    if (!record_file_take(file, wanted - cut->count, &run, error))
        return false;
    *ended = run.count == 0;
    if (!*ended && !buffer_append(&cut->runs, &run, sizeof run, error))
        return false;
    cut->file = file;
    cut->count += run.count;
    return true;
}

/* Mates are paired from the first record on, so the last is still free when it ends an odd chain of one name. */
static bool last_is_free(const CutRecords *cut) {
    const RecordRun *run = (const RecordRun *)(cut->runs.data + cut->runs.size) - 1;
    uint32_t number = run->count - 1, chain = 1;
    for (; chain < cut->count; chain++) {
        const RecordRun *run_before = number > 0 ? run : run - 1;
        uint32_t before = (number > 0 ? number : run_before->count) - 1;
        if (!follows_its_mate(run_before, before, run, number))
            break;
        run = run_before;
        number = before;
    }
    return chain % 2 == 1;
}

static bool cut_waiting_mate(RecordFile *file, Cutting *cutting, Error *error) {
    CutRecords *cut = &cutting->cut[0];
    if (cut->count == 0 || !last_is_free(cut))
        return true;
    const RecordRun *last = (const RecordRun *)(cut->runs.data + cut->runs.size) - 1;
    RecordRun next;
    bool ended = false;
    if (!record_file_peek(file, &next, error) || (next.count > 0 && follows_its_mate(last, last->count - 1, &next, 0) &&
                                                  !cut_run(file, cut, cut->count + 1, &ended, error)))
        return false;
    cutting->reads = cut->count;
    return true;
}

static bool cut_one_file(Cutting *cutting, uint32_t goal, Error *error) {
    RecordFile *file = &cutting->files[0];
    CutRecords *cut = &cutting->cut[0];
    uint32_t mates = cutting->options->interleaved ? 2 : 1;
    for (bool ended = false; !ended && cutting->reads < goal; cutting->reads = cut->count - cut->count % mates)
        if (!cut_run(file, cut, goal + goal % mates, &ended, error))
            return false;
    if (cutting->options->mixed)
        return cut_waiting_mate(file, cutting, error);
    return cut->count % mates == 0 ||
           FAIL(error, "%s: record %" PRIu64 " is the last, and has no mate; an interleaved file must hold whole pairs",
                file->name, file->records_taken);
}

/* The files advance together, as one process may be writing both. */
static bool cut_two_files(Cutting *cutting, uint32_t goal, Error *error) {
    CutRecords *cut = cutting->cut;
    uint32_t fragments = (goal + 1) / 2;
    bool ended = false;
    int behind = 0;
    while (!ended && cutting->reads < goal) {
        behind = cut[1].count < cut[0].count;
        if (!cut_run(&cutting->files[behind], &cut[behind], fragments, &ended, error))
            return false;
        cutting->reads = 2 * (cut[0].count < cut[1].count ? cut[0].count : cut[1].count);
    }
    if (ended && cut[0].count == cut[1].count && !cut_run(&cutting->files[1], &cut[1], fragments, &ended, error))
        return false;
    return cut[0].count == cut[1].count ||
           FAIL(error,
                "%s ends after record %" PRIu64 ", but %s has more; the files must hold the same pairs, so check "
                "that the shorter is whole",
                cutting->files[behind].name, cutting->files[behind].records_taken, cutting->files[!behind].name);
}

/* A UMI for each of the fragments. After a failure, only those that got one count. */
static bool cut_umis(Cutting *cutting, bool is_last, Error *error) {
    RecordFile *file = &cutting->files[UMI_FILE];
    CutRecords *cut = &cutting->cut[UMI_FILE];
    uint32_t mates = cutting->options->paths[1] || cutting->options->interleaved ? 2 : 1,
             wanted = cutting->reads / mates;
    bool done = true, ended = false;
    while (done && !ended && cut->count < wanted)
        done = cut_run(file, cut, wanted, &ended, error);
    cutting->reads = mates * cut->count;
    RecordRun rest = {0};
    if (!done || (is_last && !record_file_peek(file, &rest, error)))
        return false;
    return (!ended && rest.count == 0) ||
           FAIL(error,
                "%s %s record %" PRIu64
                ", and %s doesn't; it must hold one UMI for each %s, so check that both are whole",
                file->name, ended ? "ends after" : "goes on after", file->records_taken, cutting->files[0].name,
                mates == 2 ? "pair" : "read");
}

bool cut_records(const ReaderOptions *options, RecordFile files[INPUT_FILES], CutRecords cut[INPUT_FILES],
                 uint32_t goal, uint32_t *reads, Error *error) {
    Cutting cutting = {options, files, cut, *reads};
    bool done = (options->paths[1] ? cut_two_files : cut_one_file)(&cutting, goal, error);
    Error later;
    if (options->umis.path)
        done &= cut_umis(&cutting, done && cutting.reads < goal, done ? error : &later);
    *reads = cutting.reads;
    return done;
}
