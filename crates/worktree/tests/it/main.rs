//! Tasks, spares, scratch copies and sweeps, on real repositories.
