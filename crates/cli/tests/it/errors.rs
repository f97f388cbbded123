//! Bad input gets its cause, its fix and the right exit status, and nothing is lost.

use crate::support::{Ibni, PRICE_CHECK, shop, text, world};

#[test]
fn outside_a_repository() {
    let error = &world().folder("empty").json(&["status"], 2)["error"];
    assert_eq!(error["code"], "no_repository");
    assert!(text(&error["hint"]).contains("git init"));
}

#[test]
fn bad_usage_is_json_too() {
    let error = &world().folder("empty").json(&["verify", "--nope"], 2)["error"];
    assert!(text(&error["message"]).contains("--nope"));
}

#[test]
fn bad_settings_give_the_line_and_the_nearest_key() {
    let shop = shop(PRICE_CHECK);
    shop.write(".mexxi.json", "{\n  \"verfy\": \"true\"\n}");
    shop.ibni(&["verify"])
        .exits(2)
        .says("line 2")
        .says("verfy")
        .says("verify");
    shop.ibni(&["doctor"]).exits(3).says("line 2");
    shop.sh("git commit -qam Typo && git push -q");
    shop.ibni(&["prepare", "one"]).exits(2).says("line 2");
    assert_eq!(shop.git(&["branch", "--list", "agent/*"]), "");
}

#[test]
fn a_missing_program_is_named() {
    let shop = shop("no-such-checker --all");
    shop.ibni(&["verify"])
        .exits(3)
        .says("setup_error")
        .says("no-such-checker");
    shop.with_var("PATH", "/nowhere")
        .ibni(&["status"])
        .exits(3)
        .says("install git");
}

#[test]
fn unknown_names() {
    let shop = shop(PRICE_CHECK);
    shop.ibni(&["runs", "show", "../nope"])
        .exits(2)
        .says("ibni runs list");
    shop.ibni(&["status", "--task", "nope"])
        .exits(2)
        .says("ibni list");
    shop.ibni(&["check", "--base", "nope"])
        .exits(2)
        .says("nope");
    shop.ibni(&["done", " "]).exits(2);
}

#[test]
fn a_task_stays_bound_to_the_state_folder_that_made_it() {
    let task = shop(PRICE_CHECK).task("one");
    task.with_var("IBNI_HOME", task.world().path("elsewhere"))
        .ibni(&["verify"])
        .exits(2)
        .says("IBNI_HOME");
}

#[test]
fn other_peoples_text_cannot_drive_the_terminal() {
    let task = shop("printf 'a\\033]0;title\\007b'; false").task("one");
    task.ibni(&["done", "red \u{1b}[31m text"])
        .success()
        .never_says("\u{1b}");
    task.with_var("CLICOLOR_FORCE", "1")
        .ibni(&["verify"])
        .exits(1)
        .never_says("\u{1b}]");
}

#[test]
fn state_is_private_but_a_folder_with_other_uses_keeps_its_permissions() {
    let shop = shop(PRICE_CHECK);
    let shared = shop.world().folder("shared");
    shared.write("other.txt", "").sh("chmod 755 .");
    shop.with_var("IBNI_HOME", shared.path())
        .ibni(&["verify"])
        .success();
    shop.ibni(&["verify"]).success();
    let modes = shared.sh("ls -ld . ../state runs store.db | cut -c1-10");
    assert_eq!(modes, "drwxr-xr-x\ndrwx------\ndrwx------\n-rw-------");
}
