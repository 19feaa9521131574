# Builds this checkout and runs `pristine install`. Try -Help. Where Windows refuses to run scripts:
#
#   powershell -ExecutionPolicy Bypass -File .\install.ps1
[CmdletBinding()]
param([switch]$Link, [switch]$Upgrade, [switch]$DryRun, [Alias('Profile')][string[]]$ProfileName, [switch]$Help)
$ErrorActionPreference = 'Stop'

if (-not (Get-Command cargo -ErrorAction Ignore)) {
    [Console]::Error.WriteLine(@'
Nothing was installed: this script needs Rust's cargo. Without it, run one of these in the script's folder.

On dsh 0.1.7 and later (needs pnpm):

dsh plugin --profile web add ./preset

On an earlier dsh:

$dsh = if ($env:DSH_HOME) { $env:DSH_HOME } else { "$HOME/.dsh" }
New-Item -ItemType Directory "$dsh/.agent-presets/pristine" | ForEach-Object { Copy-Item preset/* $_.FullName }

docs/without-rust.md says how to upgrade.
'@)
    exit 1
}

$flags = @()
if ($Link) { $flags += '--link' }
if ($Upgrade) { $flags += '--upgrade' }
if ($DryRun) { $flags += '--dry-run' }
if ($Help) { $flags += '--help' }
# With -File, a list such as headless,sdk arrives as one string.
if ($ProfileName) { $flags += $ProfileName -split ',' | ForEach-Object { "--profile=$_" } }
Push-Location -LiteralPath $PSScriptRoot
try { cargo run --quiet --release --locked --bin pristine '--' install @flags } finally { Pop-Location }
exit $LASTEXITCODE
