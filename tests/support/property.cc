#include "tests/support/property.h"

#include <sstream>

#include "doctest/doctest.h"
#include "rapidcheck.h"

namespace espalier {

void CheckProperty(int case_count, const std::function<bool(Random&, int)>& property) {
  rc::detail::TestParams parameters;
  parameters.seed = 1;
  parameters.maxSuccess = case_count;
  const rc::detail::TestResult result = rc::detail::checkTestable(
      [&] {
        Random random(*rc::gen::noShrink(rc::gen::resize(100, rc::gen::arbitrary<uint64_t>())));
        const int size = *rc::gen::inRange(0, 101);
        return property(random, size);
      },
      rc::detail::TestMetadata(), parameters);
  std::ostringstream report;
  rc::detail::printResultMessage(result, report);
  CHECK_MESSAGE(result.is<rc::detail::SuccessResult>(), report.str());
}

}  // namespace espalier
