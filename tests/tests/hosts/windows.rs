//! The Windows branch, on Linux hosts whose row conditions see `win32`, with real pwsh.

use std::fs::{self, Permissions};
use std::os::unix::fs::{PermissionsExt, symlink};

use super::*;
use crate::shell::bash;

const FULL: &str = "danger-full-access";
const GIT_BASH: &str = "程序 Files/Git/bin/bash.exe";

/// Starts bash with only the variables that `WSLENV` names, and with a terminal, as wsl.exe does. It lists distributions in UTF-16.
const WSL: &str = r#"#!/bin/bash
[[ $1 == -l ]] && { printf 'docker-desktop\r\nUbuntu\r\n' | iconv -t UTF-16LE; exit; }
for name in ${WSLENV//:/ }; do name=${name%/*}; [[ -v $name ]] && forwarded+=("$name=${!name}"); done
with_terminal='import os, sys; os.set_inheritable(master := os.openpty()[0], True); os.open(os.ttyname(master + 1), os.O_RDWR); os.execvp("env", sys.argv[1:])'
exec python3 -c "$with_terminal" env -i PATH=/usr/bin:/bin "WSL_DISTRO_NAME=$2" "${forwarded[@]}" "${@:4}"
"#;

/// A host with Git and WSL on PATH.
fn windows(dsh: Dsh) -> World {
    let scratch = Scratch::installed();
    let git = scratch.write("程序 Files/Git/cmd/git.exe", "");
    scratch.write("程序 Files/Git/usr/bin/bash.exe", "");
    fs::create_dir(scratch.path(GIT_BASH).parent().unwrap()).unwrap();
    symlink("/bin/bash", scratch.path(GIT_BASH)).unwrap();
    fs::set_permissions(scratch.write("Windows/System32/wsl.exe", WSL), Permissions::from_mode(0o755)).unwrap();

    let mut world = World::new(dsh, scratch);
    let folders = [dsh.bin(), fetch("pwsh"), git.parent().unwrap().into()].map(|folder| folder.display().to_string());
    world.env = vec![
        ("PATH", format!("{}:{}", folders.join(":"), std::env::var("PATH").unwrap())),
        ("SystemRoot", world.scratch.path("Windows").display().to_string()),
        ("WSLENV", "MINE/u".into()),
        ("MINE", "kept".into()),
    ];
    // pwsh makes these folders as it starts, and the sandbox lets it write only in the project.
    for variable in ["XDG_CACHE_HOME", "XDG_CONFIG_HOME", "XDG_DATA_HOME"] {
        world.env.push((variable, world.scratch.project.join(variable).display().to_string()));
    }
    world.patch.push(json!({"id": "bash-sandbox", "disabled": true}));
    world.patch.push(json!({"id": "pwsh-sandbox", "disabled": false}));
    // Row conditions are evaluated with the context in scope, and code still sees the real platform.
    let fake = "void (ctx.root.process ?? Object.defineProperty(ctx.root, 'process', {value: Object.create(process, {platform: {value: 'win32'}})}))";
    world.patch.push(json!({"id": "llm", "disabled": {"__jsExpr": fake}}));
    world.start();
    world
}

fn shells(request: &Request) -> Vec<&'static str> {
    ["bash", "pwsh"].into_iter().filter(|name| request.tool(name).is_some()).collect()
}

fn pwsh(session: &Session) -> String {
    session.use_tool(
        "pwsh",
        json!({"command": "\"version $($PSVersionTable.PSVersion.Major)\"", "description": "Print the version"}),
    )
}

fn full_access<'a>(world: &'a World, preset: &str) -> Session<'a> {
    let session = world.session(preset);
    session.call("mode", json!({"mode": FULL}));
    session
}

/// Sends a prompt, and changes the sandbox mode while the model's `call` is on its way.
fn change_mode_before_call(session: &Session, mode: &str, call: Reply) -> Vec<Request> {
    let gate = Gate::default();
    let call = Reply { before: Some(gate.clone()), ..call };
    session.world.model.script(move |request| request.said().contains("PROMPT").then(|| call.clone()));
    session.send("followup", "PROMPT");
    gate.reached(1);
    session.call("mode", json!({"mode": mode}));
    gate.open();
    session.idle()
}

on_hosts!(
    #[ignore = "needs pwsh; .ci/run includes it"]
    fn the_shell_follows_the_sandbox_mode(dsh: Dsh) {
        let world = windows(dsh);
        let session = world.session(&world.variant(&[("systemPrompt: minimal", "systemPrompt: standard")]));
        let requests = session.ask("PROMPT");
        requests[0].assert_pure();
        assert_eq!(shells(&requests[1]), ["pwsh"]);
        assert_eq!(requests[1].tool("pwsh"), world.session("standard").ask("PROMPT")[0].tool("pwsh"));
        assert_has!(pwsh(&session), "version 7");
        let marker = world.scratch.project.join("ran");
        assert_has!(bash(&session, "touch ran"), "cannot start under the Windows sandbox");
        assert!(!marker.exists());
        assert_eq!(session.ask("AGAIN").last().unwrap().wire().matches("Current runtime context").count(), 1);
        assert_eq!(world.output().matches("cannot start under the Windows sandbox").count(), 1);

        session.call("mode", json!({"mode": FULL}));
        let switched = session.ask("SWITCHED").pop().unwrap();
        switched.assert_asks(&["SWITCHED"]);
        assert_eq!(shells(&switched), ["bash"]);
        if dsh == Dsh::Imitation {
            // Newer hosts keep the earlier text, and add a notice that withdraws it.
            assert_has!(switched.system(), "tool:pwsh");
        } else {
            assert!(switched.system().len() < requests[1].system().len(), "pwsh's guidance is still there");
        }
        bash(&session, "kept=$((6 * 7))");
        assert_has!(bash(&session, "echo $kept $0"), format!("42 {}", world.scratch.path(GIT_BASH).display()));
        assert_has!(pwsh(&session), "Use the bash tool");

        // Leaving Full access ends that shell, and the model is told when it has bash again.
        session.call("mode", json!({"mode": "workspace-write"}));
        assert_eq!(shells(session.ask("CONFINED").last().unwrap()), ["pwsh"]);
        session.call("mode", json!({"mode": FULL}));
        let result = bash(&session, "echo \"<$kept>\"");
        assert!(result.starts_with("The access mode changed") && result.contains("<>"), "{result}");

        // A call is not let through because its request began in Full access.
        let call = Reply::call("bash", json!({"command": "touch ran"}));
        let requests = change_mode_before_call(&full_access(&world, "pristine"), "workspace-write", call);
        requests[0].assert_pure();
        assert_eq!((shells(&requests[1]), shells(&requests[2]), marker.exists()), (vec!["bash"], vec!["pwsh"], false));

        // Nor is one refused because the session has had Full access since.
        let call = Reply::call("pwsh", json!({"command": "6 * 7", "description": "Multiply"}));
        let requests = change_mode_before_call(&world.session("pristine"), FULL, call);
        assert!(requests[2].said().lines().any(|line| line == "42"));
        assert_eq!(world.warnings(), [""; 0]);

        let minimal = World::shared(dsh).session("minimal").ask("PROMPT").remove(0);
        let schema = |request: &Request| {
            let tool = request.tool("bash").unwrap();
            (tool["parameters"].clone(), tool["input_schema"].clone())
        };
        assert_eq!(schema(&switched), schema(&minimal));
        assert!(dsh < Dsh::V015 || switched.tool("bash") == minimal.tool("bash"));
    }

    #[ignore = "needs pwsh; .ci/run includes it"]
    fn wsl_and_a_bare_bash_work_and_anything_broken_falls_back_to_pwsh(dsh: Dsh) {
        let world = windows(dsh);
        let wsl = full_access(&world, &world.variant(&[("windowsShell: git-bash", "windowsShell: wsl")]));
        let seen = bash(&wsl, "echo $WSL_DISTRO_NAME $MINE $PAGER $DSH_SESSION_ID $PWD");
        assert_has!(bash(&wsl, "read </dev/tty"), "No such device");
        assert_has!(seen, format!("Ubuntu kept cat {} {}", wsl.id, world.scratch.project.display()));

        let bare = world
            .scratch
            .write("msys/usr/bin/coreutil", "#!/bin/sh\necho coreutils found\n")
            .with_file_name("bash.exe");
        fs::set_permissions(bare.with_file_name("coreutil"), Permissions::from_mode(0o755)).unwrap();
        symlink("/bin/bash", &bare).unwrap();
        let preset = world.variant(&[("gitBashPath: null", &format!("gitBashPath: {}", bare.display()))]);
        assert_has!(bash(&full_access(&world, &preset), "coreutil"), "coreutils found");

        // The last one takes the name `bash` first, so the stack fails after its terminal has mounted.
        let squatter = "- {id: mine, name: '@deepseek-ai/dsh-tool-bash'}\n# On Windows";
        for (edit, cause) in [
            (("windowsShell: git-bash", "windowsShell: pwsh"), None),
            (("windowsShell: git-bash", "windowsShell: fish"), Some("`windowsShell` must be")),
            (("gitBashPath: null", "gitBashPath: /absent/bash.exe"), Some("/absent/bash.exe is not a file")),
            (("git-bash\n    # Where", "wsl\n    # Where"), Some("`wslDistro` Arch is not available")),
            (("# On Windows", squatter), Some("already registered")),
        ] {
            let before = world.warnings().len();
            let session = full_access(&world, &world.variant(&[edit, ("wslDistro: null", "wslDistro: Arch")]));
            assert_has!(pwsh(&session), "version 7");
            assert!(edit.1 == squatter || shells(&session.requests()[1]) == ["pwsh"]);
            let warnings = &world.warnings()[before..];
            assert!(
                warnings.len() == cause.iter().len() && cause.is_none_or(|cause| warnings[0].contains(cause)),
                "{warnings:?}"
            );
            let rows = world.call("rows", json!({"id": session.id})).to_string();
            assert!(rows.contains("tool-pwsh") && !rows.contains("windows-pty"), "{rows}");
        }
    }

    #[ignore = "needs pwsh; .ci/run includes it"]
    fn on_a_host_that_lacks_a_part_the_prompt_still_has_a_shell(dsh: Dsh) {
        let world = windows(dsh);
        for name in [".restrict", "tools.guard", "agents.get", "requestHeader", "session/event", "'agents", "confine"] {
            let session = world.session(&crate::shell::preset_without(&world, name));
            assert!(pwsh(&session).contains("version 7"), "{name}");
        }
        assert_has!(world.warnings().join("\n"), "offered both shells");
    }

    #[ignore = "needs pwsh; .ci/run includes it"]
    fn it_works_alone_in_a_copy_of_standard(dsh: Dsh) {
        let world = windows(dsh);
        let session = full_access(&world, &crate::ways_in::grafted(&world, "windows-shell"));
        assert_has!(bash(&session, "echo $((6 * 7))"), "42");
        assert_eq!(shells(&session.requests()[0]), ["bash"]);
    }
);

#[test]
fn off_windows_the_row_is_not_even_loaded() {
    let scratch = Scratch::installed();
    scratch.write(scratch.preset().join("windows-shell.mjs"), "throw new Error('loaded')");
    World::boot(Dsh::V021, scratch).assert_works();
}
