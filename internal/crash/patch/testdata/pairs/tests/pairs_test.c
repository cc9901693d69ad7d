#include "pairs.h"

int main(void) { return pairs_count("A=1;B=2", 7) != 2; }
