/* What a command reads: its lanes, from its operands or from a sample sheet, and the header lines of -H. */
#pragma once
#include "commands.h"
#include "input/sample_sheet.h"
#include "pipeline/pipeline.h"

/* Owns what a RunOptions borrows. Zeroed, it is empty. */
typedef struct {
    SampleSheet sheet;
    InputOptions lanes[MAX_INPUTS];
    Buffer header_lines;
    const char **other_files;
} Inputs;

/* Reads the sheet and the files of -H, so it comes after the other options. Call inputs_free even after a failure. */
MUST_CHECK ExitStatus read_inputs(const Arguments *arguments, Inputs *inputs, RunOptions *options, Error *error);

/* Whether the reads may be an aligned file's, whose mates then take --sort-memory to bring together. */
bool may_realign(const Arguments *arguments);

void inputs_free(Inputs *inputs);
