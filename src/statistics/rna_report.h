/* RNA-seq's figures, in the statistics and for MultiQC. */
#pragma once
#include "custom_content.h"
#include "genes/expression.h"

/* `figures` is NULL for DNA. */
void print_rna(Json *json, const RnaFigures *figures);

enum { RNA_COLUMNS = 7 };
void list_rna_columns(const RnaFigures *figures, Column columns[RNA_COLUMNS]);
