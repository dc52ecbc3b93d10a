// Applies a fix's changes to a JSON, YAML, TOML or INI file, preserving all other bytes.

#ifndef ESPALIER_TRAINER_REPAIR_DOCUMENT_WRITER_H_
#define ESPALIER_TRAINER_REPAIR_DOCUMENT_WRITER_H_

#include <string>

#include "schema/results.pb.h"
#include "trainer/input/configurations/document.h"

namespace espalier {

// Returns `text` with the changes of `fix` applied to the options under `section`. An option that
// the file lacks is inserted after the last value of its section. Fails unless the result parses to
// the original values with exactly these changes.
absl::StatusOr<std::string> ApplyDocumentChanges(absl::string_view text, Syntax syntax,
                                                 const proto::FixResult& fix,
                                                 const std::string& section);

}  // namespace espalier

#endif  // ESPALIER_TRAINER_REPAIR_DOCUMENT_WRITER_H_
