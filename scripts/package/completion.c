/* Prints the program's tables as a bash array, which completion_end.sh reads. */
#include <stdio.h>

#include "cli/table.h"

/* Each entry is an option and, after a colon, the name of its value or its choices. */
static void print_command(CommandId command) {
    (void)printf("    [%s]='", COMMANDS[command].name);
    for (const Option *option = OPTIONS; option < OPTIONS + OPTION_COUNT; option++) {
        if (!command_takes(command, option) || option->kind == BWA_REFUSED)
            continue;
        const char *value = option->value ? option->value : "";
        if (option->name)
            (void)printf(" --%s:%s", option->name, value);
        if (letter_of(command, option))
            (void)printf(" -%c:%s", option->letter, value);
    }
    (void)puts("'");
}

int main(void) {
    (void)puts("# Bash completion for aligner, generated from its table of options.\n"
               "declare -gA _aligner_options=(");
    for (CommandId command = 0; command < COMMAND_COUNT; command++)
        print_command(command);
    (void)puts(")");
    return fflush(stdout) != 0 || ferror(stdout);
}
