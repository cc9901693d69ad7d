/* Binary records of type, length and value. The widths and byte order are inferred from
 * each input. Lengths are kept right, but for one deliberate lie now and then. */
#include "mutator.h"

typedef struct {
  size_t type_size, length_size;
  bool big_endian;
} Shape;

/* records.go tries the same ones. */
static const Shape shapes[] = {{1, 1, true}, {1, 2, true},  {1, 2, false}, {2, 2, true},  {2, 2, false}, {1, 4, true},
                               {1, 4, false}, {2, 4, true}, {2, 4, false}, {4, 4, true}, {4, 4, false}};

enum { MAX_PREAMBLE = 8, JUDGED_RECORDS = 32, MAX_VALUE = 4096, MAX_NESTING = 3 };

/* Where an input's records start, and how they are written. */
typedef struct {
  Shape shape;
  size_t start;
} Chain;

static size_t header_size(Shape s) { return s.type_size + s.length_size; }

/* The end of the record that starts here, or 0 if none fits. */
static size_t end_of_record(Bytes in, Shape s, size_t at) {
  if (in.size - at < header_size(s)) return 0;
  size_t size = load_number(in.data + at + s.type_size, s.length_size, s.big_endian);
  return size <= in.size - at - header_size(s) ? at + header_size(s) + size : 0;
}

/* Wide lengths seldom fit by chance, and empty records are what any run of zeros looks like. */
static size_t plausibility(Bytes in, Chain c) {
  size_t score = 0, at = c.start, count = 0;
  for (size_t end; count < JUDGED_RECORDS && (end = end_of_record(in, c.shape, at)); count++, at = end)
    score += end - at > header_size(c.shape) ? 4 * c.shape.length_size * header_size(c.shape) : 1;
  return at == in.size || count == JUDGED_RECORDS ? 16 * score : score;
}

static Chain infer(Bytes in) {
  Chain best = {PICK(shapes), below(min(in.size, MAX_PREAMBLE) + 1)};
  size_t most = 0;
  for (size_t start = 0; start <= min(in.size, MAX_PREAMBLE); start++) {
    for (size_t i = 0; i < COUNT(shapes); i++) {
      size_t score = plausibility(in, (Chain){shapes[i], start});
      if (score > most) best = (Chain){shapes[i], start}, most = score;
    }
  }
  return best;
}

static Draw find(Bytes in, Chain c) {
  Draw draw = {point(c.start), 0};
  for (size_t at = c.start, end; (end = end_of_record(in, c.shape, at)); at = end) offer(&draw, at, end);
  return draw;
}

static void put_record(Buffer *b, Span old, Shape s, uint32_t type, Bytes value) {
  if (value.size > MAX_VALUE || (uint64_t)value.size >> 8 * s.length_size) return;
  LOCAL_BUFFER(record, 8 + MAX_VALUE);
  append_number(&record, type, s.type_size, s.big_endian);
  append_number(&record, (uint32_t)value.size, s.length_size, s.big_endian);
  append(&record, value);
  replace(b, old, all_of(&record));
}

static uint32_t new_type(Shape s) {
  Bytes token = pick_token();
  if (token.size == s.type_size) return load_number(token.data, s.type_size, s.big_endian);
  return (uint32_t)small(256);
}

static void add_record(Buffer *b, size_t at, Shape s) {
  LOCAL_BUFFER(value, 128);
  if (one_in(2))
    append(&value, pick_token());
  else
    append_random(&value, small(value.capacity));
  put_record(b, point(at), s, new_type(s), all_of(&value));
}

static bool is_chain(Bytes in, Shape s) {
  size_t at = 0;
  while (at < in.size && (at = end_of_record(in, s, at))) {}
  return at > 0;
}

static void edit_chain(Buffer *b, Chain c, int nesting) {
  Shape s = c.shape;
  Draw found = find(all_of(b), c);
  Span record = found.span;
  if (!found.offered || one_in(6)) {
    add_record(b, one_in(2) ? record.start : record.end, s);
    return;
  }
  uint32_t type = load_number(b->data + record.start, s.type_size, s.big_endian);
  LOCAL_BUFFER(value, MAX_VALUE);
  switch (below(8)) {
    case 0: erase(b, record); break;
    case 1: repeat(b, record.end, part_of(b, record), length(record) < 32 ? 1 + small(16) : 1); break;
    case 2: /* move */
      if (append(&value, part_of(b, record)) && erase(b, record)) insert(b, find(all_of(b), c).span.start, all_of(&value));
      break;
    case 3: store_number(b->data + record.start, new_type(s), s.type_size, s.big_endian); break;
    case 4: put_record(b, record, s, one_in(2) ? type : new_type(s), part_of(b, record)); break; /* nest */
    default:
      if (!append(&value, part_of(b, (Span){record.start + header_size(s), record.end}))) break;
      if (nesting < MAX_NESTING && is_chain(all_of(&value), s) && !one_in(4))
        edit_chain(&value, (Chain){s, 0}, nesting + 1);
      else
        mutate_bytes(&value);
      put_record(b, record, s, type, all_of(&value));
  }
}

static void falsify_length(Buffer *b, Chain c) {
  Draw record = find(all_of(b), c);
  if (!record.offered) return;
  uint32_t truth = (uint32_t)(length(record.span) - header_size(c.shape));
  uint32_t lie = one_in(2) ? edge_value() : one_in(2) ? truth + 1 : truth - 1;
  store_number(b->data + record.span.start + c.shape.type_size, lie, c.shape.length_size, c.shape.big_endian);
}

size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t max_size, unsigned seed) {
  reseed(seed);
  Buffer b = {data, size, max_size};
  Chain chain = infer(all_of(&b));
  for (size_t edits = 1 + small(4); edits > 0; edits--) edit_chain(&b, chain, 0);
  if (one_in(8)) falsify_length(&b, chain);
  return b.size;
}

static void graft(Buffer *b, Bytes other) {
  Span from = find(other, infer(other)).span;
  insert(b, find(all_of(b), infer(all_of(b))).span.end, (Bytes){other.data + from.start, length(from)});
}

size_t LLVMFuzzerCustomCrossOver(const uint8_t *data, size_t size, const uint8_t *other, size_t other_size,
                                 uint8_t *out, size_t max_size, unsigned seed) {
  return cross_over(graft, (Bytes){data, size}, (Bytes){other, other_size}, (Buffer){out, 0, max_size}, seed);
}
