#include "neighbors/blank_rows.hpp"

#include "distance/metric.hpp"

namespace lowdim {
namespace {

struct ByDirection {
  RowIds directed;
  RowIds blank;
};

ByDirection by_direction(const Rows& rows, Metric metric, const Context& context) {
  const bool centred = metric.definition().is_centred();
  std::vector<char> is_blank(rows.rows());
  context.parallel_for(rows.rows(), 1024, [&](Index begin, Index end) {
    std::vector<Rows::Entry> entries;
    RowVector values(rows.is_sparse() ? 0 : rows.cols());
    for (Index row = begin; row < end; ++row) {
      bool blank = false;
      if (rows.is_sparse()) {
        rows.read_nonzeros(row, entries);
        const auto is_first = [&](const Rows::Entry& e) { return e.value == entries[0].value; };
        blank = entries.empty() || (centred && static_cast<Index>(entries.size()) == rows.cols() &&
                                    std::all_of(entries.begin(), entries.end(), is_first));
      } else {
        rows.read(row, values.data());
        blank = (values.array() == (centred ? values[0] : 0)).all();
      }
      is_blank[row] = static_cast<char>(blank);
    }
  });
  ByDirection parts;
  for (RowId row = 0; row < rows.rows(); ++row)
    (is_blank[row] != 0 ? parts.blank : parts.directed).push_back(row);
  return parts;
}

class BlankRowsApart final : public NeighborIndex::Method {
 public:
  BlankRowsApart(const Rows& points, Metric metric, const MakeSearch& make, const Context& context)
      : metric_(metric), points_(by_direction(points, metric, context)) {
    if (points_.directed.empty()) return;
    search_ =
        make(points_.blank.empty() ? points : points.subset(points_.directed), points_.directed);
  }

  const char* name() const override { return search_ ? search_->name() : "scan"; }

  void save(Archive& archive) const override {
    if (search_) search_->save(archive);
  }

  void search(const Rows* queries, Neighbors& found, const Context& context) const override {
    const ByDirection outside = queries ? by_direction(*queries, metric_, context) : ByDirection();
    const ByDirection& asked = queries ? outside : points_;
    if (asked.blank.empty() && points_.blank.empty())
      return search_->search(queries, found, context);

    const Index k = found.indices.cols();
    const auto n_asked = static_cast<Index>(asked.directed.size());
    const Index count = std::min(k, static_cast<Index>(points_.directed.size()) - Index{!queries});
    Neighbors inner{Matrix(n_asked, std::max<Index>(count, 0)), {}};
    inner.indices.resize(n_asked, inner.distances.cols());
    if (inner.indices.size() > 0) {
      const Rows directed = queries ? queries->subset(asked.directed) : Rows();
      search_->search(queries ? &directed : nullptr, inner, context);
    }
    const auto offer_first = [&](Shortlist& best, const RowIds& ids, double distance, RowId own) {
      for (Index at = 0; at < std::min(k + 1, static_cast<Index>(ids.size())); ++at) {
        if (ids[at] != own) best.offer(distance, ids[at]);
      }
    };
    for (Index at = 0; at < n_asked; ++at) {
      poll_now_and_then(at, context);
      Shortlist best(found, asked.directed[at]);
      best.clear();
      for (Index j = 0; j < count; ++j) {
        best.offer(inner.distances(at, j), points_.directed[inner.indices(at, j)]);
      }
      offer_first(best, points_.blank, 1, -1);
      best.finish();
    }
    for (const RowId row : asked.blank) {
      Shortlist best(found, row);
      best.clear();
      offer_first(best, points_.blank, 0, queries ? -1 : row);
      offer_first(best, points_.directed, 1, -1);
      best.finish();
    }
  }

 private:
  Metric metric_;
  ByDirection points_;
  SearchMethod search_;
};

}  // namespace

SearchMethod with_blank_rows_apart(const Rows& points, Metric metric, const MakeSearch& make,
                                   const Context& context) {
  return std::make_shared<BlankRowsApart>(points, metric, make, context);
}

}  // namespace lowdim
