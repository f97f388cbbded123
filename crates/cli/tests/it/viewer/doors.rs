//! Who may read, and who may act.

use super::{ask_first, failing_task, http, link, origin_and_root, status_of};
use crate::support::{Ibni, text};

#[test]
fn reading_takes_the_token_and_our_own_host_and_origin() {
    let task = failing_task();
    let url = link(&task, &[]);
    let (origin, root) = origin_and_root(&url);
    let page = http(&url, &[], None);
    assert_eq!(status_of(&page), 200);
    assert!(page.contains("content-security-policy: default-src 'none'"));
    for (url, headers) in [
        (format!("{origin}/"), &[][..]),
        (
            url.replace(&root, &format!("{origin}/{}", "0".repeat(32))),
            &[],
        ),
        (url.clone(), &["Host: rebound.example"]),
        (url.clone(), &["Origin: http://127.0.0.1:1"]),
    ] {
        let answer = http(&url, headers, None);
        assert!(
            status_of(&answer) == 403 && !answer.contains("price"),
            "{answer}"
        );
    }
}

#[test]
fn no_path_leaves_the_runs_folders_and_captured_markup_is_a_download() {
    let task = failing_task();
    let run = task.json(&["verify"], 0);
    let folder = task
        .world()
        .folder(std::path::Path::new(&text(&run["log"])).parent().unwrap());
    folder
        .write("captured.svg", "<svg onload='alert(1)'/>")
        .sh("ln -s ../../settings.json link.png");
    let url = link(&task, &[&text(&run["id"])]);
    assert_eq!(run["url"], url);
    for path in [
        "../../settings.json",
        "%2E%2E%2F%2E%2E%2Fstore.db",
        task.world().path("state/settings.json").to_str().unwrap(),
        "link.png",
    ] {
        assert_eq!(
            status_of(&http(&format!("{url}/file?path={path}"), &[], None)),
            404,
            "{path}"
        );
    }
    assert!(
        !http(
            &format!("{url}/source?path=../../../settings.json"),
            &[],
            None
        )
        .contains("spares")
    );
    let captured = http(&format!("{url}/file?path=captured.svg"), &[], None);
    assert!(
        captured.contains("application/octet-stream") && captured.contains("attachment"),
        "{captured}"
    );
}

#[test]
fn a_link_alone_cannot_act_and_a_pairing_code_works_once() {
    let task = failing_task();
    ask_first(&task);
    let run = task.json(&["tests", "run", "--kind", "unit"], 4);
    let (id, (origin, root)) = (text(&run["id"]), origin_and_root(&link(&task, &[])));
    let own = format!("Origin: {origin}");
    let approve = |headers: &[&str]| {
        status_of(&http(
            &format!("{root}/act"),
            headers,
            Some(&format!("act=approve&run={id}")),
        ))
    };
    assert_eq!(
        (approve(&[&own]), approve(&[&own, "X-Ibni-Pairing: guess"])),
        (403, 403)
    );
    assert!(!http(&format!("{root}/acts?run={id}"), &[], None).contains("<button"));
    task.ibni(&["open"]).success().never_says("#pair");
    assert!(!task.at_terminal(&["open", "--json"]).contains("#pair"));

    let shown = task.at_terminal(&["open"]);
    let code = &shown.split("#pair=").nth(1).unwrap()[..32];
    let pair = || {
        http(
            &format!("{root}/pair"),
            &[&own],
            Some(&format!("code={code}")),
        )
    };
    let secret = pair().rsplit('\n').next().unwrap().to_owned();
    assert_eq!(status_of(&pair()), 403);
    assert_eq!(
        task.sh(&format!(
            "grep -rl {secret} $IBNI_HOME || true; find $IBNI_HOME -name '*{secret}*'"
        )),
        ""
    );
    let paired = format!("X-Ibni-Pairing: {secret}");
    assert_eq!(
        (
            approve(&[&paired]),
            approve(&[&paired, "Origin: http://127.0.0.1:1"])
        ),
        (403, 403)
    );
    assert!(!task.world().path("ran").exists());
    assert_eq!(approve(&[&paired, &own]), 204);
    task.ibni(&["runs", "wait", &id]).exits(1);
}
