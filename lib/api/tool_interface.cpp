// The start and end of MPI_T, and its categories. It has no enumerations, events or sources.
#include "lib/api/tool_interface.hpp"

#include <array>
#include <vector>

#include "lib/api/arguments.hpp"
#include "lib/runtime/counters.hpp"

namespace verbatim::api {
namespace tool {

void offer_text(char* out, int* length, std::string_view text) {
  if (!length) return;
  if (out && *length > 0) store_text(out, *length, text, "text");
  *length = static_cast<int>(text.size()) + 1;
}

namespace {

enum class Contents { settings, messages, control_packets };

struct Category {
  std::string_view name;
  std::string_view description;
  Contents contents;
};

constexpr std::array<Category, 3> categories{
    {{"verbatim_settings", "The VERBATIM_ environment variables.", Contents::settings},
     {"verbatim_messages", "Messages and bytes sent, by transport, protocol and scheme.", Contents::messages},
     {"verbatim_control", "Control packets sent, by transport and kind.", Contents::control_packets}}};

std::vector<int> control_variables_in(const Category& category) {
  std::vector<int> indices;
  if (category.contents != Contents::settings) return indices;
  for (int index = 0; index < std::ssize(system::setting_declarations()); ++index) indices.push_back(index);
  return indices;
}

std::vector<int> performance_variables_in(const Category& category) {
  std::vector<int> indices;
  for (int index = 0; const runtime::Counter& counter : runtime::counters()) {
    const bool is_control = counter.unit == runtime::Counter::Unit::control_packets;
    if (category.contents == (is_control ? Contents::control_packets : Contents::messages)) indices.push_back(index);
    ++index;
  }
  return indices;
}

std::vector<int> nothing_in(const Category& /*category*/) { return {}; }

template <auto members_of>
void list_members(int index, int length, int* indices) {
  const std::vector<int> members = members_of(item_at(categories, index));
  require(length >= 0, MPI_T_ERR_INVALID);
  const int count = std::min(length, static_cast<int>(members.size()));
  for (int at = 0; at < count; ++at) (&needed(indices))[at] = members[at];
}

void count_categories(int* number) { needed(number) = categories.size(); }
void count_nothing(int* number) { needed(number) = 0; }

void count_events(int index, int* number) {
  item_at(categories, index);
  count_nothing(number);
}

void find_category(const char* name, int* index) {
  needed(index) = index_where(categories, [&](const Category& category) { return category.name == &needed(name); });
}

void describe_category(int index, char* name, int* name_len, char* desc, int* desc_len, int* num_cvars, int* num_pvars,
                       int* num_categories) {
  const Category& category = item_at(categories, index);
  offer_text(name, name_len, category.name);
  offer_text(desc, desc_len, category.description);
  offer(num_cvars, static_cast<int>(control_variables_in(category).size()));
  offer(num_pvars, static_cast<int>(performance_variables_in(category).size()));
  offer(num_categories, 0);
}

}  // namespace
}  // namespace tool

VERBATIM_DEFINE(int, T_init_thread)(int required, int* provided) {
  const runtime::Lock::Guard guard(process().lock);
  ++process().tool_interface_users;
  tool::offer(provided, required);
  return MPI_SUCCESS;
}

VERBATIM_DEFINE(int, T_finalize)() {
  return tool::enter([] { --process().tool_interface_users; });
}

#define VERBATIM_NONE(name) VERBATIM_EXPORT_TOOL(name, 1, tool::count_nothing)
#define VERBATIM_INVALID(name, arity, what)                                    \
  VERBATIM_DEFINE(int, name)(VERBATIM_UNUSED_PARAMETERS(name, arity)) {        \
    return tool::enter([] { throw tool::Refusal{MPI_T_ERR_INVALID_##what}; }); \
  }

VERBATIM_NONE(T_category_changed)
VERBATIM_EXPORT_TOOL(T_category_get_categories, 3, tool::list_members<tool::nothing_in>)
VERBATIM_EXPORT_TOOL(T_category_get_cvars, 3, tool::list_members<tool::control_variables_in>)
VERBATIM_EXPORT_TOOL(T_category_get_events, 3, tool::list_members<tool::nothing_in>)
VERBATIM_EXPORT_TOOL(T_category_get_index, 2, tool::find_category)
VERBATIM_EXPORT_TOOL(T_category_get_info, 8, tool::describe_category)
VERBATIM_EXPORT_TOOL(T_category_get_num, 1, tool::count_categories)
VERBATIM_EXPORT_TOOL(T_category_get_num_events, 2, tool::count_events)
VERBATIM_EXPORT_TOOL(T_category_get_pvars, 3, tool::list_members<tool::performance_variables_in>)
VERBATIM_INVALID(T_enum_get_info, 4, HANDLE)
VERBATIM_INVALID(T_enum_get_item, 5, HANDLE)
VERBATIM_INVALID(T_event_callback_get_info, 3, HANDLE)
VERBATIM_INVALID(T_event_callback_set_info, 3, HANDLE)
VERBATIM_INVALID(T_event_copy, 2, HANDLE)
VERBATIM_INVALID(T_event_get_index, 2, NAME)
VERBATIM_INVALID(T_event_get_info, 12, INDEX)
VERBATIM_NONE(T_event_get_num)
VERBATIM_INVALID(T_event_get_source, 2, HANDLE)
VERBATIM_INVALID(T_event_get_timestamp, 2, HANDLE)
VERBATIM_INVALID(T_event_handle_alloc, 4, INDEX)
VERBATIM_INVALID(T_event_handle_free, 3, HANDLE)
VERBATIM_INVALID(T_event_handle_get_info, 2, HANDLE)
VERBATIM_INVALID(T_event_handle_set_info, 2, HANDLE)
VERBATIM_INVALID(T_event_read, 3, HANDLE)
VERBATIM_INVALID(T_event_register_callback, 5, HANDLE)
VERBATIM_INVALID(T_event_set_dropped_handler, 2, HANDLE)
VERBATIM_INVALID(T_source_get_info, 9, INDEX)
VERBATIM_NONE(T_source_get_num)
VERBATIM_INVALID(T_source_get_timestamp, 2, INDEX)

}  // namespace verbatim::api
