// Serializes a model as a FlatBuffer, after checking it against the limits of the format.

#include <algorithm>
#include <bit>
#include <functional>
#include <map>
#include <ranges>

#include "base/status.h"
#include "model/graph.h"
#include "model/guard.h"
#include "model/model_file.h"
#include "schema/model_generated.h"

namespace espalier {
namespace {

absl::Status CheckCountLimit(size_t count, const char* noun) {
  if (count <= kMaxIndexCount) return absl::OkStatus();
  return ResourceExhaustedError("the model would have %d %s, and the format holds %d", count, noun,
                                kMaxIndexCount);
}

absl::Status CheckFormatLimits(const Model& model) {
  RETURN_IF_ERROR(CheckCountLimit(model.options.size(), "options"));
  RETURN_IF_ERROR(CheckCountLimit(model.tallies.size(), "tallies"));
  RETURN_IF_ERROR(CheckCountLimit(model.profiles.size() + 1, "profiles"));
  for (const Guard* guard : ListAllGuards(model))
    RETURN_IF_ERROR(CheckCountLimit(guard->graph.size(), "nodes in a guard"));
  for (const Option& option : model.options) {
    RETURN_IF_ERROR(CheckCountLimit(option.categories.size(), "categories"));
  }
  for (const Tally& tally : model.tallies) {
    RETURN_IF_ERROR(CheckCountLimit(CountTests(tally), "tests in a tally"));
    for (const Term& term : tally.terms) {
      if (term.weight < -kMaxWeight || term.weight > kMaxWeight) {
        return ResourceExhaustedError("a tally's weight is %d, and the format holds up to %d",
                                      term.weight, kMaxWeight);
      }
    }
  }
  for (const Profile& profile : model.profiles) {
    RETURN_IF_ERROR(CheckCountLimit(profile.graph.size(), "nodes in a profile"));
    RETURN_IF_ERROR(CheckCountLimit(profile.limit_tree.size(), "nodes in a tree"));
    if (ComputeDepth(profile.graph) > kMaxDepth) {
      return ResourceExhaustedError("the model would be more than %d tests deep", kMaxDepth);
    }
  }
  return absl::OkStatus();
}

// Returns an open-addressing hash table of option index + 1. Its load factor is at most 0.5, which
// keeps unsuccessful lookups short.
std::vector<uint16_t> BuildNameIndex(const std::vector<Option>& options) {
  std::vector<uint16_t> index(std::bit_ceil(2 * options.size()));
  for (size_t i = 0; i < options.size(); ++i) {
    uint32_t slot = HashText(StripKconfigPrefix(ToText(options[i].name)));
    while (index[slot % index.size()] != 0) ++slot;
    index[slot % index.size()] = static_cast<uint16_t>(i + 1);
  }
  return index;
}

// Builds the FlatBuffer. Each vector is added in its own statement, because the unspecified
// evaluation order of arguments would otherwise determine the bytes.
class ModelWriter {
 public:
  ModelWriter(const Model& model, bool includes_host_data)
      : model_(model), includes_host_data_(includes_host_data) {}

  absl::StatusOr<std::string> SerializeModel() {
    RETURN_IF_ERROR(CheckFormatLimits(model_));
    std::vector<flatbuffers::Offset<fb::Profile>> profile_tables;
    profile_tables.reserve(model_.profiles.size());
    for (const Profile& profile : model_.profiles) {
      profile_tables.push_back(AddProfile(profile));
    }
    const auto profiles = AddVector(profile_tables);
    const FlatGuards flat = FlattenGuards();
    const auto guard_texts = AddStrings(flat.texts);
    const auto estimators = AddMetadata(model_.estimators.stored());
    const auto findings = AddMetadata(model_.findings);
    const auto substitutions = AddStructs(FlattenSubstitutions());
    const auto parents = AddParents();
    const auto stamp = model_.stamp.empty() ? 0 : builder_.CreateString(model_.stamp);
    const auto estimates = AddStructs(FlattenEstimates());
    const auto estimate_names =
        AddStrings(model_.estimates | std::views::transform(&IntegerEstimate::metric));
    const auto guards = AddStructs(flat.guards);
    const auto guard_branches = AddStructs(flat.branches);
    const auto gaps = AddStructs(FlattenGaps());
    const auto scales = AddScales();
    const auto choices = AddChoices();
    const auto exclusions = AddStructs(FlattenExclusions());
    const auto waived = AddStrings(model_.waived);
    const auto tallies = AddStructs(FlattenTallies());
    const auto terms = AddStructs(terms_);
    RETURN_IF_ERROR(CheckCountLimit(tests_.size(), "distinct tests"));
    const auto tests = AddStructs(tests_);
    const auto sets = AddVector(sets_);
    const auto options = AddStructs(FlattenOptions());
    const auto categories = AddStrings(categories_);
    const auto names = AddStrings(model_.options | std::views::transform(&Option::name));
    const auto name_index = AddVector(BuildNameIndex(model_.options));
    constexpr uint32_t kPlaceholder = 1;  // For the checksum; FlatBuffers omits a 0.
    fb::FinishModelBuffer(
        builder_,
        fb::CreateModel(builder_, kPlaceholder, kFormatVersion, ComputeFingerprint(model_.options),
                        options, names, categories, name_index, tests, sets, terms, tallies, waived,
                        profiles, scales, choices, exclusions, guards, guard_branches, gaps,
                        static_cast<uint32_t>(model_.source), guard_texts, estimators, estimates,
                        estimate_names, stamp, findings, substitutions, parents));
    WriteChecksum();
    return std::string(reinterpret_cast<const char*>(builder_.GetBufferPointer()),
                       builder_.GetSize());
  }

 private:
  struct FlatGraph {
    std::vector<fb::Branch> branches;
    std::vector<fb::Verdict> verdicts;
    std::vector<fb::Evidence> evidence;
  };

  struct FlatGuards {
    std::vector<fb::Guard> guards;
    std::vector<fb::Branch> branches;
    std::vector<std::string> texts;  // Without trailing empty texts.
  };

  // An empty vector is omitted, to save space.
  template <typename T>
  flatbuffers::Offset<flatbuffers::Vector<T>> AddVector(const std::vector<T>& items) {
    if (items.empty()) return {};
    return builder_.CreateVector(items);
  }

  std::vector<fb::Estimate> FlattenEstimates() const {
    const auto flatten_estimate = [](const IntegerEstimate& estimate) {
      return fb::Estimate(estimate.offset, estimate.unit, estimate.tally, estimate.decimals);
    };
    return model_.estimates | std::views::transform(flatten_estimate) |
           std::ranges::to<std::vector>();
  }

  std::vector<fb::Condition> FlattenSubstitutions() const {
    std::vector<fb::Condition> flat;
    for (const auto& [all_of, level] : model_.substitutions) {
      for (const KeyInterval& interval : all_of)
        flat.emplace_back(interval.low, interval.high, level.key, interval.option, level.option,
                          &interval == &all_of.back());
    }
    return flat;
  }

  flatbuffers::Offset<flatbuffers::Vector<uint8_t>> AddMetadata(
      const google::protobuf::MessageLite& message) {
    const std::string bytes = includes_host_data_ ? message.SerializeAsString() : "";
    if (bytes.empty()) return {};
    return builder_.CreateVector(reinterpret_cast<const uint8_t*>(bytes.data()), bytes.size());
  }

  template <typename T>
  flatbuffers::Offset<flatbuffers::Vector<const T*>> AddStructs(const std::vector<T>& items) {
    if (items.empty()) return {};
    return builder_.CreateVectorOfStructs(items);
  }

  template <typename T>
  using Tables = flatbuffers::Offset<flatbuffers::Vector<flatbuffers::Offset<T>>>;

  Tables<flatbuffers::String> AddStrings(const std::ranges::sized_range auto& texts) {
    std::vector<flatbuffers::Offset<flatbuffers::String>> strings;
    strings.reserve(texts.size());
    for (const std::string& text : texts) {
      strings.push_back(builder_.CreateSharedString(text));
    }
    return AddVector(strings);
  }

  uint16_t InternTest(const Test& test) {
    const auto [entry, is_new] = test_indices_.try_emplace(test, tests_.size());
    if (is_new) {
      int64_t limit = test.limit;
      const size_t set = test.kind == TestKind::kInSet ? sets_.size() : 0;
      if (test.kind == TestKind::kInSet) {
        limit = test.categories.empty() ? 0 : test.categories.back() + 1;
        sets_.resize(set + (limit + 7) / 8);
        for (const int c : test.categories) sets_[set + c / 8] |= 1 << c % 8;
      }
      tests_.emplace_back(limit, set, test.operand, static_cast<fb::TestKind>(test.kind));
    }
    return static_cast<uint16_t>(entry->second);
  }

  FlatGraph FlattenGraph(const Graph& graph) {
    std::vector<int> index(graph.size());
    int next = 0;
    for (const bool leaves : {false, true}) {
      for (size_t i = 0; i < graph.size(); ++i) {
        if (graph[i].is_leaf() == leaves) index[i] = next++;
      }
    }
    FlatGraph flat;
    for (const Node& node : graph) {
      if (node.is_leaf()) {
        flat.verdicts.push_back(static_cast<fb::Verdict>(node.verdict));
        flat.evidence.emplace_back(node.probability, node.row_count);
      } else {
        flat.branches.emplace_back(InternTest(node.test), index[node.no], index[node.yes]);
      }
    }
    return flat;
  }

  void AddGuard(const Guard& guard, uint16_t profile, FlatGuards& flat) {
    const FlatGraph graph = FlattenGraph(guard.graph);
    const auto count = static_cast<uint16_t>(graph.branches.size());
    const auto remap_node = [&](uint16_t node) {
      return node < count ? node
                          : count + (graph.verdicts[node - count] == fb::Verdict::Accept ? 0 : 1);
    };
    for (const fb::Branch& branch : graph.branches)
      flat.branches.emplace_back(branch.test(), remap_node(branch.no()), remap_node(branch.yes()));
    flat.guards.emplace_back(count, profile, guard.is_constraint);
    if (guard.text.empty()) return;
    flat.texts.resize(flat.guards.size());
    flat.texts.back() = guard.text;
  }

  FlatGuards FlattenGuards() {
    FlatGuards flat;
    for (const Guard& guard : model_.guards)
      AddGuard(guard, internal::GuardView::kAllProfiles, flat);
    for (size_t profile = 0; profile < model_.profiles.size(); ++profile) {
      for (const Guard& guard : model_.profiles[profile].guards) AddGuard(guard, profile, flat);
    }
    return flat;
  }

  std::vector<fb::Gap> FlattenGaps() const {
    std::vector<fb::Gap> gaps;
    gaps.reserve(model_.gaps.size());
    for (const Gap& gap :
         includes_host_data_ ? model_.gaps : FindSplitGaps(model_, ListRuleGraphs(model_)))
      gaps.emplace_back(gap.low, gap.high, gap.option);
    return gaps;
  }

  flatbuffers::Offset<fb::LimitTree> AddLimitTree(const Profile& profile) {
    if (profile.limit_tree.empty() || !includes_host_data_) return {};
    const FlatGraph flat = FlattenGraph(profile.limit_tree);
    const auto branches = AddStructs(flat.branches);
    const auto evidence = AddStructs(flat.evidence);
    const auto active_rows = AddVector(profile.active_rows);
    const auto forecasts = AddMetadata(profile.forecasts);
    return fb::CreateLimitTree(builder_, branches, evidence, AddVector(profile.measurements),
                               active_rows, forecasts);
  }

  flatbuffers::Offset<fb::Profile> AddProfile(const Profile& profile) {
    FlatGraph flat = FlattenGraph(profile.graph);
    if (profile.is_stripped()) flat.evidence.clear();
    const auto limit_tree = AddLimitTree(profile);
    const auto record = AddMetadata(profile.record);
    const auto evidence = AddStructs(flat.evidence);
    const auto verdicts = AddVector(flat.verdicts);
    const auto branches = AddStructs(flat.branches);
    return fb::CreateProfile(builder_, builder_.CreateString(profile.name), branches, verdicts,
                             evidence, limit_tree, record);
  }

  Tables<fb::Scale> AddScales() {
    if (std::ranges::all_of(model_.profiles, &Profile::is_stripped)) return {};
    std::vector<flatbuffers::Offset<fb::Scale>> scales;
    scales.reserve(model_.tallies.size());
    for (const Tally& tally : model_.tallies) {
      scales.push_back(fb::CreateScaleDirect(builder_, tally.metric.c_str(), tally.offset,
                                             tally.unit, tally.logarithmic));
    }
    return AddVector(scales);
  }

  Tables<fb::Choice> AddChoices() {
    std::vector<flatbuffers::Offset<fb::Choice>> choices;
    choices.reserve(model_.choices.size());
    for (const std::vector<int>& options : model_.choices) {
      choices.push_back(fb::CreateChoice(
          builder_, AddVector(std::vector<uint16_t>(options.begin(), options.end()))));
    }
    return AddVector(choices);
  }

  std::vector<fb::Exclusion> FlattenExclusions() const {
    std::vector<fb::Exclusion> exclusions;
    exclusions.reserve(model_.exclusions.size());
    for (const auto& [a, b] : model_.exclusions)
      exclusions.emplace_back(a.key, b.key, a.option, b.option);
    return exclusions;
  }

  std::vector<fb::Tally> FlattenTallies() {
    std::vector<fb::Tally> tallies;
    for (const Tally& tally : model_.tallies) {
      const size_t first = terms_.size();
      for (const Term& term : tally.terms) {
        if (term.weight == 0) continue;
        terms_.emplace_back(InternTest(term.test), term.weight);
        for (const Test& test : term.or_else)
          terms_.emplace_back(InternTest(test), internal::TermView::kOr);
        for (const Test& test : term.all_of)
          terms_.emplace_back(InternTest(test), internal::TermView::kAnd);
      }
      tallies.emplace_back(first, terms_.size() - first);
    }
    return tallies;
  }

  flatbuffers::Offset<flatbuffers::Vector<uint16_t>> AddParents() {
    const auto parents =
        model_.options |
        std::views::transform([](const Option& option) { return option.parent + 1; }) |
        std::ranges::to<std::vector<uint16_t>>();
    return std::ranges::any_of(parents, std::identity()) ? builder_.CreateVector(parents) : 0;
  }

  std::vector<fb::Option> FlattenOptions() {
    std::vector<fb::Option> options;
    for (const Option& option : model_.options) {
      options.emplace_back(option.min, option.max, categories_.size(),
                           static_cast<fb::OptionKind>(option.kind), option.hexadecimal,
                           option.may_be_absent, option.always_listed);
      categories_.append_range(option.categories);
    }
    return options;
  }

  void WriteChecksum() {
    uint8_t* bytes = builder_.GetBufferPointer();
    internal::Reader reader(bytes, builder_.GetSize());
    const uint32_t offset = reader.FindField(reader.FollowOffset(0), internal::kChecksum);
    flatbuffers::WriteScalar(bytes + offset,
                             internal::ComputeChecksum(bytes, builder_.GetSize(), offset));
  }

  const Model& model_;
  bool includes_host_data_;
  flatbuffers::FlatBufferBuilder builder_;
  std::map<Test, size_t> test_indices_;
  std::vector<fb::Test> tests_;
  std::vector<uint8_t> sets_;
  std::vector<fb::Term> terms_;
  std::vector<std::string> categories_;
};

}  // namespace

absl::StatusOr<std::string> WriteModel(const Model& model) {
  return ModelWriter(model, /*includes_host_data=*/true).SerializeModel();
}

absl::StatusOr<std::string> WriteRuntimeModel(const Model& model) {
  return ModelWriter(model, /*includes_host_data=*/false).SerializeModel();
}

uint32_t ComputeFingerprint(const std::vector<Option>& options) {
  uint32_t state = 0;
  for (const Option& option : options) {
    state = HashText(ToText(option.name), state);
    state = internal::MixWord(state, static_cast<uint32_t>(option.kind));
    state = internal::MixWord(state, option.categories.size());
    for (const std::string& category : option.categories) {
      state = HashText(ToText(category), state);
    }
  }
  return std::max(state, 1U);
}

}  // namespace espalier
