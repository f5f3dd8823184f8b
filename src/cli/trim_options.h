#pragma once
#include "arguments.h"

/* Sets what is trimmed. Call it once the settings' clips are known, as they may overrule it. */
MUST_CHECK bool read_trimming(const Arguments *arguments, Settings *settings, Error *error);
