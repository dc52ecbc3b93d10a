// Tests of MakeDataset and ParseObjectives.

#include "trainer/input/dataset.h"

#include "absl/strings/str_cat.h"
#include "base/status.h"
#include "tests/support/temporary_directory.h"
#include "trainer/input/tables/table_file.h"

namespace espalier {
namespace {

class DatasetFixture {
 public:
  absl::StatusOr<Dataset> LoadDataset(const std::string& csv,
                                      const std::string& objective = "t <= 1",
                                      const ColumnRoles& roles = {},
                                      const std::string& config_column = "") {
    ASSIGN_OR_RETURN(Table table,
                     ReadTable(temporary_directory.WriteFile("t.csv", csv), config_column));
    ASSIGN_OR_RETURN(auto objectives, ParseObjectives({objective}, table.GetColumnNames()));
    return MakeDataset(std::move(table), std::move(objectives), roles);
  }

  TemporaryDirectory temporary_directory;
};

TEST_CASE_FIXTURE(DatasetFixture, "an option's kind is inferred from its values") {
  const Dataset dataset = LoadDataset(
                              "-O2,count,ratio,usb,level,big,t\n"
                              "TRUE,20.0,0.5,y,None,9007199254740993,1\n"
                              "off,1.00E+05,2,m,3.0,1,2\n"
                              "1,20,2,n,3,1,3\n",
                              "t <= 1", {.ignored = {}, .options = {"big"}})
                              .value();
  const std::vector<Option> expected = {
      {"-O2"},
      {"count", OptionKind::kInteger, 20, 100'000},
      {"ratio", OptionKind::kReal, Value::Real(0.5).key, Value::Real(2.0).key},
      {"usb", OptionKind::kTristate, 0, 2, {"m", "n", "y"}},
      {"level", OptionKind::kCategory, 0, 1, {"3", "None"}},
      {"big", OptionKind::kInteger, 1, 9007199254740993}};
  CHECK(dataset.options == expected);
  CHECK(dataset.values[4][1] == dataset.values[4][2]);
}

TEST_CASE_FIXTURE(DatasetFixture,
                  "a configuration that failed once is unacceptable, whichever run came first") {
  for (const char* repeats : {"4,failed,\n4,ok,1\n", "4,ok,1\n4,failed,\n"}) {
    const Dataset dataset =
        RequireValue(LoadDataset(absl::StrCat("a,status,t\n", repeats, "8,ok,1\n")));
    CHECK(dataset.outcomes.ComputeAcceptableMask(dataset.objectives[0].clauses) ==
          std::vector<uint8_t>{0, 1});
  }
}

TEST_CASE_FIXTURE(DatasetFixture,
                  "incomplete rows are skipped and counted, and failed runs retained") {
  const Dataset dataset = RequireValue(
      LoadDataset("a,status,t\n4,ok,1\n,ok,1\n8,ok,\n8,timeout,0\n6,FAILED,oops\nNaN,,1\n"));
  CHECK(dataset.options[0].min == 4);
  CHECK(dataset.skipped_row_count == 3);
  CHECK(dataset.outcomes.ComputeAcceptableMask(dataset.objectives[0].clauses) ==
        std::vector<uint8_t>{1, 0, 0});
  CHECK(absl::StrContains(dataset.notes[0], "1 row with no measurement"));
  CHECK(absl::StrContains(dataset.notes[1], "2 rows with blank options (a)"));
  CheckErrorMessage(LoadDataset("a,status,t\n0,ok,1\n1,meh,2\n"),
                    "t.csv:3: column 'status' holds 'meh'");
  CheckErrorMessage(LoadDataset("a,t\n0,1\n1,2 ms\n"),
                    "t.csv:2: column 't' holds '1', but also '2 ms'");
}

TEST_CASE_FIXTURE(DatasetFixture,
                  "row number columns are dropped, and ambiguous columns are an error") {
  std::string csv = ",runID,a,threads,draw,energy,t\n";
  for (int i = 0; i < 200; ++i) {
    absl::StrAppend(&csv, i, ",", 7 * i, ",", i % 2, ",", 1 + i % 40, ",", i * i / 7.0, ",",
                    100 * (i % 3), ",", i % 5, "\n");
  }
  CheckErrorMessage(LoadDataset(csv), "`ignore=draw,energy");
  CheckErrorMessage(LoadDataset(csv), "`option=draw,energy");
  const Dataset dataset = RequireValue(LoadDataset(csv, "t <= 1", {{"dr*"}, {"energy"}}));
  CHECK(dataset.options.size() == 3);
  CHECK(absl::StrContains(dataset.notes.at(2), "200 rows are runs of 120 configurations"));
  CheckErrorMessage(LoadDataset(csv, "t <= 1", {{}, {"enrgy"}}), "did you mean 'energy'");
}

TEST_CASE_FIXTURE(DatasetFixture,
                  "categories that differ only in case or a final dot produce a note") {
  CHECK(absl::StrContains(RequireValue(LoadDataset("cc,t\ngcc,1\nGCC.,2\n")).notes.at(0),
                          "both 'GCC.' and 'gcc'"));
}

TEST_CASE_FIXTURE(DatasetFixture, "an objective that all rows or no rows meet produces a note") {
  CHECK(RequireValue(LoadDataset("a,t\n0,2\n1,3.5\n", "t < 2")).notes.at(0) ==
        "no row meets 't < 2': t was measured from 2 to 3.5");
  CHECK(absl::StrContains(RequireValue(LoadDataset("a,t\n0,2\n1,3.5\n", "t < 1k")).notes.at(0),
                          "t was measured from 2 to 3.5"));
}

TEST_CASE_FIXTURE(DatasetFixture, "options in .config files follow Kconfig's rules") {
  temporary_directory.WriteFile("1.config", "A=y\nB=m\nHEAP=1000\nN=1\nS=\"a\\\"b\"\nA=n\n");
  temporary_directory.WriteFile("2.config",
                                "A=y\n# B is not set\nHEAP=0x10\n# N is not set\nLATE=y\n");
  const Dataset dataset =
      RequireValue(LoadDataset("config,t\n1.config,1\n2.config,2\n", "t <= 1", {}, "config"));
  std::vector<Option> expected = {{"A"},
                                  {"B", OptionKind::kTristate, 0, 1, {"m", "n"}},
                                  {"HEAP", OptionKind::kInteger, 0x10, 0x1000, {}, true},
                                  {"N", OptionKind::kInteger, 1, 1, {}, false, true},
                                  {"S", OptionKind::kCategory, 0, 0, {"a\"b"}, false, true},
                                  {"LATE"}};
  for (int option = 0; option < 4; ++option) expected[option].always_listed = true;
  CHECK(dataset.options == expected);
  CHECK(dataset.values[0][0] == 0);
  CHECK(dataset.values[3][1] == kAbsent);
  CHECK(dataset.values[5][0] == 0);
  CheckErrorMessage(LoadDataset("config,t\n1.config,1\n3.config,2\n", "t <= 1", {}, "config"),
                    "t.csv:3: cannot read");
}

TEST_CASE("objectives have names, units, quantiles and conjunctions") {
  const std::vector<std::string> columns = {"size", "time (s)", "cpu:user"};
  const std::vector<Objective> objectives = RequireValue(ParseObjectives(
      {"small: size<=1.5 MiB AND time (s) < p20", "cpu:user == 2.3k", "size > -1e3", "size >= 2G"},
      columns));
  CHECK(objectives[0].name == "small");
  CHECK(ResolveLimit(objectives[0].clauses[0].limit, {}) == 1572864);
  CHECK(objectives[0].clauses[1].limit.percentile == 20);
  CHECK(objectives[1].clauses[0].metric == "cpu:user");
  CHECK(ResolveLimit(objectives[1].clauses[0].limit, {}) == 2300);
  CHECK(objectives[3].name == "size_2");
  // numpy.quantile([1, 2, 4, 8], 0.9)
  CHECK(ResolveLimit({.percentile = 90}, {8, 1, NAN, 4, 2}) == doctest::Approx(6.8));
  CheckErrorMessage(ParseObjectives({"size <= 1Mbit"}, columns), "MiB");
  CheckErrorMessage(ParseObjectives({"size = 1"}, columns), "where OP is");
  CheckErrorMessage(ParseObjectives({"szie < 1"}, columns), "did you mean 'size'");
  CheckErrorMessage(ParseObjectives({"a: size < 1", "a: size < 2"}, columns), "two profiles");
}

}  // namespace
}  // namespace espalier
