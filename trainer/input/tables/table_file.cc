#include "trainer/input/tables/table_file.h"

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "base/files.h"
#include "base/status.h"
#include "trainer/input/tables/benchmark_table.h"
#include "trainer/input/tables/config_column.h"
#include "trainer/input/tables/conqueror_table.h"
#include "trainer/input/tables/csv_reader.h"
#include "trainer/input/tables/packed_table.h"

namespace espalier {
namespace {

constexpr size_t kMaxXmlBytes = size_t{1} << 30;
constexpr size_t kMaxJsonBytes = size_t{64} << 20;

absl::StatusOr<Table> ReadAnyFormat(InputFile& file, std::string prefix) {
  if (prefix == kPackMagic) return ReadPackedTable(file, prefix);
  const absl::string_view trimmed_prefix =
      absl::StripLeadingAsciiWhitespace(StripByteOrderMark(prefix));
  if (absl::StartsWith(trimmed_prefix, "{") || absl::StartsWith(trimmed_prefix, "[{") ||
      absl::StartsWith(trimmed_prefix, "[\n") || absl::StartsWith(trimmed_prefix, "[\r")) {
    RETURN_IF_ERROR(file.ReadRemainder(prefix, kMaxJsonBytes));
    return ReadBenchmarkJson(
        std::string(absl::StripLeadingAsciiWhitespace(StripByteOrderMark(prefix))), file.path());
  }
  if (!absl::StartsWith(trimmed_prefix, "<?xml") && !absl::StartsWith(trimmed_prefix, "<results") &&
      !absl::StartsWith(trimmed_prefix, "<feat")) {
    ASSIGN_OR_RETURN(Table table, ReadCsv(file, prefix));
    return ReadBenchmarkCsv(std::move(table));
  }
  RETURN_IF_ERROR(file.ReadRemainder(prefix, kMaxXmlBytes));
  if (absl::StrContains(prefix, "<feature_model"))
    return UnimplementedError("%s is an SXFM feature model, and not a table of measurements",
                              file.path());
  return ReadConquerorTable(prefix, file.path());
}

}  // namespace

absl::StatusOr<Table> ReadTable(const std::string& path, const std::string& config_column) {
  ASSIGN_OR_RETURN(InputFile file, InputFile::Open(path));
  std::string prefix(kPackMagic.size(), ' ');
  ASSIGN_OR_RETURN(const size_t bytes_read, file.ReadBytes(prefix.data(), prefix.size()));
  prefix.resize(bytes_read);
  ASSIGN_OR_RETURN(Table table, ReadAnyFormat(file, prefix));
  if (!config_column.empty() && table.extents.empty()) {
    RETURN_IF_ERROR(ExpandConfigColumn(config_column, table));
  }
  return table;
}

}  // namespace espalier
