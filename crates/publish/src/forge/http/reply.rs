//! Reading a forge's reply.

use std::collections::VecDeque;
use std::io::{self, Read};
use std::time::{Duration, SystemTime};

use ibni_process::{Redactor, plain};
use serde::de::{DeserializeOwned, Error};
use serde_json::Value;
use ureq::http::{HeaderMap, Response, StatusCode};
use url::Url;

use super::Request;
use crate::forge::ForgeError;
use crate::markdown::one_line;

const MAX_BYTES: u64 = 32 << 20;
/// What GitHub asks of a client that is limited and not told for how long.
const USUAL_WAIT: Duration = Duration::from_secs(60);

pub(super) struct Reply {
    pub(super) status: StatusCode,
    headers: HeaderMap,
    pub(super) body: Vec<u8>,
}

impl Reply {
    pub(super) fn read(
        response: Response<ureq::Body>,
        request: &Request,
    ) -> Result<Self, ForgeError> {
        let (head, body) = response.into_parts();
        let body = match request.tail.filter(|_| head.status.is_success()) {
            Some(bytes) => last_bytes(body.into_reader(), bytes).map_err(ureq::Error::from),
            None => body.into_with_config().limit(MAX_BYTES).read_to_vec(),
        };
        Ok(Self {
            status: head.status,
            headers: head.headers,
            body: body.map_err(|error| match error {
                ureq::Error::BodyExceedsLimit(_) => request.unexpected("it is over 32 MiB"),
                other => request.unreachable(other),
            })?,
        })
    }

    pub(super) fn header(&self, name: &str) -> Option<&str> {
        self.headers.get(name)?.to_str().ok()
    }

    fn number(&self, name: &str) -> Option<u64> {
        self.header(name)?.trim().parse().ok()
    }

    pub(super) fn json(&self) -> Value {
        serde_json::from_slice(&self.body).unwrap_or_default()
    }

    /// The items of one page. Gitea writes an empty list as `null`.
    pub(super) fn items<T: DeserializeOwned>(
        &self,
        field: Option<&str>,
    ) -> serde_json::Result<Vec<T>> {
        let mut page: Value = serde_json::from_slice(&self.body)?;
        if let Some(field) = field {
            let missing = || Error::custom(format!("it has no `{field}`"));
            page = page.get_mut(field).ok_or_else(missing)?.take();
        }
        Ok(serde_json::from_value::<Option<_>>(page)?.unwrap_or_default())
    }

    /// How many items all pages have, where Gitea gives that in place of a link.
    pub(super) fn total(&self) -> usize {
        let in_body = || self.json()["total_count"].as_u64();
        self.number("x-total-count").or_else(in_body).unwrap_or(0) as usize
    }

    pub(super) fn next_query(&self) -> Option<&str> {
        let mut links = self.header("link")?.split('<');
        let next = links.find(|link| link.contains("rel=\"next\""))?;
        Some(next.split_once('>')?.0.split_once('?')?.1)
    }

    pub(super) fn redirect(&self, from: &Url) -> Option<Url> {
        let location = self.header("location");
        from.join(location.filter(|_| self.status.is_redirection())?)
            .ok()
    }

    fn is_limited(&self) -> bool {
        self.status == 429
            || (self.status == 403
                && (self.header("retry-after").is_some()
                    || self.number("x-ratelimit-remaining") == Some(0)
                    || self.message().contains("rate limit")))
    }

    /// How long the forge wants to be left alone.
    pub(super) fn asks_to_wait(&self) -> Option<Duration> {
        let until_reset = ["x-ratelimit", "ratelimit"].iter().find_map(|prefix| {
            self.number(&format!("{prefix}-remaining"))
                .filter(|left| *left == 0)?;
            let reset = Duration::from_secs(self.number(&format!("{prefix}-reset"))?);
            Some(reset.saturating_sub(SystemTime::UNIX_EPOCH.elapsed().ok()?))
        });
        let told = self.number("retry-after").map(Duration::from_secs);
        told.or_else(|| self.is_limited().then(|| until_reset.unwrap_or(USUAL_WAIT)))
    }

    pub(super) fn refusal(&self, request: &Request, token: &str) -> ForgeError {
        if self.is_limited() {
            let seconds = self.asks_to_wait().unwrap_or_default().as_secs();
            return ForgeError::RateLimited { seconds };
        }
        let message = Redactor::default().secret(token).redact(&self.message());
        ForgeError::Refused {
            request: request.name(),
            status: self.status.as_u16(),
            message: one_line(&plain(&message), 300),
        }
    }

    fn message(&self) -> String {
        fn words(value: &Value) -> Vec<&str> {
            match value {
                Value::String(text) => vec![text],
                Value::Array(items) => items.iter().flat_map(words).collect(),
                Value::Object(fields) => match fields.get("message") {
                    Some(message) => words(message),
                    None => fields.values().flat_map(words).collect(),
                },
                _ => Vec::new(),
            }
        }
        let json = self.json();
        let said = ["message", "error", "errors"].map(|field| words(&json[field]));
        match said.concat().join(": ") {
            said if said.is_empty() => self.status.canonical_reason().unwrap_or("").to_owned(),
            said => said,
        }
    }
}

fn last_bytes(mut reader: impl Read, keep: usize) -> io::Result<Vec<u8>> {
    let (mut kept, mut chunk) = (VecDeque::new(), [0; 16 * 1024]);
    loop {
        match reader.read(&mut chunk)? {
            0 => return Ok(kept.into()),
            count => kept.extend(&chunk[..count]),
        }
        kept.drain(..kept.len().saturating_sub(keep));
    }
}
