// One reader for each space file format. Each adds the options and constraints to `space`, whose
// `path` must be set.

#ifndef ESPALIER_TRAINER_SPACE_FORMATS_READERS_H_
#define ESPALIER_TRAINER_SPACE_FORMATS_READERS_H_

#include "absl/status/status.h"
#include "absl/strings/string_view.h"
#include "trainer/space/space.h"

namespace espalier {

class XmlFile;

absl::Status ReadNativeSpace(absl::string_view text, Space& space);
absl::Status ReadDimacsSpace(absl::string_view text, Space& space);
absl::Status ReadUvlSpace(absl::string_view text, Space& space);
absl::Status ReadFeatureIdeSpace(const XmlFile& file, Space& space);
absl::Status ReadConquerorSpace(const XmlFile& file, Space& space);

}  // namespace espalier

#endif  // ESPALIER_TRAINER_SPACE_FORMATS_READERS_H_
