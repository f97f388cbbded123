use std::str::FromStr;

/// Each named key, with its virtual key code and its WebDriver code point.
const NAMED: [(&str, u32, char); 18] = [
    ("Alt", 18, '\u{e00a}'),
    ("Control", 17, '\u{e009}'),
    ("Meta", 91, '\u{e03d}'),
    ("Shift", 16, '\u{e008}'),
    ("ArrowDown", 40, '\u{e015}'),
    ("ArrowLeft", 37, '\u{e012}'),
    ("ArrowRight", 39, '\u{e014}'),
    ("ArrowUp", 38, '\u{e013}'),
    ("Backspace", 8, '\u{e003}'),
    ("Delete", 46, '\u{e017}'),
    ("End", 35, '\u{e010}'),
    ("Enter", 13, '\u{e006}'),
    ("Escape", 27, '\u{e00c}'),
    ("Home", 36, '\u{e011}'),
    ("PageDown", 34, '\u{e00f}'),
    ("PageUp", 33, '\u{e00e}'),
    ("Space", 32, '\u{e00d}'),
    ("Tab", 9, '\u{e004}'),
];
/// The first entries of [`NAMED`] are the modifiers, in the order of DevTools' bits.
const MODIFIERS: usize = 4;

/// A key, with any modifiers: `Enter`, `a`, `Shift+Tab`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Key {
    /// As `KeyboardEvent.key` spells it.
    pub name: String,
    /// Its virtual key code.
    pub code: u32,
    /// Its code point in the WebDriver protocol.
    pub code_point: char,
    /// Alt 1, Control 2, Meta 4, Shift 8.
    pub modifiers: u8,
}

impl Key {
    pub(crate) fn named(name: &str) -> Self {
        name.parse().expect("a key in the table")
    }

    /// The text that pressing it enters.
    pub fn text(&self) -> Option<&str> {
        let is_shortcut = self.modifiers & 0b111 != 0;
        match self.name.as_str() {
            "Enter" => Some("\r"),
            name => Some(name).filter(|name| name.chars().count() == 1),
        }
        .filter(|_| !is_shortcut)
    }

    /// The WebDriver code points of its modifiers.
    pub fn held(&self) -> impl Iterator<Item = char> {
        (0..MODIFIERS)
            .filter(|bit| self.modifiers >> bit & 1 == 1)
            .map(|bit| NAMED[bit].2)
    }
}

impl FromStr for Key {
    type Err = String;

    fn from_str(spelling: &str) -> Result<Self, String> {
        let modifier = |(bit, (name, ..)): (usize, &(&str, u32, char))| {
            Some((bit, spelling.strip_prefix(name)?.strip_prefix('+')?))
        };
        if let Some((bit, rest)) = NAMED[..MODIFIERS].iter().enumerate().find_map(modifier) {
            let key: Self = rest.parse()?;
            return Ok(Self {
                modifiers: key.modifiers | 1 << bit,
                ..key
            });
        }
        let (name, code, code_point) = match (
            NAMED.iter().find(|(name, ..)| *name == spelling),
            spelling.parse::<char>(),
        ) {
            (Some(&("Space", code, point)), _) => (" ", code, point),
            (Some(&named), _) => named,
            (None, Ok(letter)) if letter.is_ascii_alphanumeric() => {
                (spelling, letter.to_ascii_uppercase().into(), letter)
            }
            (None, Ok(symbol)) => (spelling, 0, symbol),
            (None, Err(_)) => {
                let names = NAMED.map(|(name, ..)| name).join(", ");
                return Err(format!(
                    "there is no key `{spelling}`; use one character, or one of {names}"
                ));
            }
        };
        Ok(Self {
            name: name.into(),
            code,
            code_point,
            modifiers: 0,
        })
    }
}
