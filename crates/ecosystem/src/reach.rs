//! Follows a verify command to the scripts and files that it runs.

use std::collections::BTreeSet;

use crate::files::entries;
use crate::paths::{among, ancestors, join, split};
use crate::{Files, PathKind, classify, detect, shell};

const SCRIPT_RUNNERS: &str =
    "npm pnpm yarn bun run-s run-p npm-run-all npm-run-all2 concurrently turbo nx lerna --run";
const ACROSS_MEMBERS: &str = "turbo nx lerna workspace workspaces --workspace --workspaces -ws -w -r --recursive --filter -F";
const INTERPRETERS: &str =
    "sh bash zsh dash source . node tsx ts-node zx bun deno python python3 ruby perl";
const FOLDER_SWITCHES: &str = "cd pushd -C --prefix --cwd --dir --directory";
const FILE_SWITCHES: &str = "-c --config --config-file --rcfile -f --file -p --project -r --require --import --loader include -include";
const TASK_FILES: [(&str, &str); 4] = [
    ("make", "Makefile makefile GNUmakefile"),
    ("MAKE", "Makefile makefile GNUmakefile"),
    ("just", "justfile Justfile .justfile"),
    ("task", "Taskfile.yml Taskfile.yaml"),
];

/// What a command reaches. It errs towards too much.
#[derive(Default)]
pub(crate) struct Reach {
    /// Files, and folders such as `xtask`.
    pub(crate) paths: BTreeSet<String>,
    /// A package.json's path with the name of a script in it.
    pub(crate) scripts: BTreeSet<(String, String)>,
    /// The texts still to read, each with the folder it runs in.
    pending: Vec<(String, String)>,
}

impl Reach {
    pub(crate) fn of(files: &dyn Files, project: &str, command: &str) -> Self {
        let detected = detect(files, project);
        let packages: Vec<_> = detected
            .units
            .iter()
            .flat_map(|unit| unit.packages())
            .collect();
        let mut reach = Self {
            pending: vec![(project.to_owned(), command.to_owned())],
            ..Self::default()
        };
        while let Some((start, text)) = reach.pending.pop() {
            // A `cd` may end with its subshell or line, so every folder seen so far is tried.
            let mut folders = BTreeSet::from([start.clone()]);
            let mut latest = start.clone();
            for words in shell::commands(&text) {
                let words: Vec<_> = words
                    .iter()
                    .flat_map(|word| word.trim_start_matches('@').split('='))
                    .collect();
                for pair in words
                    .windows(2)
                    .filter(|pair| among(FOLDER_SWITCHES, pair[0]))
                {
                    let entered = [join(&start, pair[1]), join(&latest, pair[1])];
                    if let Some(folder) = entered.into_iter().find(|folder| files.has_dir(folder)) {
                        folders.insert(folder.clone());
                        latest = folder;
                    }
                }
                for folder in &folders {
                    reach.follow_scripts(files, folder, &packages, &words);
                    reach.follow_files(files, folder, &words);
                }
            }
        }
        reach
    }

    fn follow_scripts(
        &mut self,
        files: &dyn Files,
        folder: &str,
        packages: &[&str],
        words: &[&str],
    ) {
        let Some(runner) = words.iter().position(|word| among(SCRIPT_RUNNERS, word)) else {
            return;
        };
        let nearest = ancestors(folder).find(|dir| files.has(&join(dir, "package.json")));
        let members = packages
            .iter()
            .copied()
            .filter(|_| words.iter().any(|word| among(ACROSS_MEMBERS, word)));
        for package in nearest.into_iter().chain(members) {
            let path = join(package, "package.json");
            let scripts = &files.json(&path)["scripts"];
            for word in &words[runner + 1..] {
                let word = if *word == "t" {
                    "test"
                } else {
                    word.trim_start_matches("npm:")
                };
                let names = match word.split_once('*') {
                    Some((prefix, _)) => entries(scripts)
                        .map(|(name, _)| name.as_str())
                        .filter(|name| name.starts_with(prefix))
                        .collect(),
                    None => vec![word],
                };
                for name in names
                    .iter()
                    .flat_map(|name| ["pre", "", "post"].map(|hook| format!("{hook}{name}")))
                {
                    let body = scripts[&name].as_str().unwrap_or_default().to_owned();
                    if self.scripts.insert((path.clone(), name)) {
                        self.pending.push((package.to_owned(), body));
                    }
                }
            }
        }
    }

    fn follow_files(&mut self, files: &dyn Files, folder: &str, words: &[&str]) {
        let program = words.iter().position(|word| {
            word.contains(char::is_lowercase) && !among("exec env time if then do else", word)
        });
        let mut interpreting = false;
        for (index, word) in words.iter().enumerate() {
            let is_named = index > 0 && among(FILE_SWITCHES, words[index - 1]);
            let is_run = interpreting && !word.starts_with('-');
            if is_named
                || is_run
                || (Some(index) == program && word.contains('/'))
                || word.ends_with(".sh")
            {
                self.add_file(files, folder, word);
            }
            if is_run && index > 0 && words[index - 1] == "-m" {
                self.add_file(files, folder, &format!("{}.py", word.replace('.', "/")));
            }
            let only_reads = among("--check --test", word);
            interpreting = among(INTERPRETERS, split(word).1)
                || (interpreting && !only_reads && (!is_run || is_named || *word == "run"));
            for (_, names) in TASK_FILES.iter().filter(|(runner, _)| runner == word) {
                names
                    .split(' ')
                    .for_each(|name| self.add_file(files, folder, name));
            }
        }
        if words.contains(&"xtask") {
            self.paths.insert(join(folder, "xtask"));
        }
    }

    fn add_file(&mut self, files: &dyn Files, folder: &str, word: &str) {
        // `$(dirname "$0")/lint.sh` is beside a script that was already reached.
        let beside = self
            .paths
            .iter()
            .map(|path| join(split(path).0, split(word).1))
            .filter(|_| word.starts_with(['/', '$']));
        let Some(path) = [join(folder, word)]
            .into_iter()
            .chain(beside)
            .find(|path| files.has(path))
        else {
            return;
        };
        let name = split(&path).1;
        let is_shell = !name.contains('.')
            || [
                ".sh",
                ".bash",
                ".mk",
                ".justfile",
                "Taskfile.yml",
                "Taskfile.yaml",
            ]
            .iter()
            .any(|ending| name.ends_with(ending));
        // A test that the command names is judged as a test, but a script that runs tests is not one.
        let is_test = classify(name) == PathKind::Test && !folder_holds_scripts(&path);
        if !is_test && self.paths.insert(path.clone()) && is_shell {
            self.pending.push((folder.to_owned(), files.text(&path)));
        }
    }
}

fn folder_holds_scripts(path: &str) -> bool {
    split(path)
        .0
        .split('/')
        .any(|part| among("scripts script bin tools ci", part))
}
