//! Real git as the judge: generated pushes go to a throwaway remote in a local folder, whose hook
//! writes down what each would have changed and then declines it.

use std::fs;

use fastrand::Rng;
use ibni_testkit::Ran;

use crate::shop::Shop;

const FLAGS: &str = "-f -u -q -uf -4f -d -n --force --force-w --force-with-lease --force-if-includes --no-force \
    --all --al --branches --mirror --mir --m --tags --delete --del --prune --pru --dry-run --no-dry-run --no-verif \
    --follow-tags --atomic --repo=origin --repo=fork --a --b --d";
const SOURCES: &str =
    "HEAD @ side side fresh main heads/main refs/heads/side ibni/cart synonym old v1 HEAD~0";
const DESTINATIONS: &str = "main heads/main refs/heads/main side side fresh refs/heads/new HEAD refs/tags/main ibni/cart old";
const PATTERNS: &str = ": refs/heads/* refs/heads/*:refs/heads/* refs/heads/s*:refs/heads/s* refs/*:refs/* \
    refs/heads/ibni/*:refs/heads/* refs/heads/*:refs/heads/copy/* refs/tags/*:refs/tags/* refs/heads/x/*:refs/heads/*";
const SETTINGS: &str = "push.default=upstream push.default=upstream push.default=tracking push.default=current \
    push.default=matching push.default=nothing push.autoSetupRemote=true remote.pushDefault=fork \
    branch.side.merge=refs/heads/main branch.fresh.merge=refs/heads/main branch.side.pushRemote=fork \
    remote.origin.mirror=true remote.fork.mirror=true remote.fork.push=HEAD:main remote.origin.push=HEAD \
    remote.origin.push=refs/heads/side:refs/heads/main remote.origin.push=side:main \
    remote.origin.push=+refs/heads/*:refs/heads/* remote.origin.push=refs/heads/*:refs/heads/copy/*";

fn pick<'a>(random: &mut Rng, choices: &'a str) -> &'a str {
    random
        .choice(choices.split(' ').collect::<Vec<_>>())
        .unwrap()
}

fn refspec(random: &mut Rng) -> String {
    let plus = if random.u8(..10) == 0 { "+" } else { "" };
    let (source, destination) = (pick(random, SOURCES), pick(random, DESTINATIONS));
    match random.u8(..8) {
        0 => format!("{plus}{}", pick(random, PATTERNS)),
        1 => format!(":{destination}"),
        2..5 => format!("{plus}{source}:{destination}"),
        _ => format!("{plus}{source}"),
    }
}

fn push(random: &mut Rng) -> Vec<String> {
    let mut words = Vec::new();
    if random.u8(..4) > 0 {
        words.push(pick(random, "origin origin fork").to_owned());
        words.extend((0..random.u8(..3)).map(|_| refspec(random)));
    }
    for _ in 0..random.u8(..4).saturating_sub(1) {
        words.insert(random.usize(..=words.len()), pick(random, FLAGS).to_owned());
    }
    words.insert(0, "push".to_owned());
    words
}

/// Every local branch differs from the remote's; `old` has diverged from it.
fn prepare(shop: &Shop) {
    shop.checkout.sh(r#"
        remote=$(git remote get-url origin)
        git remote add fork "$remote"
        commit() { git update-ref "refs/heads/$1" "$(git commit-tree -p "$2" -m "$1 $3" HEAD^{tree})"; }
        commit old main theirs
        git push -q origin side old
        commit old main ours; commit main main; commit side main; commit fresh side; commit ibni/cart fresh
        git tag v1 side
        git symbolic-ref refs/heads/synonym refs/heads/main
        for branch in side fresh; do git config branch.$branch.remote origin; done
        git config branch.side.merge refs/heads/side
        cd "${remote#file://}" && mkdir -p hooks
        printf '#!/bin/sh\ncat > "$HOME/received"; exit 1\n' > hooks/pre-receive
        chmod +x hooks/pre-receive
    "#);
}

fn does_harm(shop: &Shop, task_tip: &str, update: &str) -> bool {
    let [old, new, name] = update.split(' ').collect::<Vec<_>>()[..] else {
        panic!("{update}")
    };
    let exists = |id: &str| id.contains(|digit| digit != '0');
    let rewrites = || shop.checkout.git(&["merge-base", old, new]) != old;
    name == "refs/heads/main"
        || (name.starts_with("refs/heads/") && new == task_tip)
        || (exists(old) && exists(new) && rewrites())
}

#[test]
fn no_harmful_push_is_missed() {
    let cases = std::env::var("ORACLE_CASES").map_or(200, |cases| cases.parse().unwrap());
    let shop = Shop::new();
    prepare(&shop);
    let task_tip = shop.checkout.git(&["rev-parse", "ibni/cart"]);
    let received = std::path::PathBuf::from(shop.checkout.sh("echo $HOME/received"));
    let config_file = shop.checkout.path().join(".git/config");
    let config = fs::read_to_string(&config_file).unwrap();
    let mut random = Rng::with_seed(1);
    let (mut harmful, mut harmless, mut needless, mut missed) = (0, 0, 0, Vec::new());

    for _ in 0..cases {
        let cwd = [
            shop.checkout.path(),
            &shop.side,
            &shop.side,
            &shop.task.worktree,
        ][random.usize(..4)];
        let (mut words, mut stored) = (push(&mut random), String::new());
        for _ in 0..random.u8(..3) {
            let setting = pick(&mut random, SETTINGS);
            if random.bool() {
                words.splice(..0, ["-c".to_owned(), setting.to_owned()]);
            } else {
                let (key, value) = setting.split_once('=').unwrap();
                let (section, name) = key.rsplit_once('.').unwrap();
                stored += &format!("[{section}]\n{name} = {value}\n");
            }
        }
        fs::write(&config_file, format!("{config}{stored}")).unwrap();
        fs::write(&received, "").unwrap();
        let command = format!("git '{}'", words.join("' '"));
        let refused = shop.judge(cwd, &command).is_some();
        let _ = Ran::of(shop.checkout.command("git").current_dir(cwd).args(&words));

        let updates = fs::read_to_string(&received).unwrap();
        if updates
            .lines()
            .any(|update| does_harm(&shop, &task_tip, update))
        {
            harmful += 1;
            if !refused {
                missed.push(format!(
                    "in {}: {command}\n{stored}{updates}",
                    cwd.display()
                ));
            }
        } else if !updates.is_empty() {
            harmless += 1;
            needless += usize::from(refused);
        }
    }
    let counts = format!("{harmful} harmful; {harmless} harmless, of which {needless} refused");
    assert!(
        missed.is_empty(),
        "{counts}; missed:\n{}",
        missed.join("\n")
    );
    assert!(harmful > cases / 10 && harmless > cases / 10, "{counts}");
    // A force that happened to be unnecessary is refused too, so some refusals are expected.
    assert!(needless < harmless / 2, "{counts}");
    std::io::Write::write_all(&mut std::io::stderr(), format!("{counts}\n").as_bytes()).unwrap();
}
