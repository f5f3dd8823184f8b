#include <errno.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>

#include "commands.h"
#include "help.h"
#include "log.h"
#include "version.h"

static ExitStatus finish_printing(Error *error) {
    if (fflush(stdout) == 0 && !ferror(stdout))
        return EXIT_OK;
    error_set(error, "cannot write to standard output: %s", strerror(errno));
    return EXIT_FAILED;
}

static ExitStatus run(int count, char **words, Error *error) {
    if (strcmp(words[1], "--help") == 0 || strcmp(words[1], "-h") == 0 || strcmp(words[1], "help") == 0) {
        print_overview(stdout);
        return finish_printing(error);
    }
    if (strcmp(words[1], "--version") == 0) {
        (void)puts("aligner " ALIGNER_VERSION);
        return finish_printing(error);
    }
    Arguments arguments;
    if (!arguments_parse(count - 1, words + 1, &arguments, error))
        return EXIT_USAGE;
    if (given(&arguments, OPTION_HELP)) {
        print_command_help(stdout, arguments.command);
        return finish_printing(error);
    }
    if (arguments.command == COMMAND_INDEX)
        return index_command(&arguments, error);
    error_set(error, "this build can't align yet");
    return EXIT_FAILED;
}

int main(int count, char **words) {
    if (count < 2) {
        print_overview(stderr);
        return EXIT_USAGE;
    }
    /* A closed pipe and a file-size limit become write errors, which are reported and cleaned up after. */
    (void)signal(SIGPIPE, SIG_IGN);
    (void)signal(SIGXFSZ, SIG_IGN);
    Error error;
    ExitStatus status = run(count, words, &error);
    if (status != EXIT_OK)
        log_error(error.message);
    return (int)status;
}
