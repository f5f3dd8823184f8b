#include "custom_content.h"

#include <string.h>

void print_column(Json *json, const Column *column) {
    json_open(json, column->key, '{');
    json_text(json, "title", column->title);
    json_text(json, "description", column->description);
    json_text(json, "format", column->format);
    json_text(json, "scale", column->scale);
    json_count(json, "min", 0);
    if (column->is_percent) {
        json_count(json, "max", 100);
        json_text(json, "suffix", "%");
    }
    json_close(json, '}');
}

void open_plot_config(Json *json, const Plot *plot, const char *type) {
    char text[64];
    json_text(json, "id", plot->id);
    json_text(json, "parent_id", "aligner");
    json_text(json, "parent_name", "aligner");
    json_text(json, "parent_description", "Short-read alignment.");
    json_text(json, "section_name", plot->title);
    json_text(json, "description", plot->description);
    json_text(json, "plot_type", type);
    json_open(json, "pconfig", '{');
    (void)snprintf(text, sizeof text, "%s_%s", plot->id, strcmp(type, "table") == 0 ? "table" : "plot");
    json_text(json, "id", text);
    (void)snprintf(text, sizeof text, "aligner: %s", plot->title);
    json_text(json, "title", text);
}

void open_plot(Json *json, const Plot *plot) {
    open_plot_config(json, plot, "linegraph");
    json_text(json, "xlab", plot->x_label);
    json_text(json, "ylab", plot->y_label);
    json_count(json, "ymin", 0);
    if (plot->has_categories)
        json_flag(json, "categories", true);
    json_close(json, '}');
    json_open(json, "data", '{');
}
