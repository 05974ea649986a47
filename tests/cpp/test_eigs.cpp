#include <algorithm>
#include <cmath>
#include <numeric>

#include "base/random.hpp"
#include "check.hpp"
#include "eigs/basis.hpp"
#include "eigs/bottom.hpp"
#include "eigs/factors.hpp"
#include "eigs/krylov.hpp"
#include "eigs/ordering.hpp"
#include "linalg/product.hpp"
#include "linalg/symmetric_eigen.hpp"
#include "lowdim/neighbors.hpp"

using namespace lowdim;

namespace {

constexpr EigenSolver kBothSolvers[] = {EigenSolver::direct, EigenSolver::iterative};

/// The least-norm weights that sum to one and, up to `ridge`, rebuild each point.
Adjacency rebuilding_weights(const Matrix& points, Index k, double ridge) {
  const Context context;
  const Neighbors near = NeighborIndex(points, context).search_self(k, context);
  Adjacency weights;
  for (Index row = 0; row < points.rows(); ++row) {
    Matrix patch(k, points.cols());
    for (Index j = 0; j < k; ++j) patch.row(j) = points.row(near.indices(row, j)) - points.row(row);
    const Eigenpairs axes = symmetric_eigen(product(patch.transpose(), patch));
    const Matrix scores = product(patch, axes.vectors);
    Vector w = Vector::Ones(k);
    for (Index axis = 0; axis < points.cols(); ++axis) {
      w -=
          scores.col(axis) * scores.col(axis).dot(w) / (axes.values[axis] + ridge * axes.values[0]);
    }
    for (Index j = 0; j < k; ++j) weights.add(near.indices(row, j), w[j] / w.sum());
    weights.end_row();
  }
  return weights;
}

Matrix dense_of(const Adjacency& sparse) {
  Matrix dense = Matrix::Zero(sparse.size(), sparse.size());
  for (Index row = 0; row < sparse.size(); ++row) {
    for (Index j = 0; j < sparse.row(row).size(); ++j) {
      dense(row, sparse.row(row)[j]) += sparse.row_values(row)[j];
    }
  }
  return dense;
}

Adjacency sparse_of(const Matrix& dense) {
  Adjacency sparse;
  for (Index row = 0; row < dense.rows(); ++row) {
    for (RowId col = 0; col < dense.cols(); ++col) {
      if (dense(row, col) != 0) sparse.add(col, dense(row, col));
    }
    sparse.end_row();
  }
  return sparse;
}

Matrix cost_of(const Adjacency& weights) {
  const Matrix a = Matrix::Identity(weights.size(), weights.size()) - dense_of(weights);
  return product(a.transpose(), a);
}

/// The walk on a torus of `side` x `side` nodes, whose eigenvalues come in fours.
Adjacency torus_walk(RowId side) {
  Adjacency walk;
  for (RowId node = 0; node < side * side; ++node) {
    for (const RowId step : {1, side - 1}) {
      walk.add(node / side * side + (node + step) % side, 0.25);
      walk.add((node + step * side) % (side * side), 0.25);
    }
    walk.end_row();
  }
  return walk;
}

/// The part of `columns` outside the span of the orthonormal `basis`, relative to their size.
double outside(const Matrix& basis, const Matrix& columns) {
  return (columns - product(basis, product(basis.transpose(), columns))).norm() / columns.norm();
}

void check_against_dense(const Spectrum& found, const Matrix& matrix, const Eigenpairs& exact) {
  const Index count = found.values.size();
  CHECK(found.converged);
  const Matrix gram = product(found.vectors.transpose(), found.vectors);
  CHECK_AT_MOST((gram - Matrix::Identity(count, count)).norm(), 1e-12);
  CHECK_AT_MOST(found.vectors.colwise().sum().norm(), 1e-10);
  const Matrix images = product(matrix, found.vectors);
  for (Index at = 0; at < count; ++at) {
    const double value = exact.values[matrix.rows() - 2 - at];
    CHECK_AT_MOST(std::abs(found.values[at] - value), 1e-8 * value + 1e-13);
    CHECK_AT_MOST((images.col(at) - value * found.vectors.col(at)).norm(), 1e-5 * value + 1e-8);
  }
}

}  // namespace

TEST(both_solvers_match_a_dense_one) {
  const Adjacency weights = rebuilding_weights(Random(1).matrix(320, 3), 10, 0.05);
  const Matrix cost = cost_of(weights);
  const Eigenpairs exact = symmetric_eigen(cost);
  for (const EigenSolver solver : kBothSolvers) {
    for (const Index count : {1, 3, 9}) {
      const Spectrum found = bottom_of_weights(weights, {solver}, Context(2))(count);
      CHECK(found.solver == solver);
      check_against_dense(found, cost, exact);
      check_against_dense(
          bottom_of_symmetric(sparse_of(cost), Vector::Ones(320), {solver}, Context(2))(count),
          cost, exact);
    }
  }
}

TEST(most_rows_may_lie_outside_the_closed_class) {
  for (std::uint64_t seed = 0; seed < 6; ++seed) {
    // A tight cluster within a cloud: edges lead into it, and none out.
    Matrix points = Random(seed).matrix(300, 6);
    points.topRows(14) = 0.01 * points.topRows(14).array() + 0.9;
    const Adjacency weights = rebuilding_weights(points, 12, 0.05);
    const Matrix cost = cost_of(weights);
    check_against_dense(bottom_of_weights(weights, {}, Context())(2), cost, symmetric_eigen(cost));
  }
}

TEST(tiny_matrices_give_every_eigenpair) {
  for (const Index size : {2, 3, 7, 130}) {
    const Adjacency weights =
        rebuilding_weights(Random(2).matrix(size, 2), std::min<Index>(size - 1, 8), 0.1);
    const Matrix cost = cost_of(weights);
    for (const Index count : {Index{1}, size - 1}) {
      check_against_dense(bottom_of_weights(weights, {}, Context())(count), cost,
                          symmetric_eigen(cost));
    }
    CHECK_THROWS(bottom_of_weights(weights, {}, Context())(size), "has no");
  }
}

TEST(a_null_vector_need_not_be_constant) {
  const Matrix laplacian = Matrix::Identity(225, 225) - dense_of(torus_walk(15));
  const Vector scales = Random(3).matrix(225, 1).array() + 2;
  const Matrix matrix = scales.asDiagonal() * laplacian * scales.asDiagonal();
  const Eigenpairs exact = symmetric_eigen(matrix);
  for (const EigenSolver solver : kBothSolvers) {
    const Spectrum found =
        bottom_of_symmetric(sparse_of(matrix), scales.cwiseInverse(), {solver}, Context())(4);
    CHECK_AT_MOST(outside(found.vectors, exact.vectors.middleCols(220, 4)), 1e-6);
  }
}

TEST(a_filter_gives_way_where_a_laplacian_is_nearly_split) {
  // Two tori with uneven weights, and one edge between them.
  for (const double bridge : {0.1, 1e-10}) {
    Matrix matrix = Matrix::Zero(288, 288);
    matrix.topLeftCorner(144, 144) -= dense_of(torus_walk(12));
    matrix.bottomRightCorner(144, 144) -= dense_of(torus_walk(12));
    const Matrix sizes = Random(17).matrix(288, 288).cwiseAbs();
    matrix = matrix.cwiseProduct(sizes + sizes.transpose()).eval();
    matrix.diagonal() = (-matrix.rowwise().sum()).eval();
    matrix.block(143, 143, 2, 2) += bridge * Matrix{{1, -1}, {-1, 1}};
    const Spectrum found = bottom_of_symmetric(sparse_of(matrix), Vector::Ones(288),
                                               {EigenSolver::iterative}, Context())(3);
    check_against_dense(found, matrix, symmetric_eigen(matrix));
  }
}

TEST(incomplete_factors_solve_small_groups_and_their_transposes) {
  // Ten groups of five. No entry is small, so none is dropped.
  Matrix matrix = Matrix::Identity(50, 50);
  for (Index row = 0; row < 50; ++row) {
    for (Index step = 1; step < 5; ++step)
      matrix(row, (row + 10 * step) % 50) = -0.099 * static_cast<double>(step);
  }
  const eigs::IncompleteFactors factors(sparse_of(matrix), Context());
  const Matrix wanted = Random(16).matrix(50, eigs::kQuad);
  for (const bool turn : {false, true}) {
    eigs::Quads x = eigs::Quads::Zero(50, eigs::kQuad);
    factors.add_solution(turn, wanted.array(), x, Context());
    const Matrix image = product(turn ? Matrix(matrix.transpose()) : matrix, Matrix(x.matrix()));
    CHECK_AT_MOST((image - wanted).norm(), 1e-12);
  }
}

TEST(incomplete_factors_that_fill_up_are_given_up) {
  Random random(17);
  Adjacency matrix;
  for (RowId row = 0; row < 2000; ++row) {
    matrix.add(row, 1);
    for (const RowId other : random.sample(2000, 6)) {
      if (other != row) matrix.add(other, 4 * random.uniform() - 2);
    }
    matrix.end_row();
  }
  CHECK(!eigs::IncompleteFactors(matrix, Context()).are_stable());
}

TEST(errors_in_the_entries_do_not_hide_small_eigenvalues) {
  // A path, whose first eigenvalue is no larger than the errors.
  const RowId size = 20000;
  const Matrix errors = 1e-8 * (Random(12).matrix(size, 1).array() - 3);
  Adjacency path;
  for (RowId row = 0; row < size; ++row) {
    if (row > 0) path.add(row - 1, errors(row - 1, 0) - 1);
    path.add(row, row > 0 && row + 1 < size ? 2 : 1);
    if (row + 1 < size) path.add(row + 1, errors(row, 0) - 1);
    path.end_row();
  }
  const Spectrum found = bottom_of_symmetric(path, Vector::Ones(size), {}, Context())(1);
  CHECK(found.converged);
  CHECK_AT_MOST(std::abs(found.values[0] / std::pow(M_PI / size, 2) - 1), 1e-6);
}

TEST(tied_eigenvalues_are_all_found_in_one_basis) {
  const Adjacency walk = torus_walk(30);
  const double first = std::pow(std::sin(M_PI / 30), 4);
  const Spectrum direct = bottom_of_weights(walk, {EigenSolver::direct}, Context())(5);
  const Spectrum iterative = bottom_of_weights(walk, {EigenSolver::iterative}, Context())(5);
  for (const Spectrum& found : {direct, iterative}) {
    CHECK(found.converged);
    CHECK_AT_MOST((found.values.head(4).array() / first - 1).abs().maxCoeff(), 1e-9);
    CHECK_AT_MOST(std::abs(found.values[4] / first - 4), 1e-9);
  }
  CHECK_AT_MOST((direct.vectors - iterative.vectors).norm(), 1e-5);
}

TEST(a_flat_sheet_gives_its_coordinates_and_then_the_next_pairs) {
  for (const Index dimension : {1, 2, 5}) {
    Matrix points = Random(4).matrix(300, dimension);
    points.rowwise() -= points.colwise().mean().eval();
    const Adjacency weights = rebuilding_weights(points, 16, 0);
    const Matrix cost = cost_of(weights);
    const Eigenpairs exact = symmetric_eigen(cost);
    for (const EigenSolver solver : kBothSolvers) {
      for (const Index count : {dimension, dimension + 2}) {
        for (const Spectrum& found : {bottom_of_weights(weights, {solver}, Context())(count),
                                      bottom_of_symmetric(sparse_of(cost), Vector::Ones(300),
                                                          {solver}, Context())(count)}) {
          check_against_dense(found, cost, exact);
          CHECK_AT_MOST(outside(found.vectors.leftCols(dimension), points), 1e-6);
        }
      }
    }
  }
}

TEST(rounding_in_the_weights_does_not_move_the_vectors) {
  const Matrix points = Random(5).matrix(5000, 2);
  const Matrix turn{{0.6, 0.8}, {-0.8, 0.6}};
  const Matrix moved = product(points, turn).array() + 7;
  for (const double ridge : {0.0, 1e-4}) {
    const Spectrum a = bottom_of_weights(rebuilding_weights(points, 12, ridge), {}, Context())(2);
    const Spectrum b = bottom_of_weights(rebuilding_weights(moved, 12, ridge), {}, Context())(2);
    CHECK(a.converged && b.converged);
    for (Index at = 0; at < 2; ++at) {
      CHECK_AT_MOST(outside(a.vectors.col(at), b.vectors.col(at)), 1e-7);
    }
  }
}

TEST(eigenvectors_do_not_depend_on_the_threads) {
  const Adjacency weights = rebuilding_weights(Random(6).matrix(4500, 4), 10, 1);
  for (const EigenSolver solver : kBothSolvers) {
    const EigenOptions options{solver, 1e-3};
    CHECK(bottom_of_weights(weights, options, Context(1))(2).vectors ==
          bottom_of_weights(weights, options, Context(3))(2).vectors);
  }
}

TEST(running_out_of_steps_is_reported) {
  const Adjacency weights = rebuilding_weights(Random(7).matrix(400, 3), 10, 0.05);
  const Spectrum found = bottom_of_weights(weights, {EigenSolver::direct, 1e-6, 2}, Context())(2);
  CHECK(!found.converged && found.residual > 1e-6 && found.n_iter == 2);
  CHECK(found.vectors.allFinite());
}

TEST(the_automatic_solver_factors_sheets_and_iterates_on_clouds) {
  const EigenOptions options{EigenSolver::automatic, 1e-2, 1};
  const auto chosen = [&](Index rows, Index cols) {
    const Adjacency weights = rebuilding_weights(Random(8).matrix(rows, cols), 10, 10);
    return bottom_of_weights(weights, options, Context(2))(2).solver;
  };
  CHECK(chosen(8000, 2) == EigenSolver::direct);
  CHECK(chosen(8000, 16) == EigenSolver::iterative);
}

TEST(aggregates_hold_every_row_once_and_keep_neighbours_together) {
  const Adjacency walk = torus_walk(40);
  eigs::Aggregates groups = eigs::aggregates_of(walk, 100, Context());
  const auto n_groups = static_cast<RowId>(groups.starts.size()) - 1;
  CHECK(n_groups <= 100 && n_groups >= 25);
  RowIds group_of(1600);
  for (RowId group = 0; group < n_groups; ++group) {
    for (RowId at = groups.starts[group]; at < groups.starts[group + 1]; ++at) {
      group_of[groups.order[at]] = group;
    }
  }
  double cut = 0;
  for (RowId row = 0; row < 1600; ++row) {
    for (const RowId other : walk.row(row)) cut += group_of[other] != group_of[row];
  }
  // Squares of 16 nodes cut a quarter of the edges, and strips more than half.
  CHECK_AT_MOST(cut / 6400, 0.4);
  RowIds all(1600);
  std::iota(all.begin(), all.end(), 0);
  std::sort(groups.order.begin(), groups.order.end());
  CHECK(groups.order == all);
}

TEST(iterated_solves_take_about_as_many_steps_on_a_wider_graph) {
  const Context context(2);
  const auto work_per_row = [&](RowId side, bool turn) {
    const Adjacency walk = torus_walk(side);
    Adjacency matrix;
    for (RowId row = 0; row < walk.size(); ++row) {
      matrix.add(row, 1);
      for (const RowId other : walk.row(row)) matrix.add(other, -0.25);
      matrix.end_row();
    }
    const Matrix wanted = Random(15).matrix(walk.size(), eigs::kQuad);
    eigs::Quads x = wanted.array();
    eigs::WorkLimit limit;
    CHECK(eigs::RootSolver(matrix, context).solve(turn, x, 1e-9, limit) == 0);
    Matrix image = eigs::times(matrix, x.matrix().transpose(), context).transpose();
    image.rowwise() += x.matrix().colwise().mean();
    CHECK_AT_MOST((image - wanted).norm(), 1e-8 * wanted.norm());
    return limit.spent / static_cast<double>(walk.size());
  };
  // Products alone take four times as many.
  for (const bool turn : {false, true}) {
    CHECK_AT_MOST(work_per_row(120, turn), 2.5 * work_per_row(30, turn));
  }
}

TEST(a_guessed_work_limit_is_revised_once) {
  int n_calls = 0;
  eigs::WorkLimit limit{10, 3, [&] { return 30.0 * ++n_calls; }};
  limit.spend(5, 5);
  CHECK(n_calls == 0);
  limit.spend(7, 12);
  CHECK(n_calls == 1 && limit.total == 30);
  bool reached = false;
  try {
    limit.spend(4, 16);  // Two more solves as long as this would take 32.
  } catch (const eigs::WorkLimit::Reached&) {
    reached = true;
  }
  CHECK(reached && n_calls == 1);
}

TEST(factors_solve_with_a_matrix_and_its_transpose) {
  const Context context(2);
  const Adjacency graph = rebuilding_weights(Random(9).matrix(3000, 3), 8, 0.01);
  for (const bool symmetric : {false, true}) {
    Adjacency matrix = symmetric ? symmetrized(graph) : graph;
    if (symmetric) std::fill(matrix.values.begin(), matrix.values.end(), -1);
    const Adjacency pattern = symmetrized(matrix);
    const eigs::Elimination elimination =
        eigs::eliminate(pattern, eigs::fill_reducing_order(pattern, context), context);
    matrix = renumbered(matrix, elimination.order);
    // A small diagonal makes the LU swap rows.
    const double diagonal = symmetric ? 30 : 0.1;
    const eigs::Factors factors(matrix, Vector::Constant(3000, diagonal), symmetric, 1e-16,
                                elimination, context);
    for (const bool turn : {false, true}) {
      const Matrix wanted = Random(10).matrix(5, 3000);
      Matrix x = wanted;
      factors.solve(x, turn, context);
      const Matrix image =
          eigs::times(turn ? transposed(matrix) : matrix, x, context) + diagonal * x;
      CHECK_AT_MOST((image - wanted).norm(), 1e-10 * x.norm());
    }
  }
}

TEST(any_pattern_is_ordered_with_little_fill) {
  const Context context(3);
  const Adjacency torus = eigs::pattern_of(torus_walk(210), true, context);
  // A star, then rows without edges and a chain.
  Adjacency scraps;
  for (RowId row = 0; row < 45000; ++row) {
    if (row > 0 && (row < 22000 || row > 30000)) scraps.add(row < 22000 ? 0 : row - 1, 1);
    scraps.end_row();
  }
  for (const auto& [pattern, most] :
       {std::pair(torus, 45.0), std::pair(eigs::pattern_of(scraps, false, context), 1.5)}) {
    RowIds order = eigs::fill_reducing_order(pattern, context);
    CHECK(order == eigs::fill_reducing_order(pattern, Context()));
    CHECK_AT_MOST(eigs::eliminate(pattern, order, context).n_entries(), most * pattern.size());
    std::sort(order.begin(), order.end());
    CHECK(order.front() == 0 && order.back() == pattern.size() - 1);
    CHECK(std::adjacent_find(order.begin(), order.end()) == order.end());
  }
  CHECK(eigs::least_products(torus, context) > 1e5);
}

TEST(products_of_long_rows_equal_general_ones) {
  const Context context(2);
  for (const Index count : {1, 5, 11}) {
    const Matrix a = Random(13).matrix(count, 4103);
    const Matrix b = Random(14).matrix(6, 4103);
    const Matrix dots = product(a, b.transpose());
    CHECK_AT_MOST((eigs::inner_products(a, b, context) - dots).norm(), 1e-13 * dots.norm());
    const Matrix sums = product(dots, b);
    CHECK_AT_MOST((eigs::combinations(dots, b, context) - sums).norm(), 1e-14 * sums.norm());
  }
}

TEST(column_counts_are_those_of_a_dense_elimination) {
  const Adjacency pattern = symmetrized(rebuilding_weights(Random(11).matrix(300, 2), 4, 1));
  const Context context;
  const eigs::Elimination elimination =
      eigs::eliminate(pattern, eigs::fill_reducing_order(pattern, context), context);
  Matrix filled = dense_of(renumbered(pattern, elimination.order));
  for (Index k = 0; k < 300; ++k) {
    RowIds below;
    for (RowId row = k + 1; row < 300; ++row) {
      if (filled(row, k) != 0) below.push_back(row);
    }
    CHECK(elimination.counts[k] == static_cast<RowId>(below.size()));
    CHECK(elimination.parents[k] == (below.empty() ? -1 : below.front()));
    for (const RowId row : below) filled(row, below.front()) = 1;
  }
}
