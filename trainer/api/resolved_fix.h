// Finds a fix that the project's Kconfig confirms.

#ifndef ESPALIER_TRAINER_API_RESOLVED_FIX_H_
#define ESPALIER_TRAINER_API_RESOLVED_FIX_H_

#include <string>

#include "espalier/queries.h"
#include "trainer/measure/process/launcher.h"
#include "trainer/repair/fix.h"

namespace espalier::api {

struct FixedFile {
  proto::FixResult result;
  std::string text = {};  // The file with the first alternative applied.
};

// Fixes `text`, the contents of `request.input.path`, and runs `request.resolve_script` on each
// alternative. An existing file at the script's configuration path is restored afterwards.
absl::StatusOr<FixedFile> FindResolvedFix(const ModelEvaluator& evaluator,
                                          const FixFileRequest& request, const std::string& text,
                                          Launcher& launcher, const Observer& observer);

}  // namespace espalier::api

#endif  // ESPALIER_TRAINER_API_RESOLVED_FIX_H_
