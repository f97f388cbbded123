//! A call such as `npm test`, opened up so that the runner inside can be given arguments.
//!
//! Passing them through the package manager would reach only the last command of a chain, and
//! could not replace the files that the script names.

use std::path::{Path, PathBuf};

use serde_json::Value;

use crate::args::{Args, Word};
use crate::checkout::{inside, normalise};

pub(crate) struct PackageScript {
    /// The package's folder, where its scripts run.
    pub(crate) dir: PathBuf,
    /// The shell that each stage is given to.
    pub(crate) shell: &'static str,
    /// The `pre` script, the script and the `post` script, as far as they exist.
    pub(crate) stages: Vec<Stage>,
}

pub(crate) struct Stage {
    /// Commands that set up what the package manager would have.
    pub(crate) preamble: String,
    pub(crate) body: String,
}

impl PackageScript {
    pub(crate) fn find(words: &[Word], dir: &Path, root: &Path) -> Option<Self> {
        let call = ScriptCall::parse(words)?;
        let from = normalise(&dir.join(&call.folder));
        let package = inside(&from, root).find(|dir| dir.join("package.json").is_file())?;
        let manifest = read_manifest(&fs_err::read(package.join("package.json")).ok()?)?;
        let script = |name: &str| manifest["scripts"][name].as_str();
        let above = |name| inside(package, root).any(|dir| dir.join(name).exists());
        let main = format!("{} {}", script(&call.name)?.trim_end(), call.args);
        let hook = |prefix: &str| {
            let name = format!("{prefix}{}", call.name);
            let runs_hooks = !(words[0].program() == "yarn" && above(".yarnrc.yml"));
            script(&name)
                .filter(|_| runs_hooks)
                .map(|body| (name, body.to_owned()))
        };
        let stages = [hook("pre"), Some((call.name.clone(), main)), hook("post")];
        let stage = |(name, body): (String, String)| Stage {
            preamble: preamble(&manifest, &name, package, dir, root),
            body,
        };
        Some(Self {
            dir: package.to_owned(),
            // Under Plug'n'Play only Yarn knows where programs and modules are.
            shell: if above(".pnp.cjs") {
                "yarn exec sh"
            } else {
                "sh"
            },
            stages: stages.into_iter().flatten().map(stage).collect(),
        })
    }
}

pub(crate) fn read_manifest(bytes: &[u8]) -> Option<Value> {
    serde_json::from_str(&encoding_rs::UTF_8.decode(bytes).0).ok()
}

fn preamble(manifest: &Value, event: &str, package: &Path, caller: &Path, root: &Path) -> String {
    let mut variables = vec![
        format!("INIT_CWD={}", caller.display()),
        format!("npm_lifecycle_event={event}"),
        format!(
            "npm_package_json={}",
            package.join("package.json").display()
        ),
    ];
    let config = manifest["config"].as_object().into_iter().flatten();
    let fields = ["name", "version"].map(|field| (field.to_owned(), &manifest[field]));
    for (name, value) in config
        .map(|(name, value)| (format!("config_{name}"), value))
        .chain(fields)
    {
        if regex!("^[A-Za-z0-9_]+$").is_match(&name) && !value.is_null() {
            let text = value
                .as_str()
                .map_or_else(|| value.to_string(), str::to_owned);
            variables.push(format!("npm_package_{name}={text}"));
        }
    }
    let programs: String = inside(package, root)
        .map(|dir| format!("{}/node_modules/.bin:", dir.display()))
        .collect();
    format!(
        "cd {} || exit; export PATH={}\"$PATH\" {};",
        Word::literal(package.display()),
        Word::literal(programs),
        Args(variables.iter().map(Word::literal).collect()),
    )
}

struct ScriptCall {
    folder: String,
    name: String,
    args: Args,
}

impl ScriptCall {
    /// `None` for options that may change what runs, such as `--workspaces` or `--filter`.
    fn parse(words: &[Word]) -> Option<Self> {
        let (manager, mut rest) = words.split_first()?;
        let manager =
            Some(manager.program()).filter(|name| ["npm", "pnpm", "yarn", "bun"].contains(name))?;
        let (mut folder, mut run) = (String::new(), false);
        let name = loop {
            match rest {
                [option, value, more @ ..] if option.is_among("--prefix -C --dir --cwd") => {
                    (folder, rest) = (value.text().to_owned(), more);
                }
                [quiet, more @ ..] if quiet.is_among("-s --silent --if-present") => rest = more,
                [verb, more @ ..] if !run && verb.is_among("run run-script") => {
                    (run, rest) = (true, more)
                }
                [name, more @ ..] => {
                    rest = more;
                    break name.text();
                }
                [] => return None,
            }
        };
        let name = match (manager, run, name) {
            ("npm" | "pnpm", false, "t" | "test") => "test",
            // `bun test` is Bun's own runner, and the others are the managers' own commands.
            ("npm" | "bun", false, _) | (_, false, "install" | "exec" | "add" | "audit") => {
                return None;
            }
            _ => name,
        };
        let dashes = rest.iter().position(|word| word.text() == "--");
        let mut args = Args::from(&rest[..dashes.unwrap_or(rest.len())]);
        if manager == "npm" {
            folder = args.take("--prefix").unwrap_or(folder);
            args.remove("-s --silent --if-present");
            if args.0.iter().any(|word| word.text().starts_with('-')) {
                return None;
            }
        }
        args.0
            .extend_from_slice(dashes.map_or(&[], |at| &rest[at + 1..]));
        Some(Self {
            folder,
            name: name.to_owned(),
            args,
        })
    }
}
