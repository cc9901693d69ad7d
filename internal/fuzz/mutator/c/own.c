/* Hands each mutation to the harness's own mutator, in a process of the harness's binary. The
 * driver's mutate.h is the other end. */
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "mutator.h"

static FILE *requests, *answers;

static void start_server(void) {
  int there[2], back[2];
  char *binary = getenv("HARROW_BINARY");
  if (!binary || pipe(there) || pipe(back)) abort();
  if (fork() == 0) {
    dup2(there[0], STDIN_FILENO);
    dup2(back[1], STDOUT_FILENO);
    for (int file = STDERR_FILENO + 1; file < 256; file++) close(file); /* it is no target of this afl-fuzz */
    unsetenv("__AFL_SHM_ID");
    unsetenv("__AFL_SHM_FUZZ_ID");
    execl(binary, binary, "mutate", (char *)NULL);
    _exit(1);
  }
  close(there[0]);
  close(back[1]);
  if (!(requests = fdopen(there[1], "w")) || !(answers = fdopen(back[0], "r"))) abort();
}

/* A server that has died takes afl-fuzz with it, and the round goes on without this mutator. */
size_t LLVMFuzzerCustomCrossOver(const uint8_t *data, size_t size, const uint8_t *other, size_t other_size,
                                 uint8_t *out, size_t max_size, unsigned seed) {
  if (!requests) start_server();
  uint32_t asked[] = {(uint32_t)size, (uint32_t)other_size, (uint32_t)max_size, seed}, answer;
  fwrite(asked, sizeof asked, 1, requests);
  fwrite(data, 1, size, requests);
  fwrite(other, 1, other_size, requests);
  if (fflush(requests) || fread(&answer, sizeof answer, 1, answers) != 1 || answer > max_size) abort();
  if (fread(out, 1, answer, answers) != answer) abort();
  return answer;
}

size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t max_size, unsigned seed) {
  return LLVMFuzzerCustomCrossOver(data, size, data, 0, data, max_size, seed);
}
