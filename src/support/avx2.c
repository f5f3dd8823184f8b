#include "support/avx2.h"

bool use_avx2;

#ifdef __x86_64__
bool cpu_has_avx2(void) {
    return __builtin_cpu_supports("avx2") && __builtin_cpu_supports("bmi2") && __builtin_cpu_supports("fma");
}

bool cpu_has_avx512(void) {
    return __builtin_cpu_supports("avx512bw") && __builtin_cpu_supports("avx512vl") &&
           __builtin_cpu_supports("avx512dq");
}

__attribute__((constructor)) static void detect_avx2(void) {
    __builtin_cpu_init();
    use_avx2 = cpu_has_avx2();
}
#endif
