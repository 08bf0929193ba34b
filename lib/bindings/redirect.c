/* An auditor for the dynamic loader (see rtld-audit(7)), which mpiexec and verbatim-run name in LD_AUDIT. Whenever a
 * process asks for a library of MPICH's or Open MPI's, by any path and at any time, this answers with ours. */
#include <dlfcn.h>
#include <limits.h>
#include <link.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define VISIBLE __attribute__((visibility("default")))

/* This file's folder. It has a folder for each other ABI, and the standard one's is above it. */
static char folder[PATH_MAX];
static const char* const standard = "..";
static const char* const abis[] = {"mpich", "openmpi"};
/* The other ABI that the user has chosen or that the process has loaded, if there is one. */
static const char* chosen;
static bool is_loaded;

static bool starts_with(const char* text, const char* start) { return strncmp(text, start, strlen(start)) == 0; }

static const char* file_name(const char* path) {
  const char* slash = strrchr(path, '/');
  return slash ? slash + 1 : path;
}

/* The path of that ABI's library of this name, or null. It lasts until the next call. */
static char* find(const char* abi, const char* name) {
  static char path[PATH_MAX];
  const char* version = strstr(name, ".so.");
  /* Only the first number of a version counts. */
  const int length = (int)(version ? version + 4 + strcspn(version + 4, ".") - name : (ptrdiff_t)strlen(name));
  if (snprintf(path, sizeof path, "%s/%s/%.*s", folder, abi, length, name) >= (int)sizeof path) return NULL;
  return access(path, F_OK) == 0 ? path : NULL;
}

VISIBLE unsigned la_version(unsigned version) {
  Dl_info own;
  if (!dladdr(folder, &own)) return 0;
  snprintf(folder, sizeof folder, "%.*s", (int)(file_name(own.dli_fname) - own.dli_fname - 1), own.dli_fname);
  const char* wanted = getenv("MPIEXEC_ABI");
  for (size_t index = 0; wanted && index < sizeof abis / sizeof *abis; ++index) {
    if (strcmp(wanted, abis[index]) == 0) chosen = abis[index];
  }
  return version < LAV_CURRENT ? version : LAV_CURRENT;
}

VISIBLE char* la_objsearch(const char* asked, uintptr_t* cookie, unsigned flag) {
  (void)cookie;
  const char* name = file_name(asked);
  if (flag != LA_SER_ORIG || !starts_with(name, "libmpi")) return (char*)asked;
  if (strcmp(name, "libmpi.so") == 0) return chosen ? find(chosen, name) : find(standard, "libmpi_abi.so.1");
  if (strcmp(name, "libmpich.so") == 0) name = "libmpich.so.12";
  for (size_t index = 0; index < sizeof abis / sizeof *abis; ++index) {
    char* path = find(abis[index], name);
    if (!path) continue;
    if (chosen && chosen != abis[index]) {
      dprintf(STDERR_FILENO, "verbatim: %s has the ABI of %s, but %s %s\n", name, abis[index],
              is_loaded ? "this process has loaded a library with that of" : "--abi is", chosen);
      return NULL;
    }
    chosen = abis[index];
    is_loaded = true;
    return path;
  }
  char* path =
      starts_with(name, "libmpi_abi.so") || starts_with(name, "libmpifort_abi.so") ? find(standard, name) : NULL;
  return path ? path : (char*)asked;
}

/* What comes here from elsewhere is an MPI whose ABI we lack. */
VISIBLE unsigned la_objopen(struct link_map* library, Lmid_t space, uintptr_t* cookie) {
  (void)space;
  (void)cookie;
  static const char* const others[] = {"libmpi.so",     "libmpich.so", "libmpi_cray.", "libmpi_gnu_",
                                       "libmpi_intel.", "libmpi_ibm.", "libmpi_mt."};
  for (size_t index = 0; index < sizeof others / sizeof *others; ++index) {
    if (!starts_with(file_name(library->l_name), others[index]) || starts_with(library->l_name, folder)) continue;
    dprintf(
        STDERR_FILENO,
        "verbatim: this program loads %s, an MPI whose ABI Verbatim lacks; build it again with mpicc, or leave it that "
        "library with mpiexec --abi none\n",
        library->l_name);
    _exit(127);
  }
  return 0;
}
