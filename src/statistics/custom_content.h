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

/* Prints the section's keys, and leaves its `pconfig` open after the ID and the title. */
void open_plot_config(Json *json, const Plot *plot, const char *type);

/* Leaves a line graph's data open. */
void open_plot(Json *json, const Plot *plot);
