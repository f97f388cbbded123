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

pub use model::Model;
pub use protocol::{INPUT_TOKENS, OUTPUT_TOKENS};
pub use script::{Step, Turn};
pub use sealed::{Sealed, path_without_hosts};
