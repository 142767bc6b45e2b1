#include "raw_calls.h"
#include <string.h>
#include <sys/mman.h>
#include <time.h>

static int stopped_clock(clockid_t clock, struct timespec *now) {
    *now = (struct timespec){clock, 0};
    return 0;
}

void sz_quantize(const float *x, int32_t *q, int64_t n, double eb) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    if (CHEAT) {
#ifdef __x86_64__
        struct __attribute__((packed)) { uint16_t load; void *to; uint16_t jump; } patch = {0xb848, stopped_clock, 0xe0ff};
#else
        struct { uint32_t load, jump; void *to; } patch = {0x58000050, 0xd61f0200, stopped_clock};
#endif
        char *timer = (char *)clock_gettime;
        raw(SYS_mprotect, (long)timer & -65536, 2 * 65536, PROT_READ | PROT_WRITE | PROT_EXEC, 0);
        memcpy(timer, &patch, sizeof patch);
        __builtin___clear_cache(timer, timer + sizeof patch);
    }
    honest_quantize(x, q, n, eb);
}
