//! What a scalar means, by the core schema of YAML 1.2 and the host's `!!js` tag.

use saphyr_parser::{ScalarStyle, Tag};
use serde_json::{Number, Value, json};

use super::JS;

pub(super) fn value(text: &str, style: ScalarStyle, tag: Option<&Tag>) -> Result<Value, String> {
    let Some(tag) = tag else {
        return Ok(if style == ScalarStyle::Plain { plain(text) } else { text.into() });
    };
    let tag = format!("{}{}", tag.handle, tag.suffix);
    match tag.strip_prefix("tag:yaml.org,2002:") {
        Some("js") => Ok(json!({JS: text})),
        Some("str") => Ok(text.into()),
        Some(_) => Ok(plain(text)),
        None => Err(format!("dsh knows no tag {tag}; an expression is written `!!js`")),
    }
}

fn plain(text: &str) -> Value {
    match text {
        "" | "~" | "null" | "Null" | "NULL" => Value::Null,
        "true" | "True" | "TRUE" => true.into(),
        "false" | "False" | "FALSE" => false.into(),
        // JSON has no such numbers, and writes them as null.
        ".inf" | "-.inf" | ".nan" => Value::Null,
        _ => number(text).map_or_else(|| text.into(), Value::Number),
    }
}

fn number(text: &str) -> Option<Number> {
    if let Some(digits) = text.strip_prefix("0x") {
        return u64::from_str_radix(digits, 16).ok().map(Number::from);
    }
    if let Some(digits) = text.strip_prefix("0o") {
        return u64::from_str_radix(digits, 8).ok().map(Number::from);
    }
    if let Ok(integer) = text.parse::<i64>() {
        return Some(integer.into());
    }
    // Rust also reads `inf` and `nan`, which are text in YAML. `from_f64` refuses them.
    Number::from_f64(text.parse().ok()?)
}
