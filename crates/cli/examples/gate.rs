//! The gate in another tool, without the pipeline: take a snapshot, verify it, record, and ask.
//!
//! `cargo run --example gate -- CHECKOUT STATE_FOLDER 'npm test'`
#![expect(clippy::print_stdout, reason = "this is a program")]

use ibni_evidence::{Facts, Kind, Outcome, Policy, Run, SqliteStore, Store, Subject, gate};
use ibni_git::{Git, Repo};
use ibni_process::{Cancel, Command, Containment, Env, Log, Redactor, Scope};

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let args: Vec<String> = std::env::args().skip(1).collect();
    let [checkout, state, check] = &args[..] else {
        return Err("give a checkout, a state folder and a command".into());
    };
    let (env, state): (Env, _) = (std::env::vars_os().collect(), std::path::absolute(state)?);
    let repo = Repo::discover(&Git::new(env.iter()), checkout.as_ref())?
        .with_private_objects(&state.join("objects"))?;
    let store = SqliteStore::open(&state.join("store.db"))?;

    let subject = Subject::new("my-repository", repo.root(), repo.snapshot()?.tree);
    let mut run = Run::new(Kind::Verify, subject.clone(), check);
    let log = Log::create(state.join("verify.log"), Redactor::new(&env))?;
    let scope = Scope::open(state.join("scopes"), Containment::ProcessGroup)?;
    let exit = scope
        .run(
            &Command::shell(check, repo.root(), &env),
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
    println!(
        "verify {}; the gate is {}",
        run.standing(),
        if gate.open { "open" } else { "shut" }
    );
    Ok(())
}
