/*
 * apns-sink: the cheapest possible stand-in for APNs, for benchmarks.
 *
 *   apns-sink PORT CERT KEY [DELAY_MS]
 *
 * Listens on 127.0.0.1:PORT and speaks HTTP/2 over TLS (ALPN "h2").
 *
 *   POST <any path>  200 with an apns-id header, DELAY_MS after the request ends
 *   GET /count       the number of POSTs answered so far, as plain text
 *   anything else    404
 *
 * Like APNs, it echoes the request's apns-id, or makes one up if there is none.
 * It validates nothing, so it measures a client's speed, not its correctness.
 * A POST counts when its response is serialized: one whose stream or connection
 * goes away during the delay does not count.
 *
 * One thread runs one epoll loop. Each turn reads what is ready, queues the
 * responses that are due, and only then writes, so that all the responses a
 * connection has earned share as few TLS records and system calls as possible.
 *
 * Link with -lnghttp2 -lssl -lcrypto.
 */
#define _GNU_SOURCE
#include <arpa/inet.h>
#include <errno.h>
#include <inttypes.h>
#include <netinet/tcp.h>
#include <signal.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/socket.h>
#include <time.h>
#include <unistd.h>

#include <nghttp2/nghttp2.h>
#include <openssl/err.h>
#include <openssl/ssl.h>

enum {
    MAX_STREAMS = 1000,
    RECEIVE_WINDOW = 1 << 24, /* so that flow control never holds a client back */
    BATCH_BYTES = 64 * 1024,  /* most input or output handled in one go */
    UUID_LEN = 36,
    MAX_EVENTS = 64,
    NS_PER_MS = 1000000,
};

/* The little that must be remembered about an open stream. */
struct request {
    struct request *next_free;
    bool is_post, is_get, is_count_path, has_id;
    char id[UUID_LEN];
};

struct conn {
    int fd; /* -1 once closed */
    SSL *ssl;
    nghttp2_session *h2;
    uint32_t events;         /* what epoll is watching for */
    bool read_needs_write;   /* TLS must send something before it can read on */
    unsigned refs;           /* the socket, the flush list, each delayed reply */
    bool dirty;              /* on the flush list */
    struct conn *next_dirty;
    uint8_t *out;            /* serialized frames; out[sent..len) is unsent */
    size_t sent, len, cap;
    struct request *free_requests;
    struct request requests[MAX_STREAMS]; /* a pool: no allocation per request */
};

/* A reply waiting for its delay to pass. All delays are equal, so a FIFO is
 * already sorted by deadline. */
struct delayed {
    struct delayed *next;
    struct conn *conn;
    int32_t stream_id;
    int64_t due_ns;
};

static int epoll_fd;
static SSL_CTX *tls;
static nghttp2_session_callbacks *callbacks;
static nghttp2_option *options;
static int64_t delay_ns;
static uint64_t ids_issued, posts_answered;
static struct conn *flush_list;
static struct delayed *delayed_head, **delayed_tail = &delayed_head;

/* ---- Helpers ---- */

static _Noreturn void die(const char *what)
{
    fprintf(stderr, "apns-sink: %s: %s\n", what, errno ? strerror(errno) : "failed");
    ERR_print_errors_fp(stderr);
    exit(1);
}

static void *must(void *p)
{
    if (!p)
        die("allocation");
    return p;
}

static int64_t now_ns(void)
{
    struct timespec t;
    clock_gettime(CLOCK_MONOTONIC, &t);
    return (int64_t)t.tv_sec * 1000000000 + t.tv_nsec;
}

#define EQUALS(bytes, len, literal) \
    ((len) == sizeof(literal) - 1 && memcmp(bytes, literal, len) == 0)

/* A header whose name is a string literal, which therefore needs no copy. */
#define HEADER(name, value, value_len, flags)                             \
    { (uint8_t *)(name), (uint8_t *)(value), sizeof(name) - 1, value_len, \
      NGHTTP2_NV_FLAG_NO_COPY_NAME | (flags) }

#define STATUS(code) HEADER(":status", code, 3, NGHTTP2_NV_FLAG_NO_COPY_VALUE)

/* ---- Responses ---- */

static void respond(nghttp2_session *h2, int32_t stream_id, const nghttp2_nv *headers, size_t count,
                    const nghttp2_data_provider *body)
{
    int error = nghttp2_submit_response(h2, stream_id, headers, count, body);
    if (error)
        die(nghttp2_strerror(error));
}

/* A UUID whose last group is a counter: unique, and needs no randomness. */
static void make_id(char id[UUID_LEN])
{
    memcpy(id, "00000000-0000-4000-8000-000000000000", UUID_LEN);
    char *digit = id + UUID_LEN;
    for (uint64_t n = ++ids_issued & 0xFFFFFFFFFFFF; n; n >>= 4)
        *--digit = "0123456789ABCDEF"[n & 15];
}

static void answer_post(nghttp2_session *h2, int32_t stream_id, struct request *r)
{
    if (!r->has_id)
        make_id(r->id);
    /* The id never repeats, so keep it out of the HPACK table. */
    nghttp2_nv headers[] = {
        STATUS("200"),
        HEADER("apns-id", r->id, UUID_LEN, NGHTTP2_NV_FLAG_NO_INDEX),
    };
    respond(h2, stream_id, headers, 2, NULL);
}

/* Produces the body of GET /count, in one piece. */
static ssize_t read_count(nghttp2_session *h2, int32_t stream_id, uint8_t *buf, size_t room,
                          uint32_t *flags, nghttp2_data_source *source, void *conn)
{
    (void)h2, (void)stream_id, (void)source, (void)conn;
    int len = snprintf((char *)buf, room, "%" PRIu64 "\n", posts_answered);
    if ((size_t)len >= room)
        return NGHTTP2_ERR_TEMPORAL_CALLBACK_FAILURE;
    *flags |= NGHTTP2_DATA_FLAG_EOF;
    return len;
}

static void answer_count(nghttp2_session *h2, int32_t stream_id)
{
    nghttp2_nv headers[] = { STATUS("200"), HEADER("content-type", "text/plain", 10, 0) };
    nghttp2_data_provider body = { .read_callback = read_count };
    respond(h2, stream_id, headers, 2, &body);
}

static void answer_not_found(nghttp2_session *h2, int32_t stream_id)
{
    nghttp2_nv headers[] = { STATUS("404") };
    respond(h2, stream_id, headers, 1, NULL);
}

static void answer_post_later(struct conn *c, int32_t stream_id)
{
    struct delayed *d = must(malloc(sizeof *d));
    *d = (struct delayed){ .conn = c, .stream_id = stream_id, .due_ns = now_ns() + delay_ns };
    c->refs++;
    *delayed_tail = d;
    delayed_tail = &d->next;
}

/* ---- HTTP/2 callbacks ---- */

/* The request on a stream, or NULL if the stream is not open. */
static struct request *request_on(nghttp2_session *h2, int32_t stream_id)
{
    return nghttp2_session_get_stream_user_data(h2, stream_id);
}

static int on_begin_headers(nghttp2_session *h2, const nghttp2_frame *frame, void *conn)
{
    if (frame->headers.cat != NGHTTP2_HCAT_REQUEST)
        return 0;
    struct conn *c = conn;
    struct request *r = c->free_requests;
    if (!r)
        return NGHTTP2_ERR_TEMPORAL_CALLBACK_FAILURE;
    c->free_requests = r->next_free;
    *r = (struct request){ 0 };
    nghttp2_session_set_stream_user_data(h2, frame->hd.stream_id, r);
    return 0;
}

static void release_request(struct conn *c, struct request *r)
{
    r->next_free = c->free_requests;
    c->free_requests = r;
}

static int on_stream_close(nghttp2_session *h2, int32_t stream_id, uint32_t error, void *conn)
{
    (void)error;
    struct request *r = request_on(h2, stream_id);
    if (r)
        release_request(conn, r);
    return 0;
}

static int on_header(nghttp2_session *h2, const nghttp2_frame *frame, const uint8_t *name,
                     size_t name_len, const uint8_t *value, size_t value_len, uint8_t flags,
                     void *conn)
{
    (void)flags, (void)conn;
    struct request *r = request_on(h2, frame->hd.stream_id);
    if (!r)
        return 0;
    if (EQUALS(name, name_len, ":method")) {
        r->is_post = EQUALS(value, value_len, "POST");
        r->is_get = EQUALS(value, value_len, "GET");
    } else if (EQUALS(name, name_len, ":path")) {
        r->is_count_path = EQUALS(value, value_len, "/count");
    } else if (EQUALS(name, name_len, "apns-id") && value_len == UUID_LEN) {
        memcpy(r->id, value, UUID_LEN);
        r->has_id = true;
    }
    return 0;
}

/* Answers a request once its last frame has arrived. Bodies are discarded. */
static int on_frame_received(nghttp2_session *h2, const nghttp2_frame *frame, void *conn)
{
    if ((frame->hd.type != NGHTTP2_HEADERS && frame->hd.type != NGHTTP2_DATA) ||
        !(frame->hd.flags & NGHTTP2_FLAG_END_STREAM))
        return 0;

    int32_t id = frame->hd.stream_id;
    struct request *r = request_on(h2, id);
    if (!r)
        return 0;
    if (r->is_post && delay_ns)
        answer_post_later(conn, id);
    else if (r->is_post)
        answer_post(h2, id, r);
    else if (r->is_get && r->is_count_path)
        answer_count(h2, id);
    else
        answer_not_found(h2, id);
    return 0;
}

static int on_frame_sent(nghttp2_session *h2, const nghttp2_frame *frame, void *conn)
{
    (void)conn;
    struct request *r = request_on(h2, frame->hd.stream_id);
    if (frame->hd.type == NGHTTP2_HEADERS && r && r->is_post)
        posts_answered++;
    return 0;
}

/* ---- Connections ---- */

static void conn_unref(struct conn *c)
{
    if (--c->refs == 0)
        free(c);
}

static void conn_close(struct conn *c)
{
    nghttp2_session_del(c->h2);
    SSL_free(c->ssl);
    ERR_clear_error(); /* a stale error would be blamed on the next connection */
    free(c->out);
    close(c->fd);
    c->fd = -1;
    conn_unref(c);
}

/* Schedules one flush of this connection at the end of the current turn. */
static void conn_mark_dirty(struct conn *c)
{
    if (c->dirty)
        return;
    c->dirty = true;
    c->refs++;
    c->next_dirty = flush_list;
    flush_list = c;
}

static void conn_open(int fd)
{
    int on = 1;
    if (setsockopt(fd, IPPROTO_TCP, TCP_NODELAY, &on, sizeof on))
        die("TCP_NODELAY");

    struct conn *c = must(calloc(1, sizeof *c));
    c->fd = fd;
    c->refs = 1;
    c->events = EPOLLIN;
    for (int i = 0; i < MAX_STREAMS; i++)
        release_request(c, &c->requests[i]);
    c->ssl = must(SSL_new(tls));
    SSL_set_fd(c->ssl, fd);
    SSL_set_accept_state(c->ssl); /* the first read or write does the handshake */

    nghttp2_settings_entry limit = { NGHTTP2_SETTINGS_MAX_CONCURRENT_STREAMS, MAX_STREAMS };
    struct epoll_event event = { .events = c->events, .data.ptr = c };
    if (nghttp2_session_server_new2(&c->h2, callbacks, c, options) ||
        nghttp2_submit_settings(c->h2, NGHTTP2_FLAG_NONE, &limit, 1) ||
        nghttp2_session_set_local_window_size(c->h2, NGHTTP2_FLAG_NONE, 0, RECEIVE_WINDOW) ||
        epoll_ctl(epoll_fd, EPOLL_CTL_ADD, fd, &event))
        die("connection setup");
}

/* Feeds available input to the HTTP/2 session. Returns false if the connection must close. */
static bool conn_read(struct conn *c)
{
    static uint8_t buf[BATCH_BYTES];
    c->read_needs_write = false;
    /* Stop when TLS has nothing buffered instead of reading until EAGAIN: epoll
     * is level-triggered, so it reports whatever is still in the socket. */
    do {
        int n = SSL_read(c->ssl, buf, sizeof buf);
        if (n <= 0) {
            int error = SSL_get_error(c->ssl, n);
            c->read_needs_write = error == SSL_ERROR_WANT_WRITE;
            return error == SSL_ERROR_WANT_READ || error == SSL_ERROR_WANT_WRITE;
        }
        if (nghttp2_session_mem_recv(c->h2, buf, (size_t)n) < 0)
            return false;
    } while (SSL_has_pending(c->ssl));
    return true;
}

/* Refills the empty output buffer with queued frames. Returns false on an error. */
static bool conn_serialize(struct conn *c)
{
    c->sent = c->len = 0;
    while (c->len < BATCH_BYTES) {
        const uint8_t *frame;
        ssize_t n = nghttp2_session_mem_send(c->h2, &frame);
        if (n <= 0)
            return n == 0;
        if (c->len + (size_t)n > c->cap) {
            c->cap = 2 * (c->len + (size_t)n);
            c->out = must(realloc(c->out, c->cap));
        }
        memcpy(c->out + c->len, frame, (size_t)n);
        c->len += (size_t)n;
    }
    return true;
}

/* Writes all that the socket will take. Returns false if the connection must close. */
static bool conn_flush(struct conn *c)
{
    bool blocked = c->read_needs_write;
    for (;;) {
        if (c->sent == c->len && !conn_serialize(c))
            return false;
        if (c->len == 0)
            break;
        int n = SSL_write(c->ssl, c->out + c->sent, (int)(c->len - c->sent));
        if (n <= 0) {
            int error = SSL_get_error(c->ssl, n);
            if (error != SSL_ERROR_WANT_READ && error != SSL_ERROR_WANT_WRITE)
                return false;
            blocked |= error == SSL_ERROR_WANT_WRITE;
            break;
        }
        c->sent += (size_t)n;
    }

    uint32_t events = EPOLLIN | (blocked ? EPOLLOUT : 0);
    if (events != c->events) {
        struct epoll_event event = { .events = events, .data.ptr = c };
        if (epoll_ctl(epoll_fd, EPOLL_CTL_MOD, c->fd, &event))
            return false;
        c->events = events;
    }
    return c->len > 0 || nghttp2_session_want_read(c->h2) || nghttp2_session_want_write(c->h2);
}

/* ---- Event loop ---- */

/* Milliseconds until the next delayed reply, rounded up; -1 if there is none. */
static int next_timeout_ms(void)
{
    if (!delayed_head)
        return -1;
    int64_t left = delayed_head->due_ns - now_ns();
    return left > 0 ? (int)((left + NS_PER_MS - 1) / NS_PER_MS) : 0;
}

static void answer_due_posts(void)
{
    if (!delayed_head)
        return;
    int64_t now = now_ns();
    while (delayed_head && delayed_head->due_ns <= now) {
        struct delayed *d = delayed_head;
        if (!(delayed_head = d->next))
            delayed_tail = &delayed_head;
        /* The connection may have closed, or the stream been reset, meanwhile. */
        struct request *r = d->conn->fd >= 0 ? request_on(d->conn->h2, d->stream_id) : NULL;
        if (r) {
            answer_post(d->conn->h2, d->stream_id, r);
            conn_mark_dirty(d->conn);
        }
        conn_unref(d->conn);
        free(d);
    }
}

static void flush_dirty_conns(void)
{
    while (flush_list) {
        struct conn *c = flush_list;
        flush_list = c->next_dirty;
        c->dirty = false;
        if (c->fd >= 0 && !conn_flush(c))
            conn_close(c);
        conn_unref(c);
    }
}

static _Noreturn void serve(int listener)
{
    struct epoll_event events[MAX_EVENTS];
    for (;;) {
        int ready = epoll_wait(epoll_fd, events, MAX_EVENTS, next_timeout_ms());
        if (ready < 0 && errno != EINTR)
            die("epoll_wait");
        for (int i = 0; i < ready; i++) {
            struct conn *c = events[i].data.ptr;
            if (!c) { /* the listener */
                int fd = accept4(listener, NULL, NULL, SOCK_NONBLOCK);
                if (fd >= 0)
                    conn_open(fd);
                else if (errno == EMFILE || errno == ENFILE)
                    die("accept");
            } else if (conn_read(c)) {
                conn_mark_dirty(c);
            } else {
                conn_close(c);
            }
        }
        answer_due_posts();
        flush_dirty_conns();
    }
}

/* ---- Setup ---- */

static int select_h2(SSL *ssl, const unsigned char **chosen, unsigned char *chosen_len,
                     const unsigned char *offered, unsigned offered_len, void *arg)
{
    (void)ssl, (void)arg;
    int result = SSL_select_next_proto((unsigned char **)chosen, chosen_len,
                                       (const unsigned char *)"\2h2", 3, offered, offered_len);
    return result == OPENSSL_NPN_NEGOTIATED ? SSL_TLSEXT_ERR_OK : SSL_TLSEXT_ERR_ALERT_FATAL;
}

static void setup_tls(const char *cert, const char *key)
{
    tls = must(SSL_CTX_new(TLS_server_method()));
    SSL_CTX_set_min_proto_version(tls, TLS1_2_VERSION);
    SSL_CTX_set_options(tls, SSL_OP_NO_RENEGOTIATION);
    SSL_CTX_set_alpn_select_cb(tls, select_h2, NULL);
    /* Take many records per read(2) instead of two reads per record. */
    SSL_CTX_set_read_ahead(tls, 1);
    SSL_CTX_set_default_read_buffer_len(tls, BATCH_BYTES);
    errno = 0;
    if (SSL_CTX_use_certificate_chain_file(tls, cert) != 1)
        die(cert);
    if (SSL_CTX_use_PrivateKey_file(tls, key, SSL_FILETYPE_PEM) != 1 ||
        SSL_CTX_check_private_key(tls) != 1)
        die(key);
}

static void setup_http2(void)
{
    if (nghttp2_session_callbacks_new(&callbacks) || nghttp2_option_new(&options))
        die("HTTP/2 setup");
    nghttp2_session_callbacks_set_on_begin_headers_callback(callbacks, on_begin_headers);
    nghttp2_session_callbacks_set_on_stream_close_callback(callbacks, on_stream_close);
    nghttp2_session_callbacks_set_on_header_callback(callbacks, on_header);
    nghttp2_session_callbacks_set_on_frame_recv_callback(callbacks, on_frame_received);
    nghttp2_session_callbacks_set_on_frame_send_callback(callbacks, on_frame_sent);
    /* Skip the work that only a real server needs. */
    nghttp2_option_set_no_http_messaging(options, 1);
    nghttp2_option_set_no_closed_streams(options, 1);
}

static int listen_on_loopback(uint16_t port)
{
    struct sockaddr_in address = {
        .sin_family = AF_INET,
        .sin_port = htons(port),
        .sin_addr.s_addr = htonl(INADDR_LOOPBACK),
    };
    struct epoll_event event = { .events = EPOLLIN, .data.ptr = NULL };
    int on = 1;
    int fd = socket(AF_INET, SOCK_STREAM | SOCK_NONBLOCK, 0);
    if (fd < 0 || setsockopt(fd, SOL_SOCKET, SO_REUSEADDR, &on, sizeof on) ||
        bind(fd, (struct sockaddr *)&address, sizeof address) || listen(fd, SOMAXCONN) ||
        epoll_ctl(epoll_fd, EPOLL_CTL_ADD, fd, &event))
        die("listen");
    return fd;
}

/* A decimal number from 0 to max, or -1. */
static long parse_number(const char *text, long max)
{
    char *end;
    long n = strtol(text, &end, 10);
    return end == text || *end || n < 0 || n > max ? -1 : n;
}

int main(int argc, char **argv)
{
    long port = argc == 4 || argc == 5 ? parse_number(argv[1], 65535) : -1;
    long delay_ms = argc == 5 ? parse_number(argv[4], 3600 * 1000) : 0;
    if (port < 1 || delay_ms < 0) {
        fputs("usage: apns-sink PORT CERT KEY [DELAY_MS]\n", stderr);
        return 2;
    }
    delay_ns = (int64_t)delay_ms * NS_PER_MS;

    signal(SIGPIPE, SIG_IGN);
    setup_tls(argv[2], argv[3]);
    setup_http2();
    if ((epoll_fd = epoll_create1(0)) < 0)
        die("epoll_create1");
    serve(listen_on_loopback((uint16_t)port));
}
