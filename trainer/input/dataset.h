// Builds the training dataset from a table: typed option values and outcomes for each distinct
// configuration.

#ifndef ESPALIER_TRAINER_INPUT_DATASET_H_
#define ESPALIER_TRAINER_INPUT_DATASET_H_

#include <map>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "espalier/options.h"
#include "model/model.h"
#include "model/objective.h"
#include "schema/estimator.pb.h"
#include "trainer/input/parts.h"
#include "trainer/input/tables/option_domain.h"
#include "trainer/input/tables/outcomes.h"
#include "trainer/input/tables/table.h"

namespace espalier {

// Returns the subset of `roles` that ReadOutcomes uses.
OutcomeRoles GetOutcomeRoles(const ColumnRoles& roles);

struct Dataset {
  int row_count() const { return static_cast<int>(outcomes.failed.size()); }

  std::vector<Option> options;
  std::vector<OptionValues> values;  // Indexed by option.
  // Indexed by option: its keys in unmeasured configurations sampled from the space. May be empty.
  std::vector<OptionValues> unmeasured;
  Outcomes outcomes;
  std::map<std::string, Parts> parts;  // By metric name, for the metrics that have parts.
  std::vector<Objective> objectives;   // Every limit is resolved to a number.

  // Globs of names that are not options. A check ignores them.
  std::vector<std::string> waived;
  std::vector<Guard> constraints;  // The constraints of the space, if there is one.
  std::vector<Substitution> substitutions;
  proto::Findings findings;  // Set by a campaign with --around.
  Source source = Source::kTable;
  std::vector<double> failed_values;
  // Number of table rows used, before duplicate configurations are merged into one dataset row.
  int run_count = 0;
  int skipped_row_count = 0;
  // Messages for the user, such as which rows and columns were dropped.
  std::vector<std::string> notes;
};

// Returns the option index and key of `assignment`, or nullopt if no row has that value.
std::optional<Level> FindLevel(const Dataset& dataset,
                               const proto::Findings::Assignment& assignment);

// Selects and types the option columns of `table`, drops incomplete rows, merges duplicate
// configurations and resolves the limits of `objectives`. Fails if a column's role is ambiguous or
// every run failed. The outcomes and parts are taken from `table.results` if that is set.
absl::StatusOr<Dataset> MakeDataset(Table table, std::vector<Objective> objectives,
                                    const ColumnRoles& roles);

}  // namespace espalier

#endif  // ESPALIER_TRAINER_INPUT_DATASET_H_
