// Version 2 of Catch2 is a header, whose implementation is compiled here once for all test programs.
#define CATCH_CONFIG_RUNNER
#include "tests/support/catch.hpp"
#include "tests/support/run_tests.hpp"

int verbatim::tests::run_tests(int argc, char** argv) {
  Catch::Session session;
  // A filter that selects nothing is a mistake, not a pass.
#if VERBATIM_CATCH_VERSION < 3
  session.configData().warnings = Catch::WarnAbout::NoTests;
#endif
  return session.run(argc, argv) == 0 ? 0 : 1;
}
