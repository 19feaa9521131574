//! One row that fails makes the host refuse the whole preset. This finds the rows to register in its place.

use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::plan::{CATALOG_SWAP, REINSTALL, members_mut};

/// A preset that does not mount.
#[derive(Debug, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
#[serde(deny_unknown_fields)]
pub struct Failure {
    #[cfg_attr(test, ts(type = "Record<string, any>[]"))]
    pub(crate) rows: Vec<Value>,
    /// As the host words it: a line for each row that failed, `<id> (<name>): <why>`.
    pub(crate) report: String,
    /// The rows of the host's Standard.
    #[cfg_attr(test, ts(type = "Record<string, any>[]"))]
    pub(crate) standard: Vec<Value>,
}

/// The preset without the rows that failed.
#[derive(Debug, Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct Mended {
    #[cfg_attr(test, ts(type = "Record<string, any>[]"))]
    pub(crate) rows: Vec<Value>,
    pub(crate) warnings: Vec<String>,
}

/// Gives nothing if the report names none of the rows.
pub(crate) fn mend(Failure { mut rows, report, standard }: Failure) -> Option<Mended> {
    let failed = remove_failed(&mut rows, &report);
    if failed.is_empty() {
        return None;
    }
    let mut warnings = Vec::new();
    for (row, reason) in failed {
        let name = row["name"].as_str().unwrap_or_default();
        let is_ours = row["detached"] == true;
        let fix = if is_ours { REINSTALL } else { "Correct its row in agent.cordis.yml" };
        let mut outcome = "it is left out";
        if is_ours && name.ends_with(CATALOG_SWAP) {
            outcome = "sessions get Standard's tools and prompt";
            add_missing(&mut rows, &standard);
        }
        warnings.push(format!("{name} did not start, so {outcome} ({reason}). {fix}, and restart dsh"));
    }
    Some(Mended { rows, warnings })
}

/// Removes the rows that the report names, at any depth, and returns each with why it failed.
fn remove_failed(rows: &mut Vec<Value>, report: &str) -> Vec<(Value, String)> {
    let mut failed = Vec::new();
    rows.retain_mut(|row| {
        if let Some(reason) = reason_for(row, report) {
            failed.push((row.take(), reason.into()));
            return false;
        }
        if let Some(members) = members_mut(row) {
            failed.extend(remove_failed(members, report));
        }
        true
    });
    failed
}

fn reason_for<'a>(row: &Value, report: &'a str) -> Option<&'a str> {
    let name = format!(" ({}): ", row["name"].as_str()?);
    report.lines().find_map(|line| {
        let (id, reason) = line.split_once(&name)?;
        // The host makes up an id for a row that has none.
        let is_this_row = row["id"].is_null() || row["id"] == id;
        is_this_row.then_some(reason)
    })
}

/// A row of the user's replaces Standard's row of the same id, as it does under catalog-swap.
fn add_missing(rows: &mut Vec<Value>, standard: &[Value]) {
    for row in standard {
        let is_replaced = !row["id"].is_null() && rows.iter().any(|other| other["id"] == row["id"]);
        if !is_replaced {
            rows.push(row.clone());
        }
    }
}
