/* What the options say of a library, as far as duplicate marking and the warnings need to know. */
#pragma once
#include <stdbool.h>
#include <stddef.h>

/* Zeroed, it is ordinary DNA. */
typedef struct {
    bool has_short_molecules; /* a single read shows both ends of its molecule, with or without an adapter */
    bool is_mostly_foreign;   /* few reads are expected to map */
    bool is_rna;
    /* With bisulfite: read 1 may be a treated strand, and it may be one's complement. */
    bool expects_treated, expects_complement;
} Assay;

/* Sets the fields that a preset decides. `name` needn't end in a NUL. */
void assay_use_preset(Assay *assay, const char *name, size_t length);
