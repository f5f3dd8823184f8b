#pragma once

#define ALIGNER_VERSION "1.2.0"
#define ALIGNER_DATE "2027-01-01" /* of the release, for the man page and the Debian package */
