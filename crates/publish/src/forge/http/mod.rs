//! Requests to a forge: retried, paged, bounded, and with the token kept to its own addresses.

mod agent;
mod patience;
mod reply;

pub(super) use agent::answers_as;
pub use patience::Patience;
pub(crate) use patience::sleep;

use ibni_process::{Cancel, Env};
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use serde::de::DeserializeOwned;
use serde_json::Value;
use ureq::http::Method;
use url::{Origin, Url};

use super::{Connection, ForgeError, ForgeKind, Picture};
use reply::Reply;

const MAX_PAGES: usize = 200;
const MAX_REDIRECTS: usize = 5;
const RESERVED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'_').remove(b'.');

/// Text as one segment of a path, or one value of a query.
pub(super) fn encoded(text: &str) -> String {
    utf8_percent_encode(text, RESERVED).to_string()
}

pub(super) struct Request {
    method: Method,
    url: String,
    body: Option<(String, Vec<u8>)>,
    /// Whether sending it twice does no harm.
    repeatable: bool,
    /// Keep only this many of the reply's last bytes.
    tail: Option<usize>,
}

impl Request {
    pub(super) fn new(method: Method, url: String) -> Self {
        Self {
            method,
            url,
            body: None,
            repeatable: true,
            tail: None,
        }
    }

    pub(super) fn post(url: String) -> Self {
        Self::new(Method::POST, url)
    }

    pub(super) fn json(self, body: &Value) -> Self {
        self.bytes("application/json", body.to_string().into_bytes())
    }

    pub(super) fn bytes(mut self, content_type: &str, body: Vec<u8>) -> Self {
        self.body = Some((content_type.to_owned(), body));
        self
    }

    /// A form with one file. The picture cannot hold the boundary, which has its digest.
    pub(super) fn form(self, field: &str, picture: &Picture) -> Self {
        let Picture { name, bytes, .. } = picture;
        let head = format!(
            "--{name}\r\nContent-Disposition: form-data; name=\"{field}\"; filename=\"{name}\"\r\nContent-Type: image/png\r\n\r\n"
        );
        let end = format!("\r\n--{name}--\r\n");
        let body = [head.as_bytes(), bytes, end.as_bytes()].concat();
        self.bytes(&format!("multipart/form-data; boundary={name}"), body)
    }

    pub(super) fn once(mut self) -> Self {
        self.repeatable = false;
        self
    }

    fn name(&self) -> String {
        let address = self.url.split('?').next().unwrap_or_default();
        format!("{} {address}", self.method)
    }

    pub(super) fn unexpected(&self, cause: impl ToString) -> ForgeError {
        ForgeError::Unexpected {
            request: self.name(),
            cause: cause.to_string(),
        }
    }

    fn unreachable(&self, cause: impl ToString) -> ForgeError {
        ForgeError::Unreachable {
            request: self.name(),
            cause: cause.to_string(),
        }
    }
}

pub(super) struct Client {
    agent: ureq::Agent,
    kind: ForgeKind,
    token: String,
    trusted: Vec<Origin>,
    patience: Patience,
    cancel: Cancel,
}

impl Client {
    pub(super) fn new(to: &Connection, env: &Env) -> Self {
        let own = [&to.site.api].into_iter().chain(&to.site.uploads);
        Self {
            agent: agent::build(&to.site, env),
            kind: to.site.kind,
            token: to.token.clone(),
            trusted: own
                .filter_map(|url| Some(Url::parse(url).ok()?.origin()))
                .collect(),
            patience: to.patience,
            cancel: to.cancel.clone(),
        }
    }

    pub(super) fn get<T: DeserializeOwned>(&self, url: String) -> Result<T, ForgeError> {
        self.ask(&Request::new(Method::GET, url))
    }

    pub(super) fn ask<T: DeserializeOwned>(&self, request: &Request) -> Result<T, ForgeError> {
        serde_json::from_slice(&self.send(request)?.body).map_err(|error| request.unexpected(error))
    }

    /// Sends a request whose answer does not matter.
    pub(super) fn tell(&self, request: &Request) -> Result<(), ForgeError> {
        self.send(request).map(drop)
    }

    /// Every item of a paged list. `field` holds the items where a page is an object.
    pub(super) fn list<T: DeserializeOwned>(
        &self,
        url: String,
        field: Option<&str>,
    ) -> Result<Vec<T>, ForgeError> {
        let (path, filter) = url.split_once('?').unwrap_or((&url, ""));
        let size = match self.kind {
            ForgeKind::Gitea => "limit=50",
            ForgeKind::GitHub | ForgeKind::GitLab => "per_page=100",
        };
        let first = format!("{filter}&{size}");
        let first = first.trim_start_matches('&');
        let mut request = Request::new(Method::GET, format!("{path}?{first}"));
        let mut items = Vec::new();
        for page in 1..=MAX_PAGES {
            let reply = self.send(&request)?;
            let found = reply.items(field).map_err(|e| request.unexpected(e))?;
            let counted_more = !found.is_empty() && reply.total() > items.len() + found.len();
            items.extend(found);
            // Only the link's query is taken: a server behind a proxy may not know its own address.
            request.url = match reply.next_query() {
                Some(query) => format!("{path}?{query}"),
                None if counted_more => format!("{path}?{first}&page={}", page + 1),
                None => return Ok(items),
            };
        }
        Err(request.unexpected(format!("it has more than {MAX_PAGES} pages")))
    }

    /// The last `bytes` of a text, from the start of a line.
    pub(super) fn tail(&self, url: String, bytes: usize) -> Result<String, ForgeError> {
        let mut request = Request::new(Method::GET, url);
        request.tail = Some(bytes);
        let body = self.send(&request)?.body;
        let text = String::from_utf8_lossy(&body);
        let cut = text.split_once('\n').filter(|_| body.len() == bytes);
        Ok(cut.map_or(&*text, |(_, whole_lines)| whole_lines).into())
    }

    fn send(&self, request: &Request) -> Result<Reply, ForgeError> {
        let mut attempt = 0;
        loop {
            attempt += 1;
            let (error, asked_for) = match self.follow(request) {
                Ok(reply) if reply.status.is_success() => return Ok(reply),
                Ok(reply) => (reply.refusal(request, &self.token), reply.asks_to_wait()),
                Err(error) => (error, None),
            };
            let limited = matches!(error, ForgeError::RateLimited { .. });
            let pause = asked_for.unwrap_or_else(|| self.patience.pause_after(attempt));
            if !(limited || (request.repeatable && error.is_transient()))
                || attempt >= self.patience.attempts
                || pause > self.patience.longest_pause
            {
                return Err(error);
            }
            sleep(pause, &self.cancel)?;
        }
    }

    /// One try, through any redirects. A write never leaves the forge, nor a read its TLS.
    fn follow(&self, request: &Request) -> Result<Reply, ForgeError> {
        let mut url = Url::parse(&request.url).map_err(|error| request.unexpected(error))?;
        for _ in 0..=MAX_REDIRECTS {
            let reply = self.exchange(request, &url)?;
            let Some(next) = reply.redirect(&url) else {
                return Ok(reply);
            };
            let readable = request.method == Method::GET
                && (next.scheme() == "https" || next.scheme() == url.scheme());
            if !readable && !self.trusted.contains(&next.origin()) {
                let origin = next.origin().ascii_serialization();
                return Err(request.unexpected(format!(
                    "it redirects to {origin}; if the repository moved, correct the remote's URL"
                )));
            }
            url = next;
        }
        Err(request.unexpected("it redirects too often"))
    }

    fn exchange(&self, request: &Request, url: &Url) -> Result<Reply, ForgeError> {
        let mut head = ureq::http::Request::builder()
            .method(&request.method)
            .uri(url.as_str());
        if self.trusted.contains(&url.origin()) {
            let scheme = match self.kind {
                ForgeKind::Gitea => "token",
                ForgeKind::GitHub | ForgeKind::GitLab => "Bearer",
            };
            head = head.header("authorization", format!("{scheme} {}", self.token));
        }
        if self.kind == ForgeKind::GitHub {
            head = head.header("accept", "application/vnd.github+json");
            head = head.header("x-github-api-version", "2022-11-28");
        }
        let sent = match &request.body {
            Some((content_type, body)) => (head.header("content-type", content_type))
                .body(body.as_slice())
                .map(|whole| self.agent.run(whole)),
            None => head.body(()).map(|whole| self.agent.run(whole)),
        };
        let response = sent.map_err(|error| request.unexpected(error))?;
        Reply::read(response.map_err(|e| request.unreachable(e))?, request)
    }
}
