#include "settings.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

enum { MAX_WORD = 255 };

struct entry {
    char *key, *value;
    struct entry *next;
};

struct settings {
    struct entry *first;
    size_t count;
};

struct cursor {
    const char *at, *end;
};

static int accept(struct cursor *c, char wanted) {
    if (c->at == c->end || *c->at != wanted) return 0;
    c->at++;
    return 1;
}

static void skip_blanks(struct cursor *c) {
    while (accept(c, ' ') || accept(c, '\t') || accept(c, '\r')) continue;
}

static int read_word(struct cursor *c, char *word) {
    size_t length = 0;
    while (c->at < c->end && (isalnum((unsigned char)*c->at) || *c->at == '_' || *c->at == '.')) {
        if (length == MAX_WORD) return 0;
        word[length++] = *c->at++;
    }
    word[length] = '\0';
    return length > 0;
}

static int read_quoted(struct cursor *c, char *word) {
    size_t length = 0;
    while (!accept(c, '"')) {
        if (c->at == c->end || length == MAX_WORD) return 0;
        char next = *c->at++;
        if (next == '\\') {
            next = *c->at++;
            if (next == 'n') next = '\n';
        }
        word[length++] = next;
    }
    word[length] = '\0';
    return 1;
}

static int read_line(struct cursor *c, settings *s) {
    char key[MAX_WORD + 1], value[MAX_WORD + 1];
    skip_blanks(c);
    if (read_word(c, key)) {
        skip_blanks(c);
        if (!accept(c, '=')) return 0;
        skip_blanks(c);
        if (!(accept(c, '"') ? read_quoted(c, value) : read_word(c, value))) return 0;
        if (settings_set(s, key, value) != 0) return 0;
        skip_blanks(c);
    }
    if (accept(c, '#')) {
        while (c->at < c->end && *c->at != '\n') c->at++;
    }
    return accept(c, '\n') || c->at == c->end;
}

settings *settings_parse(const char *text, size_t size) {
    struct cursor c = {text, text + size};
    settings *s = calloc(1, sizeof *s);
    while (s && c.at < c.end) {
        if (!read_line(&c, s)) {
            settings_free(s);
            return NULL;
        }
    }
    return s;
}

static struct entry *find(const settings *s, const char *key) {
    struct entry *e = s->first;
    while (e && strcmp(e->key, key) != 0) e = e->next;
    return e;
}

const char *settings_get(const settings *s, const char *key) {
    struct entry *e = find(s, key);
    return e ? e->value : NULL;
}

int settings_set(settings *s, const char *key, const char *value) {
    struct entry *e = find(s, key);
    char *copy = strdup(value);
    if (!copy) return -1;
    if (!e) {
        e = calloc(1, sizeof *e);
        if (!e || !(e->key = strdup(key))) {
            free(e);
            free(copy);
            return -1;
        }
        e->next = s->first;
        s->first = e;
        s->count++;
    }
    free(e->value);
    e->value = copy;
    return 0;
}

size_t settings_count(const settings *s) { return s->count; }

void settings_free(settings *s) {
    if (!s) return;
    for (struct entry *e = s->first, *next; e; e = next) {
        next = e->next;
        free(e->key);
        free(e->value);
        free(e);
    }
    free(s);
}
