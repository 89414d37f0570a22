// SPDX-License-Identifier: GPL-2.0-only
// Go inlines each call that is marked as hot only if the profile says so: the callees are too large.
package main

import (
	"os"
	"strconv"
)

type number interface{ ~uint32 | ~uint64 }

func stir[T number](x T) T {
	x ^= x >> 3
	x *= 101
	x ^= x >> 5
	x *= 111
	x ^= x >> 7
	x *= 121
	x ^= x >> 11
	x *= 131
	x ^= x >> 13
	x *= 141
	x ^= x >> 9
	x *= 151
	x ^= x >> 6
	x *= 161
	x ^= x >> 4
	x *= 171
	x ^= x >> 2
	x *= 181
	x ^= x >> 8
	x *= 191
	return x
}

//go:noinline
func generic[T number](rounds int) (sum T) {
	for i := 0; i < rounds; i++ {
		sum = stir(sum + T(i)) /* hot */
	}
	return sum
}

type mixer[T number] struct{ state T }

func (m *mixer[T]) add(x T) {
	x += m.state
	x ^= x >> 3
	x *= 103
	x ^= x >> 5
	x *= 113
	x ^= x >> 7
	x *= 123
	x ^= x >> 11
	x *= 133
	x ^= x >> 13
	x *= 143
	x ^= x >> 9
	x *= 153
	x ^= x >> 6
	x *= 163
	x ^= x >> 4
	x *= 173
	x ^= x >> 2
	x *= 183
	x ^= x >> 8
	x *= 193
	m.state = x
}

//go:noinline
func method(rounds int) uint64 {
	var m mixer[uint64]
	for i := 0; i < rounds; i++ {
		m.add(uint64(i)) /* hot */
	}
	return m.state
}

//go:noinline
func repeat(rounds int, work func(int)) {
	for i := 0; i < rounds; i += 100 {
		work(100)
	}
}

//go:noinline
func closure(rounds int) (sum uint32) {
	repeat(rounds, func(count int) {
		for i := 0; i < count; i++ {
			sum = stir(sum + uint32(i)) /* hot */
		}
	})
	return sum
}

func main() {
	rounds, _ := strconv.Atoi(os.Args[1])
	rounds *= 200
	sum := generic[uint64](rounds) + uint64(generic[uint32](rounds)+closure(rounds)) + method(rounds)
	os.Stdout.WriteString(strconv.FormatUint(sum, 10) + "\n")
}
