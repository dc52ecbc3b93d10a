// Tests Checker: verdicts, name lookup, and the validation of corrupt models.

#include "espalier/checker.h"

#include <cstring>
#include <memory>

#include "model/graph.h"
#include "model/model_file.h"
#include "model/strip.h"
#include "schema/model_generated.h"
#include "tests/support/property.h"
#include "tests/support/random_model.h"
#include "tests/support/temporary_directory.h"

namespace espalier {
namespace {

// Returns a model with `threads` in [1, 8] that accepts if threads > 2 and CONFIG_FAST is on.
Model MakeSmallModel() {
  return {.options = {{"threads", OptionKind::kInteger, 1, 8}, {"CONFIG_FAST"}},
          .profiles = {{"quick",
                        {{{TestKind::kAbove, 0, 2}, 1, 2},
                         {.verdict = Verdict::kReject},
                         {{TestKind::kAbove, 1, 0}, 3, 4},
                         {.verdict = Verdict::kUnknown},
                         {.verdict = Verdict::kAccept}}}}};
}

Decision CheckValueVector(const Checker& checker, std::vector<Value> values) {
  return checker.Check(values.data(), values.size());
}

// Opens a copy of `bytes` in a `buffer` of the exact size, so that ASan detects any overread.
OpenResult OpenExactSizeCopy(const std::string& bytes, Checker& checker,
                             std::vector<char>& buffer) {
  buffer = std::vector<char>(bytes.begin(), bytes.end());
  return checker.Open(buffer.data(), buffer.size());
}

void UpdateChecksum(std::string& bytes) {
  auto* data = reinterpret_cast<uint8_t*>(bytes.data());
  internal::Reader reader(data, bytes.size());
  const uint32_t checksum_offset = reader.FindField(reader.FollowOffset(0), internal::kChecksum);
  if (checksum_offset == 0 || checksum_offset + 4 > bytes.size()) return;
  const uint32_t checksum = internal::ComputeChecksum(data, bytes.size(), checksum_offset);
  std::memcpy(data + checksum_offset, &checksum, sizeof checksum);
}

TEST_CASE("a missing or unmeasured value gives an unknown verdict that identifies the option") {
  const std::string bytes = RequireValue(WriteModel(MakeSmallModel()));
  Checker checker;
  REQUIRE(checker.Open(bytes.data(), bytes.size()) == OpenResult::kOk);
  CHECK(CheckValueVector(checker, {{3}, {1}}).accepted());
  CHECK(CheckValueVector(checker, {{3}, {0}}).reason == Reason::kTooClose);
  CHECK(CheckValueVector(checker, {{2}, {}}).verdict == Verdict::kReject);
  const Decision missing = CheckValueVector(checker, {{3}, {}});
  CHECK(missing.reason == Reason::kNoValue);
  CHECK(missing.option == 1);
  for (const int64_t key : {int64_t{0}, int64_t{9}, kAbsent, kUnreadable}) {
    const Decision out_of_range = CheckValueVector(checker, {{key}, {1}});
    CHECK(out_of_range.verdict == Verdict::kUnknown);
    CHECK(out_of_range.reason == Reason::kUnmeasuredValue);
    CHECK(out_of_range.option == 0);
  }
  CHECK(CheckValueVector(checker, {{3}}).reason == Reason::kBadCall);
}

TEST_CASE("a checker with no model or profile accepts nothing") {
  const std::string bytes = RequireValue(WriteModel(MakeSmallModel()));
  Checker checker;
  CHECK(CheckValueVector(checker, {}).reason == Reason::kBadCall);
  REQUIRE(checker.Open(bytes.data(), bytes.size()) == OpenResult::kOk);
  CHECK_FALSE(checker.SelectProfile(checker.FindProfile("slow")));
  CHECK(CheckValueVector(checker, {{3}, {1}}).reason == Reason::kBadCall);
  CHECK(checker.SelectProfile(checker.FindProfile("quick")));
  CHECK(checker.Open(nullptr, 100) == OpenResult::kNotAModel);
  CHECK(CheckValueVector(checker, {{3}, {1}}).reason == Reason::kBadCall);
  CHECK(checker.FindOption("threads") == kNotFound);
}

TEST_CASE("options are found with or without a Kconfig prefix") {
  const std::string bytes = RequireValue(WriteModel(MakeSmallModel()));
  Checker checker;
  REQUIRE(checker.Open(bytes.data(), bytes.size()) == OpenResult::kOk);
  CHECK(checker.FindOption("CONFIG_threads") == 0);
  CHECK(checker.FindOption("CONFIG_FAST") == 1);
  CHECK(checker.FindOption("FAST") == 1);
  CHECK(checker.FindOption("BR2_FAST") == kNotFound);
  CHECK(checker.FindOption("fast") == kNotFound);
}

TEST_CASE("Open rejects a model whose fingerprint differs from the firmware's") {
  Model model = MakeSmallModel();
  const uint32_t firmware_fingerprint = ComputeFingerprint(model.options);
  model.options[0].max = 16;
  Checker checker;
  const std::string retrained = RequireValue(WriteModel(model));
  CHECK(checker.Open(retrained.data(), retrained.size(), firmware_fingerprint) == OpenResult::kOk);
  model.options[0].name = "workers";
  const std::string renamed = RequireValue(WriteModel(model));
  CHECK(checker.Open(renamed.data(), renamed.size(), firmware_fingerprint) ==
        OpenResult::kOtherOptions);
  CHECK_FALSE(CheckValueVector(checker, {{3}, {1}}).accepted());
}

TEST_CASE("Open returns kOtherVersion for a newer format version") {
  std::string bytes = RequireValue(WriteModel(MakeSmallModel()));
  internal::Reader reader(reinterpret_cast<const uint8_t*>(bytes.data()), bytes.size());
  ++bytes[reader.FindField(reader.FollowOffset(0), internal::kVersion)];
  UpdateChecksum(bytes);
  CHECK(Checker().Open(bytes.data(), bytes.size()) == OpenResult::kOtherVersion);
}

TEST_CASE("the runtime matches the reference evaluator on random models, at any alignment") {
  CheckProperty(100, [](Random& rng, int size) {
    const Model model = MakeRandomModel(rng, 1 + 3 * size, 2 * size, 2);
    const size_t misalignment = rng.DrawIndex(8);
    const std::string bytes = std::string(misalignment, ' ') + RequireValue(WriteModel(model));
    Checker checker;
    bool all_match =
        checker.Open(&bytes[misalignment], bytes.size() - misalignment) == OpenResult::kOk;
    for (int i = 0; i < 200; ++i) {
      const std::vector<Value> values = MakeRandomValues(rng, model, true);
      all_match &= checker.SelectProfile(i % 2) &&
                   CheckValueVector(checker, values).verdict ==
                       ComputeReferenceVerdict(model, model.profiles[i % 2], values);
    }
    return all_match;
  });
}

TEST_CASE("Open rejects every truncation and every single-byte change of a model") {
  Random rng(7);
  std::string bytes = RequireValue(WriteModel(MakeRandomModel(rng, 6, 12, 2)));
  Checker checker;
  std::vector<char> buffer;
  int opened_count = 0;
  for (size_t size = 0; size < bytes.size(); ++size) {
    opened_count +=
        OpenExactSizeCopy(bytes.substr(0, size), checker, buffer) == OpenResult::kOk ? 1 : 0;
  }
  for (char& byte : bytes) {
    for (int step = 1; step < 256; ++step) {
      ++byte;
      opened_count += OpenExactSizeCopy(bytes, checker, buffer) == OpenResult::kOk ? 1 : 0;
    }
    ++byte;
  }
  CHECK(opened_count == 0);
  CHECK(OpenExactSizeCopy(bytes, checker, buffer) == OpenResult::kOk);
}

TEST_CASE("a corrupt model with a valid checksum is rejected or causes no out-of-bounds access") {
  Random rng(8);
  const Model model = MakeRandomModel(rng, 6, 12, 2);
  const std::string original = RequireValue(WriteModel(model));
  int rejected_count = 0;
  for (size_t trial = 0; trial < 20 * original.size(); ++trial) {
    std::string bytes = original;
    bytes[trial % bytes.size()] = static_cast<char>(rng.DrawIndex(trial % 3 == 0 ? 256 : 16));
    UpdateChecksum(bytes);
    Checker checker;
    std::vector<char> buffer;
    if (OpenExactSizeCopy(bytes, checker, buffer) != OpenResult::kOk) {
      ++rejected_count;
      continue;
    }
    std::vector<Value> values = MakeRandomValues(rng, model, false);
    values.resize(checker.option_count());
    REQUIRE(checker.SelectProfile(0));
    REQUIRE(checker.Extrapolate(values.data(), values.size()).reason != Reason::kBadCall);
    for (size_t i = 0; i < checker.option_count(); ++i) checker.FindOption(checker.option_name(i));
    // Any model that ReadModel() accepts can be stripped and serialized.
    if (const auto parsed = ReadModel(bytes); parsed.ok())
      REQUIRE(WriteModel(StripModel(*parsed)).ok());
  }
  CHECK(rejected_count > 0);
}

TEST_CASE("the runtime's reader returns the same fields as flatc's accessors") {
  CHECK(internal::OptionView::kSize == sizeof(fb::Option));
  CHECK(internal::TestView::kSize == sizeof(fb::Test));
  CHECK(internal::TermView::kSize == sizeof(fb::Term));
  CHECK(internal::TallyView::kSize == sizeof(fb::Tally));
  CHECK(internal::BranchView::kSize == sizeof(fb::Branch));
  CheckProperty(30, [](Random& rng, int size) {
    const std::string bytes = RequireValue(WriteModel(MakeRandomModel(rng, 5 + size, 1 + size, 3)));
    const fb::Model& file = *fb::GetModel(bytes.data());
    Checker checker;
    bool all_match = checker.Open(bytes.data(), bytes.size()) == OpenResult::kOk &&
                     checker.fingerprint() == file.fingerprint() &&
                     checker.option_count() == file.options()->size() &&
                     checker.profile_name(2) == ToText(file.profiles()->Get(2)->name()->str());
    for (uint32_t i = 0; i < file.options()->size(); ++i) {
      const fb::Option& option = *file.options()->Get(i);
      const internal::OptionView view = {reinterpret_cast<const uint8_t*>(&option)};
      all_match &= checker.option_name(i) == ToText(file.names()->Get(i)->str()) &&
                   checker.FindOption(checker.option_name(i)) == i && view.min() == option.min() &&
                   view.max() == option.max() && view.first_category() == option.first_category() &&
                   static_cast<fb::OptionKind>(checker.option_kind(i)) == option.kind() &&
                   checker.may_be_absent(i) == option.may_be_absent();
    }
    for (const fb::Test* test : *file.tests()) {
      const internal::TestView view = {reinterpret_cast<const uint8_t*>(test)};
      all_match &= view.limit() == test->limit() && view.set() == test->set() &&
                   view.operand() == test->subject() &&
                   static_cast<fb::TestKind>(view.kind()) == test->kind();
    }
    return all_match;
  });
}

}  // namespace
}  // namespace espalier
