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
