// What the machine can do, to set the other figures beside.

#include "base/ordered_sum.hpp"
#include "base/random.hpp"
#include "base/require.hpp"
#include "harness.hpp"
#include "linalg/product.hpp"

namespace bench {
namespace {

using namespace lowdim;

void gemm(const Options& options, const Context& context) {
  const Index rows = options.rows_or(4800);
  const Index cols = options.cols_or(512);
  const MatrixF a = Random(0).matrix(rows, cols).cast<float>();
  const MatrixF b = Random(1).matrix(cols, cols).cast<float>();
  MatrixF c(rows, cols);
  const double seconds = best_time(options, [&] {
    context.parallel_for(rows, 240, [&](Index begin, Index end) {
      multiply(a.middleRows(begin, end - begin), b, c.middleRows(begin, end - begin));
    });
  });
  report(message("float32 product ", rows, " x ", cols, " x ", cols), options, seconds,
         2e-9 * static_cast<double>(rows * cols * cols), "GFLOP/s");
}

void memory(const Options& options, const Context& context) {
  const Vector values = Vector::Ones(Index{1} << 26);
  const auto term = [&](Index begin, Index end) {
    return values.segment(begin, end - begin).sum();
  };
  const double seconds =
      best_time(options, [&] { ordered_sum(values.size(), 1 << 20, 0.0, term, context); });
  report("read 512 MiB", options, seconds, 8e-9 * static_cast<double>(values.size()), "GB/s");
}

[[maybe_unused]] const bool added = add("gemm", gemm) && add("memory", memory);

}  // namespace
}  // namespace bench
