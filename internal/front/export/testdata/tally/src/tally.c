#include "answer.h"
#include "api.h"

static int answer(void) { return ANSWER; }

const char *tally_motto(void) { return answer() ? MOTTO : ""; }
