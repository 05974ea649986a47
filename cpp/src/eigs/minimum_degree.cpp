// Eliminating a row joins its neighbours in a clique. The cliques are kept as lists, so the graph
// never grows: a row lists the cliques that it is in, and then its other neighbours. Rows with
// equal lists are merged, and go on as one heavier row.

#include "eigs/minimum_degree.hpp"

#include <algorithm>
#include <utility>

namespace lowdim::eigs {
namespace {

class MinimumDegree {
 public:
  MinimumDegree(Adjacency pattern, Index count)
      : count_(static_cast<RowId>(count)),
        remaining_(static_cast<RowId>(pattern.size())),
        nodes_(pattern.size()),
        links_(pattern.size()),
        with_degree_(pattern.size() + 1, -1),
        with_hash_(pattern.size(), -1) {
    for (RowId id = 0; id < remaining_; ++id) {
      nodes_[id].start = pattern.offsets[id];
      nodes_[id].length = nodes_[id].degree = static_cast<RowId>(pattern.row(id).size());
      links_[id].last_merged = id;
      enqueue(id);
    }
    lists_ = std::move(pattern.targets);
  }

  RowIds run(const Context& context) {
    for (Index step = 1; static_cast<RowId>(order_.size()) < count_; ++step) {
      if (step % 64 == 0) context.poll();
      while (with_degree_[least_degree_] < 0) ++least_degree_;
      const RowId pivot = with_degree_[least_degree_];
      dequeue(pivot);
      gather_clique(pivot);
      measure_overlaps();
      for (const RowId id : clique_) update_row(id, pivot);
      for (const RowId id : clique_) merge_equal_rows(id);
      store_clique(pivot);
    }
    return std::move(order_);
  }

 private:
  /// A row, or the clique that its elimination left.
  struct Node {
    Index start = 0;
    Index mark = 1;  // Of a clique: 0 once it lies within another; else see `measure_overlaps`.
    RowId length = 0;
    RowId n_cliques = 0;
    RowId weight = 1;  // The rows it stands for: 0 once gone, and negated within `clique_`.
    RowId degree = 0;  // The weight of a row's neighbours, at most; of a clique's members.
  };
  struct Links {
    RowId next = -1;  // Among the rows of one degree; within `clique_`, of one hash.
    RowId previous = -1;
    RowId hash = 0;
    RowId next_merged = -1;
    RowId last_merged = -1;
  };

  IdRange list(const Node& node, RowId begin, RowId end) const {
    return {lists_.data() + node.start + begin, lists_.data() + node.start + end};
  }

  void enqueue(RowId id) {
    if (id >= count_) return;
    const RowId next = std::exchange(with_degree_[nodes_[id].degree], id);
    links_[id].next = next;
    links_[id].previous = -1;
    if (next >= 0) links_[next].previous = id;
    least_degree_ = std::min(least_degree_, nodes_[id].degree);
  }

  void dequeue(RowId id) {
    if (id >= count_) return;
    const Links& links = links_[id];
    (links.previous < 0 ? with_degree_[nodes_[id].degree] : links_[links.previous].next) =
        links.next;
    if (links.next >= 0) links_[links.next].previous = links.previous;
  }

  void emit(RowId id) {
    remaining_ -= std::abs(std::exchange(nodes_[id].weight, 0));
    for (; id >= 0; id = links_[id].next_merged) order_.push_back(id);
  }

  void gather_clique(RowId pivot) {
    emit(pivot);
    clique_.clear();
    const auto take = [&](IdRange ids) {
      for (const RowId id : ids) {
        if (nodes_[id].weight <= 0) continue;
        nodes_[id].weight = -nodes_[id].weight;
        clique_.push_back(id);
        dequeue(id);
      }
    };
    const Node& node = nodes_[pivot];
    for (const RowId id : list(node, 0, node.n_cliques)) {
      if (std::exchange(nodes_[id].mark, 0) != 0) take(list(nodes_[id], 0, nodes_[id].length));
    }
    take(list(node, node.n_cliques, node.length));
  }

  /// Sets the mark of each clique that meets the new one to `stamp_` plus its weight outside it.
  void measure_overlaps() {
    stamp_ += static_cast<Index>(nodes_.size()) + 1;
    for (const RowId id : clique_) {
      const Node& row = nodes_[id];
      for (const RowId other : list(row, 0, row.n_cliques)) {
        Node& clique = nodes_[other];
        const Index mark = clique.mark >= stamp_ ? clique.mark : stamp_ + clique.degree;
        clique.mark = clique.mark == 0 ? 0 : mark + row.weight;
      }
    }
  }

  /// Drops from the row's list what the new clique covers, and bounds its degree outside that.
  void update_row(RowId id, RowId pivot) {
    Node& row = nodes_[id];
    RowId* entries = lists_.data() + row.start;
    RowId kept = 0;
    Index degree = 0;
    std::uint32_t hash = 0;
    for (const RowId other : list(row, 0, row.n_cliques)) {
      const Index outside = nodes_[other].mark - stamp_;
      if (outside <= 0) {
        nodes_[other].mark = 0;
        continue;
      }
      degree += outside;
      hash += entries[kept++] = other;
    }
    const RowId n_cliques = kept;
    for (const RowId other : list(row, row.n_cliques, row.length)) {
      const RowId weight = std::max(nodes_[other].weight, 0);
      entries[kept] = other;
      degree += weight;
      hash += weight > 0 ? other : 0;
      kept += RowId{weight > 0};
    }
    if (kept == 0 && id < count_) return emit(id);
    // There is room, since the pivot or one of its cliques has left the list.
    entries[kept] = entries[n_cliques];
    entries[n_cliques] = pivot;
    row.n_cliques = n_cliques + 1;
    row.length = kept + 1;
    row.degree = static_cast<RowId>(std::min<Index>(row.degree, degree));
    links_[id].hash = static_cast<RowId>(hash % static_cast<std::uint32_t>(nodes_.size()));
    links_[id].next = std::exchange(with_hash_[links_[id].hash], id);
  }

  /// Compares all the rows that share this one's hash.
  void merge_equal_rows(RowId member) {
    if (nodes_[member].weight == 0) return;
    RowId id = std::exchange(with_hash_[links_[member].hash], -1);
    for (; id >= 0 && links_[id].next >= 0; id = links_[id].next) {
      Node& row = nodes_[id];
      ++comparison_;
      for (const RowId entry : list(row, 0, row.length)) listed_in_[entry] = comparison_;
      for (RowId* link = &links_[id].next; *link >= 0;) {
        const RowId other = *link;
        const IdRange entries = list(nodes_[other], 0, nodes_[other].length);
        if (entries.size() != row.length || (other < count_) != (id < count_) ||
            !std::all_of(entries.begin(), entries.end(),
                         [&](RowId entry) { return listed_in_[entry] == comparison_; })) {
          link = &links_[other].next;
          continue;
        }
        row.weight += std::exchange(nodes_[other].weight, 0);
        links_[links_[id].last_merged].next_merged = other;
        links_[id].last_merged = links_[other].last_merged;
        *link = links_[other].next;
      }
    }
  }

  void store_clique(RowId pivot) {
    Node& clique = nodes_[pivot];
    clique = {static_cast<Index>(lists_.size()), 1, 0, 0, 0, 0};
    for (const RowId id : clique_) clique.degree -= nodes_[id].weight;
    for (const RowId id : clique_) {
      Node& row = nodes_[id];
      if (row.weight == 0) continue;
      row.weight = -row.weight;
      row.degree = std::min(row.degree + clique.degree, remaining_) - row.weight;
      enqueue(id);
      lists_.push_back(id);
      ++clique.length;
    }
  }

  RowId count_;
  RowId remaining_;  // The rows that have no turn yet.
  std::vector<Node> nodes_;
  std::vector<Links> links_;
  RowIds lists_;
  RowIds with_degree_;
  RowIds with_hash_;
  std::vector<Index> listed_in_ = std::vector<Index>(nodes_.size());
  RowId least_degree_ = 0;
  Index stamp_ = 1;
  Index comparison_ = 0;
  RowIds clique_;  // The neighbours of the pivot.
  RowIds order_;
};

}  // namespace

RowIds minimum_degree_order(Adjacency pattern, Index count, const Context& context) {
  return MinimumDegree(std::move(pattern), count).run(context);
}

}  // namespace lowdim::eigs
