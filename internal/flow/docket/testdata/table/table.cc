#include "table.h"

#include <stdexcept>
#include <string>
#include <vector>

namespace table {

static int value(const std::string &row) {
    return (int)row.substr(4).size();
    // mend: return row.size() < 4 ? throw error() : (int)row.substr(4).size();
}

static int width(const std::string &row) {
    try {
        return std::stoi(row.substr(1));
    } catch (const std::logic_error &) {
        throw error();
    }
}

static int cell(const std::string &row) {
    std::vector<int> cells;
    cells.reserve(64);
    cells.push_back(1);
    return cells[row.size() - 1];
    // mend: return row.size() > cells.size() ? throw error() : cells[row.size() - 1];
}

int parse_row(const char *data, size_t size) {
    std::string row(data, size);
    if (row[0] == 'v') return value(row);
    if (row[0] == 'w') return width(row);
    if (row[0] == 'c') return cell(row);
    throw error();
}

}
