// The variables by which launchers show that they have started a process.
#pragma once

namespace verbatim::system {

/// For a process that has found no launcher to speak to. Throws if it may be one of several tasks all the same, each
/// of which would quietly compute the whole problem as a job of its own.
void refuse_unknown_launcher();

/// Marks the variables as this rank's, so that a program which inherits them from it may be a job of one rank.
void claim_launcher_signs();

}  // namespace verbatim::system
