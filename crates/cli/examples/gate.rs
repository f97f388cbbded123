//! The gate in another tool, without the pipeline: take a snapshot, verify it, record, and ask.
//!
//! `cargo run --example gate -- CHECKOUT STATE_FOLDER 'npm test'`
#![expect(clippy::print_stdout, reason = "this is a program")]

use std::error::Error;
use std::path::Path;

use ibni_evidence::{Facts, Kind, Outcome, Policy, Run, SqliteStore, Store, Subject, gate};
use ibni_git::{Git, Repo};
use ibni_process::{Cancel, Command, Containment, Env, Log, Redactor, Scope};

fn main() -> Result<(), Box<dyn Error>> {
    let args: Vec<String> = std::env::args().skip(1).collect();
    let [checkout, state, check] = &args[..] else {
        return Err("give a checkout, a state folder and a command".into());
    };
    let env = std::env::vars_os().collect();
    let is_open = verify(checkout.as_ref(), &std::path::absolute(state)?, check, &env)?;
    println!("the gate is {}", if is_open { "open" } else { "shut" });
    Ok(())
}

/// Runs `check`, records the run, and says whether the gate is open.
fn verify(checkout: &Path, state: &Path, check: &str, env: &Env) -> Result<bool, Box<dyn Error>> {
    let repo = Repo::discover(&Git::new(env.iter()), checkout)?
        .with_private_objects(&state.join("objects"))?;
    let store = SqliteStore::open(&state.join("store.db"))?;

    let subject = Subject::new("my-repository", repo.root(), repo.snapshot()?.tree);
    let mut run = Run::new(Kind::Verify, subject.clone(), check);
    let log = Log::create(state.join("verify.log"), Redactor::new(env))?;
    let scope = Scope::open(state.join("scopes"), Containment::ProcessGroup)?;
    let exit = scope
        .run(
            &Command::shell(check, repo.root(), env),
            &log,
            &Cancel::new(),
        )?
        .exit;
    run.finish(match exit.success() {
        // This runs in place; `ibni_worktree` lends clean copies.
        true if repo.snapshot()?.tree != subject.tree => Outcome::Invalidated,
        true => Outcome::Passed,
        false => Outcome::Failed,
    });
    store.save(&run)?;

    let gate = gate::judge(
        &Policy::verified_by(check),
        &Facts::new(subject).recall(&store)?,
    );
    Ok(gate.open)
}

#[test]
fn only_a_pass_that_changes_nothing_opens_the_gate() {
    let world = ibni_testkit::World::new();
    let (shop, env) = (
        world.project("shop", &[("price", "250")]),
        world.vars().collect(),
    );
    let opens = |check| verify(shop.path(), &world.path("state"), check, &env).unwrap();
    assert!(opens("grep 250 price"));
    assert!(!opens("grep 300 price"));
    assert!(!opens("echo 300 > price"));
}
