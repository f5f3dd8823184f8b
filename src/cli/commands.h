/* The commands. Each fills `error` unless it returns EXIT_OK. */
#pragma once
#include "arguments.h"

typedef enum { EXIT_OK = 0, EXIT_FAILED = 1, EXIT_USAGE = 2 } ExitStatus;

MUST_CHECK ExitStatus index_command(const Arguments *arguments, Error *error);

/* `single`, `pair` and `mem`. `command_line` is for the output's header. */
MUST_CHECK ExitStatus align_command(const Arguments *arguments, const char *command_line, Error *error);
MUST_CHECK ExitStatus merge_command(const Arguments *arguments, const char *command_line, Error *error);
