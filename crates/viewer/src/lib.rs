//! ibni's record in a browser: what ran, on which source, with what result, and how the screen
//! changed.
//!
//! [`serve`] listens on loopback. Every path starts with a token, which lets a link read and nothing
//! more. A person's acts need a second secret, which only a browser paired from a terminal has
//! ([`pairing_code`]). [`export`] writes a task's page as one file.
//!
//! ```no_run
//! use ibni_pipeline::{Home, Ibni};
//!
//! let ibni = Ibni::open(Home::at("/var/tmp/ibni"), std::env::vars_os().collect())?;
//! std::fs::write("report.html", ibni_viewer::export(&ibni, &ibni.checkout(".".as_ref(), None)?)?)?;
//! println!("{}", ibni.viewer_address()?.url(""));
//! ibni_viewer::serve(ibni)?;
//! # Ok::<(), ibni_pipeline::Error>(())
//! ```

mod acts;
mod highlight;
mod pages;
mod pairing;
mod parts;
mod routes;
mod server;
mod view;

pub use pages::task::export;
pub use pairing::pairing_code;
pub use server::serve;
pub use view::task_page;
