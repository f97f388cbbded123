//! A sealed world for tests: a temporary home, real git, a local remote and nothing of the host's.
//!
//! ```
//! let world = ibni_testkit::World::new();
//! let shop = world.project("shop", &[("price.txt", "250")]);
//! shop.write("price.txt", "300").commit("Raise the price");
//! assert_eq!(shop.git(&["rev-list", "--count", "origin/main..HEAD"]), "1");
//! ```

mod folder;
mod ran;
mod world;

use std::time::{Duration, Instant};

pub use folder::Folder;
pub use ran::Ran;
pub use world::World;

/// Polls until `check` gives a value. Panics, naming `what`, after a minute.
#[track_caller]
pub fn eventually<T>(what: &str, mut check: impl FnMut() -> Option<T>) -> T {
    let deadline = Instant::now() + Duration::from_secs(60);
    loop {
        if let Some(value) = check() {
            return value;
        }
        assert!(Instant::now() < deadline, "gave up waiting for {what}");
        std::thread::sleep(Duration::from_millis(25));
    }
}

/// Whether a process exists and is not a zombie.
pub fn is_running(pid: &str) -> bool {
    let state = Ran::of(std::process::Command::new("ps").args(["-o", "stat=", "-p", pid.trim()]));
    state
        .stdout
        .trim()
        .chars()
        .next()
        .is_some_and(|state| state != 'Z')
}
