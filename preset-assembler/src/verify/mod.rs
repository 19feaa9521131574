pub(crate) fn run(_: &[std::path::PathBuf], _: bool) -> anyhow::Result<crate::Answer> {
    anyhow::bail!("")
}
