/* What a mutator defines, and the tools it may use. */
#ifndef HARROW_MUTATOR_H
#define HARROW_MUTATOR_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

/* A mutator defines one or more of these three. The first two are libFuzzer's, see only
 * payloads, and return the new size. */
size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t max_size, unsigned seed);
size_t LLVMFuzzerCustomCrossOver(const uint8_t *data, size_t size, const uint8_t *other, size_t other_size,
                                 uint8_t *out, size_t max_size, unsigned seed);
/* other is another input's trailer, or NULL. */
void mutate_trailer(uint8_t *trailer, const uint8_t *other, unsigned seed);

#define EXPORT __attribute__((visibility("default")))
#define COUNT(array) (sizeof(array) / sizeof *(array))

static inline size_t min(size_t a, size_t b) { return a < b ? a : b; }

/* Bytes that someone else owns. */
typedef struct {
  const uint8_t *data;
  size_t size;
} Bytes;

/* A part of a buffer, from start up to but not including end. */
typedef struct {
  size_t start, end;
} Span;

/* Bytes being edited. An edit that would pass the capacity is refused and changes nothing. */
typedef struct {
  uint8_t *data;
  size_t size, capacity;
} Buffer;

/* An empty buffer that lives as long as the enclosing block. */
#define LOCAL_BUFFER(name, capacity) \
  uint8_t name##_storage[capacity];  \
  Buffer name = {name##_storage, 0, capacity}

static inline Bytes text(const char *string) { return (Bytes){(const uint8_t *)string, strlen(string)}; }
static inline Bytes all_of(const Buffer *b) { return (Bytes){b->data, b->size}; }
static inline Bytes part_of(const Buffer *b, Span s) { return (Bytes){b->data + s.start, s.end - s.start}; }
static inline size_t length(Span s) { return s.end - s.start; }
static inline bool is_any(uint8_t byte, const char *set) { return byte && strchr(set, byte); }
static inline Span point(size_t at) { return (Span){at, at}; }

/* Chance. The same seed gives the same choices. */
void reseed(unsigned seed);
uint32_t random32(void);
size_t below(size_t limit); /* 0 for a limit of 0 */
size_t small(size_t limit); /* below limit, with each order of magnitude equally likely */
uint32_t edge_value(void);  /* near zero or near a power of two */
static inline bool one_in(size_t n) { return below(n) == 0; }
#define PICK(array) ((array)[below(COUNT(array))])

/* A fair draw among spans whose number is not known beforehand. */
typedef struct {
  Span span;
  size_t offered; /* 0 means that there is no span */
} Draw;

static inline void offer(Draw *draw, size_t start, size_t end) {
  if (one_in(++draw->offered)) draw->span = (Span){start, end};
}

/* Editing. The new bytes may lie in the buffer itself. */
bool replace(Buffer *b, Span old, Bytes with);
static inline bool insert(Buffer *b, size_t at, Bytes what) { return replace(b, point(at), what); }
static inline bool append(Buffer *b, Bytes what) { return insert(b, b->size, what); }
static inline bool erase(Buffer *b, Span s) { return replace(b, s, text("")); }
void repeat(Buffer *b, size_t at, Bytes what, size_t times);
void nest(Buffer *b, Span s, const char *open, const char *close, size_t depth); /* both sides or neither */
void append_utf8(Buffer *b, uint32_t code_point);
void append_number(Buffer *b, uint32_t value, size_t width, bool big_endian);
void append_random(Buffer *b, size_t count);
void mutate_bytes(Buffer *b); /* one small edit that knows no format */
uint32_t load_number(const uint8_t *at, size_t width, bool big_endian);
void store_number(uint8_t *at, uint32_t value, size_t width, bool big_endian);
Span random_span(size_t size, size_t longest); /* empty only if size is 0 */

/* The body of a typical LLVMFuzzerCustomMutator: a few edits in a row. */
size_t stack_edits(void (*edit)(Buffer *), uint8_t *data, size_t size, size_t max_size, unsigned seed);
/* The body of a typical LLVMFuzzerCustomCrossOver: graft edits a copy of data. */
size_t cross_over(void (*graft)(Buffer *, Bytes), Bytes data, Bytes other, Buffer out, unsigned seed);

/* A grammar gives each rule a capital letter and a list of templates, which may hold
 *   @X  rule X              @w  a word of the dictionary   @=  this template's last word again
 *   @d  a decimal number    @u  a non-ASCII character      @_  the bytes being replaced
 * A rule's first template is taken once the depth runs out, so it must lead to no cycle. */
typedef const char *const *const Grammar['Z' + 1];
#define RULE(...) (const char *const[]){__VA_ARGS__, NULL}
/* Replaces old by an expansion of the template, whole or not at all. */
bool generate(Buffer *b, Span old, Grammar grammar, const char *template);

/* The round's settings, from the environment. */
typedef struct {
  size_t turn;                      /* its usual number of mutations on one queue entry */
  size_t max_len;                   /* of an input; 0 for no limit */
  Bytes marker;                     /* that starts a second payload; empty if the harness takes none */
  size_t options, slots, slot_size; /* the trailer's layout */
  uint8_t calls[512];               /* the enabled calls' numbers, the favoured ones more than once */
  uint8_t orders[4096];             /* sequences of such numbers that the project makes, each ended by 0 */
  size_t call_count, order_size;
  size_t token_count;
} Settings;

extern const char mutator_name[];
extern Settings settings;
bool load_settings(void);
Bytes pick_token(void); /* better tokens more often; empty if there are none */
static inline size_t trailer_size(void) { return settings.options + settings.slots * settings.slot_size; }

/* The turn on a queue entry. */
bool turn_is_over(void);
void propose(void); /* the next input to run is this mutator's */

#endif
