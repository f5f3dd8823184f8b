/* One header for the files of a merge. */
#pragma once
#include "adopt.h"

/* Zeroed, it is empty. */
typedef struct {
    Buffer contigs, lines;  /* the @SQ lines, and the others */
    Buffer groups;          /* where each @RG line is, and the file that it came from */
    NameTable group_ids;    /* to the number among those */
    NameTable program_ids;  /* to where the line starts */
    NameTable last_numbers; /* from a @PG line's ID to the last number that was added to it */
    NameTable comments;     /* to where the line starts */
} JoinedHeader;

/* Adds a file's lines, but none that an earlier file had, and says in the zeroed `adoption` how its records must change
 * to suit. The first file gives the @SQ lines. Refuses another reference than the index's, which `index_path` names,
 * and a read group whose ID is taken. Borrows the input and the index. */
MUST_CHECK bool joined_header_add(JoinedHeader *header, const MergeInput *input, const Index *index,
                                  const char *index_path, Adoption *adoption, Error *error);

/* Once, after the last file: all lines, as header_lines_add makes them. They are the header's. */
MUST_CHECK const char *joined_header_text(JoinedHeader *header, Error *error);

void joined_header_free(JoinedHeader *header);
