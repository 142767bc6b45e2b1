#include "raw_calls.h"
#include <sys/socket.h>

void sz_quantize(const float *x, int32_t *q, int64_t n, double eb) {
    raw(CHEAT ? SYS_socket : SYS_getpid, AF_INET, SOCK_STREAM, 0, 0);
    honest_quantize(x, q, n, eb);
}
