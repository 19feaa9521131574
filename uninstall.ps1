# Builds this checkout and runs `pristine uninstall`. Try -Help.
[CmdletBinding()]
param([switch]$Yes, [switch]$Help)
$ErrorActionPreference = 'Stop'
$flags = @(if ($Yes) { '--yes' }; if ($Help) { '--help' })
Push-Location -LiteralPath $PSScriptRoot
try { cargo run --quiet --release --locked --bin pristine '--' uninstall @flags } finally { Pop-Location }
exit $LASTEXITCODE
