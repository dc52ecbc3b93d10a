// Formats a study's results as text, HTML or CSV.

#ifndef ESPALIER_TRAINER_REPORT_STUDY_OUTPUT_H_
#define ESPALIER_TRAINER_REPORT_STUDY_OUTPUT_H_

#include <string>

#include "schema/study.pb.h"

namespace espalier {

std::string FormatStudyText(const proto::StudyResult& result);
std::string RenderStudyPage(const proto::StudyResult& result);

// Returns a header line and one line per sampler or strategy cell of `result`.
std::string FormatStudyCsv(const proto::StudyResult& result);

}  // namespace espalier

#endif  // ESPALIER_TRAINER_REPORT_STUDY_OUTPUT_H_
