/* For any format: small edits that know nothing of it, in place of AFL++'s own. Those fall on the whole
 * input, which is mostly trailer where the payload is short, and garble every choice when they shift that. */
#include <ctype.h>
#include <stdio.h>

#include "mutator.h"

/* Mostly short, and now and then as long as the payload. */
static Span some_span(const Buffer *b) { return random_span(b->size, one_in(8) ? b->size : 32); }

static void add_to_word(Buffer *b, size_t at) {
  size_t width = min((size_t)1 << below(3), b->size - at);
  bool big_endian = one_in(2);
  store_number(b->data + at, load_number(b->data + at, width, big_endian) + (uint32_t)below(65) - 32, width, big_endian);
}

/* Replaces the next run of digits. */
static bool change_numeral(Buffer *b, size_t at) {
  Span digits = point(at);
  while (digits.start < min(b->size, at + 64) && !isdigit(b->data[digits.start])) digits.start++;
  for (digits.end = digits.start; digits.end < b->size && isdigit(b->data[digits.end]);) digits.end++;
  char numeral[16];
  snprintf(numeral, sizeof numeral, "%u", one_in(2) ? edge_value() : (unsigned)small(1 << 12));
  return length(digits) > 0 && replace(b, digits, text(numeral));
}

static void edit(Buffer *b) {
  Span s = some_span(b), from = some_span(b);
  uint8_t byte = b->size > 0 && one_in(2) ? b->data[from.start] : (uint8_t)random32();
  Bytes token = pick_token();
  switch (b->size == 0 ? 15 : below(16)) {
    case 0: repeat(b, below(b->size + 1), (Bytes){&byte, 1}, one_in(2) ? 1 : 1 + small(one_in(8) ? 2048 : 32)); break;
    case 1:
    case 2: b->data[s.start] = byte; break;
    case 3: memmove(b->data + s.start, b->data + from.start, min(length(s), length(from))); break;
    case 4: repeat(b, s.start, part_of(b, from), one_in(8) ? 1 + small(64) : 1); break;
    case 5: erase(b, one_in(2) ? s : random_span(b->size, b->size)); break;
    case 6: memset(b->data + s.start, byte, length(s)); break;
    case 7: add_to_word(b, s.start); break;
    case 8: replace(b, (Span){s.start, min(s.start + token.size, b->size)}, token); break;
    case 9:
      if (change_numeral(b, s.start)) break;
      /* fall through */
    default: mutate_bytes(b);
  }
}

size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t max_size, unsigned seed) {
  reseed(seed);
  Buffer b = {data, size, max_size};
  for (size_t edits = 1 + small(size < 64 ? 4 : 16); edits > 0; edits--) edit(&b);
  return b.size;
}
