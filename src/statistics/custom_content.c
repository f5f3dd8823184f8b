#include "custom_content.h"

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

void print_section(Json *json, const Plot *plot, const char *type) {
    json_text(json, "id", plot->id);
    json_text(json, "parent_id", "aligner");
    json_text(json, "parent_name", "aligner");
    json_text(json, "parent_description", "Short-read alignment.");
    json_text(json, "section_name", plot->title);
    json_text(json, "description", plot->description);
    json_text(json, "plot_type", type);
}

void open_plot(Json *json, const Plot *plot) {
    char text[64];
    print_section(json, plot, "linegraph");
    json_open(json, "pconfig", '{');
    (void)snprintf(text, sizeof text, "%s_plot", plot->id);
    json_text(json, "id", text);
    (void)snprintf(text, sizeof text, "aligner: %s", plot->title);
    json_text(json, "title", text);
    json_text(json, "xlab", plot->x_label);
    json_text(json, "ylab", plot->y_label);
    json_count(json, "ymin", 0);
    if (plot->has_categories)
        json_flag(json, "categories", true);
    json_close(json, '}');
    json_open(json, "data", '{');
}
