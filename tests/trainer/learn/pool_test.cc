// Tests the sampling of unmeasured configurations.

#include "trainer/learn/distillation/pool.h"

#include <set>

#include "doctest/doctest.h"
#include "tests/support/property.h"
#include "trainer/learn/guards/choices.h"

namespace espalier {
namespace {

// Options 0 to 2 are one-hot, 4 implies 3, and 5 to 9 are unconstrained: 3 * 3 * 32 = 288
// configurations.
TEST_CASE("a pool covers the entire space, and preserves one-hot groups and implications") {
  CheckProperty(10, [](Random& random, int) {
    constexpr int kRows = 200;
    const std::vector<Option> options(10);
    std::vector<OptionValues> values(options.size(), {{0, 1}});
    for (int row = 0; row < kRows; ++row) {
      const int choice = random.DrawIndex(3);
      const int level = random.DrawIndex(3);
      for (int i = 0; i < 3; ++i) values[i].codes.AppendCode(choice == i ? 1 : 0);
      for (int i = 3; i < 5; ++i) values[i].codes.AppendCode(level > i - 3 ? 1 : 0);
      for (int i = 5; i < 10; ++i) values[i].codes.AppendCode(random.DrawIndex(2));
    }
    const EncodedData data = EncodeOptions(options, values, kRows);
    const std::vector<std::vector<int>> choices = FindChoices(data, options);
    const Pool pool = DrawPool(data, MakeIndexRange(kRows), choices, 1000, random.DrawBits());
    const Matrix& x = pool.data.matrix;
    std::set<uint64_t> valid;
    for (const int row : pool.drawn_rows) {
      if (x.bin(row, 0) + x.bin(row, 1) + x.bin(row, 2) == 1 && x.bin(row, 4) <= x.bin(row, 3)) {
        valid.insert(x.HashRow(row));
      }
    }
    return choices == std::vector<std::vector<int>>{{0, 1, 2}} && valid.size() == 288 &&
           pool.drawn_rows.size() == 288;
  });
}

}  // namespace
}  // namespace espalier
