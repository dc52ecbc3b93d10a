// Implements ReadYaml: builds a tree from yaml-cpp's parser events, then flattens it, expanding
// aliases and `<<` merge keys.

#include <algorithm>
#include <deque>
#include <map>
#include <set>
#include <sstream>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "base/messages.h"
#include "base/status.h"
#include "trainer/input/configurations/document.h"
#include "yaml-cpp/eventhandler.h"
#include "yaml-cpp/exceptions.h"
#include "yaml-cpp/parser.h"

namespace espalier {
namespace {

// An alias is a pointer to its anchor's node, so it is not expanded until the tree is flattened.
struct YamlNode {
  enum Kind { kScalar, kList, kMap };

  Kind kind = kScalar;
  Entry entry = {};
  std::vector<const YamlNode*> children = {};  // In a map, keys and values alternate.
};

// Builds YamlNodes. YAML::Node records neither a value's end offset nor whether it is an alias.
class YamlTreeBuilder : public YAML::EventHandler {
 public:
  explicit YamlTreeBuilder(absl::string_view text) : text_(text) {}

  const YamlNode* root() const { return nodes_.empty() ? nullptr : &nodes_.front(); }

  void OnDocumentStart(const YAML::Mark& /*mark*/) override {}
  void OnDocumentEnd() override {}
  void OnNull(const YAML::Mark& mark, YAML::anchor_t anchor) override {
    YamlNode& node = AddNode(mark, anchor);
    for (const char* token : {"~", "null", "Null", "NULL"}) SetValueRange(mark, token, node.entry);
  }
  void OnScalar(const YAML::Mark& mark, const std::string& tag, YAML::anchor_t anchor,
                const std::string& value) override {
    Entry& entry = AddNode(mark, anchor).entry;
    entry.value = value;
    entry.form = tag == "!" || absl::EndsWith(tag, ":str") ? ClassifyQuotedValue(value)
                                                           : ClassifyUnquotedValue(value);
    for (const char* quote : {"", "'", "\""})
      SetValueRange(mark, absl::StrCat(quote, value, quote), entry);
  }
  // An alias of a scalar gets its own node and byte range, so that an edit replaces the alias
  // rather than the anchor's value.
  void OnAlias(const YAML::Mark& mark, YAML::anchor_t anchor) override {
    const YamlNode* target = anchors_.at(anchor);
    if (target->kind != YamlNode::kScalar) {
      collection_stack_.back()->children.push_back(target);
      return;
    }
    YamlNode& node = AddNode(mark, 0);
    node.children = {target};
    node.entry.begin = mark.pos;
    node.entry.end = std::min(text_.size(), text_.find_first_of(" \t\r\n,]}", mark.pos));
  }
  void OnSequenceStart(const YAML::Mark& mark, const std::string& /*tag*/, YAML::anchor_t anchor,
                       YAML::EmitterStyle::value /*style*/) override {
    OpenCollection(YamlNode::kList, mark, anchor);
  }
  void OnSequenceEnd() override { collection_stack_.pop_back(); }
  void OnMapStart(const YAML::Mark& mark, const std::string& /*tag*/, YAML::anchor_t anchor,
                  YAML::EmitterStyle::value /*style*/) override {
    OpenCollection(YamlNode::kMap, mark, anchor);
  }
  void OnMapEnd() override { collection_stack_.pop_back(); }

 private:
  YamlNode& AddNode(const YAML::Mark& mark, YAML::anchor_t anchor) {
    if (nodes_.size() > 3 * kMaxEntries)
      throw YAML::ParserException(
          mark, absl::StrCat("it has more than the limit of ", kMaxEntries, " values"));
    YamlNode& node = nodes_.emplace_back();
    node.entry.line = mark.line + 1;
    if (anchor != 0) anchors_[anchor] = &node;
    if (!collection_stack_.empty()) collection_stack_.back()->children.push_back(&node);
    return node;
  }

  void OpenCollection(YamlNode::Kind kind, const YAML::Mark& mark, YAML::anchor_t anchor) {
    if (collection_stack_.size() > kMaxSectionDepth)
      throw YAML::ParserException(
          mark, absl::StrCat("sections are nested deeper than the limit of ", kMaxSectionDepth));
    collection_stack_.push_back(&AddNode(mark, anchor));
    collection_stack_.back()->kind = kind;
  }

  void SetValueRange(const YAML::Mark& mark, const std::string& token, Entry& entry) const {
    if (token.empty() || mark.pos < 0 || mark.pos > std::ssize(text_) ||
        !absl::StartsWith(text_.substr(mark.pos), token))
      return;
    entry.begin = mark.pos;
    entry.end = entry.begin + token.size();
  }

  absl::string_view text_;
  std::deque<YamlNode> nodes_;
  std::vector<YamlNode*> collection_stack_;
  std::map<YAML::anchor_t, const YamlNode*> anchors_;
};

class YamlFlattener {
 public:
  explicit YamlFlattener(Document& document) : document_(document) {}

  absl::Status FlattenNode(const std::string& name, const YamlNode& node, int depth) {
    RETURN_IF_ERROR(CheckExpansionLimits(node, depth, name.size()));
    if (node.kind == YamlNode::kMap) {
      std::set<absl::string_view> keys;
      return FlattenMembers(name, node, depth, keys);
    }
    if (node.kind == YamlNode::kList) {
      for (size_t i = 0; i < node.children.size(); ++i)
        RETURN_IF_ERROR(
            FlattenNode(JoinNames(name, absl::StrCat(i)), *node.children[i], depth + 1));
      return absl::OkStatus();
    }
    Entry entry = node.entry;
    entry.name = name;
    entry.value = ResolveScalar(node).value;
    entry.form = ResolveScalar(node).form;
    return document_.AddEntry(std::move(entry));
  }

 private:
  static const Entry& ResolveScalar(const YamlNode& node) {
    return node.children.empty() ? node.entry : node.children[0]->entry;
  }

  // Limits the depth and the total work. The entry limit is not enough: aliases of empty sections
  // add no entry, but can expand exponentially.
  absl::Status CheckExpansionLimits(const YamlNode& node, int depth, size_t name_bytes) {
    constexpr size_t kBytesPerNode = 64;
    if (depth > kMaxSectionDepth) return document_.MakeDepthError(node.entry.line);
    expansion_cost_ += 1 + name_bytes / kBytesPerNode;
    if (expansion_cost_ <= 4 * kMaxEntries) return absl::OkStatus();
    return ResourceExhaustedError("%s:%d: aliases expand to more than the limit of %d values",
                                  document_.path(), node.entry.line, kMaxEntries);
  }

  // Flattens the members of `map` whose keys are not yet in `keys`. A map's explicit keys override
  // those merged in by `<<`.
  absl::Status FlattenMembers(const std::string& name, const YamlNode& map, int depth,
                              std::set<absl::string_view>& keys) {
    std::vector<const YamlNode*> merged_maps;
    std::vector<absl::string_view> local_keys;
    for (size_t i = 0; i + 1 < map.children.size(); i += 2) {
      const YamlNode& value = *map.children[i + 1];
      if (map.children[i]->kind != YamlNode::kScalar)
        return InvalidArgumentError("%s:%d: a key must be a plain name", document_.path(),
                                    map.children[i]->entry.line);
      const std::string& key = ResolveScalar(*map.children[i]).value;
      RETURN_IF_ERROR(CheckExpansionLimits(value, depth, key.size()));
      if (key == "<<") {
        merged_maps.append_range(value.kind == YamlNode::kList ? value.children
                                                               : std::vector{&value});
      } else if (!keys.contains(key)) {
        local_keys.emplace_back(key);
        RETURN_IF_ERROR(FlattenNode(JoinNames(name, key), value, depth + 1));
      }
    }
    keys.insert(local_keys.begin(), local_keys.end());
    for (const YamlNode* merged_map : merged_maps) {
      RETURN_IF_ERROR(CheckExpansionLimits(*merged_map, depth + 1, 0));
      if (merged_map->kind != YamlNode::kMap)
        return InvalidArgumentError("%s:%d: << requires a mapping or a list of mappings",
                                    document_.path(), merged_map->entry.line);
      RETURN_IF_ERROR(FlattenMembers(name, *merged_map, depth + 1, keys));
    }
    return absl::OkStatus();
  }

  Document& document_;
  size_t expansion_cost_ = 0;
};

bool IsEmpty(const YamlNode* root) {
  return root == nullptr || (root->kind == YamlNode::kScalar && root->entry.value.empty());
}

}  // namespace

absl::Status ReadYaml(absl::string_view text, Document& document) {
  std::istringstream stream{std::string(text)};
  YamlTreeBuilder first_document(text);
  YamlTreeBuilder second_document(text);
  try {
    YAML::Parser parser(stream);
    if (parser.HandleNextDocument(first_document)) parser.HandleNextDocument(second_document);
    if (!IsEmpty(second_document.root()) || parser)
      return InvalidArgumentError("%s contains more than one YAML document; expected one",
                                  document.path());
  } catch (const YAML::Exception& error) {
    return InvalidArgumentError("%s:%d: this is not YAML that Espalier reads: %s", document.path(),
                                error.mark.line + 1, EscapeControlCharacters(error.msg));
  }
  if (IsEmpty(first_document.root())) return absl::OkStatus();
  if (first_document.root()->kind != YamlNode::kMap)
    return InvalidArgumentError("%s:%d: expected lines such as `name: value`", document.path(),
                                first_document.root()->entry.line);
  return YamlFlattener(document).FlattenNode("", *first_document.root(), 0);
}

}  // namespace espalier
