#pragma once

#include <functional>
#include <memory>

#include "lowdim/types.hpp"

namespace lowdim {

/// How far a stage has come. `total` is 0 when it is not known in advance.
struct Progress {
  const char* stage = "";
  Index done = 0;
  Index total = 0;
};

/// The threads, progress and cancellation of one computation.
///
/// A context belongs to the thread that made it; concurrent computations take one each. Its
/// workers start on first use and end with it, so nothing is left running across a `fork`.
class Context {
 public:
  /// Called about twenty times a second, on the owning thread. It cancels the computation by
  /// throwing, and its exception reaches the caller.
  using Hook = std::function<void(const Progress&)>;

  explicit Context(int n_threads = 1, Hook hook = {});
  ~Context();
  Context(const Context&) = delete;
  Context& operator=(const Context&) = delete;

  int n_threads() const;

  /// Calls `body(begin, end)` on each chunk [c * chunk, (c + 1) * chunk) of [0, count).
  ///
  /// The chunks do not depend on the number of threads, so neither does a result in which each
  /// chunk writes its own part. The first exception is rethrown here. A call from within a body
  /// runs on that body's thread. With a `stage`, finished chunks are reported as progress.
  void parallel_for(Index count, Index chunk, const std::function<void(Index, Index)>& body,
                    const char* stage = nullptr) const;

  /// A point at which the computation may be cancelled. Cheap, and allowed within a body.
  void poll() const;

  /// Records progress for the hook, then polls. `stage` must be a string literal.
  void report(const char* stage, Index done, Index total) const;

  /// Ends the workers now; they start again if needed.
  void release_threads() const;

 private:
  class Pool;
  std::unique_ptr<Pool> pool_;
};

}  // namespace lowdim
