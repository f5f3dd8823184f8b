#include "commands_run.h"

#include "output/header_lines.h"
#include "support/starts_with.h"

static bool is_word(const char *text, size_t length, const char *word) {
    return length == strlen(word) && memcmp(text, word, length) == 0;
}

static bool is_our_program(const char *line) {
    HeaderField name = is_line_of(line, "PG") ? header_field(line, "PN") : (HeaderField){"", 0};
    return is_word(name.text, (size_t)name.length, "aligner");
}

bool header_has_our_command(const char *header) {
    for (const char *line = header; *line; line = next_line(line))
        if (is_our_program(line))
            return true;
    return false;
}

static Assay assay_of_command(HeaderField command) {
    Assay assay = {0};
    bool is_bisulfite = false, is_pbat = false, follows_preset = false;
    size_t length = 0;
    for (const char *word = command.text; word < command.text + command.length; word += length + 1) {
        length = strcspn(word, starts_with(word, "--preset=") ? "=" : " \t\n");
        if (follows_preset)
            assay_use_preset(&assay, word, length);
        follows_preset = is_word(word, length, "--preset");
        is_bisulfite |= is_word(word, length, "--bisulfite");
        is_pbat |= is_word(word, length, "--pbat");
        assay.expects_complement |= is_pbat || is_word(word, length, "--non-directional");
    }
    assay.expects_treated = is_bisulfite && !is_pbat;
    return assay;
}

void add_assay_of_header(Assay *assay, const char *header) {
    for (const char *line = header; *line; line = next_line(line)) {
        Assay own = is_our_program(line) ? assay_of_command(header_field(line, "CL")) : (Assay){0};
        assay->has_short_molecules |= own.has_short_molecules;
        assay->is_rna |= own.is_rna;
        assay->is_mostly_foreign |= own.is_mostly_foreign;
        assay->expects_treated |= own.expects_treated;
        assay->expects_complement |= own.expects_complement;
    }
}
