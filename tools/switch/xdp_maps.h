// What the XDP program and its loader must agree on.
#pragma once

#include <stdint.h>

/// Both are in network order, and an address of 0 is any.
struct Listener {
  uint32_t address;
  uint16_t port;
  uint16_t unused;
};
