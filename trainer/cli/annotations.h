// Prints verdicts as annotations, which CI services display next to a file's lines.

#ifndef ESPALIER_TRAINER_CLI_ANNOTATIONS_H_
#define ESPALIER_TRAINER_CLI_ANNOTATIONS_H_

#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "schema/results.pb.h"
#include "trainer/cli/flags.h"

namespace espalier {

// The verdict on one configuration file, or the verdicts on the rows of a table.
struct FileVerdicts {
  std::string file;  // Empty or "-" if the settings are not from a named file.
  std::vector<proto::CheckResult> results;
  bool unknown_is_warning = false;
};

// Prints `verdicts` as SARIF 2.1.0 (kSarif) or as workflow commands for GitHub Actions (kGitHub),
// and returns `status`. The latter also appends to the step's summary, if there is one.
absl::StatusOr<ExitStatus> PrintAnnotations(FileVerdicts verdicts, Format format,
                                            ExitStatus status);

}  // namespace espalier

#endif  // ESPALIER_TRAINER_CLI_ANNOTATIONS_H_
