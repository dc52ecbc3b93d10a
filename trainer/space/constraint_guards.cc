// The constraints are projected onto the measured options (projection.h), and each resulting
// decision diagram is translated node by node into a guard graph. A node on an ordered option
// becomes a binary search over its keys, and a node on a category becomes a chain of set tests.
// Each numeric option also gets a guard for its domain.

#include "trainer/space/constraint_guards.h"

#include <algorithm>
#include <filesystem>
#include <map>
#include <ranges>
#include <set>
#include <span>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "base/messages.h"
#include "model/graph.h"
#include "trainer/space/keys.h"
#include "trainer/space/projection.h"
#include "trainer/space/solving/solver.h"

namespace espalier {
namespace {

// Keeps the total number of guard tests well within the model format's limit.
constexpr size_t kMaxGuardNodes = 8192;

// Returns whether `key` is kAbsent or a key that a test on `option` can match.
bool IsTestableKey(const Option& option, int64_t key) {
  if (option.kind >= OptionKind::kInteger || key == kAbsent) return key >= kAbsent;
  return key >= 0 &&
         key <= std::max<int64_t>(option.max, option.kind == OptionKind::kBoolean ? 1 : 0);
}

// Builds a guard graph bottom-up, from the leaves kPass and kFail.
class GuardBuilder {
 public:
  static constexpr int kPass = 0;
  static constexpr int kFail = 1;

  // The keys after the previous segment, up to and including `last_key`, lead to `node`.
  struct Segment {
    int64_t last_key = 0;
    int node = kPass;
  };

  bool is_full() const { return nodes_.size() > kMaxGuardNodes; }

  int AddBranch(Test test, int no, int yes) {
    if (no == yes) return no;
    nodes_.push_back({std::move(test), no, yes});
    return static_cast<int>(nodes_.size()) - 1;
  }

  // Adds a binary search over the keys of `option` and returns its root. `segments` are in
  // ascending order, and the last one is unbounded.
  int AddKeySearchTree(int option, const std::vector<Segment>& segments) {
    std::vector<Segment> merged;
    for (const Segment& segment : segments) {
      if (!merged.empty() && merged.back().node == segment.node) merged.pop_back();
      merged.push_back(segment);
    }
    return merged.empty() ? kPass : BisectSegments(option, merged);
  }

  Graph BuildGraph(int root) const {
    Graph graph(nodes_.rend() - root - 1, nodes_.rend());
    for (Node& node : graph) {
      if (node.no != node.yes) node = {node.test, root - node.no, root - node.yes};
    }
    return MergeSubgraphs(graph);
  }

 private:
  int BisectSegments(int option, std::span<const Segment> segments) {
    if (segments.size() == 1) return segments[0].node;
    const size_t half = segments.size() / 2;
    const int no = BisectSegments(option, segments.first(half));
    return AddBranch({TestKind::kAbove, option, segments[half - 1].last_key}, no,
                     BisectSegments(option, segments.subspan(half)));
  }

  Graph nodes_ = {{.verdict = Verdict::kAccept}, {.verdict = Verdict::kUnknown}};
};

class GuardTranslator {
 public:
  GuardTranslator(const Space& space, Dataset& dataset)
      : space_(space),
        dataset_(dataset),
        dataset_indices_(space.options().size(), -1),
        keys_(dataset_indices_.size()) {
    for (int option = 0; option < std::ssize(dataset.options); ++option) {
      const int space_index = space.MatchOption(dataset.options[option].name);
      if (space_index < 0) continue;
      keys_[space_index] = GetValueKeys(dataset.options[option], space.options()[space_index]);
      dataset_indices_[space_index] = keys_[space_index].empty() ? -1 : option;
    }
  }

  void TranslateConstraints() && {
    std::vector<bool> is_projected;
    for (int space_index = 0; space_index < std::ssize(dataset_indices_); ++space_index) {
      is_projected.push_back(dataset_indices_[space_index] >= 0);
      if (is_projected.back() && space_.options()[space_index].is_number() &&
          dataset_.options[dataset_indices_[space_index]].kind >= OptionKind::kInteger)
        AddDomainGuard(space_index);
    }
    WaiveStructuralOptions();
    const Projection projection = ProjectConstraints(space_, is_projected);
    dropped_origins_.insert_range(projection.dropped_origins);
    std::set<int> seen;
    for (const auto& [diagram, origins] : projection.constraints) {
      if (!seen.insert(diagram).second) continue;
      GuardBuilder builder;
      std::map<int, int> nodes = {{DiagramManager::kTrue, GuardBuilder::kPass},
                                  {DiagramManager::kFalse, GuardBuilder::kFail}};
      AddGuard(builder, TranslateDiagram(projection.diagrams, diagram, builder, nodes), origins);
    }
    if (dropped_origins_.empty()) return;
    dataset_.notes.push_back(absl::StrCat(
        "checks will pass over ", FormatCount(std::ssize(dropped_origins_), "constraint"),
        " that the model has no room for; the first is ", FormatOrigin(*dropped_origins_.begin())));
  }

 private:
  // Waives the unmeasured Boolean options that are abstract or true in every valid configuration:
  // setting one does not differ from the measurements.
  void WaiveStructuralOptions() {
    std::vector<const SpaceOption*> unmeasured;
    Literals variables;
    for (size_t space_index = 0; space_index < dataset_indices_.size(); ++space_index) {
      const SpaceOption& option = space_.options()[space_index];
      if (!option.is_boolean() || dataset_indices_[space_index] >= 0) continue;
      unmeasured.push_back(&option);
      variables.push_back(option.variable);
    }
    const std::vector<bool> backbone = FindBackbone(space_.cnf, variables);
    for (const SpaceOption* option : unmeasured) {
      if (option->is_abstract || backbone[ToSlot(option->variable)])
        dataset_.waived.push_back(option->name);
    }
  }

  // Returns "file:line: text". Omits the directory, so that a model does not depend on where it was
  // trained.
  std::string FormatOrigin(int origin) const {
    constexpr size_t kMaxTextBytes = 200;
    const auto& [location, text] = space_.origins[origin];
    return EscapeControlCharacters(absl::StrCat(std::filesystem::path(location).filename().string(),
                                                ": ", text.substr(0, kMaxTextBytes)));
  }

  void AddGuard(const GuardBuilder& builder, int root, const std::vector<int>& origins) {
    constexpr size_t kMaxListedOrigins = 4;
    if (root <= GuardBuilder::kFail && !builder.is_full()) return;
    Graph graph = builder.is_full() ? Graph() : builder.BuildGraph(root);
    if (graph.empty() || ComputeDepth(graph) > kMaxDepth) {
      dropped_origins_.insert_range(origins);
      return;
    }
    std::vector<std::string> descriptions;
    for (const int origin : std::set(origins.begin(), origins.end()))
      descriptions.push_back(FormatOrigin(origin));
    dataset_.constraints.push_back(
        {std::move(graph), true, FormatList(descriptions, kMaxListedOrigins)});
  }

  // Adds a guard that requires a numeric option to have a value that is in the space or was
  // measured.
  void AddDomainGuard(int space_index) {
    const int option = dataset_indices_[space_index];
    const bool is_wide = space_.options()[space_index].is_wide;
    std::set<int64_t> keys(keys_[space_index].begin(), keys_[space_index].end());
    keys.insert_range(dataset_.values[option].keys);
    std::vector<GuardBuilder::Segment> segments;
    for (const int64_t key : keys) {
      if (key < kAbsent) continue;
      if (key != kAbsent &&
          (segments.empty() || (segments.back().last_key != key - 1 &&
                                (!is_wide || segments.back().last_key == kAbsent))))
        segments.push_back({key - 1, GuardBuilder::kFail});
      segments.push_back({key, GuardBuilder::kPass});
    }
    segments.push_back({INT64_MAX, GuardBuilder::kFail});
    GuardBuilder builder;
    AddGuard(builder, builder.AddKeySearchTree(option, segments),
             {space_.options()[space_index].origin});
  }

  // Returns the guard node for `diagram`, memoized in `nodes`. An absent key or a category that the
  // space has no value for passes the guard.
  int TranslateDiagram(const DiagramManager& diagrams, int diagram, GuardBuilder& builder,
                       std::map<int, int>& nodes) const {
    if (nodes.contains(diagram) || builder.is_full()) return nodes[diagram];
    const auto& [space_index, children] = diagrams[diagram];
    const int index = dataset_indices_[space_index];
    const Option& option = dataset_.options[index];
    std::map<int64_t, int> node_by_key;
    if (option.may_be_absent) node_by_key[kAbsent] = GuardBuilder::kPass;
    for (size_t value = 0; value < children.size(); ++value) {
      const int64_t key = keys_[space_index][value];
      if (IsTestableKey(option, key))
        node_by_key[key] = TranslateDiagram(diagrams, children[value], builder, nodes);
    }
    if (!HasCategories(option.kind)) {
      const auto to_segment = [](const auto& entry) {
        return GuardBuilder::Segment{entry.first, entry.second};
      };
      const std::vector segments(std::from_range, node_by_key | std::views::transform(to_segment));
      return nodes[diagram] = builder.AddKeySearchTree(index, segments);
    }
    std::map<int, std::vector<int>> categories_by_node;
    for (const auto& [key, node] : node_by_key) {
      if (key != kAbsent) categories_by_node[node].push_back(static_cast<int>(key));
    }
    int fallback_node = option.may_be_absent ? node_by_key[kAbsent] : GuardBuilder::kPass;
    for (auto& [node, categories] : categories_by_node)
      fallback_node = builder.AddBranch({TestKind::kInSet, index, 0, std::move(categories)},
                                        fallback_node, node);
    return nodes[diagram] = fallback_node;
  }

  const Space& space_;
  Dataset& dataset_;
  // Both are indexed by the space's option index.
  std::vector<int> dataset_indices_;  // Index in `dataset_.options`, or -1.
  std::vector<std::vector<int64_t>> keys_;
  std::set<int> dropped_origins_;
};

}  // namespace

void AddConstraintGuards(const Space& space, Dataset& dataset) {
  GuardTranslator(space, dataset).TranslateConstraints();
}

}  // namespace espalier
