/* Building blocks for system-call filters. */
#include <linux/audit.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <stddef.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#if defined(__x86_64__)
#define NATIVE_ARCH AUDIT_ARCH_X86_64
#elif defined(__aarch64__)
#define NATIVE_ARCH AUDIT_ARCH_AARCH64
#else
#error "the sandbox supports x86-64 and AArch64"
#endif

#define LOAD(member) BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, member))
#define OTHERWISE(action) BPF_STMT(BPF_RET | BPF_K, action)
#define FAIL_WITH(error) (SECCOMP_RET_ERRNO | (error))

/* The 32-bit and x32 entry points number their calls differently and would slip past the rules. */
#define NATIVE_CALLS_ONLY                                                                              \
    LOAD(arch), BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, NATIVE_ARCH, 1, 0), OTHERWISE(SECCOMP_RET_TRAP), \
    LOAD(nr), BPF_JUMP(BPF_JMP | BPF_JGE | BPF_K, 0x40000000, 0, 1), OTHERWISE(SECCOMP_RET_TRAP)

#define ON_CALL(number, action) BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, number, 0, 1), OTHERWISE(action)

#define ON_ARGUMENT(number, index, test, value, if_true, if_false)     \
    BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, number, 0, 4), LOAD(args[index]), \
    BPF_JUMP(BPF_JMP | test | BPF_K, value, 0, 1), OTHERWISE(if_true), OTHERWISE(if_false)

static int install_filter(struct sock_filter *rules, unsigned short count) {
    struct sock_fprog program = {count, rules};
    /* SPEC_ALLOW: older kernels otherwise slow the process down with a store-bypass mitigation. */
    int flags = SECCOMP_FILTER_FLAG_TSYNC | SECCOMP_FILTER_FLAG_SPEC_ALLOW;
    return !prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) && !syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER, flags, &program);
}
