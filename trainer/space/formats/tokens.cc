#include "trainer/space/formats/tokens.h"

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "base/messages.h"
#include "base/status.h"

namespace espalier {
namespace {

bool IsNameStart(char c) { return absl::ascii_isalnum(c) || c == '_' || (c & 0x80) != 0; }
bool IsNameCharacter(char c) { return IsNameStart(c) || absl::StrContains("#%?\\';", c); }

// Returns the length of the number at the start of `text`, or 0 if there is none or a name
// character follows it.
size_t ScanNumber(absl::string_view text) {
  const auto skip_digits = [&](size_t position) {
    while (position < text.size() && absl::ascii_isdigit(text[position])) ++position;
    return position;
  };
  const auto has_any_character = [&](size_t position, absl::string_view characters) {
    return position < text.size() && absl::StrContains(characters, text[position]);
  };
  size_t end = skip_digits(0);
  if (has_any_character(end, ".") && skip_digits(end + 1) > end + 1) end = skip_digits(end + 1);
  if (const size_t exponent_start = end + (has_any_character(end + 1, "+-") ? 2 : 1);
      end > 0 && has_any_character(end, "eE") && skip_digits(exponent_start) > exponent_start) {
    end = skip_digits(exponent_start);
  }
  return end < text.size() && IsNameStart(text[end]) ? 0 : end;
}

// Appends the quoted content at `position` to `token`, and returns the position after the closing
// quote.
absl::StatusOr<size_t> ScanQuotedText(absl::string_view text, size_t position, Token& token) {
  const size_t close = text.find(text[position], position + 1);
  if (close == absl::string_view::npos)
    return InvalidArgumentError("the quote in %s is not closed",
                                QuoteString(text.substr(position)));
  const absl::string_view content = text.substr(position + 1, close - position - 1);
  token.text.append(content.data(), content.size());
  token.has_quoted_dot |= absl::StrContains(content, '.');
  return close + 1;
}

absl::StatusOr<size_t> ScanName(absl::string_view text, Token& token) {
  size_t position = 0;
  while (true) {
    if (text[position] == '"') {
      ASSIGN_OR_RETURN(position, ScanQuotedText(text, position, token));
    } else {
      for (; position < text.size() && IsNameCharacter(text[position]); ++position)
        token.text += text[position];
    }
    if (position + 1 >= text.size() || text[position] != '.' ||
        !(IsNameStart(text[position + 1]) || text[position + 1] == '"')) {
      return position;
    }
    token.text += text[position++];
  }
}

size_t ScanSymbol(absl::string_view text) {
  for (const absl::string_view symbol : {"<=>", "=>", "==", "!=", "<=", ">=", "&&", "||", ".."}) {
    if (absl::StartsWith(text, symbol)) return symbol.size();
  }
  return 1;
}

}  // namespace

absl::StatusOr<TokenStream> TokenStream::Create(absl::string_view text) {
  TokenStream tokens;
  while (!(text = absl::StripLeadingAsciiWhitespace(text)).empty()) {
    Token token = {Token::kNumber};
    size_t length = ScanNumber(text);
    if (length > 0) {
      token.text = std::string(text.substr(0, length));
    } else if (text[0] == '\'') {
      token.kind = Token::kString;
      ASSIGN_OR_RETURN(length, ScanQuotedText(text, 0, token));
    } else if (text[0] == '"' || IsNameStart(text[0])) {
      token.kind = Token::kName;
      ASSIGN_OR_RETURN(length, ScanName(text, token));
    } else {
      token.kind = Token::kSymbol;
      length = ScanSymbol(text);
    }
    token.source = text.substr(0, length);
    text.remove_prefix(length);
    tokens.tokens_.push_back(std::move(token));
  }
  tokens.tokens_.emplace_back();
  return tokens;
}

bool TokenStream::ConsumeToken(absl::string_view text) {
  if (!PeekToken().HasSource(text)) return false;
  ++next_;
  return true;
}

absl::Status TokenStream::MakeSyntaxError(absl::string_view expected) const {
  return InvalidArgumentError("expected %s, and found %s", expected,
                              at_end() ? "the end" : QuoteString(PeekToken().source));
}

}  // namespace espalier
