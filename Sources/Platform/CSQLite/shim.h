#include <sqlite3.h>

// Swift cannot call variadic functions, nor import a macro that casts.

static inline int shim_disable_memory_statistics(void) {
    return sqlite3_config(SQLITE_CONFIG_MEMSTATUS, 0);
}

static inline int shim_bind_text(sqlite3_stmt *statement, int index, const unsigned char *text, int length) {
    return sqlite3_bind_text(statement, index, text ? (const char *)text : "", length, SQLITE_TRANSIENT);
}

static inline int shim_bind_blob(sqlite3_stmt *statement, int index, const unsigned char *bytes, int length) {
    return sqlite3_bind_blob(statement, index, bytes ? (const void *)bytes : "", length, SQLITE_TRANSIENT);
}
