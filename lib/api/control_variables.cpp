// The settings as control variables of MPI_T. Each has the name and the text of its environment variable.
#include <climits>
#include <cstring>
#include <stdexcept>

#include "lib/api/arguments.hpp"
#include "lib/api/tool_interface.hpp"
#include "lib/system/errors.hpp"
#include "lib/system/text.hpp"

namespace verbatim::api {
namespace tool {
namespace {

using system::setting_declarations;
using system::SettingDeclaration;

/// The longest value is the name of a file.
constexpr int setting_capacity = PATH_MAX;

struct ControlVariable : objects::Object {
  using Handle = MPI_T_cvar_handle;
  static constexpr objects::Kind kind = objects::Kind::control_variable;
  explicit ControlVariable(const SettingDeclaration& declared) : Object(kind), setting(declared) {}

  const SettingDeclaration& setting;
};

bool are_settings_fixed() { return process().launcher != nullptr; }

void count_settings(int* number) { needed(number) = static_cast<int>(setting_declarations().size()); }

void find_setting(const char* name, int* index) {
  needed(index) =
      index_where(setting_declarations(), [&](const auto& setting) { return setting.name == &needed(name); });
}

void describe_setting(int index, char* name, int* name_len, int* verbosity, MPI_Datatype* datatype,
                      MPI_T_enum* enumtype, char* desc, int* desc_len, int* bind, int* scope) {
  const SettingDeclaration& setting = item_at(setting_declarations(), index);
  offer_text(name, name_len, setting.name);
  offer_text(desc, desc_len, objects::text_of(setting.help, " Values: ", setting.good_values(), "."));
  offer(verbosity, MPI_T_VERBOSITY_USER_BASIC);
  offer(datatype, MPI_CHAR);
  offer(enumtype, MPI_T_ENUM_NULL);
  offer(bind, MPI_T_BIND_NO_OBJECT);
  offer(scope, setting.must_agree ? MPI_T_SCOPE_ALL_EQ : MPI_T_SCOPE_LOCAL);
}

void open_setting(int index, void* /*object*/, MPI_T_cvar_handle* handle, int* count) {
  const SettingDeclaration& setting = item_at(setting_declarations(), index);
  needed(count) = setting_capacity;
  MPI_T_cvar_handle& given = needed(handle);
  given = process().handles.give(*objects::make<ControlVariable>(setting));
}

void close_setting(MPI_T_cvar_handle* handle) {
  objects::Handles::take_back(object_of<ControlVariable>(needed(handle)));
  *handle = MPI_T_CVAR_HANDLE_NULL;
}

/// The code that a tool gets cannot say what was wrong.
[[noreturn]] void refuse_value(const std::string& cause) {
  system::warn(cause);
  throw Refusal{MPI_T_ERR_INVALID};
}

void read_setting(MPI_T_cvar_handle handle, void* buf) {
  const SettingDeclaration& setting = object_of<ControlVariable>(handle).setting;
  try {
    const std::string text = setting.show(are_settings_fixed() ? process().settings : process().coming_settings());
    store_text(&needed(static_cast<char*>(buf)), setting_capacity, text, "buf");
  } catch (const std::runtime_error& error) {
    refuse_value(error.what());
  }
}

void write_setting(MPI_T_cvar_handle handle, const void* buf) {
  const SettingDeclaration& setting = object_of<ControlVariable>(handle).setting;
  const char* start = &needed(static_cast<const char*>(buf));
  require(!are_settings_fixed(), MPI_T_ERR_CVAR_SET_NEVER);
  std::string_view text = system::trim({start, strnlen(start, setting_capacity)});
  if (text.empty()) text = setting.default_value;
  if (system::Settings trial; !setting.assign(trial, text)) {
    refuse_value(
        objects::text_of(setting.name, " cannot be \"", text, "\"; its good values are: ", setting.good_values()));
  }
  process().written_settings[&setting] = text;
}

}  // namespace
}  // namespace tool

VERBATIM_EXPORT_TOOL(T_cvar_get_num, 1, tool::count_settings)
VERBATIM_EXPORT_TOOL(T_cvar_get_index, 2, tool::find_setting)
VERBATIM_EXPORT_TOOL(T_cvar_get_info, 10, tool::describe_setting)
VERBATIM_EXPORT_TOOL(T_cvar_handle_alloc, 4, tool::open_setting)
VERBATIM_EXPORT_TOOL(T_cvar_handle_free, 1, tool::close_setting)
VERBATIM_EXPORT_TOOL(T_cvar_read, 2, tool::read_setting)
VERBATIM_EXPORT_TOOL(T_cvar_write, 2, tool::write_setting)

}  // namespace verbatim::api
