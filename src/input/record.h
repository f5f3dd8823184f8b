/* The grammar of FASTQ and FASTA: finds where a record's fields lie. */
#pragma once
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum {
    MAX_HEADER_BYTES = UINT16_MAX, /* a record's first line, with its line end */
    MAX_RECORD_BYTES = 16 << 20,   /* room for the longest read, wrapped */
};

typedef struct {
    uint32_t start; /* of the '@' or '>', in the scanner's text */
    uint32_t line;  /* how many lines the scanner had passed before it */
    uint32_t length;
    uint32_t qualities;           /* an offset from `start`, or 0 in FASTA */
    uint16_t bases;               /* an offset from `start` */
    uint16_t header_length;       /* after the '@' or '>' */
    uint16_t checked_name_length; /* 0, unless the name, bases and Phred+33 qualities are known to be fit as they are */
    bool wrapped;                 /* the bases or the qualities take several lines */
} Record;

typedef enum {
    SCAN_RECORD,
    SCAN_NEEDS_MORE, /* the text holds no further whole record; if it is final, it holds nothing further */
    SCAN_NO_HEADER,
    SCAN_NO_PLUS_LINE,
    SCAN_OTHER_NAME,
    SCAN_UNEQUAL_LENGTHS,
    SCAN_TRUNCATED,
    SCAN_LONG_HEADER,
    SCAN_LONG_READ,
    SCAN_LONG_RECORD,
    SCAN_MIXED_FORMATS,
} ScanResult;

typedef struct {
    const char *text;
    uint32_t at, end;
    uint32_t line;
    bool final;                /* the file ends at `end` */
    uint32_t bases, qualities; /* how many of each, after SCAN_UNEQUAL_LENGTHS */
} Scanner;

/* Moves past any blank lines, and then, only with SCAN_RECORD, past a record. */
ScanResult scan_record(Scanner *scanner, Record *record);

/* Does what scan_record would, for up to `most` records of the usual kind, and checks their letters on the way. Returns
 * how many there were, which may always be 0. */
size_t scan_usual_records(Scanner *scanner, Record *records, size_t most);

/* Joins the lines of a scanned record's bases or qualities. `end` is where the scanner's text ended. */
void unwrap_field(const char *field, const char *end, size_t length, char *letters);

/* Such a file is one line, which the scanner or the check of names stops at. */
#define BARE_CARRIAGE_RETURNS "lines end in a carriage return alone; convert the file with `tr '\\r' '\\n'`"
