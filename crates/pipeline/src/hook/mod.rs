//! What agent hosts ask before and after each tool call.
