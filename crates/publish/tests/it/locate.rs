//! Nothing here connects to a named host: each is a public forge or has its kind given.

use ibni_process::{Containment, Env, Scope};
use ibni_publish::forge::{Address, Connection, ForgeError, ForgeKind, Locator};
use ibni_testforge::{Reply, Server};
use ibni_testkit::World;
use serde_json::json;

use ForgeKind::{GitHub, GitLab, Gitea};

fn connect(
    remote: &str,
    kind: Option<ForgeKind>,
    vars: &[(&str, &str)],
) -> Result<Option<Connection>, ForgeError> {
    let world = World::new();
    let bin = world.folder("bin");
    bin.script(
        "ssh",
        r#"case "$2" in work) echo "hostname ssh.github.com";; *) echo "hostname $2";; esac"#,
    );
    bin.script("gh", r#"echo "${GH_ENTERPRISE_TOKEN:-$GH_LOGIN}""#);
    bin.script("glab", r#"echo "${GITLAB_TOKEN:-$GLAB_LOGIN}""#);
    let mut env = Env::from_iter(vars.iter().copied());
    env.set("PATH", bin.path());
    let scope = Scope::open(world.path("scopes"), Containment::ProcessGroup).unwrap();
    Locator {
        env: &env,
        scope: &scope,
        kind,
    }
    .connect(remote)
}

#[test]
fn remotes_lead_to_their_api() {
    let tokens = [
        ("GH_TOKEN", "t"),
        ("GH_ENTERPRISE_TOKEN", "t"),
        ("GITLAB_TOKEN", "t"),
        ("GITEA_TOKEN", "t"),
    ];
    for (remote, kind, api, repository) in [
        (
            "git@github.com:shop/desk.git",
            None,
            "https://api.github.com",
            "shop/desk",
        ),
        (
            "work:shop/desk",
            None,
            "https://api.github.com",
            "shop/desk",
        ),
        (
            "http://me:pw@GitHub.com/shop/desk/",
            Some(Gitea),
            "https://api.github.com",
            "shop/desk",
        ),
        (
            "me@shop.ghe.com:shop/desk.git",
            None,
            "https://api.shop.ghe.com",
            "shop/desk",
        ),
        (
            "ssh://git@git.invalid:2222/shop/desk.git",
            Some(GitHub),
            "https://git.invalid/api/v3",
            "shop/desk",
        ),
        (
            "https://gitlab.com/a/b/desk.git",
            None,
            "https://gitlab.com/api/v4",
            "a/b/desk",
        ),
        (
            "http://git.invalid:3000/git/shop/desk",
            Some(Gitea),
            "http://git.invalid:3000/git/api/v1",
            "shop/desk",
        ),
    ] {
        let found = connect(remote, kind, &tokens).unwrap().unwrap();
        assert_eq!(
            (&*found.site.api, &*found.repository),
            (api, repository),
            "{remote}"
        );
    }
    let named = [
        ("GITLAB_TOKEN", "t"),
        ("GITLAB_HOST", "https://git.invalid:8443/lab/"),
    ];
    for remote in [
        "git@git.invalid:a/b/desk.git",
        "https://git.invalid:8443/lab/a/b/desk",
    ] {
        let found = connect(remote, None, &named).unwrap().unwrap();
        assert_eq!(
            (&*found.site.api, &*found.repository),
            ("https://git.invalid:8443/lab/api/v4", "a/b/desk")
        );
    }
    for folder in [
        "/srv/desk.git",
        "../a:b/desk",
        "file:///srv/a/desk",
        "ext::sh -c a/b",
    ] {
        assert!(
            connect(folder, Some(Gitea), &tokens).unwrap().is_none(),
            "{folder}"
        );
    }
}

#[test]
fn a_token_goes_only_to_the_server_that_it_is_for() {
    let token =
        |remote, kind, vars: &[_]| connect(remote, kind, vars).map(|found| found.unwrap().token);
    let (public, own) = ("https://github.com/a/b", "https://git.invalid/a/b");
    assert_eq!(
        token(public, None, &[("GH_TOKEN", ""), ("GITHUB_TOKEN", "t\r\n")]).unwrap(),
        "t"
    );
    assert_eq!(
        token(
            public,
            None,
            &[("GH_ENTERPRISE_TOKEN", "t"), ("GH_LOGIN", "login")]
        )
        .unwrap(),
        "login"
    );
    assert_eq!(
        token(own, Some(GitLab), &[("GLAB_LOGIN", "login")]).unwrap(),
        "login"
    );
    assert!(matches!(
        token(public, None, &[("GH_TOKEN", "a\nb")]),
        Err(ForgeError::BadToken(_))
    ));
    for (kind, vars) in [
        (GitHub, [("GH_TOKEN", "t"), ("GITEA_TOKEN", "t")]),
        (
            GitHub,
            [("GH_ENTERPRISE_TOKEN", "t"), ("GH_HOST", "other.invalid")],
        ),
        (
            GitLab,
            [("GITLAB_TOKEN", "t"), ("GITLAB_HOST", "other.invalid")],
        ),
        (
            Gitea,
            [("GITEA_TOKEN", "t"), ("GITEA_HOST", "other.invalid")],
        ),
    ] {
        let said = token(own, Some(kind), &vars).unwrap_err().to_string();
        assert!(
            said.starts_with("there is no token for git.invalid; "),
            "{said}"
        );
    }
}

#[test]
fn an_unknown_server_is_asked_what_it_is_without_a_token() {
    let tokens = [
        ("GITLAB_TOKEN", "t"),
        ("GH_ENTERPRISE_TOKEN", "t"),
        ("GITEA_TOKEN", "t"),
    ];
    let found = |path: &'static str, reply: Reply| {
        let server = Server::start(move |request| {
            if request.path == path {
                reply.clone()
            } else {
                Reply::new(404, "")
            }
        });
        let found = connect(&format!("{}/shop/desk.git", server.url()), None, &tokens);
        assert!(
            server
                .exchanges()
                .iter()
                .all(|(request, _)| !request.headers.contains_key("authorization"))
        );
        found.map(|found| found.map(|found| found.site.kind))
    };
    assert_eq!(
        found(
            "/api/v1/version",
            Reply::new(200, json!({"version": "1.25"}))
        )
        .unwrap(),
        Some(Gitea)
    );
    assert_eq!(
        found(
            "/api/v3/meta",
            Reply::new(401, "").header("x-github-request-id", 1)
        )
        .unwrap(),
        Some(GitHub)
    );
    assert_eq!(found("/", Reply::new(200, "")).unwrap(), None);
    let gitlab = found(
        "/api/v4/version",
        Reply::new(401, json!({"message": "401 Unauthorized"})),
    );
    assert!(
        gitlab
            .unwrap_err()
            .to_string()
            .contains("GITLAB_HOST=127.0.0.1:")
    );
}

#[test]
fn any_page_of_a_pull_request_names_it() {
    for url in [
        "https://github.com/shop/desk/pull/7/files?w=1#diff",
        " https://git.invalid/shop/desk/pulls/7/",
        "https://gitlab.com/shop/desk/-/merge_requests/7/diffs",
    ] {
        let (address, number) = Address::of_pull(url).unwrap();
        assert_eq!((&*address.path, number), ("shop/desk", 7));
    }
    assert_eq!(
        Address::of_pull("https://github.com/shop/desk/issues/7"),
        None
    );
}
