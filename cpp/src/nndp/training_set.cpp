#include "nndp/training_set.hpp"

#include <algorithm>

#include "base/require.hpp"
#include "distance/metric.hpp"
#include "nndp/start.hpp"

namespace lowdim::nndp {
namespace {

class DirectSet final : public TrainingSet {
 public:
  DirectSet(const FitRows& rows, const NndpModel& model, const NndpPlan& plan,
            const Context& context)
      : rows_(rows),
        metric_(model.metric),
        scaler_(model, rows.viewed),
        targets_(plan.targets),
        measured_(rows.selection.sample(kMeasuredRows, Random(0))),
        unit_(model.unit * model.stretch) {
    const WeightedRows& learnable = rows.learnable;
    if (targets_ == Targets::metric) {
      distances_ = make_distances(rows.given, metric_, learnable.ids, context);
    }
    if (plan.n_examples < learnable.size()) {
      draw_ = [this, &context, count = plan.n_examples](Random random) {
        return examples_of(rows_.learnable.sample(count, random), nullptr, context);
      };
      examples_ = draw_(Random(plan.training.seed, 3));
      return;
    }
    const bool holds_all_rows = targets_ != Targets::rows &&
                                learnable.size() == rows.given.rows() &&
                                std::is_sorted(learnable.ids.begin(), learnable.ids.end());
    examples_ = examples_of(learnable, holds_all_rows ? &excess_.emplace() : nullptr, context);
  }

  ExamplePool pool() const override { return {examples_, draw_}; }
  double unit() const override { return unit_; }
  const WeightedRows& measured() const override { return measured_; }

  Necks necks(const NndpModel& model, const Context& context) const override {
    if (!excess_) return encode(model, rows_.viewed, context);
    const Network encoder = Network::encoder_of(model);
    return {predict(encoder, model.encoder.data(), examples_.inputs, context).cast<double>(),
            *excess_};
  }

  Agreement agreement(const Matrix& map, const RowIds& positions,
                      const Context& context) const override {
    const WeightedRows some = measured_.subset(positions);
    MetricOptions options;
    options.metric = metric_;
    return measure_agreement(rows_.given, map, some.ids, some.weights, options, context);
  }

 private:
  Examples examples_of(const WeightedRows& some, Vector* excess, const Context& context) const {
    Examples examples = scaler_.examples(some, targets_, context, excess);
    if (distances_) {
      examples.targets =
          ItemDistances{distances_.get(), some.ids, 1 / distances_->factor() / unit_};
    }
    return examples;
  }

  const FitRows& rows_;
  Metric metric_;
  InputScaler scaler_;
  Targets targets_;
  WeightedRows measured_;
  double unit_;
  std::unique_ptr<DistanceSource> distances_;
  Examples examples_;
  std::function<Examples(Random)> draw_;
  /// Set if the examples are all the rows, in their order and as `transform` scales them.
  std::optional<Vector> excess_;
};

}  // namespace

void choose_learnable(FitRows& rows, const NndpModel& model, Targets targets,
                      const Context& context) {
  const bool by_paths = targets == Targets::paths;
  rows.learnable = by_paths ? rows.selection.sample(kGraphRows, Random(0)) : rows.selection;
  const InputScaler scaler(model, rows.viewed);
  // Far rows are shortened. A few then teach the network their directions, and many would draw it
  // away from the rest. Paths and sums see their whole length, so even one would.
  const bool is_shortened = !by_paths && model.metric.definition().form != MetricForm::sum;
  Index n_allowed = is_shortened ? 2 + rows.selection.size() / 2000 : 0;
  if (is_shortened) {
    const RowIds sample = rows.selection.sample(4 * scaler.chunk(), Random(0)).ids;
    if (scaler.scale(sample.data(), static_cast<Index>(sample.size())).excess.isZero(0)) return;
  }
  Vector excess(rows.learnable.size());
  context.parallel_for(excess.size(), scaler.chunk(), [&](Index begin, Index end) {
    excess.segment(begin, end - begin) =
        scaler.scale(&rows.learnable.ids[begin], end - begin).excess;
  });
  RowIds near;
  for (RowId at = 0; at < excess.size(); ++at) {
    if (excess[at] == 0 || n_allowed-- > 0) near.push_back(at);
  }
  require(near.size() >= 2, "Fewer than 2 rows lie within the range that the model was fitted on.");
  rows.learnable = rows.learnable.subset(near);
}

double metric_stretch(const FitRows& rows, const NndpModel& model, const Context& context) {
  if (model.metric.is_euclidean()) return 1;
  const WeightedRows some = rows.learnable.sample(kMeasuredRows, Random(0));
  const auto mean_distance = [&](const Rows& of, Metric metric) {
    const auto distances = make_distances(of, metric, some.ids, context);
    const auto block = [&](Index first) {
      const Index last = std::min(some.size(), first + distances->block_rows());
      return distances->block(part_of(some.ids, first, last));
    };
    const DistanceSource::Block head = block(0);
    double sum = 0;
    for (Index first = 0; first < some.size(); first += distances->block_rows()) {
      context.poll();
      const Matrix tile = distances->between(head, block(first));
      sum += tile.mean() * static_cast<double>(tile.cols()) / static_cast<double>(some.size());
    }
    return sum / distances->factor();
  };
  const double stretch = mean_distance(rows.given, model.metric) / mean_distance(rows.viewed, {});
  require(stretch > 0 && std::isfinite(stretch), "All rows are equal in the metric \"",
          model.metric.name(), "\", so there are no distances to keep.");
  return stretch;
}

std::unique_ptr<TrainingSet> direct_set(const FitRows& rows, const NndpModel& model,
                                        const NndpPlan& plan, const Context& context) {
  return std::make_unique<DirectSet>(rows, model, plan, context);
}

}  // namespace lowdim::nndp
