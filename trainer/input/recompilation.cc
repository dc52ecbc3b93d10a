#include "trainer/input/recompilation.h"

#include <algorithm>

#include "absl/strings/match.h"

namespace espalier {
namespace {

// Only a dynamically linked program has an .interp section.
bool IsDynamicallyLinked(const PartSizes& parts) {
  return std::ranges::any_of(
      parts, [](const auto& part) { return absl::StartsWith(part.first, ".interp:"); });
}

}  // namespace

bool IsRecompiled(const PartSizes& base, const PartSizes& other) {
  // With fewer functions, one option's #ifdef could change them all. Smaller functions have about
  // the same size under any compiler flags.
  constexpr int kMinFunctionCount = 20;
  constexpr double kMinFunctionBytes = 64;
  int common_count = 0;
  int changed_count = 0;
  for (const auto& [name, size] : base) {
    const auto found = other.find(name);
    if (found == other.end() || size < kMinFunctionBytes ||
        !(absl::StartsWith(name, ".text") || absl::StartsWith(name, "text")))
      continue;
    ++common_count;
    changed_count += found->second != size ? 1 : 0;
  }
  return IsDynamicallyLinked(base) != IsDynamicallyLinked(other) ||
         (common_count >= kMinFunctionCount && 2 * changed_count > common_count);
}

}  // namespace espalier
