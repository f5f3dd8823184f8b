/* QC in MultiQC's page. */
#pragma once
#include "../custom_content.h"
#include "statistics/qc.h"

/* For the general table. Every run names them all, as MultiQC takes the columns from just one of its files. */
enum { QC_COLUMNS = 9 };
void list_qc_columns(const Qc *qc, Column columns[QC_COLUMNS]);
