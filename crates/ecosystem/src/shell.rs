//! Just enough of the shell to write commands and to see what one calls.

/// `word` as one word of a shell command.
pub(crate) fn quote(word: &str) -> String {
    shlex::Quoter::new()
        .allow_nul(true)
        .quote(word)
        .unwrap_or_default()
        .into_owned()
}

/// `command`, run in a folder below the current one.
pub(crate) fn inside(folder: &str, command: &str) -> String {
    match folder {
        "" => command.to_owned(),
        _ => format!("(cd {} && {command})", quote(&format!("./{folder}"))),
    }
}

/// The words of each simple command in a script. Quotes are dropped without being honoured, so
/// that commands passed to `sh -c` or `concurrently` are seen too.
pub(crate) fn commands(script: &str) -> impl Iterator<Item = Vec<&str>> {
    let lines = script
        .lines()
        .filter(|line| !line.trim_start().starts_with('#'));
    lines
        .flat_map(|line| line.split(['&', '|', ';', '`']))
        .map(|command| {
            let words = command.split([' ', '\t', '"', '\'', '(', ')', '\\']);
            words.filter(|word| !word.is_empty()).collect()
        })
}
