#include "trainer/input/json.h"

#include "absl/strings/str_replace.h"
#include "base/messages.h"
#include "base/status.h"
#include "base/text.h"
#include "google/protobuf/util/json_util.h"

namespace espalier {

absl::StatusOr<google::protobuf::Value> ParseJsonObject(absl::string_view text,
                                                        const std::string& path) {
  constexpr size_t kMaxMessageLength = 200;
  google::protobuf::Value root;
  const auto status =
      google::protobuf::util::JsonStringToMessage(std::string(text), root.mutable_struct_value());
  if (status.ok()) return root;
  return InvalidArgumentError(
      "%s is not a valid JSON object: %s", path,
      EscapeControlCharacters(absl::StrReplaceAll(
          std::string(status.message()).substr(0, kMaxMessageLength), {{"\n", " "}})));
}

std::string FormatJsonScalar(const google::protobuf::Value& value) {
  if (value.kind_case() == google::protobuf::Value::kBoolValue)
    return value.bool_value() ? "true" : "false";
  return value.kind_case() == google::protobuf::Value::kNumberValue
             ? FormatNumber(value.number_value())
             : value.string_value();
}

}  // namespace espalier
