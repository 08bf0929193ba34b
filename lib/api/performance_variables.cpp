// The counters as performance variables of MPI_T. The rank always counts, and a handle works like a stopwatch over
// that.
#include <set>

#include "lib/api/tool_interface.hpp"
#include "lib/runtime/counters.hpp"

namespace verbatim::api {
namespace tool {
namespace {

using runtime::Counter;
using runtime::counters;
using Reading = unsigned long long;

class PerformanceVariable : public objects::Object {
 public:
  using Handle = MPI_T_pvar_handle;
  static constexpr objects::Kind kind = objects::Kind::performance_variable;
  explicit PerformanceVariable(std::size_t index) : Object(kind), index_(index) {}

  Reading read() const { return offset_ + running_total(); }
  void write(Reading value) { offset_ = value - running_total(); }
  void reset() { write(0); }
  void start() { set_started(true); }
  void stop() { set_started(false); }

 private:
  Reading running_total() const {
    if (!is_started_) return 0;
    const Reading past = process().past_counts.empty() ? 0 : process().past_counts[index_];
    return past + (process().job ? counters()[index_].read(*process().job) : 0);
  }
  void set_started(bool is_started) {
    const Reading value = read();
    is_started_ = is_started;
    write(value);
  }

  std::size_t index_;
  bool is_started_ = false;
  Reading offset_ = 0;
};

struct PerformanceSession : objects::Object {
  using Handle = MPI_T_pvar_session;
  static constexpr objects::Kind kind = objects::Kind::performance_session;
  PerformanceSession() : Object(kind) {}

  std::set<PerformanceVariable*> variables;
};

PerformanceSession& session_of(MPI_T_pvar_session session) {
  return object_of<PerformanceSession>(session, MPI_T_ERR_INVALID_SESSION);
}

PerformanceVariable& variable_of(MPI_T_pvar_session session, MPI_T_pvar_handle handle) {
  const PerformanceSession& owner = session_of(session);
  auto& variable = object_of<PerformanceVariable>(handle);
  require(owner.variables.contains(&variable), MPI_T_ERR_INVALID_HANDLE);
  return variable;
}

int class_of(const Counter& counter) {
  return counter.unit == Counter::Unit::bytes ? MPI_T_PVAR_CLASS_AGGREGATE : MPI_T_PVAR_CLASS_COUNTER;
}

void count_counters(int* number) { needed(number) = static_cast<int>(counters().size()); }

void find_counter(const char* name, int var_class, int* index) {
  needed(index) = index_where(counters(), [&](const Counter& counter) {
    return counter.name() == &needed(name) && class_of(counter) == var_class;
  });
}

void describe_counter(int index, char* name, int* name_len, int* verbosity, int* var_class, MPI_Datatype* datatype,
                      MPI_T_enum* enumtype, char* desc, int* desc_len, int* bind, int* readonly, int* continuous,
                      int* atomic) {
  const Counter& counter = item_at(counters(), index);
  offer_text(name, name_len, counter.name());
  offer_text(desc, desc_len, counter.description());
  const bool is_control = counter.unit == Counter::Unit::control_packets;
  offer(verbosity, is_control ? MPI_T_VERBOSITY_MPIDEV_BASIC : MPI_T_VERBOSITY_TUNER_BASIC);
  offer(var_class, class_of(counter));
  offer(datatype, MPI_UNSIGNED_LONG_LONG);
  offer(enumtype, MPI_T_ENUM_NULL);
  offer(bind, MPI_T_BIND_NO_OBJECT);
  offer(readonly, 0);
  offer(continuous, 0);
  offer(atomic, 1);
}

void create_session(MPI_T_pvar_session* session) {
  MPI_T_pvar_session& given = needed(session);
  given = process().handles.give(*objects::make<PerformanceSession>());
}

void free_session(MPI_T_pvar_session* session) {
  PerformanceSession& freed = session_of(session ? *session : MPI_T_PVAR_SESSION_NULL);
  for (PerformanceVariable* variable : freed.variables) objects::Handles::take_back(*variable);
  objects::Handles::take_back(freed);
  *session = MPI_T_PVAR_SESSION_NULL;
}

void open_counter(MPI_T_pvar_session session, int index, void* /*object*/, MPI_T_pvar_handle* handle, int* count) {
  PerformanceSession& owner = session_of(session);
  item_at(counters(), index);
  needed(count) = 1;
  MPI_T_pvar_handle& given = needed(handle);
  const auto variable = objects::make<PerformanceVariable>(index);
  given = process().handles.give(*variable);
  owner.variables.insert(variable.get());
}

void close_counter(MPI_T_pvar_session session, MPI_T_pvar_handle* handle) {
  PerformanceVariable& variable = variable_of(session, needed(handle));
  session_of(session).variables.erase(&variable);
  objects::Handles::take_back(variable);
  *handle = MPI_T_PVAR_HANDLE_NULL;
}

template <auto action>
void for_one_or_all(MPI_T_pvar_session session, MPI_T_pvar_handle handle) {
  if (handle != MPI_T_PVAR_ALL_HANDLES) return (variable_of(session, handle).*action)();
  for (PerformanceVariable* variable : session_of(session).variables) (variable->*action)();
}

void read_counter(MPI_T_pvar_session session, MPI_T_pvar_handle handle, void* buf) {
  needed(static_cast<Reading*>(buf)) = variable_of(session, handle).read();
}

void write_counter(MPI_T_pvar_session session, MPI_T_pvar_handle handle, const void* buf) {
  variable_of(session, handle).write(needed(static_cast<const Reading*>(buf)));
}

void read_and_reset(MPI_T_pvar_session session, MPI_T_pvar_handle handle, void* buf) {
  read_counter(session, handle, buf);
  variable_of(session, handle).reset();
}

}  // namespace
}  // namespace tool

VERBATIM_EXPORT_TOOL(T_pvar_get_num, 1, tool::count_counters)
VERBATIM_EXPORT_TOOL(T_pvar_get_index, 3, tool::find_counter)
VERBATIM_EXPORT_TOOL(T_pvar_get_info, 13, tool::describe_counter)
VERBATIM_EXPORT_TOOL(T_pvar_session_create, 1, tool::create_session)
VERBATIM_EXPORT_TOOL(T_pvar_session_free, 1, tool::free_session)
VERBATIM_EXPORT_TOOL(T_pvar_handle_alloc, 5, tool::open_counter)
VERBATIM_EXPORT_TOOL(T_pvar_handle_free, 2, tool::close_counter)
VERBATIM_EXPORT_TOOL(T_pvar_start, 2, tool::for_one_or_all<&tool::PerformanceVariable::start>)
VERBATIM_EXPORT_TOOL(T_pvar_stop, 2, tool::for_one_or_all<&tool::PerformanceVariable::stop>)
VERBATIM_EXPORT_TOOL(T_pvar_reset, 2, tool::for_one_or_all<&tool::PerformanceVariable::reset>)
VERBATIM_EXPORT_TOOL(T_pvar_read, 3, tool::read_counter)
VERBATIM_EXPORT_TOOL(T_pvar_write, 3, tool::write_counter)
VERBATIM_EXPORT_TOOL(T_pvar_readreset, 3, tool::read_and_reset)

}  // namespace verbatim::api
