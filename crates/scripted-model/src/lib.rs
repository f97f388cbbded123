//! A model that follows a script, and the real agent hosts sealed to talk to it.
//!
//! A [`Model`] listens on loopback. It reads each request into a [`Turn`], asks the script for a
//! [`Step`], and streams that back in the caller's protocol. [`Sealed`] points a host at it.
//!
//! ```no_run
//! use ibni_hosts::HostId;
//! use ibni_scripted_model::{Model, Sealed, Step};
//!
//! let model = Model::following([Step::shell("echo hello")]);
//! let host = Sealed::new(HostId::Codex, &ibni_testkit::World::new(), &model);
//! let shop = host.world().project("shop", &[]);
//! ibni_testkit::Ran::of(&mut host.session(&shop, "Greet me")).success();
//! assert!(model.results()[0].contains("hello"));
//! ```

mod model;
mod protocol;
mod script;
mod sealed;

pub use ibni_hosts::HostId;
pub use model::Model;
pub use protocol::{INPUT_TOKENS, OUTPUT_TOKENS};
pub use script::{Step, Turn};
pub use sealed::{Sealed, path_without_hosts};

/// Makes each named `fn(HostId)` a test in each host, in the full suite.
#[macro_export]
macro_rules! in_each_host {
    ($($test:ident),+) => {$(
        mod $test {
            $crate::in_each_host!(@ $test: claude Claude, codex Codex, opencode Opencode);
        }
    )+};
    (@ $test:ident: $($name:ident $host:ident),+) => {$(
        #[test]
        #[ignore = "full: needs the agent hosts"]
        fn $name() {
            super::$test($crate::HostId::$host);
        }
    )+};
}
