// Tests that opening a model and checking configurations perform no heap allocation.

#include <array>

#include "espalier/configuration.h"
#include "model/model_file.h"
#include "tests/support/random_model.h"
#include "tests/support/temporary_directory.h"

// GCC provides this function but does not ship its header.
// NOLINTNEXTLINE(bugprone-reserved-identifier, readability-identifier-naming)
extern "C" int __sanitizer_install_malloc_and_free_hooks(void (*)(const volatile void*, size_t),
                                                         void (*)(const volatile void*));

namespace espalier {
namespace {

volatile int allocation_count = 0;

// AddressSanitizer's hooks intercept both malloc and new.
TEST_CASE("the runtime never allocates") {
  Random rng(3);
  const Model model = MakeRandomModel(rng, 20, 50, 2);
  const std::string bytes = RequireValue(WriteModel(model));
  const std::vector<Value> values = MakeRandomValues(rng, model, false);
  REQUIRE(__sanitizer_install_malloc_and_free_hooks(
              [](const volatile void*, size_t) { allocation_count = allocation_count + 1; },
              [](const volatile void*) {}) != 0);

  Checker checker;
  const OpenResult open_result = checker.Open(bytes.data(), bytes.size());
  checker.SelectProfile(checker.FindProfile("p1"));
  const Decision decision = checker.Check(values.data(), values.size());
  std::array<Value, 20> scratch;
  const TextDecision text_decision =
      CheckText(checker, "option_0=y\noption_2=\"c1\"\noption_4=0.1\nother=1", scratch.data(),
                scratch.size());
  const int runtime_allocation_count = allocation_count;

  CHECK(runtime_allocation_count == 0);
  CHECK(open_result == OpenResult::kOk);
  CHECK(decision.verdict == ComputeReferenceVerdict(model, model.profiles[1], values));
  CHECK(text_decision.decision.reason == Reason::kUnmeasuredOption);
  CHECK(RequireValue(WriteModel(model)) == bytes);
  CHECK(allocation_count > 0);  // Confirms that the hook counts allocations.
}

}  // namespace
}  // namespace espalier
