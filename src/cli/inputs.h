/* What a command reads: its lanes, from its operands or from a sample sheet, and the header lines of -H. */
#pragma once
#include "commands.h"
#include "input/sample_sheet.h"
#include "pipeline/pipeline.h"

/* Owns what a RunOptions borrows. Zeroed, it is empty. */
typedef struct {
    SampleSheet sheet;
    InputOptions *lanes; /* one for each of the sheet's rows, or for the operands */
    int count;
    Buffer header_lines;
    const char **other_files;
} Inputs;

/* Reads the sheet and the files of -H, so it comes after the other options. With `by_sample`, each sample's lanes are
 * brought together for a run of their own, and else all are for one run. Call inputs_free even after a failure. */
MUST_CHECK ExitStatus read_inputs(const Arguments *arguments, bool by_sample, Inputs *inputs, Error *error);

/* Makes `count` lanes from `first` on a run's inputs. */
void give_lanes(const Arguments *arguments, const Inputs *inputs, int first, int count, RunOptions *options);

/* Whether the reads may be an aligned file's, whose mates then take --sort-memory to bring together. */
bool may_realign(const Arguments *arguments);

void inputs_free(Inputs *inputs);
