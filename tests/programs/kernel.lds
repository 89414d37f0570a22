/* SPDX-License-Identifier: GPL-2.0-only */
SECTIONS {
	. = 0xffffffff81000000;
	.text : { _text = .; . += 0x1c8; _stext = .; *(.text .text.*) }
	.note.gnu.build-id : { *(.note.gnu.build-id) }
	. = ALIGN(4096);
	.data : {
		__start_mcount_loc = .; *(__mcount_loc) __stop_mcount_loc = .;
		__start___jump_table = .; *(__jump_table) __stop___jump_table = .;
		*(.data .bss)
	}
}
