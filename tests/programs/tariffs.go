// SPDX-License-Identifier: GPL-2.0-only
// Has a hot function too large to inline unasked, and a hot interface call with one usual target.
package main

import "fmt"

type Tariff interface {
	Price(units uint64) uint64
}

type Flat struct{ rate uint64 }
type Tiered struct{ rate uint64 }

func (f *Flat) Price(units uint64) uint64 { return units * f.rate }

func (t *Tiered) Price(units uint64) uint64 {
	for i := 0; i < 6; i++ {
		units = units*t.rate + units>>7
	}
	return units
}

func scramble(x uint64) uint64 {
	for i := 0; i < 3; i++ {
		x ^= x<<13 + x>>3*5 + x>>11*9 + x>>17*3
		x ^= x>>7 + x<<5*7 + x>>19*11 + x>>23*13
		x ^= x<<17 + x>>9*15 + x>>29*17 + x>>31*19
		x ^= x>>12 + x<<4*21 + x>>18*23 + x>>22*25
	}
	return x
}

// Small enough to be inlined, so the profile must show the call beneath an inlined frame.
func bill(tariff Tariff, units uint64) uint64 {
	return tariff.Price(units) // the interface call
}

//go:noinline
func total(tariffs []Tariff, rounds int) (sum uint64) {
	for i := 0; i < rounds; i++ {
		sum += scramble(sum + uint64(i)) // the large call
		sum += bill(tariffs[i%len(tariffs)], sum)
	}
	return sum
}

func main() {
	usual := &Tiered{3}
	fmt.Println(total([]Tariff{usual, usual, usual, usual, usual, usual, usual, &Flat{5}}, 12_000_000))
}
