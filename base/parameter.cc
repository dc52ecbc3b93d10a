#include "base/parameter.h"

#include <algorithm>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"

namespace espalier {
namespace {

std::string FormatLibraryParameter(absl::string_view name, absl::string_view value) {
  return absl::StrCat("`", name, value.empty() ? "" : "=", value, "`");
}

ParameterStyle current_style = FormatLibraryParameter;

}  // namespace

void SetParameterStyle(ParameterStyle style) { current_style = style; }

std::string FormatParameter(absl::string_view name, absl::string_view value) {
  return current_style(name, value);
}

std::string FormatListParameter(absl::string_view name, const std::vector<std::string>& names) {
  std::vector<std::string> globs = names;
  for (std::string& glob : globs) {
    std::ranges::replace_if(glob, [](char c) { return c == ',' || absl::ascii_iscntrl(c); }, '?');
  }
  return FormatParameter(name, absl::StrJoin(globs, ","));
}

}  // namespace espalier
