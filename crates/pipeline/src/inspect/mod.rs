//! Looking into runs: failures, source and differences.
