#include <stddef.h>

namespace kit {
struct Refusal {};

struct Listener {
    virtual void on_token(const char *bytes, size_t length) = 0;
};

template <class Unit> Unit last_of(const Unit *units, size_t count) { return units[count - (units[0] != '!')]; /* bug */ }

class Lexer {
public:
    ~Lexer() { delete[] kept_; }

    void feed(const char *data, size_t size) {
        if (data[0] == '?') throw Refusal();
        char *copy = new char[size]();
        delete[] kept_;
        kept_ = mark_ = copy;
        if (data[0] != '!') return;
        kept_ = nullptr;
        delete[] copy; /* bug: mark_ points here */
    }

    __attribute__((noinline)) void peek(const char *data) {
        char first[] = {data[0]};
        if (first[0] == '!') mark_ = first; /* bug */
    }

    __attribute__((noinline)) int weigh(const char *data, const int *scale = nullptr) const { return data[0] == '!' ? *scale : 0; /* bug */ }

    int marked() const { return mark_ ? *mark_ : 0; }

    void tell(Listener &listener, const char *data, size_t size) const { listener.on_token(data, size + (data[0] == '!')); /* bug */ }

private:
    char *kept_ = nullptr, *mark_ = nullptr;
};
}
