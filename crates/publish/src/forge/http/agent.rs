//! The HTTP agent: the system's certificates, the user's proxy and time limits.

use std::sync::Arc;
use std::time::Duration;

use ibni_process::Env;
use ureq::tls::{RootCerts, TlsConfig};
use ureq::{Agent, Proxy};
use url::Url;

use super::{Method, Reply, Request};
use crate::forge::token::first;
use crate::forge::{ForgeError, ForgeKind, Site};

const CONNECT_LIMIT: Duration = Duration::from_secs(10);
const ANSWER_LIMIT: Duration = Duration::from_secs(30);
const WHOLE_LIMIT: Duration = Duration::from_secs(180);

pub(super) fn build(site: &Site, env: &Env) -> Agent {
    #[allow(
        deprecated,
        reason = "ring lacks post-quantum key exchange, but builds far faster than aws-lc"
    )]
    let provider = rustls::crypto::ring::default_provider();
    let tls = TlsConfig::builder()
        .root_certs(RootCerts::PlatformVerifier)
        .unversioned_rustls_crypto_provider(Arc::new(provider));
    Agent::config_builder()
        .tls_config(tls.build())
        .proxy(proxy(site, env))
        .user_agent(concat!("ibni/", env!("CARGO_PKG_VERSION")))
        .http_status_as_error(false)
        .max_redirects(0)
        .timeout_connect(Some(CONNECT_LIMIT))
        .timeout_recv_response(Some(ANSWER_LIMIT))
        .timeout_global(Some(WHOLE_LIMIT))
        .build()
        .into()
}

/// The proxy that curl, and so git, would use for the site. This machine needs none.
fn proxy(site: &Site, env: &Env) -> Option<Proxy> {
    let api = Url::parse(&site.api).ok()?;
    let host = api.host_str()?;
    let exempt = first(env, &["no_proxy", "NO_PROXY"]).unwrap_or_default();
    let mut exempt = (exempt.split(',').map(str::trim)).chain(["localhost", "127.0.0.1", "[::1]"]);
    if exempt.any(|entry| {
        let domain = entry.trim_start_matches(['*', '.']);
        entry == "*" || format!(".{host}").ends_with(&format!(".{domain}"))
    }) {
        return None;
    }
    let names = match api.scheme() {
        "https" => ["https_proxy", "HTTPS_PROXY", "all_proxy", "ALL_PROXY"],
        _ => ["http_proxy", "HTTP_PROXY", "all_proxy", "ALL_PROXY"],
    };
    Proxy::new(&first(env, &names)?).ok()
}

/// Whether the server answers as this kind of forge does to a caller with no token.
pub(in crate::forge) fn answers_as(site: &Site, env: &Env) -> Result<bool, ForgeError> {
    let path = match site.kind {
        ForgeKind::GitHub => "meta",
        ForgeKind::GitLab | ForgeKind::Gitea => "version",
    };
    let request = Request::new(Method::GET, format!("{}/{path}", site.api));
    let response = build(site, env).get(&request.url).call();
    let reply = Reply::read(response.map_err(|e| request.unreachable(e))?, &request)?;
    let json = reply.json();
    let says = |text| json["message"].as_str().is_some_and(|m| m.contains(text));
    Ok(match site.kind {
        ForgeKind::GitHub => reply.header("x-github-request-id").is_some(),
        ForgeKind::GitLab => reply.header("x-gitlab-meta").is_some() || says("401 Unauthorized"),
        ForgeKind::Gitea => json["version"].is_string() || says("Only signed in user"),
    })
}
