// Assesses whether a profile is reliable enough to use as a gate.

#ifndef ESPALIER_TRAINER_REPORT_QUALITY_H_
#define ESPALIER_TRAINER_REPORT_QUALITY_H_

#include <string>

#include "espalier/value.h"
#include "schema/results.pb.h"

namespace espalier {

struct Quality {
  Verdict verdict = Verdict::kUnknown;
  std::string headline;
  std::string reason;
};

// Classifies `profile` by its held-out safety and flexibility, and explains the result.
Quality AssessQuality(const proto::Profile& profile);

}  // namespace espalier

#endif  // ESPALIER_TRAINER_REPORT_QUALITY_H_
