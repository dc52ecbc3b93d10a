#include "trainer/space/keys.h"

namespace espalier {

std::vector<int64_t> GetValueKeys(const Option& option, const SpaceOption& space_option) {
  std::vector<int64_t> keys;
  // A Boolean that represents a string or number option only indicates whether it is set. That
  // determines the key only if a single value was measured.
  if (space_option.is_boolean() && option.kind > OptionKind::kTristate)
    return option.may_be_absent && option.min == option.max ? std::vector{kAbsent, option.min}
                                                            : keys;
  keys.reserve(space_option.values.size());
  for (const std::string& text : space_option.values)
    keys.push_back(
        ReadValue(Domain{option}, {{}, ToText(text), text.empty() ? Form::kString : Form::kBare})
            .key);
  return keys;
}

}  // namespace espalier
