#include "graph/labels.hpp"

#include "base/row_ids.hpp"

namespace lowdim {

std::vector<RowIds> Labels::members() const {
  std::vector<RowIds> lists(count);
  for (RowId row = 0; row < static_cast<RowId>(of_row.size()); ++row) {
    if (of_row[row] >= 0) lists[of_row[row]].push_back(row);
  }
  return lists;
}

Vector group_sums(const Vector& values, const Labels& groups) {
  Vector sums = Vector::Zero(groups.count);
  for (Index node = 0; node < values.size(); ++node) sums[groups.of_row[node]] += values[node];
  return sums;
}

Labels numbered(RowIds ids) {
  RowIds numbers(ids.size(), -1);
  RowId count = 0;
  for (RowId& id : ids) {
    if (numbers[id] < 0) numbers[id] = count++;
    id = numbers[id];
  }
  return {std::move(ids), count};
}

Labels nested(const Labels& inner, const Labels& outer) {
  return {picked(outer.of_row, inner.of_row), outer.count};
}

Labels intersected(const Labels& a, const Labels& b) {
  RowIds firsts(a.of_row.size());
  RowIds first_in(b.count, -1);
  for (const RowIds& nodes : a.members()) {
    for (const RowId node : nodes) {
      RowId& first = first_in[b.of_row[node]];
      if (first < 0 || a.of_row[first] != a.of_row[node]) first = node;
      firsts[node] = first;
    }
  }
  return numbered(std::move(firsts));
}

Unions::Unions(Index size) : parents_(all_rows(size)) {}

RowId Unions::root(RowId member) {
  while (parents_[member] != member) member = parents_[member] = parents_[parents_[member]];
  return member;
}

Labels Unions::labels() {
  RowIds roots = all_rows(count_of(parents_));
  for (RowId& member : roots) member = root(member);
  return numbered(std::move(roots));
}

}  // namespace lowdim
