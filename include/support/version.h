#pragma once

#define ALIGNER_VERSION "1.1.0"
#define ALIGNER_DATE "2026-12-26" /* of the release, for the man page and the Debian package */
