// Fuzzes the space and SPL Conqueror parsers. The model count of a parsed space must agree with the
// SAT solver.

#include <cstdlib>

#include "trainer/input/tables/conqueror_table.h"
#include "trainer/space/counting/circuit.h"
#include "trainer/space/formats/space_file.h"
#include "trainer/space/solving/constraint_conflict.h"
#include "trainer/space/solving/solver.h"

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  using namespace espalier;
  const absl::string_view text(reinterpret_cast<const char*>(data), size);
  ReadConquerorTable(text, "table").IgnoreError();
  const absl::StatusOr<Space> space = ParseSpace(text, "/nonexistent/space");
  if (!space.ok() || space->cnf.variable_count() > 300) return 0;
  const std::optional<Circuit> circuit = CompileCircuit(*space, 100'000);
  if (!circuit) return 0;
  if ((circuit->count() > 0) != ExplainConstraintConflict(*space, {}).empty()) std::abort();
  Random random(size);
  if (circuit->count() > 0 &&
      !Solver(space->cnf).FindSolution(space->GetLiterals(circuit->SamplePoint(random))))
    std::abort();
  return 0;
}
