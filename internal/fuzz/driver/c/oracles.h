/* Part of driver.c: what the oracles need of it. They note numbers, and have one of the library's
 * allocations fail. */

WEAK void harrow_library_end(void);

enum { SITE_DEPTH = 5, SITE_SLOTS = 1 << 12, LARGEST_FRAME = 1 << 20 };

static int takes_notes;
static int ends_with_call;
static long failing_nth;
static uint32_t failing_site;
static __thread int counts_allocations; /* in the order of one thread, which is the same each time */
static long allocations;
static uint32_t sites_seen[SITE_SLOTS];

void harrow_note(uint32_t note) {
    if (takes_notes && progress->feature_count < MAX_FEATURES) progress->features[progress->feature_count++] = note;
}

static int has_caller(void **frame) { return (uintptr_t)frame[0] - (uintptr_t)frame - 1 < LARGEST_FRAME; }

/* A site is the innermost calls of the library that lead to an allocation. It is never 0, and odd
 * if a failure throws. */
static uint32_t site_of(void **frame, int throws) {
    uintptr_t end = (uintptr_t)harrow_library_end;
    uint32_t site = 0;
    for (int depth = 0; depth < SITE_DEPTH && (uintptr_t)frame[1] < end; depth++) {
        site = (site ^ (uint32_t)(end - (uintptr_t)frame[1])) * 16777619u;
        site ^= site >> 15;
        if (!has_caller(frame)) break;
        frame = frame[0];
    }
    return site << 2 | 2 | (uint32_t)throws;
}

static void end_well(void) { leave(0); }

/* Has the run end when the library returns to its caller. */
static void end_with_call(void **frame) {
    while ((uintptr_t)frame[1] < (uintptr_t)harrow_library_end && has_caller(frame)) frame = frame[0];
    frame[1] = (void *)end_well;
}

/* failing.c asks this for each allocation of the library. */
int harrow_allocation_fails(void **frame, int throws) {
    if (!running || !counts_allocations) return 0;
    uint32_t site = site_of(frame, throws), *seen = &sites_seen[(site >> 2) % SITE_SLOTS];
    if (*seen != site) harrow_note(*seen = site);
    if (++allocations != failing_nth && site != failing_site) return 0;
    counts_allocations = 0;
    dprintf(STDERR_FILENO, "==harrow: allocation %ld of the library fails\n", allocations);
    __sanitizer_print_stack_trace();
    if (ends_with_call) end_with_call(frame);
    return 1;
}

static void begin_counting(void) {
    if (!harrow_library_end) return;
    memset(sites_seen, 0, sizeof sites_seen);
    allocations = 0;
    counts_allocations = 1;
}
