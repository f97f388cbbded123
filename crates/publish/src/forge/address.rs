//! Reading the addresses of remotes and pull requests.

use std::fmt;

use url::Url;

/// A kind of forge.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ForgeKind {
    /// GitHub, or GitHub Enterprise.
    GitHub,
    /// GitLab.
    GitLab,
    /// Gitea or Forgejo.
    Gitea,
}

impl ForgeKind {
    pub(super) const ALL: [Self; 3] = [Self::Gitea, Self::GitHub, Self::GitLab];

    /// The most bytes that a description may have.
    pub fn description_limit(self) -> usize {
        match self {
            Self::GitHub | Self::Gitea => 65_000,
            Self::GitLab => 1_000_000,
        }
    }

    /// The kind that a public forge's host has.
    pub(super) fn of_host(host: &str) -> Option<Self> {
        match host {
            "github.com" => Some(Self::GitHub),
            "gitlab.com" => Some(Self::GitLab),
            "gitea.com" | "codeberg.org" => Some(Self::Gitea),
            _ => host.ends_with(".ghe.com").then_some(Self::GitHub),
        }
    }
}

impl fmt::Display for ForgeKind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Debug::fmt(self, f)
    }
}

/// A forge's server. No address ends in a slash.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Site {
    /// What it runs.
    pub kind: ForgeKind,
    /// The root of its pages.
    pub web: String,
    /// The root of its REST API.
    pub api: String,
    /// Where GitHub takes attachments. Enterprise has no such place.
    pub uploads: Option<String>,
}

impl Site {
    /// The forge whose pages are at `web`.
    pub fn new(kind: ForgeKind, web: &str) -> Self {
        let web = web.trim_end_matches('/');
        let host = web.strip_prefix("https://").unwrap_or_default();
        let api = match kind {
            ForgeKind::GitHub if ForgeKind::of_host(host) == Some(kind) => {
                format!("https://api.{host}")
            }
            ForgeKind::GitHub => format!("{web}/api/v3"),
            ForgeKind::GitLab => format!("{web}/api/v4"),
            ForgeKind::Gitea => format!("{web}/api/v1"),
        };
        Self {
            kind,
            web: web.to_owned(),
            api,
            uploads: (host == "github.com").then(|| "https://uploads.github.com".to_owned()),
        }
    }

    /// Its host, with the port if that is not the usual one.
    pub fn authority(&self) -> &str {
        self.web.split('/').nth(2).unwrap_or_default()
    }
}

/// Where a repository is on the network, without any user name or password.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Address {
    /// The host, which for SSH may be an alias.
    pub host: String,
    /// The scheme, host and port, if it is reached over HTTP.
    pub origin: Option<String>,
    /// The path, without `.git` or slashes at its ends.
    pub path: String,
}

impl Address {
    /// Reads a remote's URL. A folder on this machine has no address.
    pub fn of_remote(remote: &str) -> Option<Self> {
        let url = match remote.split_once(':')? {
            (_, rest) if rest.starts_with("//") => Url::parse(remote).ok()?,
            (host, path) if !host.contains('/') && !path.starts_with(':') => {
                Url::parse(&format!("ssh://{host}/{path}")).ok()?
            }
            _ => return None,
        };
        let path = url.path().trim_matches('/');
        let path = path.strip_suffix(".git").unwrap_or(path);
        let over_http = matches!(url.scheme(), "http" | "https");
        let known = over_http || matches!(url.scheme(), "ssh" | "git+ssh" | "ssh+git" | "git");
        let host = url.host_str()?.to_ascii_lowercase();
        (known && path.contains('/') && !host.starts_with('-')).then(|| Self {
            host,
            origin: over_http.then(|| url.origin().ascii_serialization()),
            path: path.to_owned(),
        })
    }

    /// Reads the URL of any page of a pull request: its repository and its number.
    pub fn of_pull(url: &str) -> Option<(Self, u64)> {
        let page = Self::of_remote(url.trim()).filter(|page| page.origin.is_some())?;
        let markers = [
            "/-/merge_requests/",
            "/merge_requests/",
            "/pulls/",
            "/pull/",
        ];
        markers.iter().find_map(|marker| {
            let (path, rest) = page.path.rsplit_once(marker)?;
            let number = rest.split('/').next()?.parse().ok()?;
            let path = path.to_owned();
            Some((
                Self {
                    path,
                    ..page.clone()
                },
                number,
            ))
        })
    }

    /// Whether it is the repository that a forge calls `repository`.
    pub fn names(&self, repository: &str) -> bool {
        let whole = |path: &str| format!("/{}", path.to_ascii_lowercase());
        whole(&self.path).ends_with(&whole(repository))
    }
}
