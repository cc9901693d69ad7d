/* Edits the trailer of choices as a list of calls. Blind edits seldom hit the
 * trailer of a large input, and any insertion there garbles every choice before it. */
#include "mutator.h"

static uint8_t *slot(uint8_t *trailer, size_t index) { return trailer + settings.options + index * settings.slot_size; }

/* The number of slots up to the last one in use. */
static size_t used_slots(uint8_t *trailer) {
  size_t used = settings.slots;
  while (used > 0 && *slot(trailer, used - 1) == 0) used--;
  return used;
}

/* Most choices index a short list or are a word of flags. */
static uint8_t new_value(uint8_t old) {
  switch (below(8)) {
    case 0: return (uint8_t)random32();
    case 1: return (uint8_t)edge_value();
    case 2: return old ^ (uint8_t)(1 << below(8));
    case 3: return old + (one_in(2) ? 1 : 255);
    default: return (uint8_t)small(64);
  }
}

static void change_one(uint8_t *bytes, size_t count) {
  if (count == 0) return;
  uint8_t *chosen = bytes + small(count); /* a call uses only its first few arguments */
  *chosen = new_value(*chosen);
}

static void change_option(uint8_t *trailer) {
  if (settings.options > 0) change_one(trailer + below(settings.options), 1);
}

/* A function that checks many arguments accepts few mixtures, and mostly ones of these. */
static void fill_plainly(uint8_t *call, uint8_t number) {
  static const uint8_t plain[] = {0, 0, 0, 1, 1, 2, 4, 8};
  call[0] = number;
  for (size_t i = 1; i < settings.slot_size; i++) call[i] = PICK(plain);
}

static void fill_call(uint8_t *call) {
  fill_plainly(call, settings.calls[below(settings.call_count)]);
  if (one_in(3)) return;
  for (size_t i = 1; i < settings.slot_size; i++) call[i] = one_in(3) ? 0 : new_value(0);
}

/* Replaces the calls from some slot on with the rest of an order of the project's. Any of its calls
 * may end an input early, so some are left out. */
static void follow_order(uint8_t *trailer) {
  size_t index = one_in(2) ? 0 : below(used_slots(trailer) + 1), kept = 1 + below(4);
  memset(slot(trailer, index), 0, (settings.slots - index) * settings.slot_size);
  for (size_t at = below(settings.order_size); at < settings.order_size && settings.orders[at] && index < settings.slots; at++)
    if (below(4) < kept) fill_plainly(slot(trailer, index++), settings.orders[at]);
}

/* Moves calls on as far as the next empty slot, so the call at index is there twice. A full
 * list loses its last call. */
static void open_slot(uint8_t *trailer, size_t index) {
  size_t gap = index;
  while (gap + 1 < settings.slots && *slot(trailer, gap) != 0) gap++;
  memmove(slot(trailer, index + 1), slot(trailer, index), (gap - index) * settings.slot_size);
}

static void delete_call(uint8_t *trailer, size_t index) {
  memmove(slot(trailer, index), slot(trailer, index + 1), (settings.slots - index - 1) * settings.slot_size);
  memset(slot(trailer, settings.slots - 1), 0, settings.slot_size);
}

static void swap_calls(uint8_t *a, uint8_t *b) {
  for (size_t i = 0; i < settings.slot_size; i++) {
    uint8_t kept = a[i];
    a[i] = b[i];
    b[i] = kept;
  }
}

static void edit_calls(uint8_t *trailer) {
  size_t used = used_slots(trailer), index = below(used);
  switch (used == 0 ? 0 : below(12)) {
    case 0:
    case 1:
    case 2:
    case 3:
      index = min(one_in(2) ? used : index, settings.slots - 1);
      open_slot(trailer, index);
      fill_call(slot(trailer, index));
      break;
    case 4: fill_call(slot(trailer, index)); break;
    case 5: delete_call(trailer, index); break;
    case 6: swap_calls(slot(trailer, index), slot(trailer, below(used))); break;
    case 7: open_slot(trailer, index); break;
    default: change_one(slot(trailer, index) + 1, settings.slot_size - 1);
  }
}

/* Takes the other input's options, its calls from some slot on, or both. */
static void borrow(uint8_t *trailer, const uint8_t *other) {
  size_t calls = (size_t)(slot(trailer, below(used_slots(trailer) + 1)) - trailer);
  Span parts[] = {{0, settings.options}, {calls, trailer_size()}, {0, trailer_size()}};
  Span part = PICK(parts);
  memcpy(trailer + part.start, other + part.start, length(part));
}

void mutate_trailer(uint8_t *trailer, const uint8_t *other, unsigned seed) {
  reseed(seed);
  bool has_calls = settings.slots > 0 && settings.call_count > 0;
  if (has_calls && settings.order_size > 0 && one_in(5)) {
    follow_order(trailer);
    return;
  }
  for (size_t edits = 1 + small(8); edits > 0; edits--) {
    if (other && one_in(12))
      borrow(trailer, other);
    else if (has_calls && !one_in(4))
      edit_calls(trailer);
    else
      change_option(trailer);
  }
}
