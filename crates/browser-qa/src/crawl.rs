//! Which links a crawl follows.

use std::collections::{HashSet, VecDeque};
use std::sync::LazyLock;

use regex::Regex;
use url::Url;

/// Links that act on a GET, or lead to a file.
static AVOIDED: LazyLock<Regex> = LazyLock::new(|| {
    let acts = r"\b((log|sign)[-_]?(out|off)|delete|destroy|remove|unsubscribe)\b";
    let files = r"\.(pdf|zip|gz|tgz|dmg|exe|csv|xlsx?|docx?|json|xml|rss|txt|md|png|jpe?g|gif|svg|webp|mp[34]|webm)$";
    Regex::new(&format!("(?i-u){acts}|{files}")).expect("a valid pattern")
});

/// The pages found so far, in the order they were linked to.
pub(crate) struct Frontier {
    start: Url,
    seen: HashSet<String>,
    waiting: VecDeque<Url>,
}

impl Frontier {
    pub(crate) fn new(start: &Url, given: &HashSet<Url>) -> Self {
        let seen = given.iter().map(shape).collect();
        Self {
            start: start.clone(),
            seen,
            waiting: VecDeque::new(),
        }
    }

    pub(crate) fn add(&mut self, links: &[String]) {
        for mut url in links.iter().filter_map(|link| Url::parse(link).ok()) {
            // A fragment is a page only to a hash router.
            if !url
                .fragment()
                .is_some_and(|route| route.len() > 1 && route.starts_with(['/', '!']))
            {
                url.set_fragment(None);
            }
            let parts = [Some(url.path()), url.query(), url.fragment()];
            let avoided = parts
                .into_iter()
                .flatten()
                .any(|part| AVOIDED.is_match(part));
            if url.origin() == self.start.origin() && !avoided && self.seen.insert(shape(&url)) {
                self.waiting.push_back(url);
            }
        }
    }

    pub(crate) fn take(&mut self, most: usize) -> Vec<Url> {
        self.waiting.drain(..most.min(self.waiting.len())).collect()
    }
}

/// `/orders/1` and `/orders/2?sort=date` are one page with other data, so one stands for both.
fn shape(url: &Url) -> String {
    let path = format!(
        "{}/{}",
        url.path().trim_end_matches("index.html"),
        url.fragment().unwrap_or_default()
    );
    let segments = path.split('/').filter(|segment| !segment.is_empty());
    let general = segments.map(|segment| {
        if segment.parse::<u64>().is_ok() {
            "0"
        } else {
            segment
        }
    });
    general.collect::<Vec<_>>().join("/")
}
