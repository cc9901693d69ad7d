/* JSON: edits whole values and members, so brackets and quotes stay balanced. */
#include "mutator.h"

static Grammar grammar = {
    ['V'] = RULE("@N", "@N", "@S", "@S", "@L", "[]", "{}", "[@V]", "[@V,@V,@V]", "{@M}", "{@M,@M}", "@W@V@W"),
    ['M'] = RULE("@K:@V"),
    /* Few keys, so that they collide, also when case is ignored. */
    ['K'] = RULE("\"a\"", "\"b\"", "\"A\"", "\"@w\"", "\"@w\"", "@S"),
    ['L'] = RULE("null", "true", "false"),
    ['S'] = RULE("\"\"", "\"@w\"", "\"@C\"", "\"@C@C@C\"", "\"/@P\"", "\"/@P/@P\""),
    ['P'] = RULE("a", "b", "@d", "-", "~0", "~1", "@w"),
    ['C'] = RULE("a", "@w", "@d", "@u", " ", "%s", "\\\"", "\\\\", "\\/", "\\b", "\\f", "\\n", "\\r", "\\t", "\\u0000",
                 "\\u00@H@H", "\\u@H@H@H@H", "\\ud8@H@H\\udc@H@H", "\\udb@H@H", "\\udf@H@H", "\x7f", "@X"),
    ['H'] = RULE("0", "1", "7", "8", "9", "a", "D", "e", "F"),
    ['N'] = RULE("0", "@d", "@d", "-@d", "@d.@d", "-@d.@de@d", "@dE-@d", "@de+@d", "@B", "-@B"),
    ['B'] = RULE("0.0", "2147483648", "9007199254740993", "9223372036854775807", "9223372036854775808",
                 "18446744073709551616", "1.7976931348623157e308", "1e309", "5e-324", "0.1000000000000000055511151231257827",
                 "123456789012345678901234567890123456789012345678901234567890123456789", "@Y"),
    ['W'] = RULE("", " ", "\n", "\t", "\r\n"),
    /* What a parser must refuse: in a string, and as a number. */
    ['X'] = RULE("\\x", "\\u12", "\x01", "\xc0\x80", "\xe2\x82", "\xf4\x90\x80\x80", "\xff"),
    ['Y'] = RULE("01", "1.", ".5", "1e", "0x1f", "NaN", "Infinity"),
};

typedef enum { VALUE, KEY, STRING, CONTAINER, MEMBER } Kind;

enum { TRACKED_DEPTH = 64, DEEPEST_NEST = 4096 };

typedef struct {
  size_t start, member_start;
} Level;

static size_t skip_space(Bytes in, size_t at) {
  while (at < in.size && in.data[at] <= ' ') at++;
  return at;
}

static size_t end_of_scalar(Bytes in, size_t at) {
  if (in.data[at++] != '"') {
    while (at < in.size && in.data[at] > ' ' && !is_any(in.data[at], ",]}:[{\"")) at++;
    return at;
  }
  while (at < in.size && in.data[at] != '"') at += in.data[at] == '\\' ? 2 : 1;
  return min(at + 1, in.size);
}

/* Draws one part of the kind. Broken JSON is scanned as far as it makes sense. */
static Draw find(Bytes in, Kind kind) {
  Draw draw = {0};
  Level levels[TRACKED_DEPTH];
  size_t depth = 0;
  for (size_t at = skip_space(in, 0), next; at < in.size; at = next) {
    uint8_t first = in.data[at];
    bool opens = first == '[' || first == '{', closes = first == ']' || first == '}';
    bool separates = first == ',' || first == ':';
    size_t start = at, end = opens || closes || separates ? at + 1 : end_of_scalar(in, at);
    next = skip_space(in, end);
    if (opens && ++depth < TRACKED_DEPTH) levels[depth] = (Level){at, next};
    if (first == ',' && depth < TRACKED_DEPTH) levels[depth].member_start = next;
    if (opens || separates || (closes && depth == 0)) continue;
    bool tracked = depth < TRACKED_DEPTH;
    if (closes && tracked) start = levels[depth].start;
    if (closes) depth--;
    if (!tracked) continue;

    bool is_key = next < in.size && in.data[next] == ':';
    if (kind == MEMBER && depth > 0 && !is_key) offer(&draw, levels[depth].member_start, end);
    if (kind == (is_key ? KEY : VALUE) || (kind == CONTAINER && closes) || (kind == STRING && first == '"'))
      offer(&draw, start, end);
  }
  return draw;
}

static void add_member(Buffer *b, Span container) {
  bool object = b->data[container.start] == '{';
  if (skip_space(all_of(b), container.start + 1) == container.end - 1)
    generate(b, point(container.start + 1), grammar, object ? "@M" : "@V");
  else
    generate(b, point(container.end - 1), grammar, object ? ",@M" : ",@V");
}

static void drop_member(Buffer *b, Span member) {
  size_t next = skip_space(all_of(b), member.end), before = member.start;
  while (before > 0 && b->data[before - 1] <= ' ') before--;
  if (next < b->size && b->data[next] == ',')
    member.end = next + 1;
  else if (before > 0 && b->data[before - 1] == ',')
    member.start = before - 1;
  erase(b, member);
}

static void repeat_member(Buffer *b, Span member) {
  if (!generate(b, member, grammar, "@_,@_") || length(member) > 32) return;
  repeat(b, member.start, part_of(b, (Span){member.start, member.end + 1}), one_in(4) ? small(64) : 0);
}

static void graft(Buffer *b, Bytes other) {
  Draw from = find(other, VALUE), to = find(all_of(b), VALUE);
  if (from.offered) replace(b, to.span, (Bytes){other.data + from.span.start, length(from.span)});
}

static void edit_value(Buffer *b, Span value) {
  static const char *const templates[] = {"@V", "@V", "@V", "[@_]", "[@_,@V]", "{@K:@_}", "{@M,@K:@_}"};
  if (one_in(128)) {
    bool array = one_in(2);
    nest(b, value, array ? "[" : "{\"a\":", array ? "]" : "}", small(DEEPEST_NEST));
  } else if (one_in(8)) {
    replace(b, (Span){0, b->size}, part_of(b, value));
  } else if (one_in(8)) {
    graft(b, all_of(b));
  } else {
    generate(b, value, grammar, PICK(templates));
  }
}

static void edit(Buffer *b) {
  static const Kind kinds[] = {VALUE, VALUE, VALUE, KEY, STRING, CONTAINER, CONTAINER, MEMBER};
  Kind kind = PICK(kinds);
  Draw part = find(all_of(b), kind);
  if (!part.offered) part = find(all_of(b), kind = VALUE);
  if (!part.offered) {
    generate(b, (Span){0, b->size}, grammar, "@V");
    return;
  }
  switch (kind) {
    case VALUE: edit_value(b, part.span); break;
    case KEY: generate(b, part.span, grammar, "@K"); break;
    case STRING: generate(b, point(one_in(2) ? part.span.start + 1 : part.span.end - 1), grammar, "@C"); break;
    case CONTAINER: add_member(b, part.span); break;
    case MEMBER: (one_in(2) ? drop_member : repeat_member)(b, part.span); break;
  }
}

size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t max_size, unsigned seed) {
  return stack_edits(edit, data, size, max_size, seed);
}

size_t LLVMFuzzerCustomCrossOver(const uint8_t *data, size_t size, const uint8_t *other, size_t other_size,
                                 uint8_t *out, size_t max_size, unsigned seed) {
  return cross_over(graft, (Bytes){data, size}, (Bytes){other, other_size}, (Buffer){out, 0, max_size}, seed);
}
