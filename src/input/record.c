#include "record.h"

#include <string.h>

#include "batch/reads.h"
#include "support/stream.h"

_Static_assert(MAX_INPUT_READ_LENGTH < 1 << READ_LENGTH_BITS && MAX_INPUT_READ_LENGTH < MAX_RECORD_BYTES / 2,
               "the longest read fits a Read, and a record");

/* The lines of one record. */
typedef struct {
    const char *next, *end;
    bool final;
    uint32_t count;
    const char *text; /* the line last taken, without the blanks at its end */
    size_t length;
} Lines;

static bool is_blank(char letter) {
    return letter == '\r' || letter == ' ' || letter == '\t';
}

static inline bool take_line(Lines *lines) {
    const char *stop = memchr(lines->next, '\n', (size_t)(lines->end - lines->next));
    if (!stop && (!lines->final || lines->next == lines->end))
        return false;
    lines->text = lines->next;
    lines->next = stop ? stop + 1 : lines->end;
    lines->count++;
    stop = stop ? stop : lines->end;
    while (stop > lines->text && is_blank(stop[-1]))
        stop--;
    lines->length = (size_t)(stop - lines->text);
    return true;
}

/* Takes lines until one starts with `stop`, or the file ends. */
static inline ScanResult scan_bases(Lines *lines, char stop, Record *record) {
    size_t length = 0;
    for (bool first = true; lines->next == lines->end || *lines->next != stop; first = false) {
        if (lines->next < lines->end && *lines->next == '@')
            return stop == '+' ? SCAN_NO_PLUS_LINE : SCAN_MIXED_FORMATS;
        if (!take_line(lines)) {
            if (lines->final)
                break;
            return lines->end - lines->next > MAX_RECORD_BYTES / 2 ? SCAN_LONG_READ : SCAN_NEEDS_MORE;
        }
        length += lines->length;
        if (length > MAX_INPUT_READ_LENGTH)
            return SCAN_LONG_READ;
        if (!first && lines->length > 0)
            record->wrapped = true;
    }
    record->length = (uint32_t)length;
    return SCAN_RECORD;
}

/*
 * Qualities may start with '@', so only their number tells where they end. Short ones could then swallow the next
 * record unnoticed, so a later line may start with '@' only if the lines are wrapped at one width.
 */
static ScanResult scan_more_qualities(Lines *lines, Scanner *scanner, Record *record) {
    size_t width = lines->length, count = width;
    bool ragged = false, like_header = false;
    scanner->bases = record->length;
    scanner->qualities = (uint32_t)count;
    while (count < record->length) {
        ragged |= lines->length != width;
        if (!take_line(lines))
            return !lines->final ? SCAN_NEEDS_MORE : like_header ? SCAN_UNEQUAL_LENGTHS : SCAN_TRUNCATED;
        count += lines->length;
        ragged |= lines->length > width;
        like_header |= lines->text[0] == '@';
        if (like_header && ragged)
            return SCAN_UNEQUAL_LENGTHS;
        if (!like_header)
            scanner->qualities = (uint32_t)count;
    }
    record->wrapped = true;
    return count == record->length ? SCAN_RECORD : SCAN_UNEQUAL_LENGTHS;
}

static inline ScanResult scan_qualities(Lines *lines, Scanner *scanner, Record *record) {
    const char *start = scanner->text + record->start;
    if (lines->end - lines->next >= 2 && lines->next[1] == '\n') {
        lines->next += 2;
        lines->count++;
    } else if (!take_line(lines)) {
        return lines->final ? SCAN_TRUNCATED : SCAN_NEEDS_MORE;
    } else if (memcmp(lines->text + 1, start + 1,
                      lines->length - 1 < record->header_length ? lines->length - 1 : record->header_length) != 0) {
        return SCAN_OTHER_NAME; /* either may go on, as tools add to one line and not to the other */
    }
    record->qualities = (uint32_t)(lines->next - start);
    if (record->length == 0)
        return SCAN_RECORD;
    if (!take_line(lines))
        return lines->final ? SCAN_TRUNCATED : SCAN_NEEDS_MORE;
    return lines->length == record->length ? SCAN_RECORD : scan_more_qualities(lines, scanner, record);
}

/* Also skips byte order marks, which concatenated files have in the middle. Is SCAN_RECORD at a header. */
static inline ScanResult skip_blank_lines(Scanner *scanner) {
    while (scanner->at < scanner->end) {
        const char *next = scanner->text + scanner->at;
        size_t left = scanner->end - scanner->at;
        if (*next == '@' || *next == '>')
            return SCAN_RECORD;
        if (*next == '\n' || is_blank(*next)) {
            scanner->line += *next == '\n';
            scanner->at++;
        } else if (memcmp(next, BYTE_ORDER_MARK, left < BYTE_ORDER_MARK_BYTES ? left : BYTE_ORDER_MARK_BYTES) != 0) {
            return SCAN_NO_HEADER;
        } else if (left < BYTE_ORDER_MARK_BYTES) {
            return scanner->final ? SCAN_NO_HEADER : SCAN_NEEDS_MORE;
        } else {
            scanner->at += BYTE_ORDER_MARK_BYTES;
        }
    }
    return SCAN_NEEDS_MORE;
}

ScanResult scan_record(Scanner *scanner, Record *record) {
    ScanResult result = skip_blank_lines(scanner);
    if (result != SCAN_RECORD)
        return result;
    const char *start = scanner->text + scanner->at;
    bool capped = scanner->end - scanner->at > MAX_RECORD_BYTES, fastq = *start == '@';
    Lines lines = {.next = start,
                   .end = capped ? start + MAX_RECORD_BYTES : scanner->text + scanner->end,
                   .final = scanner->final && !capped};
    bool has_header = take_line(&lines);
    if ((has_header ? lines.next : lines.end) - start > MAX_HEADER_BYTES)
        return SCAN_LONG_HEADER;
    result = SCAN_NEEDS_MORE;
    if (has_header) {
        *record = (Record){.start = scanner->at,
                           .line = scanner->line,
                           .header_length = (uint16_t)(lines.length - 1),
                           .bases = (uint16_t)(lines.next - start)};
        result = scan_bases(&lines, fastq ? '+' : '>', record);
    }
    if (result == SCAN_RECORD && fastq)
        result = scan_qualities(&lines, scanner, record);
    if (result == SCAN_RECORD) {
        scanner->at = (uint32_t)(lines.next - scanner->text);
        scanner->line += lines.count;
    }
    return result == SCAN_NEEDS_MORE && capped ? SCAN_LONG_RECORD : result;
}

void unwrap_field(const char *field, const char *end, size_t length, char *letters) {
    Lines lines = {.next = field, .end = end, .final = true};
    for (size_t count = 0; count < length && take_line(&lines); count += lines.length)
        memcpy(letters + count, lines.text, lines.length);
}
