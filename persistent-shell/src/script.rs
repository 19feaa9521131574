//! The text that is written to bash.
//!
//! Each script ends by printing a report: NUL, the shell's marker, NUL, `ready` or `exited`, NUL, the directory or the
//! exit status, NUL. The marker is random, so no output is taken for a report.

use std::collections::BTreeMap;

use super::Launch;

/// What Standard sets for its commands, so that programs neither page nor colour their output.
const PLAIN_OUTPUT: &str = "NO_COLOR=1 TERM=dumb PAGER=cat GIT_PAGER=cat";

/// Makes a bash that has just started run the persistent shell, and report when that exits.
///
/// - The shell is interactive, so that it survives an unset variable and a user's `.bashrc` does its work.
/// - `cat` gives it a real pipe. The host's is a socket, on which Linux cannot open `/dev/stderr`.
/// - Without job control, background jobs stay in the process group that the host ends.
/// - An interactive bash ignores SIGTERM, and would go on to its next command.
pub(super) fn start(launch: &Launch, marker: &str) -> String {
    let mut script = String::new();
    if launch.needs_own_folder_on_path {
        script += "PATH=${BASH%/*}:$PATH\n";
    }
    let shell = r#"HISTFILE= "$BASH" --noprofile --norc --noediting -i"#;
    let exited = report(marker, "exited", r#""$?""#);
    script += &format!("{{ {shell}; {exited}; }} 2>&1 | cat -u; exit\n");
    script += "set +m +H +o history; unset HISTFILE; PS1=' ' PS2=; trap 'builtin exit 143' TERM\n";
    script + &format!("export {PLAIN_OUTPUT}\n")
}

/// Goes to a directory. The shell exits if it cannot, so that no command runs in the wrong place.
pub(super) fn enter(directory_word: &str) -> String {
    format!("builtin cd -- {directory_word} || builtin exit\n")
}

/// The word for a path of the host's in this bash.
pub(super) fn host_path(launch: &Launch, path: &str) -> String {
    if launch.in_wsl {
        return format!(r#""$(wslpath -u {path} || builtin echo {path})""#, path = quote(path));
    }
    quote(path)
}

/// Sets `variables`, and removes those that were `exported` before and are not among them.
pub(super) fn export(variables: &BTreeMap<String, String>, exported: &[String]) -> String {
    let mut script = String::new();
    for name in exported.iter().filter(|name| !variables.contains_key(*name)) {
        script += &format!("builtin unset -v {}\n", quote(name));
    }
    for (name, value) in variables {
        script += &format!("builtin export {}\n", quote(&format!("{name}={value}")));
    }
    script
}

/// Runs a line with no input, as Standard does, and then undoes any redirection that the line left in force.
///
/// bash runs `PROMPT_COMMAND` as it runs a script. On a typed line it would complain of the missing terminal whenever a
/// signal ends a program, as in `yes | head`.
pub(super) fn run(line: &str) -> String {
    let once = format!("builtin unset PROMPT_COMMAND; {{ {line}\n}} </dev/null >&2 2>&1");
    // A `PROMPT_COMMAND` that the line itself sets is removed before bash would run it.
    format!("PROMPT_COMMAND={}\nbuiltin unset PROMPT_COMMAND\n", quote(&once))
}

/// Reports that the shell waits for its next command.
pub(super) fn ready(marker: &str) -> String {
    report(marker, "ready", r#""${PWD-}""#) + "\n"
}

fn report(marker: &str, kind: &str, value_word: &str) -> String {
    format!(r"builtin printf '%s\0' '' {} {kind} {value_word}", quote(marker))
}

/// One word that stands for exactly this text.
pub(super) fn quote(text: &str) -> String {
    format!("'{}'", text.replace('\'', r"'\''"))
}
