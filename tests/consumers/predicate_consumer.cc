// Uses, in C++14, the predicate generated from the `model` fixture of conftest.py.

#include "budget.h"

BUDGET_ASSERT({false, false, budget::CcValue::kGcc, 4});

int main(int argc, char**) {
  return budget::Accepts({false, argc > 0, budget::CcValue::kGcc, 4}) ? 1 : 0;
}
