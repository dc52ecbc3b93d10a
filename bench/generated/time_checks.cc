// Prints the nanoseconds per check for m2cgen's C code, the predicate and the runtime. Each reads
// the rows of the input file in its own representation. device.py generates the headers.

#include <algorithm>
#include <array>
#include <chrono>
#include <cstdio>
#include <fstream>
#include <initializer_list>
#include <vector>

#include "bytes.h"
#include "espalier/checker.h"
#include "predicate.h"
#include "shape.h"

extern "C" void score(double* input, double* output);
bool Accepts(const predicate::Config& config);

template <typename Rows, typename Check>
void TimeChecks(Rows& rows, Check check) {
  const size_t round_count = 1 + 500'000 / rows.size();
  double min_nanoseconds = 1e9;
  volatile size_t accepted = 0;
  for (int run = 0; run < 5; ++run) {
    const auto start = std::chrono::steady_clock::now();
    size_t count = 0;
    for (size_t round = 0; round < round_count; ++round) {
      for (auto& row : rows) count += check(row) ? 1 : 0;
      accepted = count;
    }
    const std::chrono::duration<double, std::nano> elapsed =
        std::chrono::steady_clock::now() - start;
    min_nanoseconds =
        std::min(min_nanoseconds, elapsed.count() / static_cast<double>(round_count * rows.size()));
  }
  std::printf("%f ", accepted > 0 ? min_nanoseconds : -1);
}

int main(int, char** argv) {
  std::vector<std::array<double, WIDTH>> rows;
  std::vector<predicate::Config> configs;
  std::vector<std::array<espalier::Value, bytes_option_count>> values;
  std::ifstream file(argv[1]);
  for (std::array<double, WIDTH> row; file >> row[0];) {
    for (int i = 1; i < WIDTH; ++i) file >> row[i];
    rows.push_back(row);
    configs.push_back({FIELDS});
    auto value = values.emplace_back().begin();
    for (const int column : std::initializer_list<int>{COLUMNS})
      *value++ = espalier::Value::Integer(static_cast<long>(row[column]));
  }
  espalier::Checker checker;
  checker.Open(bytes_model, sizeof bytes_model);
  TimeChecks(rows, [](auto& row) {
    double probabilities[2];
    score(row.data(), probabilities);
    return probabilities[1] > 0.5;
  });
  TimeChecks(configs, Accepts);
  TimeChecks(values,
             [&](const auto& row) { return checker.Check(row.data(), row.size()).accepted(); });
}
