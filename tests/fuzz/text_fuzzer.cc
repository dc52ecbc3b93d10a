// Fuzzes the runtime's and the host's configuration parsers, and the table reader.

#include <sys/mman.h>
#include <unistd.h>

#include <array>
#include <cstdlib>
#include <vector>

#include "espalier/configuration.h"
#include "model/model_file.h"
#include "trainer/input/configurations/configuration.h"
#include "trainer/input/dataset.h"
#include "trainer/input/tables/table_file.h"

namespace espalier {
namespace {

void FuzzRuntimeParser(Text text) {
  static const std::string bytes =
      *WriteModel({.options = {{"a"},
                               {"t", OptionKind::kTristate, 0, 2, {"m", "n", "y"}},
                               {"c", OptionKind::kCategory, 0, 1, {"20", "x\""}, false, true},
                               {"i", OptionKind::kInteger, 0, 9},
                               {"h", OptionKind::kInteger, 0, 9, {}, true},
                               {"r", OptionKind::kReal, 0, 9}},
                   .profiles = {{"p", {{.verdict = Verdict::kAccept}}}},
                   .waived = {"w*?x"}});
  Checker checker;
  checker.Open(bytes.data(), bytes.size());
  std::array<Value, 6> values;
  const size_t line = CheckText(checker, text, values.data(), values.size()).line;
  std::vector<Value> oversized_values(values.size() + 2 * text.size() + 2);
  if (CheckText(checker, text, oversized_values.data(), oversized_values.size()).line != line)
    std::abort();
  // If ParseReal succeeds, it must agree with strtod.
  const int64_t key = ParseReal(text).key;
  if (key != kUnreadable &&
      key != Value::Real(std::strtod(std::string(ToView(text)).c_str(), nullptr)).key) {
    std::abort();
  }
}

void FuzzDocumentParsers(absl::string_view text) {
  for (const char* path : {"-", "a.yaml", "a.toml", "a.ini"})
    ParseConfiguration(std::string(text), path).IgnoreError();
}

void FuzzTableReader(absl::string_view text) {
  static const int descriptor = memfd_create("table", 0);

  if (ftruncate(descriptor, 0) != 0 || pwrite(descriptor, text.data(), text.size(), 0) < 0)
    std::abort();
  absl::StatusOr<Table> table = ReadTable("/proc/self/fd/" + std::to_string(descriptor));
  if (!table.ok() || table->columns.empty()) return;
  const Clause clause = {table->columns.back().name, Comparison::kAtMost, {.percentile = 50}};
  MakeDataset(*std::move(table), {{"p", {clause}}}, {}).IgnoreError();
}

}  // namespace
}  // namespace espalier

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  espalier::FuzzRuntimeParser({reinterpret_cast<const char*>(data), size});
  espalier::FuzzDocumentParsers({reinterpret_cast<const char*>(data), size});
  espalier::FuzzTableReader({reinterpret_cast<const char*>(data), size});
  return 0;
}
