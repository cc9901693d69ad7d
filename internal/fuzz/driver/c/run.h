/* Part of driver.c: running one input. */

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);
WEAK int __lsan_do_recoverable_leak_check(void);
WEAK extern unsigned char *__afl_area_ptr;
WEAK extern unsigned int __afl_final_loc, __afl_map_size;

enum {
    REFUSED = -1, /* a harness's way of saying that an input is not to be kept */
    MAX_FEATURES = 1 << 17,
    LEAK_SIZES = 64,
    CHECKS_PER_LEAK_SIZE = 4,
    TIMEOUT_SAMPLES = 5,
    WALL_FACTOR = 10, /* a blocked input burns no CPU; a busy machine must not look like one */
};

static int samples_wanted = 1;
static int checks_leaks, notes_features, only_ascii, alone;
static long timeout_ms;
static size_t max_len;

static void begin_counting(void);

static size_t edge_count(void) { return __afl_final_loc ? __afl_final_loc + 1 : __afl_map_size; }

/* The copy has the exact size, so that reading one byte too far is an overflow. */
static __attribute__((noinline)) int run_harness(const uint8_t *data, size_t size) {
    if (max_len && size > max_len) size = max_len;
    uint8_t *copy = malloc(size);
    if (!copy) give_up("malloc");
    memcpy(copy, data, size);
    for (size_t i = 0; only_ascii && i < size; i++) {
        copy[i] &= 127;
        if (!isspace(copy[i]) && !isprint(copy[i])) copy[i] = ' ';
    }
    begin_counting();
    running = 1;
    int result = LLVMFuzzerTestOneInput(copy, size);
    running = 0;
    free(copy);
    return result;
}

/* Stale pointers on the dead part of the stack would hide leaks. */
static __attribute__((noinline)) void wipe_stack(void) {
    char stack[64 << 10];
    explicit_bzero(stack, sizeof stack);
}

static struct timeval milliseconds(long ms) { return (struct timeval){ms / 1000, ms % 1000 * 1000}; }

static void start_timers(long ms) {
    long step = ms / (2 * TIMEOUT_SAMPLES);
    samples_left = samples_wanted;
    signal(SIGPROF, on_timer);
    signal(SIGALRM, on_timer);
    setitimer(ITIMER_PROF, &(struct itimerval){milliseconds(step), milliseconds(ms - (samples_left - 1) * step)}, NULL);
    alarm(ms ? (unsigned)(1 + ms * WALL_FACTOR / 1000) : 0);
}

/* What outlives a child process while screening. */
static struct progress {
    size_t next;
    unsigned leak_checks[LEAK_SIZES];
    long last_leak;
    size_t feature_count; /* of the input at hand */
    uint32_t features[MAX_FEATURES];
} unshared_progress, *progress = &unshared_progress;

/* A leak check takes as long as a thousand inputs. Counting them by the number of blocks left
 * over keeps a leak on every path from using up the checks that a rarer one needs. */
static int has_leaked(long blocks) {
    if (blocks <= 0 || !checks_leaks || !__lsan_do_recoverable_leak_check) return 0;
    progress->last_leak = blocks % LEAK_SIZES;
    if (progress->leak_checks[progress->last_leak]++ >= CHECKS_PER_LEAK_SIZE) return 0;
    wipe_stack();
    return __lsan_do_recoverable_leak_check();
}

typedef struct {
    uint8_t *data;
    size_t size;
} Mapping;

static Mapping map_file(const char *path) {
    struct stat info;
    int file = open(path, O_RDONLY);
    if (file < 0 || fstat(file, &info)) give_up(path);
    Mapping mapping = {mmap(NULL, (size_t)info.st_size + 1, PROT_READ, MAP_PRIVATE, file, 0), (size_t)info.st_size};
    if (mapping.data == MAP_FAILED) give_up(path);
    close(file);
    return mapping;
}

/* Returns what the harness does. */
static int run_timed(const char *path) {
    Mapping input = map_file(path);
    start_timers(timeout_ms);
    int result = run_harness(input.data, input.size);
    start_timers(0);
    munmap(input.data, input.size + 1);
    return result;
}

/* Some faults need what earlier inputs left behind. Those are files with numbers for names. */
static void run_earlier(void) {
    long count = setting("HARROW_EARLIER_COUNT"), runs = setting("HARROW_EARLIER_RUNS");
    char path[4096];
    for (long i = 0; i < runs && count > 0; i++) {
        snprintf(path, sizeof path, "%s/%ld", getenv("HARROW_EARLIER"), i % count);
        run_timed(path);
    }
}

/* A feature is an edge, and roughly how often it was taken, in AFL++'s own classes. */
static void note_features(void) {
    static const uint8_t class_ends[] = {1, 2, 3, 7, 15, 31, 127, 255};
    for (size_t edge = 1, end = edge_count(); edge < end && progress->feature_count < MAX_FEATURES; edge++) {
        if (!__afl_area_ptr[edge]) continue;
        uint32_t class = 0;
        while (__afl_area_ptr[edge] > class_ends[class]) class++;
        progress->features[progress->feature_count++] = (uint32_t)edge << 3 | class;
    }
}

/* Returns only if nothing went wrong. */
static void run_file(const char *path) {
    runner = getpid();
    progress->feature_count = 0;
    run_earlier();
    if (notes_features) memset(__afl_area_ptr, 0, edge_count());
    long blocks = live_blocks;
    if (run_timed(path) != REFUSED && notes_features) note_features();
    if (has_leaked(live_blocks - blocks)) leave(LEAK_STATUS);
}
