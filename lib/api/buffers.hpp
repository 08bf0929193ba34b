#pragma once

#include "lib/objects/object.hpp"

namespace verbatim::api {

/// Waits for the messages in the owner's attached buffer, if it has one, and detaches it.
void release_send_buffer(const objects::Object* owner);

}  // namespace verbatim::api
