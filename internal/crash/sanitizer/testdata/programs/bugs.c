/* One bug per function. The logs beside this folder come from it. */
#include <assert.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>

volatile int one = 1;
void *volatile kept;
char table[8];

static char *make(size_t size) { return kept = calloc(size, 1); }
static void drop(char *block) { free(block); }
static int peek(const char *block, int at) { return block[at]; }

int heap_read(void) { return peek(make(4), 3 + one); }
int heap_underflow(void) { return peek(make(4), -one); }
int heap_write(void) { return memset(make(4), 1, 11 + one) != NULL; }
int stack_write(void) {
  char before[4], name[8];
  kept = before;
  kept = name;
  return memset(kept, 1, 8 + one) != NULL;
}
int global_read(void) { return peek(kept = table, 7 + one); }
int use_after_free(void) {
  char *block = make(16);
  drop(block);
  return peek(kept, 2);
}
int double_free(void) {
  drop(make(16));
  drop(kept);
  return 0;
}
int bad_free(void) {
  drop(make(16) + one);
  return 0;
}
int negative_size(void) { return memmove(make(4), table, -one) != NULL; }
int null_member(void) { return ((struct { int a, b; } *)kept)->b; }
int null_in_libc(void) { return (int)strlen((char *)(long)one); }
int wild_write(void) { return *(int *)(0x7000000000L * one) = 1; }
int overflow(void) { return INT_MAX + one; }
int shift(void) { return one << (39 + one); }
int divide(void) { return 7 / (one - 1); }
int bad_index(void) { return table[8 + one]; }
int assertion(void) {
  assert(one == 2 && "one is two");
  return 0;
}
int aborts(void) { abort(); }
int huge(void) { return make((size_t)one << 44) != NULL; }
int leak(void) {
  for (int i = 0; i < 8; i++) *(char **)make(24) = malloc(100);
  for (int i = 0; i < 8; i++) kept = strdup("lost");
  kept = NULL;
  return 0;
}

static int value(int depth);
static int list(int depth) { return one ? value(depth + 1) ^ one : 0; }
static int value(int depth) { return peek(table, 0) + list(depth) * one; }
int recursion(void) { return value(0); }

static int step(int at) { return at ^ one; }
static int stride(int at) { return at | one; }
int hang(void) {
  int at = 0;
  while (one) at = stride(step(at));
  return at;
}
