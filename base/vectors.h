// Algorithms on whole vectors, mostly for row indices and per-row values.

#ifndef ESPALIER_BASE_VECTORS_H_
#define ESPALIER_BASE_VECTORS_H_

#include <algorithm>
#include <functional>
#include <iterator>
#include <ranges>
#include <span>
#include <type_traits>
#include <vector>

#include "base/parallel.h"
#include "base/random.h"

namespace espalier {

// Returns `function(element)` for each element of `range`, in order.
template <typename Range, typename Function>
auto MapElements(const Range& range, Function function) {
  return range | std::views::transform(function) | std::ranges::to<std::vector>();
}

// Returns `task(i)` for each i in [0, `count`). The tasks run concurrently.
template <typename Task, typename Result = std::invoke_result_t<Task, int>>
std::vector<Result> MapInParallel(size_t count, Task task) {
  static_assert(!std::is_same_v<Result, bool>, "the elements of std::vector<bool> share words");
  std::vector<Result> results(count);
  RunParallelLoop(static_cast<int>(count), [&](int i) { results[i] = task(i); });
  return results;
}

// Returns `values[index]` for each of `indices`.
template <typename T>
std::vector<T> GatherElements(const std::vector<T>& values, const std::vector<int>& indices) {
  return MapElements(indices, [&](int index) { return values[index]; });
}

// Returns the `elements` for which `should_keep` is true, in order.
template <typename T, typename Predicate>
std::vector<T> FilterElements(std::vector<T> elements, Predicate should_keep) {
  std::erase_if(elements, std::not_fn(should_keep));
  return elements;
}

// Returns the indices of `scores` by descending score. Ties are in ascending order.
inline std::vector<int> SortIndicesByScore(const std::vector<double>& scores) {
  std::vector<int> indices = MakeIndexRange(scores.size());
  std::ranges::stable_sort(indices, std::greater(), [&](int index) { return scores[index]; });
  return indices;
}

// Sorts `elements` and removes the duplicates.
template <typename T>
void SortAndDeduplicate(std::vector<T>& elements) {
  std::ranges::sort(elements);
  elements.erase(std::ranges::unique(elements).begin(), elements.end());
}

// Set operations. `a`, `b` and the result are in ascending order.
inline std::vector<int> ComputeIntersection(std::span<const int> a, std::span<const int> b) {
  std::vector<int> result;
  std::ranges::set_intersection(a, b, std::back_inserter(result));
  return result;
}
inline std::vector<int> ComputeUnion(std::span<const int> a, std::span<const int> b) {
  std::vector<int> result;
  std::ranges::set_union(a, b, std::back_inserter(result));
  return result;
}
inline std::vector<int> ComputeDifference(std::span<const int> a, std::span<const int> b) {
  std::vector<int> result;
  std::ranges::set_difference(a, b, std::back_inserter(result));
  return result;
}

}  // namespace espalier

#endif  // ESPALIER_BASE_VECTORS_H_
