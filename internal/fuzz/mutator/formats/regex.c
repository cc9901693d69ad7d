/* Regular expressions: edits whole atoms, so groups and classes stay balanced. The grammar
 * mixes dialects, since an engine passes over or refuses what it does not know. */
#include "mutator.h"

static Grammar grammar = {
    ['R'] = RULE("@L", "@A", "@A@Q", "@R@R", "@R|@R", "@Z@R", "@R@Z"),
    ['A'] = RULE("@L", "@L", "@L@L@L", ".", "@E", "@E", "@C", "@C", "@G@R)", "@G@R)", "@B", "@O"),
    ['L'] = RULE("a", "a", "b", "A", "1", " ", "_", "ss", "@u", "@u", "\\n", "\\.", "@X"),
    ['X'] = RULE("\\x41", "\\x{@d}", "\\x{@d @d}", "\\xc3\\xa9", "\\u00df", "\\0@d", "\\o{@d}", "\\cA", "\\C-a", "\\M-a", "\\e"),
    ['E'] = RULE("\\d", "\\D", "\\w", "\\W", "\\s", "\\S", "\\h", "\\H", "\\v", "\\R", "\\N", "\\X", "\\p{@P}", "\\P{@P}",
                 "\\p{^@P}"),
    ['P'] = RULE("L", "Lu", "Nd", "Alpha", "Greek", "Han", "Any", "@w"),
    ['Z'] = RULE("^", "$", "\\b", "\\B", "\\A", "\\Z", "\\z", "\\G", "\\K", "\\<", "\\>", "\\y"),
    ['C'] = RULE("[@I]", "[^@I]", "[@I@I@I]", "[@I&&[^@I]]", "[@I[@I]]"),
    ['I'] = RULE("a-z", "0-9", "@L", "@L-@u", "@u", "@E", "\\x00-\\xff", "\\]", "-", "[:@K:]", "[:^@K:]", "[.a.]", "[=a=]"),
    ['K'] = RULE("alpha", "digit", "alnum", "upper", "lower", "space", "blank", "punct", "print", "graph", "cntrl", "xdigit", "word"),
    ['Q'] = RULE("*", "+", "?", "@T", "@T", "@T?", "@T+"),
    ['T'] = RULE("*", "+", "?", "{@D}", "{@D,}", "{,@D}", "{@D,@D}", "{0,@d}"),
    ['D'] = RULE("1", "0", "1", "2", "3"),
    ['N'] = RULE("n", "n", "m", "@D", "-1", "+1"),
    /* The openings of groups. */
    ['G'] = RULE("(", "(", "(", "(?:", "(?:", "(?=", "(?!", "(?<=", "(?<!", "(?>", "(?|", "(?~", "(?<n>", "(?<m>", "(?'n'",
                 "(?P<n>", "(?@F:", "(?@F-@F:"),
    ['F'] = RULE("i", "i", "m", "s", "x", "a", "u", "U", "@F@F"),
    /* References, each also with a group to refer to. */
    ['B'] = RULE("\\1", "\\@D", "\\k<@N>", "\\k<n+@D>", "\\g<@N>", "\\g{@N}", "(?@D)", "(?R)", "(?&n)", "(?P=n)", "(@R)\\1",
                 "(?<n>@R)\\k<n>", "(?<n>@R)\\g<n>", "(?<n>@L\\g<n>?@L)", "(@R)?(?(1)@A|@A)", "(?(<n>)@A)"),
    ['O'] = RULE("(?@F)", "(?-@F)", "(?#@w)", "\\Q@w.\\E", "(*FAIL)", "(*SKIP)", "(*@w)", "(*@w{@d})", "(?{@w})",
                 "(?(?=@A)@A|@A)", "(?~|@A|@A)"),
};

/* On a near miss these take exponential or high polynomial time. */
static const char *const backtracking[] = {"(@_+)+$", "(@_*)*b", "(@_|@_)*b", "(@_|@_@_)+$", "(.*@_){8}", "(@_?){12}@_{12}"};

typedef enum { ATOM, CLASS, QUANTIFIER } Kind;

enum { TRACKED_DEPTH = 32, DEEPEST_NEST = 512, LONGEST_NAME = 24 };

/* The end of a "{...}" or "<...>" that starts here, or at itself. */
static size_t skip_argument(Bytes in, size_t at) {
  if (at == in.size || (in.data[at] != '{' && in.data[at] != '<')) return at;
  for (size_t i = at + 1; i < min(in.size, at + LONGEST_NAME) && !is_any(in.data[i], "()[]\\"); i++)
    if (in.data[i] == '}' || in.data[i] == '>') return i + 1;
  return at;
}

static size_t end_of_class(Bytes in, size_t at) {
  for (size_t depth = 0; at < in.size;) {
    uint8_t byte = in.data[at++];
    if (byte == '\\') at++;
    if (byte == '[') depth++;
    if (byte == ']' && --depth == 0) break;
  }
  return min(at, in.size);
}

/* The end of the piece that starts here. A group's opening, such as "(?<=", is one piece. */
static size_t end_of_piece(Bytes in, size_t at) {
  size_t end = at + 1;
  if (end == in.size) return end;
  switch (in.data[at]) {
    case '\\': return is_any(in.data[end], "pPxokg") ? skip_argument(in, end + 1) : end + 1;
    case '[': return end_of_class(in, at);
    case '{': return skip_argument(in, at) > at ? skip_argument(in, at) : end;
    case '(':
      if (in.data[end] != '?' && in.data[end] != '*') return end;
      while (end < in.size && !is_any(in.data[end], "()[]\\"))
        if (is_any(in.data[end++], ":=!>|~")) break;
      return end;
    default:
      while (end < in.size && in.data[end] >> 6 == 2) end++; /* the rest of a UTF-8 character */
      return end;
  }
}

/* Draws one part of the kind. A whole group is an atom too. */
static Draw find(Bytes in, Kind kind) {
  Draw draw = {0};
  size_t open[TRACKED_DEPTH], depth = 0;
  for (size_t at = 0, end; at < in.size; at = end) {
    end = end_of_piece(in, at);
    switch (in.data[at]) {
      case '|': break;
      case '(':
        if (depth++ < TRACKED_DEPTH) open[depth - 1] = at;
        break;
      case ')':
        if (depth > 0 && --depth < TRACKED_DEPTH && kind == ATOM) offer(&draw, open[depth], end);
        break;
      case '*':
      case '+':
      case '?':
      case '{':
        if (kind == QUANTIFIER) offer(&draw, at, end);
        break;
      default:
        if (kind == ATOM || (kind == CLASS && in.data[at] == '[')) offer(&draw, at, end);
    }
  }
  return draw;
}

static void edit_atom(Buffer *b, Span atom) {
  static const char *const templates[] = {"",     "@A",   "@A",    "@R@_",   "@_@R",     "@Z@_",     "@_@Q",
                                          "@_@Q", "@_@_", "@_|@R", "@G@_)", "@G@_)@Q", "@G@_|@R)", "(?@F)@_"};
  if (one_in(256))
    nest(b, atom, one_in(2) ? "(" : "(?:", ")", small(DEEPEST_NEST));
  else /* Each time-out costs as much as thousands of executions. */
    generate(b, atom, grammar, one_in(128) ? PICK(backtracking) : PICK(templates));
}

static void edit(Buffer *b) {
  Kind kind = !one_in(4) ? ATOM : one_in(2) ? CLASS : QUANTIFIER;
  Draw part = find(all_of(b), kind);
  if (!part.offered && kind != ATOM) part = find(all_of(b), kind = ATOM);
  if (!part.offered)
    generate(b, (Span){0, b->size}, grammar, "@R");
  else if (kind == ATOM)
    edit_atom(b, part.span);
  else if (kind == CLASS)
    generate(b, point(part.span.end - 1), grammar, "@I");
  else
    generate(b, part.span, grammar, "@Q");
}

static void graft(Buffer *b, Bytes other) {
  Span from = find(other, ATOM).span, to = find(all_of(b), ATOM).span;
  if (one_in(2)) from = (Span){0, other.size};
  replace(b, one_in(2) ? to : point(to.start), (Bytes){other.data + from.start, length(from)});
}

size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t max_size, unsigned seed) {
  return stack_edits(edit, data, size, max_size, seed);
}

size_t LLVMFuzzerCustomCrossOver(const uint8_t *data, size_t size, const uint8_t *other, size_t other_size,
                                 uint8_t *out, size_t max_size, unsigned seed) {
  return cross_over(graft, (Bytes){data, size}, (Bytes){other, other_size}, (Buffer){out, 0, max_size}, seed);
}
