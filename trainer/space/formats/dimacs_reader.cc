// Reads DIMACS CNF. A comment `c VARIABLE NAME` names a variable. If `c ind` or `c p show` lines
// list variables, only those are options, and the others are hidden.

#include <map>
#include <ranges>
#include <set>
#include <span>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"
#include "base/messages.h"
#include "base/status.h"
#include "trainer/space/formats/readers.h"

namespace espalier {
namespace {

using TokenSpan = std::span<const absl::string_view>;

// Some tools write a type after the name, and others allow spaces in the name.
std::string ParseVariableName(TokenSpan tokens) {
  constexpr absl::string_view kTypes = "|bool|nonbool|choice_bool|hidden_bool|tristate|numeric|ct|";
  if (tokens.size() > 1 && absl::StrContains(kTypes, absl::StrCat("|", tokens[1], "|")))
    return std::string(tokens[0]);
  return absl::StrJoin(tokens, " ");
}

class DimacsReader {
 public:
  explicit DimacsReader(Space& space) : space_(space) {}

  absl::Status ParseText(absl::string_view text) && {
    for (const absl::string_view line : absl::StrSplit(text, '\n')) {
      ++line_number_;
      const std::vector<absl::string_view> tokens =
          absl::StrSplit(line, absl::ByAnyChar(" \t\r"), absl::SkipEmpty());
      if (tokens.empty()) continue;
      if (tokens[0] == "%") break;  // End marker in SATLIB files.
      if (tokens[0][0] == 'c') {
        ReadComment(TokenSpan(tokens).subspan(1));
      } else if (const absl::Status status =
                     tokens[0] == "p" ? ReadHeader(tokens) : ReadLiterals(tokens);
                 !status.ok()) {
        return PrependLocation(FormatLocation(line_number_), status);
      }
    }
    if (variable_count_ < 0)
      return InvalidArgumentError("%s has no line `p cnf VARIABLES CLAUSES`", space_.path);
    if (!current_clause_.empty()) clauses_.emplace_back(std::move(current_clause_), line_number_);
    if (std::ssize(clauses_) < declared_clause_count_) {
      return InvalidArgumentError(
          "%s has %d of the %d clauses that its header declares; is it truncated?", space_.path,
          clauses_.size(), declared_clause_count_);
    }
    return BuildSpace();
  }

 private:
  std::string FormatLocation(int line) const { return absl::StrCat(space_.path, ":", line); }

  void ReadComment(TokenSpan tokens) {
    int variable = 0;
    if (tokens.size() < 2) return;
    if (tokens[0] == "ind" || (tokens[0] == "p" && tokens[1] == "show")) {
      for (const absl::string_view token : tokens) {
        if (absl::SimpleAtoi(token, &variable) && variable != 0)
          projected_variables_.insert(variable);
      }
    } else if (absl::SimpleAtoi(absl::StripSuffix(tokens[0], "$"), &variable)) {
      // `c 2 features, 1 constraint` is a free-text comment, and so is `c 2 features` if another
      // comment names variable 2.
      std::string name = ParseVariableName(tokens.subspan(1));
      if (absl::StrContains(name, ", ")) return;
      const auto [entry, is_new] = names_.try_emplace(variable, name, line_number_);
      if (!is_new && (absl::StrContains(entry->second.first, ' ') ||
                      absl::StrContains("|features|variables|options|clauses|constraints|",
                                        "|" + entry->second.first + "|")))
        entry->second = {std::move(name), line_number_};
    }
  }

  absl::Status ReadHeader(TokenSpan tokens) {
    if (variable_count_ >= 0 || tokens.size() != 4 || tokens[1] != "cnf" ||
        !absl::SimpleAtoi(tokens[2], &variable_count_) ||
        !absl::SimpleAtoi(tokens[3], &declared_clause_count_) || variable_count_ < 0) {
      return InvalidArgumentError("expected one line `p cnf VARIABLES CLAUSES`");
    }
    if (variable_count_ >= Cnf::kMaxVariables)
      return ResourceExhaustedError("the header exceeds the limit of %d variables",
                                    Cnf::kMaxVariables);
    return absl::OkStatus();
  }

  absl::Status ReadLiterals(TokenSpan tokens) {
    if (variable_count_ < 0)
      return InvalidArgumentError("expected `p cnf VARIABLES CLAUSES` before the clauses");
    for (const absl::string_view token : tokens) {
      int literal = 0;
      if (!absl::SimpleAtoi(token, &literal) || literal < -variable_count_ ||
          literal > variable_count_) {
        return InvalidArgumentError("%s is not a literal of the %d variables", QuoteString(token),
                                    variable_count_);
      }
      if (literal == 0) {
        clauses_.emplace_back(std::exchange(current_clause_, {}), line_number_);
      } else {
        current_clause_.push_back(literal);
      }
    }
    return absl::OkStatus();
  }

  std::string GetVariableName(int variable) const {
    const auto it = names_.find(variable);
    return it == names_.end() ? absl::StrCat("v", variable) : it->second.first;
  }

  // Returns text such as "a | !b", truncated for a message.
  std::string FormatClause(const Literals& literals) const {
    constexpr size_t kMaxListedLiterals = 8;
    if (literals.empty()) return "the empty clause";
    std::vector<std::string> names;
    for (const int literal : literals | std::views::take(kMaxListedLiterals))
      names.push_back((literal < 0 ? "!" : "") + GetVariableName(std::abs(literal)).substr(0, 80));
    return absl::StrJoin(names, " | ") + (literals.size() > kMaxListedLiterals ? " | ..." : "");
  }

  absl::Status BuildSpace() {
    if (!projected_variables_.empty() &&
        (*projected_variables_.begin() < 1 || *projected_variables_.rbegin() > variable_count_)) {
      return InvalidArgumentError("%s: `c ind` lists a number that is not one of the %d variables",
                                  space_.path, variable_count_);
    }
    while (space_.cnf.variable_count() < variable_count_) {
      const int variable = space_.cnf.AddVariable();
      if (!projected_variables_.empty() && !projected_variables_.contains(variable)) {
        space_.hidden_variables.push_back(variable);
        continue;
      }
      const int line = names_.contains(variable) ? names_[variable].second : 1;
      RETURN_IF_ERROR(space_
                          .AddOption({.name = GetVariableName(variable), .variable = variable},
                                     FormatLocation(line))
                          .status());
    }
    for (auto& [literals, line] : clauses_) {
      const int origin = space_.AddOrigin(FormatLocation(line), FormatClause(literals));
      space_.cnf.RequireFormula({std::move(literals), true}, origin);
    }
    return absl::OkStatus();
  }

  Space& space_;
  int line_number_ = 0;
  int variable_count_ = -1;
  int declared_clause_count_ = 0;
  std::map<int, std::pair<std::string, int>> names_;  // Name and line number of each variable.
  std::set<int> projected_variables_;
  Literals current_clause_;
  std::vector<std::pair<Literals, int>> clauses_;
};

}  // namespace

absl::Status ReadDimacsSpace(absl::string_view text, Space& space) {
  return DimacsReader(space).ParseText(text);
}

}  // namespace espalier
