// Passes a configuration's values to the measured command: through `{name}` placeholders,
// ESPALIER_* environment variables and generated files.

#ifndef ESPALIER_TRAINER_MEASURE_PROCESS_PLACEHOLDERS_H_
#define ESPALIER_TRAINER_MEASURE_PROCESS_PLACEHOLDERS_H_

#include <string>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/status/status.h"
#include "schema/journal.pb.h"

namespace espalier {

// The values that placeholders expand to in one run.
struct RunContext {
  const proto::MeasurementTarget& target;
  std::string scratch_directory;
  std::string workload = {};
  std::string directory = {};  // Where the command runs; empty for the working directory.
};

class Placeholders {
 public:
  // `spec` must outlive this object.
  explicit Placeholders(const proto::MeasurementSpec& spec);

  // Returns an error if a placeholder is misspelled, has no value, or would insert a value of
  // `targets` that is not shell-safe into a script.
  absl::Status ValidateUsage(const std::vector<proto::MeasurementTarget>& targets) const;

  // Replaces each `{name}` in `text`. Substituted values are not expanded again.
  std::string ExpandText(const std::string& text, const RunContext& context) const;

  // Like ExpandText, but resolves a relative result against `context.directory`.
  std::string ExpandPath(const std::string& text, const RunContext& context) const;

  // Returns whether two of `targets` may have the same path for a measured file.
  bool SharesFiles(const std::vector<proto::MeasurementTarget>& targets) const;

  // Returns the invocation of `argv` with placeholders expanded. An argument that is exactly
  // `{options}` expands to the target's list of arguments.
  proto::Invocation MakeInvocation(const std::vector<std::string>& argv,
                                   const RunContext& context) const;

  bool UsesConfigFiles() const { return IsUsed("config") || IsUsed("json"); }

  // Writes the {config} and {json} files, if the spec uses them, to the scratch directory.
  absl::Status WriteConfigFiles(const RunContext& context) const;

 private:
  bool IsUsed(const std::string& name) const;
  absl::Status ValidateName(const std::string& name,
                            const std::vector<proto::MeasurementTarget>& targets) const;
  absl::Status ValidateScript(const std::string& script,
                              const std::vector<proto::MeasurementTarget>& targets) const;

  const proto::MeasurementSpec& spec_;
  absl::flat_hash_map<std::string, int> option_indices_;
  std::vector<std::string> variable_names_;  // Per option: "ESPALIER_name".
  std::vector<std::string> names_;           // Every name that appears in braces in the spec.
};

}  // namespace espalier

#endif  // ESPALIER_TRAINER_MEASURE_PROCESS_PLACEHOLDERS_H_
