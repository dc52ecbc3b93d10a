MEMORY {
  FLASH : ORIGIN = 0, LENGTH = 240K
  MODEL : ORIGIN = 240K, LENGTH = 16K /* Separate, so the model's size is not part of the budget. */
  RAM : ORIGIN = 0x20000000, LENGTH = 16K
}
ENTRY(reset)
SECTIONS {
  .model : { *model.o(.rodata*) } > MODEL
  .text : { KEEP(*(.vectors)) *(.text* .rodata* .ARM.exidx*) . = ALIGN(8); } > FLASH
  .data : { data_start = .; *(.data*) data_end = .; } > RAM AT > FLASH
  .bss : { *(.bss* COMMON) . = ALIGN(8); bss_end = .; end = .; } > RAM
  data_image = LOADADDR(.data);
  stack_top = ORIGIN(RAM) + LENGTH(RAM);
}
