use serde_json::json;

use super::*;

fn value(text: &str) -> Value {
    document(text).unwrap().unwrap().value()
}

#[test]
fn scalars_mean_what_they_mean_to_the_host() {
    assert_eq!(value("[1, -2, +3, 0x1F, 0o17, 007, .5, 1e3, 1.5]"), json!([1, -2, 3, 31, 15, 7, 0.5, 1000.0, 1.5]));
    assert_eq!(value("[~, Null, TRUE, false, .inf]"), json!([null, null, true, false, null]));
    assert_eq!(
        value("[yes, inf, NaN, 1.2.3, 0x, '1', !!str 2]"),
        json!(["yes", "inf", "NaN", "1.2.3", "0x", "1", "2"])
    );
}

#[test]
fn an_expression_survives_in_every_style() {
    for written in
        ["a === 'b'", "\"a === 'b'\"", "'a === ''b'''", ">-\n  a ===\n  'b'", "|-\n  a === 'b'", "a ===\n  'b'"]
    {
        assert_eq!(value(&format!("on: !!js {written}\n")), json!({"on": {JS: "a === 'b'"}}), "{written}");
    }
    assert_eq!(value("on: !<tag:yaml.org,2002:js> a"), json!({"on": {JS: "a"}}));
}

#[test]
fn keys_keep_their_order_and_aliases_their_value() {
    assert_eq!(value("z: &list [1]\na: *list\n").to_string(), r#"{"z":[1],"a":[1]}"#);
}

#[test]
fn spans_are_in_bytes() {
    let text = "\u{feff}- {名: 会} # é\n- &list [b] # c\n";
    let root = document(text).unwrap().unwrap();
    assert_eq!(&text[root.items()[0].span.clone()], "{名: 会}");
    assert_eq!(&text[root.items()[1].span.clone()], "&list [b]");
    assert!(matches!(root.items()[1].kind, Kind::List { flow: true, .. }));
}

#[test]
fn what_is_not_a_list_of_rows_is_refused_with_its_line() {
    let doubling: String = (0..30).map(|n| format!("- &a{} [*a{n}, *a{n}]\n", n + 1)).collect();
    for (text, expected) in [
        ("- name: a\n  models: [*-pro]\n", "line 2, column 12"),
        ("- name: a\n  path: \"C:\\Git\\bash.exe\"\n", "line 2"),
        ("- name: a\n  name: b\n", "line 2: the key `name` is there twice"),
        ("- name: a\n---\n- name: b\n", "line 2, column 1: dsh reads one document"),
        ("- name: a\n- id: b\n", "line 2: this row has no `name`"),
        ("# a\nname: a\n", "line 2: the file must be a list"),
        ("# a\n", "line 1: the file holds no rows"),
        ("- on: !js x\n", "no tag !js"),
        (&format!("- &a0 x\n{doubling}"), "more than 1000000 values"),
        (&"- ".repeat(100), "nested deeper"),
    ] {
        let error = rows(text).unwrap_err().to_string();
        assert!(error.contains(expected), "{text:?}: {error}");
    }
}

#[test]
fn any_text_gives_rows_or_a_line() {
    let pieces = [
        "- ", "name: ", "a", "会", "\n", "\r\n", "  ", "\t", "[", "]", "{", "}", ", ", ": ", "? ", "&a ", "*a",
        "!!js ", "|", ">-", "'", "\"", "\\", " #", "---", "...", "\u{feff}", "\0",
    ];
    let mut random = fastrand::Rng::with_seed(1);
    for _ in 0..50_000 {
        let text: String = (0..random.usize(..14)).map(|_| random.choice(pieces).unwrap()).collect();
        match rows(&text) {
            Ok(rows) => assert!(rows.iter().all(|row| row["name"].is_string()), "{text:?}"),
            Err(error) => assert!(error.to_string().starts_with("line "), "{text:?}"),
        }
    }
}
