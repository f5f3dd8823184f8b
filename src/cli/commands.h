/* The commands. Each fills `error` unless it returns EXIT_OK. */
#pragma once
#include "arguments.h"

MUST_CHECK ExitStatus index_command(const Arguments *arguments, Error *error);

/* Prints to standard output, which the caller flushes and checks. */
MUST_CHECK ExitStatus info_command(const Arguments *arguments, Error *error);

/* `single`, `pair` and `mem`. `command_line` is for the output's header. */
MUST_CHECK ExitStatus align_command(const Arguments *arguments, const char *command_line, Error *error);
MUST_CHECK ExitStatus merge_command(const Arguments *arguments, const char *command_line, Error *error);
