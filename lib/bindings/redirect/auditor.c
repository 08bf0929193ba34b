/* An auditor for the dynamic loader (see rtld-audit(7)), which mpiexec and verbatim-run name in LD_AUDIT. Whenever a
 * process asks for a library of MPICH's or Open MPI's, by any path and at any time, this answers with ours. */
#include <fcntl.h>
#include <link.h>
#include <unistd.h>

#include "lib/bindings/redirect/freestanding.h"

#define VISIBLE __attribute__((visibility("default")))

static char **arguments, **environment;
/* This file's folder. It has a folder for each other ABI, and the standard one's is above it. */
static struct Text folder;
static const char* const standard = "..";
static const char* const abis[] = {"mpich", "openmpi"};
/* The other ABI that the user has chosen or that the process has loaded, if there is one. */
static const char* chosen;
static bool is_loaded, has_started;
static struct Text answer;

__attribute__((constructor)) static void remember(int count, char** words, char** variables) {
  (void)count;
  arguments = words;
  environment = variables;
}

static const char* value_of(const char* name_and_equals) {
  for (char** entry = environment; *entry; ++entry) {
    if (after(*entry, name_and_equals)) return after(*entry, name_and_equals);
  }
  return "";
}

static const char* file_name(const char* path) {
  while (past(path, "/")) path = past(path, "/");
  return path;
}

static void say_answer(void) { system_call(SYS_write, STDERR_FILENO, (long)answer.letters, (long)answer.length); }

/* The path of that ABI's library of this name, or null. It lasts until the next call. */
static char* find(const char* abi, const char* name) {
  JOIN(&answer, folder.letters, "/", abi, "/", name);
  /* Only the first number of a version counts. */
  const char* version = past(file_name(answer.letters), ".so.");
  if (version && past(version, ".")) answer.letters[past(version, ".") - 1 - answer.letters] = 0;
  return system_call(SYS_faccessat, AT_FDCWD, (long)answer.letters, F_OK) == 0 ? answer.letters : NULL;
}

/* With an auditor, the loader lays out thread storage before it knows the libraries, and these two need nearly 1 MiB.
 * That comes out of every thread's stack, so only their programs get it: they start again with a larger reserve. */
static void make_room_for_sanitizers(const char* name) {
  char* digit = (char*)past(value_of("GLIBC_TUNABLES="), "optional_static_tls=0x");
  if (has_started || !digit || !after(digit, "004000") || !(after(name, "libtsan.") || after(name, "liblsan."))) return;
  *digit = '1';
  system_call(SYS_execve, (long)"/proc/self/exe", (long)arguments, (long)environment);
}

VISIBLE unsigned la_version(unsigned version) {
  const char* auditors = value_of("LD_AUDIT=");
  const char* end = past(auditors, "/verbatim-abi/redirect.so");
  if (!end) return 0;
  const char* start = end;
  while (start > auditors && start[-1] != ':') --start;
  JOIN(&folder, start);
  if (end - start >= PATH_MAX) return 0;
  folder.letters[(size_t)(end - start) - (sizeof "/redirect.so" - 1)] = 0;
  for (size_t index = 0; index < sizeof abis / sizeof *abis; ++index) {
    if (is_same(value_of("MPIEXEC_ABI="), abis[index])) chosen = abis[index];
  }
  return version < LAV_CURRENT ? version : LAV_CURRENT;
}

VISIBLE void la_activity(uintptr_t* cookie, unsigned flag) {
  (void)cookie;
  has_started |= flag == LA_ACT_CONSISTENT;
}

VISIBLE char* la_objsearch(const char* asked, uintptr_t* cookie, unsigned flag) {
  (void)cookie;
  const char* name = file_name(asked);
  make_room_for_sanitizers(name);
  if (flag != LA_SER_ORIG || !after(name, "libmpi")) return (char*)asked;
  if (is_same(name, "libmpi.so")) return chosen ? find(chosen, name) : find(standard, "libmpi_abi.so.1");
  if (is_same(name, "libmpich.so")) name = "libmpich.so.12";
  for (size_t index = 0; index < sizeof abis / sizeof *abis; ++index) {
    char* path = find(abis[index], name);
    if (!path) continue;
    if (chosen && chosen != abis[index]) {
      JOIN(&answer, "verbatim: ", name, " has the ABI of ", abis[index], ", but ",
           is_loaded ? "this process has loaded a library with that of " : "--abi is ", chosen, "\n");
      say_answer();
      return NULL;
    }
    chosen = abis[index];
    is_loaded = true;
    return path;
  }
  char* path = after(name, "libmpi_abi.so") || after(name, "libmpifort_abi.so") ? find(standard, name) : NULL;
  return path ? path : (char*)asked;
}

/* What comes here from elsewhere is an MPI whose ABI we lack. */
VISIBLE unsigned la_objopen(struct link_map* library, Lmid_t space, uintptr_t* cookie) {
  (void)space;
  (void)cookie;
  static const char* const others[] = {"libmpi.so",     "libmpich.so", "libmpi_cray.", "libmpi_gnu_",
                                       "libmpi_intel.", "libmpi_ibm.", "libmpi_mt."};
  for (size_t index = 0; index < sizeof others / sizeof *others; ++index) {
    if (!after(file_name(library->l_name), others[index]) || after(library->l_name, folder.letters)) continue;
    JOIN(&answer, "verbatim: this program loads ", library->l_name,
         ", an MPI whose ABI Verbatim lacks; build it again with mpicc, or leave it that library with mpiexec --abi "
         "none\n");
    say_answer();
    system_call(SYS_exit_group, 127, 0, 0);
  }
  return 0;
}
