/* What harnesses of C++ add to runtime.c, by the same rule. */

/* The objects of one class that calls choose from. Choice 0 is the oldest. */
template <class T> struct object_pool {
    T *all[48];
    bool lasts[48];
    size_t size;
    explicit operator bool() const { return size > 0; }
    T *operator[](uint8_t choice) const { return all[choice % size]; }
    T *take() { return all[--size]; }
    void add(T *object, bool lasting = false) {
        for (size_t i = 0; i < size; i++)
            if (all[i] == object) return;
        if (!object) return;
        if (size == COUNT_OF(all)) size--;
        all[size] = object;
        lasts[size++] = lasting;
    }
    void forget_parts() {
        size_t kept = 0;
        for (size_t i = 0; i < size; i++)
            if (lasts[i]) all[kept] = all[i], lasts[kept++] = true;
        size = kept;
    }
};

/* An object that is not LASTING is a part of another, and is forgotten whenever one changes. */
static const bool LASTING = true;

template <class T> static T *own(T *object) {
    own_in(&owned_objects, object, [](void *owned) { delete (T *)owned; });
    return object;
}

template <class T> static T *hold(T value) { return own(new T(std::move(value))); }

template <class T> static T *unless_empty(T view) { return view.empty() ? nullptr : hold(view); }

template <class T> static const T *read_only(T *object) { return object; }

static std::string &as_string(byte_span bytes) { return *own(new std::string((char *)bytes.data, bytes.size)); }

static std::string_view as_view(byte_span bytes) { return {(char *)exact_copy(bytes).data, bytes.size}; }

template <class T> static std::vector<T> &as_vector(byte_span bytes) {
    const T *first = (const T *)exact_copy(bytes).data;
    return *own(new std::vector<T>(first, first + bytes.size / sizeof(T)));
}

static std::vector<std::string> &as_words(byte_span bytes) {
    std::istringstream text(as_string(bytes));
    auto &words = *own(new std::vector<std::string>);
    for (std::string word; text >> word;) words.push_back(word);
    return words;
}

static std::istream &as_stream(byte_span bytes) { return *own(new std::istringstream(as_string(bytes))); }

static std::ostream &output_stream() { return *own(new std::ostringstream); }

/* An exception is how the library refuses an input, so it is no bug. */
static bool attempt(void (*step)(const uint8_t *), const uint8_t *arg) {
    try {
        step(arg);
        return true;
    } catch (...) {
        return false;
    }
}
