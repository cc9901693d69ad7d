#include <stddef.h>
#include <stdint.h>

/* Each returns the size of its output, or -1. */
long runs_encode(const uint8_t *in, size_t in_size, uint8_t *out, size_t out_size);
long runs_decode(const uint8_t *in, size_t in_size, uint8_t *out, size_t out_size);

/* A backslash in a name becomes a slash. */
char *name_encode(const char *text);
char *name_decode(const char *text);

typedef struct word word;
word *word_parse(const char *text);
char *word_print(const word *word);
void word_free(word *word);
