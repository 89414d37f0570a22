// SPDX-License-Identifier: GPL-2.0-only
// Spends its time in a function that is inlined into a closure, and that into a generic function.

fn steps(mut number: u64) -> u64 {
    let mut count = 0;
    while number != 1 {
        number = if number % 2 == 0 { number / 2 } else { 3 * number + 1 };
        count += 1;
    }
    count
}

#[inline(never)]
fn total<F: Fn(u64) -> u64>(last: u64, cost: F) -> u64 {
    (1..last).map(cost).sum()
}

fn main() {
    let last = 1_000_000 + std::env::args().count() as u64;
    println!("{}", total(last, |number| steps(number) + 1));
}
