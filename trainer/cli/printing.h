// Output that several commands share.

#ifndef ESPALIER_TRAINER_CLI_PRINTING_H_
#define ESPALIER_TRAINER_CLI_PRINTING_H_

#include <string>

#include "espalier/library.h"
#include "trainer/cli/flags.h"

namespace espalier {

// Prints `message` if `format` is kJson, and otherwise `text`. Returns `status`.
absl::StatusOr<ExitStatus> PrintResult(Format format, const google::protobuf::Message& message,
                                       const std::string& text, ExitStatus status = kSuccess);

// Prints "Wrote `path`.", or "Wrote `contents` to `path`.", and returns kSuccess.
ExitStatus PrintWritten(const std::string& path, const std::string& contents = "");

// Returns text like "97.0% likely to be acceptable, from 41 measured rows".
std::string FormatRuleEvidence(const proto::Rule& rule);

}  // namespace espalier

#endif  // ESPALIER_TRAINER_CLI_PRINTING_H_
