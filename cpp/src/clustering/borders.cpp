#include "clustering/borders.hpp"

#include <algorithm>
#include <cmath>
#include <map>

#include "base/row_ids.hpp"

namespace lowdim::clustering {
namespace {

/// One side of a border.
struct Side {
  double weight = 0;
  RowIds nodes;  ///< Those that have an edge across.
};

/// The groups of a graph, and where they touch.
class Territories {
 public:
  Territories(const Adjacency& graph, const Labels& groups, const Context& context)
      : graph_(graph), groups_(groups.of_row), sides_(groups.count), inner_(graph.size()) {
    const std::vector<RowIds> members = groups.members();
    const auto survey = [&](Index group, Index) {
      for (const RowId node : members[group]) {
        poll_now_and_then(node, context);
        double inner = 0;
        for_each_edge(graph, node, [&](RowId next, double weight) {
          if (groups_[next] == group) {
            inner += weight;
            return;
          }
          Side& side = sides_[group][groups_[next]];
          side.weight += weight;
          if (side.nodes.empty() || side.nodes.back() != node) side.nodes.push_back(node);
        });
        inner_[node] = inner;
      }
    };
    context.parallel_for(groups.count, 1, survey);
    inner_volumes_ = group_sums(inner_, groups);
  }

  /// With their groups, weight and openness. Groups that meet only at a corner have no border.
  std::vector<Border> borders(const RowIds& fences) const {
    constexpr double kLeastShare = 0.4;  // Of the widest border of one of the two groups.
    Vector widest = Vector::Zero(inner_volumes_.size());
    Vector outer = widest;
    for (RowId a = 0; a < widest.size(); ++a) {
      for (const auto& [b, side] : sides_[a]) {
        widest[a] = std::max(widest[a], side.weight);
        outer[a] += side.weight;
      }
    }
    const Vector leaving = outer.cwiseQuotient(outer + inner_volumes_);
    std::vector<Border> all;
    for (RowId a = 0; a < widest.size(); ++a) {
      for (const auto& [b, side] : sides_[a]) {
        if (!fences.empty() && fences[side.nodes[0]] != fences[sides_[b].at(a).nodes[0]]) continue;
        if (a < b && side.weight >= kLeastShare * std::min(widest[a], widest[b]))
          all.push_back({a, b, side.weight, (leaving[a] + leaving[b]) / 2});
      }
    }
    return all;
  }

  /// The tallies are scratch space.
  double leak_exponent(const Border& border, Tally& across, Tally& reached) const {
    // With y a node's chance to be on the other side after s steps, the chance to have changed
    // sides after 2 s steps is in proportion to the sum of degree * y * (1 - y).
    double after_two = 0;
    for (const auto& sides : {std::pair(border.a, border.b), std::pair(border.b, border.a)}) {
      const RowId own = sides.first;
      const RowId other = sides.second;
      for (const RowId node : sides_[own].at(other).nodes) {
        for_each_edge(graph_, node, [&](RowId next, double weight) {
          if (groups_[next] == other) across.add(node, weight);
        });
        const double degree = inner_[node] + across[node];
        after_two += inner_[node] * across[node] / degree;
        for_each_edge(graph_, node, [&](RowId next, double weight) {
          const double away = groups_[next] == own     ? across[node]
                              : groups_[next] == other ? inner_[node]
                                                       : 0;
          if (const double flow = weight * away / degree; flow > 0) reached.add(next, flow);
        });
      }
    }
    double after_four = 0;
    for (const RowId node : reached.labels())
      after_four += reached[node] * (1 - reached[node] / (inner_[node] + across[node]));
    across.clear();
    reached.clear();

    // Both sums end here, once the walk has forgotten its side.
    const double mixed = 1 / (1 / (inner_volumes_[border.a] + border.weight) +
                              1 / (inner_volumes_[border.b] + border.weight));
    // The signs of two normal variables with the correlation r have the correlation 2 asin(r) / pi.
    const auto decay = [&](double leak) {
      const double angle = std::acos(0.0) * std::clamp(leak / mixed, 1e-100, 1 - 1e-9);
      return -std::log1p(-2 * std::sin(angle / 2) * std::sin(angle / 2));
    };
    return std::log2(decay(after_four) / decay(after_two));
  }

  double saddle(const Border& border, const Vector& density) const {
    double highest = -HUGE_VAL;
    for (const RowId node : sides_[border.a].at(border.b).nodes) {
      if (density[node] <= highest) continue;
      for (const RowId next : graph_.row(node)) {
        if (groups_[next] == border.b)
          highest = std::max(highest, std::min(density[node], density[next]));
      }
    }
    return highest;
  }

 private:
  const Adjacency& graph_;
  const RowIds& groups_;
  std::vector<std::map<RowId, Side>> sides_;  // Of each group, by the group across.
  Vector inner_;                              // The weight of each node's edges within its group.
  Vector inner_volumes_;
};

}  // namespace

std::vector<Border> measure_borders(const Labels& groups, const RowIds& fences,
                                    const Adjacency& graph, const Vector& density,
                                    const Context& context) {
  const Territories territories(graph, groups, context);
  std::vector<Border> borders = territories.borders(fences);
  const auto measure = [&](Index begin, Index end) {
    Tally across(graph.size());
    Tally reached(graph.size());
    for (Index at = begin; at < end; ++at) {
      context.poll();
      borders[at].leak_exponent = territories.leak_exponent(borders[at], across, reached);
      borders[at].saddle = territories.saddle(borders[at], density);
    }
  };
  // Few chunks, since each needs tallies as long as the graph.
  const auto count = static_cast<Index>(borders.size());
  context.parallel_for(count, count / (4 * Index{context.n_threads()}) + 1, measure, "borders");
  return borders;
}

}  // namespace lowdim::clustering
