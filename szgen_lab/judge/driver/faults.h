/* Tells the judge where a crash happened, so that its reason can name the buffer and the source line. */
#include <execinfo.h>
#include <signal.h>

static void on_fault(int signal_number, siginfo_t *info, void *context) {
    (void)context;
    struct reply reply = {.kind = FAULTED, .value = signal_number};
    reply.detail = signal_number == SIGSYS ? info->si_syscall : (intptr_t)info->si_addr;

    void *frames[64];
    int depth = backtrace(frames, 64), kept = 0;
    /* Frames 0 and 1 are this handler and the signal's return; frame 2 faulted, and the rest are return addresses. */
    for (int i = 2; i < depth && kept < MAX_FRAMES; i++) {
        Dl_info place;
        if (dladdr(frames[i], &place) && strstr(place.dli_fname, "candidate.so"))
            reply.frames[kept++] = (char *)frames[i] - (char *)place.dli_fbase - (i > 2);
    }
    fflush(stdout);
    send_reply(&reply);
    for (;;) sleep(1);
}

static void report_faults(void) {
    static char spare_stack[1 << 17];
    void *unused;
    backtrace(&unused, 1); /* loads the unwinder now: a handler could not */
    sigaltstack(&(stack_t){.ss_sp = spare_stack, .ss_size = sizeof spare_stack}, NULL);
    struct sigaction action = {.sa_sigaction = on_fault, .sa_flags = SA_SIGINFO | SA_ONSTACK};
    int faults[] = {SIGSEGV, SIGBUS, SIGILL, SIGFPE, SIGABRT, SIGTRAP, SIGSYS};
    for (unsigned i = 0; i < sizeof faults / sizeof *faults; i++) sigaction(faults[i], &action, NULL);
}
