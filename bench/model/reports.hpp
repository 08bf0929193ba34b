#pragma once

namespace verbatim::model {

// Each prints tables in Markdown.
void report_protocols();
void report_schemes();
/// Returns the most that the selection table's choice takes over the best.
double report_collectives();
/// Times this machine, for prices.hpp.
void report_measurements();

}  // namespace verbatim::model
