// Tests editing a .config file.

#include "trainer/measure/around/kconfig_file.h"

#include "tests/support/property.h"
#include "tests/support/temporary_directory.h"

namespace espalier {
namespace {

KconfigFile ParseTestKconfig(const std::string& text) {
  return RequireValue(KconfigFile::ParseText(text, ".config"));
}

TEST_CASE("a change replaces an option's line and its default marker, and preserves other lines") {
  const KconfigFile file = ParseTestKconfig(
      "# Menu\n# default:\nCONFIG_A=y\n# CONFIG_B is not set\nCONFIG_C=4\nCONFIG_D=\"x\"");
  CHECK(file.ApplyChanges({{"CONFIG_A", "n"}, {"CONFIG_B", "m"}, {"CONFIG_C", ""}}) ==
        "# Menu\nCONFIG_D=\"x\"\n# CONFIG_A is not set\nCONFIG_B=m\n");
}

TEST_CASE("the digest depends on the values, but not on comments or the order of lines") {
  const std::string digest = ParseTestKconfig("CONFIG_A=y\nCONFIG_B=1\n").digest();
  CHECK(ParseTestKconfig("# Monday\nCONFIG_B=1\nCONFIG_A=y\n").digest() == digest);
  CHECK(ParseTestKconfig("CONFIG_A=y\nCONFIG_B=2\n").digest() != digest);
}

TEST_CASE("a header, a JSON file or a file without options is not a .config") {
  CheckErrorMessage(KconfigFile::ParseText("#define CONFIG_A 1\n", "a.h"), "is a header");
  CheckErrorMessage(KconfigFile::ParseText("{\"A\": 1}", "a.json"), "is not a .config");
  CheckErrorMessage(KconfigFile::ParseText("# Empty\n", ".config"), "sets no option");
}

TEST_CASE("after a sequence of changes, each option has the value of its last change") {
  CheckProperty(30, [](Random& random, int size) {
    constexpr std::array kValues = {"y", "m", "n", "12", "0x1F", "\"a \\\"b\\\" # c\"", ""};
    Assignments expected = {{"CONFIG_FIXED", "y"}};
    KconfigFile file = ParseTestKconfig("CONFIG_FIXED=y\n");
    for (int i = 0; i < size; ++i) {
      const std::string name = "CONFIG_X" + std::to_string(random.DrawIndex(12));
      const std::string value = expected[name] = kValues[random.DrawIndex(kValues.size())];
      if (value.empty()) expected.erase(name);
      file = ParseTestKconfig(file.ApplyChanges({{name, value}}));
    }
    return file.values() == expected;
  });
}

}  // namespace
}  // namespace espalier
