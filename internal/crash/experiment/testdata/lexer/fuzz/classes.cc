/* The first byte picks a use of the library. */
#include "../lexer.hpp"

static volatile int noted;

struct Reader : kit::Listener {
    void on_token(const char *bytes, size_t length) override { noted = bytes[length - 1]; }
};

extern "C" int LLVMFuzzerTestOneInput(const char *data, size_t size) {
    if (size < 2) return 0;
    kit::Lexer lexer;
    Reader reader;
    switch (data[0]) {
    case 't': noted = kit::last_of(data + 1, size - 1); break;
    case 'v': lexer.tell(reader, data + 1, size - 1); break;
    case 'x': lexer.feed(data + 1, size - 1); break;
    case 'n': noted = lexer.weigh(data + 1); break;
    case 'l':
        lexer.peek(data + 1);
        noted = lexer.marked();
        break;
    case 'd':
        try {
            lexer.feed("?", 1);
        } catch (kit::Refusal &) {
            lexer.feed(data + 1, size - 1);
        }
        noted = lexer.marked();
    }
    return 0;
}
