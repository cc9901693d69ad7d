#include "codec.h"

#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

long runs_encode(const uint8_t *in, size_t in_size, uint8_t *out, size_t out_size) {
    size_t size = 0;
    for (size_t at = 0, run; at < in_size; at += run) {
        for (run = 1; at + run < in_size && in[at + run] == in[at] && run < 256;) run++;
        // mend: for (run = 1; at + run < in_size && in[at + run] == in[at] && run < 255;) run++;
        if (size + 2 > out_size) return -1;
        out[size++] = (uint8_t)run, out[size++] = in[at];
    }
    return (long)size;
}

long runs_decode(const uint8_t *in, size_t in_size, uint8_t *out, size_t out_size) {
    size_t size = 0;
    if (in_size % 2) return -1;
    for (size_t at = 0; at < in_size; size += in[at], at += 2) {
        if (in[at] > out_size - size) return -1;
        memset(out + size, in[at + 1], in[at]);
    }
    return (long)size;
}

char *name_encode(const char *text) {
    char *hex = calloc(2 * strlen(text) + 1, 1);
    for (size_t i = 0; hex && text[i]; i++) sprintf(hex + 2 * i, "%02x", text[i] == '\\' ? '/' : (unsigned char)text[i]);
    return hex;
}

char *name_decode(const char *text) {
    char *name = calloc(strlen(text) / 2 + 1, 1);
    for (size_t i = 0; name && text[2 * i] && text[2 * i + 1]; i++) sscanf(text + 2 * i, "%2hhx", (unsigned char *)name + i);
    return name;
}

struct word { char letters[64]; };

/* A word stands in quotes, and is kept in lower case. */
word *word_parse(const char *text) {
    word read = {{0}};
    size_t size = 0;
    if (*text++ != '"') return NULL;
    for (; *text != '"'; text++) {
        if (*text == '\\') text++;
        if (!*text || size + 1 == sizeof read.letters) return NULL;
        read.letters[size++] = (char)tolower((unsigned char)*text);
    }
    word *made = text[1] ? NULL : malloc(sizeof *made);
    if (made) *made = read;
    return made;
}

char *word_print(const word *word)
{
    char *text = calloc(2 * sizeof word->letters + 3, 1), *end = text;
    if (!text) return NULL;
    *end++ = '"';
    for (const char *at = word->letters; *at; *end++ = *at++)
        if (*at == '\\') *end++ = '\\';
        // mend: if (*at == '\\' || *at == '"') *end++ = '\\';
    *end = '"';
    return text;
}

void word_free(word *word) { free(word); }
