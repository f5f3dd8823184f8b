/* Looks words up in the tables of commands and options. For a wrong word, the error suggests what was meant. */
#pragma once
#include "support/error.h"
#include "table.h"

MUST_CHECK bool find_command(const char *word, CommandId *command, Error *error);

/* Says why `word` is no option of the command, and is false. */
bool refuse_option(CommandId command, const char *word, Error *error);
