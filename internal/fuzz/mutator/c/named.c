/* The unit of one mutator, whose source lies beside it as chosen.c. */
#include "chosen.c"

const char mutator_name[] = MUTATOR_NAME;
