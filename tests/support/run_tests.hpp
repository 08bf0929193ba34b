#pragma once

namespace verbatim::tests {

/// Runs the test cases that the command line selects, and returns the program's exit status.
int run_tests(int argc, char** argv);

}  // namespace verbatim::tests
