// Parses a model file. The runtime's Checker validates the fields that a device reads; this file
// validates the other fields, and the invariants that only the host relies on.

#include <algorithm>
#include <cmath>
#include <cstring>
#include <ranges>
#include <utility>

#include "base/status.h"
#include "espalier/checker.h"
#include "model/graph.h"
#include "model/metadata.h"
#include "model/model_file.h"
#include "schema/model_generated.h"

namespace espalier {
namespace {

// Returns the size of `vector`, or 0 if the field is absent.
template <typename Vector>
uint32_t GetSize(const Vector* vector) {
  return vector == nullptr ? 0 : vector->size();
}

// Parses `bytes` into `message`, which stays empty if the field is absent.
bool ParseMetadata(const flatbuffers::Vector<uint8_t>* bytes,
                   google::protobuf::MessageLite& message) {
  return bytes == nullptr || message.ParseFromArray(bytes->data(), static_cast<int>(bytes->size()));
}

// FlatBuffers' verifier does not check how a vector's elements are aligned.
template <typename Vector>
bool IsAligned(const Vector* vector) {
  return GetSize(vector) == 0 || reinterpret_cast<uintptr_t>(vector->Data()) % sizeof(int64_t) == 0;
}

// Returns a copy of element `index` of `vector`, which may be misaligned.
template <typename Struct>
Struct CopyStruct(const flatbuffers::Vector<const Struct*>& vector, uint32_t index) {
  Struct element;
  std::memcpy(&element, vector.Data() + index * sizeof element, sizeof element);
  return element;
}

bool IsAligned(const fb::Model& file) {
  return IsAligned(file.options()) && IsAligned(file.tests()) && IsAligned(file.gaps()) &&
         std::all_of(file.profiles()->begin(), file.profiles()->end(),
                     [](const fb::Profile* profile) {
                       const fb::LimitTree* tree = profile->limit_tree();
                       return IsAligned(profile->evidence()) &&
                              (tree == nullptr ||
                               (IsAligned(tree->evidence()) && IsAligned(tree->measurements())));
                     });
}

Option ReadOption(const fb::Model& file, const Checker& checker, uint32_t i) {
  const fb::Option& stored = *file.options()->Get(i);
  const size_t parent = checker.parents()[i];
  Option option = {.name = std::string(ToView(checker.option_name(i))),
                   .kind = checker.option_kind(i),
                   .min = stored.min(),
                   .max = stored.max(),
                   .hexadecimal = stored.hexadecimal(),
                   .may_be_absent = stored.may_be_absent(),
                   .always_listed = stored.always_listed(),
                   .parent = parent < checker.option_count() ? static_cast<int>(parent) : -1};
  for (size_t c = 0; c < checker.category_count(i); ++c) {
    option.categories.emplace_back(ToView(checker.category_name(i, c)));
  }
  return option;
}

Test ReadTest(const fb::Model& file, uint32_t index) {
  const fb::Test& stored = *file.tests()->Get(index);
  Test test = {static_cast<TestKind>(stored.kind()), stored.subject()};
  if (test.kind != TestKind::kInSet) {
    test.limit = stored.limit();
    return test;
  }
  for (int c = 0; c < stored.limit(); ++c) {
    if ((file.sets()->Get(stored.set() + c / 8) >> c % 8 & 1) != 0) {
      test.categories.push_back(c);
    }
  }
  return test;
}

bool IsValidStoredTest(const Test& test, const std::vector<Option>& options) {
  return test.kind == TestKind::kTallyAbove ? test.limit >= INT32_MIN && test.limit < INT32_MAX
                                            : IsValidTest(test, options[test.operand]);
}

bool HasValidDomain(const Option& option) {
  if (option.min > option.max) return false;
  if (option.kind == OptionKind::kBoolean) {
    return option.min >= 0 && option.max <= 1 && !option.may_be_absent;
  }
  return option.kind != OptionKind::kReal ||
         (std::isfinite(RealFromKey(option.min)) && std::isfinite(RealFromKey(option.max)));
}

// Returns the decoded graph, or an empty graph if it is invalid.
Graph ReadGraph(const std::vector<Test>& tests,
                const flatbuffers::Vector<const fb::Branch*>* branches,
                const flatbuffers::Vector<const fb::Evidence*>* evidence, uint32_t leaf_count) {
  const uint32_t first_leaf = GetSize(branches);
  if (leaf_count == 0 || first_leaf + leaf_count > kMaxIndexCount) return {};
  Graph graph(first_leaf + leaf_count);
  for (uint32_t i = 0; i < first_leaf; ++i) {
    const fb::Branch& branch = *branches->Get(i);
    if (branch.test() >= tests.size() || std::min(branch.no(), branch.yes()) <= i ||
        std::max(branch.no(), branch.yes()) >= graph.size()) {
      return {};
    }
    graph[i] = {tests[branch.test()], branch.no(), branch.yes()};
  }
  for (uint32_t i = 0; i < std::min(leaf_count, GetSize(evidence)); ++i) {
    Node& leaf = graph[first_leaf + i];
    leaf.probability = evidence->Get(i)->probability();
    leaf.row_count = static_cast<int>(evidence->Get(i)->rows());
    if (leaf.row_count < 0 || !(leaf.probability >= 0 && leaf.probability <= 1)) {
      return {};
    }
  }
  if (ComputeDepth(graph) > kMaxDepth || CountRules(graph)[0] > kMaxIndexCount) return {};
  return graph;
}

bool ReadLimitTree(const std::vector<Test>& tests, const fb::LimitTree& stored, Profile& profile) {
  profile.limit_tree =
      ReadGraph(tests, stored.branches(), stored.evidence(), GetSize(stored.evidence()));
  if (profile.limit_tree.empty() || !ParseMetadata(stored.forecasts(), profile.forecasts))
    return false;
  if (stored.measurements() != nullptr)
    profile.measurements.assign(stored.measurements()->begin(), stored.measurements()->end());
  if (stored.doubtful() != nullptr)
    profile.active_rows.assign(stored.doubtful()->begin(), stored.doubtful()->end());
  const std::vector<int> parents = CountParents(profile.limit_tree);
  size_t row_count = 0;
  for (const Node& node : profile.limit_tree) row_count += node.row_count;
  return (profile.measurements.empty() ? !profile.forecasts.per_metric().empty()
                                       : row_count == profile.measurements.size()) &&
         std::ranges::all_of(parents | std::views::drop(1), [](int count) { return count == 1; });
}

bool ReadProfile(const std::vector<Test>& tests, const fb::Profile& stored, Profile& profile) {
  const uint32_t leaf_count = GetSize(stored.verdicts());
  profile.name = flatbuffers::GetString(stored.name());
  profile.graph = ReadGraph(tests, stored.branches(), stored.evidence(), leaf_count);
  if (profile.graph.empty()) return false;
  for (uint32_t i = 0; i < leaf_count; ++i) {
    profile.graph[profile.graph.size() - leaf_count + i].verdict =
        static_cast<Verdict>(stored.verdicts()->Get(i));
  }
  return ParseMetadata(stored.record(), profile.record) &&
         profile.is_stripped() == (GetSize(stored.record()) == 0) &&
         (stored.limit_tree() == nullptr || ReadLimitTree(tests, *stored.limit_tree(), profile));
}

bool ReadTallies(const fb::Model& file, const std::vector<Test>& tests, Model& model) {
  size_t next_term = 0;
  for (uint32_t i = 0; i < GetSize(file.tallies()); ++i) {
    const fb::Tally& stored = *file.tallies()->Get(i);
    if (stored.first_term() != next_term) return false;
    Tally& tally = model.tallies.emplace_back();
    for (const size_t end = next_term + stored.term_count(); next_term < end; ++next_term) {
      const fb::Term& term = *file.terms()->Get(next_term);
      const bool is_and = term.weight() == internal::TermView::kAnd;
      if (!is_and && term.weight() != internal::TermView::kOr) {
        tally.terms.push_back({tests[term.test()], term.weight()});
        continue;
      }
      if (tally.terms.empty() || (!is_and && !tally.terms.back().all_of.empty())) return false;
      (is_and ? tally.terms.back().all_of : tally.terms.back().or_else)
          .push_back(tests[term.test()]);
    }
    if (i >= GetSize(file.scales())) continue;
    const fb::Scale& scale = *file.scales()->Get(i);
    tally.metric = flatbuffers::GetString(scale.metric());
    tally.offset = scale.offset();
    tally.unit = scale.unit();
    tally.logarithmic = scale.logarithmic();
  }
  return true;
}

bool IsValidLevel(const Model& model, uint32_t index, int64_t key) {
  if (index >= model.options.size()) return false;
  const Option& option = model.options[index];
  return key == kAbsent ? option.may_be_absent : key >= option.min && key <= option.max;
}

bool ReadExclusions(const fb::Model& file, Model& model) {
  for (uint32_t i = 0; i < GetSize(file.exclusions()); ++i) {
    const fb::Exclusion pair = CopyStruct(*file.exclusions(), i);
    if (!IsValidLevel(model, pair.first_option(), pair.first_key()) ||
        !IsValidLevel(model, pair.second_option(), pair.second_key()))
      return false;
    model.exclusions.push_back({Level{static_cast<int>(pair.first_option()), pair.first_key()},
                                Level{static_cast<int>(pair.second_option()), pair.second_key()}});
  }
  return true;
}

bool ReadSubstitutions(const fb::Model& file, Model& model) {
  std::vector<KeyInterval> all_of;
  for (uint32_t i = 0; i < GetSize(file.substitutions()); ++i) {
    const fb::Condition condition = CopyStruct(*file.substitutions(), i);
    if (condition.subject() >= model.options.size() ||
        !IsValidLevel(model, condition.option(), condition.key()))
      return false;
    const bool is_default =
        condition.high() == kNotGiven && condition.subject() == condition.option();
    if (!is_default && (!IsValidLevel(model, condition.subject(), condition.low()) ||
                        !IsValidLevel(model, condition.subject(), condition.high())))
      return false;
    all_of.push_back({condition.subject(), condition.low(), condition.high()});
    if (condition.ends())
      model.substitutions.push_back(
          {std::exchange(all_of, {}), {condition.option(), condition.key()}});
  }
  return true;
}

bool ReadEstimates(const fb::Model& file, Model& model) {
  for (uint32_t i = 0; i < std::min(GetSize(file.estimates()), GetSize(file.estimate_names()));
       ++i) {
    const fb::Estimate stored = CopyStruct(*file.estimates(), i);
    if (stored.tally() >= model.tallies.size()) return false;
    model.estimates.push_back({file.estimate_names()->Get(i)->str(), stored.tally(),
                               stored.offset(), stored.unit(), stored.decimals()});
  }
  return true;
}

bool ReadChoices(const fb::Model& file, Model& model) {
  for (uint32_t i = 0; i < GetSize(file.choices()); ++i) {
    const auto* options = file.choices()->Get(i)->options();
    if (GetSize(options) == 0) return false;
    model.choices.emplace_back(options->begin(), options->end());
    for (const size_t option : model.choices.back()) {
      if (option >= model.options.size() || model.options[option].kind != OptionKind::kBoolean) {
        return false;
      }
    }
  }
  return true;
}

// Checker::Open has already validated the guards' branches.
bool ReadGuards(const fb::Model& file, const std::vector<Test>& tests, Model& model) {
  uint32_t next_branch = 0;
  for (uint32_t i = 0; i < GetSize(file.guards()); ++i) {
    const fb::Guard& stored = *file.guards()->Get(i);
    Guard guard = {{},
                   stored.is_constraint(),
                   i < GetSize(file.guard_texts()) ? file.guard_texts()->Get(i)->str() : ""};
    while (guard.graph.size() < stored.branch_count()) {
      const fb::Branch& branch = *file.guard_branches()->Get(next_branch++);
      guard.graph.push_back({tests[branch.test()], branch.no(), branch.yes()});
    }
    guard.graph.push_back({.verdict = Verdict::kAccept});
    guard.graph.push_back({.verdict = Verdict::kUnknown});
    const bool is_shared = stored.profile() == internal::GuardView::kAllProfiles;
    if (stored.branch_count() == 0 || ComputeDepth(guard.graph) > kMaxDepth ||
        (!is_shared && stored.profile() >= model.profiles.size()))
      return false;
    (is_shared ? model.guards : model.profiles[stored.profile()].guards)
        .push_back(std::move(guard));
  }
  return true;
}

bool ReadGaps(const fb::Model& file, Model& model) {
  for (uint32_t i = 0; i < GetSize(file.gaps()); ++i) {
    const fb::Gap& gap = *file.gaps()->Get(i);
    const Option& option = model.options[gap.option()];
    if (option.kind < OptionKind::kInteger || gap.low() < option.min || gap.low() >= gap.high() ||
        gap.high() > option.max)
      return false;
    model.gaps.push_back({gap.option(), gap.low(), gap.high()});
  }
  return true;
}

// Requires the options, the tallies and the profiles of `model`.
bool ReadMetadata(const fb::Model& file, Model& model) {
  proto::Estimators estimators;
  if (!ParseMetadata(file.estimators(), estimators) || !IsValid(estimators, model)) return false;
  model.estimators = Estimators(std::move(estimators));
  return ParseMetadata(file.findings(), model.findings) &&
         std::ranges::all_of(model.profiles, [&](const Profile& profile) {
           return HasValidMetadata(profile, model);
         });
}

bool ReadModelFields(const fb::Model& file, const Checker& checker, Model& model) {
  for (uint32_t i = 0; i < checker.option_count(); ++i) {
    model.options.push_back(ReadOption(file, checker, i));
    if (!HasValidDomain(model.options.back())) return false;
  }
  std::vector<Test> tests;
  for (uint32_t i = 0; i < GetSize(file.tests()); ++i) {
    tests.push_back(ReadTest(file, i));
    if (!IsValidStoredTest(tests.back(), model.options)) return false;
  }
  for (uint32_t i = 0; i < GetSize(file.waived()); ++i) {
    model.waived.push_back(file.waived()->Get(i)->str());
  }

  model.stamp = std::string(ToView(checker.stamp()));
  for (const fb::Profile* profile : *file.profiles()) {
    if (!ReadProfile(tests, *profile, model.profiles.emplace_back())) {
      return false;
    }
  }
  model.source = checker.source();
  return ReadGuards(file, tests, model) && ReadGaps(file, model) &&
         ReadTallies(file, tests, model) && ReadChoices(file, model) &&
         ReadExclusions(file, model) && ReadEstimates(file, model) &&
         ReadSubstitutions(file, model) && ReadMetadata(file, model);
}

}  // namespace

absl::StatusOr<Model> ReadModel(absl::string_view bytes) {
  Checker checker;
  const OpenResult open_result = checker.Open(bytes.data(), bytes.size());
  if (open_result == OpenResult::kNotAModel)
    return InvalidArgumentError("%s", Describe(open_result));
  if (open_result == OpenResult::kOtherVersion)
    return UnimplementedError("%s", Describe(open_result));
  if (open_result != OpenResult::kOk) return DataLossError("%s", Describe(open_result));
  std::vector<int64_t> aligned(bytes.size() / sizeof(int64_t) + 1);
  std::memcpy(aligned.data(), bytes.data(), bytes.size());
  flatbuffers::Verifier verifier(reinterpret_cast<uint8_t*>(aligned.data()), bytes.size());
  Model model;
  if (!fb::VerifyModelBuffer(verifier) || !IsAligned(*fb::GetModel(aligned.data())) ||
      !ReadModelFields(*fb::GetModel(aligned.data()), checker, model)) {
    return DataLossError("%s", Describe(OpenResult::kDamaged));
  }
  return model;
}

}  // namespace espalier
