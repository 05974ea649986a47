#include "spectral/survey.hpp"

#include <algorithm>
#include <cmath>

#include "base/random.hpp"
#include "base/require.hpp"
#include "neighbors/dimension.hpp"
#include "spectral/landmarks.hpp"
#include "spectral/whitening.hpp"

namespace lowdim::spectral {
namespace {

constexpr Index kSurveyRows = 4000;
constexpr Index kDimensionRows = 2000;
constexpr Index kFineRows = 50'000;
constexpr Index kSurveyValues = Index{1} << 23;
constexpr Index kWidestAutomatic = 64;
constexpr Index kWidestForced = 4096;

class Surveyor {
 public:
  Surveyor(const Points& points, Index n_components, const Context& context)
      : points_(points), n_components_(n_components), context_(context) {
    const Index size = std::max(kSurveyValues / points.cols(), 8 + 2 * n_components);
    sample_ = points.rows().gather(Random(0).sample(points.size(), std::min(size, kSurveyRows)));
    precision_ = points.rows().is_single_precision() ? 0x1p-23 : 0x1p-50;
  }

  Index size() const { return sample_.rows(); }

  FittedWhitening fit(Index max_rank, bool standardize = true, bool above_floor = false) const {
    const Index fewest = above_floor ? std::max<Index>(1, n_components_) : 0;
    return fit_whitening(sample_, {standardize, max_rank, fewest, precision_}, context_);
  }

  Survey view(const Whitening& whitening, Index rank) const {
    const Points seen = whitened(Points(Rows(sample_)), whitening, context_);
    Survey result{whitening, rank, sampled_dimension(seen, kDimensionRows, context_)};
    if (n_components_ != kAutomatic) {
      const auto wanted = static_cast<double>(n_components_);
      result.is_sheet =
          result.dimension <= wanted + 0.5 ||
          (result.dimension < 2 * wanted + 16 && has_flat_centroids(seen, n_components_, context_));
      if (!result.is_sheet && result.dimension < wanted + 1.5) look_closer(result);
    } else if (result.dimension < static_cast<double>(seen.cols()) - 0.5) {
      const Index estimate = std::max(1L, std::lround(result.dimension));
      result.is_sheet = roughness(seen, estimate, context_) < kFlat;
    }
    return result;
  }

 private:
  /// A tightly wound sheet fills its space, until the sample is dense enough to part the layers.
  void look_closer(Survey& result) const {
    const Index count = std::min({kFineRows, points_.size(), kSurveyValues / points_.cols()});
    if (count <= kDimensionRows) return;
    const Points many = points_.select(Random(0).sample(points_.size(), count));
    const double dimension =
        sampled_dimension(whitened(many, result.whitening, context_), count, context_);
    result.is_sheet = dimension <= static_cast<double>(n_components_) + 0.5;
    if (result.is_sheet) result.dimension = dimension;
  }

  const Points& points_;
  Index n_components_;
  const Context& context_;
  Matrix sample_;
  double precision_ = 0;
};

}  // namespace

Survey survey(const Points& points, Index n_components, Whiten whiten, const Context& context) {
  require(whiten != Whiten::always || points.cols() <= kWidestForced, "whiten=True takes at most ",
          kWidestForced, " columns, got ", points.cols(), "; use whiten='auto', or PCA first.");
  const Surveyor surveyor(points, n_components, context);
  const Index needed = std::max<Index>(1, n_components);
  if (whiten == Whiten::never) return surveyor.view({}, surveyor.fit(needed).rank);

  const bool forced = whiten == Whiten::always;
  const FittedWhitening full =
      surveyor.fit(forced ? points.cols() : std::max(kWidestAutomatic, needed));
  if (!full.whitening.is_identity() && full.rank < surveyor.size() - 1) {
    Survey result = surveyor.view(full.whitening, full.rank);
    if (forced || result.is_sheet) return result;
  }
  // Noise that is level in the input's own units, or level once the columns are standardised.
  for (const bool standardize : {false, true}) {
    if (forced || full.rank <= needed || (standardize && !full.has_floor)) break;
    const Whitening signal = surveyor.fit(kWidestAutomatic, standardize, true).whitening;
    if (signal.is_identity()) continue;
    Survey result = surveyor.view(signal, full.rank);
    if (result.is_sheet) return result;
  }
  return surveyor.view({}, full.rank);
}

}  // namespace lowdim::spectral
