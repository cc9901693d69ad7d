/* Lets an allocation of the library fail. The linker's --wrap leads the allocators here, and this
 * must be linked right after the library: a caller that lies before it is the library's code. */
#ifdef __cplusplus
extern "C" {
#endif
void harrow_library_end(void) {}
int harrow_allocation_fails(void **frame, int throws);
int *harrow_errno(void) __asm__("__errno_location");
__attribute__((weak)) void harrow_throw_bad_alloc(void) __asm__("_ZSt17__throw_bad_allocv");

#define HARROW_FAILS(asks, throws) \
    ((asks) && (__UINTPTR_TYPE__)__builtin_return_address(0) < (__UINTPTR_TYPE__)harrow_library_end && \
     harrow_allocation_fails((void **)__builtin_frame_address(0), throws) && (*harrow_errno() = 12 /* ENOMEM */))
#define HARROW_WRAP(type, name, params, args, asks, throws, failure) \
    __attribute__((weak)) type __real_##name params; \
    type __wrap_##name params { return HARROW_FAILS(asks, throws) ? failure : __real_##name args; }

typedef __SIZE_TYPE__ harrow_size;
HARROW_WRAP(void *, malloc, (harrow_size n), (n), n, 0, 0)
HARROW_WRAP(void *, calloc, (harrow_size n, harrow_size each), (n, each), n && each, 0, 0)
HARROW_WRAP(void *, realloc, (void *old, harrow_size n), (old, n), n, 0, 0)
HARROW_WRAP(void *, reallocarray, (void *old, harrow_size n, harrow_size each), (old, n, each), n && each, 0, 0)
HARROW_WRAP(void *, aligned_alloc, (harrow_size to, harrow_size n), (to, n), n, 0, 0)
HARROW_WRAP(int, posix_memalign, (void **block, harrow_size to, harrow_size n), (block, to, n), n, 0, 12)
HARROW_WRAP(char *, strdup, (const char *text), (text), 1, 0, 0)
HARROW_WRAP(char *, strndup, (const char *text, harrow_size n), (text, n), 1, 0, 0)
HARROW_WRAP(int, vasprintf, (char **text, const char *format, __builtin_va_list rest), (text, format, rest), 1, 0, -1)
/* new and new[], and the same with std::nothrow */
HARROW_WRAP(void *, _Znwm, (harrow_size n), (n), harrow_throw_bad_alloc, 1, (harrow_throw_bad_alloc(), (void *)0))
HARROW_WRAP(void *, _Znam, (harrow_size n), (n), harrow_throw_bad_alloc, 1, (harrow_throw_bad_alloc(), (void *)0))
HARROW_WRAP(void *, _ZnwmRKSt9nothrow_t, (harrow_size n, void *tag), (n, tag), 1, 0, 0)
HARROW_WRAP(void *, _ZnamRKSt9nothrow_t, (harrow_size n, void *tag), (n, tag), 1, 0, 0)

int __wrap_asprintf(char **text, const char *format, ...) {
    if (HARROW_FAILS(1, 0)) return -1;
    __builtin_va_list rest;
    __builtin_va_start(rest, format);
    int size = __real_vasprintf(text, format, rest);
    __builtin_va_end(rest);
    return size;
}
#ifdef __cplusplus
}
#endif
