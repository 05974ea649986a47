#pragma once

#include <initializer_list>
#include <set>
#include <string>
#include <utility>

#include "bindings.hpp"
#include "lowdim/distance.hpp"
#include "lowdim/plan.hpp"

namespace lowdim::bindings {

/// The names of an enumeration's values, as Python spells them.
template <class Enum>
using Names = std::initializer_list<std::pair<const char*, Enum>>;

template <class Enum>
const char* name_of(Enum value, Names<Enum> names) {
  for (const auto& [name, named] : names) {
    if (named == value) return name;
  }
  throw std::logic_error("A choice has no name.");
}

inline py::dict plan_dict(const PlanSummary& plan) {
  py::dict out;
  for (const auto& [name, value] : plan) out[name.c_str()] = value;
  return out;
}

/// Reads options from a dict by name. One that is missing or None keeps its default.
class OptionReader {
 public:
  explicit OptionReader(py::dict given) : given_(std::move(given)) {}

  /// The option, or None. The dict keeps it alive.
  py::handle take(const char* name) {
    known_.insert(name);
    return given_.contains(name) ? py::handle(given_[name].ptr()) : py::handle(Py_None);
  }

  template <class Value>
  void read(const char* name, Value& value) {
    if (const py::handle given = take(name); !given.is_none()) value = given.cast<Value>();
  }

  void read(const char* name, Metric& metric) {
    std::string text = metric.name();
    read(name, text);
    metric = Metric(text);
  }

  template <class Enum>
  void read(const char* name, Enum& value, Names<Enum> names) {
    const py::handle given = take(name);
    if (given.is_none()) return;
    const auto text = given.cast<std::string>();
    for (const auto& [choice, named] : names) {
      if (text != choice) continue;
      value = named;
      return;
    }
    throw py::value_error(std::string(name) + "='" + text + "' is not one of its choices.");
  }

  /// Refuses a key that nothing has read.
  void finish() const {
    for (const auto& item : given_) {
      const auto name = item.first.cast<std::string>();
      if (known_.count(name) == 0) throw py::type_error("There is no option '" + name + "'.");
    }
  }

 private:
  py::dict given_;
  std::set<std::string> known_;
};

/// `Neighbors` as Python sees them.
using Lists = std::pair<Matrix, RowMajor<RowId>>;

template <class Model>
Lists nearest_of(const Model& model, const Rows& rows, const Context& context) {
  auto near = model.nearest(rows, context);
  return {std::move(near.distances), std::move(near.indices)};
}

}  // namespace lowdim::bindings
