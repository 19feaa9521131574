use super::*;

const ROW: &str = "- id: ours # added\n  disabled: !!js \"a: b\"\n";

fn round_trip(text: &str) -> String {
    let added = List::parse(text).unwrap().append(ROW).unwrap_or_else(|error| panic!("{text:?}: {error}"));
    let rows = added.rows();
    assert_eq!(rows.last().unwrap(), &json!({"id": "ours", "disabled": {"__jsExpr": "a: b"}}));
    // A second parser must see the same rows.
    let other: Vec<serde_yaml::Value> = serde_yaml::from_str(added.text().trim_start_matches('\u{feff}')).unwrap();
    assert_eq!(other.len(), rows.len());
    added.remove(&format!("/{}", rows.len() - 1)).unwrap_or_else(|error| panic!("{:?}: {error}", added.text())).text
}

#[test]
fn a_file_without_a_list_is_left_with_an_empty_one() {
    for text in ["", "# only a comment\n", "\u{feff}", "---\n", "# a\r\n"] {
        assert_eq!(round_trip(text), format!("{text}[]{}", if text.contains('\r') { "\r\n" } else { "\n" }));
    }
}

#[test]
fn adding_a_row_and_removing_it_restores_every_byte() {
    let blocks = [
        "- id: a\n",
        "- {id: b, n: [1, 2]} # 注释\n",
        "- id: c\n  disabled: !!js process.platform === 'win32' # why\n",
        "- insert:\n    - id: d\n      config:\n        text: |\n          - not a row\n          ...\n          # nor a comment\n      name: x\n",
        "-\n  id: &e \"é\"\n  same: *e\n  empty:\n",
        "- id: f\n  when: !!js >-\n    a &&\n    b\n  last: 1\n",
        "\n# between\n\n- id: g\n",
    ];
    let flows = [
        "[]\n",
        "[ ]\n",
        "[] # none\n",
        "[{id: a}]\n",
        "[\n  {id: a, on: !!js \"1\"}, # a\n  {id: b},\n]\n",
        "[{\"id\": \"会\"} # b\n]\n",
    ];
    let mut random = fastrand::Rng::with_seed(1);
    for _ in 0..3000 {
        let mut text = match random.bool() {
            true => (0..random.usize(1..4)).map(|_| random.choice(blocks).unwrap()).collect(),
            false => random.choice(flows).unwrap().to_owned(),
        };
        if random.u8(..4) == 0 {
            text = text.lines().map(|line| format!("  {line}\n")).collect();
        }
        let head = random.choice(["", "# 头\n", "---\n", "\n\n", "%YAML 1.2\n---\n"]).unwrap();
        text = format!("{head}{text}{}", random.choice(["", "# tail\n", "\n\n", "...\n"]).unwrap());
        if random.u8(..4) == 0 {
            text.truncate(text.trim_end().len());
        }
        if random.bool() {
            text = text.replace('\n', "\r\n");
        }
        text.insert_str(0, random.choice(["", "\u{feff}"]).unwrap());
        assert_eq!(round_trip(&text), text);
    }
}

#[test]
fn a_row_leaves_from_the_middle_or_from_an_inner_list() {
    let removed = |text, place| List::parse(text).unwrap().remove(place).unwrap().text;
    assert_eq!(removed("- a: 1\n# b\n- b: |\n    x\n\n# c\n- c: 3\n", "/1"), "- a: 1\n# b\n\n# c\n- c: 3\n");
    assert_eq!(removed("- insert:\n  - id: a\n    x: 1\n  - id: b\n", "/0/insert/0"), "- insert:\n  - id: b\n");
    assert_eq!(removed("[{id: a}, # b\n {id: b}]", "/0"), "[ # b\n {id: b}]");
}

#[test]
fn a_row_joins_an_inner_list_and_leaves_it_again() {
    for plugins in [
        "plugins:\n      - id: a # why\n        text: |\n          x\n\n    # About order.\n    order: 1\n- id: z\n",
        "plugins:\n    - id: a\n      empty:\n    order: 1\n",
        "plugins:\n      - {id: a}",
        "plugins:\n      -\n        id: a\n        when: !!js >-\n          a\n- id: z\n",
        "plugins: [] # none\n",
        "plugins: [\n      {id: a}, # a\n    ]\n",
    ] {
        for newline in ["\n", "\r\n"] {
            let text = format!("\u{feff}- config:\n    {plugins}").replace('\n', newline);
            let added = List::parse(&text).unwrap().append_to("/0/config/plugins", ROW).expect(&text);
            let rows = added.rows()[0]["config"]["plugins"].as_array().unwrap().clone();
            assert_eq!(rows.last().unwrap()["id"], "ours");
            assert_eq!(added.remove(&format!("/0/config/plugins/{}", rows.len() - 1)).unwrap().text, text);
        }
    }
}

#[test]
fn setting_a_key_changes_only_that_pair() {
    for (before, after) in [
        ("- off: !!js >-\n    a\n    b\n\n  # Note.\n  id: x\n", "- @\n\n  # Note.\n  id: x\n"),
        ("- id: x\r\n  off: !!js 'a' # why\r\n", "- id: x\r\n  @ # why\r\n"),
        ("- off: 'it''s # in' # it's out\n", "- @ # it's out\n"),
        ("- off: \"\\\" # in\\\\\" # \"out\"\n", "- @ # \"out\"\n"),
        ("- off:\n  id: x\n", "- @\n  id: x\n"),
        ("[{\"off\":false, \"id\":\"x\"}]", "[{\"off\":!!js \"new\", \"id\":\"x\"}]"),
        ("\u{feff}- id: x\r\n", "\u{feff}- @\r\n  id: x\r\n"),
        ("- {id: x}\n", "- {@, id: x}\n"),
        ("- off: !!js new\n", "- off: !!js new\n"),
    ] {
        let edited = List::parse(before).unwrap().set("/0", "off", &expression("new")).expect(before);
        assert_eq!(edited.text, after.replace('@', "off: !!js \"new\""));
    }
}

#[test]
fn an_edit_that_would_reach_through_an_alias_is_refused() {
    let list = List::parse("- plugins: &shared [{id: a}]\n- plugins: *shared\n").unwrap();
    for place in ["/0/plugins", "/1/plugins"] {
        assert!(list.append_to(place, ROW).unwrap_err().to_string().contains("cannot edit this layout"));
    }
}

#[test]
fn what_the_host_cannot_read_is_refused_with_its_place() {
    let bomb: String = (0..30).map(|n| format!("- &a{} [*a{n}, *a{n}]\n", n + 1)).collect();
    for (text, expected) in [
        ("- id: a\n name: [b\n", "line 2"),
        ("[]\n- id: a\n", "line 2"),
        ("- id: a\n  id: b\n", "line 2: the key `id` is there twice"),
        ("- a\n---\n- b\n", "line 2, column 1: dsh reads one document"),
        ("id: a\n", "must be a list"),
        ("- on: !js x\n", "no tag !js"),
        (&format!("- &a0 x\n{bomb}"), "more than 1000000 values"),
        (&"- ".repeat(100), "nested deeper"),
    ] {
        let error = List::parse(text).unwrap_err().to_string();
        assert!(error.contains(expected), "{text:?}: {error}");
    }
}

#[test]
fn any_text_stays_text() {
    let mut random = fastrand::Rng::with_seed(2);
    let pieces = [
        "a: b", " #", "'", "\"", "\\", "\n", "!!js ", "- ", "%", "会", "\u{85}", "\u{2028}", "\u{7f}", "\0", "true",
        "😀",
    ];
    for _ in 0..2000 {
        let text: String = (0..random.usize(..6)).map(|_| random.choice(pieces).unwrap()).collect();
        let row = json!({"text": text, "code": {"__jsExpr": text}});
        assert_eq!(List::parse(&format!("- {}\n", flow(&row))).unwrap().rows(), [row]);
    }
}
