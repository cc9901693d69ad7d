#include "../kit.h"

int main(void) { return kit_list_title(kit_list_parse(NULL, 0)); }
