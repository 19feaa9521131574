//! The host's plugin rows, held as JSON so that keys we have never seen pass through untouched.

use serde_json::Value;

/// The first row, at any depth, that passes `test`.
pub fn find<'a>(rows: &'a [Value], test: &dyn Fn(&Value) -> bool) -> Option<&'a Value> {
    for row in rows {
        if test(row) {
            return Some(row);
        }
        if let Some(member) = find(members(row), test) {
            return Some(member);
        }
    }
    None
}

/// The first row, at any depth, that loads `package`.
pub fn named<'a>(rows: &'a [Value], package: &str) -> Option<&'a Value> {
    find(rows, &|row| row["name"] == package)
}

/// Lets `keep` edit the row and each row inside it, and drops those for which it returns false.
pub fn edit(mut row: Value, keep: &mut dyn FnMut(&mut Value) -> bool) -> Option<Value> {
    if !keep(&mut row) {
        return None;
    }
    if !members(&row).is_empty()
        && let Value::Array(members) = row["config"].take()
    {
        row["config"] = members.into_iter().filter_map(|member| edit(member, keep)).collect();
    }
    Some(row)
}

/// The rows directly inside a group. Any other row has none.
pub fn members(row: &Value) -> &[Value] {
    match &row["config"] {
        Value::Array(members) if row["group"] == true => members,
        _ => &[],
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn a_list_in_an_ordinary_config_holds_no_rows() {
        let row = json!({"name": "outer", "config": [{"name": "inner"}]});
        assert_eq!(named(std::slice::from_ref(&row), "inner"), None);
        assert_eq!(edit(row.clone(), &mut |row| row["name"] != "inner"), Some(row));
    }
}
