#pragma once

#define ALIGNER_VERSION "0.1.0"
