/* Edits of byte buffers that never pass their capacity. */
#include <stdlib.h>

#include "mutator.h"

bool replace(Buffer *b, Span old, Bytes with) {
  size_t size = b->size - length(old) + with.size;
  if (size > b->capacity) return false;
  uint8_t *copy = NULL;
  if ((uintptr_t)with.data - (uintptr_t)b->data < b->size) { /* the move below would shift them */
    if (!(copy = malloc(with.size + 1))) return false;
    with.data = memcpy(copy, with.data, with.size);
  }
  memmove(b->data + old.start + with.size, b->data + old.end, b->size - old.end);
  memcpy(b->data + old.start, with.data, with.size);
  b->size = size;
  free(copy);
  return true;
}

void repeat(Buffer *b, size_t at, Bytes what, size_t times) {
  if (times == 0 || what.size == 0 || !insert(b, at, what)) return;
  size_t more = min(times - 1, (b->capacity - b->size) / what.size) * what.size;
  memmove(b->data + at + more, b->data + at, b->size - at);
  for (size_t done = 0; done < more; done += what.size) memcpy(b->data + at + done, b->data + at + more, what.size);
  b->size += more;
}

void nest(Buffer *b, Span s, const char *open, const char *close, size_t depth) {
  depth = min(depth, (b->capacity - b->size) / (strlen(open) + strlen(close)));
  repeat(b, s.end, text(close), depth);
  repeat(b, s.start, text(open), depth);
}

uint32_t load_number(const uint8_t *at, size_t width, bool big_endian) {
  uint32_t value = 0;
  for (size_t i = 0; i < width; i++) value = value << 8 | at[big_endian ? i : width - 1 - i];
  return value;
}

void store_number(uint8_t *at, uint32_t value, size_t width, bool big_endian) {
  for (size_t i = 0; i < width; i++, value >>= 8) at[big_endian ? width - 1 - i : i] = (uint8_t)value;
}

void append_number(Buffer *b, uint32_t value, size_t width, bool big_endian) {
  uint8_t bytes[sizeof value];
  store_number(bytes, value, width, big_endian);
  append(b, (Bytes){bytes, width});
}

void append_random(Buffer *b, size_t count) {
  for (count = min(count, b->capacity - b->size); count > 0; count--) b->data[b->size++] = (uint8_t)random32();
}

void append_utf8(Buffer *b, uint32_t code_point) {
  static const uint8_t leads[] = {0x00, 0xc0, 0xe0, 0xf0};
  size_t more = (size_t)(code_point >= 0x80) + (code_point >= 0x800) + (code_point >= 0x10000);
  uint8_t bytes[4];
  for (size_t i = more; i > 0; i--, code_point >>= 6) bytes[i] = 0x80 | (code_point & 0x3f);
  bytes[0] = (uint8_t)(leads[more] | code_point);
  append(b, (Bytes){bytes, more + 1});
}

void mutate_bytes(Buffer *b) {
  Span s = random_span(b->size, 16);
  size_t width = min((size_t)1 << below(3), b->size - s.start);
  LOCAL_BUFFER(fresh, 16);
  switch (b->size == 0 ? 0 : below(8)) {
    case 0:
      append_random(&fresh, 1 + small(fresh.capacity));
      insert(b, s.end, all_of(&fresh));
      break;
    case 1: erase(b, s); break;
    case 2: insert(b, s.end, part_of(b, s)); break;
    case 3: insert(b, s.start, pick_token()); break;
    case 4: store_number(b->data + s.start, edge_value(), width, one_in(2)); break;
    case 5: b->data[s.start] ^= (uint8_t)(1 << below(8)); break;
    case 6: b->data[s.start] += (uint8_t)(below(9) - 4); break;
    default: b->data[s.start] = (uint8_t)small(256);
  }
}

size_t stack_edits(void (*edit)(Buffer *), uint8_t *data, size_t size, size_t max_size, unsigned seed) {
  reseed(seed);
  Buffer b = {data, size, max_size};
  for (size_t edits = 1 + small(4); edits > 0; edits--) edit(&b);
  return b.size;
}

size_t cross_over(void (*graft)(Buffer *, Bytes), Bytes data, Bytes other, Buffer out, unsigned seed) {
  reseed(seed);
  append(&out, (Bytes){data.data, min(data.size, out.capacity)});
  graft(&out, other);
  return out.size;
}
