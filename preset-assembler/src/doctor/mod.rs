pub(crate) fn run(_: &crate::home::Home, _: bool, _: bool) -> anyhow::Result<crate::Answer> {
    anyhow::bail!("")
}
