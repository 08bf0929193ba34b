#include "lib/system/settings.hpp"

#include "lib/system/text.hpp"
#include "tests/support/catch.hpp"

namespace verbatim::system {
namespace {

Settings parse(const std::vector<std::string_view>& entries) { return Settings::from_entries(entries); }

TEST_CASE("with nothing set, each setting has its default") {
  const Settings settings =
      parse({"PATH=/bin", "VERBATIM_STATS=", "VERBATIM_CC=clang", "VERBATIM_CXX=clang++", "VERBATIM_FC=flang"});
  CHECK(!settings.transport);
  CHECK(!settings.eager_limit);
  CHECK(!settings.stats);
  CHECK(settings.adverts);
  CHECK(settings.unexpected_budget == 64U << 20U);
  CHECK(settings.advert_budget == 1U << 30U);
  CHECK(settings.verbs.retries == 6);
  CHECK(settings.warnings.empty());
}

TEST_CASE("case and surrounding spaces do not matter") {
  const Settings settings =
      parse({"VERBATIM_TRANSPORT= Verbs ", "VERBATIM_PROTOCOL=HYBRID", "VERBATIM_SCHEME=AUTO", "VERBATIM_STATS=On",
             "VERBATIM_HYBRID_LIMIT=0", "VERBATIM_VERBS_PKEY=0X8001", "VERBATIM_VERBS_DEVICE= rocep1S0\t"});
  CHECK(settings.transport == TransportKind::verbs);
  CHECK(settings.protocol == protocols::Protocol::hybrid);
  CHECK(!settings.scheme);
  CHECK(settings.stats);
  CHECK(settings.hybrid_limit == 0U);
  CHECK(settings.verbs.partition_key == 0x8001);
  CHECK(settings.verbs.device == "rocep1S0");
}

TEST_CASE("sizes take any spelling of a unit, and nothing else") {
  for (const char* text : {"65536", "64K", "64k", "64KiB", "64 kb", "65536B"}) CHECK(parse_size(text) == 65536U);
  CHECK(parse_size("1.5 MB") == 3U << 19U);
  CHECK(parse_size("3T") == std::size_t{3} << 40U);
  for (const char* text : {"", "K", "-1", "1.5", "1.M", "64Ki", "64KK", "1 2", "16777216T", "99999999999999999999"}) {
    CAPTURE(text);
    CHECK(!parse_size(text));
  }
}

TEST_CASE("times are seconds unless they have a unit") {
  for (const char* text : {"90", "90s", "90 Seconds", "1.5min", "1.5M", "90000 ms", "0.025h"}) {
    CAPTURE(text);
    CHECK(parse_time(text) == std::chrono::seconds(90));
  }
  for (const char* text : {"", "s", "-1", "nan", "inf", "1 fortnight", "1e300"}) CHECK(!parse_time(text));
  CHECK(!parse({"VERBATIM_REPORT_HANG=0"}).report_hang);
  CHECK(parse({"VERBATIM_REPORT_HANG=1"}).report_hang == std::chrono::seconds(1));
}

TEST_CASE("the hang report can be turned on without a time") {
  for (const char* entry : {"VERBATIM_REPORT_HANG=on", "VERBATIM_REPORT_HANG=Yes", "VERBATIM_REPORT_HANG=TRUE"}) {
    CHECK(parse({entry}).report_hang == std::chrono::seconds(30));
  }
  CHECK(!parse({"VERBATIM_REPORT_HANG=no"}).report_hang);
  CHECK_THROWS(parse({"VERBATIM_REPORT_HANG=0s"}));
}

TEST_CASE("each setting takes back the value that it shows") {
  const Settings defaults = parse({});
  for (const SettingDeclaration& setting : setting_declarations()) {
    Settings again;
    CAPTURE(setting.name);
    CHECK(setting.assign(again, setting.show(defaults)));
    CHECK(setting.show(again) == setting.show(defaults));
  }
}

TEST_CASE("quoted text is JSON whatever its bytes") {
  CHECK(quoted_text("a\"\\\n\x1b") == R"("a\"\\\u000a\u001b")");
  CHECK(quoted_text("é€😀") == "\"é€😀\"");
  // Cut short, too long a form, and half of a surrogate pair.
  CHECK(quoted_text("\xe2\x82") == R"("\ufffd\ufffd")");
  CHECK(quoted_text("\xc0\xaf") == R"("\ufffd\ufffd")");
  CHECK(quoted_text("\xed\xa0\x80") == R"("\ufffd\ufffd\ufffd")");
}

TEST_CASE("a bad value is named with the good ones") {
  CHECK_THROWS_WITH(parse({"VERBATIM_TRANSPORT=ib"}),
                    "VERBATIM_TRANSPORT is \"ib\", but its good values are: auto, shm, verbs, tcp");
  CHECK_THROWS_WITH(parse({"VERBATIM_VERBS_RETRIES=8"}),
                    "VERBATIM_VERBS_RETRIES is \"8\", but its good values are: 0 to 7");
  CHECK_THROWS(parse({"VERBATIM_STATS=2"}));
  CHECK_THROWS(parse({"VERBATIM_STAGING_BUDGET=auto"}));
}

TEST_CASE("a misspelt name gets one warning with the nearest real name") {
  const Settings settings = parse({"VERBATIM_TRANSPROT=shm", "VERBATIM_eagerlimit=1"});
  REQUIRE(settings.warnings.size() == 2);
  CHECK(settings.warnings[0] ==
        "VERBATIM_TRANSPROT is not a setting, and is ignored; did you mean VERBATIM_TRANSPORT?");
  CHECK(settings.warnings[1].ends_with("VERBATIM_EAGER_LIMIT?"));
  CHECK(!settings.transport);
}

}  // namespace
}  // namespace verbatim::system
