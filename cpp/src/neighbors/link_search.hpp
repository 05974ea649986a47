#pragma once

#include "neighbors/cell_search.hpp"

namespace lowdim {

/// Approximate neighbours where they are scattered over many cells, as among text vectors. Each
/// point has links to its neighbours and to points that list it. A query starts from what a light
/// scan of the cells finds, and follows the links of its best points until these stay the best.
class LinkSearch final : public NeighborIndex::Method {
 public:
  /// Row i of `near` lists the neighbours of point i.
  LinkSearch(std::shared_ptr<const CellSearch> cells, const RowMajor<RowId>& near,
             const Context& context);
  /// Reads what `save` has written after the cells.
  LinkSearch(std::shared_ptr<const CellSearch> cells, Archive& archive);
  void save(Archive& archive) const override;

  const char* name() const override { return "cells and links"; }
  void search(const Rows* queries, Neighbors& found, const Context& context) const override;

  /// An outside query starts from the cells, and a point from its own links.
  enum class Start { cells, links };

  /// The best points whose links a query follows, for each neighbour that is wanted. At 0 a point
  /// just takes the best of its own.
  void set_beam(Start start, double beam) {
    (start == Start::cells ? cell_beam_ : link_beam_) = beam;
  }

  /// Searches for the points `ids`, for which the cells found `from_cells`. Returns the share of
  /// the points that each measured, on average.
  double search_points(Start start, const RowIds& ids, const RowMajor<RowId>& from_cells,
                       Neighbors& found, const Context& context) const;

 private:
  void pass_through(Archive& archive) { archive(n_links_, links_, cell_beam_, link_beam_); }
  double from_links(const MeasuredRows& rows, const RowIds& ids, Neighbors& found,
                    const Context& context) const;

  /// Query i starts from row i of `starts`. It is the point `own[i]`, if there are such.
  double walk(const MeasuredRows& queries, const RowIds& own, const RowMajor<RowId>& starts,
              double beam, Neighbors& found, const Context& context) const;

  std::shared_ptr<const CellSearch> cells_;
  Index n_links_ = 0;
  /// A point's own neighbours, then the nearest of those that list it, and then -1.
  RowMajor<RowId> links_;
  double cell_beam_ = 1;
  double link_beam_ = 0;
};

}  // namespace lowdim
