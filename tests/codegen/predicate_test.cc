// Tests the generated headers by compiling them, and the printing of IR expressions.

#include <cfloat>
#include <cstdlib>
#include <optional>
#include <ranges>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_join.h"
#include "codegen/autoconf_lowering.h"
#include "codegen/byte_header.h"
#include "codegen/emitters.h"
#include "codegen/identifiers.h"
#include "codegen/lowering.h"
#include "espalier/enum_names.h"
#include "model/graph.h"
#include "model/strip.h"
#include "tests/support/random_model.h"
#include "tests/support/temporary_directory.h"

namespace espalier {
namespace {

// Lowers `model` with `text` as its objectives and rules. By default, every option is a field.
ir::Program LowerWithText(const Model& model, const std::string& text,
                          const std::optional<FieldSelection>& selection = {}) {
  std::vector<ProfileDescription> descriptions;
  descriptions.reserve(model.profiles.size());
  for (const Profile& profile : model.profiles)
    descriptions.push_back({text, std::vector(CountRules(profile.graph)[0], text)});
  return LowerModel(model, descriptions,
                    selection.value_or(FieldSelection{MakeIndexRange(model.options.size())}));
}

constexpr const char* kStrictFlags = " -Wall -Wextra -Wpedantic -Wconversion -Wshadow -Werror ";

void CheckCommandSucceeds(const std::string& command) {
  // NOLINTNEXTLINE(concurrency-mt-unsafe, cert-env33-c)
  // NOLINTNEXTLINE(bugprone-command-processor): the command is the test's own.
  CHECK_MESSAGE(std::system(command.c_str()) == 0, command);
}

void CheckCompiles(const std::string& source, const std::string& language = "-x c++ -std=c++14") {
  const TemporaryDirectory directory;
  const std::string path = directory.WriteFile("source", source);
  for (const char* compiler : {"g++", "clang++-22"})
    CheckCommandSucceeds(
        absl::StrCat(compiler, kStrictFlags, "-fsyntax-only ", language, " ", path));
}

// Checks that the C function body `statements`, which follows `header`, returns 0.
void CheckCProgramSucceeds(const std::string& header, const std::string& statements) {
  const TemporaryDirectory directory;
  const std::string path = directory.WriteFile(
      "main.c", absl::StrFormat("#include \"%s\"\nint main(void) {\n%s}\n",
                                directory.WriteFile("header.h", header), statements));
  for (const char* compiler : {"gcc", "clang-22"})
    CheckCommandSucceeds(absl::StrFormat("%1$s -std=c99 %2$s %3$s -o %3$s.out && %3$s.out",
                                         compiler, kStrictFlags, path));
}

// Formats `values` as the initializer of a configuration. `prefix` qualifies the header's names.
std::string FormatInitializer(const ir::Program& program, const std::vector<Value>& values,
                              const std::string& prefix) {
  std::vector<std::string> elements;
  for (const auto& [index, field] : program.fields) {
    const Option& option = field.option;
    const int64_t key = values[index].key;
    if (option.kind == OptionKind::kBoolean) {
      elements.emplace_back(key != 0 ? "true" : "false");
    } else if (HasCategories(option.kind)) {
      elements.push_back(absl::StrFormat("%s(%d)",
                                         prefix.ends_with("::") ? prefix + field.enumeration : "",
                                         key == kAbsent ? option.max + 1 : key));
    } else {
      elements.push_back(option.kind == OptionKind::kReal && key == kAbsent ? prefix + "absent_real"
                         : option.kind == OptionKind::kReal
                             ? absl::StrFormat("%.17e", RealFromKey(key))
                             : absl::StrCat(key));
    }
  }
  return absl::StrCat("{", absl::StrJoin(elements, ", "), "}");
}

// Returns the C++ header of `full_model`, and `count` assertions that it gives the reference
// verdict.
std::string EmitHeaderWithAssertions(Random& random, const Model& full_model,
                                     const std::string& name, int count) {
  const Model model = StripModel(full_model);
  const ir::Program program = LowerWithText(model, "rule");
  std::string source = EmitCppHeader(program, name);
  for (int i = 0; i < count && !model.options.empty(); ++i) {
    const std::vector<Value> values = MakeRandomValues(random, model, true);
    const Profile& profile = model.profiles[i % model.profiles.size()];
    absl::StrAppendFormat(&source, "static_assert(%s::%s::Check(%s) == %s::Verdict(%d), \"\");\n",
                          name, profile.name, FormatInitializer(program, values, name + "::"), name,
                          static_cast<int>(ComputeReferenceVerdict(model, profile, values)));
  }
  return source;
}

// Returns the autoconf.h that defines `values`.
std::string FormatMacros(const Model& model, const std::vector<Value>& values) {
  std::string text;
  for (const auto& [option, value] : std::views::zip(model.options, values)) {
    absl::StrAppend(&text, "#undef CONFIG_", option.name, "\n");
    if (value.key == kAbsent) continue;
    absl::StrAppend(
        &text, "#define CONFIG_", option.name, " ",
        option.kind == OptionKind::kTristate
            ? absl::StrCat(std::string("nym").find(option.categories[value.key]))
        : option.kind == OptionKind::kCategory ? "\"" + option.categories[value.key] + "\""
        : option.kind == OptionKind::kReal     ? absl::StrFormat("%.17e", RealFromKey(value.key))
                                               : absl::StrCat(value.key),
        "\n");
  }
  return text;
}

int ComputeBraceDepth(const std::string& source) {
  int depth = 0;
  int max_depth = 0;
  for (const char c : source)
    max_depth = std::max(max_depth, depth += c == '{' ? 1 : c == '}' ? -1 : 0);
  return max_depth;
}

// Returns a program with a field of each type but enumerations, and `body` as a function.
ir::Program MakeProgram(const ir::Expression& body) {
  ir::Program program = LowerWithText({{{"a"},
                                        {"b"},
                                        {"n", OptionKind::kInteger, 0, 9},
                                        {"r", OptionKind::kReal, 0, Value::Real(1.0).key}},
                                       {},
                                       {{"p", Graph(1)}}},
                                      "");
  program.AddFunction("Evaluate", body);
  return program;
}

ir::Expression GetTestField(int index) { return MakeField(MakeProgram({}).fields.at(index)); }

// Checks that the function with `body` is printed as `expected_cpp` and as `expected_c`.
void CheckPrinted(const ir::Expression& body, const std::string& expected_cpp,
                  const std::string& expected_c) {
  const auto get_body = [](const std::string& header) {
    const size_t start = header.find('\n', header.find("Evaluate(")) + 1;
    return header.substr(start, header.find("\n}\n", start) - start);
  };
  CHECK(get_body(EmitCppHeader(MakeProgram(body), "m")) == expected_cpp);
  CHECK(get_body(EmitCHeader(MakeProgram(body), "m")) == expected_c);
}

TEST_CASE("an operand has parentheses only if precedence or -Wparentheses requires them") {
  const ir::Expression a = GetTestField(0);
  const ir::Expression b = GetTestField(1);
  const ir::Expression n = GetTestField(2);
  const ir::Expression is_large = MakeComparison(ir::Op::kGreater, n, 3);
  CheckPrinted(ir::MakeAnd({ir::MakeOr({a, b}), ir::MakeAnd({is_large, MakeNot(a)})}),
               "  return (c.a.value || c.b.value) && c.n.value > 3 && !c.a.value;",
               "  return (c->a || c->b) && c->n > 3 && !c->a;");
  CheckPrinted(MakeNot(ir::MakeAnd({ir::MakeOr({a, b}), is_large})),
               "  return (!c.a.value && !c.b.value) || c.n.value <= 3;",
               "  return (!c->a && !c->b) || c->n <= 3;");
  CheckPrinted(MakeProduct(-2, MakeSum(n.type, {n, MakeCast(n.type, is_large)})),
               "  return -2 * (c.n.value + static_cast<std::int64_t>(c.n.value > 3));",
               "  return -2 * (c->n + (int64_t)(c->n > 3));");
  CheckPrinted(MakeComparison(ir::Op::kEqual, MakeConditional({{a, n}}, MakeProduct(2, n)), 4),
               "  return (c.a.value ? c.n.value : 2 * c.n.value) == 4;",
               "  return (c->a ? c->n : 2 * c->n) == 4;");
}

TEST_CASE("a conditional and a long sum in tail position are printed as statements") {
  const ir::Expression n = GetTestField(2);
  CheckPrinted(
      MakeConditional({{ir::MakeBool(false), n}, {GetTestField(0), MakeSum(n.type, {n, n, n})}}, n),
      "  if (c.a.value) {\n    std::int64_t sum = 0;\n    sum += c.n.value;\n    sum += "
      "c.n.value;\n    sum += c.n.value;\n    return sum;\n  }\n  return c.n.value;",
      "  if (c->a) {\n    int64_t sum = 0;\n    sum += c->n;\n    sum += c->n;\n    sum += c->n;\n "
      "   return sum;\n  }\n  return c->n;");
}

TEST_CASE("literals at the extremes keep their values in both languages") {
  const auto make_real = [](double number) {
    return MakeLiteral(ir::Type::kReal, Value::Real(number).key);
  };
  const std::vector<std::pair<ir::Expression, std::string>> literals = {
      {MakeLiteral(ir::Type::kInt64, INT64_MIN), "INT64_MIN"},
      {MakeLiteral(ir::Type::kInt64, INT64_MIN + 2), "INT64_MIN + 2"},
      {MakeLiteral(ir::Type::kInt64, INT64_MAX), "INT64_MAX"},
      {MakeLiteral(ir::Type::kInt32, INT32_MIN), "INT32_MIN"},
      {make_real(DBL_MAX), "DBL_MAX"},
      {make_real(-DBL_MIN), "-DBL_MIN"},
      {make_real(1 + DBL_EPSILON), "1 + DBL_EPSILON"},
      {make_real(0x1p64), "18446744073709551616.0"},
      {make_real(3), "3.0"}};
  ir::Program program = MakeProgram({});
  std::string assertions;
  std::string statements;
  for (const auto& [literal, expected] : literals) {
    const std::string name = absl::StrCat("Literal", program.functions.size());
    program.AddFunction(name, literal);
    absl::StrAppendFormat(&assertions,
                          "static_assert(m::detail::%s({true, true, 0, 0.0}) == %s, \"\");\n", name,
                          expected);
    absl::StrAppendFormat(&statements, "if (m_%s(0) != %s) return 1;\n", name, expected);
  }
  CheckCompiles("#include <cfloat>\n" + EmitCppHeader(program, "m") + assertions);
  CheckCProgramSucceeds("#include <float.h>\n" + EmitCHeader(program, "m"), statements);
}

TEST_CASE("the assertion macro is named after the namespace, even if the name is a keyword") {
  CHECK(absl::StrContains(EmitCppHeader(MakeProgram({}), "contract"), "#define CONTRACT_ASSERT("));
}

// Returns a random model in which each number has up to three adjacent gaps.
Model MakeModelWithGaps(Random& random, int option_count, int branch_count) {
  Model model = MakeRandomModel(random, option_count, branch_count);
  model.gaps.clear();
  for (const auto& [index, option] : std::views::enumerate(model.options)) {
    const int64_t width = (option.max - option.min) / 3;
    for (int i = 0; i < 3 && option.kind >= OptionKind::kInteger && width > 1; ++i)
      model.gaps.push_back(
          {static_cast<int>(index), option.min + i * width, option.min + (i + 1) * width});
  }
  return model;
}

TEST_CASE("C headers of random models give the reference verdicts") {
  Random random(12);
  std::string headers;
  std::string statements;
  for (int i = 0; i < 12; ++i) {
    const Model model = MakeModelWithGaps(random, 4 + i, 2 + i * i);
    const ir::Program program = LowerWithText(model, "rule");
    const std::string name = absl::StrCat("m", i);
    headers += EmitCHeader(program, name);
    for (int j = 0; j < 60; ++j) {
      const std::vector<Value> values = MakeRandomValues(random, model, true);
      absl::StrAppendFormat(&statements,
                            "if (%1$s_check(&(%1$s_config)%2$s) != %1$s_%3$s) return 1;\n", name,
                            FormatInitializer(program, values, name + "_"),
                            GetEnumName(ComputeReferenceVerdict(model, model.profiles[0], values)));
    }
  }
  CheckCProgramSucceeds(headers, statements);
}

TEST_CASE("the autoconf sections of random models compute the reference verdicts") {
  Random random(13);
  // A random term may be a contradiction, which Clang reports.
  std::string cpp_source =
      "#ifdef __clang__\n#pragma clang diagnostic ignored "
      "\"-Wtautological-overlap-compare\"\n#endif\n";
  std::string c_source = cpp_source;
  for (int i = 0; i < 80; ++i) {
    const Model model = MakeModelWithGaps(random, 5, 6);
    const std::vector<Value> values = MakeRandomValues(random, model, false);
    ir::Program program =
        LowerWithText(model, "rule", RequireValue(SelectMacroFields(model, false)));
    program.autoconf = LowerAutoconf(model, program);
    // The section asserts on `rule`. Make it fail exactly if the verdict differs from the
    // reference.
    ir::Profile& profile = program.profiles[0];
    const ir::Expression is_correct =
        MakeComparison(ir::Op::kEqual, profile.verdict,
                       static_cast<int>(ComputeReferenceVerdict(model, model.profiles[0], values)));
    profile.rule = program.AddFunction("IsCorrect", MakeCast(ir::Type::kInt, is_correct));
    profile.diagnostics = {{0, "the verdict differs from the reference"}};
    cpp_source += FormatMacros(model, values) + EmitCppHeader(program, absl::StrCat("m", i));
    c_source += FormatMacros(model, values) + EmitCHeader(program, absl::StrCat("m", i));
  }
  CheckCompiles(cpp_source, "-x c++ -std=c++14 -Wno-unused-const-variable");
  CheckCProgramSucceeds(c_source, "");
}

TEST_CASE("headers of random models agree at each threshold and one step to either side") {
  Random random(11);
  std::string source;
  for (int i = 0; i < 25; ++i) {
    source += EmitHeaderWithAssertions(random, MakeRandomModel(random, 1 + i, i * i / 2, 1 + i % 2),
                                       absl::StrCat("acme::m", i), 150);
  }
  CheckCompiles(source);
}

TEST_CASE("the deepest model has shallow nesting, and works in a constant expression") {
  Model model = {{{"x", OptionKind::kInteger, 0, 1000}}, {}, {{"p0", {}}}};
  Graph& graph = model.profiles[0].graph;
  for (int i = 0; i < kMaxDepth; ++i) {
    graph.push_back({{TestKind::kAbove, 0, int64_t{5} * i}, 2 * i + 1, 2 * i + 2});
    graph.push_back({.verdict = static_cast<Verdict>(i % 2)});
  }
  graph.push_back({.verdict = Verdict::kAccept});
  Random random(1);
  const std::string source = EmitHeaderWithAssertions(random, model, "deep", 20) +
                             "static_assert(deep::Rule({1000}) == 201, \"\");\n";
  CHECK(ComputeBraceDepth(source) < 10);
  CheckCompiles(source);
  CHECK(ComputeBraceDepth(
            EmitCppHeader(LowerWithText(MakeRandomModel(random, 50, 5000), ""), "large")) < 12);
}

TEST_CASE("hostile names give safe, distinct identifiers, and stay text") {
  const std::vector<std::string> names = {
      "CONFIG_X", "X",        "x",     "linux",    "unix",   "errno", "class",
      "a-b",      "a_b",      "a_b_2", "-O2",      "8x8",    "",      "größe",
      "*/",       "\"\\",     "?\?/",  "\n#error", "Config", "c",     "value",
      "std",      "__LINE__", "count", "stdin",    "EOF",    "NULL",  "detail"};
  Model model = {{}, {{}}, {{"default", {}}}};
  for (const std::string& name : names) {
    const int index = static_cast<int>(model.options.size());
    model.options.push_back({name, OptionKind::kCategory, 0, std::ssize(names) - 1, names});
    model.tallies[0].terms.push_back({{TestKind::kInSet, index, 0, {index}}, 1});
  }
  model.profiles[0].graph = {{{TestKind::kTallyAbove, 0, 3}, 1, 2},
                             {.verdict = Verdict::kAccept},
                             {.verdict = Verdict::kReject}};
  const std::string prelude =
      "#include <errno.h>\n#include <stdio.h>\n#define CONFIG_X 1\n#define X 1\n";
  const std::string header =
      EmitCppHeader(LowerWithText(model, absl::StrJoin(names, "")), "budget");
  CheckCompiles(prelude + header, "-x c++ -std=gnu++20");
  CheckCompiles(prelude + header);
  CheckCProgramSucceeds(
      prelude + EmitCHeader(LowerWithText(model, absl::StrJoin(names, "")), "budget"), "");
  CheckCompiles(prelude + RequireValue(EmitByteHeader(model, "budget")) +
                    "const unsigned char* Bytes(void) { return budget_model; }\n",
                "-x c -std=c99");
  CHECK_FALSE(ValidateNamespace("linux").ok());
  CHECK_FALSE(ValidateNamespace("a; int b").ok());
}

}  // namespace
}  // namespace espalier
