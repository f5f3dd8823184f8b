/* The pieces of MultiQC's "custom content". */
#pragma once
#include "json.h"

typedef struct {
    const char *key, *title, *description, *format, *scale;
    bool is_percent;
    double value; /* NaN for none */
} Column;

/* Everything but its value. */
void print_column(Json *json, const Column *column);

typedef struct {
    const char *id, *title, *description, *x_label, *y_label;
    bool has_categories; /* on its x axis, and not numbers */
} Plot;

/* The keys that place a table or a plot in the page. */
void print_section(Json *json, const Plot *plot, const char *type);

/* Leaves a line graph's data open. */
void open_plot(Json *json, const Plot *plot);
