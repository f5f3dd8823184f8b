#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "align/align.h"
#include "commands.h"
#include "help.h"
#include "lookup.h"
#include "support/buffer.h"
#include "support/cleanup.h"
#include "support/log.h"
#include "support/version.h"

static ExitStatus finish_printing(Error *error) {
    if (fflush(stdout) == 0 && !ferror(stdout))
        return EXIT_OK;
    error_set(error, "cannot write to standard output: %s", strerror(errno));
    return EXIT_FAILED;
}

static bool join_command_line(int count, char **words, Buffer *line, Error *error) {
    for (int i = 0; i < count; i++)
        if (!buffer_append(line, words[i], strlen(words[i]), error) ||
            !buffer_append(line, i + 1 < count ? " " : "", 1, error))
            return false;
    return true;
}

static ExitStatus run(int count, char **words, const char *command_line, Error *error) {
    bool wants_help = strcmp(words[1], "--help") == 0 || strcmp(words[1], "-h") == 0 || strcmp(words[1], "help") == 0;
    if (wants_help && count == 2) {
        print_overview(stdout);
        return finish_printing(error);
    }
    if (strcmp(words[1], "--version") == 0) {
        (void)puts("aligner " ALIGNER_VERSION);
        return finish_printing(error);
    }
    Arguments arguments;
    if (wants_help ? !find_command(words[2], &arguments.command, error)
                   : !arguments_parse(count - 1, words + 1, &arguments, error))
        return EXIT_USAGE;
    if (wants_help || given(&arguments, OPTION_HELP)) {
        print_command_help(stdout, arguments.command);
        return finish_printing(error);
    }
    if (given(&arguments, OPTION_PROFILE))
        log_set_level(LOG_PROFILE);
    switch (arguments.command) {
    case COMMAND_INDEX:
        return index_command(&arguments, error);
    case COMMAND_MERGE:
        return merge_command(&arguments, command_line, error);
    case COMMAND_INFO:
        return info_command(&arguments, error) == EXIT_OK ? finish_printing(error) : EXIT_FAILED;
    default:
        return align_command(&arguments, command_line, error);
    }
}

/* Were standard error closed, the first file opened would take its number, and the log with it. Each stand-in is open
 * in the wrong direction, so using it still fails. */
static void fill_closed_descriptors(void) {
    for (int descriptor = STDIN_FILENO; descriptor <= STDERR_FILENO; descriptor++)
        if (fcntl(descriptor, F_GETFD) < 0)
            (void)open("/dev/null", descriptor == STDIN_FILENO ? O_WRONLY : O_RDONLY);
}

int main(int count, char **words) {
    if (count < 2) {
        print_overview(stderr);
        return EXIT_USAGE;
    }
    /* A closed pipe and a file-size limit become write errors, which are reported and cleaned up after. */
    (void)signal(SIGPIPE, SIG_IGN);
    (void)signal(SIGXFSZ, SIG_IGN);
    gpu_configure_driver();
    cleanup_on_signals();
    fill_closed_descriptors();
    Error error;
    Buffer line = {0};
    ExitStatus status =
        join_command_line(count, words, &line, &error) ? run(count, words, line.data, &error) : EXIT_FAILED;
    buffer_free(&line);
    if (status != EXIT_OK)
        log_error("%s", error.message);
    return (int)status;
}
