#pragma once

#include "knn_graph/stable_index.hpp"

// How well a map keeps the neighbours of its rows, without labels or true coordinates.

namespace lowdim {

/// Each is from 0 to 1, and no invertible affine function of the map changes it.
struct Fidelity {
  /// The share of a row's neighbours that are among as many of its nearest on the map.
  double recall = 0;
  /// The same, with each row's share divided by the factor by which the map stretches or shrinks
  /// its surroundings more than is usual. Recall alone cannot see a curve bunch up.
  double even_recall = 0;
  /// The share of the nearer half of a row's neighbours on the map that lie within two steps of it
  /// in the graph. Stretching leaves it near 1, and folds do not.
  double trust = 0;
};

struct FidelityOptions {
  Index n_neighbors = 0;  ///< The most of each list that count.
  Index n_probes = 0;     ///< The rows that are judged.
  /// Noise hides a row's nearest neighbours, but not those among a sample of so many; 0 for none.
  Index sample_rows = 0;
  Index sample_neighbors = 0;
};

/// The neighbours of some rows in a graph, against which any number of maps can be measured.
class Yardstick {
 public:
  /// `graph` holds the distances between the points of `index`, nearest first.
  Yardstick(const StableIndex& index, const Adjacency& graph, const FidelityOptions& options,
            const Context& context);

  /// Among all the rows or among the sample, whichever is better.
  Fidelity measure(const Matrix& places, const Context& context) const;

 private:
  struct Scale {
    RowIds rows;  ///< Those that the others are numbered among.
    RowIds probes;
    Adjacency lists;    ///< Of the probes.
    Index n_neighbors;  ///< The most of each list that count.
    std::vector<RowIds> within_two_steps;
  };

  void add_scale(RowIds rows, const Adjacency& graph, Index n_neighbors, Index n_probes);
  static Fidelity measure(const Scale& scale, const Matrix& places, const Context& context);

  std::vector<Scale> scales_;
};

}  // namespace lowdim
