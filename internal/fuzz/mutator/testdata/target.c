/* A persistent target in which every mutator has something to find: a checksum of the input
 * picks one of many branches. */
#include <stdint.h>
#include <unistd.h>

__AFL_FUZZ_INIT();

static volatile int sink;

#define BRANCH(n) \
  if (sum == (n)) sink = (n);
#define BRANCH_4(n) BRANCH(n) BRANCH(n + 1) BRANCH(n + 2) BRANCH(n + 3)
#define BRANCH_16(n) BRANCH_4(n) BRANCH_4(n + 4) BRANCH_4(n + 8) BRANCH_4(n + 12)
#define BRANCH_64(n) BRANCH_16(n) BRANCH_16(n + 16) BRANCH_16(n + 32) BRANCH_16(n + 48)
#define BRANCH_256(n) BRANCH_64(n) BRANCH_64(n + 64) BRANCH_64(n + 128) BRANCH_64(n + 192)

int main(void) {
  __AFL_INIT();
  const uint8_t *data = __AFL_FUZZ_TESTCASE_BUF;
  while (__AFL_LOOP(100000)) {
    uint32_t sum = 0;
    for (uint32_t i = 0; i < __AFL_FUZZ_TESTCASE_LEN; i++) sum = (sum + data[i] + 1) * 2654435761u;
    sum >>= 19; /* about one input in eight is new */
    BRANCH_256(0) BRANCH_256(256) BRANCH_256(512) BRANCH_256(768)
  }
  return 0;
}
