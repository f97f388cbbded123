use ibni_guard::{Action, Rule};

use crate::shop::Shop;

#[test]
fn each_listed_command_gets_its_verdict() {
    let shop = Shop::new();
    let mut wrong = Vec::new();
    for section in include_str!("commands.txt").split("\n== ").skip(1) {
        let (heading, commands) = section.split_once('\n').unwrap();
        let (folder, expected) = heading.split_once(' ').unwrap();
        let cwd = match folder {
            "shop" => shop.checkout.path(),
            "task" => &shop.task.worktree,
            _ => &shop.side,
        };
        for command in commands.lines().filter(|line| !line.is_empty()) {
            let refusal = shop.judge(cwd, &command.replace('⏎', "\n"));
            let verdict = refusal.map_or("none".into(), |refusal| format!("{:?}", refusal.rule));
            if verdict != expected {
                wrong.push(format!("{heading}, but {verdict}: {command}"));
            }
        }
    }
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
}

#[test]
fn an_edit_in_the_users_checkout_is_sent_to_the_tasks_copy() {
    let shop = Shop::new();
    let task = &shop.task.worktree;
    std::os::unix::fs::symlink(shop.checkout.path(), task.join("link")).unwrap();
    let edit = |file: &str| shop.act(task, Action::Edit(&[file.to_owned()]));

    for file in [
        &format!("{}/src/new.js", shop.checkout.path().display()),
        "link/src/new.js",
    ] {
        let refusal = edit(file).unwrap();
        assert_eq!(refusal.rule, Rule::UsersCheckout);
        assert!(
            refusal.fix.ends_with("worktrees/cart/src/new.js"),
            "{refusal}"
        );
    }
    assert_eq!(edit("../../ibni.db").unwrap().rule, Rule::State);
    assert_eq!(edit("src/new.js"), None);
    assert_eq!(shop.judge(task, "rm link"), None);
    assert!(shop.judge(task, "rm -r link/").is_some());
}

#[test]
fn a_default_branch_of_any_name_is_protected() {
    let shop = Shop::new();
    assert_eq!(shop.judge(&shop.side, "git push origin HEAD:live"), None);
    shop.checkout
        .sh("git push -q origin main:live && git remote set-head origin live");
    let refusal = shop.judge(&shop.side, "git push origin HEAD:live").unwrap();
    assert_eq!(refusal.rule, Rule::ProtectedBranch);
}

#[test]
fn a_forges_merge_tool_is_refused() {
    let shop = Shop::new();
    let call = |name| {
        shop.act(&shop.side, Action::Tool(name))
            .map(|refusal| refusal.rule)
    };
    assert_eq!(call("mcp__github__merge_pull_request"), Some(Rule::Merge));
    assert_eq!(call("mcp__gitlab__get_merge_request"), None);
}

#[test]
fn ordinary_commands_open_no_repository() {
    let shop = Shop::new();
    let command = "git status && git checkout -b x && git commit -am x && npm test > log; rm log";
    assert_eq!(shop.judge(&shop.task.worktree, command), None);
    assert_eq!(shop.opened.get(), 0);
}
