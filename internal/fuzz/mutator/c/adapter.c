/* Makes a mutator the shared object that afl-fuzz loads. It parts the payload from the
 * trailer, bounds growth, and holds the mutator to its share of the executions. */
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>
#include <unistd.h>

#include "mutator.h"

#pragma weak LLVMFuzzerCustomMutator
#pragma weak LLVMFuzzerCustomCrossOver
#pragma weak mutate_trailer

#define EXPORT __attribute__((visibility("default")))

enum {
  ROOMY_SIZE = 8192, /* a payload may grow to this size at once, and past it by SLOW_GROWTH */
  SLOW_GROWTH = 256,
  /* afl-fuzz calls a mutator once per queue entry, and can stay on a fruitful entry for most
   * of a short round. So a mutator may draw in advance on its share of this many executions. */
  ADVANCE = 8192,
  PATIENCE = 128,           /* executions in advance that may pass without a find */
  BYTES_PER_TURN = 4 << 20, /* large inputs run slowly, so their turns are short */
  MS_PER_TURN = 100,        /* and so are those of any slow input, unless they bring a find */
};

typedef struct {
  size_t executions, spent; /* by all mutations, and by this mutator */
  size_t turn_end;          /* the value of spent at which this turn is over */
  long turn_began;          /* in milliseconds */
  unsigned seed;
  uint8_t *out;
} State;

static volatile sig_atomic_t mutating;
static char last_words[64];
static struct sigaction earlier_handlers[NSIG];

/* A fault here ends afl-fuzz, and the round needs to know which mutator to go on without. */
static void confess(int signal) {
  if (mutating && write(STDERR_FILENO, last_words, strlen(last_words)) < 0) _exit(1);
  sigaction(signal, &earlier_handlers[signal], NULL);
  raise(signal);
}

EXPORT void *afl_custom_init(void *afl, unsigned seed) {
  (void)afl;
  snprintf(last_words, sizeof last_words, "\nharrow: fault in mutator %s\n", mutator_name);
  static const int faults[] = {SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGABRT};
  for (size_t i = 0; i < COUNT(faults); i++)
    sigaction(faults[i], &(struct sigaction){.sa_handler = confess}, &earlier_handlers[faults[i]]);

  mutating = true;
  State *state = malloc(sizeof *state);
  if (!state || !load_settings()) abort();
  *state = (State){.turn_end = SIZE_MAX, .seed = seed};
  mutating = false;
  return state;
}

EXPORT void afl_custom_deinit(State *state) {
  free(state->out);
  free(state);
}

/* The only hook that afl-fuzz calls for every execution, whoever made the input. */
EXPORT size_t afl_custom_post_process(State *state, uint8_t *input, size_t size, uint8_t **out) {
  state->executions++;
  *out = input;
  return size;
}

static long now(void) {
  struct timespec time;
  clock_gettime(CLOCK_MONOTONIC_COARSE, &time);
  return time.tv_sec * 1000 + time.tv_nsec / 1000000;
}

/* What the mutator has yet to get of its share of so many executions. */
static size_t owed(const State *state, size_t executions) {
  size_t share = executions * settings.share / 100;
  return share - min(share, state->spent);
}

/* Starts a turn on a queue entry, and returns the most mutations that it may take. Only half
 * of a debt is claimed, so that one entry does not get all that built up during another. */
EXPORT unsigned afl_custom_fuzz_count(State *state, const uint8_t *input, size_t size) {
  (void)input;
  state->turn_began = now();
  state->turn_end = state->spent + owed(state, state->executions) / 2 + PATIENCE;
  return (unsigned)min(owed(state, state->executions + ADVANCE), BYTES_PER_TURN / (size + 1));
}

/* A find prolongs the turn. The result says that the file was left as it is. */
EXPORT uint8_t afl_custom_queue_new_entry(State *state, const uint8_t *name, const uint8_t *parent_name) {
  (void)name, (void)parent_name;
  state->turn_began = now();
  if (state->turn_end < state->spent + PATIENCE) state->turn_end = state->spent + PATIENCE;
  return false;
}

/* An input too short to have a trailer is all payload. */
static Bytes payload_of(const uint8_t *input, size_t size) {
  return (Bytes){input, size >= trailer_size() ? size - trailer_size() : size};
}

static size_t mutate_payload(Bytes payload, Bytes other, Buffer out, unsigned seed) {
  bool can_cross = LLVMFuzzerCustomCrossOver && other.size > 0;
  if (can_cross && (!LLVMFuzzerCustomMutator || seed % 8 == 0))
    return LLVMFuzzerCustomCrossOver(payload.data, payload.size, other.data, other.size, out.data, out.capacity, seed);
  memcpy(out.data, payload.data, payload.size);
  return LLVMFuzzerCustomMutator ? LLVMFuzzerCustomMutator(out.data, payload.size, out.capacity, seed) : payload.size;
}

/* other_input is a random entry of the queue, or NULL. A result of 0 skips the execution. */
EXPORT size_t afl_custom_fuzz(State *state, uint8_t *input, size_t size, uint8_t **out, uint8_t *other_input,
                              size_t other_size, size_t max_size) {
  Bytes payload = payload_of(input, size), other = payload_of(other_input, other_input ? other_size : 0);
  *out = input;
  if (payload.size + trailer_size() > max_size || state->spent == state->turn_end) return 0;
  if (state->turn_began && now() - state->turn_began > MS_PER_TURN) return 0;
  state->spent++;
  size_t capacity = min(payload.size < ROOMY_SIZE - SLOW_GROWTH ? ROOMY_SIZE : payload.size + SLOW_GROWTH,
                        max_size - trailer_size());
  uint8_t *result = realloc(state->out, capacity + trailer_size() + 1);
  if (!result) return 0;
  *out = state->out = result;

  mutating = true;
  size_t end = mutate_payload(payload, other, (Buffer){result, 0, capacity}, ++state->seed);
  memset(result + end, 0, trailer_size());
  memcpy(result + end, input + payload.size, size - payload.size);
  if (mutate_trailer)
    mutate_trailer(result + end, other_input && other.size < other_size ? other_input + other.size : NULL, state->seed);
  mutating = false;

  end += trailer_size();
  return end == size && memcmp(result, input, size) == 0 ? 0 : end;
}
