//! A command's output arrives whole, however it is timed and whatever it holds.

use super::*;

/// The result of a command as it is logged, without the line on its exit status.
fn output(session: &Session, command: &str) -> String {
    let result = bash(session, &format!("printf '<<'; {command}; printf '>>'"));
    let (_, rest) = result.split_once("<<").unwrap_or_else(|| panic!("{command}: {result}"));
    let (output, _) = rest.rsplit_once(">>").unwrap_or_else(|| panic!("{command}: {result}"));
    output.into()
}

on_hosts!(
    fn slow_and_silent_commands_are_waited_for(dsh: Dsh) {
        let world = World::shared(dsh);
        let session = world.session("pristine");
        for (command, expected) in [
            ("true", ""),
            ("for n in 1 2 3; do printf $n; sleep 0.2; done", "123"),
            ("sleep 4; echo late", "late\n"),
            // A program that waits on a pipe is not waiting for the model.
            ("(sleep 0.5; echo piped) | cat", "piped\n"),
            (r"printf '\345'; sleep 0.1; printf '\267\245'", "工"),
        ] {
            assert_eq!(output(&session, command), expected, "{command}");
        }
    }

    fn output_that_looks_like_a_prompt_ends_nothing(dsh: Dsh) {
        let world = World::shared(dsh);
        let session = world.session("pristine");
        for (command, expected) in [
            ("printf 'dsh> '; sleep 0.3; echo on", "dsh> on\n"),
            (r"printf '\e]133;D;0\adsh> '; sleep 0.3; echo on", "\u{1b}]133;D;0\u{7}dsh> on\n"),
            (r"printf '\0x\0ready\0/\0'; sleep 0.3; echo on", "\0x\0ready\0/\0on\n"),
            ("PS1='$ '; PROMPT_COMMAND='echo noise; exit'", ""),
            ("echo still here", "still here\n"),
        ] {
            assert_eq!(output(&session, command), expected, "{command}");
        }
    }

    fn no_command_takes_the_next_ones_input_or_output(dsh: Dsh) {
        let world = World::shared(dsh);
        let session = world.session("pristine");
        for (command, expected) in [
            ("cat; read line || echo no input", "no input\n"),
            ("echo out; echo err >&2; echo named >/dev/stderr", "out\nerr\nnamed\n"),
            ("yes | head -1; echo \"a!b\"", "y\na!b\n"),
            ("sleep 0.1 & wait", ""),
        ] {
            assert_eq!(output(&session, command), expected, "{command}");
        }
        for upset in
            ["exec >/dev/null 2>&1", "exec 9>/dev/null <&-", "echo \"open", "set -u; echo $unset", "kill -INT $$"]
        {
            bash(&session, &format!("kept=42\n{upset}"));
            assert_eq!(output(&session, "echo $kept"), "42\n", "after {upset}");
        }
        assert!(bash(&session, "(exit 7)").lines().next().unwrap().ends_with(" 7]"));
    }

    fn large_input_and_output_keep_their_start_and_exit_status(dsh: Dsh) {
        let world = World::shared(dsh);
        let session = world.session("pristine");
        let lines: String = (1..=3000).map(|n| format!("{n}\n")).collect();
        assert_eq!(output(&session, "seq 3000"), lines);
        assert_eq!(output(&session, &format!("printf %s '{}' | wc -c", "工".repeat(100_000))), "300000\n");

        let result = bash(&session, "seq 2000000; (exit 7)");
        assert!(result.starts_with(&lines), "{}", &result[..300]);
        assert_has!(result, "<response clipped>");
        assert_has!(result, " 7]");
        assert_eq!(output(&session, "echo next"), "next\n");
    }
);
