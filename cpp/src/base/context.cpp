#include "lowdim/context.hpp"

#include <algorithm>
#include <atomic>
#include <chrono>
#include <condition_variable>
#include <exception>
#include <mutex>
#include <system_error>
#include <thread>
#include <utility>

#include "base/require.hpp"

namespace lowdim {
namespace {

using Clock = std::chrono::steady_clock;
using Body = std::function<void(Index, Index)>;

constexpr auto kHookInterval = std::chrono::milliseconds(50);
// Training steps and sparse products follow each other within microseconds, less than it takes to
// wake a sleeping thread.
constexpr auto kSpinTime = std::chrono::microseconds(200);

/// Unwinds a body once another has failed.
struct Abandoned {};

/// Waits briefly, without sleeping, and tells whether `ready` came true.
template <class Ready>
bool spin_until(const Ready& ready) {
  const auto deadline = Clock::now() + kSpinTime;
  while (!ready()) {
    if (Clock::now() > deadline) return false;
    std::this_thread::yield();
  }
  return true;
}

/// The C++ runtime allocates a thread's exception state at its first throw, and aborts if it
/// cannot. Reading that state now lets a later std::bad_alloc be thrown.
void prepare_to_throw() { [[maybe_unused]] const volatile int count = std::uncaught_exceptions(); }

}  // namespace

class Context::Pool {
 public:
  Pool(int n_threads, Hook hook) : n_threads_(n_threads), hook_(std::move(hook)) {
    prepare_to_throw();
  }
  ~Pool() { stop(); }
  Pool(const Pool&) = delete;
  Pool& operator=(const Pool&) = delete;

  int n_threads() const { return n_threads_; }

  void run(Index count, Index chunk, const Body& body, const char* stage) {
    if (running_ || n_threads_ == 1 || count <= chunk) {
      for (Index begin = 0; begin < count; begin += chunk) {
        if (stage && !running_) progress_ = {stage, begin, count};
        poll();
        body(begin, std::min(count, begin + chunk));
      }
      return;
    }
    start(std::min<Index>(n_threads_, (count + chunk - 1) / chunk) - 1);
    job_ = {count, chunk, &body, stage};
    next_ = 0;
    running_ = true;
    {
      const std::lock_guard<std::mutex> lock(mutex_);
      open_ = true;
      ++generation_;
    }
    wake_.notify_all();
    work();
    wait_for_workers();
    running_ = false;
    if (failed_.exchange(false)) std::rethrow_exception(std::exchange(error_, nullptr));
  }

  void report(const Progress& progress) {
    if (on_owner()) progress_ = progress;
    poll();
  }

  void poll() {
    if (failed_) throw Abandoned();
    if (!hook_ || !on_owner() || Clock::now() < next_hook_) return;
    hook_(progress_);
    next_hook_ = Clock::now() + kHookInterval;
  }

  void stop() {
    {
      const std::lock_guard<std::mutex> lock(mutex_);
      stopping_ = true;
    }
    wake_.notify_all();
    for (std::thread& worker : workers_) worker.join();
    workers_.clear();
    stopping_ = false;
  }

 private:
  struct Job {
    Index count = 0;
    Index chunk = 1;
    const Body* body = nullptr;
    const char* stage = nullptr;
  };

  bool on_owner() const { return std::this_thread::get_id() == owner_; }

  void start(Index n_workers) {
    try {
      while (static_cast<Index>(workers_.size()) < n_workers) {
        workers_.emplace_back([this, seen = generation_.load()] { serve(seen); });
      }
    } catch (const std::system_error&) {
      // The system allows no more threads; fewer give the same result.
      n_threads_ = static_cast<int>(workers_.size()) + 1;
    }
  }

  void serve(std::uint64_t seen) {
    prepare_to_throw();
    const auto called = [&] { return generation_ != seen || stopping_; };
    while (true) {
      if (!spin_until(called)) {
        std::unique_lock<std::mutex> lock(mutex_);
        wake_.wait(lock, called);
      }
      if (stopping_) return;
      seen = generation_;
      // A worker that comes late finds the job closed, so the owner never waits for a sleeper.
      ++inside_;
      if (open_) work();
      if (--inside_ == 0 && owner_asleep_) {
        const std::lock_guard<std::mutex> lock(mutex_);
        done_.notify_one();
      }
    }
  }

  /// Runs `step`, keeping the job's first exception for the owner.
  template <class Step>
  void guarded(const Step& step) {
    try {
      step();
    } catch (...) {
      if (!failed_.exchange(true)) error_ = std::current_exception();
    }
  }

  void work() {
    guarded([&] {
      for (Index begin = 0; (begin = next_.fetch_add(job_.chunk)) < job_.count;) {
        if (job_.stage && on_owner()) progress_ = {job_.stage, begin, job_.count};
        poll();
        (*job_.body)(begin, std::min(job_.count, begin + job_.chunk));
      }
    });
  }

  void wait_for_workers() {
    open_ = false;
    const auto idle = [&] { return inside_ == 0; };
    if (spin_until(idle)) return;
    owner_asleep_ = true;
    while (!idle()) {
      guarded([&] { poll(); });
      std::unique_lock<std::mutex> lock(mutex_);
      done_.wait_for(lock, kHookInterval, idle);
    }
    owner_asleep_ = false;
  }

  int n_threads_;
  Hook hook_;
  std::thread::id owner_ = std::this_thread::get_id();
  Clock::time_point next_hook_ = Clock::now() + kHookInterval;
  Progress progress_;

  std::vector<std::thread> workers_;
  std::mutex mutex_;
  std::condition_variable wake_;
  std::condition_variable done_;
  Job job_;
  bool running_ = false;
  std::exception_ptr error_;
  std::atomic<Index> next_{0};
  std::atomic<std::uint64_t> generation_{0};
  std::atomic<int> inside_{0};
  std::atomic<bool> open_{false};
  std::atomic<bool> failed_{false};
  std::atomic<bool> stopping_{false};
  std::atomic<bool> owner_asleep_{false};
};

Context::Context(int n_threads, Hook hook) {
  require(n_threads >= 1, "n_threads must be at least 1, got ", n_threads, ".");
  pool_ = std::make_unique<Pool>(n_threads, std::move(hook));
}

Context::~Context() = default;

int Context::n_threads() const { return pool_->n_threads(); }

void Context::parallel_for(Index count, Index chunk, const Body& body, const char* stage) const {
  pool_->run(count, std::max<Index>(chunk, 1), body, stage);
}

void Context::poll() const { pool_->poll(); }

void Context::report(const char* stage, Index done, Index total) const {
  pool_->report({stage, done, total});
}

void Context::release_threads() const { pool_->stop(); }

}  // namespace lowdim
