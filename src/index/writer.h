/* Writes an index file, which takes its name only once it is whole and on the disk. */
#pragma once
#include "index/file.h"

typedef struct {
    IndexFile file;
    char *temporary_path;
    bool has_name; /* whether a file of ours is at `temporary_path` */
    uint64_t written[SECTION_COUNT];
} IndexWriter;

/* Call index_writer_close even after a failure. */
MUST_CHECK bool index_writer_open(IndexWriter *writer, const char *path, Error *error);

/* Claims the disk space, once the header has its counts. */
MUST_CHECK bool index_writer_lay_out(IndexWriter *writer, Error *error);

/* Sections may be written side by side, each from its start to its end. */
MUST_CHECK bool index_writer_append(IndexWriter *writer, Section section, const void *bytes, size_t count,
                                    Error *error);

/* Replaces whatever was at the path. */
MUST_CHECK bool index_writer_commit(IndexWriter *writer, Error *error);

/* Leaves nothing of a file that was not committed. Accepts a zeroed writer. */
void index_writer_close(IndexWriter *writer);
