//! Why a forge could not be used.

/// Why a forge could not be used.
#[derive(Debug, thiserror::Error)]
pub enum ForgeError {
    /// There is no token for it.
    #[error("there is no token for {host}; {fix}")]
    NoToken {
        /// The forge's host.
        host: String,
        /// How to give one.
        fix: String,
    },
    /// The token cannot be sent in a header.
    #[error("the token for {0} holds a space or a character that no token has; copy it again")]
    BadToken(String),
    /// It answered no.
    #[error("{request} was answered with {status}: {message}{}", advice(*status))]
    Refused {
        /// The method and address.
        request: String,
        /// The HTTP status.
        status: u16,
        /// The forge's own words.
        message: String,
    },
    /// It wants a longer pause than ibni will make.
    #[error("the forge is limiting requests; try again in {seconds} seconds")]
    RateLimited {
        /// How long it asks for.
        seconds: u64,
    },
    /// No whole answer came.
    #[error("{request} got no answer: {cause}; {}", way_through(cause))]
    Unreachable {
        /// The method and address.
        request: String,
        /// What went wrong.
        cause: String,
    },
    /// The answer is not what its API describes.
    #[error("{request} got an answer that ibni cannot use: {cause}")]
    Unexpected {
        /// The method and address.
        request: String,
        /// What is wrong with it.
        cause: String,
    },
    /// The caller ended a wait.
    #[error("cancelled while waiting for the forge")]
    Cancelled,
}

impl ForgeError {
    /// Whether the same request may work later. If it was a write, it may have been carried out.
    pub fn is_transient(&self) -> bool {
        matches!(
            self,
            Self::Unreachable { .. } | Self::Refused { status: 500.., .. }
        )
    }

    pub(crate) fn has_status(&self, wanted: &[u16]) -> bool {
        matches!(self, Self::Refused { status, .. } if wanted.contains(status))
    }
}

fn way_through(cause: &str) -> &'static str {
    match cause.contains("certificate") {
        true => "add the forge's authority to the system's certificates",
        false => "check the network and try again",
    }
}

fn advice(status: u16) -> &'static str {
    match status {
        401 => "; the token is wrong or has expired, so make a new one",
        403 => "; give the token leave to read and write pull requests",
        404 => "; check the remote's address, and that the token can see the repository",
        500.. => "; the forge is in trouble, so try again later",
        _ => "",
    }
}

/// Nothing, where the forge lacks a feature or the token may not use it.
pub(super) fn if_available<T>(answer: Result<T, ForgeError>) -> Result<Option<T>, ForgeError> {
    match answer {
        Err(error) if error.has_status(&[403, 404, 410]) => Ok(None),
        other => other.map(Some),
    }
}
