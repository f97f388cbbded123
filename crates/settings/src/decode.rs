//! A JSON value to typed settings, with faults in the user's terms.
//!
//! serde_json's own reader would say "expected u64", forget the key, and take a list for a struct.

use serde::de::value::{MapAccessDeserializer, StrDeserializer};
use serde::de::{self, DeserializeOwned, DeserializeSeed, Deserializer, Visitor};
use serde::forward_to_deserialize_any;
use serde_json::Value;

use crate::fault::{Fault, Key, quote};

pub(crate) fn decode<T: DeserializeOwned>(value: &Value) -> Result<T, Fault> {
    let key = Key::default();
    T::deserialize(Node { value, key })
}

struct Node<'a> {
    value: &'a Value,
    key: Key,
}

impl<'de> Node<'de> {
    fn mismatch(&self, wanted: &str, example: &str) -> Fault {
        let found = match self.value {
            Value::String(text) => format!("the text {}", quote(text)),
            Value::Array(_) => "a list".into(),
            Value::Object(_) => "an object".into(),
            other => other.to_string(),
        };
        let problem = format!("must be {wanted}, not {found}");
        self.key.fault(problem, format!("Write {example}."))
    }

    fn require<V: Visitor<'de>>(
        self,
        holds: fn(&Value) -> bool,
        (wanted, example): (&str, &str),
        visitor: V,
    ) -> Result<V::Value, Fault> {
        if holds(self.value) {
            self.deserialize_any(visitor)
        } else {
            Err(self.mismatch(wanted, example))
        }
    }

    fn whole_number<V: Visitor<'de>>(self, max: u64, visitor: V) -> Result<V::Value, Fault> {
        let whole = |number: &f64| number.fract() == 0.0 && *number >= 0.0;
        match self.value.as_f64().filter(whole) {
            // Saturating lets the rule for this key state the range that it allows.
            Some(number) => visitor.visit_u64((number as u64).min(max)),
            None => Err(self.mismatch("a whole number", "digits alone, with no quotes or unit")),
        }
    }

    fn children(&self) -> Children<'de> {
        let named: Vec<_> = match self.value {
            Value::Object(map) => map.iter().map(|(name, v)| (name.clone(), v)).collect(),
            Value::Array(list) => (0..).map(|at: usize| at.to_string()).zip(list).collect(),
            _ => Vec::new(),
        };
        Children {
            parent: self.key.clone(),
            rest: named.into_iter(),
            pending: None,
        }
    }
}

impl<'de> Deserializer<'de> for Node<'de> {
    type Error = Fault;

    fn deserialize_any<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Fault> {
        match self.value {
            Value::Null => visitor.visit_unit(),
            Value::Bool(flag) => visitor.visit_bool(*flag),
            Value::Number(number) => visitor.visit_f64(number.as_f64().unwrap_or(f64::NAN)),
            Value::String(text) if text.contains('\0') => Err(self
                .key
                .fault("holds a NUL character", "Remove the \\u0000.")),
            Value::String(text) => visitor.visit_str(text),
            Value::Array(_) => visitor.visit_seq(self.children()),
            Value::Object(_) => visitor.visit_map(self.children()),
        }
        .map_err(|fault| fault.at(&self.key))
    }

    fn deserialize_option<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Fault> {
        match self.value {
            Value::Null => visitor.visit_none(),
            _ => {
                let key = self.key.clone();
                visitor.visit_some(self).map_err(|fault| fault.at(&key))
            }
        }
    }

    fn deserialize_bool<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Fault> {
        self.require(
            Value::is_boolean,
            ("true or false", "one of them, with no quotes"),
            visitor,
        )
    }

    fn deserialize_string<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Fault> {
        self.require(Value::is_string, ("text", "it in double quotes"), visitor)
    }

    fn deserialize_seq<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Fault> {
        self.require(
            Value::is_array,
            ("a list", "it in square brackets"),
            visitor,
        )
    }

    fn deserialize_map<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Fault> {
        self.require(
            Value::is_object,
            ("an object", r#"{ "key": value }"#),
            visitor,
        )
    }

    fn deserialize_struct<V: Visitor<'de>>(
        self,
        _name: &str,
        fields: &'static [&'static str],
        visitor: V,
    ) -> Result<V::Value, Fault> {
        let example = format!("{{ … }}, with keys from: {}", fields.join(", "));
        self.require(Value::is_object, ("an object", &example), visitor)
    }

    fn deserialize_enum<V: Visitor<'de>>(
        self,
        _name: &str,
        variants: &'static [&'static str],
        visitor: V,
    ) -> Result<V::Value, Fault> {
        match self.value {
            Value::String(word) => visitor.visit_enum(StrDeserializer::<Fault>::new(word)),
            Value::Object(map) if map.len() == 1 => {
                visitor.visit_enum(MapAccessDeserializer::new(self.children()))
            }
            _ => Err(self.mismatch("one choice", &format!("one of: {}", variants.join(", ")))),
        }
        .map_err(|fault| fault.at(&self.key))
    }

    fn deserialize_u8<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Fault> {
        self.whole_number(u8::MAX.into(), visitor)
    }

    fn deserialize_u32<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Fault> {
        self.whole_number(u32::MAX.into(), visitor)
    }

    fn deserialize_u64<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Fault> {
        self.whole_number(u64::MAX, visitor)
    }

    fn deserialize_u16<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Fault> {
        if self
            .value
            .as_f64()
            .is_some_and(|port| port > u16::MAX.into())
        {
            return Err(self.mismatch("a port", "a number from 1 to 65535"));
        }
        self.whole_number(u16::MAX.into(), visitor)
    }

    forward_to_deserialize_any! {
        i8 i16 i32 i64 f32 f64 char str bytes byte_buf unit unit_struct newtype_struct tuple
        tuple_struct identifier ignored_any
    }
}

struct Children<'a> {
    parent: Key,
    rest: std::vec::IntoIter<(String, &'a Value)>,
    pending: Option<Node<'a>>,
}

impl<'a> Children<'a> {
    fn next(&mut self) -> Option<(String, Node<'a>)> {
        let (name, value) = self.rest.next()?;
        let key = self.parent.child(&name);
        Some((name, Node { value, key }))
    }
}

impl<'de> de::SeqAccess<'de> for Children<'de> {
    type Error = Fault;

    fn next_element_seed<S: DeserializeSeed<'de>>(
        &mut self,
        seed: S,
    ) -> Result<Option<S::Value>, Fault> {
        self.next()
            .map(|(_, node)| seed.deserialize(node))
            .transpose()
    }
}

impl<'de> de::MapAccess<'de> for Children<'de> {
    type Error = Fault;

    fn next_key_seed<S: DeserializeSeed<'de>>(
        &mut self,
        seed: S,
    ) -> Result<Option<S::Value>, Fault> {
        let Some((name, node)) = self.next() else {
            return Ok(None);
        };
        let name = seed
            .deserialize(StrDeserializer::<Fault>::new(&name))
            .map_err(|fault| fault.at(&node.key))?;
        self.pending = Some(node);
        Ok(Some(name))
    }

    fn next_value_seed<S: DeserializeSeed<'de>>(&mut self, seed: S) -> Result<S::Value, Fault> {
        seed.deserialize(self.pending.take().expect("serde asks for a key first"))
    }
}
