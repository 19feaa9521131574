//! `pristine repair`.

use anyhow::{Result, bail};

use crate::Answer;

#[derive(Debug, clap::Args)]
pub(crate) struct Options {}

pub(crate) fn run(_options: &Options) -> Result<Answer> {
    bail!("`repair` is not built yet")
}
