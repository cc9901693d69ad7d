/* The main program of every harness binary.
 *
 *   BINARY                serve afl-fuzz in persistent mode
 *   BINARY run FILE       run one input
 *   BINARY screen         run the files named on standard input in child processes, and
 *                         print "STATUS CPU_MICROSECONDS LOG_BYTES\n" and the log for each
 *
 * It is compiled without instrumentation and reaches AFL++ and the sanitizers through weak
 * symbols, so the same object serves the fuzzing, CmpLog and coverage builds. */
#define _GNU_SOURCE
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#define WEAK __attribute__((weak))

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);
WEAK int LLVMFuzzerInitialize(int *argc, char ***argv);

WEAK void __afl_manual_init(void);
WEAK int __afl_persistent_loop(unsigned int runs);
WEAK extern unsigned char *__afl_fuzz_ptr;
WEAK extern unsigned int *__afl_fuzz_len;
int __afl_sharedmem_fuzzing = 1;

WEAK void __sanitizer_print_stack_trace(void);
WEAK size_t __sanitizer_get_current_allocated_bytes(void);
WEAK int __sanitizer_install_malloc_and_free_hooks(void (*)(const volatile void *, size_t),
                                                   void (*)(const volatile void *));
WEAK int __lsan_do_recoverable_leak_check(void);
WEAK void __ubsan_get_current_report_data(const char **kind, const char **message, const char **file,
                                          unsigned *line, unsigned *column, char **address);

enum {
    LEAK_STATUS = 76,
    FAULT_STATUS = 77,
    USAGE_STATUS = 78,
    RUNS_PER_PROCESS = 20000,
    MAX_INPUT = 1 << 20,
    MAX_LOG = 32 << 10,
    LEAK_SIZES = 64,
    CHECKS_PER_LEAK_SIZE = 4,
    TIMEOUT_SAMPLES = 5,
    WALL_FACTOR = 10, /* a blocked input burns no CPU; a busy machine must not look like one */
};

static int fuzzing;
static int running; /* inside the harness */
static int undefined_is_fatal;
static int samples_wanted = 1, samples_left;
static long timeout_ms, live_blocks;
static size_t heap_limit, heap_churn;
static const char *known_places;
static char **paths; /* of the files to screen */

static long setting(const char *name) {
    const char *value = getenv(name);
    return value ? atol(value) : 0;
}

static void give_up(const char *what) {
    perror(what);
    _exit(USAGE_STATUS);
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
    _exit(FAULT_STATUS);
}

/* Where a timer strikes is chance, so a lone run shows the stack at several moments. */
static void on_timer(int signal) {
    if (!running) return;
    if (signal == SIGALRM) die("timeout after staying blocked");
    if (--samples_left > 0) report("timeout after using up its CPU time");
    else die("timeout after using up its CPU time");
}

static void on_exit_call(void) {
    if (running) die("exit called while running an input");
}

static void on_malloc(const volatile void *block, size_t size) {
    (void)block;
    live_blocks++;
    heap_churn += size;
    if (!running || !heap_limit || heap_churn < heap_limit / 16) return; /* asking is slow */
    heap_churn = 0;
    if (__sanitizer_get_current_allocated_bytes() > heap_limit) die("out-of-memory with the heap past its limit");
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

/* UBSan calls this before it prints. It runs in recover mode so that a known, shallow fault
 * can be passed; any other is fatal. */
void __ubsan_on_report(void) {
    const char *kind, *message, *file;
    unsigned line, column;
    char *address;
    __ubsan_get_current_report_data(&kind, &message, &file, &line, &column, &address);
    undefined_is_fatal = !is_known(file, line);
    if (undefined_is_fatal && fuzzing) abort();
}

/* Every sanitizer calls this with the last line of its report. */
void __sanitizer_report_error_summary(const char *summary) {
    dprintf(STDERR_FILENO, "%s\n", summary);
    if (!strstr(summary, "UndefinedBehaviorSanitizer")) return;
    if (undefined_is_fatal) _exit(FAULT_STATUS);
    dprintf(STDERR_FILENO, "==harrow: passed a known fault\n");
}

/* The copy has the exact size, so that reading one byte too far is an overflow. */
static __attribute__((noinline)) void run_harness(const uint8_t *data, size_t size) {
    uint8_t *copy = malloc(size);
    if (!copy) give_up("malloc");
    memcpy(copy, data, size);
    running = 1;
    LLVMFuzzerTestOneInput(copy, size);
    running = 0;
    free(copy);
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
} *progress = &(struct progress){0};

/* A leak check takes as long as a thousand inputs. Counting them by the number of blocks left
 * over keeps a leak on every path from using up the checks that a rarer one needs. */
static int has_leaked(long blocks) {
    if (blocks <= 0 || !setting("HARROW_LEAKS")) return 0;
    progress->last_leak = blocks % LEAK_SIZES;
    if (progress->leak_checks[progress->last_leak]++ >= CHECKS_PER_LEAK_SIZE) return 0;
    wipe_stack();
    return __lsan_do_recoverable_leak_check();
}

/* Returns only if nothing went wrong. */
static void run_file(const char *path) {
    struct stat info;
    int file = open(path, O_RDONLY);
    if (file < 0 || fstat(file, &info)) give_up(path);
    size_t size = (size_t)info.st_size;
    uint8_t *data = mmap(NULL, size + 1, PROT_READ, MAP_PRIVATE, file, 0);
    if (data == MAP_FAILED) give_up(path);
    close(file);

    long blocks = live_blocks;
    start_timers(timeout_ms);
    run_harness(data, size);
    start_timers(0);
    munmap(data, size + 1);
    if (has_leaked(live_blocks - blocks)) _exit(LEAK_STATUS);
}

/* Reads until the end, and keeps the last bytes: the report follows the target's chatter. */
static size_t read_log(int from, char *log) {
    size_t size = 0;
    for (;;) {
        if (size == 2 * MAX_LOG) {
            memcpy(log, log + MAX_LOG, MAX_LOG);
            size = MAX_LOG;
        }
        ssize_t count = read(from, log + size, 2 * MAX_LOG - size);
        if (count > 0) size += (size_t)count;
        else if (count == 0 || errno != EINTR) return size;
    }
}

static long cpu_microseconds(void) {
    struct timespec now;
    clock_gettime(CLOCK_PROCESS_CPUTIME_ID, &now);
    return now.tv_sec * 1000000 + now.tv_nsec / 1000;
}

static void screen_until_failure(size_t count, int verdicts) {
    for (; progress->next < count; progress->next++) {
        long began = cpu_microseconds();
        run_file(paths[progress->next]);
        dprintf(verdicts, "0 %ld 0\n", cpu_microseconds() - began);
    }
    _exit(0);
}

/* One child runs inputs until one fails. A failure counts only as a child's first input, so
 * that nothing an earlier input left behind gets the blame. */
static void screen(size_t count, int verdicts) {
    static char log[2 * MAX_LOG];
    progress = mmap(NULL, sizeof *progress, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    if (progress == MAP_FAILED) give_up("mmap");
    while (progress->next < count) {
        size_t first = progress->next;
        int output[2], status;
        if (pipe(output)) give_up("pipe");
        pid_t child = fork();
        if (child < 0) give_up("fork");
        if (child == 0) {
            dup2(output[1], STDERR_FILENO);
            screen_until_failure(count, verdicts);
        }
        close(output[1]);
        size_t size = read_log(output[0], log);
        close(output[0]);
        if (waitpid(child, &status, 0) < 0) give_up("waitpid");
        status = WIFSIGNALED(status) ? 128 + WTERMSIG(status) : WEXITSTATUS(status);
        if (progress->next != first) {
            if (status == LEAK_STATUS) progress->leak_checks[progress->last_leak]--; /* for its second run */
            continue;
        }
        dprintf(verdicts, "%d 0 %zu\n", status ? status : FAULT_STATUS, size);
        if (write(verdicts, log, size) != (ssize_t)size) give_up("write");
        progress->next++;
    }
}

static size_t read_paths(FILE *from) {
    size_t count = 0, room = 0;
    for (char path[4096]; from && fgets(path, sizeof path, from); count++) {
        if (count == room) paths = realloc(paths, (room = 2 * room + 64) * sizeof *paths);
        if (!paths || !(paths[count] = strndup(path, strcspn(path, "\n")))) give_up("malloc");
    }
    return count;
}

/* Moves a standard stream out of the target's reach. */
static int take_stream(int stream) {
    int taken = dup(stream), nothing = open("/dev/null", O_RDWR);
    if (taken < 0 || nothing < 0 || dup2(nothing, stream) < 0) give_up("/dev/null");
    close(nothing);
    return taken;
}

/* afl-fuzz publishes its statistics once a minute, so progress is counted in a shared file. */
static volatile uint64_t *open_counter(void) {
    static uint64_t unshared;
    const char *path = getenv("HARROW_COUNTER");
    int file = path ? open(path, O_RDWR) : -1;
    if (file < 0) return &unshared;
    void *shared = mmap(NULL, sizeof unshared, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
    close(file);
    return shared == MAP_FAILED ? &unshared : shared;
}

static void serve_afl(void) {
    /* afl-fuzz looks for these words in the binary. */
    static const char *volatile signatures[] __attribute__((used)) = {"##SIG_AFL_PERSISTENT##", "##SIG_AFL_DEFER_FORKSRV##"};
    static uint8_t piped[MAX_INPUT];
    volatile uint64_t *runs = open_counter();
    fuzzing = 1;
    __afl_manual_init();
    while (__afl_persistent_loop(RUNS_PER_PROCESS)) {
        ++*runs;
        if (__afl_fuzz_ptr) {
            run_harness(__afl_fuzz_ptr, *__afl_fuzz_len);
        } else {
            ssize_t size = read(STDIN_FILENO, piped, sizeof piped);
            run_harness(piped, size > 0 ? (size_t)size : 0);
        }
    }
}

static void initialize(char *program) {
    static char *arguments[2];
    char **argv = arguments;
    int argc = 1;
    arguments[0] = program;
    setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0});
    timeout_ms = setting("HARROW_TIMEOUT_MS");
    heap_limit = (size_t)setting("HARROW_HEAP_MB") << 20;
    known_places = getenv("HARROW_KNOWN");
    if (__sanitizer_install_malloc_and_free_hooks && __lsan_do_recoverable_leak_check) {
        __sanitizer_install_malloc_and_free_hooks(on_malloc, on_free);
    } else if (heap_limit) { /* without ASan, address space is a fair measure */
        setrlimit(RLIMIT_AS, &(struct rlimit){2 * heap_limit, 2 * heap_limit});
    }
    atexit(on_exit_call);
    if (LLVMFuzzerInitialize) LLVMFuzzerInitialize(&argc, &argv);
}

int main(int argc, char **argv) {
    if (argc == 1 && __afl_manual_init) {
        initialize(argv[0]);
        serve_afl();
    } else if (argc == 3 && !strcmp(argv[1], "run")) {
        samples_wanted = TIMEOUT_SAMPLES;
        initialize(argv[0]);
        run_file(argv[2]);
    } else if (argc == 2 && !strcmp(argv[1], "screen")) {
        size_t count = read_paths(fdopen(take_stream(STDIN_FILENO), "r"));
        int verdicts = take_stream(STDOUT_FILENO);
        initialize(argv[0]);
        screen(count, verdicts);
    } else {
        fprintf(stderr, "usage: %s run FILE\n", argv[0]);
        return USAGE_STATUS;
    }
    _exit(0);
}
