// The collectives that reduce, and their operators.
#include "lib/api/bindings.hpp"
#include "lib/api/collective_entry.hpp"

namespace verbatim::api {
namespace {

using objects::Op;

const Datatype& set_reduction(const Collective& call, MPI_Datatype datatype, MPI_Op handle) {
  const Datatype& type = call.type(datatype);
  Op& op = lookup<Op>(handle, "op");
  call.signature.op = op.is_predefined() ? op.number() : runtime::CollectiveSignature::user_op(op.is_commutative);
  call.schedule.hold(op);
  call.schedule.set_reduction({op, type});
  return type;
}

/// Checks the buffers of a rank that both gives and gets, and returns where its input is.
const void* input_of(const Collective& call, const Datatype& type, const void* sendbuf, MPI_Count sendcount,
                     void* recvbuf, MPI_Count recvcount) {
  const Buffer received = buffer_of(recvbuf, recvcount, type);
  call.schedule.note_operand(received);
  if (call.is_in_place(sendbuf)) {
    // In place, a rank's input may be there although it gets nothing.
    if (recvcount == 0 && recvbuf) call.schedule.note_operand(buffer_of(recvbuf, sendcount, type));
    return recvbuf;
  }
  const Buffer sent = buffer_of(sendbuf, sendcount, type);
  call.schedule.note_operand(sent);
  check_apart(sent, received);
  return sendbuf;
}

void reduce(const Collective& call, const void* sendbuf, void* recvbuf, MPI_Count count, MPI_Datatype datatype,
            MPI_Op op, int root) {
  const auto [is_root, has_own_block] = call.role_for(root);
  if (!is_root && !has_own_block) return;
  const Datatype& type = set_reduction(call, datatype, op);
  if (is_root && has_own_block) {
    sendbuf = input_of(call, type, sendbuf, count, recvbuf, count);
  } else {
    call.schedule.note_operand(buffer_of(is_root ? recvbuf : sendbuf, count, type));
  }
  call.dispatch([&](const auto& ranks) { collectives::reduce(call.schedule, ranks, sendbuf, recvbuf, count, root); });
}

void allreduce(const Collective& call, const void* sendbuf, void* recvbuf, MPI_Count count, MPI_Datatype datatype,
               MPI_Op op) {
  const void* input = input_of(call, set_reduction(call, datatype, op), sendbuf, count, recvbuf, count);
  call.dispatch([&](const auto& ranks) { collectives::allreduce(call.schedule, ranks, input, recvbuf, count); });
}

void reduce_then_scatter(const Collective& call, const void* sendbuf, void* recvbuf, auto count_for,
                         MPI_Datatype datatype, MPI_Op op) {
  const Datatype& type = set_reduction(call, datatype, op);
  std::vector<std::size_t> counts(call.communicator.size());
  MPI_Count total = 0;
  for (int rank = 0; rank < std::ssize(counts); ++rank) {
    counts[rank] = checked_count(count_for(rank), type, "recvcount");
    if (__builtin_add_overflow(total, counts[rank], &total)) fail_bad_count(count_for(rank), "recvcount");
  }
  const void* input = input_of(call, type, sendbuf, total, recvbuf, count_for(call.communicator.rank()));
  call.dispatch([&](const auto& ranks) { collectives::reduce_scatter(call.schedule, ranks, input, recvbuf, counts); });
}

void reduce_scatter(const Collective& call, const void* sendbuf, void* recvbuf, const auto* recvcounts,
                    MPI_Datatype datatype, MPI_Op op) {
  at(recvcounts, "recvcounts");
  reduce_then_scatter(call, sendbuf, recvbuf, [&](int rank) { return recvcounts[rank]; }, datatype, op);
}

void reduce_scatter_block(const Collective& call, const void* sendbuf, void* recvbuf, MPI_Count recvcount,
                          MPI_Datatype datatype, MPI_Op op) {
  reduce_then_scatter(call, sendbuf, recvbuf, [&](int /*rank*/) { return recvcount; }, datatype, op);
}

template <bool is_exclusive>
void scan(const Collective& call, const void* sendbuf, void* recvbuf, MPI_Count count, MPI_Datatype datatype,
          MPI_Op op) {
  if (call.communicator.is_inter()) fail(MPI_ERR_COMM, "comm is an intercommunicator, which has no scans");
  // Rank 0 gets nothing from an exclusive scan, and may pass no buffer for it.
  const bool has_no_output = is_exclusive && call.communicator.rank() == 0 && !recvbuf;
  const void* input =
      input_of(call, set_reduction(call, datatype, op), sendbuf, count, recvbuf, has_no_output ? 0 : count);
  (is_exclusive ? collectives::exclusive_scan : collectives::scan)(call.schedule, call.communicator.locals(), input,
                                                                   recvbuf, count);
}

void reduce_local(const void* inbuf, void* inoutbuf, MPI_Count count, MPI_Datatype datatype, MPI_Op op) {
  const Datatype& type = committed_type(datatype);
  const objects::Reduction reduction(lookup<Op>(op, "op"), type);
  check_apart(buffer_of(inbuf, count, type), buffer_of(inoutbuf, count, type));
  if (count > 0) with_device([&] { reduction.combine(inbuf, inoutbuf, inoutbuf, count); });
}

void give_op(objects::UserFunction function, int commute, MPI_Op* handle) {
  if (!function.combine) fail(MPI_ERR_ARG, "user_fn is a null pointer");
  const Ref<Op> op = objects::make<Op>();
  op->function = std::move(function);
  op->is_commutative = commute != 0;
  MPI_Op& made = at(handle, "op");
  made = process().handles.give(*op);
}

template <class Count>
void create_op(void (*function)(void*, void*, Count*, MPI_Datatype*), int commute, MPI_Op* handle) {
  const auto combine = [function](void* in, void* inout, MPI_Count count, MPI_Datatype type) {
    auto length = static_cast<Count>(count);
    function(in, inout, &length, &type);
  };
  give_op(function ? objects::UserFunction{combine, std::numeric_limits<Count>::max()} : objects::UserFunction{},
          commute, handle);
}

void free_op(MPI_Op* handle) {
  objects::Handles::take_back(lookup_to_free<Op>(handle, "op"));
  *handle = MPI_OP_NULL;
}

void is_commutative(MPI_Op op, int* commute) { at(commute, "commute") = lookup<Op>(op, "op").is_commutative; }

}  // namespace

int verbatim_create_op(const char* function, objects::UserFunction combine, int commute, MPI_Op* op) {
  return enter<When::running>(function, MPI_COMM_NULL, [&] { give_op(std::move(combine), commute, op); });
}

VERBATIM_EXPORT_COLLECTIVE(Reduce, Ireduce, 6, reduce)
VERBATIM_EXPORT_COLLECTIVE(Allreduce, Iallreduce, 5, allreduce)
VERBATIM_EXPORT_COLLECTIVE(Reduce_scatter, Ireduce_scatter, 5, reduce_scatter)
VERBATIM_EXPORT_COLLECTIVE(Reduce_scatter_block, Ireduce_scatter_block, 5, reduce_scatter_block)
VERBATIM_EXPORT_COLLECTIVE(Scan, Iscan, 5, scan<false>)
VERBATIM_EXPORT_COLLECTIVE(Exscan, Iexscan, 5, scan<true>)
VERBATIM_EXPORT_WITH_C(Reduce_local, 5, reduce_local)
VERBATIM_EXPORT_WITH_C(Op_create, 3, create_op)
VERBATIM_EXPORT(Op_free, 1, free_op)
VERBATIM_EXPORT(Op_commutative, 2, is_commutative)

}  // namespace verbatim::api
