//! What the fakes of GitHub and GitLab share. Both hold `shop/desk`, and its fork `guest/desk`.

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex, MutexGuard};

use serde_json::{Value, json};

use crate::{Reply, Request, Server, github, gitlab};

/// The one token that a fake takes.
pub const TOKEN: &str = "fake-forge-token-0123456789";
const PAGE: usize = 2;

/// A pull request in a fake.
#[derive(Clone, Debug, Default)]
#[expect(missing_docs, reason = "the fields name themselves")]
pub struct Pull {
    pub title: String,
    pub body: String,
    pub branch: String,
    pub target: String,
    pub head: String,
    pub from_fork: bool,
    pub draft: bool,
    pub closed: bool,
    pub merged: bool,
}

/// What a fake holds. A test reads and changes it freely.
#[derive(Debug, Default)]
pub struct State {
    /// The pull requests; the first is number 1.
    pub pulls: Vec<Pull>,
    /// The items of other lists, by the end of their path, such as `/check-runs`.
    pub lists: BTreeMap<String, Vec<Value>>,
    /// The text of every log on GitLab; on GitHub, the address that every log redirects to.
    pub log: String,
    /// The tip of GitHub's branch of pictures.
    pub pictures_tip: Option<String>,
    pub(crate) objects: usize,
}

impl State {
    /// Sets the items of the lists whose path ends so.
    pub fn list(&mut self, path_end: &str, items: impl IntoIterator<Item = Value>) {
        let items = items.into_iter().collect();
        self.lists.insert(path_end.to_owned(), items);
    }

    pub(crate) fn items(&self, request: &Request) -> Vec<Value> {
        let mut lists = self.lists.iter();
        let found = lists.find(|(end, _)| request.path.ends_with(*end));
        found.map(|(_, items)| items.clone()).unwrap_or_default()
    }

    pub(crate) fn new_id(&mut self) -> String {
        self.objects += 1;
        format!("{:040x}", self.objects)
    }

    /// Adds a pull request and gives its number, unless its branch has an open one.
    pub(crate) fn open(&mut self, pull: Pull) -> Option<usize> {
        let same =
            |other: &Pull| (&other.branch, other.from_fork) == (&pull.branch, pull.from_fork);
        if self.pulls.iter().any(|other| !other.closed && same(other)) {
            return None;
        }
        self.pulls.push(pull);
        Some(self.pulls.len())
    }
}

/// A fake forge.
pub struct Fake {
    /// Its server, for faults and for what was sent.
    pub server: Server,
    state: Arc<Mutex<State>>,
}

impl Fake {
    /// GitHub, laid out as Enterprise is, which also takes attachments.
    pub fn github() -> Self {
        Self::start(github::answer)
    }

    /// GitLab.
    pub fn gitlab() -> Self {
        Self::start(gitlab::answer)
    }

    fn start(answer: fn(&mut State, &Request) -> Option<Reply>) -> Self {
        let state = Arc::<Mutex<State>>::default();
        let shared = state.clone();
        let server = Server::start(move |request| {
            let reply = match request.headers.get("authorization") {
                Some(given) if *given == format!("Bearer {TOKEN}") => {
                    answer(&mut shared.lock().unwrap(), request)
                }
                _ => Some(refusal(401, "Bad credentials")),
            };
            reply.unwrap_or_else(|| refusal(404, "Not Found"))
        });
        Self { server, state }
    }

    /// What it holds.
    pub fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap()
    }

    /// The URL of `shop/desk`. A fake serves no git, so map this to a folder with `insteadOf`.
    pub fn remote(&self) -> String {
        format!("{}/shop/desk.git", self.server.url())
    }
}

pub(crate) fn refusal(status: u16, message: &str) -> Reply {
    Reply::new(status, json!({"message": message}))
}

pub(crate) fn text(value: &Value) -> String {
    value.as_str().unwrap_or_default().to_owned()
}

/// One page of a list, with a link to the next. `field` holds it, where a page is an object.
pub(crate) fn page(request: &Request, items: Vec<Value>, field: Option<&str>) -> Reply {
    let number = request.query.get("page").map_or(1, |n| n.parse().unwrap());
    let shown: Vec<_> = items.iter().skip((number - 1) * PAGE).take(PAGE).collect();
    let reply = match field {
        Some(field) => Reply::new(200, json!({"total_count": items.len(), field: shown})),
        None => Reply::new(200, json!(shown)),
    };
    if number * PAGE >= items.len() {
        return reply;
    }
    let mut query = request.query.clone();
    query.insert("page".into(), (number + 1).to_string());
    let query = url::form_urlencoded::Serializer::new(String::new())
        .extend_pairs(query)
        .finish();
    let here = request.origin() + &request.path;
    reply.header(
        "link",
        format!("<{here}?page=1>; rel=\"first\", <{here}?{query}>; rel=\"next\""),
    )
}
