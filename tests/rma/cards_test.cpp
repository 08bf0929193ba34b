#include "protocols/rma/cards.hpp"

#include <cstring>
#include <random>

#include "tests/support/catch.hpp"

namespace verbatim::protocols::rma {

TEST_CASE("a table of cards gives each back, and keeps only the bytes in which they differ", "[cards]") {
  std::mt19937_64 generator(1);
  std::vector<Card> cards(1000, Card{.window = Id{1}, .memory = {0, 1 << 20}, .memory_key = {}, .control_key = {}});
  CHECK(CardTable(cards).bytes_for_each() == 0);
  // Addresses as the kernel scatters them, and keys as an adapter numbers them.
  for (Card& card : cards) {
    card.control = 0x7f0000000000 + (generator() >> 36 << 12);
    card.memory.address = card.control + 4096;
    for (RemoteKey* key : {&card.memory_key.direct, &card.control_key.direct, &card.atomics_key}) {
      *key = RemoteKey{generator() >> 40};
    }
  }
  CHECK(CardTable(cards).bytes_for_each() == 19);
  cards[7].atomics_key = RegionKey::relayed;
  const CardTable table(cards);
  for (std::size_t rank = 0; rank < cards.size(); ++rank) {
    const Card found = table[rank];
    REQUIRE(std::memcmp(&found, &cards[rank], sizeof found) == 0);
  }
}

}  // namespace verbatim::protocols::rma
