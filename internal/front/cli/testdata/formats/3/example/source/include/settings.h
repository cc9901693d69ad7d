/* A reader for lines of the form `key = value` or `key = "quoted value"`.
 * It has one planted bug, for Harrow to find. Do not use it for anything else. */
#ifndef SETTINGS_H
#define SETTINGS_H

#include <stddef.h>

typedef struct settings settings;

/* Parses `size` bytes, which need not end with a NUL. Returns NULL if they are malformed. */
settings *settings_parse(const char *text, size_t size);

/* Returns the value of a key, or NULL. It lives until the key is set again or `s` is freed. */
const char *settings_get(const settings *s, const char *key);

/* Copies the key and the value into `s`. Returns 0, or -1 if memory runs out. */
int settings_set(settings *s, const char *key, const char *value);

/* Returns the number of keys. */
size_t settings_count(const settings *s);

void settings_free(settings *s);

#endif
