/* Stands in for afl-fuzz, so that a mutator can run under the sanitizers. It reads cases of
 * input, other input and size limit, and writes each case's chain of mutations. Sizes and
 * numbers are 32 bits wide, in little-endian order. */
#include <stdio.h>
#include <stdlib.h>

#include "mutator.h"

void *afl_custom_init(void *afl, unsigned seed);
size_t afl_custom_fuzz(void *state, uint8_t *input, size_t size, uint8_t **out, uint8_t *other, size_t other_size,
                       size_t max_size);
void afl_custom_deinit(void *state);

static size_t read_number(void) {
  uint8_t bytes[4];
  if (fread(bytes, sizeof bytes, 1, stdin) != 1) abort();
  return load_number(bytes, sizeof bytes, false);
}

/* Blocks have their exact size, so that any access past the end is caught. */
static Buffer read_block(void) {
  size_t size = read_number();
  Buffer block = {malloc(size), size, size};
  if (fread(block.data, 1, size, stdin) != size) abort();
  return block;
}

static void write_block(Buffer block) {
  uint8_t size[4];
  store_number(size, (uint32_t)block.size, sizeof size, false);
  fwrite(size, sizeof size, 1, stdout);
  fwrite(block.data, 1, block.size, stdout);
}

int main(void) {
  void *state = afl_custom_init(NULL, 1);
  for (size_t cases = read_number(); cases > 0; cases--) {
    Buffer input = read_block(), other = read_block();
    size_t max_size = read_number();
    for (size_t steps = read_number(); steps > 0; steps--) {
      uint8_t *out;
      size_t size = afl_custom_fuzz(state, input.data, input.size, &out, other.size ? other.data : NULL, other.size, max_size);
      if (size > 0) {
        free(input.data);
        input = (Buffer){memcpy(malloc(size), out, size), size, size};
      }
      write_block(input);
    }
    free(input.data);
    free(other.data);
  }
  afl_custom_deinit(state);
  return 0;
}
