use persistent_shell::{Launch, PERSISTENT_BASH, System};
use serde_json::{Value, json};

use crate::mount::{self, Mount};
use crate::{Answer, Bash, Choice, Facts, Need, Request, Settings, offer, select};

const ENV: [(&str, &str); 5] = [
    ("SYSTEMROOT", r"C:\Windows"),
    ("ProgramFiles", r"C:\Program Files"),
    ("ProgramFiles(x86)", r"C:\Program Files (x86)"),
    ("LocalAppData", r"C:\Users\测试\AppData\Local"),
    ("USERPROFILE", r"C:\Users\测试"),
];
const WSL_STUBS: [&str; 3] = [
    r"C:\Windows\System32\bash.exe",
    r"C:\Windows\System32\wsl.exe",
    r"C:\Users\测试\AppData\Local\Microsoft\WindowsApps\bash.exe",
];

/// Chooses on a machine with the WSL feature and these files. `output` is what any file or program yields.
fn choose(config: Value, path: &str, files: &[String], output: Result<&[u8], &str>) -> Choice {
    let path = format!(r"C:\Windows\System32;C:\Users\测试\AppData\Local\Microsoft\WindowsApps;;{path}");
    let mut facts = Facts {
        env: ENV.map(|(name, value)| (name.into(), value.into())).into(),
        path: path.split(';').map(Into::into).collect(),
        answers: vec![],
    };
    let exists = |path: &String| files.contains(path) || WSL_STUBS.contains(&path.as_str());
    let settings = Settings::resolve(config).settings;
    loop {
        let need = match select(&settings, &facts) {
            Ok(choice) => return choice,
            Err(need) => need,
        };
        let answer = match &need {
            Need::File(path) | Need::Read(path) if !exists(path) => Err("absent".into()),
            Need::File(_) => Ok(vec![]),
            Need::Read(_) | Need::Run { .. } => output.map(Into::into).map_err(Into::into),
        };
        facts.answers.push((need, answer));
    }
}

fn git(root: &str) -> Vec<String> {
    let files = [r"cmd\git.exe", r"bin\git.exe", r"mingw64\bin\git.exe", r"bin\bash.exe", r"usr\bin\bash.exe"];
    files.map(|file| format!(r"{root}\{file}")).into()
}

#[track_caller]
fn bash(choice: Choice) -> Bash {
    let Choice::Bash(bash) = choice else { panic!("{choice:?}") };
    bash
}

#[track_caller]
fn assert_unavailable(choice: Choice, cause: &str) {
    assert!(matches!(&choice, Choice::Unavailable(why) if why.contains(cause)), "{choice:?}");
}

#[test]
fn git_bash_is_found_in_real_layouts() {
    let others = [
        r"C:\MinGit\cmd\git.exe",
        r"C:\cygwin64\bin\git.exe",
        r"C:\cygwin64\bin\bash.exe",
        r"C:\cygwin64\bin\cygwin1.dll",
    ];
    let scoop = [r"E:\scoop\shims\git.exe", r"E:\scoop\shims\git.shim", r"C:\ProgramData\chocolatey\bin\git.exe"];
    for (path, root) in [
        (r"C:\Program Files\Git\cmd", r"C:\Program Files\Git"),
        (r"D:\开发 工具\Git\cmd\", r"D:\开发 工具\Git"),
        (r#""D:\PortableGit\bin""#, r"D:\PortableGit"),
        (r"D:/Git/mingw64/bin", r"D:\Git"),
        (r"\\server\tools\Git\cmd", r"\\server\tools\Git"),
        (r"E:\scoop\shims", r"E:\scoop\apps\git\current"),
        (r"C:\MinGit\cmd;C:\cygwin64\bin;D:\Git\cmd", r"D:\Git"),
        (r"C:\ProgramData\chocolatey\bin", r"C:\Program Files\Git"),
        ("", r"C:\Program Files (x86)\Git"),
        ("", r"C:\Users\测试\AppData\Local\Programs\Git"),
        ("", r"C:\Users\测试\scoop\apps\git\current"),
    ] {
        let files: Vec<String> = others.into_iter().chain(scoop).map(Into::into).chain(git(root)).collect();
        let shim = "\u{feff}path = \"E:\\scoop\\apps\\git\\current\\bin\\git.exe\"\r\n";
        let found = bash(choose(Value::Null, path, &files, Ok(shim.as_bytes())));
        assert_eq!(found.launch.argv, [format!(r"{root}\bin\bash.exe")]);
        assert_eq!(found.launch.system, System::GitBash { needs_own_folder_on_path: false });
    }
}

#[test]
fn the_git_on_path_beats_the_usual_folders() {
    let files = [git(r"C:\Program Files\Git"), git(r"D:\Git")].concat();
    assert_eq!(bash(choose(Value::Null, r"D:\Git\cmd", &files, Err(""))).path, r"D:\Git\bin\bash.exe");
}

#[test]
fn neither_wsls_bash_nor_a_projects_own_is_ever_taken() {
    let files = ["repo/cmd/git.exe", "repo/bin/bash.exe", r"C:\Windows\System32\git.exe"].map(Into::into);
    assert_unavailable(choose(Value::Null, "repo/cmd", &files, Err("")), "install Git for Windows");
    for stub in [WSL_STUBS[0], WSL_STUBS[2], "c:/windows/SYSTEM32/./bash.exe"] {
        assert_unavailable(choose(json!({"gitBashPath": stub}), "", &[], Err("")), "starts WSL");
    }
}

#[test]
fn an_explicit_path_wins_and_a_wrong_one_is_not_replaced() {
    let files = [git(r"C:\Program Files\Git"), git(r"D:\Git"), vec![r"D:\Git\git-bash.exe".into()]].concat();
    let with = |path: &str| choose(json!({"gitBashPath": path}), "", &files, Err(""));
    assert_eq!(bash(with(r"D:\Git\bin\bash.exe")).path, r"D:\Git\bin\bash.exe");
    let bare = bash(with(r"D:\Git\usr\bin\bash.exe"));
    assert_eq!(bare.launch.system, System::GitBash { needs_own_folder_on_path: true });
    assert_unavailable(with(r"E:\Git\bin\bash.exe"), "is not a file");
    assert_unavailable(with(r"D:\Git\git-bash.exe"), "is not the shell itself");
}

#[test]
fn an_invalid_value_gives_one_warning_and_pwsh() {
    for config in [
        json!({"windowsShell": "cmd"}),
        json!({"gitBashPath": r"Git\bash.exe"}),
        json!({"windowsShell": "wsl", "wslDistro": 1}),
    ] {
        let resolved = Settings::resolve(config);
        assert_eq!((resolved.settings, resolved.warnings.len()), (Settings::Pwsh, 1));
    }
}

#[test]
fn wsl_takes_an_installed_distribution_in_either_encoding() {
    let list = "docker-desktop\r\nUbuntu-24.04\r\n工作\r\n";
    let utf16 = |text: &str| text.encode_utf16().flat_map(u16::to_le_bytes).collect::<Vec<_>>();
    for bytes in [list.into(), utf16(list), utf16(&format!("\u{feff}{list}"))] {
        let with = |distro: Value| choose(json!({"windowsShell": "wsl", "wslDistro": distro}), "", &[], Ok(&bytes));
        let default = bash(with(Value::Null));
        assert_eq!(default.launch.argv, [WSL_STUBS[1], "-d", "Ubuntu-24.04", "-e", "setsid", "--wait", "bash"]);
        assert_eq!(bash(with("工作".into())).launch.argv[2], "工作");
        assert_eq!(bash(with("ubuntu-24.04".into())).launch.argv[2], "Ubuntu-24.04");
        assert_unavailable(with("docker-desktop".into()), "choose one of Ubuntu-24.04, 工作");
    }
}

#[test]
fn wsl_without_a_distribution_is_unavailable() {
    let with = |output| choose(json!({"windowsShell": "wsl"}), "", &[], output);
    assert_unavailable(with(Ok(b"")), "no distribution");
    assert_unavailable(with(Ok(b"docker-desktop\r\ndocker-desktop-data\r\n")), "no distribution");
    assert_unavailable(with(Err("no answer")), "no answer");
}

#[test]
fn the_description_loses_only_what_is_false() {
    let description = "Runs bash.\n* No access to the internet.\n* Use apt and pip.\n* Keeps state.";
    let minimal = [json!({"id": "shell", "group": true, "config": [
        {"id": "bash", "name": PERSISTENT_BASH, "disabled": {"__jsExpr": "win32"}, "config": {"description": description}},
    ]})];
    let plan = |in_wsl: bool, minimal: &[Value], provider: &str| {
        let system = if in_wsl { System::Wsl } else { System::GitBash { needs_own_folder_on_path: false } };
        let bash = Bash { path: "bash.exe".into(), why: String::new(), launch: Launch { system, ..Launch::default() } };
        let backend = json!({"module": "file:///shell.mjs", "shim": "file:///shim.mjs"});
        let facts = json!({"bash": bash, "minimal": minimal, "providerPackages": [provider], "backend": backend});
        mount::plan(&serde_json::from_value(facts).unwrap())
    };
    let stock = "@deepseek-ai/dsh-pwsh-sandbox";
    for (in_wsl, expected) in
        [(false, "Runs bash.\n* Keeps state."), (true, "Runs bash.\n* Use apt and pip.\n* Keeps state.")]
    {
        let Mount::Row(group) = plan(in_wsl, &minimal, stock) else { panic!("nothing to mount") };
        assert_eq!(group["config"][0]["config"]["tool"]["config"]["description"], expected);
        assert_eq!(group["config"][0]["id"], "windows-bash");
        assert_eq!(group["config"][0]["disabled"], false);
    }
    assert!(matches!(plan(false, &[], stock), Mount::Failure(_)));
    assert!(matches!(plan(false, &minimal, "container"), Mount::Notice(_)));
}

#[test]
fn bash_needs_full_access_then_and_now_and_pwsh_runs_where_it_was_offered() {
    const FULL: &str = "danger-full-access";
    for (then, now, allowed) in [
        (FULL, FULL, [true, false, true]),
        (FULL, "read-only", [false, false, true]),
        ("read-only", FULL, [false, true, true]),
        ("read-only", "workspace-write", [false, true, true]),
    ] {
        let is_allowed = |tool| {
            let call = json!({"tool": tool, "modeOfStep": then, "modeNow": now});
            offer::refusal(&serde_json::from_value(call).unwrap()).is_none()
        };
        assert_eq!(["bash", "pwsh", "read"].map(is_allowed), allowed, "{then}, then {now}");
    }
}

#[test]
fn only_a_change_of_shell_starts_a_series() {
    for (declared, starts_series) in [("bash", true), ("pwsh", false)] {
        let step = json!({"mode": "read-only", "inWsl": false, "declaredTools": [declared]});
        let offer = offer::offer(&serde_json::from_value(step).unwrap());
        assert_eq!((offer.hidden_tool, offer.starts_series), ("bash", starts_series));
    }
}

#[test]
fn types_are_current() {
    let file = concat!(env!("CARGO_MANIFEST_DIR"), "/windows-shell.types.d.ts");
    plugin_abi::types::assert_current::<Request, Answer>(file);
}
