/* Reads the round's settings. Env in mutator.go writes them. */
#include <stdio.h>
#include <stdlib.h>

#include "mutator.h"

enum { MAX_TOKENS = 4096, MAX_TOKEN_SIZE = 128 };

typedef struct {
  uint8_t size, data[MAX_TOKEN_SIZE];
} Token;

Settings settings;
static Token tokens[MAX_TOKENS];

static const char *variable(const char *name) {
  const char *value = getenv(name);
  return value ? value : "";
}

static const char *own_variable(const char *kind) {
  char name[64];
  snprintf(name, sizeof name, "HARROW_%s_%s", kind, mutator_name);
  return variable(name);
}

/* The line is one of dict.Format's: a quoted value with \\, \" and \xNN as escapes. */
static Token decode_token(const char *line) {
  Token token = {0};
  for (const char *at = line + 1; *at && *at != '"' && token.size < MAX_TOKEN_SIZE; at++) {
    uint8_t byte = (uint8_t)*at;
    int width = 0;
    if (byte == '\\' && sscanf(at, "\\x%2hhx%n", &byte, &width) == 1)
      at += width - 1;
    else if (byte == '\\' && at[1])
      byte = (uint8_t)*++at;
    token.data[token.size++] = byte;
  }
  return token;
}

static bool load_tokens(const char *path) {
  FILE *file = fopen(path, "r");
  if (!file) {
    perror(path);
    return false;
  }
  char line[4 * MAX_TOKEN_SIZE + sizeof "\"\"\n"];
  while (settings.token_count < MAX_TOKENS && fgets(line, sizeof line, file))
    if (line[0] == '"') tokens[settings.token_count++] = decode_token(line);
  return fclose(file) == 0;
}

static size_t read_numbers(const char *text, uint8_t *numbers, size_t room) {
  size_t count = 0;
  for (int width; count < room && sscanf(text, "%hhu%n", &numbers[count], &width) == 1; text += width) count++;
  return count;
}

bool load_settings(void) {
  settings = (Settings){.turn = strtoul(own_variable("TURN"), NULL, 10), .marker = text(variable("HARROW_MARKER"))};
  settings.max_len = strtoul(variable("HARROW_MAX_LEN"), NULL, 10);
  if (sscanf(own_variable("TRAILER"), "%zu %zu %zu", &settings.options, &settings.slots, &settings.slot_size) != 3)
    return false;

  settings.call_count = read_numbers(variable("HARROW_CALLS"), settings.calls, COUNT(settings.calls));
  settings.order_size = read_numbers(variable("HARROW_ORDERS"), settings.orders, COUNT(settings.orders));

  const char *path = own_variable("TOKENS");
  return !*path || load_tokens(path);
}

Bytes pick_token(void) {
  /* The best few dozen get most of the picks, and none is out of reach. */
  size_t among = min((size_t)32 << below(8), settings.token_count);
  const Token *token = &tokens[below(among)];
  return (Bytes){token->data, token->size};
}
