//! The text that is written to bash. Read `bash/supervisor.bash` and `bash/setup.bash` first.

use std::collections::BTreeMap;

use crate::launch::{Launch, System};
use crate::report;

/// The one line of `pristine-shell.bash`. It hides the errors of a script that cannot be parsed.
const RUN_SCRIPT: &str = include_str!("../pristine-shell.bash").trim_ascii_end();

/// Undoes what would make a later command end the shell, or trace our own lines.
const END_STRICT_MODE: &str = "builtin set +euxv +o pipefail; builtin trap - ERR DEBUG RETURN";

/// Undoes what an rc file does for a person at a terminal.
const END_PROMPTING: &str = "builtin set +H +o history +o vi +o emacs; builtin unset PS0 PS1 PROMPT_COMMAND TMOUT";

/// Gives a command no input, as Standard does. bash undoes these afterwards, and with them any that `exec` has made. It
/// would not undo `>&1`, which is why the output is taken from stderr.
const REDIRECTIONS: &str = r#"</dev/null 2>&1 >&"$__pristine_output" 2>&1"#;

/// Makes bash say which jobs have ended since the last command, which it does after waiting for any process.
pub(crate) const REPORT_ENDED_JOBS: &str = "{ (builtin :); } 2>&1\n";

/// Makes a bash that has just started run the shell.
pub(crate) fn start(launch: &Launch, marker: &str) -> String {
    let supervisor = include_str!("bash/supervisor.bash").replace("@REPORT@", &report::printf_format(marker));
    let text = set_up_system(launch) + &supervisor + include_str!("bash/setup.bash");
    // bash reads this a byte at a time, so the comments would cost a millisecond.
    text.split_inclusive('\n').filter(|line| !line.trim_start().starts_with('#')).collect()
}

/// The two lines that make the shell run a script and report its end. An interrupt can cut the first one short.
///
/// The script runs from a sourced file, because only there does an interactive bash report a crash and yet not complain
/// of the missing terminal. The sandbox can hide `line_file`, but only in a mode that lets bash 3.2 write a here-string.
pub(crate) fn run_and_report(script: &str, line_file: &str, marker: &str) -> String {
    let file = quote(line_file);
    let source = "builtin source /dev/stdin";
    let run = [
        &format!("__pristine_script={} __pristine_status= __pristine_earlier_job=$!", quote(script)),
        // Under `set -a`, each program would get them.
        "builtin export -n __pristine_script __pristine_status __pristine_earlier_job",
        // Some rc files do nothing without a prompt. This one shows nothing, should an interrupt bring it up.
        r"builtin declare PS1='\[\]' 2>/dev/null",
        // With job control, `kill %1` ends all of a job and a script's `kill 0` spares the shell.
        "builtin set -m",
        &format!("if [[ -r {file} ]]; then {source} <{file}; else {source} <<<{}; fi", quote(RUN_SCRIPT)),
        &format!("{{ __pristine_status=${{__pristine_status:-$?}}; {END_STRICT_MODE}; {END_PROMPTING}; }} 2>/dev/null"),
    ];
    let fields = r#"finished "${__pristine_status:-130}" "$__pristine_earlier_job" "$!" "$PWD""#;
    let report = [
        END_STRICT_MODE,
        END_PROMPTING,
        r#"[[ -z $__pristine_unblocker ]] || "$__pristine_unblocker" -p -s <&1"#,
        &format!("builtin printf '{}' {fields}", report::printf_format(marker)),
    ];
    format!("{}\n{{ {}; }} 2>/dev/null\n", run.join("; "), report.join("; "))
}

fn set_up_system(launch: &Launch) -> String {
    let System::GitBash { needs_own_folder_on_path } = launch.system else { return String::new() };
    let path = if needs_own_folder_on_path { "PATH=${BASH%/*}:$PATH\n" } else { "" };
    // On a pipe, Windows programs write in the console's code page, and Python in the system's.
    let utf8 = "chcp.com 65001 </dev/null >/dev/null 2>&1\nexport PYTHONIOENCODING=${PYTHONIOENCODING-utf-8}\n";
    format!("{path}{utf8}")
}

/// Goes to a directory. The shell exits if it cannot, so that no command runs in the wrong place.
pub(crate) fn enter(directory_word: &str) -> String {
    format!("builtin cd -- {directory_word} 2>&1 || builtin exit\n")
}

/// The word for a path of the host's in this bash.
pub(crate) fn host_path(launch: &Launch, path: &str) -> String {
    if launch.system == System::Wsl {
        return format!(r#""$(wslpath -u {path} || builtin echo {path})""#, path = quote(path));
    }
    quote(path)
}

/// Sets `variables`, and removes those that were `exported` before and are not among them.
pub(crate) fn export(variables: &BTreeMap<String, String>, exported: &[String]) -> String {
    let mut script = String::new();
    for name in exported.iter().filter(|name| !variables.contains_key(*name)) {
        script += &format!("builtin unset -v {}\n", quote(name));
    }
    for (name, value) in variables {
        script += &format!("builtin export {}\n", quote(&format!("{name}={value}")));
    }
    script
}

/// Runs a command as one piece, because an interactive bash goes on to the next line after a failed `${NAME:?}`.
///
/// If bash cannot parse it as one piece, nothing runs and no `began` is reported. It stands in both a group and a
/// `case`, so that a stray `}` or `esac` is a syntax error and does not close them. It starts on the first line, so
/// that bash's line numbers are its own.
pub(crate) fn run_whole(command: &str, marker: &str) -> String {
    let began = report_began(marker);
    let keep_status = format!("{{ __pristine_status=$?; {END_STRICT_MODE}; }} >/dev/null 2>&1");
    format!("{began}; {{ case run in run) {command}\n\n;; esac; {keep_status}; }} {REDIRECTIONS}")
}

/// Runs a command line by line. That is safe only in a subshell, which exits at a failed `${NAME:?}`.
pub(crate) fn run_in_subshell(command: &str, marker: &str) -> String {
    format!("{}; {{ (builtin eval -- {}); }} {REDIRECTIONS}", report_began(marker), quote(command))
}

fn report_began(marker: &str) -> String {
    format!("builtin printf '{}' began '' '' '' ''", report::printf_format(marker))
}

/// One word, on one line, that stands for exactly this text.
pub(crate) fn quote(text: &str) -> String {
    format!("'{}'", text.replace('\'', r"'\''").replace('\n', r"'$'\n''"))
}
