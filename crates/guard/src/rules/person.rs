//! The ibni commands that belong to a person.

use super::Call;
use crate::args::{Args, UNKNOWN, among};
use crate::{Refusal, Rule};

const ACTS: &str = "approve reject waive accept request-changes";
const SETTINGS: &str = "approval reviewer";

pub(super) fn judge(call: &Call<'_>) -> Result<(), Refusal> {
    let args = Args::read(call.args, "path task scope why comment");
    match args.operands[..] {
        _ if args.has("h help") => Ok(()),
        [act, ..] if among(act, ACTS) => Rule::PersonsAct.refuse(
            format!("`ibni {act}` is a person's decision"),
            "Tell the user what is waiting and why; they can run it in their own terminal",
        ),
        ["open", ..] if call.fake_terminal || !args.has("json") => Rule::PersonsAct.refuse(
            "`ibni open` pairs a browser, which lets it decide as a person",
            "Run `ibni open --json`, outside any terminal, for a link that only reads",
        ),
        ["settings", "patch", ref patches @ ..] => patch(call, &args, patches),
        _ => Ok(()),
    }
}

fn patch(call: &Call<'_>, args: &Args<'_>, patches: &[&str]) -> Result<(), Refusal> {
    let files: Vec<_> = patches
        .iter()
        .filter_map(|file| (call.file)(file))
        .collect();
    let given = call.args.iter().map(String::as_str).chain(call.stdin);
    let texts: Vec<&str> = given.chain(files.iter().map(|text| &**text)).collect();
    let machine = args.value("scope").is_some_and(|scope| scope != "project");
    let mut words = texts
        .iter()
        .flat_map(|text| text.split(|c: char| !c.is_alphanumeric()));
    if let Some(key) = words.find(|word| machine && among(word, SETTINGS)) {
        return Rule::PersonsAct.refuse(
            format!("the `{key}` setting is a person's to change"),
            "Tell the user what you would change and why",
        );
    }
    let in_sight = texts
        .iter()
        .any(|text| text.contains(['{', '=']) && !text.starts_with("--scope"))
        && !texts.iter().any(|text| text.starts_with(UNKNOWN));
    if machine && !in_sight {
        return Rule::Unclear.refuse(
            "this patch cannot be seen, and could change the `approval` or `reviewer` setting",
            "Write the patch in the command itself, in a here-document",
        );
    }
    Ok(())
}
