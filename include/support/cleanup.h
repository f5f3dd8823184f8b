/* Temporary paths that are removed when a signal ends the process. */
#pragma once
#include "support/error.h"

/* For main: from now on a signal that ends the process, other than a crash's, removes the tracked paths first. */
void cleanup_on_signals(void);

/* Borrows `path`, a file or a folder, until it is forgotten. Track a folder before the files in it. */
void cleanup_track(const char *path);

/* Accepts paths that aren't tracked. */
void cleanup_forget(const char *path);

/* Those signals wait while a thread is between these two calls, which don't nest. Nothing between them may take long,
 * or take a lock that the interrupted thread could hold, as malloc and the log do. */
void cleanup_defer(void);
void cleanup_resume(void);
