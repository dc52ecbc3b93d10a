// Callbacks through which a long job reports notes and progress. The defaults do nothing.

#ifndef ESPALIER_OBSERVER_H_
#define ESPALIER_OBSERVER_H_

#include <cstddef>
#include <functional>
#include <string>

namespace espalier {

// Worker threads may call `progress` and `stage`.
struct Observer {
  // Called with a remark for the user, such as a column that was ignored.
  std::function<void(const std::string&)> note = [](const std::string&) {};
  // Called before a measurement, with the numbers of completed and of planned configurations.
  std::function<void(size_t, size_t)> progress = [](size_t, size_t) {};
  // Called with a step name, a completed count and a total count, for a campaign's other work.
  std::function<void(const std::string&, int, int)> step = [](const std::string&, int, int) {};
  // Called with a description, such as "reading sizes.csv", when work without a count starts.
  std::function<void(const std::string&)> stage = [](const std::string&) {};
};

}  // namespace espalier

#endif  // ESPALIER_OBSERVER_H_
