/* Runs one command in isolation and leaves nothing of it running.
 *
 *   launcher namespaces|landlock|none WORK_DIR [READABLE_PATH...] -- COMMAND [ARGUMENT...]
 *
 * A level is reached whole or the launcher exits with SETUP_FAILED: it never falls back by itself.
 */
#define _GNU_SOURCE
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

enum { SETUP_FAILED = 125 };

static void require(int succeeded, const char *step) {
    if (succeeded) return;
    fprintf(stderr, "sandbox: %s: %s\n", step, strerror(errno));
    _exit(SETUP_FAILED);
}

static int write_text(const char *path, const char *text) {
    int fd = open(path, O_WRONLY | O_CLOEXEC);
    int written = fd >= 0 && write(fd, text, strlen(text)) >= 0;
    if (fd >= 0) close(fd);
    return written;
}

#include "landlock.h"
#include "namespaces.h"

static int exit_code(int status) {
    return WIFSIGNALED(status) ? 128 + WTERMSIG(status) : WEXITSTATUS(status);
}

/* As a subreaper we inherit every orphan, also one that left its process group. */
static void kill_descendants(void) {
    char path[64];
    snprintf(path, sizeof path, "/proc/self/task/%d/children", getpid());
    do {
        FILE *children = fopen(path, "r");
        require(children != NULL, path);
        for (int pid; fscanf(children, "%d", &pid) == 1;) kill(pid, SIGKILL);
        fclose(children);
    } while (wait(NULL) > 0);
}

static int supervise(pid_t child, const sigset_t *signals) {
    int code = -1, status;
    while (code < 0) {
        int signal_number = sigwaitinfo(signals, NULL);
        if (signal_number > 0 && signal_number != SIGCHLD) code = 128 + signal_number;
        for (pid_t ended; (ended = waitpid(-1, &status, WNOHANG)) > 0;)
            if (ended == child) code = exit_code(status);
    }
    kill_descendants();
    return code;
}

/* Process 1 ignores signals that it has no handler for, so the command must not be process 1. */
static void stay_as_init(void) {
    /* MPICH fails to start unless its ranks' process numbers all have as many digits. */
    if (getenv("SZGEN_EVEN_PIDS"))
        for (pid_t used = 0; used < 100; waitpid(used, NULL, 0)) {
            if (!(used = vfork())) _exit(0);
            require(used > 0, "fork");
        }
    pid_t command = fork();
    require(command >= 0, "fork");
    if (command == 0) return;
    for (int status;;)
        if (wait(&status) == command) _exit(exit_code(status));
}

int main(int argc, char **argv) {
    int separator = 3;
    while (separator < argc && strcmp(argv[separator], "--")) separator++;
    errno = EINVAL;
    require(separator + 1 < argc, "usage");
    argv[separator] = NULL;
    char *work_dir = argv[2], **readable = argv + 3, **command = argv + separator + 1;
    int use_namespaces = !strcmp(argv[1], "namespaces"), use_landlock = !strcmp(argv[1], "landlock");
    require(use_namespaces || use_landlock || !strcmp(argv[1], "none"), "unknown level");

    sigset_t signals;
    sigemptyset(&signals);
    sigaddset(&signals, SIGCHLD);
    sigaddset(&signals, SIGTERM);
    sigaddset(&signals, SIGHUP);
    sigprocmask(SIG_BLOCK, &signals, NULL);
    if (use_namespaces) enter_namespaces();
    prctl(PR_SET_PDEATHSIG, SIGTERM);
    prctl(PR_SET_CHILD_SUBREAPER, 1);

    pid_t child = fork();
    require(child >= 0, "fork");
    if (child) return supervise(child, &signals);

    prctl(PR_SET_PDEATHSIG, SIGKILL);
    sigprocmask(SIG_UNBLOCK, &signals, NULL);
    write_text("/proc/self/oom_score_adj", "1000");
    setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0});
    struct rlimit stack; /* fixed, so that a verdict does not depend on the user's ulimit */
    getrlimit(RLIMIT_STACK, &stack);
    stack.rlim_cur = 8 << 20;
    require(!setrlimit(RLIMIT_STACK, &stack), "the promised stack of 8 MiB (raise ulimit -Hs)");
    setrlimit(RLIMIT_FSIZE, &(struct rlimit){1 << 30, 1 << 30});
    require(!prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0), "no_new_privs");
    if (use_namespaces) {
        replace_root(work_dir, readable);
        stay_as_init();
    }
    if (use_landlock) {
        restrict_files(work_dir, readable);
        forbid_network_sockets();
        drop_capabilities();
    }
    require(!chdir(work_dir), work_dir);
    execv(command[0], command);
    require(0, command[0]);
}
