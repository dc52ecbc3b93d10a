#include "board.h"

#include <string.h>

/* Defined in board.ld. */
extern char data_image[], data_start[], data_end[], bss_end[], stack_top[];

int main(void);
void reset(void);

enum { kOpen = 1, kClose = 2, kPrint = 4, kRead = 6, kExit = 0x18 };
enum { kReadBinary = 1, kFinished = 0x20026, kFailed = 0x20023 };

static intptr_t semihost(int operation, uintptr_t argument) {
  register intptr_t r0 __asm__("r0") = operation;
  register uintptr_t r1 __asm__("r1") = argument;
  __asm__ volatile("bkpt 0xAB" : "+r"(r0) : "r"(r1) : "memory");
  return r0;
}

int board_sample(void) {
  static volatile int sample = 500;
  return ++sample;
}

void board_print(const char* text) { semihost(kPrint, (uintptr_t)text); }

size_t board_read_file(const char* name, char* into, size_t capacity) {
  const uintptr_t opening[] = {(uintptr_t)name, kReadBinary, strlen(name)};
  const intptr_t file = semihost(kOpen, (uintptr_t)opening);
  if (file < 0) return 0;
  const uintptr_t reading[] = {(uintptr_t)file, (uintptr_t)into, capacity};
  const size_t unread = (size_t)semihost(kRead, (uintptr_t)reading);
  semihost(kClose, (uintptr_t)reading);
  return capacity - unread;
}

void reset(void) {
  memcpy(data_start, data_image, (size_t)(data_end - data_start));
  memset(data_end, 0, (size_t)(bss_end - data_end));
  semihost(kExit, main() == 0 ? kFinished : kFailed);
}

static void fault(void) { semihost(kExit, kFailed); }

__attribute__((section(".vectors"), used)) static const struct {
  char* stack;
  void (*handlers[3])(void);
} vectors = {stack_top, {reset, fault, fault}};
