//! Waiting between tries.

use std::time::{Duration, Instant};

use ibni_process::Cancel;

use crate::forge::ForgeError;

/// How long to bear with a forge that is failing or busy.
#[derive(Clone, Copy, Debug)]
pub struct Patience {
    /// How often a request is tried.
    pub attempts: u32,
    /// The pause after the first failure. Each later one is twice as long.
    pub first_pause: Duration,
    /// A forge that asks for a longer pause than this gets an error instead.
    pub longest_pause: Duration,
}

impl Default for Patience {
    fn default() -> Self {
        Self {
            attempts: 4,
            first_pause: Duration::from_millis(500),
            longest_pause: Duration::from_secs(90),
        }
    }
}

impl Patience {
    /// One try and no waiting, for a question that ibni can do without.
    pub const NONE: Self = Self {
        attempts: 1,
        first_pause: Duration::ZERO,
        longest_pause: Duration::ZERO,
    };

    pub(super) fn pause_after(&self, attempt: u32) -> Duration {
        self.first_pause
            .saturating_mul(2u32.saturating_pow(attempt - 1))
    }
}

pub(crate) fn sleep(pause: Duration, cancel: &Cancel) -> Result<(), ForgeError> {
    let started = Instant::now();
    while !cancel.is_cancelled() {
        match pause.checked_sub(started.elapsed()) {
            Some(left) => std::thread::sleep(left.min(Duration::from_millis(100))),
            None => return Ok(()),
        }
    }
    Err(ForgeError::Cancelled)
}
