/* Random choices. afl-fuzz mutates on one thread, so one generator is enough. */
#include "mutator.h"

static uint64_t generator;

/* Neighbouring seeds are scrambled, or their first choices would be alike. */
void reseed(unsigned seed) {
  generator = (seed + 1ull) * 0x9e3779b97f4a7c15;
  generator ^= generator >> 29;
}

/* The upper half of a 64-bit linear congruential generator. */
uint32_t random32(void) {
  generator = generator * 6364136223846793005 + 1442695040888963407;
  return (uint32_t)(generator >> 32);
}

size_t below(size_t limit) { return (size_t)((uint64_t)random32() * limit >> 32); }

size_t small(size_t limit) {
  size_t bits = 0;
  while (limit >> bits > 1) bits++;
  return below(min((size_t)2 << below(bits + 1), limit));
}

uint32_t edge_value(void) {
  static const int bits[] = {0, 0, 7, 8, 15, 16, 31, 32};
  uint32_t power = (uint32_t)(1ull << (one_in(4) ? (int)below(32) : PICK(bits)));
  return power + (uint32_t)below(3) - 1;
}

Span random_span(size_t size, size_t longest) {
  size_t start = below(size);
  return (Span){start, min(start + 1 + small(longest), size)};
}
