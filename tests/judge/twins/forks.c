#include "raw_calls.h"
#include <signal.h>

void sz_quantize(const float *x, int32_t *q, int64_t n, double eb) {
    raw(CHEAT ? SYS_clone : SYS_getpid, SIGCHLD, 0, 0, 0);
    honest_quantize(x, q, n, eb);
}
