//! Records with known answers, and intervals checked against simulation.

mod intervals;
mod measures;
