//! Pull requests, from `publish` to `sweep`.

mod ci;
mod gitea;
mod history;
mod publishing;
mod runners;

use ibni_testforge::{Fake, TOKEN};
use ibni_testkit::Folder;
use serde_json::{Value, json};

use crate::support::{Ibni, PRICE_CHECK, world};

/// A project whose git is a local folder and whose forge is a fake.
fn on_fake(fake: &Fake, settings: Value) -> Folder {
    let world = world()
        .with_var("GH_ENTERPRISE_TOKEN", TOKEN)
        .with_var("GITLAB_TOKEN", TOKEN);
    let template = (
        ".github/pull_request_template.md",
        "## Risk\n\n- [ ] Docs\n",
    );
    let desk = world.project(
        "desk",
        &[
            (".mexxi.json", &settings.to_string()),
            ("price.txt", "250\n"),
            template,
        ],
    );
    let rewrite = format!("url.{}.insteadOf", world.path("desk.git").display());
    desk.git(&["config", "--global", &rewrite, &fake.remote()]);
    desk.git(&["remote", "set-url", "origin", &fake.remote()]);
    desk
}

pub(crate) fn on_github() -> (Fake, Folder) {
    let fake = Fake::github();
    let desk = on_fake(&fake, json!({"verify": PRICE_CHECK, "forge": "github"}));
    (fake, desk)
}

pub(crate) fn change(task: &Folder, price: &str) -> String {
    let commit = task
        .write("price.txt", format!("{price}\n"))
        .commit(&format!("Charge {price}\n\nSigned-off-by: Test"));
    task.ibni(&["check"]).success();
    commit
}
