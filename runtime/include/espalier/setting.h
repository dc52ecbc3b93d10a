// Parses `key=value`, .config or autoconf.h text into settings that point into the text.
//
//   espalier::SettingReader reader(text);
//   for (espalier::Setting setting; reader.ReadSetting(setting);) UseSetting(setting);
//   if (reader.failed()) ReportError(reader.line());

#ifndef ESPALIER_SETTING_H_
#define ESPALIER_SETTING_H_

#include <cstddef>
#include <cstdint>

#include "espalier/text.h"

namespace espalier {

// The syntax in which a value was written.
enum class Form : std::uint8_t {
  kBare,    // Unquoted; the option's kind determines its meaning. Empty means no value.
  kString,  // Quoted. The value excludes the quotes but retains its escape sequences.
  kNumber,  // A JSON number: hexadecimal only with `0x`.
  kMacro,   // A C macro: hexadecimal only with `0x`. The value is "n" for `#undef`.
  kUnset,   // "n" for `# NAME is not set`, or empty for `NAME=` in a generated file.
};

struct Setting {
  Text name;
  Text value;
  Form form = Form::kBare;
  // The name has no Kconfig prefix although an earlier name in its file has one, so it might not
  // refer to the option of the same name.
  bool lacks_prefix = false;
  bool is_alias = false;   // A deprecated name for another setting in the same file.
  std::uint32_t line = 0;  // 1-based, or 0 if the setting is not from a file.
};

// Calls `consume_char(char)` for each character of the unescaped value of `setting`.
template <typename Consumer>
constexpr void UnescapeValue(const Setting& setting, Consumer&& consume_char) {
  const Text value = setting.value;
  for (std::size_t index = 0; index < value.size(); ++index) {
    if (setting.form == Form::kString && value[index] == '\\' && index + 1 < value.size() &&
        (value[index + 1] == '"' || value[index + 1] == '\\')) {
      ++index;
    }
    consume_char(value[index]);
  }
}

namespace internal {

// Returns the index of the first `target` in `text`, or text.size(). Scans eight bytes at a time
// with SWAR zero-byte detection.
constexpr std::size_t FindChar(Text text, char target) {
  constexpr std::uint64_t kLowBits = 0x0101010101010101;
  const std::uint64_t pattern = kLowBits * static_cast<std::uint8_t>(target);
  std::size_t index = 0;
  for (; index + 8 <= text.size(); index += 8) {
    const std::uint64_t word = LoadUint64(text.data() + index) ^ pattern;
    // Sets the top bit of the lowest zero byte. Higher bytes may have false positives.
    const std::uint64_t zero_bytes = (word - kLowBits) & ~word & kLowBits << 7;
    if (zero_bytes != 0) {
      const std::uint64_t preceding_bytes = ((zero_bytes ^ (zero_bytes - 1)) >> 8) & kLowBits;
      return index + static_cast<std::size_t>(preceding_bytes * kLowBits >> 56);
    }
  }
  while (index < text.size() && text[index] != target) ++index;
  return index;
}

// Returns the index of the first space or tab in `text`, or text.size().
constexpr std::size_t FindBlank(Text text) {
  return FindChar(text.GetPrefix(FindChar(text, ' ')), '\t');
}

// Returns whether `name` is in `list`, which has the form "|a|b|c|".
constexpr bool IsListed(Text name, Text list) {
  for (; list.size() > 1; list = list.DropPrefix(1 + FindChar(list.DropPrefix(1), '|'))) {
    if (list.DropPrefix(1).GetPrefix(FindChar(list.DropPrefix(1), '|')) == name) return true;
  }
  return false;
}

}  // namespace internal

// A line-based parser. It does not evaluate the C preprocessor, so it fails on a macro definition
// that a conditional or an #include could affect.
class SettingReader {
 public:
  constexpr explicit SettingReader(Text text)
      : text_(StartsWith(text, "\xEF\xBB\xBF") ? text.DropPrefix(3) : text), remaining_(text_) {}

  // Reads the next setting. Returns false at the end of the text, or at an invalid line.
  constexpr bool ReadSetting(Setting& setting) {
    return ReadRawSetting(setting) && (!IsAliasMacro(setting) || ResolveAlias(setting));
  }

  constexpr bool failed() const { return failed_; }
  // The 1-based number of the last line read.
  constexpr std::uint32_t line() const { return line_; }
  // Whether the text has the banner of a Kconfig generator, which omits only options that are off.
  // Valid after the first ReadSetting().
  constexpr bool resolved() const { return resolved_; }
  // Whether the text read so far has a macro that a generator derived from an option's name.
  constexpr bool has_derived_macros() const { return has_derived_macros_; }

 private:
  // Like ReadSetting(), but does not resolve aliases.
  constexpr bool ReadRawSetting(Setting& setting) {
    while (!remaining_.empty() && !failed_) {
      const std::size_t end = internal::FindChar(remaining_, '\n');
      const Text line = TrimBlanks(remaining_.GetPrefix(end));
      remaining_ = remaining_.DropPrefix(end < remaining_.size() ? end + 1 : end);
      ++line_;
      setting = {};
      if (ReadLine(line, setting)) {
        const bool has_prefix = HasKconfigPrefix(setting.name);
        if (resolved_ && setting.form == Form::kBare && setting.value.empty())
          setting.form = Form::kUnset;
        setting.lacks_prefix = has_prefixes_ && !has_prefix;
        setting.is_alias = in_alias_block_ || IsAliasMacro(setting);
        setting.line = line_;
        has_prefixes_ = has_prefixes_ || has_prefix;
        has_unprefixed_names_ = has_unprefixed_names_ || !has_prefix;
        previous_name_ = setting.name;
        return true;
      }
    }
    if (open_comment_line_ != 0 && !failed_) {
      line_ = open_comment_line_;
      failed_ = true;
    }
    return false;
  }

  // Returns CONFIG_NEW for ESP-IDF's `#define CONFIG_OLD CONFIG_NEW` or `!CONFIG_NEW`.
  static constexpr Text GetAliasTarget(const Setting& setting) {
    return setting.value.DropPrefix(StartsWith(setting.value, "!") ? 1 : 0);
  }
  static constexpr bool IsAliasMacro(const Setting& setting) {
    return setting.form == Form::kMacro && HasKconfigPrefix(GetAliasTarget(setting)) &&
           internal::FindBlank(setting.value) == setting.value.size();
  }

  // Assigns `alias` the value of its target. Each call scans the whole text, so the total is
  // limited.
  constexpr bool ResolveAlias(Setting& alias) {
    constexpr std::size_t kMaxScannedBytes = std::size_t{1} << 28;
    scanned_bytes_ += text_.size();
    failed_ = scanned_bytes_ > kMaxScannedBytes;
    has_derived_macros_ = true;
    Setting target = {GetAliasTarget(alias), "n", Form::kMacro};
    SettingReader reader(text_);
    for (Setting candidate; reader.ReadRawSetting(candidate);) {
      if (candidate.name == target.name) target = candidate;
    }
    const bool is_off = target.value == "n" || target.value == "0";
    alias.value = StartsWith(alias.value, "!") ? Text(is_off ? "1" : "n") : target.value;
    alias.form = target.form;
    return !failed_;
  }

  constexpr bool ReadLine(Text line, Setting& setting) {
    line = SkipComments(line);
    if (line.empty()) return false;
    if (line[0] == '#') return ReadDirective(line, setting);
    if (StartsWith(line, "export ")) line = line.DropPrefix(7);
    const std::size_t equals_index = internal::FindChar(line, '=');
    setting.name = TrimBlanks(line.GetPrefix(equals_index));
    failed_ = equals_index == line.size() || setting.name.empty() ||
              !ReadValue(TrimBlanks(line.DropPrefix(equals_index + 1)), setting);
    return !failed_;
  }

  constexpr bool ReadDirective(Text line, Setting& setting) {
    constexpr Text kNotSet = " is not set";
    if (line.size() > kNotSet.size() + 2 && internal::IsBlank(line[1]) && EndsWith(line, kNotSet)) {
      setting = {TrimBlanks(line.GetPrefix(line.size() - kNotSet.size()).DropPrefix(2)), "n",
                 Form::kUnset};
      failed_ = internal::FindChar(setting.name, '\r') < setting.name.size();
      // If all earlier names have a prefix, a line whose name has none is an ordinary comment.
      return !failed_ && !setting.name.empty() &&
             internal::FindChar(setting.name, ' ') == setting.name.size() &&
             (HasKconfigPrefix(setting.name) || !has_prefixes_ || has_unprefixed_names_ ||
              resolved_);
    }
    const Text body = TrimBlanks(line.DropPrefix(1));
    const Text directive = body.GetPrefix(internal::FindBlank(body));
    const Text operands = TrimBlanks(body.DropPrefix(directive.size()));
    const Text name = operands.GetPrefix(internal::FindBlank(operands));
    const bool is_adjacent_to_hash = body.data() == line.data() + 1;
    if ((directive == "define" && (is_adjacent_to_hash || is_c_)) ||
        (directive == "undef" && is_c_)) {
      is_c_ = true;
      setting = {name, "n", Form::kMacro};
      return ReadMacro(directive == "define" ? TrimBlanks(operands.DropPrefix(name.size())) : "n",
                       is_adjacent_to_hash, setting);
    }
    ProcessComment(line);
    ProcessDirective(directive, name, is_adjacent_to_hash);
    return false;
  }

  // Returns false on an error, and also for a macro that is not an option.
  constexpr bool ReadMacro(Text value, bool is_adjacent_to_hash, Setting& setting) {
    const Text name = setting.name;
    const Text tested_macro = tested_macro_;
    tested_macro_ = {};
    if (name == tested_macro && is_negated_ && value.empty()) {  // An include guard.
      --conditional_depth_;
      return false;
    }
    if (StartsWith(name, "__") && EndsWith(name.DropPrefix(2), "__")) {  // uClibc's naming style.
      setting.name = name.GetPrefix(name.size() - 2).DropPrefix(2);
      has_derived_macros_ = true;
    }
    if (IsGeneratorMacro(setting.name, name == tested_macro)) return false;
    failed_ = !ReadValue(value, setting);
    const bool is_guarded_alias = conditional_depth_ == 1 && IsAliasMacro(setting) &&
                                  tested_macro == (is_negated_ ? name : GetAliasTarget(setting));
    failed_ = failed_ || !is_adjacent_to_hash || has_includes_ ||
              (conditional_depth_ > 0 && !is_guarded_alias);
    return !failed_;
  }

  // Returns whether `name` is an auxiliary macro of BusyBox, NuttX or uClibc rather than an option.
  // `is_default` means that it is defined under a test of its own name, as NuttX does for the end
  // addresses that the options leave undefined.
  constexpr bool IsGeneratorMacro(Text name, bool is_default) {
    if (StartsWith(name, "ENABLE_") && HasKconfigPrefix(previous_name_) &&
        name.DropPrefix(7) == StripKconfigPrefix(previous_name_)) {
      has_derived_macros_ = true;
      return true;
    }
    if (is_default)
      return internal::IsListed(name, "|CONFIG_RAM_END|CONFIG_RAM_VEND|CONFIG_FLASH_END|");
    return internal::FindChar(name, '(') < name.size() ||
           internal::IsListed(
               name,
               "|AUTOCONF_TIMESTAMP|CONFIG_y|CONFIG_m|UCLIBC_MAJOR|UCLIBC_MINOR|UCLIBC_SUBLEVEL|");
  }

  // Tracks directives that affect which macros are defined in C. In other formats they are
  // comments.
  constexpr void ProcessDirective(Text directive, Text name, bool is_adjacent_to_hash) {
    is_negated_ = directive == "ifndef";
    tested_macro_ = is_negated_ || directive == "ifdef" ? name : Text();
    if (directive == "define" || directive == "undef" || directive == "include") {
      has_includes_ = true;
      failed_ = failed_ || is_c_;
    } else if ((is_adjacent_to_hash || is_c_) && StartsWith(directive, "if")) {
      ++conditional_depth_;
    } else if (directive == "endif" && conditional_depth_ > 0) {
      --conditional_depth_;
    }
  }

  // Returns `line` without its leading C comments.
  constexpr Text SkipComments(Text line) {
    if (open_comment_line_ != 0 || StartsWith(line, "/*") || StartsWith(line, "//"))
      ProcessComment(line);
    while (!line.empty() && (open_comment_line_ != 0 || StartsWith(line, "/*"))) {
      const bool opens_comment = open_comment_line_ == 0;
      const bool closes_comment = !opens_comment && StartsWith(line, "*/");
      line = TrimBlanks(line.DropPrefix(opens_comment || closes_comment ? 2 : 1));
      if (opens_comment || closes_comment) open_comment_line_ = opens_comment ? line_ : 0;
      is_c_ = true;
    }
    return StartsWith(line, "//") ? Text() : line;
  }

  static constexpr bool StartsComment(Text text, const Setting& setting) {
    if (internal::FindChar(text, '\r') < text.size()) return false;  // CR-only line endings.
    return setting.form == Form::kMacro
               ? StartsWith(text, "//") || (StartsWith(text, "/*") && EndsWith(text, "*/"))
               : text[0] == '#';
  }

  static constexpr bool ReadValue(Text text, Setting& setting) {
    std::size_t end = 0;
    if (text.empty() || (text[0] != '"' && text[0] != '\'')) {
      // A carriage return inside a line indicates CR-only line endings, which are unsupported.
      for (; end < text.size(); ++end) {
        if (text[end] == '\r') return false;
        if (end > 0 && internal::IsBlank(text[end - 1]) &&
            StartsComment(text.DropPrefix(end), setting))
          break;
        if (setting.form == Form::kMacro && StartsWith(text.DropPrefix(end), "/*")) return false;
      }
      setting.value = TrimBlanks(text.GetPrefix(end));
      return true;
    }

    for (end = 1; end < text.size() && text[end] != text[0]; ++end) {
      if (text[end] == '\\') ++end;
    }
    if (end >= text.size()) return false;
    setting.value = text.GetPrefix(end).DropPrefix(1);
    const Text trailing_text = TrimBlanks(text.DropPrefix(end + 1));
    const bool is_line_end = trailing_text.empty() || StartsComment(trailing_text, setting);
    setting.form = Form::kString;
    return is_line_end;
  }

  // Detects a generator's banner and the bounds of ESP-IDF's block of deprecated names.
  constexpr void ProcessComment(Text comment) {
    // With CR-only line endings, all following lines would be read as part of this comment.
    if (internal::FindChar(comment, '\r') < comment.size()) failed_ = true;
    while (!comment.empty() &&
           (comment[0] == '#' || comment[0] == '/' || comment[0] == '*' || comment[0] == ' ')) {
      comment = comment.DropPrefix(1);
    }
    if (StartsWith(comment, "Deprecated options for backward compatibility"))
      in_alias_block_ = true;
    if (StartsWith(comment, "End of deprecated options")) in_alias_block_ = false;
    if (resolved_ || has_prefixes_ || has_unprefixed_names_) return;
    resolved_ = StartsWith(comment, "Automatically generated file") ||
                StartsWith(comment, "Automatically generated make config") ||
                StartsWith(comment, "Automatically generated C config") ||
                StartsWith(comment, "Generated by Kconfiglib") ||
                StartsWith(comment, "config.h -- Autogenerated!") ||
                StartsWith(comment, "error Never include <bits/uClibc_config.h>");
  }

  Text text_;
  Text remaining_;
  Text previous_name_;  // The name of the previous setting.
  Text tested_macro_;   // The operand of the last directive, if it was #ifdef or #ifndef.
  std::size_t scanned_bytes_ = 0;
  std::uint32_t line_ = 0;
  std::uint32_t open_comment_line_ = 0;  // The line of an unclosed `/*`, or 0.
  int conditional_depth_ = 0;            // Open conditionals, excluding an include guard.
  bool is_negated_ = false;              // The last directive was #ifndef.
  bool failed_ = false;
  bool resolved_ = false;
  bool is_c_ = false;
  bool has_includes_ = false;  // Or other directives that could define any macro.
  bool has_prefixes_ = false;
  bool has_unprefixed_names_ = false;
  bool has_derived_macros_ = false;
  bool in_alias_block_ = false;  // Inside ESP-IDF's block of deprecated names.
};

}  // namespace espalier

#endif  // ESPALIER_SETTING_H_
