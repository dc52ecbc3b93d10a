// Reads the Boolean level of the Universal Variability Language (UVL), including imports.

#include <filesystem>
#include <map>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "base/files.h"
#include "base/messages.h"
#include "base/status.h"
#include "trainer/space/formats/expression.h"
#include "trainer/space/formats/feature_tree.h"
#include "trainer/space/formats/readers.h"
#include "trainer/space/formats/uvl_lines.h"

namespace espalier {
namespace {

constexpr int kMaxImportDepth = 32;

// A constraint may reference features that are declared later, so it is parsed after all features.
struct PendingConstraint {
  std::string text;
  std::string location;
  std::string prefix;
};

struct Import {
  std::string path;
  std::string location;
  bool is_used = false;
};

absl::StatusOr<std::string> ReadName(TokenStream& tokens) {
  const Token& token = tokens.PeekToken();
  if (token.kind != Token::kName) return tokens.MakeSyntaxError("a name");
  if (absl::ascii_isdigit(token.source[0]))
    return InvalidArgumentError("put the name %s in double quotes, as it starts with a digit",
                                QuoteString(token.text));
  if (token.has_quoted_dot)
    return InvalidArgumentError("UVL allows no dot in the name %s", QuoteString(token.text));
  return tokens.ReadToken().text;
}

absl::StatusOr<FeatureGroup> ReadGroup(TokenStream& tokens) {
  const auto read_bound = [&](int& count) {
    return absl::SimpleAtoi(tokens.PeekToken().text, &count) &&
           tokens.ConsumeToken(tokens.PeekToken().text);
  };
  FeatureGroup group;
  if (tokens.ConsumeToken("mandatory")) {
    group.min_count = FeatureGroup::kAll;
  } else if (tokens.ConsumeToken("or")) {
    group.min_count = 1;
  } else if (tokens.ConsumeToken("alternative")) {
    group.min_count = group.max_count = 1;
  } else if (tokens.ConsumeToken("[")) {
    if (!read_bound(group.min_count) || group.min_count == FeatureGroup::kAll)
      return tokens.MakeSyntaxError("an integer");
    if (!tokens.ConsumeToken("..")) {
      group.max_count = group.min_count;
    } else if (!tokens.ConsumeToken("*") && !read_bound(group.max_count)) {
      return tokens.MakeSyntaxError("an integer or '*'");
    }
    if (!tokens.ConsumeToken("]")) return tokens.MakeSyntaxError("']'");
  } else if (!tokens.ConsumeToken("optional")) {
    return tokens.MakeSyntaxError("a group (mandatory, optional, or, alternative or [n..m])");
  }
  return group;
}

// Reads one file. Names in an imported file are prefixed with the chain of import aliases.
class UvlReader {
 public:
  UvlReader(std::string path, std::string prefix, int depth,
            std::vector<PendingConstraint>& pending, Space& space)
      : path_(std::move(path)),
        prefix_(std::move(prefix)),
        import_depth_(depth),
        pending_(pending),
        space_(space) {}

  // Returns the option index of the root feature.
  absl::StatusOr<int> ParseText(absl::string_view text) && {
    ASSIGN_OR_RETURN(const std::vector<UvlLine> lines, SplitUvlLines(text, path_));
    for (const UvlLine& line : lines) {
      location_ = absl::StrCat(path_, ":", line.number);
      absl::Status status = ReadLine(line);
      if (absl::StartsWith(status.message(), location_)) return status;
      RETURN_IF_ERROR(PrependLocation(location_, status));
    }
    if (root_ < 0) return InvalidArgumentError("%s has no features", path_);
    for (const FeatureGroup& group : groups_) {
      if (group.members.empty())
        return InvalidArgumentError("%s: this group has no features; indent them below it",
                                    group.location);
      AddFeatureGroup(group, space_);
    }
    for (const auto& [alias, import] : imports_) {
      if (!import.is_used) {
        return InvalidArgumentError(
            "%s: no feature is the root of %s, so its constraints would be lost", import.location,
            QuoteString(alias));
      }
    }
    return root_;
  }

 private:
  absl::Status ReadLine(const UvlLine& line) {
    if (line.depth > 0 && section_ == "constraints") {
      pending_.push_back({line.text, location_, prefix_});
      return absl::OkStatus();
    }
    // Language levels declared under `include` are ignored. Unsupported constructs are rejected
    // where they are used.
    if (line.depth > 0 && section_ == "include") return absl::OkStatus();
    ASSIGN_OR_RETURN(TokenStream tokens, TokenStream::Create(line.text));
    if (line.depth == 0 || section_ == "namespace") {
      RETURN_IF_ERROR(ReadSection(tokens));
    } else {
      RETURN_IF_ERROR(section_ == "imports" ? ReadImport(tokens)
                                            : ReadTreeLine(line.depth, tokens));
    }
    return tokens.at_end() ? absl::OkStatus() : tokens.MakeSyntaxError("the end of the line");
  }

  absl::Status ReadSection(TokenStream& tokens) {
    for (const char* section : {"namespace", "include", "imports", "features", "constraints"}) {
      if (!tokens.ConsumeToken(section)) continue;
      if (section_ == "constraints")
        return InvalidArgumentError("the constraints must come last, and once");
      section_ = section;
      if (section_ == "namespace") tokens.ReadToken();
      return absl::OkStatus();
    }
    return tokens.MakeSyntaxError("namespace, include, imports, features or constraints");
  }

  absl::Status ReadImport(TokenStream& tokens) {
    ASSIGN_OR_RETURN(std::string name, ReadName(tokens));
    const std::string file = absl::StrReplaceAll(name, {{".", "/"}}) + ".uvl";
    if (tokens.ConsumeToken("as")) {
      ASSIGN_OR_RETURN(name, ReadName(tokens));
    }
    imports_[name] = {std::filesystem::path(path_).parent_path() / file, location_};
    return absl::OkStatus();
  }

  // Features are at odd depths, and groups at even depths.
  absl::Status ReadTreeLine(int depth, TokenStream& tokens) {
    ancestors_.resize(depth - 1);
    if (depth % 2 == 0) {
      ASSIGN_OR_RETURN(FeatureGroup group, ReadGroup(tokens));
      group.location = location_;
      group.parent = ancestors_.back();
      ancestors_.push_back(static_cast<int>(groups_.size()));
      groups_.push_back(std::move(group));
      return absl::OkStatus();
    }
    if (depth == 1 && root_ >= 0)
      return InvalidArgumentError("a model has one root; indent this line further");
    ASSIGN_OR_RETURN(const int feature, ReadFeature(tokens));
    if (depth == 1) {
      root_ = feature;
      if (import_depth_ == 0) groups_.push_back({.location = location_, .members = {feature}});
    } else {
      groups_[ancestors_.back()].members.push_back(feature);
    }
    ancestors_.push_back(feature);
    return absl::OkStatus();
  }

  absl::StatusOr<int> ReadFeature(TokenStream& tokens) {
    if (tokens.PeekToken(1).kind == Token::kName && !tokens.ConsumeToken("Boolean")) {
      for (const char* type : {"Integer", "Real", "String"}) {
        if (tokens.PeekToken().HasSource(type))
          return UnimplementedError(
              "%s features belong to UVL's type level, which is not supported; the native format "
              "has numbers and categories",
              type);
      }
    }
    ASSIGN_OR_RETURN(const std::string name, ReadName(tokens));
    if (tokens.PeekToken().HasSource("cardinality"))
      return UnimplementedError("feature cardinality is not supported");
    SpaceOption option = {prefix_ + name};
    if (tokens.ConsumeToken("{")) RETURN_IF_ERROR(ReadAttributes(tokens, option));
    const size_t dot = name.rfind('.');
    if (dot == std::string::npos) return space_.AddOption(std::move(option), location_);
    const auto import = imports_.find(name.substr(0, dot));
    if (import == imports_.end())
      return InvalidArgumentError("%s is not imported", QuoteString(name.substr(0, dot)));
    if (import_depth_ == kMaxImportDepth)
      return InvalidArgumentError("imports nest too deeply; does a file import itself?");
    import->second.is_used = true;
    ASSIGN_OR_RETURN(const std::string text, ReadFile(import->second.path, kMaxSpaceBytes));
    ASSIGN_OR_RETURN(const int root,
                     UvlReader(import->second.path, absl::StrCat(prefix_, import->first, "."),
                               import_depth_ + 1, pending_, space_)
                         .ParseText(StripByteOrderMark(text)));
    if (root != space_.FindOption(prefix_ + name))
      return InvalidArgumentError("%s is not the root of %s", QuoteString(name),
                                  import->second.path);
    return root;
  }

  absl::Status ReadAttributes(TokenStream& tokens, SpaceOption& option) {
    do {
      if (tokens.ConsumeToken("constraint")) {
        pending_.push_back({ReadItem(tokens), location_, prefix_});
      } else if (tokens.ConsumeToken("constraints")) {
        if (!tokens.ConsumeToken("[")) return tokens.MakeSyntaxError("'['");
        while (!tokens.ConsumeToken("]")) {
          if (tokens.at_end() || tokens.PeekToken().HasSource("}") ||
              tokens.PeekToken().HasSource(")"))
            return tokens.MakeSyntaxError("']'");
          pending_.push_back({ReadItem(tokens), location_, prefix_});
          tokens.ConsumeToken(",");
        }
      } else {
        option.is_abstract |=
            tokens.PeekToken().HasSource("abstract") && !tokens.PeekToken(1).HasSource("false");
        ReadItem(tokens);
      }
    } while (tokens.ConsumeToken(","));
    return tokens.ConsumeToken("}") ? absl::OkStatus() : tokens.MakeSyntaxError("'}'");
  }

  // Consumes and returns the text up to the next comma or closing bracket at this nesting level.
  static std::string ReadItem(TokenStream& tokens) {
    std::string text;
    for (int bracket_depth = 0;
         !tokens.at_end() && (bracket_depth > 0 || !tokens.PeekToken().HasSource(","));) {
      const Token& token = tokens.PeekToken();
      if (token.HasSource("(") || token.HasSource("[") || token.HasSource("{")) ++bracket_depth;
      if ((token.HasSource(")") || token.HasSource("]") || token.HasSource("}")) &&
          --bracket_depth < 0)
        break;
      absl::StrAppend(&text, tokens.ReadToken().source, " ");
    }
    return text;
  }

  std::string path_;
  std::string prefix_;
  int import_depth_;
  std::vector<PendingConstraint>& pending_;
  Space& space_;
  std::string location_;
  std::string section_;
  std::map<std::string, Import> imports_;
  std::vector<FeatureGroup> groups_;
  std::vector<int> ancestors_;  // Alternating option and group indices.
  int root_ = -1;
};

}  // namespace

absl::Status ReadUvlSpace(absl::string_view text, Space& space) {
  space.uvl_text = std::string(text);
  std::vector<PendingConstraint> pending;
  RETURN_IF_ERROR(UvlReader(space.path, "", 0, pending, space).ParseText(text).status());
  for (const PendingConstraint& constraint : pending) {
    RETURN_IF_ERROR(
        AddConstraint(constraint.text, constraint.location, {constraint.prefix, true}, space));
  }
  return absl::OkStatus();
}

}  // namespace espalier
