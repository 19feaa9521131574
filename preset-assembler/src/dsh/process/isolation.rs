//! The patch rows and arguments that keep our host away from the user's data and from a dsh that they have running.

use std::path::Path;

use serde_json::{Value, json};

use crate::dsh::profile::{App, Profile};

const JSONL_STORE: &str = "@deepseek-ai/dsh-session-persistence-jsonl";

/// dsh skips a patch for a row that the profile does not have.
pub(super) fn patch(profile: &Profile, scratch: &Path, logs: &Path) -> Vec<Value> {
    let mut patch = session_store(profile, logs);

    // As dsh sets these rows up, they stay inside the copy of the home and off any fixed port.
    let changes = [
        ("storage-json", json!({"root": scratch.join("storages")})),
        ("session-query-sqlite", json!({"path": ":memory:"})),
        ("webserver", json!({"host": "127.0.0.1", "port": 0})),
    ];
    for (id, change) in changes {
        let users_config = profile.row(id).and_then(|row| row.value["config"].as_object());
        if let (Some(config), Value::Object(change)) = (users_config, change) {
            let mut config = config.clone();
            config.extend(change);
            patch.push(json!({"id": id, "config": config}));
        }
    }

    // It would run the task on the command line and then exit.
    patch.push(json!({"id": "headless-runner", "disabled": true}));
    patch
}

pub(super) fn arguments(profile: &Profile) -> &'static [&'static str] {
    match profile.app() {
        App::Web => &["--no-open", "--port", "0"],
        App::Headless => &["This task is not run."],
        App::Other => &[],
    }
}

/// Sessions go to log files in `logs`, even if the user keeps theirs elsewhere or in a database.
fn session_store(profile: &Profile, logs: &Path) -> Vec<Value> {
    let mut patch = Vec::new();
    for row in profile.rows() {
        if row.inserted_by.is_some() && row.name().contains("session-persistence") {
            patch.push(json!({"id": row.value["id"], "disabled": true}));
        }
    }
    // Hosts that have no `storage` setting ignore it.
    let config = json!({"root": logs, "storage": "jsonl"});
    // The second id is the `sdk-minimal` profile's. dsh applies a patch only to a row of the name that it gives.
    for id in ["session-persistence-jsonl", "sessions"] {
        patch.push(json!({"id": id, "name": JSONL_STORE, "disabled": false, "config": config}));
    }
    patch
}
