// Converts hyperfine and Google Benchmark results to tables with benchmark parameters as options.

#ifndef ESPALIER_TRAINER_INPUT_TABLES_BENCHMARK_TABLE_H_
#define ESPALIER_TRAINER_INPUT_TABLES_BENCHMARK_TABLE_H_

#include <string>

#include "absl/status/statusor.h"
#include "trainer/input/tables/table.h"

namespace espalier {

// Parses either tool's JSON output. Any other JSON is an error that lists the supported formats.
absl::StatusOr<Table> ReadBenchmarkJson(std::string text, const std::string& path);

// Converts `table` if it has either tool's CSV columns; otherwise returns it unchanged.
absl::StatusOr<Table> ReadBenchmarkCsv(Table table);

}  // namespace espalier

#endif  // ESPALIER_TRAINER_INPUT_TABLES_BENCHMARK_TABLE_H_
