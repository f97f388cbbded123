//! Blocks of ten free TCP ports, with no clash between processes or repositories.
//!
//! A [`Registry`] is a folder that records who has which [`Block`]. A block is either reserved for
//! a named owner until released, or held as a [`Lease`] that ends with its holder. A [`Probe`]
//! checks that nothing outside the registry is using it.
//!
//! ```
//! let dir = tempfile::tempdir()?;
//! let registry = ibni_ports::Registry::open(dir.path())?;
//!
//! let task = registry.reserve("shop/fix-price")?;
//! assert_eq!(registry.reserve("shop/fix-price")?, task);
//!
//! let run = registry.lease()?;
//! assert!(!task.ports().contains(&run.ports()[0]));
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod block;
mod probe;
mod registry;
mod sys;

pub use block::{Block, is_refused_by_browsers};
pub use probe::{BindProbe, Probe};
pub use registry::{Lease, PortsError, Registry};
