/* Whole reads and writes on file descriptors. After a failure, errno says why. */
#pragma once
#include <stdint.h>
#include <sys/types.h>

#include "error.h"

/* pread that stops short only at the end of the file. Returns the count, or -1. */
MUST_CHECK ssize_t read_at(int descriptor, void *bytes, size_t count, uint64_t offset);

/* Also waits on a pipe that doesn't block, which some parents hand down. */
MUST_CHECK bool write_all(int descriptor, const void *bytes, size_t count);

/* Gives a pipe a large buffer, if it can. */
void widen_pipe(int descriptor);
