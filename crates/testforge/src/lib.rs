//! Forges on loopback, for tests: a real [`Gitea`], and a [`Fake`] of GitHub or GitLab.
//!
//! ```
//! use ibni_testforge::{Fake, Fault};
//!
//! let github = Fake::github();
//! github.server.fail("POST", "/pulls", Fault::LoseReply);
//! assert!(github.remote().ends_with("/shop/desk.git"));
//! ```

mod fake;
mod gitea;
mod github;
mod gitlab;
mod openapi;
mod runner;
mod server;

pub use fake::{Fake, Pull, State, TOKEN};
pub use gitea::{Account, Gitea};
pub use openapi::ApiDescription;
pub use runner::Runner;
pub use server::{Exchange, Fault, Reply, Request, Server};
