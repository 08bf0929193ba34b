/* The little that the auditor needs of a C library. It links none, since a second copy of libc in a process hides the
 * first one's heap from Valgrind. */
#pragma once

#include <linux/limits.h>
#include <stdbool.h>
#include <stddef.h>
#include <sys/syscall.h>

static inline long system_call(long number, long first, long second, long third) {
#ifdef __x86_64__
  __asm__ volatile("syscall" : "+a"(number) : "D"(first), "S"(second), "d"(third) : "rcx", "r11", "memory");
  return number;
#else
  register long x8 __asm__("x8") = number, x0 __asm__("x0") = first;
  register long x1 __asm__("x1") = second, x2 __asm__("x2") = third;
  __asm__ volatile("svc 0" : "+r"(x0) : "r"(x8), "r"(x1), "r"(x2) : "memory");
  return x0;
#endif
}

/* What follows `start` in the text, or null if it begins otherwise. */
static inline const char* after(const char* text, const char* start) {
  while (*start) {
    if (*text++ != *start++) return NULL;
  }
  return text;
}

static inline bool is_same(const char* text, const char* other) {
  const char* rest = after(text, other);
  return rest && !*rest;
}

/* What follows the first `part` in the text, or null. */
static inline const char* past(const char* text, const char* part) {
  while (*text && !after(text, part)) ++text;
  return after(text, part);
}

struct Text {
  size_t length;
  char letters[PATH_MAX];
};

/* What does not fit is cut. */
static inline void join(struct Text* text, const char* const* parts) {
  for (text->length = 0; *parts; ++parts) {
    for (const char* letter = *parts; *letter && text->length + 1 < PATH_MAX; ++letter)
      text->letters[text->length++] = *letter;
  }
  text->letters[text->length] = 0;
}
#define JOIN(text, ...) join(text, (const char* const[]){__VA_ARGS__, NULL})
