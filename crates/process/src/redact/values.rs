//! Which variables hold secrets.

use percent_encoding::percent_decode_str;

/// Masking anything shorter would garble ordinary text.
const SHORTEST_SECRET: usize = 8;
const LONGEST_ASSIGNMENT: usize = 64 << 10;

const SECRET_ANYWHERE: &[&str] = &[
    "SECRET",
    "TOKEN",
    "PASSWORD",
    "PASSWD",
    "PASSPHRASE",
    "CREDENTIAL",
    "APIKEY",
    "ACCESSKEY",
    "PRIVATEKEY",
];
const SECRET_WORDS: &[&str] = &[
    "AUTH",
    "AUTHORIZATION",
    "COOKIE",
    "DSN",
    "JWT",
    "KEY",
    "KEYS",
    "PASS",
    "PAT",
    "PRIVATE",
    "PW",
    "PWD",
    "SALT",
    "WEBHOOK",
];
const PATH_ENDINGS: &[&str] = &["_DIR", "_FILE", "_HOME", "_PATH", "_SOCK"];
/// Stand-in passwords, which are also words that logs are full of.
const PLACEHOLDERS: &[&str] = &[
    "changeme",
    "development",
    "disabled",
    "localhost",
    "password",
    "postgres",
    "production",
    "required",
    "undefined",
];
const TIME_ZONE_AREAS: &[&str] = &[
    "Africa",
    "America",
    "Asia",
    "Atlantic",
    "Australia",
    "Etc",
    "Europe",
    "Indian",
    "Pacific",
];

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Source {
    Environment,
    EnvFile,
}

/// The texts to mask because of one variable.
pub(super) fn secrets(name: &str, value: &str, source: Source) -> Vec<String> {
    let (name, value) = (name.to_ascii_uppercase(), value.trim());
    let mut found = Vec::new();
    if let Some(password) = Url::parse(value).and_then(|url| url.password) {
        found.extend([
            password.to_owned(),
            percent_decode_str(password)
                .decode_utf8_lossy()
                .into_owned(),
        ]);
    }
    let is_secret = if has_secret_name(&name) {
        !(is_path(value)
            && (PATH_ENDINGS.iter().any(|ending| name.ends_with(ending))
                || !could_be_base64(value)))
    } else {
        source == Source::EnvFile && !is_harmless(value)
    };
    if is_secret {
        found.push(value.to_owned());
    }
    found.retain(|secret| {
        secret.len() >= SHORTEST_SECRET && !PLACEHOLDERS.contains(&secret.as_str())
    });
    found
}

/// Whether one line of a multi-line secret is worth masking alone.
pub(super) fn is_telling_line(line: &str) -> bool {
    line.len() >= SHORTEST_SECRET && !line.starts_with("-----")
}

fn has_secret_name(name: &str) -> bool {
    let mut words = name.split(|letter: char| !letter.is_ascii_alphabetic());
    let looks_secret = SECRET_ANYWHERE.iter().any(|part| name.contains(part))
        || words.any(|word| SECRET_WORDS.contains(&word));
    looks_secret && name != "PWD" && !name.starts_with("GIT_CONFIG_KEY_")
}

fn is_harmless(value: &str) -> bool {
    (is_path(value) && !could_be_base64(value))
        || is_short_words(value)
        || value.parse::<std::net::IpAddr>().is_ok()
        || value.parse::<std::net::SocketAddr>().is_ok()
        || value
            .split_once('/')
            .is_some_and(|(area, place)| TIME_ZONE_AREAS.contains(&area) && place.len() < 32)
        || Url::parse(value).is_some_and(|url| url.is_harmless())
}

fn is_path(value: &str) -> bool {
    ["/", "./", "../", "~/"]
        .iter()
        .any(|start| value.starts_with(start))
        && !value.contains('\n')
}

/// One random key in 64 begins with a slash.
fn could_be_base64(value: &str) -> bool {
    let capitals = value
        .as_bytes()
        .windows(2)
        .filter(|pair| pair[0] != b'/' && pair[1].is_ascii_uppercase())
        .count();
    let alphabet = |byte: u8| byte.is_ascii_alphanumeric() || b"+/=".contains(&byte);
    value.bytes().all(alphabet) && (capitals * 6 > value.len() || value.contains(['+', '=']))
}

/// Such as `order-desk`, `us-east-1` or `1.20.3`.
fn is_short_words(value: &str) -> bool {
    let is_word = |word: &str| {
        let rest = word
            .strip_prefix(|first: char| first.is_ascii_uppercase())
            .unwrap_or(word);
        rest.bytes().all(|byte| byte.is_ascii_lowercase())
            || (word.len() <= 8 && word.bytes().all(|byte| byte.is_ascii_digit()))
    };
    value.len() < 16
        && value
            .split(['-', '_', '.', ' ', ':', ',', '/'])
            .all(is_word)
}

struct Url<'a> {
    user: &'a str,
    password: Option<&'a str>,
    path: &'a str,
}

impl<'a> Url<'a> {
    /// Lenient, since passwords are often pasted in without being escaped.
    fn parse(value: &'a str) -> Option<Self> {
        let (scheme, rest) = value.split_once("://")?;
        if !scheme
            .bytes()
            .all(|byte| byte.is_ascii_alphanumeric() || b"+-.:".contains(&byte))
            || rest.contains(char::is_whitespace)
        {
            return None;
        }
        let (login, address) = rest.rsplit_once('@').unwrap_or(("", rest));
        let (user, password) = login
            .split_once(':')
            .map_or((login, None), |(user, password)| (user, Some(password)));
        let path = address
            .find(['/', '?', '#', ';'])
            .map_or("", |start| &address[start..]);
        Some(Self {
            user,
            password,
            path,
        })
    }

    /// Its password aside, which is masked wherever a URL has one.
    fn is_harmless(&self) -> bool {
        let is_plain =
            |part: &str| is_short_words(part) || (part.len() <= 4 && !part.contains('='));
        is_plain(self.user) && self.path.split('/').all(is_plain)
    }
}

/// Every name and value that an env file can be read as giving.
///
/// Loaders disagree on quotes, comments and escapes, and a malformed line ends a parse. So each
/// assignment is read on its own, both by the parser and as it stands.
pub(super) fn assignments(file: &str) -> Vec<(String, String)> {
    // The parser would expand `$NAME` from this process's environment.
    const DOLLAR: &str = "\u{e000}";
    let file = file
        .trim_start_matches('\u{feff}')
        .replace("\r\n", "\n")
        .replace('\r', "\n")
        .replace('$', DOLLAR);
    let mut found = Vec::new();
    let mut rest = file.as_str();
    for line in file.split_inclusive('\n') {
        let from_here = rest;
        rest = &rest[line.len()..];
        let Some((name, written)) = split_assignment(line) else {
            continue;
        };
        let statement = &from_here[..from_here.floor_char_boundary(LONGEST_ASSIGNMENT)];
        let parsed = dotenvy::from_read_iter(statement.as_bytes())
            .next()
            .and_then(Result::ok)
            .map(|(_, value)| value);
        let values = as_written(written)
            .into_iter()
            .chain(across_lines(written, statement))
            .map(str::to_owned)
            .chain(parsed);
        found.extend(values.map(|value| (name.to_owned(), value.replace(DOLLAR, "$"))));
    }
    found
}

fn split_assignment(line: &str) -> Option<(&str, &str)> {
    let line = line.trim();
    // A key that was commented out may still be valid, and `cat` shows it.
    let (name, value) = match line.strip_prefix('#') {
        Some(comment) => comment
            .trim_start()
            .split_once('=')
            .filter(|(name, _)| !name.contains(' '))?,
        None => line.split_once('=').or_else(|| line.split_once(": "))?,
    };
    Some((name.split_whitespace().last()?, value.trim()))
}

fn opening_quote(value: &str) -> Option<char> {
    value.chars().next().filter(|first| "\"'`".contains(*first))
}

/// A quoted value that its first line does not close.
fn across_lines<'a>(first_line: &str, statement: &'a str) -> Option<&'a str> {
    let quote = opening_quote(first_line).filter(|&quote| !first_line[1..].contains(quote))?;
    Some(statement.split_once(quote)?.1.split_once(quote)?.0)
}

fn as_written(value: &str) -> Vec<&str> {
    match opening_quote(value) {
        Some(quote) => {
            let inside = &value[1..];
            let ends = [inside.find(quote), inside.rfind(quote)];
            ends.map(|end| &inside[..end.unwrap_or(inside.len())])
                .into()
        }
        None => [value.find('#'), value.find(" #")]
            .map(|end| &value[..end.unwrap_or(value.len())])
            .into(),
    }
}
