/*
 * counter: a library that counts a program's heap allocations and SQLite statements.
 *
 *   LD_PRELOAD=counter.so COUNTER_FILE=FILE PROGRAM...
 *
 * FILE must exist and hold a `struct counts`. It is mapped into the program, so another process can read the counts
 * at any time. Each call is passed on to the next definition of its function, so the program keeps its own allocator.
 *
 * Build it as a shared library, and link with -lsqlite3.
 */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <fcntl.h>
#include <stdatomic.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

#include <sqlite3.h>

struct counts {
    _Atomic uint64_t allocations;
    _Atomic uint64_t statements;
};

/* Other libraries allocate before this one's constructor runs. Those calls are counted here, where nobody looks. */
static struct counts before_mapping;
static struct counts *counts = &before_mapping;

__attribute__((constructor)) static void map_counts(void)
{
    const char *path = getenv("COUNTER_FILE");
    int fd = path ? open(path, O_RDWR) : -1;
    void *mapped = fd < 0 ? MAP_FAILED : mmap(NULL, sizeof *counts, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
    if (mapped == MAP_FAILED) {
        fputs("counter: cannot map COUNTER_FILE\n", stderr);
        _exit(1);
    }
    close(fd);
    counts = mapped;
}

/* The definition that this library hides. It is looked up on first use, which may come before the constructor. */
#define NEXT(function) \
    ({ \
        static void *_Atomic next; \
        if (!next) \
            next = dlsym(RTLD_NEXT, #function); \
        (__typeof__(&function))next; \
    })

void *malloc(size_t size)
{
    counts->allocations++;
    return NEXT(malloc)(size);
}

void *calloc(size_t count, size_t size)
{
    counts->allocations++;
    return NEXT(calloc)(count, size);
}

void *realloc(void *block, size_t size)
{
    counts->allocations++;
    return NEXT(realloc)(block, size);
}

int posix_memalign(void **block, size_t alignment, size_t size)
{
    counts->allocations++;
    return NEXT(posix_memalign)(block, alignment, size);
}

void *aligned_alloc(size_t alignment, size_t size)
{
    counts->allocations++;
    return NEXT(aligned_alloc)(alignment, size);
}

/* A statement is busy from its first step until it ends or is reset, so one that returns many rows counts once. */
int sqlite3_step(sqlite3_stmt *statement)
{
    if (!sqlite3_stmt_busy(statement))
        counts->statements++;
    return NEXT(sqlite3_step)(statement);
}
