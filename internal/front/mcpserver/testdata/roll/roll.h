/* Lists such as "a=1;b=2;", with a planted bug. */
#include <stddef.h>
#include <stdio.h>

#ifdef __cplusplus
extern "C" {
#endif

struct roll;

/* Each returns NULL if the list is malformed. */
struct roll *roll_parse(const char *text, size_t length);
struct roll *roll_load(const char *path);
struct roll *roll_read(FILE *stream);

/* Returns the value of a key, or -1. */
int roll_get(const struct roll *roll, const char *key);
void roll_free(struct roll *roll);

/* Adds up one int for each d of the format. */
int roll_sum(const char *format, ...);

#ifdef __cplusplus
}
#endif
