/* Shares out the executions. afl-fuzz gives each mutator one turn on the queue entry that it has
 * picked. Short turns get round a corpus many times in a round, and to each new find at once. */
#include <time.h>

#include "mutator.h"

enum {
  MICROSECONDS_PER_RUN = 100, /* a turn on a slower entry ends early */
  MEMORY = 1 << 15,           /* executions after which earlier ones count half */
  SWING = 3,                  /* how many times more or less than its share a mutator may get */
};

typedef struct {
  double runs, finds;
} Record;

static Record everyone, own;
static bool proposed, running; /* an input of this mutator's is about to run; has just run */
static long turn_began, turn_length;

static long now(void) {
  struct timespec time;
  clock_gettime(CLOCK_MONOTONIC, &time);
  return time.tv_sec * 1000000 + time.tv_nsec / 1000;
}

/* The only hook that afl-fuzz calls for every execution, whoever made the input. */
EXPORT size_t afl_custom_post_process(void *state, uint8_t *input, size_t size, uint8_t **out) {
  (void)state;
  running = proposed;
  proposed = false;
  own.runs += running;
  if (++everyone.runs > MEMORY) {
    everyone = (Record){everyone.runs / 2, everyone.finds / 2};
    own = (Record){own.runs / 2, own.finds / 2};
  }
  *out = input;
  return size;
}

/* The result says that the file was left as it is. */
EXPORT uint8_t afl_custom_queue_new_entry(void *state, const uint8_t *name, const uint8_t *parent_name) {
  (void)state, (void)name;
  if (parent_name) everyone.finds++, own.finds += running;
  return false;
}

/* The mutator's finds against those that its runs would have brought anyone. A few say little. */
static double merit(void) {
  const double few = 8;
  double merit = (own.finds + few) / (own.runs * everyone.finds / (everyone.runs + 1) + few);
  merit *= merit;
  return merit > SWING ? SWING : merit < 1.0 / SWING ? 1.0 / SWING : merit;
}

/* Starts a turn, and returns how many mutations it may take. */
EXPORT unsigned afl_custom_fuzz_count(void *state, const uint8_t *input, size_t size) {
  (void)state, (void)input, (void)size;
  unsigned runs = 1 + (unsigned)((double)settings.turn * merit());
  turn_began = now();
  turn_length = (long)runs * MICROSECONDS_PER_RUN;
  return runs;
}

bool turn_is_over(void) { return turn_began && now() - turn_began > turn_length; }

void propose(void) { proposed = true; }
