// Further solves for a poor map: on other lists, and in the input's own space.

#include "lle/solve.hpp"

namespace lowdim::lle {
namespace {

/// Pieces are easier to map than the whole, so a graph that falls into more of them never wins.
void keep_better(Attempt& best, Attempt other) {
  if (other.charts.size() <= best.charts.size() && is_better(other.verdict, best.verdict))
    best = std::move(other);
}

Attempt best_in_its_space(Attempt best, const LleOptions& options, const Context& context) {
  if (const auto other = second_request(best.input, best.verdict, !best.charts[0].rows)) {
    Input input = best.input;
    input.request = *other;
    keep_better(best, solve(std::move(input), options, context));
  }
  return best;
}

}  // namespace

Attempt with_retries(Attempt first, const LleOptions& options, const Context& context) {
  if (!is_self_correcting(options)) return first;
  // The whitened map is judged first and by itself, so that no affine map of the rows changes
  // whether a good one is kept.
  Attempt best = best_in_its_space(std::move(first), options, context);
  if (options.whiten != Whiten::automatic || best.charts[0].geometry.whitening.is_identity() ||
      is_settled(best.verdict)) {
    return best;
  }
  Request request = plan_request(best.input.rows, options, context);
  request.whiten = Whiten::never;
  request.n_components = best.input.request.n_components;
  Input plain = spectral::examine(best.input.rows, request, context);
  if (plain.geometry.is_thin)
    keep_better(best,
                best_in_its_space(solve(std::move(plain), options, context), options, context));
  return best;
}

}  // namespace lowdim::lle
