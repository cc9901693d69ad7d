/* Part of driver.c: running many inputs, with a new process only after a failure. */

enum { MAX_LOG = 32 << 10 };

static char **paths; /* of the files to screen */

static void send_all(int to, const void *data, size_t size) {
    while (size > 0) {
        ssize_t sent = write(to, data, size);
        if (sent < 0 && errno != EINTR) give_up("write");
        if (sent > 0) data = (const char *)data + sent, size -= (size_t)sent;
    }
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

static void send_verdict(int verdicts, int status, long microseconds, char *log, size_t log_size) {
    char head[80];
    int size = snprintf(head, sizeof head, "%d %ld %zu %zu\n", status, microseconds, log_size, progress->feature_count);
    send_all(verdicts, head, (size_t)size);
    send_all(verdicts, log, log_size);
    send_all(verdicts, progress->features, progress->feature_count * sizeof *progress->features);
    progress->next++;
}

/* An input that comes after a history gets a process to itself. */
static void screen_until_failure(size_t count, int verdicts) {
    do {
        long began = cpu_microseconds();
        noticed = 0;
        char *path = paths[progress->next];
        if (setting("HARROW_SITES")) failing_site = (uint32_t)strtoul(path, &path, 10);
        run_file(path);
        send_verdict(verdicts, noticed ? NOTICED_STATUS : 0, cpu_microseconds() - began, NULL, 0);
    } while (progress->next < count && !alone && !setting("HARROW_EARLIER_RUNS"));
    leave(0);
}

/* One child runs inputs until one fails. A failure counts only as a child's first input, so
 * that nothing an earlier input left behind gets the blame. */
static void screen(size_t count, int verdicts) {
    static char log[2 * MAX_LOG];
    notes_features = setting("HARROW_FEATURES") && &__afl_area_ptr;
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
        struct rusage used;
        if (wait4(child, &status, 0, &used) < 0) give_up("wait4");
        status = WIFSIGNALED(status) ? 128 + WTERMSIG(status) : WEXITSTATUS(status);
        if (progress->next != first) {
            if (status == LEAK_STATUS) progress->leak_checks[progress->last_leak]--; /* for its second run */
            continue;
        }
        long spent = (used.ru_utime.tv_sec + used.ru_stime.tv_sec) * 1000000 + used.ru_utime.tv_usec + used.ru_stime.tv_usec;
        send_verdict(verdicts, status && status != NOTICED_STATUS ? status : FAULT_STATUS, spent, log, size);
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
