//! Timing in interleaved rounds, and printing each ratio beside its target.

use std::process::Command;
use std::time::{Duration, Instant};

use ibni_testkit::Ran;

pub(super) const HEADER: &str =
    "| Case | ibni | Beside | Ratio | Target | |\n|---|---|---|---|---|---|";

/// How long a command takes. It must succeed.
#[track_caller]
pub(super) fn time(command: &mut Command) -> Duration {
    let started = Instant::now();
    let ran = Ran::of(command);
    let took = started.elapsed();
    ran.success();
    took
}

/// Each entrant's median. They take turns, so that a busy moment hits them all alike.
pub(super) fn race<const N: usize>(
    rounds: usize,
    mut entrants: [&mut dyn FnMut() -> Duration; N],
) -> [Duration; N] {
    let mut times: [Vec<Duration>; N] = std::array::from_fn(|_| Vec::new());
    for _ in 0..rounds {
        for (entrant, times) in entrants.iter_mut().zip(&mut times) {
            times.push(entrant());
        }
    }
    times.map(|mut times| {
        times.sort();
        times[times.len() / 2]
    })
}

/// What ibni's time should be, given the other's.
#[derive(Clone, Copy)]
pub(super) enum Target {
    /// At most this many times the other's, plus some milliseconds.
    Within(f64, u64),
    /// At least this many times faster.
    Faster(f64),
}

/// Prints one row. A miss is printed like any other result.
pub(super) fn report(case: &str, ours: Duration, (peer, theirs): (&str, Duration), target: Target) {
    let share = ours.as_secs_f64() / theirs.as_secs_f64();
    let (ratio, wanted, limit) = match target {
        Target::Within(times, 0) => (
            format!("{share:.2}x"),
            format!("within {times}x"),
            theirs.mul_f64(times),
        ),
        Target::Within(times, ms) => (
            format!("{share:.2}x"),
            format!("within {times}x + {ms} ms"),
            theirs.mul_f64(times) + Duration::from_millis(ms),
        ),
        Target::Faster(times) => (
            format!("{:.1}x faster", 1.0 / share),
            format!("{times}x faster"),
            theirs.div_f64(times),
        ),
    };
    let verdict = if ours <= limit { "met" } else { "**missed**" };
    println!(
        "| {case} | {} | {peer}: {} | {ratio} | {wanted} | {verdict} |",
        shown(ours),
        shown(theirs)
    );
}

pub(super) fn shown(time: Duration) -> String {
    match time.as_secs_f64() {
        seconds @ ..0.02 => format!("{:.1} ms", seconds * 1000.0),
        seconds @ ..1.0 => format!("{:.0} ms", seconds * 1000.0),
        seconds => format!("{seconds:.2} s"),
    }
}
