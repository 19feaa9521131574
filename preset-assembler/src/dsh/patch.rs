//! The row in the home's patch that registers the preset on hosts that no longer read `.agent-presets`.

use std::path::PathBuf;

use anyhow::{Context, Result};
use serde_json::Value;

use crate::dsh::home::Home;
use crate::yaml::{List, flow};
use crate::{disk, preset};

/// `register.mjs` knows this id too.
pub(crate) const ID: &str = "pristine-home";

/// Heads a patch file that we created, so that uninstall knows to delete it.
const CREATED: &str = "# Created by `pristine install`. Rows of your own can follow.\n";

/// The home's patch file as it is now.
#[derive(Debug)]
pub(crate) struct Patch {
    pub(crate) path: PathBuf,
    list: Option<List>,
    url: String,
}

impl Patch {
    pub(crate) fn read(home: &Home) -> Result<Self> {
        let url = disk::url(&home.preset().join(preset::REGISTER))?;
        Ok(Self { list: List::read(&home.patch())?, path: home.patch(), url })
    }

    /// The module that each of our rows names.
    pub(crate) fn registered(&self) -> Vec<String> {
        let rows = self.list.iter().flat_map(List::rows).flat_map(|row| inserted(&row).to_vec());
        rows.filter(|row| row["id"] == ID).map(|row| row["name"].as_str().unwrap_or_default().into()).collect()
    }

    /// Whether it registers this home's preset, once, in an encoding that the host reads.
    pub(crate) fn is_current(&self) -> bool {
        self.registered() == [self.url.as_str()] && disk::is_utf8(&self.path)
    }

    /// The file with our row in it once.
    pub(crate) fn with_row(&self) -> Result<String> {
        if let Some(list) = self.list.as_ref().filter(|_| self.registered() == [self.url.as_str()]) {
            return Ok(list.text().into());
        }
        let rest = self.rest()?.unwrap_or_else(|| CREATED.into());
        let edited = List::parse(&rest)?.append(&self.row());
        Ok(edited.with_context(|| format!("cannot add a row to {}", self.path.display()))?.text().into())
    }

    /// The file without our row, or `None` if there should be no file.
    pub(crate) fn without_row(&self) -> Result<Option<String>> {
        Ok(self.rest()?.filter(|text| text.strip_prefix(CREATED).is_none_or(|rest| rest.trim() != "[]")))
    }

    /// Puts the file back as it was read.
    pub(crate) fn restore(&self) -> Result<()> {
        self.write(self.list.as_ref().map(List::text))
    }

    pub(crate) fn write(&self, text: Option<&str>) -> Result<()> {
        match text {
            Some(text) => disk::replace(&self.path, text.as_bytes()),
            None => disk::remove(&self.path),
        }
    }

    /// Without its condition, deleting the preset folder would keep older hosts from booting.
    pub(crate) fn row(&self) -> String {
        let url = flow(&self.url.as_str().into());
        let condition = format!("!process.getBuiltinModule('node:fs').existsSync(new URL({url}))");
        let disabled = flow(&condition.into());
        format!(
            "- insert: # The Pristine preset. `pristine uninstall` removes this row.\n    - id: {ID}\n      name: {url}\n      disabled: !!js {disabled}\n"
        )
    }

    fn rest(&self) -> Result<Option<String>> {
        let Some(list) = &self.list else { return Ok(None) };
        let mut list = List::parse(list.text())?;
        while let Some((index, inner, alone)) = list.rows().iter().enumerate().find_map(|(index, row)| {
            Some((index, inserted(row).iter().position(|row| row["id"] == ID)?, inserted(row).len() == 1))
        }) {
            let removed = list.remove(&if alone { format!("/{index}") } else { format!("/{index}/insert/{inner}") });
            list = removed.with_context(|| format!("cannot remove row {ID} from {}", self.path.display()))?;
        }
        Ok(Some(list.text().into()))
    }
}

/// The rows that a patch row inserts.
pub(crate) fn inserted(row: &Value) -> &[Value] {
    row["insert"].as_array().map_or(&[], Vec::as_slice)
}
