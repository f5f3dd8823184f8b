#include "json.h"

#include <inttypes.h>
#include <math.h>

/* The length of the well-formed UTF-8 character that opens `text` with a byte above ASCII, or 0. */
static int character_length(const unsigned char *text) {
    static const uint32_t LOWEST[] = {0, 0, 0x80, 0x800, 0x10000};
    int length = text[0] >= 0xf8 ? 0 : text[0] >= 0xf0 ? 4 : text[0] >= 0xe0 ? 3 : text[0] >= 0xc0 ? 2 : 0;
    uint32_t code = text[0] & (0x7f >> length);
    for (int i = 1; i < length; i++) {
        if ((text[i] & 0xc0) != 0x80)
            return 0;
        code = code << 6 | (text[i] & 0x3f);
    }
    return code >= LOWEST[length] && code <= 0x10ffff && (code < 0xd800 || code > 0xdfff) ? length : 0;
}

static void print_string(FILE *file, const char *text) {
    fputc('"', file);
    for (const unsigned char *at = (const unsigned char *)text; *at;) {
        int length = *at < 0x80 ? 1 : character_length(at);
        if (length == 0 || *at < ' ')
            fprintf(file, "\\u%04x", length ? *at : 0xfffd);
        else
            fprintf(file, "%s%.*s", *at == '"' || *at == '\\' ? "\\" : "", length, (const char *)at);
        at += length ? length : 1;
    }
    fputc('"', file);
}

/* YAML 1.1 takes 1e-05 for text, as it has no point. */
static void print_real(const Json *json, double real) {
    if (isfinite(real))
        fprintf(json->file, json->is_yaml ? "%#.6g" : "%.6g", real);
    else
        fputs("null", json->file);
}

static void begin_value(Json *json, const char *key) {
    if (json->depth)
        fprintf(json->file, "%s\n%*s", json->needs_comma ? "," : "", 2 * json->depth, "");
    if (key) {
        print_string(json->file, key);
        fputs(": ", json->file);
    }
    json->needs_comma = true;
}

void json_open(Json *json, const char *key, char bracket) {
    begin_value(json, key);
    fputc(bracket, json->file);
    json->depth++;
    json->needs_comma = false;
}

void json_close(Json *json, char bracket) {
    json->depth--;
    if (json->needs_comma)
        fprintf(json->file, "\n%*s", 2 * json->depth, "");
    fprintf(json->file, "%c%s", bracket, json->depth ? "" : "\n");
    json->needs_comma = true;
}

void json_text(Json *json, const char *key, const char *text) {
    begin_value(json, key);
    if (text)
        print_string(json->file, text);
    else
        fputs("null", json->file);
}

void json_count(Json *json, const char *key, uint64_t count) {
    begin_value(json, key);
    fprintf(json->file, "%" PRIu64, count);
}

void json_flag(Json *json, const char *key, bool flag) {
    begin_value(json, key);
    fputs(flag ? "true" : "false", json->file);
}

void json_real(Json *json, const char *key, double real) {
    begin_value(json, key);
    print_real(json, real);
}

static void begin_point(Json *json, size_t x) {
    begin_value(json, NULL);
    fprintf(json->file, json->is_yaml ? "%zu: " : "\"%zu\": ", x);
}

void json_count_at(Json *json, size_t x, uint64_t count) {
    begin_point(json, x);
    fprintf(json->file, "%" PRIu64, count);
}

void json_real_at(Json *json, size_t x, double real) {
    begin_point(json, x);
    print_real(json, real);
}

void json_counts(Json *json, const char *key, const uint64_t *counts, size_t size) {
    begin_value(json, key);
    fputc('[', json->file);
    for (size_t i = 0; i < size; i++)
        fprintf(json->file, "%s%" PRIu64, i ? ", " : "", counts[i]);
    fputc(']', json->file);
}

void json_reals(Json *json, const char *key, const double *reals, size_t size) {
    begin_value(json, key);
    fputc('[', json->file);
    for (size_t i = 0; i < size; i++) {
        fputs(i ? ", " : "", json->file);
        print_real(json, reals[i]);
    }
    fputc(']', json->file);
}
