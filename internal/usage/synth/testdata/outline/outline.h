// Outlines: a title on each line, indented by a space for each level.
#pragma once
#include <cstdint>
#include <iosfwd>
#include <memory>
#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

namespace outline {

class Error : public std::runtime_error {
public:
    explicit Error(const std::string &why) : std::runtime_error(why) {}
};

enum class Style { Plain, Numbered, Count };

const unsigned find_deep = 1, find_last = 0x400, find_default = find_deep;

struct Locale;

class Item;

class Visitor {
public:
    virtual ~Visitor() {}
    virtual void enter(const Item &item) = 0;
    virtual void leave() = 0;
};

class Listener {
public:
    virtual ~Listener() {}
    virtual bool title(const std::string &text, int depth) = 0;
};

class Note {
public:
    size_t length() const;

private:
    friend class Item;
    friend class Outline;
    ~Note() {}
    std::string text;
};

class Item {
public:
    Item *first_child();
    const Item *first_child() const { return children.empty() ? nullptr : children[0]; }
    Item *next_sibling();
    const Note *note() const;
    Item *append(Item *item);
    void remove(Item *child);
    void rename(const char *title);
    void rename(int number);
    void rename(double number);
    void rename(bool done);
    bool title(std::string &into, size_t &depth) const;
    char initial() const;
    bool find(const char *path, char separator = '/', unsigned flags = find_default) const;
    std::vector<Item *>::iterator begin() { return children.begin(); }
    void accept(Visitor &visitor) const;
    virtual int weight() const;

protected:
    friend class Outline;
    Item() {}
    virtual ~Item();

private:
    Item *parent = nullptr;
    std::vector<Item *> children;
    std::vector<char> name;
    Note *remark = nullptr;
};

class Outline : public Item {
public:
    explicit Outline(bool strict = true, const Locale *locale = nullptr);
    ~Outline() override;
    void parse(const std::string &text);
    void parse_view(std::string_view text);
    void parse_bytes(const std::vector<uint8_t> &bytes);
    void load(std::istream &in);
    void write(std::ostream &out, Style style = Style::Plain) const;
    Item *new_item(const std::string &title);
    int weight() const override;

private:
    friend class Item;
    void clear();
    bool strict;
    std::vector<Item *> unplaced;
};

// Refers to an item for as long as that lives.
class Cursor {
public:
    explicit Cursor(Item &item) : at(&item) {}
    int weight() const;

private:
    Item *at;
};

class Printer : public Visitor {
public:
    void enter(const Item &item) override;
    void leave() override;
    void open_section();
    void close_section();

private:
    std::vector<int> sections;
};

class Tags {
public:
    Tags() {}
    Tags(const Tags &other) : words(other.words) {}
    void add(const std::vector<std::string> &more);
    void assign(const Tags &other);
    std::string &operator[](const std::string &word);

private:
    std::vector<std::string> words;
};

class Counter {
public:
    virtual ~Counter() {}
    virtual size_t count(const Item &item) const = 0;
};

std::unique_ptr<Counter> make_counter();
Tags tags_of(const Item &item);
Tags *new_tags();
void exchange(Tags &a, Tags &b);
void announce(const Item &item, Listener &listener);

namespace detail {
int unchecked(const std::string &text, int at);
}

} // namespace outline
