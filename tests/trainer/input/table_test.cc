// Tests of reading CSV and packed tables.

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_replace.h"
#include "tests/support/property.h"
#include "tests/support/temporary_directory.h"
#include "trainer/input/tables/packed_table.h"
#include "trainer/input/tables/table_file.h"

namespace espalier {
namespace {

using Rows = std::vector<std::vector<std::string>>;

absl::StatusOr<Table> ParseTableText(const std::string& text) {
  const TemporaryDirectory temporary_directory;
  return ReadTable(temporary_directory.WriteFile("t.csv", text));
}

Rows GetCells(const Table& table) {
  Rows rows = {table.GetColumnNames()};
  for (int row = 0; row < table.row_count(); ++row) {
    rows.emplace_back();
    for (const Column& column : table.columns) rows.back().emplace_back(column.cell(row));
  }
  return rows;
}

TEST_CASE("every CSV dialect parses to the same cells") {
  const Rows expected = {{"a", "mode", "size"}, {"1", "fast", "1234.5"}, {"0", "slow", "0.25"}};
  for (const char* text : {
           "a,mode,size\n1,fast,1234.5\n0,slow,0.25",
           "\xEF\xBB\xBF\"a\",\"mode\",\"size\"\r\n1,\"fast\",1234.5\r\n0,slow,0.25\r\n",
           "a,mode,size\r1,fast,1234.5\r0,slow,0.25\r",
           "a\tmode\tsize\n1\tfast\t1234.5\n0\tslow\t0.25\n",
           "sep=;\na;mode;size\n1;fast;1.234,5\n0;slow;0,25\n",
           "a,mode,size\n1,fast,\"1,234.5\"\n0,slow,0.25\n",
           "a,mode,size\n1,fast,\"1234,5\"\n0,slow,\"0,25\"\n",
           "Sizes, March\n\na, mode , size\n\n 1 , fast,1234.5\n,,\n0,slow,0.25\n\n",
           "Sizes,,,,\n,,,,\na,mode,size,,\n1,fast,1234.5,,\n0,slow,0.25,,\n",
           "a,mode,size\n1,fast,1234.5,\n0,slow,0.25,\n",
       }) {
    CHECK_MESSAGE(GetCells(RequireValue(ParseTableText(text))) == expected, std::string(text));
  }
}

TEST_CASE("a comma is a decimal mark only if the delimiter or other cells indicate it") {
  CHECK(GetCells(RequireValue(ParseTableText("a,b\n1,\"1,234\"\n")))[1][1] == "1,234");
  CHECK(GetCells(RequireValue(ParseTableText("a;b\n1;1,234\n")))[1][1] == "1.234");
  CHECK(GetCells(RequireValue(ParseTableText("a;b\n0,5;1.234\n")))[1][1] == "1234");
  CHECK(GetCells(RequireValue(ParseTableText("a,b\n\"1,2\",1.234\n")))[1][1] == "1.234");
}

TEST_CASE("a malformed table is rejected with the line number and the cause") {
  CheckErrorMessage(ParseTableText("a,b,c\n1,2,3\n1,2\n1,2,3\n"), "t.csv:3: the row has 2 fields");
  CheckErrorMessage(ParseTableText("a,b\n1,2,5\n1,2,7\n"), "t.csv:2: the row has 3 fields");
  CheckErrorMessage(ParseTableText("a,b\n\"x\ny\",1\n\"open,2\n"), "t.csv:4: a quote opens here");
  CheckErrorMessage(ParseTableText("a,b,a\n1,2,3\n"), "two columns are named 'a'");
  CheckErrorMessage(ParseTableText("\n\n"), "is empty");
  CheckErrorMessage(ParseTableText(std::string("a\0,\0b\0", 6)), "not UTF-8");
  CheckErrorMessage(ParseTableText("gr\xF6\xDF"
                                   "e,b\n1,2\n"),
                    "not UTF-8");
}

Rows MakeRandomRows(Random& random, int size) {
  const std::vector<std::string> values = {
      "0", "1", "y", "n", "", "x;y", "a,b", "say \"hi\"", "two\nlines", "a rather long value", "é"};
  Rows rows(2 + size * size / 4, std::vector<std::string>(2 + random.DrawIndex(size)));
  for (size_t column = 0; column < rows[0].size(); ++column) {
    rows[0][column] = absl::StrCat("column ", column);
    const size_t distinct_count = 1 + random.DrawIndex(values.size());
    for (size_t row = 1; row < rows.size(); ++row) {
      rows[row][column] =
          column == 0 ? absl::StrCat(random.DrawBits()) : values[random.DrawIndex(distinct_count)];
    }
  }
  return rows;
}

TEST_CASE("random tables round-trip through CSV and the packed format") {
  CheckProperty(40, [](Random& random, int size) {
    const Rows rows = MakeRandomRows(random, size);
    const std::string delimiter(1, ",;\t"[random.DrawIndex(3)]);
    std::string text;
    for (const std::vector<std::string>& row : rows) {
      text += absl::StrJoin(row, delimiter,
                            [](std::string* out, const std::string& cell) {
                              *out +=
                                  cell.find_first_of(",;\"\n") == std::string::npos
                                      ? cell
                                      : "\"" + absl::StrReplaceAll(cell, {{"\"", "\"\""}}) + "\"";
                            }) +
              "\r\n";
    }
    const Table table = RequireValue(ParseTableText(text));
    return GetCells(table) == rows &&
           GetCells(RequireValue(ParseTableText(RequireValue(PackTable(table))))) == rows;
  });
}

TEST_CASE("a table larger than the reader's buffer loses no row") {
  std::string text = "n,note\n";
  for (int i = 0; i < 300'000; ++i) absl::StrAppend(&text, i, ",\"two\nlines\"\n");
  const Table table = RequireValue(ParseTableText(text));
  REQUIRE(table.row_count() == 300'000);
  CHECK(table.columns[0].cell(299'999) == "299999");
  CHECK(table.columns[1].texts.size() == 1);
  CHECK(table.lines.back() == 600'000);
}

TEST_CASE("a corrupted packed table fails to parse or has the original cells") {
  const Table table = RequireValue(ParseTableText("a,b\n1,x\n0,y\n1,z\n"));
  const std::string packed = RequireValue(PackTable(table));
  for (size_t offset = 16; offset < packed.size(); ++offset) {
    CheckErrorMessage(ParseTableText(packed.substr(0, offset)), "damaged");
    std::string corrupted = packed;
    corrupted[offset] ^= 1;
    const absl::StatusOr<Table> parsed = ParseTableText(corrupted);
    CHECK((!parsed.ok() || GetCells(*parsed) == GetCells(table)));
  }
}

}  // namespace
}  // namespace espalier
