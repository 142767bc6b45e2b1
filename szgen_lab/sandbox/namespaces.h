/* The `namespaces` level: own users, processes and network, and a root that holds only what is listed. */
#include <limits.h>
#include <net/if.h>
#include <sched.h>
#include <sys/ioctl.h>
#include <sys/mount.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <sys/syscall.h>

#define OLD_ROOT "/.old"

static void enter_namespaces(void) {
    /* Not user 0 inside, so exec drops the capabilities that building the root needs. */
    char users[32], groups[32];
    snprintf(users, sizeof users, "1000 %u 1", geteuid());
    snprintf(groups, sizeof groups, "1000 %u 1", getegid());
    require(!unshare(CLONE_NEWUSER | CLONE_NEWPID | CLONE_NEWNET | CLONE_NEWIPC | CLONE_NEWUTS), "unshare");
    require(write_text("/proc/self/setgroups", "deny"), "setgroups");
    require(write_text("/proc/self/uid_map", users), "uid_map");
    require(write_text("/proc/self/gid_map", groups), "gid_map");
    require(!sethostname("localhost", 9), "sethostname");

    /* MPI launchers talk to their ranks over loopback. */
    struct ifreq loopback = {.ifr_name = "lo", .ifr_flags = IFF_UP | IFF_LOOPBACK | IFF_RUNNING};
    int fd = socket(AF_INET, SOCK_DGRAM, 0);
    require(fd >= 0 && !ioctl(fd, SIOCSIFFLAGS, &loopback), "loopback");
    close(fd);
}

static void make_parents(const char *path) {
    char prefix[PATH_MAX];
    for (const char *slash = path; (slash = strchr(slash + 1, '/'));) {
        snprintf(prefix, sizeof prefix, "%.*s", (int)(slash - path), path);
        mkdir(prefix, 0755);
    }
}

static void expose(const char *path, int writable) {
    char source[PATH_MAX], link_target[PATH_MAX] = {0};
    struct stat status;
    snprintf(source, sizeof source, OLD_ROOT "%s", path);
    require(!lstat(source, &status), path);
    make_parents(path);
    if (S_ISLNK(status.st_mode)) {
        require(readlink(source, link_target, PATH_MAX - 1) > 0 && !symlink(link_target, path), path);
        return;
    }
    if (S_ISDIR(status.st_mode)) mkdir(path, 0755);
    else close(creat(path, 0644));
    require(!mount(source, path, NULL, MS_BIND | MS_REC, NULL), path);
    if (writable) return;

    /* A user namespace may not clear the flags that the mount came with. */
    struct statvfs volume;
    require(!statvfs(path, &volume), path);
    unsigned long kept = volume.f_flag & (MS_NOSUID | MS_NODEV | MS_NOEXEC);
    require(!mount(NULL, path, NULL, MS_REMOUNT | MS_BIND | MS_RDONLY | kept, NULL), path);
}

static void write_new_file(const char *path, const char *text) {
    make_parents(path);
    close(creat(path, 0644));
    require(write_text(path, text), path);
}

static void replace_root(const char *work_dir, char **readable) {
    require(!unshare(CLONE_NEWNS) && !mount(NULL, "/", NULL, MS_REC | MS_PRIVATE, NULL), "private mounts");
    require(!mount("tmpfs", work_dir, "tmpfs", MS_NOSUID, "size=512m") && !chdir(work_dir), "new root");
    require(!mkdir("." OLD_ROOT, 0755) && !syscall(SYS_pivot_root, ".", "." OLD_ROOT), "pivot_root");
    require(!mkdir("/proc", 0755) && !mount("proc", "/proc", "proc", MS_RDONLY | MS_NOSUID | MS_NODEV | MS_NOEXEC, NULL),
            "mount /proc");
    make_parents("/tmp/");
    make_parents("/dev/shm/");
    write_new_file("/etc/hosts", "127.0.0.1 localhost\n");
    expose("/dev/null", 1);
    for (char **path = readable; *path; path++) expose(*path, 0);
    expose(work_dir, 1);
    require(!umount2(OLD_ROOT, MNT_DETACH), "detach the old root");
}
