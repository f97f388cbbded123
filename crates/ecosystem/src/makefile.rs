//! What a Makefile's targets do, as far as can be told without running it.

use crate::paths::among;

/// All that `target` and its prerequisites say; none if there is no such target.
pub(crate) fn text_of(makefile: &str, target: &str) -> Option<String> {
    let mut text = rule(makefile, target)?;
    let mut seen = vec![target.to_owned()];
    loop {
        let is_new = |word: &&str| !seen.iter().any(|name| name == word);
        let mut words = text.split_ascii_whitespace().filter(is_new);
        let Some((name, more)) = words.find_map(|word| Some((word, rule(makefile, word)?))) else {
            return Some(text);
        };
        seen.push(name.to_owned());
        text += &format!("\n{more}");
    }
}

/// A rule's prerequisites and commands, without comments.
fn rule(makefile: &str, target: &str) -> Option<String> {
    let mut lines = makefile
        .lines()
        .map(|line| line.split('#').next().unwrap_or_default());
    let prerequisites = lines.find_map(|line| {
        let (names, rest) = line.split_once(':')?;
        let is_rule = !line.starts_with('\t') && !names.contains('=') && !rest.starts_with('=');
        (is_rule && among(names, target)).then_some(rest)
    })?;
    let commands =
        lines.take_while(|line| line.is_empty() || line.starts_with(char::is_whitespace));
    Some(
        [prerequisites]
            .into_iter()
            .chain(commands)
            .collect::<Vec<_>>()
            .join("\n"),
    )
}

/// Whether a rule's text names a test target, script or runner.
pub(crate) fn runs_tests(text: &str) -> bool {
    text.split(|c: char| !c.is_ascii_alphanumeric())
        .any(|word| {
            among(
                "test tests pytest unittest nextest vitest jest mocha tox nox gotestsum",
                &word.to_lowercase(),
            )
        })
}
