MEMORY { flash (rx) : ORIGIN = 0x08000000, LENGTH = 1M  ram (rw) : ORIGIN = 0x20000000, LENGTH = 128K }
ENTRY(reset)
SECTIONS {
  .text : { KEEP(*(.vectors)) *(.text* .rodata*) } > flash
  .data : { data_start = .; *(.data*) data_end = .; } > ram AT > flash
  .bss : { *(.bss* COMMON) bss_end = .; } > ram
  data_image = LOADADDR(.data);
  stack_top = ORIGIN(ram) + LENGTH(ram);
}
