// SPDX-License-Identifier: GPL-2.0-only
// As features.cc, for Rust.
use std::future::Future;
use std::pin::Pin;
use std::task::{Context, Poll, RawWaker, RawWakerVTable, Waker};

#[inline(never)]
fn apply<F: FnMut(&mut [f32])>(cells: &mut [f32], mut work: F) {
    work(cells)
}

fn closure(cells: &mut [f32], step: f32) {
    apply(cells, |all| {
        for cell in all {
            *cell += step * 3.0; /* hot */
        }
    })
}

fn iterator(cells: &mut [f32], step: f32) {
    cells.iter_mut().for_each(|cell| {
        *cell += step * 5.0; /* hot */
    })
}

#[inline(never)]
fn apply_boxed(cells: &mut [f32], work: &dyn Fn(&mut [f32])) {
    work(cells)
}

fn dynamic_closure(cells: &mut [f32], step: f32) {
    apply_boxed(cells, &move |all| {
        for cell in all {
            *cell += step * 7.0; /* hot */
        }
    })
}

struct Pause(bool);

impl Future for Pause {
    type Output = ();

    fn poll(mut self: Pin<&mut Self>, _: &mut Context) -> Poll<()> {
        match std::mem::replace(&mut self.0, true) {
            true => Poll::Ready(()),
            false => Poll::Pending,
        }
    }
}

async fn paused(cells: &mut [f32], step: f32) {
    Pause(false).await;
    for cell in cells {
        *cell += step * 9.0; /* hot */
    }
}

#[inline(never)]
fn finish(mut future: Pin<Box<dyn Future<Output = ()> + '_>>) {
    static IDLE: RawWakerVTable =
        RawWakerVTable::new(|data| RawWaker::new(data, &IDLE), |_| (), |_| (), |_| ());
    let waker = unsafe { Waker::from_raw(RawWaker::new(std::ptr::null(), &IDLE)) };
    while future.as_mut().poll(&mut Context::from_waker(&waker)).is_pending() {}
}

fn async_function(cells: &mut [f32], step: f32) {
    finish(Box::pin(paused(cells, step)))
}

#[no_mangle]
#[inline(never)]
fn feature_done(name: &str, cells: &[f32]) {
    println!("{} {}", name, cells[0]);
}

fn main() {
    let features: [(&str, fn(&mut [f32], f32)); 4] = [
        ("closure", closure),
        ("iterator", iterator),
        ("dynamic_closure", dynamic_closure),
        ("async_function", async_function),
    ];
    let arguments: Vec<String> = std::env::args().collect();
    let rounds: u32 = arguments[1].parse().unwrap();
    let mut cells = vec![0.0; 512 * arguments.len()];

    feature_done("start", &cells);
    for (name, feature) in features.iter() {
        for _ in 0..rounds {
            let run = unsafe { std::ptr::read_volatile(feature) };
            run(&mut cells, arguments.len() as f32);
        }
        feature_done(name, &cells);
    }
}
