// Reads and writes packed tables, the binary format of `espalier pack` (schema/table.proto).

#ifndef ESPALIER_TRAINER_INPUT_TABLES_PACKED_TABLE_H_
#define ESPALIER_TRAINER_INPUT_TABLES_PACKED_TABLE_H_

#include <string>

#include "absl/status/statusor.h"
#include "base/files.h"
#include "trainer/input/tables/table.h"

namespace espalier {

// The first bytes of a packed table: the tag, length and value of field 1 of PackedTable.
inline constexpr absl::string_view kPackMagic =
    "\x0A\x0E"
    "espalier table";

// Reads a packed table from `file`; `buffer` holds the bytes already read from it.
absl::StatusOr<Table> ReadPackedTable(InputFile& file, std::string buffer);

// Serializes `table`. Fails if the result would exceed 2 GiB.
absl::StatusOr<std::string> PackTable(const Table& table);

}  // namespace espalier

#endif  // ESPALIER_TRAINER_INPUT_TABLES_PACKED_TABLE_H_
