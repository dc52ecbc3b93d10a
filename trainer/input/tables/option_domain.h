// Infers an option's kind and domain from the texts of its column.

#ifndef ESPALIER_TRAINER_INPUT_TABLES_OPTION_DOMAIN_H_
#define ESPALIER_TRAINER_INPUT_TABLES_OPTION_DOMAIN_H_

#include <cstdint>
#include <vector>

#include "absl/status/statusor.h"
#include "model/model.h"
#include "trainer/input/tables/packed_codes.h"
#include "trainer/input/tables/table.h"

namespace espalier {

// An option's key in each row.
struct OptionValues {
  int64_t operator[](int row) const { return keys[codes[row]]; }

  // Returns the values of `rows`, dropping unused keys.
  OptionValues SelectRows(const std::vector<int>& rows) const;

  std::vector<int64_t> keys;  // Indexed by code. May contain duplicates.
  PackedCodes codes = {};
};

struct TypedColumn {
  Option option;
  OptionValues values;
};

// Returns true if `column` has values such as 3.9 and 3.10, which would be misordered as numbers.
bool ContainsVersionNumbers(const Column& column);

// Parses `column` as a switch, or else as a number, or else as a category. A blank cell means that
// the option does not apply. `column` must have rows; its codes are moved into the result and its
// texts are cleared.
absl::StatusOr<TypedColumn> InferColumnType(const Table& table, Column& column);

}  // namespace espalier

#endif  // ESPALIER_TRAINER_INPUT_TABLES_OPTION_DOMAIN_H_
