#pragma once

#define ALIGNER_VERSION "1.2.0"
#define ALIGNER_DATE "2026-12-31" /* of the release, for the man page and the Debian package */
