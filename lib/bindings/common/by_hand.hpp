// The functions that need more than each argument translated by itself, for any language and ABI. They take the name of
// the MPI function, and then its arguments. Callbacks, attributes and extra state come as the program passed them.
#pragma once

#include <limits>
#include <mutex>
#include <optional>
#include <set>

#include "lib/bindings/common/arguments.hpp"

namespace verbatim::bindings {

template <class Language>
class ByHand {
 public:
  // Callbacks

  template <class Count>
  static int create_op(const char* name, Callback function, int commute, MPI_Op* op) {
    objects::UserFunction closure{.combine = {}, .largest_count = std::numeric_limits<Count>::max()};
    if (function) {
      closure.combine = [function](void* in, void* inout, MPI_Count count, MPI_Datatype datatype) {
        auto length = static_cast<Count>(count);
        auto type = outer(datatype);
        reinterpret_cast<void (*)(void*, void*, Count*, decltype(type)*)>(function)(in, inout, &length, &type);
      };
    }
    return api::verbatim_create_op(name, closure, commute, op);
  }

  template <class Owner>
  static int create_errhandler(const char* name, Callback function, MPI_Errhandler* errhandler) {
    const auto closure = [function](int owner, int& code) {
      auto handle = outer(handle_of<Owner>(owner));
      int seen = Code::out(code);
      // Open MPI's handlers may read a list of messages.
      reinterpret_cast<void (*)(decltype(handle)*, int*, ...)>(function)(&handle, &seen, "", nullptr);
      if (seen != Code::out(code)) code = Code::in(seen);
    };
    return api::verbatim_create_errhandler(name, kind_of<Owner>(), function ? closure : objects::ErrorFunction(),
                                           errhandler);
  }

  static int start_request(const char* /*name*/, Callback query, Callback free, Callback cancel, void* state,
                           MPI_Request* request) {
    auto* callbacks = new RequestCallbacks{query, free, cancel, state};
    const int code = verbatim_Grequest_start(on_query, on_free, on_cancel, callbacks, request);
    if (code != MPI_SUCCESS) delete callbacks;
    return code;
  }

  template <class Count>
  static int register_datarep(const char* /*name*/, const char* datarep, Callback read, Callback write, Callback extent,
                              void* state) {
    // A representation is never freed.
    auto* callbacks = new DatarepCallbacks{read, write, extent, State::passed_as(state)};
    auto* on_read = Language::is_no_conversion(read) ? nullptr : on_conversion<Count, &DatarepCallbacks::read>;
    auto* on_write = Language::is_no_conversion(write) ? nullptr : on_conversion<Count, &DatarepCallbacks::write>;
    const int code = form_for<Count>(verbatim_Register_datarep, verbatim_Register_datarep_c)(
        datarep, on_read, on_write, extent ? on_extent : nullptr, callbacks);
    if (code != MPI_SUCCESS) delete callbacks;
    return code;
  }

  template <class Codec = Code>
  static int error_string(const char* /*name*/, int code, char* text, int* length) {
    if constexpr (requires { Codec::with_message(code); }) code = Codec::with_message(code);
    return verbatim_Error_string(code, text, length);
  }

  // Attributes. `Integer` is what Fortran keeps one in.

  template <class Owner, class Integer>
  static int create_keyval(const char* name, Callback copy, Callback destroy, int* keyval, void* extra_state) {
    using Word = typename Language::template Word<Integer>;
    const auto state = Word::passed_as(extra_state);
    const auto copy_value = [=](int owner, int key, const AttributeValue& value, std::optional<AttributeValue>& kept) {
      typename Word::Type copied{};
      int keeps = 0;
      const int code =
          Language::call_back(copy, outer(handle_of<Owner>(owner)), key, state, Word::of(value), &copied, &keeps);
      // The same value may be another language's, and stays so.
      if (keeps) kept = copied == Word::of(value) ? value : Word::value_of(copied);
      return Code::in(code);
    };
    const auto delete_value = [=](int owner, int key, const AttributeValue& value) {
      return Code::in(Language::call_back(destroy, outer(handle_of<Owner>(owner)), key, Word::of(value), state));
    };
    return api::verbatim_create_keyval(name, kind_of<Owner>(), copy ? copy_value : objects::CopyFunction(),
                                       destroy ? delete_value : objects::DeleteFunction(), keyval);
  }

  template <class Integer, class Owner>
  static int set_attribute(const char* name, Owner owner, int keyval, void* value) {
    using Word = typename Language::template Word<Integer>;
    return api::verbatim_set_attribute(name, kind_of<Owner>(), number_of(owner), keyval,
                                       Word::value_of(Word::passed_as(value)));
  }

  template <class Integer, class Owner>
  static int get_attribute(const char* name, Owner owner, int keyval, void* place, int* flag) {
    using Word = typename Language::template Word<Integer>;
    AttributeValue value;
    const int code =
        api::verbatim_get_attribute(name, kind_of<Owner>(), number_of(owner), keyval, place ? &value : nullptr, flag);
    if (code == MPI_SUCCESS && *flag) *static_cast<typename Word::Type*>(place) = Word::of(translated(keyval, value));
    return code;
  }

  // Datatypes

  static int get_contents(const char* /*name*/, MPI_Datatype type, int most_integers, int most_addresses,
                          int most_types, int* integers, MPI_Aint* addresses, MPI_Datatype* types) {
    const int code =
        verbatim_Type_get_contents(type, most_integers, most_addresses, most_types, integers, addresses, types);
    if (code == MPI_SUCCESS) translate_contents(type, integers);
    return code;
  }
  static int get_contents(const char* /*name*/, MPI_Datatype type, MPI_Count most_integers, MPI_Count most_addresses,
                          MPI_Count most_counts, MPI_Count most_types, int* integers, MPI_Aint* addresses,
                          MPI_Count* counts, MPI_Datatype* types) {
    const int code = verbatim_Type_get_contents_c(type, most_integers, most_addresses, most_counts, most_types,
                                                  integers, addresses, counts, types);
    if (code == MPI_SUCCESS) translate_contents(type, integers);
    return code;
  }

  /// `MPI_LB` and `MPI_UB` become a resizing.
  template <class Count>
  static int create_struct(const char* /*name*/, Count count, const Count* lengths, const MPI_Aint* places,
                           MPI_Datatype* types, MPI_Datatype* newtype) {
    const auto create = form_for<Count>(verbatim_Type_create_struct, verbatim_Type_create_struct_c);
    if (const int code = create(count, lengths, places, types, newtype); code != MPI_SUCCESS) return code;
    std::optional<MPI_Aint> lower, upper;
    for (Count index = 0; index < count; ++index) {
      const int number = lengths[index] > 0 ? number_of(types[index]) : 0;
      if (number == objects::lower_bound_marker) lower = std::min(lower.value_or(places[index]), places[index]);
      if (number == objects::upper_bound_marker) upper = std::max(upper.value_or(places[index]), places[index]);
    }
    if (!lower && !upper) return MPI_SUCCESS;
    MPI_Datatype data = *newtype;
    MPI_Aint start = 0, extent = 0;
    verbatim_Type_get_extent(data, &start, &extent);
    const int code = verbatim_Type_create_resized(data, lower.value_or(start),
                                                  upper.value_or(start + extent) - lower.value_or(start), newtype);
    verbatim_Type_free(&data);
    return code;
  }

  static int get_extent(const char* /*name*/, MPI_Datatype type, MPI_Aint* extent) {
    MPI_Aint lower = 0;
    return verbatim_Type_get_extent(type, &lower, extent);
  }
  static int get_lower_bound(const char* /*name*/, MPI_Datatype type, MPI_Aint* lower) {
    MPI_Aint extent = 0;
    return verbatim_Type_get_extent(type, lower, &extent);
  }
  static int get_upper_bound(const char* /*name*/, MPI_Datatype type, MPI_Aint* upper) {
    MPI_Aint lower = 0;
    const int code = verbatim_Type_get_extent(type, &lower, upper);
    if (code == MPI_SUCCESS) *upper += lower;
    return code;
  }

  /// Programs ask this to learn which ABI they have loaded.
  static int get_abi_version(const char* /*name*/, int* major, int* minor) {
    const int code = verbatim_Abi_get_version(major, minor);
    if (code == MPI_SUCCESS && !is_standard_abi) *major = *minor = -1;
    return code;
  }

 private:
  template <class Handle>
  static auto outer(Handle handle) {
    return Language::template Handle<Handle>::out(handle);
  }

  template <class Owner>
  static constexpr objects::Kind kind_of() {
    using enum objects::Kind;
    return std::is_same_v<Owner, MPI_Comm>       ? communicator
           : std::is_same_v<Owner, MPI_Datatype> ? datatype
           : std::is_same_v<Owner, MPI_Win>      ? window
           : std::is_same_v<Owner, MPI_File>     ? file
                                                 : session;
  }

  template <class Count>
  static auto form_for(auto* plain, auto* large) {
    return std::get < sizeof(Count) == sizeof(int) ? 0 : 1 > (std::pair(plain, large));
  }

  struct RequestCallbacks {
    Callback query, free, cancel;
    void* state;
  };
  static int on_query(void* state, MPI_Status* status) {
    const auto& callbacks = *static_cast<RequestCallbacks*>(state);
    if (!callbacks.query) return MPI_SUCCESS;
    if constexpr (Status::is_same) {
      return Language::call_back(callbacks.query, callbacks.state, status);
    } else {
      return query_translated<Status>(callbacks, *status);
    }
  }
  template <class Codec>
  static int query_translated(const RequestCallbacks& callbacks, MPI_Status& status) {
    typename Codec::Outer fields{};
    Codec::store(status, fields);
    const int code = Language::call_back(callbacks.query, callbacks.state, &fields);
    status = Codec::in(fields);
    return Code::in(code);
  }
  static int on_free(void* state) {
    const std::unique_ptr<RequestCallbacks> callbacks(static_cast<RequestCallbacks*>(state));
    return callbacks->free ? Code::in(Language::call_back(callbacks->free, callbacks->state)) : MPI_SUCCESS;
  }
  static int on_cancel(void* state, int is_complete) {
    const auto& callbacks = *static_cast<RequestCallbacks*>(state);
    return callbacks.cancel ? Code::in(Language::call_back(callbacks.cancel, callbacks.state, is_complete))
                            : MPI_SUCCESS;
  }

  using State = typename Language::template Word<MPI_Aint>;
  struct DatarepCallbacks {
    Callback read, write, extent;
    typename State::Type state;
  };
  template <class Count, Callback DatarepCallbacks::* which>
  static int on_conversion(void* user, MPI_Datatype type, Count count, void* file, MPI_Offset position, void* state) {
    const auto& callbacks = *static_cast<DatarepCallbacks*>(state);
    return Code::in(Language::call_back(callbacks.*which, user, outer(type), count, file, position, callbacks.state));
  }
  static int on_extent(MPI_Datatype type, MPI_Aint* extent, void* state) {
    const auto& callbacks = *static_cast<DatarepCallbacks*>(state);
    return Code::in(Language::call_back(callbacks.extent, outer(type), extent, callbacks.state));
  }

  /// Some predefined attributes hold constants.
  static AttributeValue translated(int keyval, const AttributeValue& value) {
    auto number = static_cast<int>(value.in_fortran);
    switch (is_standard_abi ? MPI_KEYVAL_INVALID : keyval) {
      case MPI_IO:
      case MPI_HOST: number = Rank::out(number); break;
      case MPI_LASTUSEDCODE: number = Code::out(number); break;
      case MPI_WIN_CREATE_FLAVOR: number = Flavor::out(number); break;
      case MPI_WIN_MODEL: number = Model::out(number); break;
      default: return value;
    }
    // C is given its address, for good.
    static std::mutex mutex;
    static auto& kept = *new std::set<int>;
    const std::lock_guard guard(mutex);
    return AttributeValue::of_integer_at(const_cast<int*>(&*kept.insert(number).first));
  }

  /// The integers of an array's type end with its order. A distributed one has its distributions before that, then
  /// their arguments, and then its grid.
  static void translate_contents(MPI_Datatype type, int* integers) {
    MPI_Count count = 0, unused = 0;
    int combiner = MPI_COMBINER_NAMED;
    verbatim_Type_get_envelope_c(type, &count, &unused, &unused, &unused, &combiner);
    if (combiner != MPI_COMBINER_SUBARRAY && combiner != MPI_COMBINER_DARRAY) return;
    int* order = integers + count - 1;
    *order = Order::out(*order);
    if (combiner != MPI_COMBINER_DARRAY) return;
    const std::ptrdiff_t dimensions = integers[2];
    for (int& distribution : std::span(order - 3 * dimensions, dimensions))
      distribution = Distribution::out(distribution);
    for (int& argument : std::span(order - 2 * dimensions, dimensions)) argument = Darg::out(argument);
  }
};

}  // namespace verbatim::bindings
