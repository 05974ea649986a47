#pragma once

#include <functional>
#include <string>

namespace check {

bool add(const char* file, const char* name, void (*test)()) noexcept;
void that(bool condition, const char* text, const char* file, int line);
void at_most(double value, double bound, const char* text, const char* file, int line);

/// The message of the exception that `action` throws, or "" if it throws none.
std::string error_of(const std::function<void()>& action);

}  // namespace check

#define TEST(name)                                                                     \
  static void name();                                                                  \
  [[maybe_unused]] static const bool name##_added = check::add(__FILE__, #name, name); \
  static void name()

#define CHECK(condition) check::that((condition), #condition, __FILE__, __LINE__)

/// Fails on NaN too.
#define CHECK_AT_MOST(value, bound) check::at_most((value), (bound), #value, __FILE__, __LINE__)

#define CHECK_THROWS(statement, words) \
  CHECK(check::error_of([&] { statement; }).find(words) != std::string::npos)
