//! A change to the example shop, from `prepare` to a push, in a temporary home.

mod change;

use std::io::IsTerminal;
use std::path::PathBuf;

use anyhow::{Context, Result, ensure};
use ibni_testkit::{Folder, World};

use crate::project::{build_ibni, root, target_dir};
use crate::tools::{BASIC, Tools};

/// No model is called: this stands in for a second agent, and the evidence names it.
const MACHINE: &str = r#"{"spares": 0, "reviewer": {"run": "echo '{\"findings\": []}'"}}"#;

#[derive(clap::Args)]
pub(crate) struct Options {
    /// Use this program instead of building one
    #[arg(long, value_name = "PATH")]
    ibni: Option<PathBuf>,
}

struct Demo {
    program: PathBuf,
}

impl Demo {
    /// Shows a command and runs it. It must exit as expected.
    fn ibni(&self, folder: &Folder, args: &[&str], expected: i32) -> Result<()> {
        let quoted: Vec<_> = args
            .iter()
            .map(|arg| {
                if arg.contains(' ') {
                    format!("\"{arg}\"")
                } else {
                    arg.to_string()
                }
            })
            .collect();
        println!("$ ibni {}", quoted.join(" "));
        let code = folder.command(&self.program).args(args).status()?.code();
        ensure!(
            code == Some(expected),
            "expected exit status {expected}, not {code:?}"
        );
        Ok(())
    }

    fn read(&self, folder: &Folder, args: &[&str]) -> Result<String> {
        Ok(
            crate::project::read(folder.command(&self.program).args(args))?
                .trim()
                .to_owned(),
        )
    }
}

fn say(words: &str) {
    let (bold, plain) = if std::io::stdout().is_terminal() {
        ("\x1b[1;36m", "\x1b[0m")
    } else {
        ("", "")
    };
    println!("\n{bold}# {words}{plain}");
}

pub(crate) fn run(options: &Options) -> Result<()> {
    let tools = Tools::new();
    tools.ensure(BASIC)?;
    let program = options.ibni.as_ref().map_or_else(
        || build_ibni("dev"),
        |program| Ok(fs_err::canonicalize(program)?),
    )?;
    let demo = Demo { program };
    let world = World::new().with_var("TERM", std::env::var_os("TERM").unwrap_or_default());
    world.folder("state").write("settings.json", MACHINE);
    let shop = world.project("order-desk", &[]);
    shop.copy_tracked(&root().join("examples/order-desk"))
        .commit("Open the shop");
    shop.git(&["push", "--quiet", "origin", "main"]);

    say(
        "The request: let customers choose a quantity. The task gets its own worktree, ports and dependencies.",
    );
    demo.ibni(
        &shop,
        &[
            "prepare",
            "quantity",
            "--done",
            "the total follows the quantity",
            "--done",
            "a quantity below 1 is refused",
        ],
        0,
    )?;
    let task = world.folder(demo.read(&shop, &["path", "quantity"])?);
    say("It starts from green.");
    demo.ibni(&task, &["verify"], 0)?;

    say("The tests come first, and are seen to fail.");
    change::write_tests(&task);
    demo.ibni(&task, &["tests", "run", "--kind", "unit", "--changed"], 1)?;

    say("Then the code. Saying that it works is not enough: the gate refuses.");
    change::write_code(&task)?;
    task.commit("Let customers choose a quantity");
    demo.ibni(&task, &["publish"], 1)?;
    ensure!(
        task.pushed("agent/quantity").is_none(),
        "a refused commit was pushed"
    );

    say("One command runs what this change needs. In a real browser, the new field has no label.");
    demo.ibni(&task, &["check"], 1)?;
    say("With the label added, every step passes.");
    change::label_the_field(&task)?;
    let commit = task.commit("Let customers choose a quantity, with a label");
    demo.ibni(&task, &["check"], 0)?;

    say("Exactly that commit is pushed. With a forge, this would be the pull request's body.");
    demo.ibni(
        &task,
        &["publish", "--title", "Let customers choose a quantity"],
        0,
    )?;
    ensure!(
        task.pushed("agent/quantity") == Some(commit),
        "the remote does not have the commit that passed"
    );

    let report = target_dir().join("demo.html");
    demo.read(
        &task,
        &[
            "export",
            report
                .to_str()
                .context("the target folder's path is not text")?,
        ],
    )?;
    say(&format!(
        "The evidence, with the screens before and after: {}",
        report.display()
    ));
    Ok(())
}
