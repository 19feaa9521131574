//! The host's plugin rows, held as JSON so that keys we have never seen pass through untouched.

use serde_json::Value;

/// The package of Minimal's `bash` tool.
pub const PERSISTENT_BASH: &str = "@deepseek-ai/dsh-tool-bash-persistent";
/// The package that starts the shell behind that tool.
pub const TERMINAL: &str = "@deepseek-ai/dsh-terminal-bash";
const PERSISTENT_PWSH: &str = "@deepseek-ai/dsh-tool-pwsh-persistent";

/// The first row, at any depth, that passes `test`.
pub fn find<'a>(rows: &'a [Value], test: &dyn Fn(&Value) -> bool) -> Option<&'a Value> {
    rows.iter().find_map(|row| if test(row) { Some(row) } else { find(members(row), test) })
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

/// Minimal's group of `bash` and the terminal it needs. Its pwsh rows stay behind: they would collide with Standard's.
pub fn bash_stack(minimal: &[Value]) -> Option<Value> {
    let group = minimal.iter().find(|row| named(members(row), PERSISTENT_BASH).is_some())?;
    edit(group.clone(), &mut |row| row["name"] != PERSISTENT_PWSH && row["config"]["shellDialect"] != "pwsh")
}

fn members(row: &Value) -> &[Value] {
    row["config"].as_array().filter(|_| row["group"] == true).map_or(&[], Vec::as_slice)
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn the_bash_stack_leaves_pwsh_behind() {
        let (terminal, bash) = (json!({"name": TERMINAL}), json!({"name": PERSISTENT_BASH}));
        let pwsh = [json!({"name": TERMINAL, "config": {"shellDialect": "pwsh"}}), json!({"name": PERSISTENT_PWSH})];
        let minimal = [json!({"name": "other"}), json!({"group": true, "config": [terminal, pwsh[0], bash, pwsh[1]]})];
        assert_eq!(bash_stack(&minimal), Some(json!({"group": true, "config": [terminal, bash]})));
        assert_eq!(bash_stack(&minimal[..1]), None);
    }

    #[test]
    fn a_list_in_an_ordinary_config_holds_no_rows() {
        let row = json!({"name": "outer", "config": [{"name": "inner"}]});
        assert_eq!(named(std::slice::from_ref(&row), "inner"), None);
        assert_eq!(edit(row.clone(), &mut |row| row["name"] != "inner"), Some(row));
    }
}
