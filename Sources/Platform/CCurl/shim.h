#include <curl/curl.h>

// Swift cannot call variadic functions.

static inline CURLcode shim_set_number(CURL *handle, CURLoption option, long value) {
    return curl_easy_setopt(handle, option, value);
}

static inline CURLcode shim_set_pointer(CURL *handle, CURLoption option, const void *value) {
    return curl_easy_setopt(handle, option, value);
}

static inline CURLcode shim_set_callback(CURL *handle, CURLoption option, curl_write_callback callback) {
    return curl_easy_setopt(handle, option, callback);
}

static inline long shim_status(CURL *handle) {
    long status = 0;
    curl_easy_getinfo(handle, CURLINFO_RESPONSE_CODE, &status);
    return status;
}

// In seconds, whether the header gave those or a date. 0 without one.
static inline long long shim_retry_after(CURL *handle) {
    curl_off_t seconds = 0;
    curl_easy_getinfo(handle, CURLINFO_RETRY_AFTER, &seconds);
    return seconds;
}

// libcurl 7.85 replaced this option and deprecated the old one, which is all that Ubuntu 22.04 has.
static inline CURLcode shim_allow_only_http(CURL *handle) {
#if CURL_AT_LEAST_VERSION(7, 85, 0)
    return curl_easy_setopt(handle, CURLOPT_PROTOCOLS_STR, "http,https");
#else
    return curl_easy_setopt(handle, CURLOPT_PROTOCOLS, (long)(CURLPROTO_HTTP | CURLPROTO_HTTPS));
#endif
}

// Without this, ending a transfer whose name look-up hangs waits for the look-up's thread, and every other transfer
// waits with it. With it, the thread is detached and frees itself when the look-up returns. It came in libcurl 7.87.
static inline CURLcode shim_never_wait_for_look_ups(CURL *handle) {
#if CURL_AT_LEAST_VERSION(7, 87, 0)
    return curl_easy_setopt(handle, CURLOPT_QUICK_EXIT, 1L);
#else
    (void)handle;
    return CURLE_OK;
#endif
}

static inline CURLcode shim_set_tls_callback(CURL *handle, curl_ssl_ctx_callback callback) {
    return curl_easy_setopt(handle, CURLOPT_SSL_CTX_FUNCTION, callback);
}

static inline CURLMcode shim_multi_set_number(CURLM *handle, CURLMoption option, long value) {
    return curl_multi_setopt(handle, option, value);
}

// Swift does not see the macro CURLVERSION_NOW.
static inline const curl_version_info_data *shim_version(void) { return curl_version_info(CURLVERSION_NOW); }
