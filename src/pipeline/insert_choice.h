/* Chooses an input's insert models: the user's, or those that a trial alignment of a window's pairs shows. */
#pragma once
#include "run.h"

/* Makes the input's latest models fit the window, and logs what changes. They depend on the windows so far alone. The
 * workers must be running. */
MUST_CHECK bool choose_insert_models(Run *run, Input *input, Window *window, Error *error);

typedef struct {
    char text[160];
} InsertLabel;

/* How the log starts a line about one of the input's read groups, or about all its pairs for the count of groups. */
InsertLabel insert_label(const Run *run, const Input *input, size_t group);
