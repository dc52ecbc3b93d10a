#include "trainer/cli/progress.h"

#include <unistd.h>
#include <algorithm>
#include <chrono>
#include <condition_variable>
#include <format>
#include <iostream>
#include <memory>
#include <mutex>
#include <optional>
#include <stop_token>
#include <thread>
#include <utility>

#include "absl/strings/str_format.h"

namespace espalier {
namespace {

using Clock = std::chrono::steady_clock;

double GetSecondsSince(Clock::time_point start) {
  return std::chrono::duration<double>(Clock::now() - start).count();
}

// Displays a text and the elapsed time, on one line that the destructor erases. If standard error
// is not a terminal, it logs a line at increasing intervals. A short job displays nothing.
class StatusLine {
 public:
  void SetText(const std::string& text) {
    const std::lock_guard lock(mutex_);
    text_ = text;
  }

 private:
  void RunDisplayLoop(const std::stop_token& stop) {
    // A log gets its first line early, and few lines over a run of hours.
    constexpr std::chrono::milliseconds kInitialLogInterval(10'000);
    constexpr std::chrono::milliseconds kMaxLogInterval(60'000);
    constexpr const char* kClearLine = "\r\x1B[K";
    const bool is_terminal = isatty(STDERR_FILENO) != 0;
    std::chrono::milliseconds interval =
        is_terminal ? std::chrono::milliseconds(250) : kInitialLogInterval;
    const Clock::time_point start = Clock::now();
    bool needs_clear = false;
    std::unique_lock lock(mutex_);
    while (!stop_condition_.wait_for(lock, stop, interval, [&] { return stop.stop_requested(); })) {
      std::cerr << (is_terminal
                        ? absl::StrFormat("%s%5.1f s  %.70s", kClearLine, GetSecondsSince(start),
                                          text_)
                        : absl::StrFormat("progress: %.0f s, %s\n", GetSecondsSince(start), text_));
      if (!is_terminal) interval = std::min(2 * interval, kMaxLogInterval);
      needs_clear = is_terminal;
    }
    if (needs_clear) std::cerr << kClearLine;
  }

  std::mutex mutex_;
  std::condition_variable_any stop_condition_;
  std::string text_;
  // The last member, so that it is stopped and joined before the others are destroyed.
  std::jthread thread_{std::bind_front(&StatusLine::RunDisplayLoop, this)};
};

std::string FormatProgressBar(size_t done, size_t total, double seconds_per_item) {
  constexpr size_t kWidth = 24;
  const double remaining_seconds = seconds_per_item * static_cast<double>(total - done);
  const std::string time = remaining_seconds < 100 ? std::format("{:.0f} s", remaining_seconds)
                           : remaining_seconds < 6000
                               ? std::format("{:.0f} min", remaining_seconds / 60)
                               : std::format("{:.1f} h", remaining_seconds / 3600);
  return std::format("[{:{}}] {} of {}{}", std::string(kWidth * done / total, '#'), kWidth, done,
                     total, seconds_per_item > 0 ? ", about " + time + " left" : "");
}

// Implements the callbacks of an Observer.
class ProgressDisplay {
 public:
  void PrintNote(const std::string& note) {
    line_.reset();
    std::cerr << "note: " << note << '\n';
  }

  // Estimates the remaining time from the rate since the first call after the last ShowStep.
  void ShowMeasurements(size_t done, size_t total) {
    if (!origin_) origin_ = {done, Clock::now()};
    const size_t measured = done - std::min(done, origin_->first);
    ShowText(FormatProgressBar(
        done, total,
        measured > 0 ? GetSecondsSince(origin_->second) / static_cast<double>(measured) : 0));
  }

  void ShowStep(const std::string& name, int done, int total) {
    origin_.reset();
    ShowText(name + " " + FormatProgressBar(done, total, 0));
  }

  void ShowText(const std::string& text) { (line_ ? *line_ : line_.emplace()).SetText(text); }

 private:
  std::optional<StatusLine> line_;
  std::optional<std::pair<size_t, Clock::time_point>> origin_;  // A completed count, and its time.
};

}  // namespace

Observer MakeProgressObserver() {
  const auto display = std::make_shared<ProgressDisplay>();
  return {.note = std::bind_front(&ProgressDisplay::PrintNote, display),
          .progress = std::bind_front(&ProgressDisplay::ShowMeasurements, display),
          .step = std::bind_front(&ProgressDisplay::ShowStep, display),
          .stage = std::bind_front(&ProgressDisplay::ShowText, display)};
}

}  // namespace espalier
