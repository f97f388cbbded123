//! Bytes to a JSON value that remembers the line of each key.

use std::collections::HashMap;

use jsonc_parser::common::Ranged;
use jsonc_parser::{CollectOptions, ParseOptions, ast};
use serde::de::DeserializeOwned;
use serde_json::Value;

use crate::decode::decode;
use crate::fault::{Fault, Invalid, Key};

pub(crate) const MAX_BYTES: usize = 1 << 20;
const MAX_DEPTH: usize = 32;
const MAX_KEY_BYTES: usize = 200;

/// JSON, plus comments and trailing commas, which is what editors call JSONC.
pub(crate) const SYNTAX: ParseOptions = ParseOptions {
    allow_comments: true,
    allow_trailing_commas: true,
    allow_loose_object_property_names: false,
    allow_missing_commas: false,
    allow_single_quoted_strings: false,
    allow_hexadecimal_numbers: false,
    allow_unary_plus_numbers: false,
    allow_bare_decimal_point_numbers: false,
    allow_non_finite_numbers: false,
    allow_extended_string_escapes: false,
};

pub(crate) struct Document {
    pub(crate) text: String,
    pub(crate) value: Value,
    origin: String,
    offsets: HashMap<String, usize>,
    line_ends: Vec<usize>,
}

impl Document {
    pub(crate) fn parse(bytes: &[u8], origin: &str) -> Result<Self, Invalid> {
        let invalid = |line, problem: &str, fix: &str| Invalid {
            origin: origin.into(),
            line,
            problem: problem.into(),
            fix: fix.into(),
        };
        if bytes.len() > MAX_BYTES {
            let fix = "Move long commands into scripts, and name those here.";
            return Err(invalid(1, "the file is over the limit of 1 MB", fix));
        }
        let (text, _, malformed) = encoding_rs::UTF_8.decode(bytes);
        let mut document = Self {
            text: String::new(),
            value: Value::Object(Default::default()),
            origin: origin.into(),
            offsets: HashMap::new(),
            line_ends: text.match_indices('\n').map(|(at, _)| at).collect(),
        };
        if malformed {
            let line = document.line_at(text.find(char::REPLACEMENT_CHARACTER).unwrap_or(0));
            return Err(invalid(
                line,
                "this is not UTF-8 text",
                "Save the file as UTF-8.",
            ));
        }
        let parsed = jsonc_parser::parse_to_ast(&text, &CollectOptions::default(), &SYNTAX)
            .map_err(|error| {
                let problem = format!("{} (column {})", error.kind(), error.column_display());
                let fix = "Write JSON, with text in double quotes and \\\\ for a backslash; \
                           comments and trailing commas are allowed.";
                invalid(error.line_display(), &problem, fix)
            })?;
        if let Some(root) = parsed.value {
            document
                .index(&root, root.start(), &Key::default())
                .map_err(|fault| document.locate(fault))?;
            document.value = root.into();
        }
        document.text = text.into_owned();
        Ok(document)
    }

    /// The typed settings, once `check` has found them consistent.
    pub(crate) fn read<T: DeserializeOwned>(
        &self,
        check: impl FnOnce(&T) -> Result<(), Fault>,
    ) -> Result<T, Invalid> {
        decode(&self.value)
            .and_then(|settings| check(&settings).map(|()| settings))
            .map_err(|fault| self.locate(fault))
    }

    pub(crate) fn line_of(&self, pointer: &str) -> Option<usize> {
        self.offsets
            .get(pointer)
            .map(|&offset| self.line_at(offset))
    }

    fn line_at(&self, offset: usize) -> usize {
        self.line_ends.partition_point(|&end| end < offset) + 1
    }

    fn locate(&self, fault: Fault) -> Invalid {
        let line = fault.key.and_then(|key| self.line_of(&key.pointer()));
        Invalid {
            origin: self.origin.clone(),
            line: line.unwrap_or(1),
            problem: fault.problem,
            fix: fault.fix,
        }
    }

    fn index(&mut self, value: &ast::Value<'_>, offset: usize, key: &Key) -> Result<(), Fault> {
        if let Some(first) = self.offsets.insert(key.pointer(), offset) {
            let problem = format!("is set twice, first on line {}", self.line_at(first));
            return Err(key.fault(problem, "Keep one of them."));
        }
        if key.depth() > MAX_DEPTH {
            let problem = format!("is nested more than {MAX_DEPTH} levels deep");
            return Err(key.fault(problem, "No setting is that deep; remove it."));
        }
        match value {
            ast::Value::Object(object) => object.properties.iter().try_for_each(|property| {
                let name = property.name.as_str();
                if name.len() > MAX_KEY_BYTES {
                    let problem = format!("has a key of over {MAX_KEY_BYTES} bytes");
                    return Err(key.fault(problem, "Shorten it."));
                }
                self.index(&property.value, property.start(), &key.child(name))
            }),
            ast::Value::Array(array) => (array.elements.iter().enumerate())
                .try_for_each(|(at, element)| self.index(element, element.start(), &key.child(at))),
            _ => Ok(()),
        }
    }
}
