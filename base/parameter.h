// Formats parameter names in error messages. The library names a parameter by its field, such as
// `max_bytes`. A program can install another style, such as flags, before it starts any thread.
//
//   InvalidArgumentError("no rule fits in %s", FormatParameter("max_bytes"));

#ifndef ESPALIER_BASE_PARAMETER_H_
#define ESPALIER_BASE_PARAMETER_H_

#include <string>
#include <vector>

#include "absl/strings/string_view.h"

namespace espalier {

// Formats the parameter `name`, with `value` unless that is empty.
using ParameterStyle = std::string (*)(absl::string_view name, absl::string_view value);
void SetParameterStyle(ParameterStyle style);

std::string FormatParameter(absl::string_view name, absl::string_view value = "");

// Formats the parameter `name` with a list of globs that match `names` as its value.
std::string FormatListParameter(absl::string_view name, const std::vector<std::string>& names);

}  // namespace espalier

#endif  // ESPALIER_BASE_PARAMETER_H_
