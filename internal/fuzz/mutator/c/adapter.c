/* Makes a mutator the shared object that afl-fuzz loads. It parts the payload from the
 * trailer, and bounds growth. */
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "mutator.h"

#pragma weak LLVMFuzzerCustomMutator
#pragma weak LLVMFuzzerCustomCrossOver
#pragma weak mutate_trailer

enum {
  ROOMY_SIZE = 8192, /* a payload may grow to this size at once, and past it by SLOW_GROWTH */
  SLOW_GROWTH = 256,
};

typedef struct {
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
  *state = (State){.seed = seed};
  mutating = false;
  return state;
}

EXPORT void afl_custom_deinit(State *state) {
  free(state->out);
  free(state);
}

/* An input too short to have a trailer is all payload. */
static Bytes payload_of(const uint8_t *input, size_t size) {
  return (Bytes){input, size >= trailer_size() ? size - trailer_size() : size};
}

static size_t mutate_part(Bytes payload, Bytes other, Buffer out, unsigned seed) {
  bool can_cross = LLVMFuzzerCustomCrossOver && other.size > 0;
  if (can_cross && (!LLVMFuzzerCustomMutator || seed % 8 == 0))
    return LLVMFuzzerCustomCrossOver(payload.data, payload.size, other.data, other.size, out.data, out.capacity, seed);
  memcpy(out.data, payload.data, payload.size);
  return LLVMFuzzerCustomMutator ? LLVMFuzzerCustomMutator(out.data, payload.size, out.capacity, seed) : payload.size;
}

/* A harness may take a second payload from behind a marker, for its further calls. */
typedef struct {
  Bytes first, second; /* which has no data if there is no marker */
} Parts;

static Parts divide(Bytes payload) {
  Bytes marker = settings.marker;
  const uint8_t *at = marker.size && payload.size ? memmem(payload.data, payload.size, marker.data, marker.size) : NULL;
  if (!at) return (Parts){.first = payload};
  size_t first = (size_t)(at - payload.data);
  return (Parts){{payload.data, first}, {at + marker.size, payload.size - first - marker.size}};
}

/* Mutates one of the two parts. Now and then a payload that has no second gets one. */
static size_t mutate_payload(Bytes payload, Bytes other, Buffer out, unsigned seed) {
  if (mutate_trailer) {
    append(&out, payload);
    return out.size;
  }
  Parts own = divide(payload), others = divide(other);
  reseed(~seed);
  if (settings.marker.size && one_in(own.second.data ? 3 : 12) && payload.size + settings.marker.size < out.capacity) {
    append(&out, own.first);
    append(&out, settings.marker);
    Buffer rest = {out.data + out.size, 0, out.capacity - out.size};
    Bytes borrowed = others.second.data ? others.second : others.first, second = own.second;
    if (!second.data || one_in(8)) second = one_in(2) && borrowed.size <= rest.capacity ? borrowed : text("");
    out.size += mutate_part(second, borrowed, rest, seed);
  } else {
    Bytes tail = {payload.data + own.first.size, payload.size - own.first.size};
    out.size = mutate_part(own.first, others.first, (Buffer){out.data, 0, out.capacity - tail.size}, seed);
    append(&out, tail);
  }
  return out.size;
}

/* other_input is a random entry of the queue, or NULL. A result of 0 skips the execution. */
EXPORT size_t afl_custom_fuzz(State *state, uint8_t *input, size_t size, uint8_t **out, uint8_t *other_input,
                              size_t other_size, size_t max_size) {
  if (settings.max_len) { /* afl-fuzz cuts an input only when it runs it */
    size = min(size, settings.max_len);
    max_size = min(max_size, settings.max_len);
  }
  Bytes payload = payload_of(input, size), other = payload_of(other_input, other_input ? other_size : 0);
  *out = input;
  if (payload.size + trailer_size() > max_size || turn_is_over()) return 0;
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
  if (end == 0 || (end == size && memcmp(result, input, size) == 0)) return 0;
  propose();
  return end;
}
