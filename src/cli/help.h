/* The text of --help. */
#pragma once
#include <stdio.h>

#include "table.h"

/* Ends an option's line, which has reached `column`, with its wrapped help. */
void print_explanation(FILE *file, const char *text, int column);

void print_overview(FILE *file);
void print_command_help(FILE *file, CommandId id);
