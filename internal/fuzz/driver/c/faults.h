/* Part of driver.c: what counts as a fault, and how it is reported. */

WEAK void __sanitizer_print_stack_trace(void);
WEAK size_t __sanitizer_get_current_allocated_bytes(void);
WEAK void __ubsan_get_current_report_data(const char **kind, const char **message, const char **file,
                                          unsigned *line, unsigned *column, char **address);

enum { NOTICED_STATUS = 75, LEAK_STATUS = 76, FAULT_STATUS = 77, USAGE_STATUS = 78 };

static int fuzzing;
static int running; /* inside the harness */
static pid_t runner; /* the process that runs it */
static int undefined_is_fatal;
static int lenient, noticed; /* UBSan's checks of pointers end nothing, and one has fired */
static int tolerant;         /* nor does any other of its checks */
static int samples_left;
static long live_blocks;
static size_t heap_limit, heap_churn;
static int heap_was_large; /* when it was last asked for its size */
static const char *known_places;

static long setting(const char *name) {
    const char *value = getenv(name);
    return value ? atol(value) : 0;
}

static __attribute__((noreturn)) void leave(int status) {
    for (;;) syscall(SYS_exit_group, status);
}

static void give_up(const char *what) {
    perror(what);
    leave(USAGE_STATUS);
}

/* Reports a fault that no sanitizer has a word for, in their format. */
static void report(const char *fault) {
    char line[200];
    int size = snprintf(line, sizeof line, "==%d==ERROR: harrow: %s\n", (int)getpid(), fault);
    if (write(STDERR_FILENO, line, (size_t)size) > 0 && __sanitizer_print_stack_trace) __sanitizer_print_stack_trace();
}

static void die(const char *fault) {
    running = 0;
    if (fuzzing) abort();
    report(fault);
    leave(FAULT_STATUS);
}

/* Where a timer strikes is chance, so a lone run shows the stack at several moments. */
static void on_timer(int signal) {
    if (!running) return;
    if (signal == SIGALRM) die("timeout after staying blocked");
    if (--samples_left > 0) report("timeout after using up its CPU time");
    else die("timeout after using up its CPU time");
}

/* A child that the target has forked may end as it likes. */
static void on_exit_call(void) {
    if (running && getpid() == runner) die("exit called while running an input");
}

/* These two pass by what atexit registered, so they are replaced. */
void _exit(int status) {
    on_exit_call();
    leave(status);
}

void _Exit(int status) { _exit(status); }

static void on_malloc(const volatile void *block, size_t size) {
    (void)block;
    live_blocks++;
    heap_churn += size;
    if (!running || !heap_limit || heap_churn < heap_limit / 16) return; /* asking is slow */
    heap_churn = 0;
    size_t in_use = __sanitizer_get_current_allocated_bytes();
    heap_was_large = in_use > heap_limit / 4;
    if (in_use > heap_limit) die("out-of-memory with the heap past its limit");
}

/* Between inputs: what earlier ones have leaked would soon put an innocent one past the limit. */
static int is_bloated(void) {
    if (heap_was_large) heap_was_large = __sanitizer_get_current_allocated_bytes() > heap_limit / 4;
    return heap_was_large;
}

static void on_free(const volatile void *block) {
    (void)block;
    live_blocks--;
}

/* The places are lines of the form "/FILE:LINE", and match the end of a path. */
static int is_known(const char *file, unsigned line) {
    char place[4200];
    size_t size = (size_t)snprintf(place, sizeof place, "/%s:%u", file, line);
    for (const char *known = known_places; known && *known && size < sizeof place;) {
        size_t length = strcspn(known, "\n");
        if (length <= size && !memcmp(place + size - length, known, length)) return 1;
        known += length + (known[length] != 0);
    }
    return 0;
}

static int concerns_a_pointer(const char *kind) {
    return !strcmp(kind, "misaligned-pointer-use") || !strcmp(kind, "null-pointer-use") || !strcmp(kind, "pointer-overflow") ||
           !strncmp(kind, "nullptr-", 8);
}

/* UBSan calls this before it prints, once a process for each place. It runs in recover mode so
 * that a known, shallow fault can be passed; any other is fatal. */
void __ubsan_on_report(void) {
    const char *kind, *message, *file;
    unsigned line, column;
    char *address;
    __ubsan_get_current_report_data(&kind, &message, &file, &line, &column, &address);
    undefined_is_fatal = !tolerant && !is_known(file, line);
    if (undefined_is_fatal && lenient && concerns_a_pointer(kind)) {
        undefined_is_fatal = 0;
        noticed = 1;
    }
    if (undefined_is_fatal && fuzzing) abort();
}

/* Every sanitizer calls this with the last line of its report. */
void __sanitizer_report_error_summary(const char *summary) {
    dprintf(STDERR_FILENO, "%s\n", summary);
    if (!strstr(summary, "UndefinedBehaviorSanitizer")) return;
    if (undefined_is_fatal) leave(FAULT_STATUS);
    dprintf(STDERR_FILENO, "==harrow: passed a known fault\n");
}
