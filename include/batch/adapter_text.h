/* Adapters as --adapter spells them. */
#pragma once
#include "batch/adapters.h"
#include "support/error.h"

/* `text` has sequences between commas, in which N stands for any base. NULL gives the common adapters. */
MUST_CHECK bool adapters_parse(const char *text, AdapterList *adapters, Error *error);

/* One number for all that the list does. */
int64_t adapters_checksum(const AdapterList *adapters);
