// Formats safe ranges as a Markdown table or a JSON Schema. safe_ranges.h has the declarations.

#include <algorithm>
#include <map>
#include <utility>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_split.h"
#include "base/messages.h"
#include "base/quoting.h"
#include "base/random.h"
#include "base/status.h"
#include "espalier/result_text.h"
#include "model/metadata.h"
#include "trainer/inference/ranges/safe_ranges.h"

namespace espalier {
namespace {

bool IsNumber(const Option& option) { return option.kind >= OptionKind::kInteger; }

std::string FormatJsonNumber(const Option& option, int64_t key) {
  return option.kind == OptionKind::kReal ? FormatNumber(RealFromKey(key)) : absl::StrCat(key);
}

// Returns true if a configuration may omit `option`: its default lies in `box`, or it is inactive
// throughout `box`.
bool IsOptional(const Model& model, const Box& box, int option) {
  const auto covers_box = [&](const KeyInterval& interval) {
    return box[interval.option].IsWithin(interval);
  };
  return std::ranges::any_of(model.substitutions, [&](const Substitution& substitution) {
    if (substitution.level.option != option) return false;
    if (substitution.all_of[0].option != option)
      return std::ranges::all_of(substitution.all_of, covers_box);
    return box[option].OverlapsInterval({option, substitution.level.key, substitution.level.key});
  });
}

std::string FormatOptionSchema(const Option& option, const KeyRange& range) {
  if (range.low == kAbsent) return R"({"enum": ["n"]})";
  if (IsNumber(option))
    return absl::StrCat(R"({"type": ")", option.kind == OptionKind::kReal ? "number" : "integer",
                        R"(", "minimum": )", FormatJsonNumber(option, range.low),
                        R"(, "maximum": )", FormatJsonNumber(option, range.high), "}");
  std::vector<std::string> values;
  for (const int key : range.categories) {
    values.push_back(QuoteJsonString(option.categories[key]));
    if (option.kind == OptionKind::kTristate && option.categories[key] != "m")
      values.emplace_back(option.categories[key] == "y" ? "true" : "false");
  }
  for (int64_t key = range.low; range.categories.empty() && key <= range.high; ++key)
    values.emplace_back(key == 0 ? "false, 0" : "true, 1");
  return absl::StrCat(R"({"enum": [)", absl::StrJoin(values, ", "), "]}");
}

struct SchemaNode {
  void AppendJson(const std::string& indent, const std::string& preamble, std::string& out) const {
    if (members.empty()) {
      out += leaf;
      return;
    }
    absl::StrAppend(&out, "{\n", preamble, indent, R"(  "type": "object",)", "\n", indent,
                    R"(  "properties": {)");
    std::vector<std::string> required;
    const char* separator = "";
    for (const auto& [key, member] : members) {
      absl::StrAppend(&out, std::exchange(separator, ","), "\n", indent, "    ",
                      QuoteJsonString(key), ": ");
      member.AppendJson(indent + "    ", "", out);
      if (member.is_required) required.push_back(QuoteJsonString(key));
    }
    absl::StrAppend(&out, "\n", indent, "  },\n", indent, R"(  "required": [)",
                    absl::StrJoin(required, ", "), "],\n", indent,
                    R"(  "additionalProperties": false)", "\n", indent, "}");
  }

  std::string leaf;
  bool is_required = false;
  std::map<std::string, SchemaNode> members;
};

}  // namespace

std::string FormatRangeTable(const ModelEvaluator& evaluator, const Box& box) {
  std::string out = absl::StrCat("Within these ranges, every valid configuration is accepted for ",
                                 EscapeMarkdown(FormatObjective(evaluator.profile())),
                                 ".\n\n| option | safe values | measured |\n| --- | --- | --- |\n");
  for (size_t i = 0; i < box.size(); ++i) {
    const Option& option = evaluator.model().options[i];
    const auto format_range = [&](const KeyRange& range) -> std::string {
      if (!range.categories.empty())
        return absl::StrJoin(range.categories, ", ", [&](std::string* out, int key) {
          *out += EscapeMarkdown(option.categories[key]);
        });
      if (range.low == kAbsent) return "not set";
      if (!IsNumber(option))
        return range.low < range.high ? "off, on" : range.low == 0 ? "off" : "on";
      return FormatKey(option, range.low) +
             (range.low < range.high ? " to " + FormatKey(option, range.high) : "");
    };
    absl::StrAppend(
        &out, "| ", EscapeMarkdown(option.name), " | ", format_range(box[i]), " | ",
        format_range({option.min, option.max, MakeIndexRange(option.categories.size())}), " |\n");
  }
  return out;
}

absl::StatusOr<std::string> FormatJsonSchema(const ModelEvaluator& evaluator, const Box& box) {
  constexpr int kMaxNestingDepth = 32;
  SchemaNode root;
  for (int i = 0; i < std::ssize(box); ++i) {
    const Option& option = evaluator.model().options[i];
    const bool is_required = !IsOptional(evaluator.model(), box, i);
    SchemaNode* node = &root;
    bool has_conflict = false;
    for (const absl::string_view key :
         absl::StrSplit(option.name, absl::MaxSplits('.', kMaxNestingDepth))) {
      node = &node->members[std::string(key)];
      node->is_required |= is_required;
      has_conflict |= !node->leaf.empty() || key.empty();
    }
    if (has_conflict || !node->members.empty())
      return UnimplementedError(
          "%s cannot be a path of nested JSON objects beside the other options; rename it",
          QuoteString(option.name));
    node->leaf = FormatOptionSchema(option, box[i]);
  }
  std::string out;
  root.AppendJson(
      "",
      absl::StrCat(R"(  "$schema": "https://json-schema.org/draft/2020-12/schema",)", "\n",
                   R"(  "description": )",
                   QuoteJsonString("Configurations that Espalier accepts, if they are valid: " +
                                   FormatObjective(evaluator.profile())),
                   ",\n"),
      out);
  return out + "\n";
}

}  // namespace espalier
