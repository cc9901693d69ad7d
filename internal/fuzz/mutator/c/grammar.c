/* Expands the templates of a text format's grammar. */
#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>

#include "mutator.h"

enum { MAX_DEPTH = 6 };

typedef struct {
  const char *const *const *rules;
  Bytes old;
  Buffer out;
  bool overflowed;
} Expansion;

static void emit(Expansion *e, Bytes bytes) { e->overflowed |= !append(&e->out, bytes); }

/* Only tokens without punctuation qualify, since a word must not disturb the syntax around it. */
static Bytes pick_word(void) {
  for (int tries = 0; tries < 4; tries++) {
    Bytes token = pick_token();
    size_t plain = 0;
    while (plain < token.size && (isalnum(token.data[plain]) || is_any(token.data[plain], "_-"))) plain++;
    if (plain == token.size && plain > 0 && isalpha(token.data[0])) return token;
  }
  return text("a");
}

static void emit_number(Expansion *e) {
  char digits[sizeof "4294967295"];
  snprintf(digits, sizeof digits, "%u", one_in(8) ? edge_value() : (unsigned)small(100));
  emit(e, text(digits));
}

static void emit_character(Expansion *e) {
  /* Latin, Greek and Cyrillic letters, letters with odd cases, kana, ideographs, emoji, anything. */
  static const Span blocks[] = {{0x80, 0x250},    {0x370, 0x500},   {0x1e00, 0x2200},   {0xfb00, 0xfb18},
                                {0x3040, 0x3100}, {0x4e00, 0xa000}, {0x1f300, 0x1f700}, {0x80, 0x110000}};
  Span block = PICK(blocks);
  LOCAL_BUFFER(encoded, 4);
  append_utf8(&encoded, (uint32_t)(block.start + below(length(block))));
  emit(e, all_of(&encoded));
}

static const char *pick_template(const char *const *rule) {
  size_t count = 0;
  while (rule[count]) count++;
  return rule[below(count)];
}

static void expand(Expansion *e, const char *template, int depth) {
  Bytes word = text("");
  while (!e->overflowed) {
    size_t literal = strcspn(template, "@");
    emit(e, (Bytes){(const uint8_t *)template, literal});
    if (!template[literal]) return;
    int symbol = template[literal + 1];
    template += literal + 2;
    switch (symbol) {
      case 'w': emit(e, word = pick_word()); break;
      case '=': emit(e, word); break;
      case 'd': emit_number(e); break;
      case 'u': emit_character(e); break;
      case '_': emit(e, e->old); break;
      default: expand(e, depth < MAX_DEPTH ? pick_template(e->rules[symbol]) : e->rules[symbol][0], depth + 1);
    }
  }
}

bool generate(Buffer *b, Span old, Grammar grammar, const char *template) {
  size_t room = b->capacity - b->size + length(old);
  Expansion e = {grammar, part_of(b, old), {malloc(room + 1), 0, room}, false};
  if (!e.out.data) return false;
  expand(&e, template, 0);
  bool done = !e.overflowed && replace(b, old, all_of(&e.out));
  free(e.out.data);
  return done;
}
