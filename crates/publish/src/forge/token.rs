//! Which token is meant for which server.

use ibni_process::Env;
use url::Url;

use super::{ForgeError, ForgeKind, Locator, Site};

const GITHUB: &[&str] = &["GH_TOKEN", "GITHUB_TOKEN"];
const ENTERPRISE: &[&str] = &["GH_ENTERPRISE_TOKEN", "GITHUB_ENTERPRISE_TOKEN"];
const GITLAB: &[&str] = &["GITLAB_TOKEN", "GITLAB_ACCESS_TOKEN"];
const GITEA: &[&str] = &["GITEA_TOKEN", "FORGEJO_TOKEN"];

/// The server that the user's variables say their token is for.
pub(super) fn named_server(env: &Env, kind: ForgeKind) -> Option<Url> {
    let names: &[&str] = match kind {
        ForgeKind::GitHub => &["GH_HOST"],
        ForgeKind::GitLab => &["GITLAB_HOST", "GL_HOST", "CI_SERVER_URL"],
        ForgeKind::Gitea => &["GITEA_HOST"],
    };
    let server = first(env, names)?;
    match server.contains("://") {
        true => Url::parse(&server).ok(),
        false => Url::parse(&format!("https://{server}")).ok(),
    }
}

pub(super) fn find(locator: &Locator<'_>, site: &Site) -> Result<String, ForgeError> {
    let host = site.authority();
    let found = first(locator.env, variables(locator, site)).or_else(|| login(locator, site));
    match found {
        Some(token) if token.bytes().all(|byte| byte.is_ascii_graphic()) => Ok(token),
        Some(_) => Err(ForgeError::BadToken(host.to_owned())),
        None => Err(ForgeError::NoToken {
            host: host.to_owned(),
            fix: fix(site),
        }),
    }
}

/// The variables whose token may go to this site.
fn variables(locator: &Locator<'_>, site: &Site) -> &'static [&'static str] {
    let web = Url::parse(&site.web).ok();
    let is_here = |named: Url| web.as_ref().is_some_and(|web| same_server(web, &named));
    let named_here = named_server(locator.env, site.kind).map(is_here);
    let public = is_public(site);
    match site.kind {
        ForgeKind::GitHub if public => GITHUB,
        _ if named_here == Some(false) => &[],
        ForgeKind::GitHub => ENTERPRISE,
        // With no server named, this token is most likely gitlab.com's.
        ForgeKind::GitLab if public || named_here.is_some() || locator.kind.is_some() => GITLAB,
        ForgeKind::GitLab => &[],
        ForgeKind::Gitea => GITEA,
    }
}

fn same_server(one: &Url, other: &Url) -> bool {
    one.host() == other.host() && one.port() == other.port()
}

fn is_public(site: &Site) -> bool {
    ForgeKind::of_host(site.authority()).is_some()
}

/// The user's stored login. Both programs would answer with a variable's token for any host.
fn login(locator: &Locator<'_>, site: &Site) -> Option<String> {
    let hidden = [GITHUB, ENTERPRISE, GITLAB, &["OAUTH_TOKEN"]].concat();
    let host = site.authority();
    match site.kind {
        ForgeKind::GitHub => locator.ask("gh", &["auth", "token", "--hostname", host], &hidden),
        ForgeKind::GitLab => {
            locator.ask("glab", &["config", "get", "token", "--host", host], &hidden)
        }
        ForgeKind::Gitea => None,
    }
}

fn fix(site: &Site) -> String {
    let host = site.authority();
    match site.kind {
        ForgeKind::GitHub if is_public(site) => {
            format!("run `gh auth login --hostname {host}`, or set GH_TOKEN")
        }
        ForgeKind::GitHub => format!(
            "run `gh auth login --hostname {host}`, or set GH_ENTERPRISE_TOKEN and GH_HOST={host}"
        ),
        ForgeKind::GitLab => format!(
            "run `glab auth login --hostname {host}`, or set GITLAB_TOKEN and GITLAB_HOST={host}"
        ),
        ForgeKind::Gitea => format!(
            "make one at {0}/user/settings/applications that can write repositories and issues, then set GITEA_TOKEN and GITEA_HOST={0}",
            site.web
        ),
    }
}

pub(super) fn first(env: &Env, names: &[&str]) -> Option<String> {
    let mut values = names.iter().filter_map(|name| env.get_str(name));
    let value = values.find(|value| !value.trim().is_empty())?;
    Some(value.trim().to_owned())
}
