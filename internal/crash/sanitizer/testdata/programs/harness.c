/* Calls the bug that its argument names, and reports a hang as Harrow's driver does. */
#include <dlfcn.h>
#include <sanitizer/common_interface_defs.h>
#include <signal.h>
#include <stdio.h>
#include <sys/time.h>
#include <unistd.h>

static void sample(int signal) {
  static int samples;
  fprintf(stderr, "==1==ERROR: harrow: timeout after %d ticks\n", ++samples);
  __sanitizer_print_stack_trace();
  if (samples == 24) _exit(signal);
}

int main(int argc, char **argv) {
  struct itimerval ticks = {{0, 20000}, {0, 300000}};
  signal(SIGVTALRM, sample);
  setitimer(ITIMER_VIRTUAL, &ticks, NULL);
  int (*bug)(void) = (int (*)(void))dlsym(NULL, argv[argc - 1]);
  bug();
  return 0;
}
