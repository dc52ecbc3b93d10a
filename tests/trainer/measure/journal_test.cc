// Tests writing, truncating and resuming a journal.

#include "trainer/measure/journal/journal.h"

#include <filesystem>

#include "base/files.h"
#include "tests/support/property.h"
#include "tests/support/temporary_directory.h"

namespace espalier {
namespace {

proto::MeasurementSpec MakeJournalSpec(const std::string& command = "make") {
  proto::MeasurementSpec spec;
  spec.set_version(kJournalVersion);
  spec.add_command(command);
  spec.add_workloads();
  spec.set_timeout(0);
  return spec;
}

proto::Measurement MakeJournalRecord(const std::string& key, double mean,
                                     proto::Measurement::Status status = proto::Measurement::OK) {
  proto::Measurement measurement;
  measurement.add_values(key);
  measurement.add_means(mean);
  measurement.set_status(status);
  return measurement;
}

Journal OpenTestJournal(const TemporaryDirectory& directory,
                        const Journal::OpenOptions& options = {}) {
  return RequireValue(Journal::Open(directory.GetPath(""), MakeJournalSpec(), options));
}

bool HasJournaledMean(const Journal& journal, const std::string& key, double mean) {
  const proto::Measurement* found = journal.FindMeasurement(key, 0);
  return found != nullptr && found->means(0) == mean;
}

TEST_CASE("a reopened journal has every measurement that was appended") {
  CheckProperty(10, [](Random& random, int size) {
    const TemporaryDirectory directory;
    std::map<std::string, double> expected;
    for (int i = 0; i < size; ++i)
      expected[std::string(random.DrawIndex(4), static_cast<char>(random.DrawIndex(256)))] =
          random.DrawUniform();
    {
      Journal journal = OpenTestJournal(directory);
      for (const auto& [key, mean] : expected)
        REQUIRE(journal.AppendMeasurement(MakeJournalRecord(key, mean)).ok());
    }
    const Journal journal = OpenTestJournal(directory);
    return journal.size() == expected.size() &&
           std::ranges::all_of(expected, [&](const auto& entry) {
             return HasJournaledMean(journal, entry.first, entry.second);
           });
  });
}

TEST_CASE("truncating a journal at any byte loses only the incomplete records") {
  const TemporaryDirectory directory;
  const std::string path = directory.GetPath("all.records");
  std::vector<size_t> record_ends;
  {
    Journal journal = OpenTestJournal(directory);
    for (int i = 0; i < 3; ++i) {
      REQUIRE(journal.AppendMeasurement(MakeJournalRecord(std::to_string(i), i)).ok());
      record_ends.push_back(std::filesystem::file_size(path));
    }
  }
  const std::string bytes = RequireValue(ReadFile(path, 1 << 20));
  for (size_t length = 0; length <= bytes.size(); ++length) {
    CAPTURE(length);
    directory.WriteFile("all.records", bytes.substr(0, length));
    const Journal journal = OpenTestJournal(directory);
    for (int i = 0; i < 3; ++i)
      CHECK(HasJournaledMean(journal, std::to_string(i), i) == (record_ends[i] <= length));
  }
}

TEST_CASE("a record can be appended after an incomplete record") {
  const TemporaryDirectory directory;
  const std::string path = directory.GetPath("all.records");
  REQUIRE(OpenTestJournal(directory).AppendMeasurement(MakeJournalRecord("a", 1)).ok());
  std::filesystem::resize_file(path, std::filesystem::file_size(path) - 1);
  REQUIRE(OpenTestJournal(directory).AppendMeasurement(MakeJournalRecord("b", 2)).ok());
  CHECK(OpenTestJournal(directory).GetKeys() == std::vector<std::string>{"b"});
}

TEST_CASE("a journal with a corrupt record is refused") {
  const TemporaryDirectory directory;
  REQUIRE(OpenTestJournal(directory).AppendMeasurement(MakeJournalRecord("a", 1)).ok());
  std::string bytes = RequireValue(ReadFile(directory.GetPath("all.records"), 1 << 20));
  bytes.back() ^= 1;
  directory.WriteFile("all.records", bytes);
  CheckErrorMessage(Journal::Open(directory.GetPath(""), MakeJournalSpec(), {}),
                    "is damaged at byte");
}

TEST_CASE("a later attempt replaces a failure, in either order of the segments") {
  for (const auto& [first, second] : {std::pair("a", "b"), std::pair("b", "a")}) {
    const TemporaryDirectory directory;
    REQUIRE(OpenTestJournal(directory, {.segment_name = first})
                .AppendMeasurement(MakeJournalRecord("key", 0, proto::Measurement::TIMEOUT))
                .ok());
    {
      Journal journal = OpenTestJournal(directory, {.segment_name = second});
      REQUIRE(journal.MarkFailuresPending("key").ok());
      CHECK(journal.FindMeasurement("key", 0) == nullptr);
      REQUIRE(journal.AppendMeasurement(MakeJournalRecord("key", 7)).ok());
    }
    CHECK(HasJournaledMean(OpenTestJournal(directory), "key", 7));
  }
}

TEST_CASE("a journal refuses another command and a second writer, but accepts another timeout") {
  const TemporaryDirectory directory;
  REQUIRE(OpenTestJournal(directory).AppendMeasurement(MakeJournalRecord("a", 1)).ok());
  CheckErrorMessage(Journal::Open(directory.GetPath(""), MakeJournalSpec("ninja"), {}),
                    "another command");
  proto::MeasurementSpec spec = MakeJournalSpec();
  spec.set_timeout(5);
  const Journal journal = RequireValue(Journal::Open(directory.GetPath(""), spec, {}));
  CHECK(HasJournaledMean(journal, "a", 1));
  CheckErrorMessage(Journal::Open(directory.GetPath(""), spec, {}), "a running campaign holds");
}

}  // namespace
}  // namespace espalier
