/* Aborts when the harness catches an exception that the standard library threw at its caller's
 * mistake. The report is printed when that is thrown, since the stack is gone afterwards. */
extern "C" {
extern char __executable_start, _etext;
int harrow_print(int file, const char *format, ...) __asm__("dprintf");
void __sanitizer_print_stack_trace(void);
void __interceptor___cxa_throw(void *exception, void *type, void (*destroy)(void *));
__attribute__((weak)) void harrow_note(unsigned note);
}

static const struct { const char *mangled, *name; bool is_inline; } harrow_mistakes[] = {
    {"St12out_of_range", "out_of_range", false},
    {"St12length_error", "length_error", false},
    {"St16invalid_argument", "invalid_argument", false},
    {"St11logic_error", "logic_error", false},
    {"St17bad_function_call", "bad_function_call", false},
    {"St20bad_array_new_length", "bad_array_new_length", false},
    {"St8bad_cast", "bad_cast", false},
    {"St19bad_optional_access", "bad_optional_access", true},
    {"St18bad_variant_access", "bad_variant_access", true},
    {"St12bad_any_cast", "bad_any_cast", true},
};
/* Of the last exception: its row, from 1, or 0; and whether the standard library threw it. */
static __thread unsigned harrow_row;
static __thread bool harrow_is_mistake, harrow_is_own;

void harrow_throw(void *exception, void *type, void (*destroy)(void *)) __asm__("__cxa_throw");
void harrow_throw(void *exception, void *type, void (*destroy)(void *)) {
    const char *thrower = (const char *)__builtin_return_address(0), *name = ((const char **)type)[1];
    harrow_row = sizeof harrow_mistakes / sizeof *harrow_mistakes;
    while (harrow_row > 0 && __builtin_strcmp(name, harrow_mistakes[harrow_row - 1].mangled)) harrow_row--;
    harrow_is_own = &__executable_start <= thrower && thrower < &_etext;
    harrow_is_mistake = harrow_row > 0 && (!harrow_is_own || harrow_mistakes[harrow_row - 1].is_inline);
    if (harrow_is_mistake) {
        harrow_print(2, "==0==ERROR: harrow: escaping-exception std::%s\n", harrow_mistakes[harrow_row - 1].name);
        __sanitizer_print_stack_trace();
    }
    __interceptor___cxa_throw(exception, type, destroy);
}

/* Notes the row of each exception that gets here. */
void harrow_caught() {
    if (harrow_note && (harrow_is_own || harrow_is_mistake)) harrow_note(harrow_row);
    if (harrow_is_mistake) __builtin_abort();
}
