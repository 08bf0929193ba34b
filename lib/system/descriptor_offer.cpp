#include "lib/system/descriptor_offer.hpp"

#include <fcntl.h>
#include <sys/random.h>
#include <sys/stat.h>

#include <cerrno>
#include <cstring>
#include <string>

#include "lib/system/errors.hpp"

namespace verbatim::system {
namespace {

/// A datagram of one byte, with room for one descriptor.
struct RightsMessage {
  RightsMessage() = default;
  RightsMessage(const RightsMessage&) = delete;

  char byte = 0;
  iovec data{&byte, 1};
  alignas(cmsghdr) std::array<char, CMSG_SPACE(sizeof(int))> control{};
  msghdr header{nullptr, 0, &data, 1, control.data(), control.size(), 0};
};

Descriptor take_by_path(const DescriptorOffer::Ticket& ticket) {
  const std::string path = "/proc/" + std::to_string(ticket.process) + "/fd/" + std::to_string(ticket.number);
  // In another pid namespace the path names some other process's file, which must not even be opened.
  struct stat file{};
  if (::stat(path.c_str(), &file) != 0 || file.st_dev != ticket.device || file.st_ino != ticket.inode) return {};
  return Descriptor(::open(path.c_str(), O_RDWR | O_CLOEXEC));
}

Descriptor take_by_socket(const DescriptorOffer::Ticket& ticket) {
  SocketName own{};
  const Descriptor socket = open_local_socket(own, 0);
  RightsMessage reply;
  if (::connect(socket.get(), ticket.socket.get(), ticket.socket.length) != 0 ||
      TEMP_FAILURE_RETRY(::write(socket.get(), &ticket.secret, sizeof ticket.secret)) < 0 ||
      TEMP_FAILURE_RETRY(::recvmsg(socket.get(), &reply.header, MSG_CMSG_CLOEXEC)) < 0) {
    return {};
  }
  const cmsghdr* rights = CMSG_FIRSTHDR(&reply.header);
  if (!rights) {
    errno = EMFILE;
    return {};
  }
  int number = -1;
  std::memcpy(&number, CMSG_DATA(rights), sizeof number);
  return Descriptor(number);
}

}  // namespace

Secret random_secret() {
  Secret secret{};
  if (TEMP_FAILURE_RETRY(::getrandom(&secret, sizeof secret, 0)) != sizeof secret) throw_errno("cannot make a secret");
  return secret;
}

Descriptor open_local_socket(SocketName& name, int flags) {
  Descriptor socket(::socket(AF_UNIX, SOCK_DGRAM | SOCK_CLOEXEC | flags, 0));
  name.name.sun_family = AF_UNIX;
  name.length = sizeof name.name;
  auto* address = reinterpret_cast<sockaddr*>(&name.name);
  if (!socket || ::bind(socket.get(), address, sizeof(sa_family_t)) != 0 ||
      ::getsockname(socket.get(), address, &name.length) != 0) {
    throw_errno("cannot make a socket for the ranks of this host");
  }
  return socket;
}

DescriptorOffer::DescriptorOffer(int file) : socket_(open_local_socket(ticket_.socket, SOCK_NONBLOCK)) {
  struct stat identity{};
  if (::fstat(file, &identity) != 0) throw_errno("cannot offer a file to the ranks of this host");
  ticket_.process = ::getpid();
  ticket_.number = file;
  ticket_.device = identity.st_dev;
  ticket_.inode = identity.st_ino;
  ticket_.secret = random_secret();
}

bool DescriptorOffer::serve() const {
  Secret shown{};
  SocketName taker{{}, sizeof taker.name};
  auto* address = reinterpret_cast<sockaddr*>(&taker.name);
  if (::recvfrom(socket_.get(), &shown, sizeof shown, 0, address, &taker.length) < 0) return false;
  if (shown != ticket_.secret) return true;

  RightsMessage reply;
  reply.header.msg_name = address;
  reply.header.msg_namelen = taker.length;
  cmsghdr* rights = CMSG_FIRSTHDR(&reply.header);
  rights->cmsg_len = CMSG_LEN(sizeof(int));
  rights->cmsg_level = SOL_SOCKET;
  rights->cmsg_type = SCM_RIGHTS;
  std::memcpy(CMSG_DATA(rights), &ticket_.number, sizeof(int));
  // Replies that have not been read count against the socket's buffer, and against the limit on open files.
  while (::sendmsg(socket_.get(), &reply.header, MSG_NOSIGNAL) < 0) {
    if (errno != EAGAIN && errno != ETOOMANYREFS) throw_errno("cannot hand a file to a rank of this host");
    ::usleep(100);
  }
  return true;
}

Descriptor DescriptorOffer::take(const Ticket& ticket) {
  Descriptor file = take_by_path(ticket);
  return file ? std::move(file) : take_by_socket(ticket);
}

}  // namespace verbatim::system
