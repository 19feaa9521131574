# Builds this checkout and runs `pristine uninstall`. Try -Help. Where Windows refuses to run scripts:
#
#   powershell -ExecutionPolicy Bypass -File .\uninstall.ps1
[CmdletBinding()]
param([switch]$Yes, [switch]$Help)
$ErrorActionPreference = 'Stop'

if (-not (Get-Command cargo -ErrorAction Ignore)) {
    [Console]::Error.WriteLine(
        "Nothing was removed: this script needs Rust's cargo. docs/without-rust.md says how to do without it.")
    exit 1
}

$flags = @()
if ($Yes) { $flags += '--yes' }
if ($Help) { $flags += '--help' }
Push-Location -LiteralPath $PSScriptRoot
try { cargo run --quiet --release --locked --bin pristine '--' uninstall @flags } finally { Pop-Location }
exit $LASTEXITCODE
