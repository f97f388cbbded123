//! ibni's operations, each written once for the command line, MCP and the viewer.
//!
//! [`Ibni`] is this machine: its state folder, its settings and its runs. A [`Checkout`] is one
//! project in one working tree, which may be a task's. Operations wire settings to the step crates
//! and return values that every front end renders. Those that start a run return it at once; follow
//! it with [`Ibni::wait`].
//!
//! ```no_run
//! use ibni_pipeline::{Home, Ibni, runs::Waiting, verify::VerifyOptions};
//!
//! let ibni = Ibni::open(Home::at("/var/tmp/ibni"), std::env::vars_os().collect())?;
//! let checkout = ibni.checkout(".".as_ref(), None)?;
//! let run = checkout.verify(VerifyOptions::default())?;
//! let run = ibni.wait(&run.run.id, &Waiting::default(), &mut |progress| eprintln!("{progress}"))?;
//! println!("{}; the gate is open: {}", run.run.headline, checkout.status()?.gate.open);
//! # Ok::<(), ibni_pipeline::Error>(())
//! ```

pub mod agents;
pub mod approval;
pub mod browse;
mod change;
pub mod check;
mod checkout;
mod digest;
pub mod doctor;
mod error;
pub mod exec;
mod home;
pub mod hook;
pub mod init;
pub mod inspect;
mod installer;
pub mod links;
mod machine;
pub mod person;
pub mod prove;
pub mod publish;
pub mod qa;
mod repositories;
pub mod retro;
pub mod review;
mod rules;
pub mod runs;
pub mod settings;
mod situation;
mod stage;
pub mod status;
pub mod suites;
mod target;
pub mod tasks;
pub mod verify;
pub mod worker;

pub use checkout::Checkout;
pub use error::{Error, Fault, Result};
pub use home::Home;
pub use machine::Ibni;
