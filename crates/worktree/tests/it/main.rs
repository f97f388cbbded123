//! Tasks, spares, scratch copies and sweeps, on real repositories.

mod caches;
mod ecosystems;
mod installs;
mod prepare;
mod removal;
mod results;
mod scratch;
mod shapes;
mod support;
