//! The patch that gives the warmup to one run of dsh. It holds a script of ours beside the user's settings.

use serde_json::Value;

use crate::dsh::patch::inserted;
use crate::yaml::{self, List};

pub(crate) const NAME: &str = "warmup.patch.yml";

/// The asset opens a row, and the plugin's own row continues it.
pub(super) fn text() -> String {
    let keys = warmup_bootstrap::PLUGIN.row.lines().filter(|line| !line.starts_with('#'));
    let keys: String = keys.map(|line| format!("      {}\n", &line[2..])).collect();
    format!("{}{keys}", include_str!("../../assets/warmup.patch.yml"))
}

/// The user's file with this version's script, unless it is broken or they have taken the script out.
pub(crate) fn with_new_script(users: &str) -> Option<String> {
    let ours = List::parse(&text()).expect("the tests read it").rows();
    let list = List::parse(users).ok()?;
    for (index, patch) in list.rows().iter().enumerate() {
        if let Some(inner) = inserted(patch).iter().position(has_script) {
            let edited = list.set(&format!("/{index}/insert/{inner}"), "disabled", &ours[0]["insert"][0]["disabled"]);
            return Some(edited.ok()?.text().into());
        }
    }
    None
}

/// Every version of the script looks for its own file by name.
fn has_script(row: &Value) -> bool {
    yaml::code(&row["disabled"]).is_some_and(|code| code.contains(NAME))
}
