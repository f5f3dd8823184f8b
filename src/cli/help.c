#include "help.h"

#include <string.h>

#include "support/version.h"

enum { HELP_COLUMN = 32, LINE_WIDTH = 100 };

/* Pipelines read the version from these lines, as they do from bwa's: all between "Version: " and "Contact:". */
void print_overview(FILE *file) {
    (void)fputs("aligner aligns short DNA reads to a reference, on a GPU or on the CPU, with the same results.\n\n"
                "Version: " ALIGNER_VERSION "\n"
                "Contact: whoever supplied this copy; include what 'aligner info' prints\n\n"
                "Usage: aligner COMMAND [options] FILES\n\n"
                "Example:\n"
                "  aligner index ref.fa\n"
                "  aligner pair r1.fq.gz r2.fq.gz -o out.bam\n\n"
                "Commands:\n",
                file);
    for (const Command *command = COMMANDS; command < COMMANDS + COMMAND_COUNT; command++)
        (void)fprintf(file, "  %-8s%-32s%s\n", command->name, command->usage, command->summary);
    (void)fputs("\n'aligner COMMAND --help' lists a command's options, and 'aligner --version' prints the version.\n\n"
                "Exit status:\n",
                file);
    for (int status = 0; status < EXIT_STATUS_COUNT; status++)
        (void)fprintf(file, "  %d  %s\n", status, EXIT_MEANINGS[status]);
}

/* Ends an option's line, which has reached `column`, with its wrapped help. */
static void print_explanation(FILE *file, const char *text, int column) {
    if (column + 2 > HELP_COLUMN) {
        (void)fputc('\n', file);
        column = 0;
    }
    while (*text) {
        int length = (int)strlen(text);
        if (length > LINE_WIDTH - HELP_COLUMN)
            for (length = LINE_WIDTH - HELP_COLUMN; text[length] != ' ';)
                length--;
        (void)fprintf(file, "%*s%.*s\n", HELP_COLUMN - column, "", length, text);
        text += length + (text[length] == ' ');
        column = 0;
    }
}

static void print_option(FILE *file, CommandId command, const Option *option) {
    char letter = letter_of(command, option);
    int column =
        letter ? fprintf(file, "  -%c, --%s", letter, option->name) : fprintf(file, "      --%s", option->name);
    if (option->value)
        column += fprintf(file, " %s", option->value);
    print_explanation(file, option->help, column);
}

static void print_letters(FILE *file, const char *heading, OptionKind kind) {
    (void)fprintf(file, "\n%s:\n ", heading);
    for (const Option *option = OPTIONS; option < OPTIONS + OPTION_COUNT; option++)
        if (option->kind == kind)
            (void)fprintf(file, " -%c", option->letter);
    (void)fputc('\n', file);
}

static void print_bwa_options(FILE *file) {
    (void)fputs("\nFurther options of bwa mem:\n", file);
    for (const Option *option = OPTIONS; option < OPTIONS + OPTION_COUNT; option++)
        if (option->kind == BWA_HONOURED)
            print_explanation(file, option->help,
                              fprintf(file, "  -%c %s", option->letter, option->value ? option->value : ""));
    print_letters(file, "Accepted with no effect, as they tune bwa's own search", BWA_IGNORED);
    print_letters(file, "Refused, unless they have bwa's default", BWA_REFUSED);
}

void print_command_help(FILE *file, CommandId id) {
    const Command *command = &COMMANDS[id];
    (void)fprintf(file, "Usage: aligner %s %s\n\n%s. Defaults are in brackets.\n%s\n\nExample:\n  %s\n", command->name,
                  command->usage, command->summary, command->details, command->example);
    const char *heading = NULL;
    for (const Option *option = OPTIONS; option < OPTIONS + OPTION_COUNT; option++) {
        if (id == COMMAND_MEM && option == &OPTIONS[OPTION_SECTION_DEVICES])
            print_bwa_options(file);
        if (option->section)
            heading = option->section;
        if (!command_takes(id, option) || option->kind != OWN_OPTION)
            continue;
        if (heading)
            (void)fprintf(file, "\n%s:\n", heading);
        heading = NULL;
        print_option(file, id, option);
    }
}
