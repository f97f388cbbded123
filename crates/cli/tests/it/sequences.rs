//! No sequence of edits, commits and runs gets a tree pushed whose newest verify did not pass.

use std::collections::HashMap;

use ibni_testkit::Folder;
use proptest::prelude::*;
use proptest::sample::select;
use proptest::test_runner::RngSeed;

use crate::support::{Ibni, shop, text};

/// Fails on a bad price, or when `UNLUCKY` is set; waits to be cancelled when `HANG` is.
const VERIFY: &str =
    "[ -z \"$HANG\" ] || sleep 100; [ -z \"$UNLUCKY\" ] && grep -qx '[0-9]*' price.txt";

#[derive(Clone, Debug)]
enum Action {
    Edit(&'static str),
    Git(&'static str),
    Verify,
    Flake,
    Hang,
    Cancel,
    Publish { draft: bool },
}

fn action() -> impl Strategy<Value = Action> {
    let git = [
        "commit -qam Work",
        "commit -qam Work",
        "commit -qa --amend -m Amended",
        "reset -q --hard",
        "reset -q --soft HEAD~",
        "reset -q --hard HEAD~",
    ];
    prop_oneof![
        3 => select(&["300", "400", "free"][..]).prop_map(Action::Edit),
        4 => select(git.to_vec()).prop_map(Action::Git),
        4 => Just(Action::Verify),
        1 => Just(Action::Flake),
        1 => Just(Action::Hang),
        1 => Just(Action::Cancel),
        4 => any::<bool>().prop_map(|draft| Action::Publish { draft }),
    ]
}

/// A tree is known by its price.
#[derive(Default)]
struct Model {
    newest_passed: HashMap<String, bool>,
    hanging: Vec<(String, String)>,
}

impl Model {
    fn cancel_all(&mut self, task: &Folder) {
        for (price, id) in self.hanging.drain(..) {
            task.ibni(&["runs", "cancel", &id]).success();
            self.newest_passed.insert(price, false);
        }
    }

    fn apply(&mut self, task: &Folder, action: &Action) {
        let price = task.read("price.txt").trim().to_owned();
        match action {
            Action::Edit(price) => drop(task.write("price.txt", format!("{price}\n"))),
            Action::Git(command) => drop(task.sh(&format!("[ $(git rev-list --count HEAD) -gt 1 ] || git commit -q --allow-empty -m Room; git {command} || true"))),
            Action::Verify => {
                task.ibni(&["verify"]).exits(i32::from(price == "free"));
                self.newest_passed.insert(price.clone(), price != "free");
            }
            Action::Flake => {
                task.with_var("UNLUCKY", "1").ibni(&["verify"]).exits(1);
                self.newest_passed.insert(price, false);
            }
            // A second would take the last slot.
            Action::Hang if !self.hanging.is_empty() => {}
            Action::Hang => self.hanging.push((price, text(&task.with_var("HANG", "1").json(&["verify", "--detach"], 0)["id"]))),
            Action::Cancel => self.cancel_all(task),
            Action::Publish { draft } => self.publish(task, *draft),
        }
    }

    fn publish(&self, task: &Folder, draft: bool) {
        task.sh("git push -q origin :agent/work 2>/dev/null || true");
        let price = task.git(&["show", "HEAD:price.txt"]);
        let has_commit = task.git(&["rev-list", "--count", "HEAD"]) != "1";
        let is_green = self.newest_passed.get(&price) == Some(&true)
            && self.hanging.iter().all(|(other, _)| *other != price);
        let ran = task.ibni(if draft {
            &["publish", "--draft"]
        } else {
            &["publish"]
        });
        match task.pushed("agent/work") {
            Some(commit) => assert!(
                is_green && commit == task.git(&["rev-parse", "HEAD"]),
                "pushed {price}\n{ran}"
            ),
            None => assert!(!(is_green && has_commit && draft), "refused {price}\n{ran}"),
        }
    }
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 10, max_shrink_iters: 20, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn only_a_tree_whose_newest_verify_passed_is_pushed(actions in prop::collection::vec(action(), 10..24)) {
        let task = shop(VERIFY).green_task("work");
        let mut model = Model::default();
        model.newest_passed.insert("250".into(), true);
        for action in &actions {
            model.apply(&task, action);
        }
        model.cancel_all(&task);
    }
}
