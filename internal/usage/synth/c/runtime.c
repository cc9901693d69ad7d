/* The helpers of generated harnesses. Each gets the paragraphs whose names it mentions, so
 * a paragraph defines one name and uses only those above it. It is also valid C++. */

typedef struct {
    void *data, *end;
    size_t size;
} byte_span;

static byte_span span_of(const void *data, size_t size) {
    byte_span bytes = {(char *)data, (char *)data + size, size};
    return bytes;
}

static byte_span payload;

/* What follows the marker, or else the whole payload. */
static byte_span second_payload;

static void divide_payload(void) {
    char *marker = (char *)memmem(payload.data, payload.size, "\n--8<--\n", 8);
    second_payload = payload;
    if (!marker) return;
    second_payload = span_of(marker + 8, (char *)payload.end - marker - 8);
    payload = span_of(payload.data, marker - (char *)payload.data);
}

/* All that an input makes is released when it ends, newest first: the library's objects, and
 * then the memory and files that those may point to. */
static struct owned {
    void *thing;
    void (*release)(void *);
    struct owned *older;
} *owned_objects, *owned_memory;

static void *own_in(struct owned **list, void *thing, void (*release)(void *)) {
    if (!thing) return NULL;
    struct owned *entry = (struct owned *)malloc(sizeof *entry);
    entry->thing = thing;
    entry->release = release;
    entry->older = *list;
    *list = entry;
    return thing;
}

/* The library has taken it over. */
static void hand_over(struct owned *list, void *thing) {
    while (list && list->thing != thing) list = list->older;
    if (list) list->thing = NULL;
}

static void release_all(struct owned **list) {
    while (*list) {
        struct owned entry = **list;
        free(*list);
        *list = entry.older;
        if (entry.thing) entry.release(entry.thing);
    }
}

static void *zeroed(size_t size) { return own_in(&owned_memory, calloc(1, size), free); }

#define NEW_OUT(pointer) ((pointer)zeroed(sizeof *(pointer)0))

/* A block of exactly this size, so that reading past it is caught. */
static byte_span exact_copy(byte_span bytes) {
    return span_of(memcpy(zeroed(bytes.size), bytes.data, bytes.size), bytes.size);
}

static char *as_text(byte_span bytes) { return (char *)memcpy(zeroed(bytes.size + 1), bytes.data, bytes.size); }

/* For a function that takes the size of its buffer for granted. */
static void *as_block(byte_span bytes) { return memcpy(zeroed(4096), bytes.data, bytes.size < 1024 ? bytes.size : 1024); }

static void close_file(void *file) { fclose((FILE *)file); }

static FILE *as_file(byte_span bytes) {
    return (FILE *)own_in(&owned_memory, fmemopen(as_text(bytes), bytes.size, "rb"), close_file);
}

static FILE *output_file(void) { return (FILE *)own_in(&owned_memory, fopen("/dev/null", "wb"), close_file); }

static void close_descriptor(void *descriptor) { close(*(int *)descriptor); }

static int as_descriptor(byte_span bytes) {
    int *descriptor = (int *)own_in(&owned_memory, zeroed(sizeof(int)), close_descriptor);
    *descriptor = memfd_create("input", 0);
    if (pwrite(*descriptor, bytes.data, bytes.size, 0) < 0) abort();
    return *descriptor;
}

static char *as_path(byte_span bytes) {
    char *path = (char *)zeroed(32);
    snprintf(path, 32, "/proc/self/fd/%d", as_descriptor(bytes));
    return path;
}

/* Takes the next of at most 32 pieces, or with 0 everything. */
static byte_span next_piece(byte_span *rest, size_t size) {
    if (size && size < payload.size / 32) size = payload.size / 32;
    if (!size || size > rest->size) size = rest->size;
    byte_span piece = span_of(rest->data, size);
    *rest = span_of(piece.end, rest->size - size);
    return exact_copy(piece);
}

/* 0 is the second payload, 1 to 127 a word of the first, and the rest a slice of it. */
static byte_span any_bytes(const uint8_t *choice) {
    const uint8_t *at = (const uint8_t *)payload.data, *end = at + payload.size, *start = at;
    if (choice[0] == 0) return second_payload;
    if (choice[0] >= 128) {
        start += (choice[0] - 128) % (payload.size + 1);
        return span_of(start, choice[1] < end - start ? choice[1] : end - start);
    }
    for (int words = choice[0]; words > 0; words--) {
        while (at < end && !isalnum(*at)) at++;
        for (start = at; at < end && (isalnum(*at) || *at == '_');) at++;
    }
    return span_of(start, at - start);
}

static char *any_text(const uint8_t *choice) { return as_text(any_bytes(choice)); }

static byte_span any_room(uint8_t choice) {
    size_t size = choice ? choice : 4096;
    return span_of(zeroed(size), size);
}

/* What a call wrote becomes the second payload, for a later call to read back. Its end is taken
 * to be the last byte that is not zero. The choice can damage one byte. */
static void pass_on(byte_span room, const uint8_t *choice) {
    uint8_t *written = (uint8_t *)room.data;
    while (room.size && !written[room.size - 1]) room.size--;
    if (!room.size) return;
    second_payload = exact_copy(room);
    ((uint8_t *)second_payload.data)[choice[0] % room.size] ^= choice[1];
}

/* The first byte is the number. The second can shift it, take one off and negate it. */
static int64_t any_number(const uint8_t *choice) {
    uint64_t number = ((uint64_t)choice[0] << (choice[1] & 63)) - (choice[1] >> 6 & 1);
    return (int64_t)(choice[1] & 128 ? -number : number);
}

static double any_real(const uint8_t *choice) { return choice[1] ? (double)any_number(choice) : choice[0] / 100.0; }

#define COUNT_OF(list) (sizeof(list) / sizeof *(list))

#define ONE_OF(list, choice) (list)[(choice) % COUNT_OF(list)]

static uint64_t any_flags(const uint64_t *flags, size_t count, const uint8_t *bits) {
    uint64_t chosen = 0;
    for (size_t i = 0; i < count; i++)
        if (bits[i / 8] >> i % 8 & 1) chosen |= flags[i];
    return chosen;
}

#define SOME_OF(flags, bits) any_flags(flags, COUNT_OF(flags), bits)

/* Keeps the compiler from dropping a call or a read. */
static volatile int noted;

#define NOTE(result) (noted = (result) != 0)

static void touch_bytes(const void *data, size_t size) {
    if (data && size) noted = ((const char *)data)[0] + ((const char *)data)[size - 1];
}

static void touch_text(const char *text) {
    if (text) noted = (int)strlen(text);
}

static byte_span unread_input;

static size_t read_input(void *buffer, size_t size) {
    if (size > unread_input.size) size = unread_input.size;
    if (size) memcpy(buffer, unread_input.data, size);
    unread_input = span_of((char *)unread_input.data + size, unread_input.size - size);
    return size;
}
