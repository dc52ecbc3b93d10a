/* Board support for a BBC micro:bit under QEMU. File and console I/O use semihosting. */

#ifndef BOARD_H_
#define BOARD_H_

#include <stddef.h>
#include <stdint.h>

int board_sample(void);
void board_print(const char* text);

/* Returns the number of bytes read, which is 0 if there is no such file. */
size_t board_read_file(const char* name, char* into, size_t capacity);

#endif /* BOARD_H_ */
