/* For any format: puts dictionary tokens where a parser is likely to look for one. */
#include <ctype.h>

#include "mutator.h"

static bool in_word(uint8_t byte) { return isalnum(byte) || byte == '_'; }

/* The word around a place, which is empty between two other bytes. */
static Span word_at(const Buffer *b, size_t at) {
  Span word = point(at);
  while (word.start > 0 && in_word(b->data[word.start - 1])) word.start--;
  while (word.end < b->size && in_word(b->data[word.end])) word.end++;
  return word;
}

/* Magic numbers and headers sit near the start, often at a multiple of four. */
static size_t pick_place(const Buffer *b) {
  switch (below(6)) {
    case 0: return b->size;
    case 1: return small(b->size + 1);
    case 2: return small(b->size / 4 + 1) * 4;
    default: return below(b->size + 1);
  }
}

static void edit(Buffer *b) {
  static const char *const separators[] = {" ", "\n", "=", ":", ",", ": "};
  size_t at = pick_place(b);
  Bytes token = pick_token();
  if (token.size == 0) return;
  switch (below(8)) {
    case 0:
    case 1: replace(b, (Span){at, min(at + token.size, b->size)}, token); break;
    case 2: replace(b, word_at(b, at), token); break;
    case 3:
      at = word_at(b, at).start;
      insert(b, at, text(PICK(separators)));
      insert(b, at, token);
      break;
    case 4:
      insert(b, at, pick_token());
      insert(b, at, token);
      break;
    default: insert(b, at, token);
  }
}

size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t max_size, unsigned seed) {
  return stack_edits(edit, data, size, max_size, seed);
}
