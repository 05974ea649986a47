#include "lle/assembly.hpp"

#include <numeric>
#include <utility>

namespace lowdim::lle {
namespace {

/// A row of one block.
struct Line {
  RowId block;
  RowId position;
};

/// The blocks, one after another, with the lines that each row of the sum has in them.
struct Blocks {
  std::vector<Index> starts;
  Vector values;
  std::vector<Index> first_lines;
  std::vector<Line> lines;

  explicit Blocks(const Adjacency& graph)
      : starts(graph.size() + 1),
        first_lines(graph.size() + 1),
        lines(graph.targets.size() + graph.size()) {
    for (Index row = 0; row < graph.size(); ++row) {
      const Index width = graph.row(row).size() + 1;
      starts[row + 1] = starts[row] + width * width;
      ++first_lines[row + 1];
      for (const RowId target : graph.row(row)) ++first_lines[target + 1];
    }
    values.resize(starts.back());
    std::partial_sum(first_lines.begin(), first_lines.end(), first_lines.begin());
    std::vector<Index> next = first_lines;
    for (RowId row = 0; row < graph.size(); ++row) {
      RowId position = 0;
      for (const RowId target : graph.row(row)) lines[next[target]++] = {row, position++};
      lines[next[row]++] = {row, position};
    }
  }
};

Adjacency sum_lines(const Blocks& blocks, const Adjacency& graph, Index begin, Index end,
                    const Context& context) {
  Adjacency sum;
  std::vector<double> totals(graph.size());
  RowIds last_met(graph.size(), -1);
  RowIds met(graph.size() + 1);
  for (Index row = begin; row < end; ++row) {
    if (row % 256 == 0) context.poll();
    // Without a branch, since no predictor can tell which columns are new.
    Index count = 0;
    const auto add = [&](RowId column, double value) {
      totals[column] += value;
      met[count] = column;
      count += std::exchange(last_met[column], static_cast<RowId>(row)) != row;
    };
    for (Index at = blocks.first_lines[row]; at < blocks.first_lines[row + 1]; ++at) {
      const Line line = blocks.lines[at];
      const IdRange columns = graph.row(line.block);
      const double* values =
          &blocks.values[blocks.starts[line.block] + line.position * (columns.size() + 1)];
      for (const RowId column : columns) add(column, *values++);
      add(line.block, *values);
    }
    for (Index at = 0; at < count; ++at) {
      const double total = std::exchange(totals[met[at]], 0);
      if (total != 0 || met[at] == row) sum.add(met[at], total);
    }
    sum.end_row();
  }
  return sum;
}

}  // namespace

Adjacency assemble(const Rows& points, const Adjacency& graph,
                   const std::function<void(Patch&, Index, Block&)>& fill, const Context& context) {
  Blocks blocks(graph);
  const auto write = [&](Patch& patch, Index row) {
    Block block(&blocks.values[blocks.starts[row]], patch.size() + 1, patch.size() + 1);
    block.setZero();
    fill(patch, row, block);
    for (Index a = 0; a < block.rows(); ++a) {
      for (Index b = 0; b < a; ++b) block(b, a) = block(a, b);
    }
  };
  for_each_patch(points, graph, points, context, write, "weights");

  // Few chunks, since each needs a table as long as the data.
  const Index chunk = graph.size() / 16 + 256;
  std::vector<Adjacency> parts((graph.size() + chunk - 1) / chunk);
  context.parallel_for(graph.size(), chunk, [&](Index begin, Index end) {
    parts[begin / chunk] = sum_lines(blocks, graph, begin, end, context);
  });
  blocks.values.resize(0);
  Adjacency sum;
  for (Adjacency& part : parts) sum.append(std::exchange(part, {}));
  return sum;
}

}  // namespace lowdim::lle
