//! What each host sends to a hook, and what it takes for an answer.
