#include "tests/support/run_tests.hpp"

int main(int argc, char** argv) { return verbatim::tests::run_tests(argc, argv); }
