#pragma once

#include <cmath>

#include "base/require.hpp"
#include "lowdim/context.hpp"
#include "optimize/loss.hpp"

namespace lowdim {

/// The iterations of one training run: counts them, reports them and asks the callback.
class History {
 public:
  /// A run that is not the fit's own has no callback. `stage` may be null for no progress.
  History(Index max_iter, const char* stage, const Context& context,
          std::function<bool(Index, double)> callback = {})
      : max_iter_(max_iter), stage_(stage), context_(context), callback_(std::move(callback)) {}

  /// `planned` is how many iterations the run expects to take in all, or 0.
  void add(const Loss& loss, Index planned = 0) {
    require(std::isfinite(loss.value), "The training diverged; try solver=\"lbfgs\" or less ",
            "uneven sample weights.");
    losses_.push_back(loss.relative());
    if (stage_) context_.report(stage_, size(), planned);
    if (callback_ && callback_(size(), loss.relative())) stopped_ = true;
  }

  Index size() const { return static_cast<Index>(losses_.size()); }
  Index max_iter() const { return max_iter_; }
  bool was_stopped() const { return stopped_; }
  bool may_go_on() const { return !stopped_ && size() < max_iter_; }
  const std::vector<double>& losses() const { return losses_; }

 private:
  Index max_iter_;
  const char* stage_;
  const Context& context_;
  std::function<bool(Index, double)> callback_;
  std::vector<double> losses_;
  bool stopped_ = false;
};

/// When a loss has stopped falling.
struct Plateau {
  double tol;
  /// A loss that is as good as zero, without which an exact map would never be finished.
  double floor;
  /// The iterations over which L-BFGS judges it.
  Index window = 20;
  /// The share of the loss that is noise. No step is tried that promises to gain less.
  double noise = 0;

  bool reached(double before, double after, Index iterations) const {
    return tol > 0 && before - after < tol * static_cast<double>(iterations) * (after + floor);
  }
};

/// How a run ended.
struct Outcome {
  double loss = 0;
  bool converged = false;
};

}  // namespace lowdim
