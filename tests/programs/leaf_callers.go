// SPDX-License-Identifier: GPL-2.0-only

// On AArch64, leaf has no frame.
package main

var sink int

//go:noinline
func leaf(turns int) {
	for i := 0; i < turns; i++ {
		sink += i
	}
}

//go:noinline
func left() {
	leaf(1000)
	sink++
}

//go:noinline
func right() {
	leaf(2000)
	for i := 0; i < 1000; i++ {
		sink -= i
	}
}

func main() {
	for i := 0; i < 3000; i++ {
		left()
		right()
	}
}
