// Tests the parsing of configuration text, and CheckText().

#include "espalier/configuration.h"

#include <algorithm>
#include <array>
#include <map>
#include <vector>

#include "absl/strings/str_cat.h"
#include "base/random.h"
#include "model/model_file.h"
#include "tests/support/temporary_directory.h"

namespace espalier {
namespace {

// Returns the settings in `text` as "NAME=VALUE|...", or "bad line N" on a syntax error.
std::string ParseAndFormatSettings(const std::string& text) {
  SettingReader reader(ToText(text));
  std::string output;
  for (Setting setting; reader.ReadSetting(setting);) {
    absl::StrAppend(&output, ToView(setting.name), "=");
    UnescapeValue(setting, [&](char c) { output += c; });
    output += '|';
  }
  return reader.failed() ? absl::StrCat("bad line ", reader.line()) : output;
}

// Its model accepts if CONFIG_DEBUG is off and CONFIG_HEAP is at most 0x1000.
class CheckerFixture {
 public:
  CheckerFixture() { REQUIRE(checker_.Open(bytes_.data(), bytes_.size()) == OpenResult::kOk); }

  TextDecision CheckWithScratchSpace(const std::string& text, size_t scratch_count) {
    std::vector<Value> values(values_.size() + scratch_count);
    return CheckText(checker_, ToText(text), values.data(), values.size());
  }
  TextDecision CheckConfig(const char* text, const TextPolicy& policy = {}) {
    return CheckText(checker_, text, values_.data(), values_.size(), policy);
  }
  int64_t GetKey(size_t option) const { return values_[option].key; }

 private:
  std::string bytes_ = RequireValue(WriteModel(
      {.options = {{"CONFIG_DEBUG"},
                   {"CONFIG_HEAP", OptionKind::kInteger, 0, 0x2000, {}, true},
                   {"CONFIG_USB", OptionKind::kTristate, 0, 2, {"m", "n", "y"}},
                   {"CONFIG_CFLAGS", OptionKind::kCategory, 0, 2, {"", "-D\"x\"", "20"}}},
       .profiles = {{"p",
                     {{{TestKind::kAbove, 0, 0}, 1, 3},
                      {{TestKind::kAbove, 1, 0x1000}, 2, 3},
                      {.verdict = Verdict::kAccept},
                      {.verdict = Verdict::kReject}}}},
       .waived = {"BANNER_*"}}));
  Checker checker_;
  std::array<Value, 4> values_;
};

TEST_CASE("the last setting of an unknown option wins, with or without scratch space") {
  CheckerFixture fixture;
  for (int seed = 0; seed < 500; ++seed) {
    Random rng(seed);
    std::string text = "CONFIG_DEBUG=n\nCONFIG_HEAP=0\n";
    std::map<int, bool> is_finally_on;
    for (int remaining_lines = rng.DrawIndex(16); remaining_lines > 0; --remaining_lines) {
      const int option_number = rng.DrawIndex(4);
      is_finally_on[option_number] = rng.DrawIndex(remaining_lines < 6 ? 8 : 2) == 0;
      absl::StrAppend(&text, "CONFIG_X", option_number,
                      is_finally_on[option_number] ? "=y\n" : "=n\n");
    }
    CAPTURE(text);
    const bool is_known =
        std::ranges::none_of(is_finally_on, [](const auto& entry) { return entry.second; });
    for (const size_t scratch_count : {0, 20, 40})
      CHECK(fixture.CheckWithScratchSpace(text, scratch_count).decision.accepted() == is_known);
  }
}

TEST_CASE("50,000 lines that switch options on and off in the same order need no scratch space") {
  std::string text = "CONFIG_DEBUG=n\nCONFIG_HEAP=0\n";
  for (int line = 0; line < 50'000; ++line)
    absl::StrAppend(&text, "CONFIG_X", line % 25'000, line < 25'000 ? "=y\n" : "=n\n");
  CHECK(CheckerFixture().CheckConfig(text.c_str()).decision.accepted());
}

TEST_CASE("SettingReader parses both generated and hand-written syntax") {
  CHECK(ParseAndFormatSettings("A=y\n# B is not set\n# a comment\n#C=y\n\nD=\"q\\\"\\\\\\n\"") ==
        "A=y|B=n|D=q\"\\\\n|");
  CHECK(ParseAndFormatSettings("\xEF\xBB\xBF  a = 1  # why\r\nb='x y'\r\nc=\r\nd=\"#\" # e\r\n") ==
        "a=1|b=x y|c=|d=#|");
  CHECK(ParseAndFormatSettings("# the heap is not set\n#A is not set\n").empty());
  CHECK(ParseAndFormatSettings("/*\n * A=1\n */\n#pragma once\n#define B 1\n#define C \"x\"\n") ==
        "B=1|C=x|");
  CHECK(ParseAndFormatSettings("A=y\nB\n") == "bad line 2");
  CHECK(ParseAndFormatSettings("A=\"open\n") == "bad line 1");
  CHECK(ParseAndFormatSettings("A=y\n/* open\nB=y\n") == "bad line 2");
  CHECK(ParseAndFormatSettings("CONFIG_A=y\n# A is not set\n") == "CONFIG_A=y|");
  CHECK(ParseAndFormatSettings("=1") == "bad line 1");
  CHECK(ParseAndFormatSettings("# old line ends\rA=y\r") == "bad line 1");
}

TEST_CASE_FIXTURE(CheckerFixture, "absent means off only in a resolved file, and is never 0") {
  CHECK(CheckConfig("CONFIG_HEAP=0x10").decision.reason == Reason::kNoValue);
  CHECK(CheckConfig("CONFIG_HEAP=0x10", {.absent_is_off = true}).decision.accepted());
  CHECK(CheckConfig("#\n# Automatically generated file; DO NOT EDIT.\nCONFIG_HEAP=0x10")
            .decision.accepted());
  CHECK(GetKey(2) == 1);
  CHECK_FALSE(CheckConfig("CONFIG_HEAP=0x10\n# Automatically generated file").decision.accepted());
  const TextDecision no_heap = CheckConfig("CONFIG_USB=y", {.absent_is_off = true});
  CHECK(no_heap.decision.reason == Reason::kNoValue);
  CHECK(no_heap.name == "CONFIG_HEAP");
}

TEST_CASE_FIXTURE(CheckerFixture, "the last value wins, and hexadecimal may lack its prefix") {
  CHECK(CheckConfig("CONFIG_DEBUG=y\n# CONFIG_DEBUG is not set\nCONFIG_HEAP=1000")
            .decision.accepted());
  CHECK(GetKey(1) == 0x1000);
  CHECK(CheckConfig("DEBUG=n\nHEAP=1001").decision.verdict == Verdict::kReject);
}

TEST_CASE_FIXTURE(CheckerFixture, "strings are categories, and a module is a third value") {
  CHECK(CheckConfig("DEBUG=n\nHEAP=0\nCFLAGS=\"-D\\\"x\\\"\"\n#define CONFIG_USB_MODULE 1")
            .decision.accepted());
  CHECK(GetKey(2) == 0);
  CHECK(GetKey(3) == 1);
  CHECK(CheckConfig("DEBUG=n\nHEAP=0\nCFLAGS=20.0").decision.accepted());
  CHECK(CheckConfig("DEBUG=n\nHEAP=0\nCFLAGS=\"-O0\"").decision.reason == Reason::kUnmeasuredValue);
  CHECK(CheckConfig("DEBUG=m\nHEAP=0").decision.reason == Reason::kUnmeasuredValue);
  CHECK(CheckConfig("DEBUG=n\nHEAP=0\nCFLAGS=\"-O0\"", {.extrapolate = true}).decision.accepted());
}

TEST_CASE_FIXTURE(CheckerFixture, "X and X_MODULE are two macros, as they are to a compiler") {
  constexpr int64_t kModule = 0;
  constexpr int64_t kOff = 1;
  constexpr int64_t kOn = 2;
  const auto parse_usb_key = [&](const char* text) {
    CheckConfig(text, {.absent_is_off = true});
    return GetKey(2);
  };
  CHECK(parse_usb_key("#define CONFIG_USB 1\n#undef CONFIG_USB_MODULE") == kOn);
  CHECK(parse_usb_key("#define CONFIG_USB 1\n#define CONFIG_USB_MODULE 0") == kOn);
  CHECK(parse_usb_key("#define CONFIG_USB_MODULE 1\n#undef CONFIG_USB") == kModule);
  CHECK(parse_usb_key("#define CONFIG_USB_MODULE 1\n#undef CONFIG_USB_MODULE") == kOff);
  CHECK(parse_usb_key("#define CONFIG_USB_MODULE 0") == kOff);
  CHECK(parse_usb_key("#define CONFIG_USB_MODULE 1\n#define CONFIG_USB 1") == kUnreadable);
}

TEST_CASE_FIXTURE(CheckerFixture, "a macro's integer is either parsed as in C or unreadable") {
  CheckConfig("#define CONFIG_HEAP 10");
  CHECK(GetKey(1) == 10);
  CheckConfig("#define CONFIG_HEAP 010");
  CHECK(GetKey(1) == kUnreadable);
}

TEST_CASE_FIXTURE(CheckerFixture,
                  "a name without its prefix does not override the one that has it") {
  CHECK(CheckConfig("CONFIG_HEAP=0\nCONFIG_DEBUG=y\nDEBUG=n").decision.verdict ==
        Verdict::kUnknown);
  CHECK(
      CheckConfig("#define CONFIG_HEAP 0\n#define CONFIG_DEBUG 1\n#undef DEBUG").decision.verdict ==
      Verdict::kUnknown);
  CHECK(CheckConfig("CONFIG_HEAP=0\nDEBUG=n\nCONFIG_DEBUG=y").decision.verdict == Verdict::kReject);
  CHECK(CheckConfig("CONFIG_HEAP=0\nDEBUG=n").decision.accepted());
}

TEST_CASE_FIXTURE(CheckerFixture,
                  "an unmeasured option affects the verdict only if it is finally on") {
  const TextDecision typo = CheckConfig("DEBUG=n\nHEAP=0\nCONFIG_DEBUF=y");
  CHECK(typo.decision.reason == Reason::kUnmeasuredOption);
  CHECK(typo.name == "CONFIG_DEBUF");
  CHECK(typo.line == 3);
  CHECK(
      CheckConfig("DEBUG=n\nHEAP=0\nNEW=y\nNEW=n\nCONFIG_BANNER_TEXT=\"hi\"").decision.accepted());
  const Text glob = "N?W*";
  CHECK(CheckConfig("DEBUG=n\nHEAP=0\nNEW=y", {.ignored = &glob, .ignored_count = 1})
            .decision.accepted());
  CHECK(CheckConfig("DEBUG=n\nHEAP=0\noops").decision.reason == Reason::kBadText);
}

}  // namespace
}  // namespace espalier
