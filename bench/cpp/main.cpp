#include <algorithm>
#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <limits>
#include <map>

#include "base/require.hpp"
#include "harness.hpp"
#include "lowdim/simd.hpp"

namespace bench {
namespace {

std::map<std::string, Benchmark>& benchmarks() {
  static std::map<std::string, Benchmark> all;
  return all;
}

std::string usage() {
  std::string text =
      "usage: lowdim_bench [NAME ...] [--rows N] [--cols N] [--neighbors N] "
      "[--components N] [--threads N] [--repeats N]\nnames (default: all):";
  for (const auto& entry : benchmarks()) text += " " + entry.first;
  return text;
}

void run(const std::vector<std::string>& words) {
  Options options;
  const std::map<std::string, Index*> flags{
      {"--rows", &options.rows},           {"--cols", &options.cols},
      {"--neighbors", &options.neighbors}, {"--components", &options.components},
      {"--threads", &options.threads},     {"--repeats", &options.repeats}};
  std::vector<Benchmark> chosen;
  for (auto word = words.begin(); word != words.end(); ++word) {
    if (*word == "--help") {
      std::puts(usage().c_str());
      return;
    }
    if (const auto flag = flags.find(*word); flag != flags.end()) {
      char* rest = nullptr;
      const Index value = ++word == words.end() ? 0 : std::strtol(word->c_str(), &rest, 10);
      lowdim::require(value > 0 && *rest == '\0', flag->first, " takes a positive integer.");
      *flag->second = value;
    } else {
      lowdim::require(benchmarks().count(*word) > 0, "Unknown argument ", *word, "\n", usage());
      chosen.push_back(benchmarks().at(*word));
    }
  }
  if (chosen.empty()) {
    for (const auto& entry : benchmarks()) chosen.push_back(entry.second);
  }
  const lowdim::Context context(static_cast<int>(options.threads));
  std::puts("work\tsimd\tthreads\tseconds\trate\tunit");
  for (const Benchmark benchmark : chosen) benchmark(options, context);
}

}  // namespace

bool add(const char* name, Benchmark benchmark) noexcept {
  return benchmarks().emplace(name, benchmark).second;
}

double best_time(const Options& options, const std::function<void()>& work) {
  double best = std::numeric_limits<double>::infinity();
  for (Index repeat = 0; repeat < options.repeats; ++repeat) {
    const auto start = std::chrono::steady_clock::now();
    work();
    const std::chrono::duration<double> taken = std::chrono::steady_clock::now() - start;
    best = std::min(best, taken.count());
  }
  return best;
}

void report(const std::string& what, const Options& options, double seconds, double work,
            const char* unit) {
  std::printf("%s\t%s\t%td\t%.4g\t%.4g\t%s\n", what.c_str(),
              lowdim::simd_name(lowdim::simd_level()), options.threads, seconds, work / seconds,
              unit);
}

}  // namespace bench

int main(int argc, char** argv) {
  try {
    bench::run({argv + 1, argv + argc});
  } catch (const std::exception& error) {
    std::fprintf(stderr, "%s\n", error.what());
    return 2;
  }
}
