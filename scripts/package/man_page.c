/* Prints the man page, from the program's own tables. man_page_end.1 follows it. */
#include <stdio.h>

#include "cli/table.h"
#include "support/version.h"

/* So that roff takes nothing for a request, and prints dashes and quotes that a shell accepts. */
static void print_text(const char *text) {
    (void)fputs("\\&", stdout);
    for (; *text; text++) {
        const char *escape = *text == '\\' ? "\\e" : *text == '-' ? "\\-" : *text == '\'' ? "\\(aq" : NULL;
        (void)(escape ? fputs(escape, stdout) : putchar(*text));
    }
}

static void print_between(const char *before, const char *text, const char *after) {
    (void)fputs(before, stdout);
    print_text(text);
    (void)fputs(after, stdout);
}

static void print_commands(void) {
    (void)puts(".SH COMMANDS");
    for (const Command *command = COMMANDS; command < COMMANDS + COMMAND_COUNT; command++) {
        (void)printf(".TP\n\\fBaligner %s\\fR ", command->name);
        print_between("", command->usage, "\n");
        print_between("", command->summary, ".\n");
        print_between("", command->details, "\n");
        print_between(".IP\n\\fB", command->example, "\\fR\n");
    }
}

static void print_value_and_help(const char *value, const char *help) {
    if (value)
        print_between(" \\fI", value, "\\fR");
    print_between("\n", help, "\n");
}

static void print_option(const Option *option) {
    (void)puts(".TP");
    if (option->letter)
        (void)printf("\\fB\\-%c\\fR, ", option->letter);
    print_between("\\fB\\-\\-", option->name, "\\fR");
    print_value_and_help(option->value, option->help);
    const char *separator = "(";
    for (CommandId command = 0; command < COMMAND_COUNT; command++)
        if (command_takes(command, option)) {
            (void)printf("%s%s", separator, COMMANDS[command].name);
            separator = ", ";
        }
    (void)puts(")");
}

static void print_options(void) {
    (void)puts(".SH OPTIONS\n"
               "Options may stand before or after the files. Defaults are in brackets,\n"
               "and the commands that take an option are in parentheses.");
    for (const Option *option = OPTIONS; option < OPTIONS + OPTION_COUNT; option++) {
        if (option->section)
            print_between(".SS ", option->section, "\n");
        else if (option->kind == OWN_OPTION)
            print_option(option);
    }
}

static void print_bwa_options(OptionKind kind) {
    for (const Option *option = OPTIONS; option < OPTIONS + OPTION_COUNT; option++) {
        if (option->kind != kind)
            continue;
        (void)printf(".TP\n\\fB\\-%c\\fR", option->letter);
        print_value_and_help(option->value, option->help);
        if (option->harmless)
            (void)printf("[%s]\n", option->harmless);
    }
}

int main(void) {
    (void)puts(".TH ALIGNER 1 " ALIGNER_DATE " \"aligner " ALIGNER_VERSION "\" \"User Commands\"\n"
               ".nh\n.ad l\n"
               ".SH NAME\n"
               "aligner \\- align short DNA reads to a reference, on a GPU or on the CPU\n"
               ".SH SYNOPSIS\n"
               "\\fBaligner\\fR \\fICOMMAND\\fR [options] \\fIFILES\\fR\n.br\n"
               "\\fBaligner\\fR [\\fICOMMAND\\fR] \\fB\\-\\-help\\fR\n.br\n"
               "\\fBaligner \\-\\-version\\fR\n"
               ".SH DESCRIPTION\n"
               "\\fBaligner\\fR reads FASTQ and writes SAM, BAM or CRAM, with BWA\\-MEM\\(aqs scoring.\n"
               "It uses an NVIDIA GPU when there is one, and otherwise the CPU.\n"
               "The records are the same on either, whatever the card or the thread count.");
    print_commands();
    print_options();
    (void)puts(".SS Further options of bwa mem\nOnly \\fBmem\\fR takes these, and its \\fB\\-h\\fR is this one.");
    print_bwa_options(BWA_HONOURED);
    (void)puts(".SS Options that tune bwa\\(aqs own search");
    print_bwa_options(BWA_IGNORED);
    (void)puts(".SS Options of bwa mem that are refused\nThe value in brackets, bwa\\(aqs default, is accepted.");
    print_bwa_options(BWA_REFUSED);
    (void)puts(".SH EXIT STATUS");
    for (int status = 0; status < EXIT_STATUS_COUNT; status++) {
        (void)printf(".TP\n.B %d\n", status);
        print_between("", EXIT_MEANINGS[status], "\n");
    }
    return fflush(stdout) != 0 || ferror(stdout);
}
