/* The text of --help. */
#pragma once
#include <stdio.h>

#include "table.h"

void print_overview(FILE *file);
void print_command_help(FILE *file, CommandId id);
