// Formats a study's results as tables for display.

#ifndef ESPALIER_TRAINER_STUDY_TABLES_H_
#define ESPALIER_TRAINER_STUDY_TABLES_H_

#include <string>
#include <vector>

#include "schema/study.pb.h"

namespace espalier {

struct StudyTable {
  struct Cell {
    std::string text;
    bool is_best = false;
  };

  std::string title;
  std::string note;
  std::vector<std::string> header = {};
  std::vector<std::vector<Cell>> rows = {};
};

std::vector<StudyTable> BuildStudyTables(const proto::StudyResult& result);

}  // namespace espalier

#endif  // ESPALIER_TRAINER_STUDY_TABLES_H_
