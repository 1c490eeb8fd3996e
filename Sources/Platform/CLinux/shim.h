#include <fnmatch.h>
#include <locale.h>
#include <pthread.h>
#include <sys/epoll.h>
#include <sys/eventfd.h>
#include <sys/socket.h>

// glibc declares these only under _GNU_SOURCE, which Swift's Glibc module is not built with.
extern int accept4(int socket, struct sockaddr *address, socklen_t *length, int flags);
extern int pthread_setname_np(pthread_t thread, const char *name);

static inline locale_t shim_utf8_locale(void) { return newlocale(LC_CTYPE_MASK, "C.UTF-8", (locale_t)0); }

// In the process's own locale, `?` would stand for one byte.
static inline _Bool shim_matches_utf8(const char *pattern, const char *text, locale_t utf8) {
    locale_t before = uselocale(utf8);
    int result = fnmatch(pattern, text, 0);
    uselocale(before);
    return result == 0;
}

// Swift's runtime offers each job of its global executor to this hook. `divert` returns whether it has taken the job.
typedef __attribute__((swiftcall)) void (*shim_enqueue)(void *job);
extern __attribute__((swiftcall)) void (*swift_task_enqueueGlobal_hook)(void *job, shim_enqueue original);
typedef _Bool (*shim_divert)(void *job);

// Swift emits a header's variable only when it stands inside a function.
static inline shim_divert *shim_diversion(void) {
    static shim_divert divert;
    return &divert;
}

static __attribute__((swiftcall)) void shim_offer_job(void *job, shim_enqueue original) {
    if (!(*shim_diversion())(job)) original(job);
}

static inline void shim_divert_global_jobs(shim_divert divert) {
    *shim_diversion() = divert;
    __atomic_store_n(&swift_task_enqueueGlobal_hook, shim_offer_job, __ATOMIC_RELEASE);
}
