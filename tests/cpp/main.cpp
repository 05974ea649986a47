// Runs the tests of the file named by the argument, or all of them.

#include <cstdio>
#include <stdexcept>
#include <vector>

#include "base/require.hpp"
#include "check.hpp"
#include "lowdim/simd.hpp"

namespace check {
namespace {

struct Test {
  std::string file;
  const char* name;
  void (*run)();
};

std::vector<Test>& tests() {
  static std::vector<Test> all;
  return all;
}

}  // namespace

bool add(const char* file, const char* name, void (*test)()) noexcept {
  tests().push_back({file, name, test});
  return true;
}

void that(bool condition, const char* text, const char* file, int line) {
  if (!condition) throw std::logic_error(lowdim::message(file, ":", line, ": ", text));
}

void at_most(double value, double bound, const char* text, const char* file, int line) {
  that(value <= bound, lowdim::message(text, " is ", value, ", above ", bound).c_str(), file, line);
}

std::string error_of(const std::function<void()>& action) {
  try {
    action();
  } catch (const std::exception& error) {
    return error.what();
  }
  return "";
}

}  // namespace check

/// Runs the tests whose file or name holds the first argument, and whose name lacks the second.
int main(int argc, char** argv) {
  const std::string unavailable = check::error_of(lowdim::simd_level);
  if (!unavailable.empty()) {
    std::puts(unavailable.c_str());
    return 77;
  }
  int passed = 0;
  int failed = 0;
  for (const check::Test& test : check::tests()) {
    if (argc > 1 && (test.file + test.name).find(argv[1]) == std::string::npos) continue;
    if (argc > 2 && std::string(test.name).find(argv[2]) != std::string::npos) continue;
    const std::string error = check::error_of(test.run);
    if (!error.empty()) std::printf("FAILED %s\n  %s\n", test.name, error.c_str());
    ++(error.empty() ? passed : failed);
  }
  std::printf("%d passed, %d failed\n", passed, failed);
  return failed == 0 && passed > 0 ? 0 : 1;
}
