// RapidCheck properties as doctest checks, with a fixed seed.

#ifndef ESPALIER_TESTS_SUPPORT_PROPERTY_H_
#define ESPALIER_TESTS_SUPPORT_PROPERTY_H_

#include <cstdint>
#include <functional>

#include "base/random.h"

namespace espalier {

// Checks `property` on `case_count` seeded generators, with sizes that grow from 0 to 100.
// RapidCheck shrinks the size of a failing case, and reports its seed.
void CheckProperty(int case_count, const std::function<bool(Random& random, int size)>& property);

}  // namespace espalier

#endif  // ESPALIER_TESTS_SUPPORT_PROPERTY_H_
