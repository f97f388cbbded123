//! The private retrospective.
