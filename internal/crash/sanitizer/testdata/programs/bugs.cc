// Bugs behind the names that only C++ has.
#include <stdexcept>
#include <string>
#include <vector>

extern "C" volatile int one;

namespace shapes {
inline namespace v2 {
namespace {
template <typename T, int N> struct Row {
  std::vector<T> cells = std::vector<T>(N);
  T operator[](int at) const { return cells.data()[at]; }
  bool operator<(const Row &other) const { return other[N * one] < 3; }
};
}  // namespace

template <typename T> T last(const std::vector<T> &items) { return items.data()[items.size()]; }

std::string label(int at) {
  if (at > 0) throw std::runtime_error("no such label");
  return "first";
}
}  // namespace v2
}  // namespace shapes

extern "C" {
int cxx_operator() { return shapes::Row<long, 3>() < shapes::Row<long, 3>(); }
int cxx_template() { return shapes::last(std::vector<int>(one)); }
int cxx_exception() { return shapes::label(one).size(); }
int cxx_library_exception() { return std::vector<int>(1).at(one); }
int cxx_lambda() {
  std::vector<int> items(one);
  int *first = items.data();
  auto read = [&](int at) { return first[at]; };
  items.resize(100);
  return read(0);
}
int cxx_mismatch() {
  int *volatile items = new int[4];
  delete items;
  return 0;
}
}
