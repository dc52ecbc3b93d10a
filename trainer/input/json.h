// Parses JSON text into protobuf values.

#ifndef ESPALIER_TRAINER_INPUT_JSON_H_
#define ESPALIER_TRAINER_INPUT_JSON_H_

#include <string>

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "google/protobuf/struct.pb.h"

namespace espalier {

// Parses `text` as a JSON object; `path` is for error messages. Fails beyond about 30 levels of
// nesting.
absl::StatusOr<google::protobuf::Value> ParseJsonObject(absl::string_view text,
                                                        const std::string& path);

// Returns a string, number or Boolean `value` as text, or "" for any other kind.
std::string FormatJsonScalar(const google::protobuf::Value& value);

}  // namespace espalier

#endif  // ESPALIER_TRAINER_INPUT_JSON_H_
