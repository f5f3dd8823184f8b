/* Reading a panel of haplotypes from a VCF or BCF file, a record at a time. */
#pragma once
#include "../fasta.h"
#include "support/variant_file.h"
#include "tables.h"

/* Reads the header, which shows a wrong path before the FASTA is read. Call variant_file_close even after a failure. */
MUST_CHECK bool panel_open(VariantFile *file, const IndexBuildOptions *options, Error *error);

/* Fills the tables, and gives the FASTA one more contig, of the long insertions. Call haplotype_tables_free even after
 * a failure. */
MUST_CHECK bool panel_read(HaplotypeTables *tables, VariantFile *file, Fasta *fasta, double min_frequency,
                           Error *error);
void haplotype_tables_free(HaplotypeTables *tables);
