#include "outline.h"

#include <algorithm>
#include <cassert>
#include <cstdio>
#include <istream>
#include <iterator>
#include <ostream>

// Tells the test, once, that a place was reached.
#define REACHED(place)                   \
    do {                                 \
        static bool told;                \
        if (!told) puts("<" place ">");  \
        told = true;                     \
    } while (0)

namespace outline {

size_t Note::length() const {
    REACHED("const part");
    return text.size();
}

Item::~Item() {
    for (Item *child : children) delete child;
    delete remark;
}

Item *Item::first_child() { return children.empty() ? nullptr : children[0]; }

Item *Item::next_sibling() {
    for (size_t i = 1; parent && i < parent->children.size(); i++)
        if (parent->children[i - 1] == this) return parent->children[i];
    return nullptr;
}

const Note *Item::note() const { return remark; }

Item *Item::append(Item *item) {
    REACHED("placed");
    assert(!item->parent && item != this);
    Item *top = this;
    while (top->parent) top = top->parent;
    auto &unplaced = static_cast<Outline *>(top)->unplaced;
    unplaced.erase(std::find(unplaced.begin(), unplaced.end(), item));
    item->parent = this;
    children.push_back(item);
    return item;
}

void Item::remove(Item *child) {
    REACHED("removed");
    children.erase(std::find(children.begin(), children.end(), child));
    delete child;
}

void Item::rename(const char *title) {
    REACHED("overload text");
    name = std::vector<char>(title, title + std::char_traits<char>::length(title));
}

void Item::rename(int) { REACHED("overload int"); }
void Item::rename(double) { REACHED("overload double"); }
void Item::rename(bool) { REACHED("overload bool"); }

bool Item::title(std::string &into, size_t &depth) const {
    REACHED("references");
    into.assign(name.begin(), name.end());
    depth = parent != nullptr;
    return true;
}

char Item::initial() const {
    if (name.empty()) return ' ';
    return name[0] == '#' ? name.data()[1] : name[0]; // the planted bug: "#" may be the whole title
}

bool Item::find(const char *path, char separator, unsigned flags) const {
    if (flags & find_last) REACHED("flags");
    while (*path == separator) path++;
    return *path == 0;
}

void Item::accept(Visitor &visitor) const {
    visitor.enter(*this);
    for (Item *child : children) child->accept(visitor);
    visitor.leave();
}

int Item::weight() const { return (int)name.size(); }

Outline::Outline(bool strict, const Locale *) : strict(strict) {}

Outline::~Outline() { clear(); }

void Outline::clear() {
    for (Item *item : children) delete item;
    for (Item *item : unplaced) delete item;
    children.clear();
    unplaced.clear();
}

void Outline::parse_view(std::string_view text) {
    clear();
    while (!text.empty()) {
        std::string_view line = text.substr(0, text.find('\n'));
        text.remove_prefix(std::min(line.size() + 1, text.size()));
        Item *above = this;
        for (; !line.empty() && line[0] == ' '; line.remove_prefix(1)) {
            if (!above->children.empty()) {
                above = above->children.back();
            } else if (strict) {
                REACHED("thrown");
                throw Error("indented too far");
            }
        }
        Item *item = new Item;
        item->parent = above;
        item->name = std::vector<char>(line.begin(), line.end());
        item->remark = new Note;
        above->children.push_back(item);
    }
}

void Outline::parse(const std::string &text) {
    REACHED("string");
    parse_view(text);
}

void Outline::parse_bytes(const std::vector<uint8_t> &bytes) {
    if (!bytes.empty()) REACHED("vector");
    parse_view(std::string(bytes.begin(), bytes.end()));
}

void Outline::load(std::istream &in) {
    if (in.peek() != EOF) REACHED("istream");
    parse_view(std::string(std::istreambuf_iterator<char>(in), {}));
}

void Outline::write(std::ostream &out, Style style) const {
    if (style == Style::Numbered) REACHED("ostream");
    assert(style != Style::Count);
    out << children.size();
}

Item *Outline::new_item(const std::string &) {
    unplaced.push_back(new Item);
    return unplaced.back();
}

int Outline::weight() const {
    REACHED("override");
    return 0;
}

int Cursor::weight() const {
    REACHED("view");
    return at->weight();
}

void Printer::enter(const Item &) {
    REACHED("visitor");
    sections.push_back(0);
}

void Printer::leave() { close_section(); }
void Printer::open_section() { sections.push_back(1); }

void Printer::close_section() {
    if (sections.back() == 1) REACHED("pair");
    sections.pop_back();
}

void Tags::add(const std::vector<std::string> &more) {
    if (more.size() > 1) REACHED("strings");
    words.insert(words.end(), more.begin(), more.end());
}

void Tags::assign(const Tags &other) {
    REACHED("copy");
    if (this == &other) abort();
    words = other.words;
}

std::string &Tags::operator[](const std::string &word) {
    REACHED("operator");
    return words.emplace_back(word);
}

namespace {
class Weigher : public Counter {
    size_t count(const Item &item) const override {
        REACHED("pure virtual");
        return item.weight();
    }
};
} // namespace

std::unique_ptr<Counter> make_counter() { return std::make_unique<Weigher>(); }
Tags tags_of(const Item &) { return Tags(); }
Tags *new_tags() { return new Tags; }

void exchange(Tags &a, Tags &b) {
    REACHED("scratch");
    assert(&a != &b);
    a.assign(b);
}

void announce(const Item &, Listener &listener) {
    if (listener.title("", 0)) REACHED("interface");
}

int detail::unchecked(const std::string &text, int at) { return text.data()[at]; }

} // namespace outline
