//! Reading and editing settings.
