//! The persistent bash: its directory, variables and lifetime. `shell/` holds the other subjects.

mod access;
mod internals;
mod output;

use std::fs;
use std::path::Path;

pub(crate) use internals::preset_without;

use super::*;

const FULL: &str = "danger-full-access";
const STATE_IS_GONE: &str = "variables, functions and background jobs are gone";

/// The result of a command, with any context that follows it.
pub(crate) fn bash(session: &Session, command: &str) -> String {
    session.use_tool("bash", json!({"command": command}))
}

/// Has the model start a command that waits for ever after `setup`, and returns once it waits.
fn start_waiting(session: &Session, setup: &str) {
    let started = session.world.scratch.project.join(format!("{}.started", session.id));
    let command = format!("{setup}; touch '{0}'; sleep 600; touch '{0}.after'", started.display());
    let call = Reply::call("bash", json!({"command": command}));
    session.world.model.script(move |request| request.said().contains("WAIT").then(|| call.clone()));
    session.send("followup", "WAIT");
    wait_for("the command to start", || started.exists().then_some(()));
}

fn went_on_after_waiting(session: &Session) -> bool {
    session.world.scratch.project.join(format!("{}.started.after", session.id)).exists()
}

/// A program that runs until it is ended, and that [`running`] finds by the session's id.
fn sleeper(session: &Session) -> String {
    format!("bash -c 'exec -a sleeper-{} sleep 600'", session.id)
}

fn running(session: &Session) -> usize {
    let name = format!("sleeper-{}\0", session.id);
    let command_lines =
        fs::read_dir("/proc").unwrap().flatten().flat_map(|entry| fs::read(entry.path().join("cmdline")));
    command_lines.filter(|line| line.starts_with(name.as_bytes())).count()
}

/// How many processes have this working directory.
fn programs_in(folder: &Path) -> usize {
    let directories =
        fs::read_dir("/proc").unwrap().flatten().flat_map(|entry| fs::read_link(entry.path().join("cwd")));
    directories.filter(|directory| directory == folder).count()
}

#[track_caller]
fn wait_for_running(session: &Session, count: usize) {
    wait_for(&format!("{count} programs to be running"), || (running(session) == count).then_some(()));
}

/// Loads a plugin of this source at the host's next start.
fn add_plugin(world: &mut World, source: &str) {
    let file = world.scratch.write("plugin.mjs", source);
    world.patch.push(json!({"insert": [{"id": "sample", "name": file_url(file)}]}));
}

on_hosts!(
    fn the_state_lasts_and_each_session_has_its_own(dsh: Dsh) {
        let world = World::shared(dsh);
        let session = world.session("pristine");
        bash(&session, "kept=$((6 * 7)); show() { echo kept=$kept in $PWD; }; alias again=show; cd /usr; sleep 600 &");
        let result = bash(&session, "again; jobs");
        assert_has!(result, "kept=42 in /usr");
        assert_has!(result, "sleep 600");
        assert_has!(bash(&world.session("pristine"), "echo \"<$kept>\""), "<>");
    }

    fn each_command_gets_the_variables_of_the_host_and_its_plugins(dsh: Dsh) {
        let mut world = World::new(dsh, Scratch::installed());
        add_plugin(
            &mut world,
            "export const inject = ['shellEnv']
            export const apply = ctx => void ctx.shellEnv.register({
              name: 'sample',
              variables: { DSH_SAMPLE: { description: 'a sample' } },
              resolve: call => call.arguments.command.includes('sort') ? { DSH_SAMPLE: `it's $(text)\n` } : {},
            })",
        );
        world.start();
        let list = "env -0 | grep -zE '^(DSH_|PAGER|GIT_PAGER|TERM=|NO_COLOR)' | sort -z | tr '\\0' '|'";
        let variables = |session: &Session, arguments| {
            let result = session.use_tool("bash", arguments).replace(&session.id, "ID");
            result[..result.rfind('|').unwrap()].to_owned()
        };
        let session = world.session("pristine");
        let ours = variables(&session, json!({"command": list}));
        assert_has!(ours, "DSH_SAMPLE=it's $(text)\n|");
        assert_eq!(ours, variables(&world.session("standard"), json!({"command": list, "description": "List"})));
        assert_has!(bash(&session, "echo ${DSH_SAMPLE-withdrawn}"), "withdrawn");
    }

    fn stop_ends_the_shell_and_the_model_is_told(dsh: Dsh) {
        let world = World::shared(dsh);
        let session = world.session("pristine");
        session.call("mode", json!({"mode": FULL}));
        start_waiting(&session, &format!("kept=1; {0} & timeout 600 {0} & true", sleeper(&session)));
        wait_for_running(&session, 2);
        session.run("stop");
        session.idle();
        wait_for_running(&session, 0);
        assert!(!went_on_after_waiting(&session));

        assert_has!(session.ask("NEXT").last().unwrap().said(), STATE_IS_GONE);
        let result = bash(&session, "echo \"<$kept>\"");
        assert!(result.starts_with("The user stopped a command") && result.contains("<>"), "{result}");
        assert!(!bash(&session, "true").contains(STATE_IS_GONE));
    }

    fn closing_a_session_ends_its_programs(dsh: Dsh) {
        let world = World::shared(dsh);
        for mode in [FULL, "workspace-write"] {
            let session = world.session("pristine");
            session.call("mode", json!({"mode": mode}));
            bash(&session, &format!("{} &", sleeper(&session)));
            wait_for_running(&session, 1);
            session.run("close");
            wait_for_running(&session, 0);
        }
    }

    fn exit_ends_jobs_in_groups_of_their_own_and_those_that_ignore_sigterm(dsh: Dsh) {
        let world = World::shared(dsh);
        for mode in [FULL, "workspace-write"] {
            let session = world.session("pristine");
            session.call("mode", json!({"mode": mode}));
            bash(&session, &format!("timeout 600 {0} & ({0} &); (trap '' TERM HUP; {0}) &", sleeper(&session)));
            wait_for_running(&session, 3);
            bash(&session, "exit");
            wait_for_running(&session, 0);
        }
    }

    fn no_program_outlives_a_host_that_quits_or_is_killed(dsh: Dsh) {
        let mut world = World::new(dsh, Scratch::installed());
        for ending in ["TERM", "KILL", "process.exit"] {
            world.start();
            let ids = [FULL, "workspace-write"].map(|mode| {
                let session = world.session("pristine");
                session.call("mode", json!({"mode": mode}));
                start_waiting(&session, &format!("timeout 600 {0} & ({0} &); true", sleeper(&session)));
                wait_for_running(&session, 2);
                session.id
            });
            match ending {
                "process.exit" => drop(world.call("exit", json!({}))),
                signal => world.end(signal),
            }
            for id in &ids {
                wait_for_running(&world.attach(id), 0);
                assert!(!went_on_after_waiting(&world.attach(id)));
            }
            wait_for("the shells to be gone", || (programs_in(&world.scratch.project) == 0).then_some(()));
        }
    }

    fn a_shell_that_exits_is_replaced(dsh: Dsh) {
        let world = World::shared(dsh);
        let session = world.session("pristine");
        let result = bash(&session, "sleep 600 & echo last words; exit 3");
        assert!(result.starts_with("last words\nThe command ended the bash shell"), "{result}");
        assert_has!(result, "\n[exit code: 3]");

        // One that exits between two calls does not cost the model the second.
        session.call("mode", json!({"mode": FULL}));
        let pid = bash(&session, "cd /usr; echo $$").lines().next().unwrap().to_owned();
        run(world.scratch.command("bash").args(["-c", &format!("kill -KILL {pid}")])).expect(0);
        wait_for("bash to exit", || (!fs::exists(format!("/proc/{pid}")).unwrap()).then_some(()));
        session.ask("LATER");
        let result = bash(&session, "echo in $PWD");
        assert!(result.contains(STATE_IS_GONE) && result.contains("in /usr"), "{result}");
    }

    fn the_standard_bash_can_be_chosen(dsh: Dsh) {
        let world = World::shared(dsh);
        let session = world.session(&world.variant(&[("bash: minimal", "bash: standard")]));
        let request = session.ask("PROMPT").pop().unwrap();
        assert_eq!(request.tool("bash"), world.session("standard").ask("PROMPT")[0].tool("bash"));
        assert_eq!(request.system(), MINIMAL);
        assert_has!(session.use_tool("bash", json!({"command": "echo $((6 * 7))", "description": "Multiply"})), "42");
    }

    fn commands_go_to_the_users_own_shell_provider(dsh: Dsh) {
        let mut world = World::new(dsh, Scratch::installed());
        world.patch.push(json!({"id": "bash-sandbox", "disabled": true}));
        // A fork of the host's provider has its class name too.
        add_plugin(
            &mut world,
            "const away = async () => { throw new Error('RAN-ELSEWHERE') }
            class SandboxBashExecutor { sandboxMode = 'workspace-write'; resolve = request => request; run = away; execute = away }
            export const apply = ctx => void ctx.provide('shell', new SandboxBashExecutor())",
        );
        world.start();
        for _ in 0..2 {
            let arguments = json!({"command": "touch here", "description": "Touch"});
            assert_has!(world.session("pristine").use_tool("bash", arguments), "RAN-ELSEWHERE");
        }
        assert!(!world.scratch.project.join("here").exists());
        assert_eq!(world.output().matches("pristine (notice): keeping the base's bash").count(), 1);
        assert_eq!(world.warnings(), [""; 0]);
    }
);

#[test]
fn doctor_says_why_the_bases_bash_is_kept() {
    let scratch = Scratch::installed();
    let swap = "- {id: bash-sandbox, disabled: true}\n- insert: [{id: local, name: '@deepseek-ai/dsh-bash-local'}]\n";
    scratch.write("home/cordis.patch.yml", scratch.read("home/cordis.patch.yml") + swap);
    let ran = run(scratch.command_with(Dsh::V021, pristine()).arg("doctor"));
    assert_has!(ran.stdout, "commands go to @deepseek-ai/dsh-bash-local");
}

#[test]
fn bash_follows_the_working_directory_and_keeps_its_state() {
    let world = World::shared(Dsh::V021);
    let folder = world.scratch.write("project/it's $here/deep/file", "").ancestors().nth(2).unwrap().to_owned();
    let session = world.session("pristine");
    bash(&session, "kept=42");
    session.use_tool("working_directory", json!({"cd": folder}));
    assert_has!(bash(&session, "echo $kept $PWD; cd deep"), format!("42 {}\n", folder.display()));
    assert_has!(bash(&session, "pwd"), format!("{}/deep\n", folder.display()));
}

#[test]
fn a_command_that_times_out_gives_its_output_so_far_and_is_ended() {
    let world = crate::catalog::future_host(Dsh::V021, |_, rows| rows.replace("timeoutMs: 300000", "timeoutMs: 5000"));
    let session = world.session("pristine");
    let result = bash(&session, &format!("echo so far; {}", sleeper(&session)));
    assert!(result.contains("timed out") && result.contains("so far") && result.contains(STATE_IS_GONE), "{result}");
    assert_eq!(running(&session), 0);
    assert!(bash(&session, "echo next").starts_with("next"));
}
