//! Programs whose job is to run another command.

use super::walk::{Printed, Shell};
use crate::args::{Args, among, unknown};

/// A wrapper's names, its options that take a value, and how many operands precede the command.
const PREFIXES: &[(&str, &str, usize)] = &[
    (
        "builtin nohup setsid noglob busybox chronic caffeinate coproc",
        "",
        0,
    ),
    ("sudo doas", "u g h p C D R T U user group chdir", 0),
    ("env", "u C unset chdir", 0),
    ("exec", "a", 0),
    ("time", "f o format output", 0),
    ("nice ionice", "n c adjustment class", 0),
    ("stdbuf", "i o e", 0),
    ("strace", "e o p s", 0),
    ("timeout gtimeout", "k s kill-after signal", 1),
    ("taskset chrt", "", 1),
    ("npx bunx pnpx uvx", "p package from", 0),
];
/// Tools that run a command when given one of these subcommands.
const RUNNERS: &[(&str, &str)] = &[
    ("npm pnpm yarn bun bundle mise", "exec dlx x"),
    ("uv poetry pipenv", "run"),
];
const SHELLS: &str = "sh bash zsh dash ksh ash fish";
/// These give a command a terminal, as if a person had typed it.
const TERMINALS: &str = "script unbuffer expect tmux screen socat faketty ptyrun winpty";
const INTERPRETERS: &str = "python python3 node ruby perl deno php";
const STARTS_A_PROCESS: &[&str] = &[
    "system(",
    "subprocess.",
    "spawn(",
    "execSync(",
    "spawnSync(",
    "popen(",
];

impl Shell<'_> {
    /// Follows `program` into the command that it would run; `None` if it is no wrapper.
    pub(super) fn wrapper(
        &mut self,
        program: &str,
        args: &[String],
        stdin: Option<&str>,
    ) -> Option<Printed> {
        if let ("env", [flag, start, rest @ ..]) = (program, args)
            && flag == "-S"
        {
            return Some(self.child_shell(&format!("env {start} \"$@\""), rest, stdin));
        }
        if let Some((_, valued, skipped)) =
            PREFIXES.iter().find(|(names, ..)| among(program, names))
        {
            let (options, rest) = Args::leading(args, valued);
            let command = rest.get(*skipped..)?;
            return Some(self.subshell(|shell| shell.prefixed(&options, command, stdin)));
        }
        if let [subcommand, rest @ ..] = args
            && RUNNERS
                .iter()
                .any(|(names, runs)| among(program, names) && among(subcommand, runs))
        {
            return Some(self.start_program(Args::leading(rest, "package with").1, stdin));
        }
        Some(match program {
            "command" => match Args::leading(args, "") {
                (options, names) if options.has("v V") => Ok(names.join("\n")),
                (_, command) => self.start_program(command, stdin),
            },
            "xargs" => self.xargs(args, stdin),
            "find" => self.find(args),
            "watch" => self.child_shell(&Args::leading(args, "n interval").1.join(" "), &[], None),
            "su" => self.child_shell(
                Args::read(args, "c command").value("c command")?,
                &[],
                stdin,
            ),
            "flock" => match Args::leading(args, "w E timeout").1.get(1..)? {
                [flag, script] if among(flag, "-c --command") => {
                    self.child_shell(script, &[], stdin)
                }
                command => self.start_program(command, stdin),
            },
            "ibni" => return self.ibni_exec(args, stdin),
            _ if among(program, SHELLS) => self.shell(args, stdin),
            _ if among(program, TERMINALS) => self.terminal(args, stdin),
            _ if among(program, INTERPRETERS) => self.interpreter(args, stdin),
            _ => return None,
        })
    }

    pub(super) fn child_shell(
        &mut self,
        script: &str,
        args: &[String],
        stdin: Option<&str>,
    ) -> Printed {
        self.subshell(|shell| {
            shell.scope.arguments = Some(args.into());
            shell.run_text(script, stdin)
        })
    }

    fn prefixed(
        &mut self,
        options: &Args<'_>,
        mut command: &[String],
        stdin: Option<&str>,
    ) -> Printed {
        if let Some(dir) = options.value("C D chdir") {
            self.change_dir(Some(dir));
        }
        while let [first, rest @ ..] = command
            && let Some((name, value)) =
                first.split_once('=').or((first == "-").then_some(("", "")))
        {
            self.set(name, value)?;
            command = rest;
        }
        self.start_program(command, stdin)
    }

    fn shell(&mut self, args: &[String], stdin: Option<&str>) -> Printed {
        let (options, operands) = Args::leading(args, "o O rcfile init-file");
        match operands {
            _ if options.has("n") => Ok(String::new()),
            [script, rest @ ..] if options.has("c") => {
                self.child_shell(script, rest.get(1..).unwrap_or_default(), stdin)
            }
            [file, rest @ ..] if !options.has("s") => {
                let script = self.script_in(file, stdin)?;
                self.child_shell(&script, rest, None)
            }
            _ => self.child_shell(stdin.unwrap_or_default(), operands, None),
        }
    }

    fn xargs(&mut self, args: &[String], stdin: Option<&str>) -> Printed {
        let (options, command) =
            Args::leading(args, "I n P L s d E a max-args max-procs delimiter");
        let input = stdin.map_or_else(unknown, str::to_owned);
        match options.value("I") {
            Some(marker) => input
                .lines()
                .map(|line| self.start_with(command, marker, line))
                .collect(),
            None => {
                let added = input.split_whitespace().map(str::to_owned);
                let words: Vec<String> = command.iter().cloned().chain(added).collect();
                self.start_program(if command.is_empty() { &[] } else { &words }, None)
            }
        }
    }

    fn start_with(&mut self, command: &[String], marker: &str, value: &str) -> Printed {
        let size = |word: &String| word.len() + word.matches(marker).count() * value.len();
        self.spend(command.iter().map(size).sum())?;
        let words: Vec<String> = command
            .iter()
            .map(|word| word.replace(marker, value))
            .collect();
        self.start_program(&words, None)
    }

    fn find(&mut self, args: &[String]) -> Printed {
        let args = &args[args.iter().take_while(|arg| among(arg, "-H -L -P")).count()..];
        let count = args
            .iter()
            .take_while(|arg| !arg.starts_with(['-', '(', '!']))
            .count();
        let here = [".".to_owned()];
        let roots = if count == 0 { &here } else { &args[..count] };
        let mut found = String::new();
        for root in roots {
            self.spend(args.len())?;
            let file = format!("{root}/{}", unknown());
            for clause in args.split(|arg| among(arg, "; +")) {
                if let Some(at) = clause
                    .iter()
                    .position(|arg| among(arg, "-exec -execdir -ok"))
                {
                    self.start_with(&clause[at + 1..], "{}", &file)?;
                }
            }
            if args.iter().any(|arg| arg == "-delete") {
                self.rules.write(self.scope.cwd.as_deref(), &file)?;
            }
            found.extend([&file, "\n"]);
        }
        Ok(found)
    }

    fn ibni_exec(&mut self, args: &[String], stdin: Option<&str>) -> Option<Printed> {
        let (before, rest) = Args::leading(args, "path task");
        let (_, rest) = rest.split_first().filter(|(name, _)| *name == "exec")?;
        let (after, command) = Args::leading(rest, "path task");
        let option = |name| after.value(name).or(before.value(name));
        Some(self.subshell(|shell| {
            shell.change_dir(option("path").or(Some(".")));
            if let Some(task) = option("task") {
                shell.scope.cwd = shell.rules.worktree_of(shell.scope.cwd.as_deref(), task);
            }
            shell.start_program(command, stdin)
        }))
    }

    /// Each of these has a language of its own, so its words are skimmed for a command.
    fn terminal(&mut self, args: &[String], stdin: Option<&str>) -> Printed {
        self.subshell(|shell| {
            shell.scope.fake_terminal = true;
            shell.skim(&args.join(" "))?;
            shell.skim(stdin.unwrap_or_default())?;
            for arg in args {
                let script = shell.contents(arg)?;
                shell.skim(&script)?;
            }
            Ok(unknown())
        })
    }

    /// Code in another language is data, apart from its lines that start a process.
    fn interpreter(&mut self, args: &[String], stdin: Option<&str>) -> Printed {
        let (options, files) = Args::leading(args, "e E I M m c");
        if options.has("i") && options.has("p n") {
            let cwd = self.scope.cwd.as_deref();
            files
                .iter()
                .try_for_each(|file| self.rules.write(cwd, file))?;
        }
        let code = args.iter().map(String::as_str).chain(stdin);
        self.subshell(|shell| {
            for line in code.flat_map(str::lines) {
                let call = STARTS_A_PROCESS
                    .iter()
                    .filter_map(|call| line.find(call))
                    .min();
                if let Some(at) = call {
                    shell.scope.fake_terminal |= line.contains("pty") || line.contains("pexpect");
                    shell.skim(&line[at..])?;
                }
            }
            Ok(unknown())
        })
    }
}
