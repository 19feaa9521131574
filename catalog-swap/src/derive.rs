//! The derivation of the rows to mount.

use persistent_shell::Launch;
use plugin_abi::rows;
use serde::Serialize;
use serde_json::{Value, json};

use crate::facts::{Facts, Preset};
use crate::guidance::{self, HiddenSection};
use crate::settings::Origin;

pub(crate) const ONE_SHOT_BASH: &str = "@deepseek-ai/dsh-tool-bash";
pub(crate) const EDITOR: &str = "@deepseek-ai/dsh-tool-str-replace-editor";
pub(crate) const PERSONA: &str = "@deepseek-ai/dsh-persona";
const EDITOR_ID: &str = "str-replace-editor";

/// The services that decide where a command runs.
const COMMAND_SERVICES: [&str; 4] = ["shell", "subprocess", "sandbox", "sandboxPolicy"];

/// What to mount.
#[derive(Debug, Default, Serialize)]
#[serde(rename_all = "camelCase")]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct Catalog {
    pub(crate) parts: Vec<Part>,
    /// What the rows' `!!js` values know as `baseUrl`.
    pub(crate) base_url: Option<String>,
    pub(crate) hidden_sections: Vec<HiddenSection>,
    /// Runtime context for hosts that name the working directory only in the persona that we replace.
    pub(crate) directory_context: Option<&'static str>,
    pub(crate) warnings: Vec<String>,
    pub(crate) notices: Vec<String>,
}

/// A top-level row, and what to do should it fail to mount.
#[derive(Debug, Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub(crate) struct Part {
    #[cfg_attr(test, ts(type = "Record<string, any>"))]
    pub(crate) row: Value,
    /// What the base has in its place.
    #[cfg_attr(test, ts(type = "Record<string, any> | null"))]
    pub(crate) instead: Option<Value>,
}

/// Fails only if there is no base to start from, not even Standard.
pub(crate) fn derive(facts: &Facts) -> Result<Catalog, String> {
    let mut catalog = Catalog::default();
    let Preset { rows: base, folder } = catalog.choose_base(facts)?;
    catalog.check_without(&base, facts);
    let base = prepare_base(base, folder.as_deref(), facts);
    catalog.base_url = folder;

    let persona = catalog.apply_prompt_setting(&base, facts);
    let bash = catalog.persistent_bash(&base, facts);
    let mut adapt = |row: &mut Value| {
        if facts.is_left_out(row) || row["name"] == EDITOR {
            return false;
        }
        if row["name"] == ONE_SHOT_BASH {
            return bash.is_none();
        }
        if row["name"] == PERSONA
            && let Some(persona) = &persona
        {
            row["config"] = persona.clone();
        }
        true
    };
    for original in base {
        let Some(row) = rows::edit(original.clone(), &mut adapt) else { continue };
        let instead = if row == original { None } else { Some(original) };
        catalog.parts.push(Part { row, instead });
    }
    catalog.parts.extend(bash);
    catalog.add_editor(facts);
    Ok(catalog)
}

/// Drops the rows that the user's own replace, and makes the base's files load from its folder and not from ours.
fn prepare_base(base: Vec<Value>, folder: Option<&str>, facts: &Facts) -> Vec<Value> {
    let mut prepare = |row: &mut Value| {
        if let Some(folder) = folder
            && let Some(name) = row["name"].as_str()
            && name.starts_with('.')
        {
            row["name"] = format!("{folder}{name}").into();
        }
        !facts.is_replaced(row)
    };
    base.into_iter().filter_map(|row| rows::edit(row, &mut prepare)).collect()
}

impl Catalog {
    fn choose_base(&mut self, facts: &Facts) -> Result<Preset, String> {
        let id = &facts.settings.base;
        match facts.base(id) {
            Ok(base) => Ok(base),
            Err(why) => {
                self.warnings.push(format!("`base` {id} is unusable ({why}); using standard"));
                facts.base("standard").map_err(|why| format!("this host's Standard is unusable ({why})"))
            }
        }
    }

    fn check_without(&mut self, base: &[Value], facts: &Facts) {
        for id in &facts.settings.without {
            if id != EDITOR_ID && rows::find(base, &|row| row["id"] == *id).is_none() {
                let advice = "`pristine doctor --rows` lists its rows";
                self.warnings.push(format!("`without` names {id}, which the base lacks; {advice}"));
            }
        }
    }

    /// Hides the host's guidance, and returns the config that the base's persona gets, if it changes.
    fn apply_prompt_setting(&mut self, base: &[Value], facts: &Facts) -> Option<Value> {
        if facts.settings.system_prompt == Origin::Standard {
            return None;
        }
        let minimal = persona_config(facts.rows_of("minimal"));
        let Some(Value::Object(config)) = minimal else {
            self.warnings.push("this host's Minimal has no persona; keeping the base's system prompt".into());
            return None;
        };
        let mut running = facts.own_rows.clone();
        running.extend(base.iter().filter_map(|row| rows::edit(row.clone(), &mut |row| !facts.is_left_out(row))));
        self.hidden_sections = guidance::hidden_sections(&running, facts);
        self.directory_context = Some("The session's working directory is {{cwd}}.");

        let persona = rows::named(base, PERSONA).filter(|row| !facts.is_left_out(row))?;
        let stock = [persona_config(facts.rows_of("standard")), minimal];
        if !stock.contains(&Some(&persona["config"])) {
            let id = &facts.settings.base;
            self.notices.push(format!("`base` {id} has a persona of its own, which is used in place of Minimal's"));
            return None;
        }
        // These two switches would silence plan mode and the runtime context.
        let mut config = config.clone();
        config.remove("complete");
        config.remove("includeRuntimeContext");
        Some(config.into())
    }

    /// The persistent bash, if it is to take the place of the base's.
    fn persistent_bash(&mut self, base: &[Value], facts: &Facts) -> Option<Part> {
        let one_shot = rows::named(base, ONE_SHOT_BASH)?;
        if facts.settings.bash == Origin::Standard || facts.is_left_out(one_shot) || one_shot["disabled"] == true {
            return None;
        }
        if let Err(why) = check_provider(base, facts) {
            self.notices.push(format!("keeping the base's bash, which has no lasting state: {why}"));
            return None;
        }
        let stack = match persistent_shell::stack(facts.rows_of("minimal"), &facts.backend, &Launch::default()) {
            Ok(stack) => stack,
            Err(why) => {
                self.warnings.push(format!("{why}; keeping the base's bash"));
                return None;
            }
        };
        let stack = rows::edit(stack, &mut |row| {
            if let Some(id) = row["id"].as_str()
                && rows::find(base, &|other| other["id"] == id).is_some()
            {
                row["id"] = format!("minimal-{id}").into();
            }
            true
        })?;
        if rows::find(std::slice::from_ref(&stack), &|row| facts.is_replaced(row)).is_some() {
            return None;
        }
        Some(Part { row: stack, instead: Some(one_shot.clone()) })
    }

    /// Outside Minimal's group, the editor writes through the host's file service, which enforces the sandbox.
    fn add_editor(&mut self, facts: &Facts) {
        let editor = match rows::named(facts.rows_of("minimal"), EDITOR) {
            Some(row) => row.clone(),
            None => json!({"id": EDITOR_ID, "name": EDITOR}),
        };
        if !facts.is_left_out(&editor) && !facts.is_replaced(&editor) {
            self.parts.push(Part { row: editor, instead: None });
        }
    }
}

fn persona_config(preset: &[Value]) -> Option<&Value> {
    rows::named(preset, PERSONA).map(|row| &row["config"])
}

/// Refuses a base or a host that may run commands elsewhere.
fn check_provider(base: &[Value], facts: &Facts) -> Result<(), String> {
    let has_own_provider = |row: &Value| {
        let isolates = COMMAND_SERVICES.iter().any(|service| !row["isolate"][service].is_null());
        isolates && rows::named(std::slice::from_ref(row), ONE_SHOT_BASH).is_some()
    };
    if rows::find(base, &has_own_provider).is_some() {
        return Err("the base chooses where its commands run, and a persistent bash would bypass that".into());
    }
    persistent_shell::check_provider(&facts.provider_packages)
}
