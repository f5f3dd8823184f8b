/* Counts records, and hands them to the sort. Unlike a shard's, collated ones may lack a mate or a primary record. */
#pragma once
#include "../sink.h"

/* A read without its mate keeps a spare number beside its own, and so each record has two. */
enum { READ_NUMBERS_A_RECORD = 2 };

/* One thread's. Borrows all that it points to. */
typedef struct {
    Tally *tally;
    const Sink *sink;
    Buffer *spare;
    int thread;
} TemplateTaker;

/* `records` are a stripe that has been checked. Its reads are numbered from `first_read`. */
MUST_CHECK bool take_whole_templates(const TemplateTaker *taker, Buffer *records, uint64_t first_read, Error *error);

/* `records` are a part of a collation. Its reads are numbered from `first_read`, which isn't 0. */
MUST_CHECK bool take_templates(const TemplateTaker *taker, const Buffer *records, uint64_t first_read, Error *error);
