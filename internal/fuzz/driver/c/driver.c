/* The main program of every harness binary.
 *
 *   BINARY                serve afl-fuzz in persistent mode
 *   BINARY run FILE       run one input
 *   BINARY screen         run the files named on standard input in child processes, and
 *                         print "STATUS CPU_MICROSECONDS LOG_BYTES FEATURES\n", the log and
 *                         the features for each. With HARROW_SITES, each name follows the site
 *                         of the allocation that is to fail
 *   BINARY mutate         serve the harness's own mutator, or fail if it has none
 *
 * It is compiled without instrumentation, but for MSan's, and reaches AFL++ and the sanitizers through weak
 * symbols, so the same object serves the fuzzing, CmpLog and coverage builds. */
#define _GNU_SOURCE
#include <ctype.h>
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#define WEAK __attribute__((weak))

enum { RUNS_PER_PROCESS = 20000, MAX_INPUT = 1 << 20 };

/* Each part uses those before it. */
#include "faults.h"
#include "run.h"
#include "oracles.h"
#include "screen.h"
#include "mutate.h"

WEAK void __msan_init(void);
WEAK int LLVMFuzzerInitialize(int *argc, char ***argv);
WEAK int __sanitizer_install_malloc_and_free_hooks(void (*)(const volatile void *, size_t),
                                                   void (*)(const volatile void *));

WEAK void __afl_manual_init(void);
WEAK int __afl_persistent_loop(unsigned int runs);
WEAK extern unsigned char *__afl_fuzz_ptr;
WEAK extern unsigned int *__afl_fuzz_len;
int __afl_sharedmem_fuzzing = 1;

/* AFL++ 4.04c lets a function with selects read past its own coverage guards. These are linked
 * last, so that what it finds there is always another guard. */
__attribute__((used, section("__sancov_guards"))) static uint32_t spare_guards[256];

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
    prctl(PR_SET_DUMPABLE, 0); /* or each crash would start the system's handler of core dumps */
    __afl_manual_init();
    runner = getpid();
    while (__afl_persistent_loop(RUNS_PER_PROCESS)) {
        ++*runs;
        ssize_t size = __afl_fuzz_ptr ? (ssize_t)*__afl_fuzz_len : read(STDIN_FILENO, piped, sizeof piped);
        if (run_harness(__afl_fuzz_ptr ? __afl_fuzz_ptr : piped, size > 0 ? (size_t)size : 0) == REFUSED) {
            memset(__afl_area_ptr, 0, edge_count());
            __afl_area_ptr[0] = 1; /* an empty map would look like a broken target */
        }
        if (alone || is_bloated()) return;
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
    max_len = (size_t)setting("HARROW_MAX_LEN");
    only_ascii = setting("HARROW_ASCII");
    checks_leaks = setting("HARROW_LEAKS");
    alone = setting("HARROW_ALONE");
    lenient = setting("HARROW_LENIENT");
    tolerant = setting("HARROW_TOLERANT");
    takes_notes = setting("HARROW_NOTES");
    ends_with_call = setting("HARROW_FAIL_ENDS");
    failing_nth = setting("HARROW_FAIL_NTH");
    failing_site = (uint32_t)setting("HARROW_FAIL_SITE");
    known_places = getenv("HARROW_KNOWN");
    if (__sanitizer_install_malloc_and_free_hooks && (__lsan_do_recoverable_leak_check || __msan_init)) {
        __sanitizer_install_malloc_and_free_hooks(on_malloc, on_free);
    } else if (heap_limit) { /* without a sanitizer, address space is a fair measure */
        setrlimit(RLIMIT_AS, &(struct rlimit){2 * heap_limit, 2 * heap_limit});
    }
    atexit(on_exit_call);
    at_quick_exit(on_exit_call);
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
    } else if (argc == 2 && !strcmp(argv[1], "mutate")) {
        if (!LLVMFuzzerCustomMutator && !LLVMFuzzerCustomCrossOver) leave(USAGE_STATUS);
        FILE *requests = fdopen(take_stream(STDIN_FILENO), "r");
        int answers = take_stream(STDOUT_FILENO);
        initialize(argv[0]);
        serve_mutations(requests, answers);
    } else {
        fprintf(stderr, "usage: %s run FILE\n", argv[0]);
        return USAGE_STATUS;
    }
    leave(0);
}
