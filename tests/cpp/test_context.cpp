#include <algorithm>
#include <stdexcept>

#include "base/ordered_sum.hpp"
#include "check.hpp"
#include "lowdim/context.hpp"

using namespace lowdim;

TEST(every_index_is_visited_once_in_nested_loops) {
  const Context context(4);
  std::vector<int> visits(1000);
  for (int round = 0; round < 200; ++round) {
    context.parallel_for(100, 7, [&](Index begin, Index end) {
      context.parallel_for(10 * (end - begin), 3, [&](Index first, Index last) {
        for (Index at = first; at < last; ++at) ++visits[10 * begin + at];
      });
    });
  }
  CHECK(std::count(visits.begin(), visits.end(), 200) == 1000);
}

TEST(a_sum_is_rounded_alike_on_any_number_of_threads) {
  const auto harmonic = [](int n_threads) {
    const auto term = [](Index begin, Index) { return 1 / static_cast<double>(begin + 1); };
    return ordered_sum(5000, 1, 0.0, term, Context(n_threads));
  };
  CHECK(harmonic(1) == harmonic(2) && harmonic(1) == harmonic(5));
  CHECK_AT_MOST(std::abs(harmonic(1) - 9.0945088529844), 1e-12);
}

TEST(an_exception_in_any_chunk_reaches_the_caller) {
  const Context context(3);
  for (Index bad = 0; bad < 20; ++bad) {
    const auto body = [&](Index begin, Index) {
      if (begin == bad) throw std::runtime_error("bad chunk");
    };
    CHECK_THROWS(context.parallel_for(20, 1, body), "bad chunk");
  }
}

TEST(the_hook_cancels_bodies_on_every_thread) {
  const Context context(3,
                        [](const Progress& progress) { throw std::runtime_error(progress.stage); });
  const auto endless = [&](Index, Index) {
    while (true) context.poll();
  };
  CHECK_THROWS(context.parallel_for(6, 1, endless, "spinning"), "spinning");
}
