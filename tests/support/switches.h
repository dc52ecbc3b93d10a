// Tables and configurations of synthetic systems whose options are all Boolean.

#ifndef ESPALIER_TESTS_SUPPORT_SWITCHES_H_
#define ESPALIER_TESTS_SUPPORT_SWITCHES_H_

#include <functional>
#include <string>
#include <vector>

#include "base/random.h"
#include "trainer/input/configurations/configuration.h"
#include "trainer/input/dataset.h"

namespace espalier {

// The switches `a`, `b` and so on, as the bits of an integer from the least significant.
using Switches = unsigned;

// Draws `draws` uniform configurations, and returns the distinct ones that satisfy `is_valid`.
std::vector<Switches> DrawSwitches(
    Random& random, int options, int draws,
    const std::function<bool(Switches)>& is_valid = [](Switches) { return true; });

// Returns a table of `rows`, with the values of `metric` in the column `t`.
Table MakeSwitchTable(const std::vector<Switches>& rows, int options,
                      const std::function<double(Switches)>& metric);
Dataset MakeTestDataset(Table table, const std::string& objective);

Configuration MakeSwitchConfiguration(Switches switches, int options);

}  // namespace espalier

#endif  // ESPALIER_TESTS_SUPPORT_SWITCHES_H_
