//! ibni's operations as Model Context Protocol tools, over standard input and output.
//!
//! Each tool is a type: its fields are the arguments, and it calls one operation of
//! [`ibni_pipeline`] on a thread of its own. Hosts end a slow call, so a tool waits for a bounded
//! time and then returns the run, which goes on. No tool does what belongs to a person.
//!
//! ```no_run
//! use ibni_pipeline::{Home, Ibni};
//!
//! let ibni = Ibni::open(Home::at("/var/tmp/ibni"), std::env::vars_os().collect())?;
//! ibni_mcp::serve(ibni, ".".into())?;
//! # Ok::<(), ibni_pipeline::Error>(())
//! ```

mod call;
mod reply;
mod server;
mod tools;

pub use server::serve;
