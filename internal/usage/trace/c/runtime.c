/* The tracer's runtime. It stands between the driver and a harness whose calls Instrument has
 * hooked, carries out a plan's edits, and writes a line of JSON for each event.
 *
 * It is compiled without sanitizers, and keeps its state where the leak checker does not look. */
#define _GNU_SOURCE
#include <fcntl.h>
#include <sanitizer/allocator_interface.h>
#include <sanitizer/asan_interface.h>
#include <sanitizer/lsan_interface.h>
#include <stdarg.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

typedef uint64_t word;

/* These mirror plan.go and instrument.go. */
#define PLAN_MARK 0x6e616c7068637274
enum { ENDED_STATUS = 70, LEAK_STATUS = 76, USAGE_STATUS = 78 };
enum { SET_ARGUMENT = 1, SET_FIELD, FILL_NULL, STEP_BEFORE, KEEP_BLOCK, FILL_FIELD };
enum { OPAQUE, NUMBER, REAL, POINTER, RESULT_ROOM };
struct edit { word action, call, argument, offset, value; };
struct plan { word mark, name, leaks, count; struct edit edits[]; };

enum {
    MAX_ARGUMENTS = 24,
    MAX_DEPTH = 128,
    MAX_FIELDS = 96,       /* words of a struct that are searched for pointers */
    MAX_TRACE = 1 << 20,   /* past this, only calls that are still running are kept */
    MAX_LEFT = 2000,       /* blocks that are listed at the end */
    BLOCK_SLOTS = 1 << 18, /* of which half are used */
};

struct function { const char *symbol; void (*address)(); };
extern const struct function harrow_functions[];
int harrow_harness(const uint8_t *data, size_t size);

struct block { word base, size; int id, made, freed, crossed; };

/* A call into the library, or from it, that has not ended. */
struct crossing {
    int number, is_callback, is_indirect, count;
    word frame;
    const char *symbol;
    off_t start;
    word values[MAX_ARGUMENTS];
    char kinds[MAX_ARGUMENTS];
};

static struct {
    const struct plan *plan;
    const uint8_t *input;
    size_t input_size, used;
    int file, crossings, depth, collecting, blocks_made, abridged;
    off_t written;
    struct crossing open[MAX_DEPTH];
    char line[256 << 10];
    struct block blocks[BLOCK_SLOTS];
} *state;

static __thread int tracing;

#define CALLER_FRAME ((word)__builtin_frame_address(1))

/* The driver takes _exit for a fault of the library's. */
static void leave(int status) { syscall(SYS_exit_group, status); }

static void put(const char *format, ...) {
    size_t room = sizeof state->line - state->used;
    va_list arguments;
    va_start(arguments, format);
    size_t size = (size_t)vsnprintf(state->line + state->used, room, format, arguments);
    va_end(arguments);
    state->used += size < room ? size : 0;
}

static void end_line(void) {
    put("}\n");
    if (pwrite(state->file, state->line, state->used, state->written) > 0) state->written += (off_t)state->used;
    state->used = 0;
}

static struct crossing *top(void) { return state->depth ? &state->open[state->depth - 1] : NULL; }

static int running(void) { return top() ? top()->number : 0; }

static struct block *slot(word base) {
    size_t i = (base >> 4) * 0x9e3779b97f4a7c15 >> 46;
    while (state->blocks[i].base && state->blocks[i].base != base) i = (i + 1) % BLOCK_SLOTS;
    return &state->blocks[i];
}

static void on_malloc(const volatile void *base, size_t size) {
    if (tracing && state->blocks_made < BLOCK_SLOTS / 2)
        *slot((word)base) = (struct block){(word)base, size, ++state->blocks_made, running(), -1, 0};
}

static void on_free(const volatile void *base) {
    struct block *block = tracing ? slot((word)base) : NULL;
    if (!block || !block->base || block->freed >= 0) return;
    block->freed = running();
    if (!block->crossed || state->abridged) return;
    put("{\"event\":\"free\",\"number\":%d,\"address\":%lu", block->freed, block->base);
    end_line();
}

/* Where an address lies. AddressSanitizer dies if asked about one that is not mapped, and names
 * a neighbour for one that is in no block. */
struct place { const char *region; word base, size; int dead; };

static struct place locate(word address, word slack) {
    unsigned char resident;
    char name[2];
    void *base = NULL;
    size_t size = 0;
    if (address < 4096 || mincore((void *)(address & -(word)getpagesize()), 1, &resident)) return (struct place){"unmapped"};
    const char *region = __asan_locate_address((void *)address, name, sizeof name, &base, &size);
    if (!base || !size || address + slack < (word)base || address > (word)base + size + slack) return (struct place){NULL};
    return (struct place){region, (word)base, size, __asan_address_is_poisoned(base)};
}

static void put_block(struct place place) {
    struct block *block = slot(place.base);
    put("\"block\":{\"region\":\"%s\",\"base\":%lu,\"size\":%lu,\"dead\":%s", place.region, place.base, place.size, place.dead ? "true" : "false");
    if (block->base) put(",\"id\":%d,\"made\":%d,\"freed\":%d", block->id, block->made, block->freed > 0 ? block->freed : 0);
    block->crossed = 1;
    put("}");
}

/* Nothing has stored to it: it is zero, or as the compiler or the allocator filled it. */
static int is_blank(const volatile uint8_t *bytes, word size) {
    for (word i = 1; i < size; i++)
        if (bytes[i] != bytes[0]) return 0;
    return bytes[0] == 0 || bytes[0] == 0xaa || bytes[0] == 0xbe;
}

static int is_input(const volatile uint8_t *bytes, word size) {
    uint8_t start[32];
    size_t count = 0;
    for (; count < size && count < sizeof start; count++) start[count] = bytes[count];
    if (count == size && count > 1 && !start[count - 1]) count--; /* a terminator */
    return memmem(state->input, state->input_size, start, count) != NULL;
}

static void put_fields(const volatile word *words, word count) {
    const char *comma = "";
    put(",\"fields\":[");
    for (word i = 0; i < count && i < MAX_FIELDS; i++) {
        struct place place = words[i] >> 48 ? (struct place){NULL} : locate(words[i], 0);
        if (!place.base) continue;
        put("%s{\"offset\":%lu,\"address\":%lu,", comma, 8 * i, words[i]);
        put("\"previous\":%lu,\"next\":%lu,", i ? words[i - 1] : 0, i + 1 < count ? words[i + 1] : 0);
        put_block(place);
        put("}");
        comma = ",";
    }
    put("]");
}

static void put_contents(word address, word room, int callers) {
    const volatile uint8_t *bytes = (const uint8_t *)address;
    word first = 0, length = 0;
    for (word i = 0; i < room && i < 8; i++) first |= (word)bytes[i] << 8 * i;
    while (length < room && bytes[length]) length++;
    int blank = is_blank(bytes, room);
    put(",\"first\":%lu,\"terminated\":%s,\"blank\":%s", first, length < room ? "true" : "false", blank ? "true" : "false");
    if (!callers || blank) return;
    if (is_input(bytes, room)) put(",\"input\":true");
    else if (address % 8 == 0) put_fields((const word *)address, room / 8);
}

static void put_value(int kind, word value) {
    put("{\"kind\":%d,\"bits\":%lu", kind, value);
    struct place place = kind >= POINTER && value ? locate(value, 0) : (struct place){NULL};
    if (place.base) {
        put(",");
        put_block(place);
        if (!place.dead && value < place.base + place.size) put_contents(value, place.base + place.size - value, !slot(place.base)->made);
    } else if (place.region) {
        put(",\"unmapped\":true");
    }
    put("}");
}

static void put_arguments(const struct crossing *c) {
    put(",\"arguments\":[");
    for (int i = 0; i < c->count; i++) {
        put(i ? "," : "");
        put_value(c->kinds[i], c->values[i]);
    }
    put("]");
}

static void open_crossing(const char *symbol, word frame, int is_callback) {
    if (state->depth == MAX_DEPTH) return;
    if (!state->abridged && state->written > MAX_TRACE) {
        state->abridged = 1;
        put("{\"event\":\"abridged\"");
        end_line();
    }
    state->open[state->depth++] = (struct crossing){++state->crossings, is_callback, 0, 0, frame, symbol, state->written};
    state->collecting = 1;
}

static void forget_top(void) {
    state->written = state->open[--state->depth].start;
    if (ftruncate(state->file, state->written)) leave(USAGE_STATUS);
}

/* One of the call's arguments points to a struct that points into the result's block. */
static int is_held(word result) {
    struct place held = locate(result, 0);
    for (int i = 0; held.base && i < top()->count; i++) {
        word address = top()->values[i];
        struct place holder = top()->kinds[i] == POINTER && address % 8 == 0 ? locate(address, 0) : (struct place){NULL};
        if (!holder.base || holder.dead || holder.base == held.base) continue;
        for (word at = address; at + 8 <= holder.base + holder.size && at < address + 4096; at += 8)
            if (*(volatile word *)at - held.base < held.size) return 1;
    }
    return 0;
}

static void close_top(const char *event, int kind, word result) {
    if (state->abridged && top()->start > MAX_TRACE) {
        forget_top();
        return;
    }
    put("{\"event\":\"%s\",\"number\":%d,\"result\":", event, running());
    put_value(kind, result);
    put_arguments(top());
    if (kind == POINTER && is_held(result)) put(",\"held\":true");
    end_line();
    state->depth--;
}

/* The harness runs in this frame, so whatever was deeper has been left by a jump or an exception. */
static void unwind_to(word frame) {
    while (top() && (top()->frame < frame || (top()->frame == frame && !top()->is_callback))) close_top("unwound", OPAQUE, 0);
}

void harrow_resume(void) {
    if (tracing) unwind_to(CALLER_FRAME);
}

/* A call through a pointer has no symbol, but a target. */
void harrow_call(const char *symbol, word target) {
    if (!tracing) return;
    word frame = CALLER_FRAME;
    unwind_to(frame);
    if ((top() && !top()->is_callback) || target == (word)free) return; /* the library runs a template that the harness shares */
    for (const struct function *f = harrow_functions; !symbol && f->symbol; f++)
        if ((word)f->address == target) symbol = f->symbol;
    open_crossing(symbol ? symbol : "", frame, 0);
    if (state->collecting) top()->is_indirect = target != 0;
}

void harrow_enter(const char *symbol) {
    if (!tracing || !top() || top()->is_callback) return;
    if (top()->is_indirect && top()->frame == (word)__builtin_frame_address(2)) {
        forget_top(); /* the pointer led to the harness's own function */
        return;
    }
    open_crossing(symbol, CALLER_FRAME, 1);
}

static word edited(const struct edit *e, word value) {
    static _Alignas(16) char spare[64 << 10];
    switch (e->action) {
    case SET_ARGUMENT: return e->value;
    case FILL_NULL: return (word)spare;
    case SET_FIELD: *(word *)(value + e->offset) = e->value; break;
    case FILL_FIELD: *(word *)(value + e->offset) = (word)spare; break;
    case STEP_BEFORE:
        state->collecting = 0;
        if (harrow_functions[e->offset].address)
            ((void (*)(word, word, word, word, word, word))harrow_functions[e->offset].address)(value, e->value, e->value, e->value, e->value, e->value);
        state->collecting = 1;
    }
    return value;
}

word harrow_argument(word kind, word value) {
    if (!tracing || !state->collecting || top()->count == MAX_ARGUMENTS) return value;
    struct crossing *c = top();
    for (word i = 0; i < state->plan->count; i++) {
        const struct edit *e = &state->plan->edits[i];
        if (e->call == (word)c->number && e->argument == (word)c->count) value = edited(e, value);
    }
    c->kinds[c->count] = (char)kind;
    return c->values[c->count++] = value;
}

void harrow_begin(void) {
    if (!tracing || !state->collecting) return;
    state->collecting = 0;
    put("{\"event\":\"%s\",\"number\":%d,\"symbol\":\"%s\"", top()->is_callback ? "callback" : "call", running(), top()->symbol);
    put_arguments(top());
    end_line();
}

static void finish(word frame, int is_callback, word kind, word result) {
    while (top() && top()->frame < frame) close_top("unwound", OPAQUE, 0);
    if (top() && top()->frame == frame && top()->is_callback == is_callback) close_top("return", (int)kind, result);
}

void harrow_return(word kind, word result) {
    if (tracing) finish(CALLER_FRAME, 0, kind, result);
}

void harrow_leave(word kind, word result) {
    if (tracing) finish(CALLER_FRAME, 1, kind, result);
}

void __asan_on_error(void) {
    if (!tracing) return;
    state->used = 0;
    word address = (word)__asan_get_report_address();
    void *allocator;
    /* Looking on a stack would wait for a lock that the report holds. */
    struct place place = __asan_get_alloc_stack((void *)address, &allocator, 1, NULL) ? locate(address, 4096) : (struct place){NULL};
    put("{\"event\":\"fault\",\"result\":{\"kind\":%d,\"bits\":%lu%s", POINTER, address, place.base ? "," : "");
    if (place.base) put_block(place);
    put("}");
    end_line();
}

const char *__lsan_default_options(void) { return "report_objects=1"; }

/* Lists the blocks that the input leaves behind, and reports whether there are any. */
static __attribute__((noinline)) int put_left(void) {
    int count = 0;
    for (const struct block *b = state->blocks; b < state->blocks + BLOCK_SLOTS; b++) {
        if (!b->base || b->freed >= 0) continue;
        for (word i = 0; i < state->plan->count; i++)
            if (state->plan->edits[i].action == KEEP_BLOCK && state->plan->edits[i].value == (word)b->id) __lsan_ignore_object((void *)b->base);
        if (count++ >= MAX_LEFT && !b->crossed) continue;
        put("{\"event\":\"left\",\"result\":{");
        put_block((struct place){"heap", b->base, b->size});
        put("}");
        end_line();
    }
    return count;
}

static __attribute__((noinline)) void run(void) {
    uint8_t *copy = malloc(state->input_size);
    memcpy(copy, state->input, state->input_size);
    harrow_harness(copy, state->input_size);
    unwind_to(UINT64_MAX);
    free(copy);
}

/* Stale pointers on the dead part of the stack would hide leaks. */
static __attribute__((noinline)) void wipe_stack(void) {
    char stack[256 << 10];
    explicit_bzero(stack, sizeof stack);
}

/* Runs a plan and ends the process, so that no plan meets what another left behind. Anything
 * else is one of the inputs that come before it. */
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    const struct plan *plan = (const struct plan *)data;
    if (size < sizeof *plan || plan->mark != PLAN_MARK) return harrow_harness(data, size);
    char path[4096];
    snprintf(path, sizeof path, "%s/%lu", getenv("HARROW_TRACES"), plan->name);
    state = mmap(NULL, sizeof *state, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (state == MAP_FAILED || (state->file = open(path, O_WRONLY | O_CREAT | O_TRUNC, 0600)) < 0) leave(USAGE_STATUS);
    state->plan = plan;
    state->input = (const uint8_t *)(plan->edits + plan->count);
    state->input_size = size - (size_t)(state->input - data);
    __sanitizer_install_malloc_and_free_hooks(on_malloc, on_free);

    clock_t began = clock();
    tracing = 1;
    run();
    tracing = 0;
    put("{\"event\":\"end\",\"number\":%ld", (long)((clock() - began) * 1000000 / CLOCKS_PER_SEC));
    end_line();
    if (!plan->leaks || !put_left()) leave(ENDED_STATUS);
    wipe_stack();
    leave(__lsan_do_recoverable_leak_check() ? LEAK_STATUS : ENDED_STATUS);
}
