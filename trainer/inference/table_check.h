// Evaluates a model on every row of a table.

#ifndef ESPALIER_TRAINER_INFERENCE_TABLE_CHECK_H_
#define ESPALIER_TRAINER_INFERENCE_TABLE_CHECK_H_

#include <functional>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "trainer/inference/model_evaluator.h"
#include "trainer/input/tables/table.h"

namespace espalier {

struct TableEvaluations {
  // One per row. They hold pointers into the model and the table.
  std::vector<Evaluation> evaluations;
  // One per row; equal configurations have equal hashes.
  std::vector<uint64_t> configuration_hashes;
  std::vector<std::string> notes = {};  // About columns that are not options.
};

// Replaces the default evaluation of a row, given its index. May be called concurrently.
using RowEvaluator = std::function<Evaluation(int, const BoundConfiguration&)>;

// Returns the evaluation of each row of `table`. A row with a configuration file is evaluated like
// that file; options absent from the file are off if the row has a measurement or `absent_is_off`
// is true. A table column that is not an option makes a row's verdict unknown if it is a switch
// that is on, or if its name is a near miss of an option's name.
//
// Fails if no column is an option, or if two columns name the same option.
absl::StatusOr<TableEvaluations> CheckTable(const ModelEvaluator& evaluator, const Table& table,
                                            bool absent_is_off = false,
                                            const RowEvaluator& evaluate_row = {});

}  // namespace espalier

#endif  // ESPALIER_TRAINER_INFERENCE_TABLE_CHECK_H_
