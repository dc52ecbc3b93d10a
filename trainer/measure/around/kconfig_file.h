// A parsed .config file whose values can be replaced while its other lines are preserved.

#ifndef ESPALIER_TRAINER_MEASURE_AROUND_KCONFIG_FILE_H_
#define ESPALIER_TRAINER_MEASURE_AROUND_KCONFIG_FILE_H_

#include <string>

#include "absl/status/statusor.h"
#include "trainer/input/configurations/configuration.h"
#include "trainer/measure/around/assignments.h"

namespace espalier {

class KconfigFile {
 public:
  // `path` is used in error messages.
  static absl::StatusOr<KconfigFile> ParseText(std::string text, const std::string& path);
  static absl::StatusOr<KconfigFile> LoadFile(const std::string& path);

  const std::string& text() const { return text_; }
  const Assignments& values() const { return values_; }
  const Configuration& configuration() const { return configuration_; }

  // A hash of the settings. It is equal for files that differ only in comments, such as a date.
  const std::string& digest() const { return digest_; }

  // Returns the text with `changes` applied. An empty value removes the option, so that Kconfig
  // assigns its default.
  std::string ApplyChanges(const Assignments& changes) const;

 private:
  std::string text_;
  std::string digest_;
  Configuration configuration_;
  Assignments values_;
};

}  // namespace espalier

#endif  // ESPALIER_TRAINER_MEASURE_AROUND_KCONFIG_FILE_H_
