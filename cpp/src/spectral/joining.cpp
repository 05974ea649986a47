#include "spectral/joining.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "spectral/axes.hpp"

namespace lowdim::spectral {

void join_charts(std::vector<Chart>& charts, bool scale_by_mass, Embedding& result) {
  std::vector<Matrix> places;
  Index total = 0;
  for (Chart& chart : charts) {
    Matrix& own = places.emplace_back(std::move(chart.layout.places));
    const auto power = 1 / static_cast<double>(own.cols());
    if (scale_by_mass) own *= std::pow(chart.mass / charts[0].mass, power);
    total += own.rows();
    ChartReport& report = result.report;
    if (&chart == charts.data()) {
      report = chart.layout.report;
      continue;
    }
    report.residual = std::max(report.residual, chart.layout.report.residual);
    report.converged = report.converged && chart.layout.report.converged;
    report.n_landmarks += chart.layout.report.n_landmarks;
  }
  if (places.size() > 1) lay_apart(places);

  const bool has_centroids = std::any_of(charts.begin(), charts.end(),
                                         [](const Chart& chart) { return chart.rows.empty(); });
  if (has_centroids) result.centroids.resize(total, charts[0].anchors.cols());
  AtlasParts& parts = result.parts;
  parts.places.resize(total, places[0].cols());
  Index first = 0;
  for (std::size_t at = 0; at < charts.size(); first += places[at++].rows()) {
    const Chart& chart = charts[at];
    const Index size = places[at].rows();
    parts.places.middleRows(first, size) = places[at];
    parts.chart_sizes.push_back(size);
    parts.whitenings.push_back(chart.whitening);
    parts.reach = std::max(parts.reach, chart.spanning.reach);
    if (has_centroids) {
      result.centroids.middleRows(first, size) = chart.anchors.rows().block(0, size);
      parts.anchors.resize(first + size);
      std::iota(parts.anchors.begin() + first, parts.anchors.end(), static_cast<RowId>(first));
    } else {
      result.parts.anchors.insert(result.parts.anchors.end(), chart.rows.begin(), chart.rows.end());
    }
  }
}

void place_rows(const Rows& rows, const RowIds& firsts, Embedding& result, const Context& context) {
  if (result.centroids.size() > 0 || firsts.empty()) {
    result.places = result.atlas(rows).transform(rows, context, &result.component_labels);
    return;
  }
  RowIds& labels = result.component_labels;
  labels.assign(rows.rows(), -1);
  result.places.resize(rows.rows(), result.parts.places.cols());
  Index anchor = 0;
  for (RowId chart = 0; chart < static_cast<RowId>(result.parts.chart_sizes.size()); ++chart) {
    for (const Index end = anchor + result.parts.chart_sizes[chart]; anchor < end; ++anchor) {
      labels[result.parts.anchors[anchor]] = chart;
      result.places.row(result.parts.anchors[anchor]) = result.parts.places.row(anchor);
    }
  }
  RowIds others;
  for (RowId row = 0; row < rows.rows(); ++row) {
    if (labels[row] < 0 && firsts[row] == row) others.push_back(row);
  }
  if (!others.empty()) {
    RowIds charts;
    const Matrix placed = result.atlas(rows).transform(rows.subset(others), context, &charts);
    for (Index at = 0; at < count_of(others); ++at) {
      labels[others[at]] = charts[at];
      result.places.row(others[at]) = placed.row(at);
    }
  }
  for (Index row = 0; row < rows.rows(); ++row) {
    labels[row] = labels[firsts[row]];
    result.places.row(row) = result.places.row(firsts[row]);
  }
}

}  // namespace lowdim::spectral
