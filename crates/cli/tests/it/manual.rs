//! The manual agrees with the program's own parser.

use std::path::{Path, PathBuf};

use clap::error::{ContextKind, ErrorKind};
use clap::{Arg, Command};
use regex::Regex;

fn root() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../..")
}

fn row(arg: &Arg) -> String {
    let mut meaning = arg
        .get_long_help()
        .or(arg.get_help())
        .map(ToString::to_string)
        .unwrap_or_default();
    if arg.get_action().takes_values() {
        let choices: Vec<_> = arg
            .get_possible_values()
            .iter()
            .map(|value| format!("`{}`", value.get_name()))
            .collect();
        if !choices.is_empty() {
            meaning += &format!(" [one of {}]", choices.join(", "));
        }
        if let [default] = arg.get_default_values() {
            meaning += &format!(" [default: `{}`]", default.display());
        }
    }
    let cell = |text: &str| text.trim().replace('|', "\\|").replace('\n', " ");
    format!("| `{}` | {} |\n", cell(&arg.to_string()), cell(&meaning))
}

fn table<'a>(args: impl Iterator<Item = &'a Arg>) -> String {
    let shown = args
        .filter(|arg| !arg.is_hide_set() && !["help", "version"].contains(&arg.get_id().as_str()));
    match shown.map(row).collect::<String>() {
        rows if rows.is_empty() => rows,
        rows => format!("\n| Argument | Meaning |\n|---|---|\n{rows}"),
    }
}

fn visible(command: &Command) -> impl Iterator<Item = &Command> {
    command
        .get_subcommands()
        .filter(|command| !command.is_hide_set() && command.get_name() != "help")
}

fn section(command: &Command, depth: usize, everywhere: &Command) -> String {
    let about = command
        .get_long_about()
        .or(command.get_about())
        .map(ToString::to_string);
    let usage = command
        .clone()
        .render_usage()
        .to_string()
        .replace("Usage: ", "")
        .replace("\n       ", "\n");
    let is_own = |arg: &&Arg| {
        everywhere
            .get_arguments()
            .all(|global| global.get_id() != arg.get_id())
    };
    let notes = command.get_after_long_help().or(command.get_after_help());
    format!(
        "\n{} {}\n\n{}\n\n```text\n{usage}\n```\n{}{}{}",
        "#".repeat(depth),
        command.get_bin_name().unwrap(),
        about.unwrap_or_default(),
        table(command.get_arguments().filter(is_own)),
        notes
            .map(|notes| format!("\n```text\n{notes}\n```\n"))
            .unwrap_or_default(),
        visible(command)
            .map(|below| section(below, depth + 1, everywhere))
            .collect::<String>(),
    )
}

#[test]
fn the_command_reference_is_current() {
    let mut ibni = ibni::command();
    ibni.build();
    let index = visible(&ibni).map(|command| {
        let (name, about) = (command.get_name(), command.get_about().unwrap());
        format!("| [`{name}`](#ibni-{name}) | {about} |\n")
    });
    let current = format!(
        "# Commands\n\n<!-- Generated: UPDATE_DOCS=1 cargo test -p ibni --test it manual -->\n\n\
         ```text\n{}\n```\n\n| Command | Does |\n|---|---|\n{}\n## Options for every command\n{}{}",
        ibni.get_after_help().unwrap(),
        index.collect::<String>(),
        table(ibni.get_arguments()),
        visible(&ibni)
            .map(|command| section(command, 2, &ibni))
            .collect::<String>(),
    );
    let page = root().join("docs/commands.md");
    if std::env::var_os("UPDATE_DOCS").is_some() {
        std::fs::write(page, current).unwrap();
    } else {
        let written = std::fs::read_to_string(page).unwrap();
        assert!(
            written == current,
            "docs/commands.md is out of date; run this test with UPDATE_DOCS=1"
        );
    }
}

/// What is wrong with each `ibni` command in a page. One in a shell block must be whole; one in a
/// sentence may leave out its arguments.
fn mistakes_in(page: &str) -> Vec<String> {
    let pattern = |pattern| Regex::new(pattern).unwrap();
    let (block, line) = (
        pattern(r"(?s)```(?:sh|bash|console)\n(.*?)```"),
        pattern(r"(?m)(?:^\s*|^\$ |&& |\| )(ibni .+)"),
    );
    let page = page.replace("\\\n", "");
    let scripts: Vec<&str> = block
        .captures_iter(&page)
        .map(|block| block.get(1).unwrap().as_str())
        .collect();
    let whole = scripts
        .iter()
        .flat_map(|script| line.captures_iter(script))
        .map(|found| (found[1].to_owned(), true));
    let span = pattern(r"`(ibni [^`\n]+)`");
    let mentioned = span
        .captures_iter(&page)
        .map(|found| (found[1].replace(['[', ']', '…'], ""), false));
    whole
        .chain(mentioned)
        .filter_map(|(command, is_whole)| {
            Some(format!("{command}: {}", mistake(&command, is_whole)?))
        })
        .collect()
}

fn mistake(command: &str, is_whole: bool) -> Option<String> {
    let Some(words) = shlex::split(command) else {
        return Some("its quotes do not close".into());
    };
    let own = words
        .iter()
        .take_while(|word| !word.starts_with(['|', '&', '>', '<', ';']));
    let error = ibni::command().try_get_matches_from(own).err()?;
    let value = error
        .get(ContextKind::InvalidValue)
        .map(ToString::to_string);
    let is_placeholder = |value: String| value.contains('|') || !value.contains(char::is_lowercase);
    let is_fine = match error.kind() {
        ErrorKind::DisplayHelp | ErrorKind::DisplayVersion => true,
        ErrorKind::InvalidValue | ErrorKind::ValueValidation => {
            !is_whole && value.is_some_and(is_placeholder)
        }
        ErrorKind::MissingRequiredArgument
        | ErrorKind::MissingSubcommand
        | ErrorKind::DisplayHelpOnMissingArgumentOrSubcommand => !is_whole,
        _ => false,
    };
    (!is_fine).then(|| {
        error
            .to_string()
            .lines()
            .next()
            .unwrap_or_default()
            .to_owned()
    })
}

#[test]
fn every_command_in_the_manual_parses() {
    let planted = "`ibni verfy`, `ibni waive STEP`, `ibni runs`\n```sh\nibni verify --again\nibni runs diff a\nibni status | head # fine\n```";
    assert_eq!(mistakes_in(planted).len(), 3);

    let folders = ["", "docs", "examples/order-desk"]
        .map(|folder| std::fs::read_dir(root().join(folder)).unwrap());
    let pages = folders
        .into_iter()
        .flatten()
        .map(|entry| entry.unwrap().path());
    let mut mistakes = Vec::new();
    for page in pages.filter(|page| page.extension().is_some_and(|extension| extension == "md")) {
        let found = mistakes_in(&std::fs::read_to_string(&page).unwrap());
        mistakes.extend(
            found
                .iter()
                .map(|mistake| format!("{}: {mistake}", page.file_name().unwrap().display())),
        );
    }
    assert!(mistakes.is_empty(), "{}", mistakes.join("\n"));
}
