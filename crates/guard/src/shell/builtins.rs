//! Starts a command: a function, something that changes the shell, or a program.

use std::path::PathBuf;

use super::walk::{Printed, Shell};
use super::words::unescape_c;
use crate::args::{Args, unknown};

/// A program's name without its folder, or the version that `npx` takes.
pub(super) fn program_name(word: &str) -> &str {
    let name = word.rsplit('/').next().unwrap_or(word);
    name.split_once('@').map_or(name, |(name, _)| name)
}

impl Shell<'_> {
    pub(super) fn start(&mut self, words: &[String], stdin: Option<&str>) -> Printed {
        let [word, args @ ..] = words else {
            return Ok(String::new());
        };
        if let Some(body) = self.functions.get(word).cloned() {
            let outer = self.scope.arguments.replace(args.into());
            let printed = self.run(&body, stdin);
            (self.scope.arguments, self.scope.exited) = (outer, false);
            return printed;
        }
        self.start_program(words, stdin)
    }

    pub(super) fn start_program(&mut self, words: &[String], stdin: Option<&str>) -> Printed {
        let [word, args @ ..] = words else {
            return Ok(String::new());
        };
        self.spend(words.len() + stdin.map_or(0, str::len))?;
        let program = program_name(word);
        self.deeper(|shell| {
            if let Some(printed) = shell.builtin(program, args, stdin) {
                return printed;
            }
            if let Some(printed) = shell.wrapper(program, args, stdin) {
                return printed;
            }
            if word.contains('/') && !shell.files.is_empty() {
                let script = shell.contents(word)?;
                if !script.starts_with("#!")
                    || script
                        .lines()
                        .next()
                        .is_some_and(|line| line.contains("sh"))
                {
                    shell.child_shell(&script, args, stdin)?;
                }
            }
            if let Some(script) = shell.judge(program, args, stdin)? {
                return shell.child_shell(&script, &[], stdin);
            }
            shell.output_of(program, args, stdin)
        })
    }

    fn builtin(&mut self, name: &str, args: &[String], stdin: Option<&str>) -> Option<Printed> {
        let operands = || Args::leading(args, "").1;
        match name {
            "cd" | "pushd" => self.change_dir(operands().first().map(String::as_str)),
            "popd" => self.scope.cwd = self.scope.previous_dir.take(),
            "exit" | "return" | "continue" | "break" => self.scope.exited = true,
            "shift" | "set" => self.scope.arguments = None,
            "read" => {
                let forgotten = operands()
                    .iter()
                    .try_for_each(|name| self.set(name, &unknown()));
                return Some(forgotten.map(|()| String::new()));
            }
            "eval" => return Some(self.run_text(&args.join(" "), stdin)),
            "trap" => return Some(self.child_shell(operands().first()?, &[], None)),
            "source" | "." => {
                let script = self.script_in(args.first()?, stdin);
                return Some(script.and_then(|script| self.run_text(&script, None)));
            }
            _ => return None,
        }
        Some(Ok(String::new()))
    }

    pub(super) fn change_dir(&mut self, dir: Option<&str>) {
        let next: Option<PathBuf> = match dir {
            Some("-") => self.scope.previous_dir.take(),
            Some(dir) => self.path(dir),
            None => self.path(&self.value("HOME")),
        };
        self.scope.previous_dir = std::mem::replace(&mut self.scope.cwd, next);
    }

    pub(super) fn script_in(&mut self, file: &str, stdin: Option<&str>) -> Printed {
        match file {
            "-" | "/dev/stdin" => Ok(stdin.map_or_else(unknown, str::to_owned)),
            file => self.contents(file),
        }
    }

    /// The output of the few programs that scripts use to build other commands.
    fn output_of(&mut self, program: &str, args: &[String], stdin: Option<&str>) -> Printed {
        let (options, operands) = Args::leading(args, "");
        Ok(match (program, operands) {
            ("echo", _) if options.has("e") => unescape_c(&operands.join(" ")) + "\n",
            ("echo", _) if options.has("n") || options.options.is_empty() => {
                operands.join(" ") + "\n"
            }
            ("echo", _) => args.join(" ") + "\n",
            ("printf", [format, values @ ..]) => printf(format, values),
            ("cat", []) => self.script_in("-", stdin)?,
            ("cat", files) => files
                .iter()
                .map(|file| self.script_in(file, stdin))
                .collect::<Printed>()?,
            ("tee", files) => {
                let text = self.script_in("-", stdin)?;
                for file in files {
                    self.path(file)
                        .map_or(Ok(()), |file| self.remember(file, &text))?;
                }
                text
            }
            ("pwd", _) => self.value("PWD"),
            ("which", [name]) => name.clone(),
            ("true" | ":" | "mkdir", _) => String::new(),
            _ => {
                let answer = self.rules.answer(self.scope.cwd.as_deref(), program, args);
                answer.unwrap_or_else(unknown)
            }
        })
    }
}

fn printf(format: &str, values: &[String]) -> String {
    let format = unescape_c(format);
    let mut values = values.iter().map(String::as_str);
    let mut pieces = format.split("%s");
    let mut text = pieces.next().unwrap_or_default().to_owned();
    for piece in pieces {
        text.extend([values.next().unwrap_or_default(), piece]);
    }
    text.extend(values.flat_map(|value| [value, "\n"]));
    text
}
