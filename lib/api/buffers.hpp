#pragma once

#include "lib/objects/communicator.hpp"

namespace verbatim::api {

/// Waits for the messages in the communicator's attached buffer, if it has one, and detaches it.
void release_send_buffer(const objects::Communicator* communicator);

}  // namespace verbatim::api
