#pragma once

#include <sstream>
#include <stdexcept>
#include <string>

namespace lowdim {

/// The parts, written one after another.
template <class... Parts>
std::string message(const Parts&... parts) {
  std::ostringstream text;
  text.precision(3);
  (text << ... << parts);
  return text.str();
}

/// Refuses bad input with std::invalid_argument, which Python sees as ValueError.
template <class... Parts>
void require(bool condition, const Parts&... parts) {
  if (!condition) throw std::invalid_argument(message(parts...));
}

}  // namespace lowdim
