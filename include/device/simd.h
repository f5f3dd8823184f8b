/* For the files of a concern's simd folder, which are compiled once for each instruction set that VECTOR_SET names. */
#pragma once
#include "device/device.h"
#include "device/scores.h"

#ifndef VECTOR_SET
#define VECTOR_SET portable
#endif
#define JOIN_NAMES(name, set) name##_##set
#define NAME_FOR(name, set) JOIN_NAMES(name, set)
#define FOR_THIS_SET(name) NAME_FOR(name, VECTOR_SET)

// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are a type, a name and a statement
/* Defines NAME_loop, a Kernel's loop. `call` may use `arguments` and `item`, and writes only what those point to. */
#define DEFINE_LOOP(name, Arguments, arguments, call)                                                                  \
    static void name##_loop(const void *given, uint32_t first, uint32_t end, void *stream) {                           \
        (void)stream;                                                                                                  \
        Arguments *arguments = (Arguments *)given;                                                                     \
        for (uint32_t item = first; item < end; item++)                                                                \
            call;                                                                                                      \
    }
// NOLINTEND(bugprone-macro-parentheses)
