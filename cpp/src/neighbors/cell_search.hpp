#pragma once

#include "distance/pair_keys.hpp"
#include "neighbors/cell_queries.hpp"
#include "neighbors/method.hpp"

namespace lowdim {

/// Approximate neighbours. A query scans its own cell, and those around it whose border is near
/// enough. The best candidates by their projected distances are then measured in full.
/// A query that is remote from its cell looks harder, and one whose candidates are too alike for
/// the scan to rank measures all the points around it.
class CellSearch final : public NeighborIndex::Method {
 public:
  /// The points that are scanned in the time of measuring one.
  static constexpr Index kMeasuringCost = 20;

  /// How hard to look.
  struct Effort {
    /// The length of the lists that this is for, a point itself included.
    Index wanted = 0;
    Index n_cells = 0;  ///< Around a query's own, to choose from.
    /// A cell is scanned if its border is within this share of the distance to the last neighbour
    /// so far. At 1 no neighbour can hide in another.
    double reach = 0;
    Index n_candidates = 0;
    /// The cells whose centroids are nearest to a query are scanned in any case.
    Index n_probes = 0;
    Index n_remote_probes = 0;  ///< The same for a remote query.
    /// The most points that a query measures where the scan cannot rank them.
    Index most_measured = 0;
    /// If positive, a search for all the points is by `joined_cells`, with so many probes.
    double n_joined = 0;

    /// For `factor` times as many neighbours.
    Effort scaled(double factor) const;
    void pass_through(Archive& archive) {
      archive(wanted, n_cells, reach, n_candidates, n_probes, n_remote_probes, most_measured,
              n_joined);
    }
  };

  /// A rough search gives distances to about five digits.
  CellSearch(MeasuredRows points, bool is_rough, double factor, CellSpace projection,
             Index cell_size, std::uint64_t seed, const Context& context);
  /// Reads what `save` has written.
  CellSearch(MeasuredRows points, bool is_rough, Archive& archive);
  void save(Archive& archive) const override;

  const char* name() const override { return "cells"; }
  void search(const Rows* queries, Neighbors& found, const Context& context) const override;

  const MeasuredRows& points() const { return points_; }
  const CellSpace& projection() const { return projection_; }
  bool is_rough() const { return is_rough_; }
  double factor() const { return factor_; }
  Index n_cells() const { return partition_.size(); }
  const Effort& effort() const { return effort_; }
  void set_effort(const Effort& effort, const Context& context);

  /// What it takes for a point to scan the cell of one of its neighbours.
  struct Need {
    Index rank;  ///< Of that cell, among those around the point's own.
    double reach;
  };

  /// For each of the points `ids`, and each of the neighbours that its row of `truth` lists.
  std::vector<Need> needs(const RowIds& ids, const Neighbors& truth, const Context& context) const;

  /// For the same pairs, how many probes of `joined_cells` bring them together, at this effort.
  std::vector<double> joining_probes(const RowIds& ids, const Neighbors& truth,
                                     const Context& context) const;

  /// Searches for the points `ids` as for queries that are not their own neighbours. Returns what
  /// each cost on average, as the share of the points that can be scanned in that time.
  double search_points(const RowIds& ids, Neighbors& found, const Context& context) const;

  /// Some of the points, as the cells see them.
  MatrixF projected_points(Index begin, Index end, const Context& context) const;

 private:
  /// Queries, with the cell of each. `own` names the point that each is, or is empty.
  struct Queries {
    const MeasuredRows& rows;
    const CellSpace::Projected& projected;  ///< Empty if they are projected as they are needed.
    const RowIds& homes;
    const RowIds& own;
  };

  /// Some queries of one cell, and their lists.
  struct Run;

  void pass_through(Archive& archive);
  void divide(Index cell_size, std::uint64_t seed, const Context& context);
  CellStore::Project projector() const;
  Effort effort_for(Index wanted) const;
  double search_queries(const Queries& queries, Neighbors& found, const Context& context) const;
  void search_joined(Neighbors& found, const Context& context) const;
  /// These three return their cost, as points scanned.
  Index scan_cells(const Run& run) const;
  Index measure_best(const Queries& queries, const Run& run, Neighbors& found) const;
  Index measure_cells(const Queries& queries, RowId query, const RowIds& cells, Index most,
                      Neighbors& found) const;

  MeasuredRows points_;
  bool is_rough_;
  double factor_ = 1;
  CellSpace projection_;
  /// The points, unless they would take much memory.
  CellSpace::Projected projected_;
  RowIds homes_;
  CellPartition partition_;
  CellStore store_;
  Effort effort_;
  std::vector<RowIds> to_try_;
};

}  // namespace lowdim
