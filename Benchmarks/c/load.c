/*
 * load: POSTs numbered requests over cleartext HTTP/2 to 127.0.0.1.
 *
 *   load PORT COUNT MODULUS PATH BODY [NAME VALUE]...
 *
 * Unlike h2load it varies the body. Request i has the number i * STRIDE % MODULUS, which visits
 * 0 ..< MODULUS in a scattered order. In PATH, BODY and header values, {n} becomes that number,
 * {token} a 64-digit device token made from it, and {unique} a 32-digit key that no other request has.
 * It exits with 0 only if every answer is 2xx. Link with -lnghttp2.
 */
#include <arpa/inet.h>
#include <errno.h>
#include <inttypes.h>
#include <netinet/tcp.h>
#include <poll.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include <nghttp2/nghttp2.h>

enum {
    CONNECTIONS = 4,
    STREAMS = 250, /* Each connection keeps this many requests open. */
    RECEIVE_WINDOW = 1 << 24,
    MAX_TEXT = 1024,    /* The longest path, body or header value. */
    MAX_EXPANSION = 80, /* No placeholder becomes longer than this. */
    PSEUDO_HEADERS = 4,
    MAX_HEADERS = 16,
    BATCH_BYTES = 1 << 16, /* The most input or output that is handled in one go. */
    SILENCE_MS = 30000,
};

/* It is prime, so its multiples visit every number below a smaller modulus. */
static const uint64_t STRIDE = 2654435761u;

struct body {
    size_t len, sent;
    char text[MAX_TEXT];
};

struct conn {
    nghttp2_session *h2;
    int fd;
    int open_streams;
    size_t sent, len; /* out[sent..len) is serialized and not yet sent. */
    uint8_t out[2 * BATCH_BYTES];
};

static const char *path_template, *body_template;
static char **header_templates; /* Names and values in turn, ending with NULL. */
static uint64_t count, modulus;
static uint64_t started, finished, succeeded;

static _Noreturn void die(const char *what)
{
    fprintf(stderr, "load: %s\n", what);
    exit(1);
}

/* ---- Requests ---- */

/* Writes 16 hex digits for each word, scrambled from the seed with SplitMix64's mixer. Returns their end. */
static char *put_hex(char *out, uint64_t seed, int words)
{
    while (words--) {
        seed = seed * 6364136223846793005u + 1442695040888963407u;
        uint64_t x = seed;
        x = (x ^ x >> 30) * 0xbf58476d1ce4e5b9u;
        x = (x ^ x >> 27) * 0x94d049bb133111ebu;
        for (int i = 0; i < 16; i++, x >>= 4)
            *out++ = "0123456789abcdef"[x & 15];
    }
    return out;
}

/* Copies a template with its placeholders filled in for the number n. Returns the copy's length. */
static size_t expand(char *out, const char *in, uint64_t n)
{
    char *start = out;
    while (*in) {
        if (out - start > MAX_TEXT - MAX_EXPANSION)
            die("a template is too long");
        if (*in != '{') {
            *out++ = *in++;
        } else if (!strncmp(in, "{n}", 3)) {
            out += sprintf(out, "%" PRIu64, n);
            in += 3;
        } else if (!strncmp(in, "{token}", 7)) {
            out = put_hex(out, n, 4);
            in += 7;
        } else if (!strncmp(in, "{unique}", 8)) {
            out = put_hex(out, (uint64_t)getpid() << 32 | started, 2);
            in += 8;
        } else {
            *out++ = *in++;
        }
    }
    return (size_t)(out - start);
}

static ssize_t read_body(nghttp2_session *h2, int32_t stream_id, uint8_t *buf, size_t room, uint32_t *flags,
                         nghttp2_data_source *source, void *conn)
{
    (void)h2, (void)stream_id, (void)conn;
    struct body *body = source->ptr;
    size_t left = body->len - body->sent;
    size_t n = left < room ? left : room;
    memcpy(buf, body->text + body->sent, n);
    body->sent += n;
    if (body->sent == body->len)
        *flags |= NGHTTP2_DATA_FLAG_EOF;
    return (ssize_t)n;
}

static nghttp2_nv header(const char *name, const char *value, size_t len)
{
    return (nghttp2_nv){ (uint8_t *)name, (uint8_t *)value, strlen(name), len, NGHTTP2_NV_FLAG_NONE };
}

/* Queues the next request. nghttp2 copies the headers, and on_stream_close frees the body. */
static void submit(struct conn *c)
{
    uint64_t n = started++ * STRIDE % modulus;
    struct body *body = malloc(sizeof *body);
    if (!body)
        die("out of memory");
    body->sent = 0;
    body->len = expand(body->text, body_template, n);

    char path[MAX_TEXT], values[MAX_HEADERS][MAX_TEXT];
    nghttp2_nv headers[MAX_HEADERS] = {
        header(":method", "POST", 4),
        header(":scheme", "http", 4),
        header(":authority", "localhost", 9),
        header(":path", path, expand(path, path_template, n)),
    };
    size_t used = PSEUDO_HEADERS;
    for (char **pair = header_templates; *pair; pair += 2, used++)
        headers[used] = header(pair[0], values[used], expand(values[used], pair[1], n));

    nghttp2_data_provider provider = { .source.ptr = body, .read_callback = read_body };
    if (nghttp2_submit_request(c->h2, NULL, headers, used, &provider, body) < 0)
        die("the server takes no more requests on this connection");
    c->open_streams++;
}

/* ---- Answers ---- */

static int on_header(nghttp2_session *h2, const nghttp2_frame *frame, const uint8_t *name, size_t name_len,
                     const uint8_t *value, size_t value_len, uint8_t flags, void *conn)
{
    (void)h2, (void)frame, (void)value_len, (void)flags, (void)conn;
    if (name_len == 7 && !memcmp(name, ":status", 7) && value[0] == '2')
        succeeded++;
    return 0;
}

static int on_stream_close(nghttp2_session *h2, int32_t stream_id, uint32_t error, void *conn)
{
    (void)error; /* A stream that was reset has no status, so it shows as a failure at the end. */
    free(nghttp2_session_get_stream_user_data(h2, stream_id));
    ((struct conn *)conn)->open_streams--;
    finished++;
    return 0;
}

/* ---- Connections ---- */

static void conn_open(struct conn *c, uint16_t port)
{
    struct sockaddr_in address = {
        .sin_family = AF_INET,
        .sin_port = htons(port),
        .sin_addr.s_addr = htonl(INADDR_LOOPBACK),
    };
    int on = 1;
    c->fd = socket(AF_INET, SOCK_STREAM, 0);
    if (c->fd < 0 || connect(c->fd, (struct sockaddr *)&address, sizeof address) ||
        setsockopt(c->fd, IPPROTO_TCP, TCP_NODELAY, &on, sizeof on))
        die("cannot connect");

    nghttp2_session_callbacks *callbacks;
    if (nghttp2_session_callbacks_new(&callbacks))
        die("out of memory");
    nghttp2_session_callbacks_set_on_header_callback(callbacks, on_header);
    nghttp2_session_callbacks_set_on_stream_close_callback(callbacks, on_stream_close);
    if (nghttp2_session_client_new(&c->h2, callbacks, c) ||
        nghttp2_submit_settings(c->h2, NGHTTP2_FLAG_NONE, NULL, 0) ||
        nghttp2_session_set_local_window_size(c->h2, NGHTTP2_FLAG_NONE, 0, RECEIVE_WINDOW))
        die("cannot set up HTTP/2");
    nghttp2_session_callbacks_del(callbacks); /* The session has its own copy. */
}

/* Refills the empty output buffer with queued frames. */
static void conn_serialize(struct conn *c)
{
    c->sent = c->len = 0;
    while (c->len < BATCH_BYTES) {
        const uint8_t *frame;
        ssize_t n = nghttp2_session_mem_send(c->h2, &frame);
        if (n < 0)
            die(nghttp2_strerror((int)n));
        if (n == 0)
            return;
        memcpy(c->out + c->len, frame, (size_t)n);
        c->len += (size_t)n;
    }
}

/* Writes all that the socket will take. Returns the events to wait for. */
static short conn_flush(struct conn *c)
{
    for (;;) {
        if (c->sent == c->len)
            conn_serialize(c);
        if (c->len == 0)
            return POLLIN;
        ssize_t n = send(c->fd, c->out + c->sent, c->len - c->sent, MSG_DONTWAIT | MSG_NOSIGNAL);
        if (n < 0 && errno != EAGAIN)
            die(strerror(errno));
        if (n <= 0)
            return POLLIN | POLLOUT;
        c->sent += (size_t)n;
    }
}

static void conn_read(struct conn *c)
{
    static uint8_t buf[BATCH_BYTES];
    ssize_t n = read(c->fd, buf, sizeof buf);
    if (n <= 0 || nghttp2_session_mem_recv(c->h2, buf, (size_t)n) < 0)
        die("the server closed a connection");
}

int main(int argc, char **argv)
{
    int header_words = argc - 6;
    if (header_words < 0 || header_words % 2)
        die("usage: load PORT COUNT MODULUS PATH BODY [NAME VALUE]...");
    if (header_words / 2 > MAX_HEADERS - PSEUDO_HEADERS)
        die("there are too many headers");
    uint16_t port = (uint16_t)atoi(argv[1]);
    count = strtoull(argv[2], NULL, 10);
    modulus = strtoull(argv[3], NULL, 10);
    path_template = argv[4];
    body_template = argv[5];
    header_templates = argv + 6;
    if (!port || !count || !modulus)
        die("PORT, COUNT and MODULUS must be positive numbers");

    static struct conn conns[CONNECTIONS];
    for (int i = 0; i < CONNECTIONS; i++)
        conn_open(&conns[i], port);

    while (finished < count) {
        struct pollfd fds[CONNECTIONS];
        for (int i = 0; i < CONNECTIONS; i++) {
            while (conns[i].open_streams < STREAMS && started < count)
                submit(&conns[i]);
            fds[i] = (struct pollfd){ .fd = conns[i].fd, .events = conn_flush(&conns[i]) };
        }
        if (poll(fds, CONNECTIONS, SILENCE_MS) <= 0)
            die("the server went silent");
        for (int i = 0; i < CONNECTIONS; i++) {
            if (fds[i].revents & ~POLLOUT)
                conn_read(&conns[i]);
        }
    }
    if (succeeded != count)
        fprintf(stderr, "load: %" PRIu64 " of %" PRIu64 " answers were not 2xx\n", count - succeeded, count);
    return succeeded != count;
}
