# Builds this checkout and runs `pristine install`. Try -Help.
[CmdletBinding()]
param([switch]$Link, [switch]$Upgrade, [switch]$DryRun, [switch]$Help)
$ErrorActionPreference = 'Stop'
$flags = @(if ($Link) { '--link' }; if ($Upgrade) { '--upgrade' }; if ($DryRun) { '--dry-run' }; if ($Help) { '--help' })
Push-Location -LiteralPath $PSScriptRoot
try { cargo run --quiet --release --locked --bin pristine '--' install @flags } finally { Pop-Location }
exit $LASTEXITCODE
