//! The library on real git trees. Real test runners meet it in the tests of `ibni prove`.

mod breaks;
mod finding;
mod judging;
mod naming;
mod support;
mod trees;
