//! A program's arguments, once the shell has expanded them.

/// Stands in a word for text that is known only when the command runs.
pub(crate) const UNKNOWN: char = '\u{e000}';

pub(crate) fn unknown() -> String {
    UNKNOWN.to_string()
}

/// Whether `name` fits `pattern`, in which `*` and unknown text stand for anything.
pub(crate) fn could_be(pattern: &str, name: &str) -> bool {
    let wild = ['*', UNKNOWN];
    let (Some((start, _)), Some((_, end))) = (pattern.split_once(wild), pattern.rsplit_once(wild))
    else {
        return pattern == name;
    };
    name.strip_prefix(start)
        .is_some_and(|rest| rest.ends_with(end))
}

/// Whether `word` is one of the space-separated `words`.
pub(crate) fn among(word: &str, words: &str) -> bool {
    words.split(' ').any(|known| known == word)
}

/// Arguments sorted into options and operands, as `getopt_long` would.
#[derive(Default)]
pub(crate) struct Args<'a> {
    /// Each option without its dashes, and its value.
    pub(crate) options: Vec<(&'a str, Option<&'a str>)>,
    pub(crate) operands: Vec<&'a str>,
}

impl<'a> Args<'a> {
    /// Reads options wherever they stand. `valued` names those that take a value.
    pub(crate) fn read(words: &'a [String], valued: &str) -> Self {
        Self::read_with(words, |name| among(name, valued))
    }

    pub(crate) fn read_with(mut words: &'a [String], valued: impl Fn(&str) -> bool) -> Self {
        let mut args = Self::default();
        loop {
            let (rest, ended) = args.take_options(words, &valued);
            let count = if ended { rest.len() } else { rest.len().min(1) };
            args.operands
                .extend(rest[..count].iter().map(String::as_str));
            words = &rest[count..];
            if words.is_empty() {
                return args;
            }
        }
    }

    /// Reads the options before the first operand, and returns the words from there on.
    pub(crate) fn leading(words: &'a [String], valued: &str) -> (Self, &'a [String]) {
        let mut args = Self::default();
        let (rest, _) = args.take_options(words, &|name| among(name, valued));
        (args, rest)
    }

    /// Returns the words that are left, and whether `--` ended the options.
    fn take_options(
        &mut self,
        mut words: &'a [String],
        valued: &impl Fn(&str) -> bool,
    ) -> (&'a [String], bool) {
        while let [word, rest @ ..] = words {
            if word == "--" {
                return (rest, true);
            }
            let Some(flags) = word
                .strip_prefix('-')
                .filter(|flags| flags.starts_with(|c: char| !c.is_whitespace()))
            else {
                break;
            };
            words = rest;
            match flags.strip_prefix('-') {
                Some(long) => self.options.push(match long.split_once('=') {
                    Some((name, value)) => (name, Some(value)),
                    None => (long, None),
                }),
                None => self.take_cluster(flags, valued),
            }
            if let Some((name, value @ None)) = self.options.last_mut()
                && valued(name)
                && let [next, rest @ ..] = words
            {
                *value = Some(next);
                words = rest;
            }
        }
        (words, false)
    }

    fn take_cluster(&mut self, flags: &'a str, valued: &impl Fn(&str) -> bool) {
        for (at, flag) in flags.char_indices() {
            let (name, rest) = flags[at..].split_at(flag.len_utf8());
            if valued(name) && !rest.is_empty() {
                return self.options.push((name, Some(rest)));
            }
            self.options.push((name, None));
        }
    }

    pub(crate) fn has(&self, names: &str) -> bool {
        self.options.iter().any(|(name, _)| among(name, names))
    }

    pub(crate) fn values(&self, names: &str) -> impl Iterator<Item = &'a str> {
        let named =
            move |(name, value): &(&str, Option<&'a str>)| value.filter(|_| among(name, names));
        self.options.iter().filter_map(named)
    }

    pub(crate) fn value(&self, names: &str) -> Option<&'a str> {
        self.values(names).last()
    }
}
