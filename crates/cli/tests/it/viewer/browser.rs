//! The viewer in a real browser.

use std::time::Duration;

use fantoccini::elements::Element;
use fantoccini::{Client, ClientBuilder, Locator};
use hyper_util::client::legacy::connect::HttpConnector;
use ibni_process::{Command, Containment, Env, Log, Redactor, Scope};
use ibni_testkit::{Folder, eventually};
use serde_json::json;

use super::{HOSTILE, ask_first, failing_task, link};
use crate::support::{Ibni, text};

/// Chromium behind its driver. The scope stops both, however the test ends.
struct Browser {
    client: Client,
    _driver: ibni_process::Child,
    _scope: Scope,
}

impl Browser {
    async fn start(folder: &Folder) -> Self {
        let world = folder.world();
        let env: Env = world.vars().collect();
        let scope = Scope::open(world.path("scopes"), Containment::ProcessGroup).unwrap();
        let log = Log::create(world.path("driver.log"), Redactor::default()).unwrap();
        let driver = scope
            .spawn(
                &Command::new("chromedriver", world.path(""), &env).arg("--port=0"),
                &log,
            )
            .unwrap();
        let said = || std::fs::read_to_string(log.path()).ok();
        let port: u16 = eventually("chromedriver", || {
            said()?
                .split("successfully on port ")
                .nth(1)?
                .split('.')
                .next()?
                .parse()
                .ok()
        });
        let mut args = vec![
            "--headless",
            "--disable-gpu",
            "--disable-quic",
            "--disable-background-networking",
            "--disable-component-update",
            "--disable-sync",
            "--no-first-run",
        ];
        args.extend(
            rustix::process::geteuid()
                .is_root()
                .then_some("--no-sandbox"),
        );
        let capabilities = json!({ "goog:chromeOptions": { "args": args } })
            .as_object()
            .unwrap()
            .clone();
        let client = ClientBuilder::new(HttpConnector::new())
            .capabilities(capabilities)
            .connect(&format!("http://127.0.0.1:{port}"))
            .await
            .unwrap();
        Self {
            client,
            _driver: driver,
            _scope: scope,
        }
    }

    /// Waits for an element of this kind that holds these words.
    async fn see(&self, kind: &str, words: &str) -> Element {
        let path = format!("//{kind}[contains(., {})]", json!(words));
        let wait = self.client.wait().at_most(Duration::from_secs(60));
        wait.for_element(Locator::XPath(&path))
            .await
            .unwrap_or_else(|error| panic!("{path}: {error}"))
    }

    async fn press(&self, button: &str, comment: &str) {
        let button = self.see("button", button).await;
        self.client
            .find(Locator::Css("[name=comment]"))
            .await
            .unwrap()
            .send_keys(comment)
            .await
            .unwrap();
        button.click().await.unwrap();
    }
}

#[tokio::test]
async fn a_person_follows_a_link_approves_rejects_and_asks_for_changes() {
    let task = failing_task();
    ask_first(&task);
    let request = || task.json(&["tests", "run", "--kind", "unit"], 4);
    let first = request();
    let browser = Browser::start(&task).await;
    link(&task, &[]);
    browser.client.goto(&text(&first["url"])).await.unwrap();
    browser.see("p", "can only read").await;

    let shown = task.at_terminal(&["open"]);
    browser
        .client
        .goto(
            shown
                .split_whitespace()
                .find(|word| word.contains("#pair="))
                .unwrap(),
        )
        .await
        .unwrap();
    browser.see("button", "Accept").await;
    browser.client.goto(&text(&first["url"])).await.unwrap();
    browser.see("code", "module.exports = 300").await;
    browser.press("Reject", "not on this machine").await;
    browser
        .see("p", "rejected by a person: not on this machine")
        .await;
    assert!(!task.world().path("ran").exists());

    browser.client.goto(&text(&request()["url"])).await.unwrap();
    browser.press("Approve", "").await;
    // The page follows the run to its end by itself.
    let place = browser.see("a", "price.test.js:7").await;
    assert!(
        browser
            .see("summary", "onerror")
            .await
            .text()
            .await
            .unwrap()
            .contains(HOSTILE)
    );
    assert!(browser.client.title().await.unwrap().starts_with("unit"));
    place.click().await.unwrap();
    browser
        .see(
            "div[@id='L7'][contains(@class, 'marked')]",
            "assert.strictEqual(price, 250)",
        )
        .await;

    browser.client.goto(&link(&task, &[])).await.unwrap();
    browser.see("button", "Accept").await;
    task.write("price.js", "module.exports = 301;\n");
    browser.press("Accept", "").await;
    browser.see("p", "changed since you looked").await;
    browser.client.refresh().await.unwrap();
    browser.press("Request changes", "keep it at 250").await;
    browser.see("span", "changes requested").await;
    task.ibni(&["status"]).success().says("keep it at 250");
    browser
        .press("Waive tests", "the price is meant to change")
        .await;
    browser.see("span", "waived by a person").await;
    browser.client.clone().close().await.unwrap();
}
