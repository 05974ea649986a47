#include "nndp/mapping.hpp"

#include <numeric>

#include "base/require.hpp"
#include "distance/metric.hpp"
#include "linalg/product.hpp"
#include "nndp/scaling.hpp"

namespace lowdim {
namespace nndp {

Necks encode(const NndpModel& model, const Rows& rows, const Context& context) {
  const Network encoder = Network::encoder_of(model);
  const InputScaler scaler(model, rows);
  Necks necks{Matrix(rows.rows(), encoder.n_outputs()), Vector(rows.rows())};
  const auto encode_rows = [&](Index begin, Index end) {
    Network::Activity activity;
    RowIds ids(scaler.chunk());
    for (Index first = begin; first < end; first += scaler.chunk()) {
      const Index count = std::min(scaler.chunk(), end - first);
      std::iota(ids.begin(), ids.begin() + count, static_cast<RowId>(first));
      const InputScaler::Scaled scaled = scaler.scale(ids.data(), count);
      necks.values.middleRows(first, count) =
          encoder.forward(model.encoder.data(), scaled.inputs, activity).cast<double>();
      necks.excess.segment(first, count) = scaled.excess;
    }
  };
  context.parallel_for(rows.rows(), 4 * scaler.chunk(), encode_rows, "placing rows");
  return necks;
}

Matrix to_places(const NndpModel& model, Necks necks, const Context& context) {
  // In a bounded metric, a far row is no farther than the near one that it is read as.
  necks.excess *= model.metric.definition().form == MetricForm::ratio ? 0 : model.stretch;
  context.parallel_for(necks.values.rows(), 4096, [&](Index begin, Index end) {
    auto places = necks.values.middleRows(begin, end - begin);
    multiply(Matrix(places.rowwise() - model.centre), model.rotation, places);
    places *= model.scale;
    for (Index at = begin; at < end; ++at) lengthen(necks.values.row(at), necks.excess[at]);
    require(places.allFinite(), "A place on the map is beyond float64; scale the rows down.");
  });
  return std::move(necks.values);
}

}  // namespace nndp

void check_model(const NndpModel& model) {
  const Index m = model.centre.size();
  const Index n_encoder = nndp::Network::encoder_of(model).n_weights();
  const Index n_decoder = nndp::Network::decoder_of(model).n_weights();
  require(model.encoder.size() == n_encoder && model.decoder.size() == n_decoder,
          "The model's weights do not match its layers.");
  require(model.basis.size() == 0 ||
              (model.basis.rows() == model.offset.size() && model.network == NndpNetwork::fast),
          "The model's basis does not match its inputs.");
  require(model.rotation.rows() == m && model.rotation.cols() == m,
          "The model's rotation does not match its neck.");
  require(model.unit > 0 && model.reach > 0 && model.scale > 0 && model.stretch > 0,
          "The model's unit, reach, scale and stretch must be positive.");
  require(!model.metric.is_precomputed(), "A network cannot read precomputed distances.");
  require(model.n_updates >= 0 && model.n_updates < Index{1} << 62 &&
              (model.moments.size() == 0 ||
               (model.moments.rows() == 2 && model.moments.cols() == n_encoder + n_decoder &&
                model.moments.row(1).minCoeff() >= 0)),
          "The model's optimiser state does not match its weights.");
}

Matrix transform(const NndpModel& model, const Rows& rows, const Context& context) {
  check_model(model);
  return nndp::to_places(model, nndp::encode(model, model.metric.view(rows), context), context);
}

Matrix inverse_transform(const NndpModel& model, const Rows& places, const Context& context) {
  check_model(model);
  require(places.cols() == model.centre.size(), "The map has ", model.centre.size(),
          " components, and the places have ", places.cols(), " columns.");
  const nndp::Network decoder = nndp::Network::decoder_of(model);
  Matrix rows(places.rows(), model.offset.size());
  const auto decode = [&](Index begin, Index end) {
    Matrix near(end - begin, places.cols());
    Vector excess(end - begin);
    RowVector place(places.cols());
    for (Index at = begin; at < end; ++at) {
      places.read(at, place.data());
      excess[at - begin] = nndp::shorten(place, model.scale,
                                         model.reach * (model.unit * model.stretch / model.scale)) /
                           model.stretch;
      near.row(at - begin) = place;
    }
    const MatrixF necks =
        (product(near, model.rotation.transpose()).rowwise() + model.centre).cast<float>();
    nndp::Network::Activity activity;
    MatrixF outputs = decoder.forward(model.decoder.data(), necks, activity).array() -
                      nndp::input_shift(model.network);
    if (model.basis.size() > 0) outputs = product(outputs, model.basis.transpose());
    for (Index at = begin; at < end; ++at) {
      rows.row(at) = model.unit * outputs.row(at - begin).cast<double>();
      nndp::lengthen(rows.row(at), excess[at - begin]);
      rows.row(at) += model.offset;
    }
    require(rows.middleRows(begin, end - begin).allFinite(),
            "A rebuilt row is beyond float64; scale the places down.");
  };
  context.parallel_for(places.rows(), 132, decode, "rebuilding rows");
  return rows;
}

}  // namespace lowdim
