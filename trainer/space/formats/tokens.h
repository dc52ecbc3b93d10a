// The tokenizer for constraint expressions and UVL lines.

#ifndef ESPALIER_TRAINER_SPACE_FORMATS_TOKENS_H_
#define ESPALIER_TRAINER_SPACE_FORMATS_TOKENS_H_

#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"

namespace espalier {

struct Token {
  enum Kind { kEnd, kName, kString, kNumber, kSymbol };

  // Returns whether the token is the symbol or unquoted name `text`.
  bool HasSource(absl::string_view text) const { return kind != kString && source == text; }

  Kind kind = kEnd;
  // The content without quotes. A name is dot-separated components, each bare or "double-quoted". A
  // string is 'single-quoted'.
  std::string text = {};
  absl::string_view source = {};
  bool has_quoted_dot = false;
};

class TokenStream {
 public:
  // Tokenizes `text`, which must outlive the tokens.
  static absl::StatusOr<TokenStream> Create(absl::string_view text);

  const Token& PeekToken(size_t offset = 0) const {
    return tokens_[std::min(next_ + offset, tokens_.size() - 1)];
  }
  const Token& ReadToken() { return tokens_[std::min(next_++, tokens_.size() - 1)]; }
  bool at_end() const { return PeekToken().kind == Token::kEnd; }

  // Advances and returns true if the next token is `text`.
  bool ConsumeToken(absl::string_view text);

  // Returns the error "expected <`expected`>, and found <next token>".
  absl::Status MakeSyntaxError(absl::string_view expected) const;

 private:
  std::vector<Token> tokens_;
  size_t next_ = 0;
};

}  // namespace espalier

#endif  // ESPALIER_TRAINER_SPACE_FORMATS_TOKENS_H_
