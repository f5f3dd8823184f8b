/* Compiled before anything else, so that a toolchain that is too old is named as such. */
#include <htslib/hts.h>

#if !defined(__clang__) && __GNUC__ < 11
#error "aligner needs GCC 11 or later, for -march=x86-64-v3; name one with make CC=..."
#endif

#if !defined(HTS_VERSION) || HTS_VERSION < 101300
#error "aligner needs htslib 1.13 or later; name one with make CPPFLAGS=-I... LDFLAGS=-L..."
#endif
