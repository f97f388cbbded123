//! Brings up the services that a test needs, waits until they are ready, and takes them down.
//!
//! A [`Plan`] picks the [`Service`]s that are wanted and all that those need. An [`Environment`]
//! starts them at a [`Site`], each as soon as its needs are ready, on its own port and with an empty
//! data folder. Work runs under [`Environment::supervise`], which ends in a [`Failure`] if a
//! service never got ready or died. A [`Backend`] is one way of starting a service: plain processes
//! and Docker Compose are built in.
//!
//! ```
//! use ibni_process::{Cancel, Containment, Env, Scope};
//! use ibni_services::{Environment, Plan, Service, Site};
//!
//! let dir = tempfile::tempdir()?;
//! let server = r#"node -e 'require("http").createServer((_, r) => r.end()).listen(process.env.PORT)'"#;
//! let plan = Plan::new([Service::process("app", server)], ["app"])?;
//!
//! let lease = ibni_ports::Registry::open(dir.path().join("ports"))?.lease()?;
//! let site = Site::new(dir.path(), dir.path().join("state"), Env::from_iter(std::env::vars_os()), lease.ports());
//! let scope = Scope::open(&site.ledger_dir, Containment::ProcessGroup)?;
//!
//! let environment = Environment::start(&plan, &site, &scope, &Cancel::new(), |_| {})?;
//! let port = environment.supervise(&Cancel::new(), |_| environment.variables()["APP_PORT"].clone())?;
//! assert_eq!(port, lease.ports()[0].to_string());
//! assert!(environment.stop().leftovers.is_empty());
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod backend;
mod compose;
mod environment;
mod failure;
mod leftover;
mod member;
mod plan;
mod probe;
mod ready;
mod report;
mod service;
mod site;
mod variables;

pub use backend::{Backend, Launch, LaunchError};
pub use environment::{Environment, ServicesError};
pub use failure::{Failure, Problem};
pub use leftover::sweep_abandoned;
pub use plan::{Plan, PlanError};
pub use report::{Event, Report, ServiceReport, State};
pub use service::{ComposeService, Mode, Ready, Service, Start};
pub use site::Site;
pub use variables::{DATA_DIR_VARIABLE, apply_variables};
