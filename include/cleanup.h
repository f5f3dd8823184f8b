/* Temporary paths that are removed when a signal ends the process. */
#pragma once
#include "error.h"

/* For main: from now on SIGINT, SIGTERM and SIGHUP remove the tracked paths, and then end the process as usual. */
void cleanup_on_signals(void);

/* Borrows `path`, a file or a folder, until it is forgotten. Track a folder before the files in it. */
void cleanup_track(const char *path);

/* Accepts paths that aren't tracked. */
void cleanup_forget(const char *path);
