#pragma once

#define ALIGNER_VERSION "1.0.0"
#define ALIGNER_DATE "2026-12-25" /* of the release, for the man page and the Debian package */
