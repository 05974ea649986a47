#pragma once

#include <functional>
#include <string>

#include "lowdim/context.hpp"

namespace bench {

using lowdim::Index;

/// The command line's options. A size of 0 leaves the choice to the benchmark.
struct Options {
  Index rows = 0;
  Index cols = 0;
  Index neighbors = 12;
  Index components = 2;
  Index threads = 1;
  Index repeats = 3;

  Index rows_or(Index usual) const { return rows > 0 ? rows : usual; }
  Index cols_or(Index usual) const { return cols > 0 ? cols : usual; }
};

using Benchmark = void (*)(const Options&, const lowdim::Context&);

/// Makes a benchmark available under `name`.
bool add(const char* name, Benchmark benchmark) noexcept;

/// The shortest time of `options.repeats` runs, in seconds.
double best_time(const Options& options, const std::function<void()>& work);

/// Prints one tab-separated line: what ran, SIMD level, threads, seconds, work a second, its unit.
void report(const std::string& what, const Options& options, double seconds, double work,
            const char* unit);

}  // namespace bench
