/* Part of driver.c: serving a harness's own mutator. afl-fuzz cannot load it, since it needs the
 * library and the sanitizers, so the mutator "own" asks this process over a pipe. */

WEAK size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t max_size, unsigned seed);
WEAK size_t LLVMFuzzerCustomCrossOver(const uint8_t *data, size_t size, const uint8_t *other, size_t other_size,
                                      uint8_t *out, size_t max_size, unsigned seed);

static unsigned mutation_seed;

static size_t chance(size_t below) { return (size_t)rand_r(&mutation_seed) % below; }

static size_t mutate_once(uint8_t *data, size_t size, size_t max_size) {
    static const uint8_t edges[] = {0, 1, 16, 32, 64, 100, 127, 128, 254, 255};
    size_t at = chance(size + 1), run = 1 + chance(1u << chance(5));
    switch (at == size ? 0 : chance(7)) {
    case 0: /* insert */
        if (run > max_size - size) return size;
        memmove(data + at + run, data + at, size - at);
        memset(data + at, (int)chance(256), run);
        return size + run;
    case 1: /* erase, but never all */
        if (run > size - at || run == size) return size;
        memmove(data + at, data + at + run, size - at - run);
        return size - run;
    case 2: /* copy */
        if (run <= size - at) memmove(data + at, data + chance(size - run + 1), run);
        break;
    case 3: data[at] ^= (uint8_t)(1 << chance(8)); break;
    case 4: data[at] += (uint8_t)(chance(33) - 16); break;
    case 5: data[at] = edges[chance(sizeof edges)]; break;
    default: data[at] = (uint8_t)chance(256);
    }
    return size;
}

/* What libFuzzer offers to custom mutators. A harness may bring its own. */
WEAK size_t LLVMFuzzerMutate(uint8_t *data, size_t size, size_t max_size) {
    if (size > max_size) size = max_size;
    for (size_t edits = 1 + chance(3); edits > 0; edits--) size = mutate_once(data, size, max_size);
    return size;
}

/* A request is its four numbers, an input, and another to cross it with if that has a size. The
 * answer is a size and an input. */
static void serve_mutations(FILE *requests, int answers) {
    static uint8_t data[MAX_INPUT], other[MAX_INPUT], crossed[MAX_INPUT];
    struct { uint32_t size, other_size, max_size, seed; } asked;
    while (fread(&asked, sizeof asked, 1, requests) == 1) {
        if (asked.size > MAX_INPUT || asked.other_size > MAX_INPUT || asked.max_size > MAX_INPUT) return;
        if (fread(data, 1, asked.size, requests) + fread(other, 1, asked.other_size, requests) != asked.size + asked.other_size) return;
        size_t most = max_len && max_len < asked.max_size ? max_len : asked.max_size;
        size_t size = asked.size < most ? asked.size : most;
        uint8_t *result = data;
        mutation_seed = asked.seed * 2654435761u;
        if (LLVMFuzzerCustomCrossOver && asked.other_size > 0)
            size = LLVMFuzzerCustomCrossOver(data, size, other, asked.other_size, result = crossed, most, asked.seed);
        else if (LLVMFuzzerCustomMutator)
            size = LLVMFuzzerCustomMutator(data, size, most, asked.seed);
        uint32_t answer = (uint32_t)(size < most ? size : most);
        send_all(answers, &answer, sizeof answer);
        send_all(answers, result, answer);
    }
}
