#include "optimize/lbfgs.hpp"

#include <algorithm>
#include <array>
#include <deque>
#include <optional>

namespace lowdim {
namespace {

constexpr std::size_t kMemory = 8;

/// The last steps s and their changes of gradient y, which stand for the inverse Hessian H.
class Curvature {
 public:
  bool empty() const { return pairs_.empty(); }
  void clear() { pairs_.clear(); }

  void add(VectorF step, VectorF change) {
    const float inner = step.dot(change);
    const float square = change.squaredNorm();
    if (!(inner > 1e-30f && square > 1e-30f)) return;
    scale_ = inner / square;
    if (pairs_.size() == kMemory) pairs_.pop_front();
    pairs_.push_back({std::move(step), std::move(change), 1 / inner});
  }

  /// -H gradient, by the two-loop recursion. Without pairs, a short step downhill.
  VectorF direction(const VectorF& gradient) const {
    VectorF direction = -gradient;
    if (empty()) return 0.1f * direction.stableNormalized();
    std::array<float, kMemory> shares{};
    for (std::size_t at = pairs_.size(); at-- > 0;) {
      shares[at] = pairs_[at].inverse * pairs_[at].step.dot(direction);
      direction -= shares[at] * pairs_[at].change;
    }
    direction *= scale_;
    for (std::size_t at = 0; at < pairs_.size(); ++at) {
      const Pair& pair = pairs_[at];
      direction += (shares[at] - pair.inverse * pair.change.dot(direction)) * pair.step;
    }
    return direction;
  }

 private:
  struct Pair {
    VectorF step;
    VectorF change;
    float inverse;  ///< 1 / (s . y)
  };
  std::deque<Pair> pairs_;
  float scale_ = 1;
};

struct Position {
  VectorF point;
  VectorF gradient;
  Loss loss;
};

/// A lower position along `direction` that meets the weak Wolfe conditions, if one is found.
std::optional<Position> line_search(const LossFunction& function, const Position& from,
                                    const VectorF& direction, double least_gain) {
  const double slope = from.gradient.dot(direction);
  std::optional<Position> best;
  double low = 0;
  double high = 0;  // Until a step has been too long.
  double length = 1;
  for (int trial = 0; -slope * length > least_gain && trial < 16; ++trial) {
    Position next{from.point + static_cast<float>(length) * direction, {}, {}};
    next.loss = function(next.point, next.gradient);
    if (next.loss.value < from.loss.value + 1e-4 * length * slope) {
      best = std::move(next);
      if (high > 0 || best->gradient.dot(direction) >= 0.9 * slope) break;
      low = length;
    } else {
      high = length;
    }
    length = high > 0 ? low + 0.3 * (high - low) : 3 * length;
  }
  return best;
}

}  // namespace

Outcome lbfgs(const LossFunction& function, VectorF& point, Index limit, const Plateau& plateau,
              History& history) {
  Position here{std::move(point), {}, {}};
  here.loss = function(here.point, here.gradient);
  Curvature curvature;
  std::vector<double> values{here.loss.value};
  bool converged = false;
  for (Index done = 0; done < limit && history.may_go_on() && !converged; ++done) {
    const double least_gain = plateau.noise * (here.loss.value + plateau.floor);
    if (auto next = line_search(function, here, curvature.direction(here.gradient), least_gain)) {
      curvature.add(next->point - here.point, next->gradient - here.gradient);
      here = std::move(*next);
    } else {
      converged = curvature.empty();
      curvature.clear();
    }
    history.add(here.loss);
    values.push_back(here.loss.value);
    if (done + 1 >= plateau.window &&
        plateau.reached(values[done + 1 - plateau.window], here.loss.value, plateau.window)) {
      converged = true;
    }
  }
  point = std::move(here.point);
  return {here.loss.value, converged};
}

}  // namespace lowdim
