/* Whole reads and writes on file descriptors. After a failure, errno says why. */
#pragma once
#include <stdint.h>
#include <sys/types.h>

#include "support/error.h"

/* pread that stops short only at the end of the file. Returns the count, or -1. */
MUST_CHECK ssize_t read_at(int descriptor, void *bytes, size_t count, uint64_t offset);

/* pwrite of all the bytes. */
MUST_CHECK bool write_at(int descriptor, const void *bytes, size_t count, uint64_t offset);

/* Also waits on a pipe that doesn't block, which some parents hand down. */
MUST_CHECK bool write_all(int descriptor, const void *bytes, size_t count);

/* The same for a pipe, which takes the memory's pages instead of a copy. That leaves zeros in their place, so the
 * memory must be private and not pinned. */
MUST_CHECK bool give_to_pipe(int descriptor, char *bytes, size_t count);

/* Waits until the file's bytes are on the disk. A file system that has no such call passes. */
MUST_CHECK bool sync_contents(int descriptor);

/* The same for the names in the folder of `path`, where that is allowed: a folder that can't be listed isn't. */
void sync_folder_of(const char *path);

/* Gives a pipe a large buffer, if it can. */
void widen_pipe(int descriptor);

/* A temporary file that goes when it is closed. Tools such as lsof show `purpose` in its name. Returns -1 on failure.
 */
MUST_CHECK int create_nameless_file(const char *folder, const char *purpose);

/* For a temporary file's name, which must still be created with O_EXCL. Other calls and processes get other numbers. */
uint64_t unique_tag(void);
