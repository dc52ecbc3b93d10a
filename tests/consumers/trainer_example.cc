// Trains, evaluates, predicts and fixes through the installed library.

#include <print>

#include "espalier/library.h"

namespace api = espalier::api;

// NOLINTNEXTLINE(bugprone-exception-escape): any failure should end the test.
int main() {
  std::vector<double> threads;
  std::vector<std::string> compilers;
  std::vector<double> times;
  for (int row = 0; row < 60; ++row) {
    threads.push_back(1 + row % 30);
    compilers.emplace_back(row < 30 ? "gcc" : "icc");
    times.push_back(threads.back() + (row < 30 ? 10 : 70));
  }
  const auto table =
      api::MakeTable({{"threads", threads}, {"cc", compilers}, {"time", times}}).value();
  const auto model =
      api::Train(*table, {.accept = {"time < 55"}, .columns = {.options = {"threads"}}})
          .value()
          .model;
  const auto slow = api::MakeConfiguration({{"threads", 2}, {"cc", "icc"}});
  const auto change = api::Fix(*model, *slow).value().changes(0);
  std::println("safety {:.2f}; {} at {:.0f}; set {} to {}",
               api::Evaluate(*model, *table).value().profiles(0).scores().safety().value(),
               api::Check(*model, *slow).value().verdict(),
               api::Predict(*model, *slow).value().estimates(0).value(), change.option(),
               change.to());
}
