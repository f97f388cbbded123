//! Finds the calls of known runners in a command, and writes the command again around them.

use std::path::{Path, PathBuf};

use crate::args::{Args, Word};
use crate::checkout::normalise;
use crate::package_script::PackageScript;
use crate::runners::{Call, Runner, TestRunner};
use crate::shell::{self, Part, Simple};

/// Programs that run the command that follows them.
const WRAPPERS: &str = "bun bunx c8 cross-env dotenv dotenvx env exec hatch nice npm npx nyc pdm \
    pipenv pnpm pnpx poetry time timeout uv uvx xvfb-run yarn";
/// A wrapper's options whose value may look like a runner, as in `uv run --with pytest pytest`.
const NAMING_OPTIONS: &str = "--with --extra --group --from --package -p --filter -F workspace";
/// After one of these, a runner's name is that of a package.
const PACKAGE_VERBS: &str = "add i install link list ls pip remove show sync update upgrade why";
/// Programs that only judge the source, so that no test can depend on them.
const LINTERS: &str = "biome eslint flake8 golangci-lint mypy oxlint prettier ruff stylelint";
const DEEPEST_SCRIPT: usize = 8;
const MOST_SCRIPTS: usize = 256;

/// One call of a runner.
pub(crate) struct Found {
    pub(crate) runner: &'static dyn TestRunner,
    pub(crate) call: Call,
    /// The variables and wrappers in front of it.
    pub(crate) prefix: Args,
    /// Whether the command reads or redirects its output.
    pub(crate) piped: bool,
    /// Whether it comes after `||`, and so need not run.
    pub(crate) optional: bool,
}

impl Found {
    /// Whether `file` is among those that the call would run by itself.
    pub(crate) fn covers(&self, file: &Path) -> bool {
        let Call { args, dir, .. } = &self.call;
        let covers = |operand: &Word| {
            let named = normalise(&dir.join(operand.text().trim_end_matches("...")));
            file.starts_with(&named)
                || glob::Pattern::new(&named.to_string_lossy())
                    .is_ok_and(|glob| glob.matches_path(file))
        };
        let mut operands = self.runner.take_files(&mut args.clone());
        // The others are filters on names, or a shell's expansions.
        operands.retain(|word| {
            !word.text().contains(['$', '{', '`'])
                && (word.text().contains(['/', '*']) || dir.join(word.text()).exists())
        });
        file.starts_with(dir) && (operands.is_empty() || operands.iter().any(covers))
    }
}

enum Piece {
    Text(String),
    Call(usize),
    /// Pieces that make up one quoted word.
    Quoted(Vec<Piece>),
}

pub(crate) struct Plan {
    pub(crate) calls: Vec<Found>,
    pieces: Vec<Piece>,
    root: PathBuf,
    runner: Runner,
    scripts_opened: usize,
    without_linters: bool,
    /// How many commands are not as they were written.
    edits: usize,
}

#[derive(Clone)]
struct Place {
    dir: PathBuf,
    depth: usize,
    piped: bool,
    optional: bool,
}

impl Plan {
    pub(crate) fn new(
        command: &str,
        dir: &Path,
        root: &Path,
        runner: Runner,
        without_linters: bool,
    ) -> Self {
        let mut plan = Self {
            calls: Vec::new(),
            pieces: Vec::new(),
            root: root.to_owned(),
            runner,
            scripts_opened: 0,
            without_linters,
            edits: 0,
        };
        let place = Place {
            dir: dir.to_owned(),
            depth: 0,
            piped: false,
            optional: false,
        };
        plan.pieces = plan.script(command, &place);
        if let (Runner::Only(runner), []) = (runner, plan.calls.as_slice()) {
            plan.assume(runner, command, &place);
        }
        plan
    }

    pub(crate) fn runners(&self) -> Vec<&'static str> {
        let mut names: Vec<_> = self.calls.iter().map(|found| found.runner.name()).collect();
        names.sort_unstable();
        names.dedup();
        names
    }

    /// The command, with `commands[n]` in place of the nth call.
    pub(crate) fn render(&self, commands: &[String]) -> String {
        render(&self.pieces, commands)
    }

    fn script(&mut self, script: &str, place: &Place) -> Vec<Piece> {
        let edits_before = self.edits;
        let parts = shell::parse(script).unwrap_or_default();
        let mut pieces = Vec::new();
        let mut here = place.clone();
        let mut outer_dirs = Vec::new();
        for (at, part) in parts.iter().enumerate() {
            match part {
                Part::Operator(operator) => {
                    match *operator {
                        "(" => outer_dirs.push(here.dir.clone()),
                        ")" => here.dir = outer_dirs.pop().unwrap_or(here.dir),
                        "||" => here.optional = true,
                        "|" => {}
                        _ => here.optional = place.optional,
                    }
                    pieces.push(Piece::Text((*operator).into()));
                }
                Part::Command(command) => {
                    if let [cd, dir] = command.words.as_slice()
                        && cd.text() == "cd"
                    {
                        here.dir = normalise(&here.dir.join(dir.text()));
                    }
                    here.piped = place.piped
                        || parts.get(at + 1) == Some(&Part::Operator("|"))
                        || command.redirects.replace("2>&1", "").contains('>');
                    pieces.extend(self.command(command, &here));
                    pieces.push(Piece::Text(command.redirects.clone()));
                }
            }
        }
        if self.edits == edits_before {
            return vec![Piece::Text(script.into())];
        }
        pieces
    }

    fn command(&mut self, Simple { words, .. }: &Simple, place: &Place) -> Vec<Piece> {
        for start in starts(words) {
            let (prefix, rest) = words.split_at(start);
            if let Some(pieces) = self.package_script(prefix, rest, place) {
                return pieces;
            }
            if self.without_linters && is_linter(rest) {
                self.edits += 1;
                return vec![Piece::Text("true".into())];
            }
            if let Some((runner, length)) = self.runner.recognise(rest) {
                return vec![self.call(runner, prefix, rest.split_at(length), place)];
            }
        }
        vec![Piece::Text(Args::from(&words[..]).to_string())]
    }

    fn package_script(
        &mut self,
        prefix: &[Word],
        words: &[Word],
        place: &Place,
    ) -> Option<Vec<Piece>> {
        if place.depth >= DEEPEST_SCRIPT || self.scripts_opened >= MOST_SCRIPTS {
            return None;
        }
        let script = PackageScript::find(words, &place.dir, &self.root)?;
        self.scripts_opened += 1;
        let inner = Place {
            dir: script.dir,
            depth: place.depth + 1,
            ..place.clone()
        };
        let edits_before = self.edits;
        let mut stages = Vec::new();
        for stage in script.stages {
            let mut body = self.script(&stage.body, &inner);
            body.insert(0, Piece::Text(stage.preamble));
            let joint = if stages.is_empty() { "" } else { "&& " };
            stages.extend([Piece::Text(format!("{joint}sh -c")), Piece::Quoted(body)]);
        }
        let shell = Piece::Text(format!("{} {} -c", Args::from(prefix), script.shell));
        if self.edits == edits_before {
            return Some(vec![Piece::Text(format!(
                "{} {}",
                Args::from(prefix),
                Args::from(words)
            ))]);
        }
        Some(vec![shell, Piece::Quoted(stages)])
    }

    fn call(
        &mut self,
        runner: &'static dyn TestRunner,
        prefix: &[Word],
        (program, args): (&[Word], &[Word]),
        place: &Place,
    ) -> Piece {
        self.edits += 1;
        self.calls.push(Found {
            runner,
            call: Call {
                program: program.into(),
                args: args.into(),
                dir: place.dir.clone(),
            },
            prefix: prefix.into(),
            piped: place.piped,
            optional: place.optional,
        });
        Piece::Call(self.calls.len() - 1)
    }

    /// Takes the command as a whole for `runner`, trusting it to pass its arguments on.
    fn assume(&mut self, runner: &'static dyn TestRunner, command: &str, place: &Place) {
        let program = ["sh", "-c", &taking_arguments(command), "sh"].map(Word::literal);
        self.pieces = vec![self.call(runner, &[], (&program, &[]), place)];
    }
}

/// `command`, made to hand the shell's arguments to its last program.
pub(crate) fn taking_arguments(command: &str) -> String {
    let npm = regex!(r"(?:^|[\s;&|])npm\s[^;&|]*$").find(command);
    let needs_dashes =
        npm.is_some_and(|npm| !npm.as_str().split_whitespace().any(|word| word == "--"));
    format!(
        "{}{} \"$@\"",
        command.trim_end(),
        if needs_dashes { " --" } else { "" }
    )
}

fn is_linter(words: &[Word]) -> bool {
    match words {
        [program, ..] if program.is_among(LINTERS) => true,
        [program, verb, ..] if program.text() == "go" => verb.text() == "vet",
        [program, verb, ..] if program.text() == "cargo" => verb.is_among("clippy fmt"),
        [program, options @ ..] if program.text() == "tsc" => {
            options.iter().any(|option| option.text() == "--noEmit")
        }
        _ => false,
    }
}

/// Each place where the real program may start.
fn starts(words: &[Word]) -> Vec<usize> {
    let Some(first) = words.iter().position(|word| !word.is_assignment()) else {
        return Vec::new();
    };
    let mut starts = vec![first];
    if WRAPPERS
        .split_whitespace()
        .any(|name| name == words[first].program())
    {
        let wrapped = (first + 1..words.len()).take_while(|&at| !words[at].is_among(PACKAGE_VERBS));
        starts.extend(
            wrapped.filter(|&at| {
                !words[at - 1].is_among(NAMING_OPTIONS) && !words[at].is_assignment()
            }),
        );
    }
    starts
}

fn render(pieces: &[Piece], commands: &[String]) -> String {
    let rendered = pieces.iter().map(|piece| match piece {
        Piece::Text(text) => text.clone(),
        Piece::Call(index) => commands[*index].clone(),
        Piece::Quoted(inner) => Word::literal(render(inner, commands)).to_string(),
    });
    rendered.collect::<Vec<_>>().join(" ")
}
