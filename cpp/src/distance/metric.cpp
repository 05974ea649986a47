#include "distance/metric.hpp"

#include "base/require.hpp"
#include "kernels/dispatch.hpp"

namespace lowdim {
namespace kernels {
namespace {

template <class Name>
const MetricKernels& kernels_of() {
  return active<KernelsOf<Name>>();
}

}  // namespace

constexpr Metric::Definition kMetrics[] = {
    {"euclidean", MetricForm::length, kernels_of<struct Euclidean>},
    {"manhattan", MetricForm::sum, kernels_of<struct Manhattan>},
    {"cityblock", MetricForm::sum, kernels_of<struct Manhattan>},
    {"cosine", MetricForm::angle, kernels_of<struct Euclidean>, &Rows::unit_length},
    {"correlation", MetricForm::angle, kernels_of<struct Centred>, &Rows::standardized},
    {"hamming", MetricForm::ratio, kernels_of<struct Hamming>},
    {"jaccard", MetricForm::ratio, kernels_of<struct Jaccard>, &Rows::presence},
    {"braycurtis", MetricForm::ratio, kernels_of<struct BrayCurtis>},
    {"chord", MetricForm::length, kernels_of<struct Euclidean>, &Rows::unit_length},
    {"precomputed", MetricForm::table, nullptr},
};

}  // namespace kernels

Metric::Metric(std::string_view name) : definition_(nullptr) {
  for (const Definition& definition : kernels::kMetrics) {
    if (name == definition.name) definition_ = &definition;
  }
  require(definition_, "There is no metric \"", name, "\"; see Metric::names().");
}

std::vector<std::string> Metric::names() {
  std::vector<std::string> all;
  for (const Definition& definition : kernels::kMetrics) all.emplace_back(definition.name);
  return all;
}

const char* Metric::name() const { return definition_->name; }
bool Metric::is_precomputed() const { return definition_->form == MetricForm::table; }
bool Metric::is_euclidean() const { return definition_->form == MetricForm::length; }

Rows Metric::view(const Rows& rows) const {
  return definition_->view ? (rows.*definition_->view)() : rows;
}

}  // namespace lowdim
