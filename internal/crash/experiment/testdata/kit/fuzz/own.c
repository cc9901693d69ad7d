/* The first byte picks a use of the library. */
#include <pthread.h>
#include <stdlib.h>
#include <string.h>

#include "../kit.h"

static volatile int noted;

static void on_word(void *user, const char *bytes, size_t length) { noted = bytes[length - 1] + (user != NULL); }

static void overreach(void *user, const char *bytes, size_t length) { noted = bytes[length] + (user != NULL); }

static kit_span pending;

static const unsigned char *supply(size_t *size) {
    *size = pending.length;
    return pending.text;
}

static void *nest(void *data) {
    noted = kit_nest(data);
    return NULL;
}

static __attribute__((noinline)) void jump_past_free(const unsigned char *data, size_t size) {
    jmp_buf on_error;
    if (setjmp(on_error)) return;
    kit_list *list = kit_list_parse(data, 0);
    kit_check(&on_error, data, size);
    kit_list_free(list);
}

static __attribute__((noinline)) void use_list(int use, const unsigned char *data, size_t size) {
    kit_list *list = kit_list_parse(data, size);
    switch (use) {
    case 'D':
        kit_list_find(list, 2);
        kit_list_delete(list, 2);
        kit_list_find(list, 2);
        break;
    case 'F':
        if (size > 2) kit_list_free(list);
        break;
    case 'W':
        kit_list_watch(list);
        kit_signal(data, size);
        kit_list_find(list, 2);
        break;
    case 'T': kit_list_next(list); break;
    case 'X': kit_list_drop(list, kit_list_top(list)); break;
    case 'I': kit_list_lookup(list); break;
    case 'N': kit_list_lookup(size > 2 ? NULL : (kit_list_index(list), list)); break;
    case 'P': kit_list_first(list); break;
    }
    kit_list_free(list);
}

static __attribute__((noinline)) void use_stack(int use, const unsigned char *data, size_t size) {
    kit_stack stack = {0};
    if (use != 'z') kit_stack_init(&stack);
    kit_stack_push(&stack, data, size);
    if (use != 'k') kit_stack_destroy(&stack);
}

int LLVMFuzzerTestOneInput(const unsigned char *data, size_t size) {
    if (size < 2) return 0;
    int use = *data++;
    size--;
    switch (use) {
    case 'q': kit_quoted(data, size); break;
    case 'e': kit_checksum(data, size); break;
    case 'n': kit_number(data, size); break;
    case 'h': kit_spin(data, size); break;
    case 'm': kit_remember(data, size); break;
    case 'l': kit_sum(data, data[0] & 15); break;
    case 's': kit_sum_span(&(kit_span){data, data[0] & 15}); break;
    case 'u': kit_sum_page(&(kit_page){&(kit_span){data, data[0] & 15}}); break;
    case 'b':
        pending = (kit_span){data, size};
        kit_pull(supply);
        break;
    case 'w': kit_words((const char *)data, size, on_word, NULL); break;
    case 'o': kit_words((const char *)data, size, overreach, NULL); break;
    case 'J': kit_check(NULL, data, size); break;
    case 'E': kit_digits(data, size); break;
    case 'j': jump_past_free(data, size); break;
    case 'c':
        if (kit_sum(data, size) == 'x') abort();
        break;
    case 'H': {
        pthread_t thread;
        pthread_attr_t small; /* a full stack takes a busy machine as long to fill as a hang */
        pthread_attr_init(&small);
        pthread_attr_setstacksize(&small, 1 << 18);
        if (!pthread_create(&thread, &small, nest, (void *)data)) pthread_join(thread, NULL);
        break;
    }
    case 'A':
    case 'B':
    case 'V':
    case 't': {
        char *text = strndup((const char *)data, size);
        if (use == 'A') kit_copy_in(text);
        else if (use == 'B') kit_integer(text, 16);
        else if (use == 'V') kit_value(&(kit_numeral){text, 16});
        else kit_escapes(text);
        free(text);
        break;
    }
    case 'g': {
        unsigned char digest[16];
        kit_digest(digest);
        break;
    }
    case 'f': {
        short frames[16];
        kit_frames(frames, 16, data);
        break;
    }
    case 'r': {
        size_t length;
        char *bytes = kit_unquote((const char *)data, size, &length);
        noted = bytes[length - 1];
        kit_free(bytes);
        break;
    }
    case 'p': {
        kit_pen pen = kit_pen_new();
        kit_ink_level(pen);
        kit_free(pen);
        break;
    }
    case '0': kit_first_byte(data, size - 1); break;
    case '1': {
        kit_job job = {0};
        kit_job_init(&job);
        kit_job_run(&job, data, size);
        break;
    }
    case '2':
        for (int i = 0; i < 3; i++) kit_free(kit_pair_new());
        break;
    case 'U':
        for (int i = 0; i < 3; i++) kit_list_parse(data, size);
        break;
    case 'k':
    case 'z': use_stack(use, data, size); break;
    default:
        if (strchr("DFILNPTWX", use)) use_list(use, data, size);
    }
    return 0;
}
