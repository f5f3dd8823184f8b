/* A parallel loop for one-off work, such as building and loading the index. */
#pragma once
#include <stddef.h>

#include "support/error.h"

#ifdef __cplusplus
extern "C" {
#endif

/* `thread` is below the loop's thread count, and no two calls run with the same one at once. */
typedef bool ParallelBody(void *context, size_t item, int thread, Error *error);

/* Calls `body` for each item below `count`, handed out in order. The first failure stops the rest. */
MUST_CHECK bool parallel_for(int threads, size_t count, ParallelBody *body, void *context, Error *error);

/* Starts a thread and ends it, which leaves room for the next one that anybody starts. Ask just before giving a BGZF
 * file a pool: htslib doesn't notice when that file's reading thread fails to start, and waits for it for ever. */
MUST_CHECK bool thread_can_start(void);

#ifdef __cplusplus
}
#endif
