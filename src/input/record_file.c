#include "record_file.h"

#include <inttypes.h>
#include <string.h>

#include "batch/reads.h"
#include "support/log.h"
#include "support/stream/gzip_member.h"

enum {
    GUESSES = 16,             /* lines tried as a block's first header; few qualities start like one */
    STALL_MILLISECONDS = 100, /* a pipe that is silent for this long may be waiting for us to read its partner */
};

#define NO_GOAL UINT32_MAX

/* A block's notes: a Guess, and the records that the cutting thread scanned before it met that guess. */
enum { GUESSED, BRIDGING };

/* What the block's own thread found. */
typedef struct {
    Scanner scanner; /* where it stopped */
    ScanResult stop;
    uint32_t count;
    Record records[];
} Guess;

bool fail_at_record(const RecordFile *file, uint64_t record, uint64_t line, Error *error) {
    Error problem = *error;
    error_set(error, "%s: record %" PRIu64 " (line %" PRIu64 "): %s", file->name, record, line, problem.message);
    return stream_fail_in_text(file->stream, error);
}

static uint32_t guess_first_record(Scanner scanner) {
    for (int guesses = 0; guesses < GUESSES;) {
        const char *newline = memchr(scanner.text + scanner.at, '\n', scanner.end - scanner.at);
        if (!newline)
            break;
        scanner.at = (uint32_t)(newline + 1 - scanner.text);
        if (newline[1] != '@' && newline[1] != '>')
            continue;
        Scanner trial = scanner;
        Record record;
        if (scan_record(&trial, &record) == SCAN_RECORD)
            return scanner.at;
        guesses++;
    }
    return scanner.end;
}

/* Appends records until the scanner stops, or meets one that starts at `goal`; `*stop` is then SCAN_RECORD. */
static bool scan_records(Scanner *scanner, uint32_t goal, Buffer *records, ScanResult *stop, Error *error) {
    for (;; records->size += sizeof(Record)) {
        if (records->size + sizeof(Record) > records->capacity && !buffer_reserve(records, sizeof(Record), error))
            return false;
        if (goal == NO_GOAL)
            records->size +=
                sizeof(Record) * scan_usual_records(scanner, (Record *)(records->data + records->size),
                                                    (records->capacity - records->size) / sizeof(Record) - 1);
        Record *record = (Record *)(records->data + records->size);
        *stop = scan_record(scanner, record);
        if (*stop != SCAN_RECORD || record->start == goal)
            return true;
    }
}

static bool inspect_block(Block *block, Error *error) {
    Buffer *notes = &block->notes[GUESSED];
    Guess guess = {
        .scanner = {.text = block->memory, .at = BLOCK_HEADROOM, .end = BLOCK_HEADROOM + (uint32_t)block->size}};
    guess.scanner.at = guess_first_record(guess.scanner);
    notes->size = offsetof(Guess, records);
    if (!scan_records(&guess.scanner, NO_GOAL, notes, &guess.stop, error))
        return false;
    guess.count = (uint32_t)((notes->size - offsetof(Guess, records)) / sizeof(Record));
    memcpy(notes->data, &guess, offsetof(Guess, records));
    return true;
}

bool record_file_open(RecordFile *file, const char *path, Replay *replay, int threads, struct CardLender *lender,
                      const Converter *converter, Error *error) {
    file->stream = stream_open_blocks(path, replay, threads, lender, inspect_block, converter, error);
    if (!file->stream)
        return false;
    file->name = stream_source(file->stream)->name;
    file->line_base = 1;
    file->stop = SCAN_NEEDS_MORE;
    return true;
}

static bool is_pipe(const RecordFile *file) {
    return stream_source(file->stream)->size < 0;
}

static bool widen_partners(RecordFile *file, bool is_stalled, Error *error) {
    for (RecordFile *other = file->partner; other != file; other = other->partner) {
        if (!is_pipe(other))
            continue;
        if (!block_queue_check(stream_queue(other->stream), error))
            return false;
        if (is_stalled && !block_queue_widen(stream_queue(other->stream)) && !file->warned_of_stall) {
            file->warned_of_stall = true;
            log_warning("waiting for %s, with %d MiB of %s read ahead and no room for more; a program that writes both "
                        "must alternate between them",
                        file->name, MAX_READ_AHEAD_BYTES >> 20, other->name);
        }
    }
    return true;
}

/* One process may write all the pipes, and be stuck on a partner's. Reading further ahead there frees it. */
static bool wait_beside_partner(RecordFile *file, Error *error) {
    const Source *source = stream_source(file->stream);
    if (!file->partner || file->partner == file || !is_pipe(file))
        return true;
    for (int64_t seen = source->offset; !block_queue_wait(stream_queue(file->stream), STALL_MILLISECONDS);
         seen = source->offset)
        if (!widen_partners(file, source->offset == seen, error))
            return false;
    return true;
}

/* Puts what the scanner has left before the block's text, and moves the scanner there. */
static bool carry_over(Scanner *scanner, Block *block, Error *error) {
    uint32_t unfinished = scanner->end - scanner->at;
    const char *start = block_prepend(block, unfinished ? scanner->text + scanner->at : NULL, unfinished, error);
    if (!start)
        return false;
    const char *text = start == block->joined.data ? start : block->memory;
    uint32_t at = (uint32_t)(start - text);
    *scanner = (Scanner){.text = text, .at = at, .end = at + unfinished + (uint32_t)block->size};
    return true;
}

static bool enter_block(RecordFile *file, Block *block, Error *error) {
    Scanner *scanner = &file->scanner;
    file->line_base += scanner->line;
    if (!carry_over(scanner, block, error))
        return false;
    block_release(file->block);
    file->block = block;

    const Guess *guess = (const Guess *)block->notes[GUESSED].data;
    bool can_meet = guess->count > 0 && scanner->text == guess->scanner.text;
    Buffer *notes = &block->notes[BRIDGING];
    notes->size = 0;
    if (!scan_records(scanner, can_meet ? guess->records[0].start : NO_GOAL, notes, &file->stop, error))
        return false;
    const Record *records = (const Record *)notes->data;
    uint32_t count = (uint32_t)(notes->size / sizeof(Record));
    file->runs[0] = (RecordRun){.records = records, .count = count, .line_base = file->line_base};
    if (file->stop == SCAN_RECORD) {
        file->line_base += records[count].line;
        file->runs[1] = (RecordRun){.records = guess->records, .count = guess->count, .line_base = file->line_base};
        *scanner = guess->scanner;
        file->stop = guess->stop;
    }
    return true;
}

/* A FASTQ record shows by itself that it is whole, and a FASTA record doesn't. */
static bool check_end_block(const RecordFile *file, Error *error) {
    if (!stream_source(file->stream)->lacks_end_block || file->stop != SCAN_NEEDS_MORE)
        return true;
    if (file->runs[0].count > 0 ? file->last_record.qualities == 0 : file->records_taken == 0)
        return gzip_fail(GZIP_NO_END_BLOCK, file->name, error);
    log_warning("%s has no BGZF end block; bcl2fastq writes none, but if it is from another program, check that it is "
                "whole",
                file->name);
    return true;
}

/* What is left of the last block is at most one record. */
static bool enter_end(RecordFile *file, Error *error) {
    file->scanner.final = true;
    file->stop = scan_record(&file->scanner, &file->last_record);
    if (file->stop == SCAN_RECORD) {
        file->runs[0] = (RecordRun){.records = &file->last_record, .count = 1, .line_base = file->line_base};
        file->stop = SCAN_NEEDS_MORE;
    }
    return check_end_block(file, error);
}

static bool has_bare_carriage_return(const Scanner *scanner) {
    for (uint32_t i = scanner->at; i + 1 < scanner->end && scanner->text[i] != '\n'; i++)
        if (scanner->text[i] == '\r' && scanner->text[i + 1] > ' ')
            return true;
    return false;
}

static void describe_stop(const RecordFile *file, Error *error) {
    static const char *const problems[] = {
        [SCAN_NO_HEADER] = "the line should start a record, with '@' or '>'; mend it or the record before it",
        [SCAN_NO_PLUS_LINE] = "no '+' line follows the bases; mend or remove the record",
        [SCAN_OTHER_NAME] = "the '+' line names another read; mend or remove the record",
        [SCAN_TRUNCATED] = "the file ends inside the record, so it is truncated; copy it again",
        [SCAN_MIXED_FORMATS] = "a FASTQ header follows this FASTA record; keep to one format in a file",
    };
    const Scanner *scanner = &file->scanner;
    if (file->stop == SCAN_NO_HEADER && file->records_taken == 0)
        error_set(error, "this is not FASTQ or FASTA, which start with '@' or '>'; check that it is the file of reads");
    else if (has_bare_carriage_return(scanner))
        error_set(error, "%s", BARE_CARRIAGE_RETURNS);
    else if (file->stop == SCAN_UNEQUAL_LENGTHS)
        error_set(error, "there are %u bases but %u qualities; mend or remove the record", scanner->bases,
                  scanner->qualities);
    else if (file->stop == SCAN_LONG_READ)
        error_set(error, "the read is longer than the limit of %d bases; check that it is the file of reads",
                  MAX_INPUT_READ_LENGTH);
    else if (file->stop == SCAN_LONG_HEADER)
        error_set(error, "the name and its comment or tags are longer than the limit of %d bytes; shorten them",
                  MAX_HEADER_BYTES);
    else if (file->stop == SCAN_LONG_RECORD)
        error_set(error, "the record is longer than the limit of %d MiB; mend or remove it", MAX_RECORD_BYTES >> 20);
    else
        error_set(error, "%s", problems[file->stop]);
}

static bool scan_on(RecordFile *file, Error *error) {
    if (file->stop != SCAN_NEEDS_MORE) {
        describe_stop(file, error);
        return fail_at_record(file, file->records_taken + 1, file->line_base + file->scanner.line, error);
    }
    Block *block;
    if (!wait_beside_partner(file, error) || !stream_take(file->stream, &block, error))
        return false;
    return block ? enter_block(file, block, error) : enter_end(file, error);
}

/* Leaves a run first in line, unless the file has ended. */
static bool find_run(RecordFile *file, Error *error) {
    while (file->runs[0].count == 0 && !(file->scanner.final && file->stop == SCAN_NEEDS_MORE)) {
        if (file->runs[1].count > 0) {
            file->runs[0] = file->runs[1];
            file->runs[1].count = 0;
        } else if (!scan_on(file, error)) {
            return false;
        }
    }
    return true;
}

bool record_file_peek(RecordFile *file, RecordRun *run, Error *error) {
    if (!find_run(file, error))
        return false;
    *run = file->runs[0];
    run->block = file->block;
    run->text = file->scanner.text;
    run->end = run->count > 0 ? run->text + file->scanner.end : NULL;
    run->first_number = file->records_taken + 1;
    return true;
}

bool record_file_take(RecordFile *file, uint32_t most, RecordRun *run, Error *error) {
    if (!record_file_peek(file, run, error))
        return false;
    if (run->count == 0)
        return true;
    if (file->records_taken == 0)
        file->fasta = run->records[0].qualities == 0;
    run->count = run->count < most ? run->count : most;
    block_retain(run->block);
    file->runs[0].records += run->count;
    file->runs[0].count -= run->count;
    file->records_taken += run->count;
    return true;
}

void record_file_close(RecordFile *file) {
    stream_close(file->stream);
}
