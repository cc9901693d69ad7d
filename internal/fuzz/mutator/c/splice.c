/* For any format: embeds slices of another input, cuts the payload short, or resizes a field.
 * Blind edits seldom end a payload in the middle of a construct, which is where parsers read too far. */
#include "mutator.h"

enum { LONGEST_SLICE = 256 };

/* Moves on to the next byte that equals the slice's first, where the slice is likeliest to fit. */
static size_t align(const Buffer *b, size_t at, uint8_t first) {
  const uint8_t *found = memchr(b->data + at, first, b->size - at);
  return found ? (size_t)(found - b->data) : at;
}

/* Takes a control byte for the length of what follows it, and changes the two together, so that
 * the rest of the payload stays in step. Two unrelated mutations would hardly ever agree. */
static bool resize_field(Buffer *b) {
  Draw draw = {0};
  Span near = random_span(b->size, LONGEST_SLICE);
  for (size_t at = one_in(2) ? 0 : near.start, end = min(b->size, at + LONGEST_SLICE); at < end; at++)
    if (b->data[at] > 0 && b->data[at] < ' ' && b->data[at] < b->size - at) offer(&draw, at + 1, at + 1 + b->data[at]);
  if (!draw.offered) return false;
  Span field = draw.span;
  size_t size = one_in(3) ? length(field) + small(256 - length(field)) : below(length(field));
  LOCAL_BUFFER(resized, 256);
  append_number(&resized, (uint32_t)size, 1, true);
  append(&resized, (Bytes){b->data + field.start, min(size, length(field))});
  append_random(&resized, size + 1 - resized.size);
  return replace(b, (Span){field.start - 1, field.end}, all_of(&resized));
}

static void graft(Buffer *b, Bytes other) {
  if (one_in(3) && resize_field(b)) return;
  if (one_in(3)) {
    b->size = below(b->size);
    return;
  }
  if (other.size == 0) return;
  for (size_t slices = 1 + small(3); slices > 0; slices--) {
    Span from = random_span(other.size, LONGEST_SLICE);
    Bytes slice = {other.data + from.start, length(from)};
    size_t at = below(b->size + 1);
    switch (below(4)) {
      case 0: insert(b, at, slice); break;
      case 1: insert(b, align(b, at, slice.data[0]), slice); break;
      case 2: replace(b, random_span(b->size, LONGEST_SLICE), slice); break;
      default: /* at its own offset, for formats with fixed fields */
        replace(b, (Span){min(from.start, b->size), min(from.end, b->size)}, slice);
    }
  }
}

size_t LLVMFuzzerCustomCrossOver(const uint8_t *data, size_t size, const uint8_t *other, size_t other_size,
                                 uint8_t *out, size_t max_size, unsigned seed) {
  return cross_over(graft, (Bytes){data, size}, (Bytes){other, other_size}, (Buffer){out, 0, max_size}, seed);
}
