// SPDX-License-Identifier: GPL-2.0-only
// The usual method of an interface spends its time in a leaf without a frame. That leaf is also
// the method of a type which is hardly ever called through the interface.
package main

import "fmt"

type Hasher interface {
	Hash(x uint64) uint64
}

type Plain struct{ rate uint64 }
type Salted struct {
	salt  uint64
	inner *Plain
}

func (p *Plain) Hash(x uint64) uint64 {
	for i := 0; i < 3; i++ {
		x ^= x<<13 + x>>3*5 + x>>11*9 + x>>17*3
		x ^= x>>7 + x<<5*7 + x>>19*11 + x>>23*13
		x ^= x<<17 + x>>9*15 + x>>29*17 + x>>31*19
		x ^= x>>12 + x<<4*21 + x>>18*23 + x>>22*p.rate
	}
	return x
}

func (s *Salted) Hash(x uint64) uint64 {
	for i := 0; i < 4; i++ {
		x = x*s.salt + x>>7
	}
	return s.inner.Hash(x) + 1
}

//go:noinline
func total(hashers []Hasher, rounds int) (sum uint64) {
	for i := 0; i < rounds; i++ {
		sum += hashers[i%len(hashers)].Hash(sum)
	}
	return sum
}

func main() {
	fmt.Println(total([]Hasher{&Plain{5}}, 1), total([]Hasher{&Salted{7, &Plain{3}}}, 10_000_000))
}
