//! Pristine without Rust: the commands of `docs/without-rust.md`, the npm tarballs, and the scripts around cargo.

use std::fs;
use std::os::unix::fs::symlink;
use std::process::{Command, Stdio};

use super::*;

/// The first code block in this language under a heading of `docs/without-rust.md`.
fn documented(heading: &str, language: &str) -> String {
    let page = fs::read_to_string(repository().join("docs/without-rust.md")).unwrap();
    let section = page.split("\n### ").find(|section| section.lines().next() == Some(heading)).unwrap();
    let block = section.split_once(&format!("```{language}\n")).unwrap().1;
    block.split_once("```").unwrap().0.into()
}

/// A user whose project is a clone, and whose PATH has dsh, Node, pnpm and a few system tools, but no cargo.
fn user_without_rust(dsh: Dsh) -> World {
    let mut world = World::new(dsh, Scratch::with_home("the home"));
    let scratch = &world.scratch;
    // `scripts/build-preset --check` shows that the committed folder is the same.
    scratch.pristine(&["build"]).expect(0);
    fs::create_dir(scratch.path("tools")).unwrap();
    for tool in ["sh", "bash", "cat", "cp", "dirname", "git", "mkdir", "sed", "uname"] {
        symlink(format!("/bin/{tool}"), scratch.path("tools").join(tool)).unwrap();
    }
    let path = [
        scratch.path("npm/bin"),
        dsh.bin(),
        fetch("node"),
        fetch("pwsh"),
        repository().join("node_modules/.bin"),
        scratch.path("tools"),
    ];
    world.env = vec![
        ("PATH", std::env::join_paths(path).unwrap().into_string().unwrap()),
        ("npm_config_prefix", scratch.path("npm").display().to_string()),
        ("npm_config_cache", scratch.path("npm-cache").display().to_string()),
        ("npm_config_store_dir", scratch.path("pnpm-store").display().to_string()),
        // No registry is asked for the packages of the other systems.
        ("npm_config_offline", "true".into()),
    ];
    assert_ne!(type_in(&world, "sh", "command -v cargo").status, Some(0));
    world
}

fn program(world: &World, name: &str) -> Command {
    let mut command = world.scratch.command(name);
    command.envs(world.env.clone()).env_remove("PRISTINE_COMMAND").env_remove("npm_config_user_agent");
    command
}

fn type_in(world: &World, language: &str, lines: &str) -> Ran {
    match language {
        "sh" => run(program(world, "sh").args(["-ec", lines])),
        _ => run(program(world, "pwsh").args(["-NoProfile", "-Command", lines])),
    }
}

fn follow(world: &World, heading: &str, language: &str) -> Ran {
    type_in(world, language, &documented(heading, language))
}

/// Asserts the main job, and that `reuse: true` is in force.
#[track_caller]
fn assert_works_with_reuse(world: &World) {
    world.assert_works();
    assert_eq!(world.session("pristine").ask("PROMPT").len(), 1, "the settings do not apply");
    assert_eq!(world.warnings(), [""; 0]);
}

/// Stands for `git pull`, which writes a new file. Returns the new content.
fn pull(world: &World) -> String {
    let newer = world.scratch.read("project/preset/register.mjs") + "// A newer version.\n";
    fs::remove_file(world.scratch.path("project/preset/register.mjs")).unwrap();
    world.scratch.write("project/preset/register.mjs", &newer);
    newer
}

/// Runs `scripts/pack` into the project as the release workflow does, and returns the name of the bundle's tarball.
fn pack(world: &World) -> String {
    let mut pack = world.scratch.command(repository().join("scripts/pack"));
    pack.env("PATH", format!("{}:/usr/bin:/bin", fetch("node").display())).env("PRISTINE_BIN", pristine());
    pack.env("GITHUB_SERVER_URL", "https://git.invalid").env("GITHUB_REPOSITORY", "owner/name");
    run(pack.arg(".")).expect(0).stdout.lines().next().unwrap().into()
}

/// Commits everything in the scratch's `repository`.
fn commit(world: &World) {
    let identity = "-c user.name=test -c user.email=test -c commit.gpgsign=false";
    type_in(world, "sh", &format!("cd ../repository; git add --all; git {identity} commit --message=next")).expect(0);
}

/// Makes a git repository of this working tree's tracked files, and returns its URL.
fn publish_repository(world: &World) -> String {
    let tracked = run(Command::new("git").current_dir(repository()).args(["ls-files", "-z"])).expect(0).stdout;
    for file in tracked.split_terminator('\0').filter(|file| !file.starts_with("preset/")) {
        if let Ok(content) = fs::read(repository().join(file)) {
            world.scratch.write(format!("repository/{file}"), content);
        }
    }
    world.scratch.pristine(&["build", "--out", "../repository/preset"]).expect(0);
    type_in(world, "sh", "git init ../repository").expect(0);
    commit(world);
    format!("git+{}", file_url(world.scratch.path("repository")))
}

#[test]
#[ignore = "needs pnpm; .ci/run includes it"]
fn the_git_url_is_added_set_checked_upgraded_and_removed() {
    let mut world = user_without_rust(Dsh::V021);
    let profile = world.scratch.home.join("profiles/web");
    let doctor = |world: &World| run(world.scratch.command_with(Dsh::V021, pristine()).arg("doctor")).expect(0).stdout;
    let add = documented("Add the bundle", "sh").replace("GIT_URL", &publish_repository(&world));
    type_in(&world, "sh", &add).expect(0);
    let packages = type_in(&world, "sh", r#"cd "$DSH_HOME/profiles/web/node_modules"; echo * */Cargo.*"#);
    assert_eq!(packages.expect(0).stdout, "dsh-pristine */Cargo.*\n", "tools or sources were installed");
    world.scratch.write(profile.join("cordis.patch.yml"), documented("Change the bundle's settings", "yaml"));

    let newer = world.scratch.read("repository/preset/NOTICE") + "A newer version.\n";
    world.scratch.write("repository/preset/NOTICE", &newer);
    commit(&world);
    let shown = doctor(&world);
    assert_has!(shown, "as a bundle");
    assert_has!(shown, "reuse: true");
    assert!(!shown.contains("Fix:"), "{shown}");
    follow(&world, "Upgrade the bundle", "sh").expect(0);
    assert_eq!(world.scratch.read(profile.join("node_modules/dsh-pristine/preset/NOTICE")), newer);
    // The bundle now differs from the command, so doctor says how to upgrade it.
    assert_has!(doctor(&world), format!("`{}`", documented("Upgrade the bundle", "sh").trim()));

    // The rest of that advice restores a lost file, and keeps the settings.
    fs::remove_file(profile.join("node_modules/dsh-pristine/preset/catalog-swap.wasm")).unwrap();
    follow(&world, "Remove the bundle", "sh").expect(0);
    type_in(&world, "sh", &add).expect(0);

    fs::remove_dir_all(world.scratch.path("repository")).unwrap();
    world.start();
    assert_works_with_reuse(&world);

    follow(&world, "Remove the bundle", "sh").expect(0);
    world.restart("TERM");
    assert!(!world.presets().contains(&"pristine".into()));
}

#[test]
fn the_readmes_give_the_install_line_that_is_tested() {
    for file in ["README.md", "README.zh.md"] {
        let readme = fs::read_to_string(repository().join(file)).unwrap();
        assert_has!(readme, documented("Add the bundle", "sh"));
    }
}

#[test]
#[ignore = "needs the npm host and pwsh; .ci/run includes it"]
fn the_folder_is_copied_and_upgraded_and_its_settings_stay() {
    for (dsh, language) in [(Dsh::V010, "sh"), (Dsh::V012, "sh"), (Dsh::V015, "powershell")] {
        let mut world = user_without_rust(dsh);
        follow(&world, "Copy the folder", language).expect(0);
        world.scratch.set("reuse: false", "reuse: true");
        assert_has!(follow(&world, "Copy the folder", language).stderr, "exists");
        // The other two hosts serve presets only with the rig's patch.
        if dsh == Dsh::V010 {
            run(world.scratch.command_with(dsh, pristine()).arg("doctor")).expect(0);
        }
        let newer = pull(&world);
        follow(&world, "Upgrade the copy", language).expect(0);
        assert_eq!(world.scratch.read(world.scratch.preset().join("register.mjs")), newer);
        world.start();
        assert_works_with_reuse(&world);
        assert_has!(world.call("presets", json!({})).to_string(), "纯净模式");
    }
}

#[test]
#[ignore = "needs pnpm; .ci/run includes it"]
fn a_clone_is_added_set_upgraded_moved_and_removed() {
    for dsh in [Dsh::V021, Dsh::Imitation] {
        let mut world = user_without_rust(dsh);
        let profile = world.scratch.home.join("profiles/web");
        follow(&world, "Add the bundle from a clone", "sh").expect(0);
        world.scratch.write(profile.join("cordis.patch.yml"), documented("Change the bundle's settings", "yaml"));
        let newer = pull(&world);
        assert_eq!(world.scratch.read(profile.join("node_modules/dsh-pristine/register.mjs")), newer);
        world.start();
        assert_works_with_reuse(&world);
        assert_has!(world.call("presets", json!({})).to_string(), "纯净模式");

        fs::rename(world.scratch.path("project/preset"), world.scratch.path("moved")).unwrap();
        world.restart("TERM");
        assert!(!world.presets().contains(&"pristine".into()));
        type_in(&world, "sh", "dsh plugin --profile web add ../moved").expect(0);
        world.restart("TERM");
        world.assert_works();

        follow(&world, "Remove the bundle", "sh").expect(0);
        world.restart("TERM");
        assert!(!world.presets().contains(&"pristine".into()));
    }
}

#[test]
#[ignore = "needs npm; .ci/run includes it"]
fn the_tarballs_give_the_command() {
    let mut world = user_without_rust(Dsh::V021);
    let bundle = pack(&world);
    assert_has!(follow(&world, "Install the tarballs", "sh").expect(0).stdout, "healthy");
    world.start();
    let session = world.session("pristine");
    session.ask("PROMPT");
    session.run("flush");
    assert_has!(type_in(&world, "sh", "pristine verify").expect(0).stdout, "1 pure");

    // In a project, the advice names npx. The status and standard input pass through.
    world.scratch.write("project/package.json", "{}");
    type_in(&world, "sh", "npm install ./dsh-pristine-*.tgz").expect(0);
    world.scratch.write("project/impure.jsonl", session.stored().replace(MINIMAL, "Another prompt."));
    let advice = type_in(&world, "sh", "npx dsh-pristine verify - <impure.jsonl").expect(1).stdout;
    assert_has!(advice, "`npx dsh-pristine doctor`");
    assert_has!(type_in(&world, "sh", "pristine verify impure.jsonl").expect(1).stdout, "`pristine doctor`");

    // A signal reaches the binary, which would otherwise wait for its input for ever.
    let mut launcher = program(&world, "pristine").args(["verify", "-"]).stdin(Stdio::piped()).spawn().unwrap();
    let _input = launcher.stdin.take();
    let binary = wait_for("the binary", || {
        let children = fs::read_to_string(format!("/proc/{0}/task/{0}/children", launcher.id())).unwrap();
        children.split_whitespace().next().map(String::from)
    });
    type_in(&world, "sh", &format!("kill -TERM {}", launcher.id())).expect(0);
    assert_eq!(launcher.wait().unwrap().code(), Some(128 + 15));
    assert!(!fs::exists(format!("/proc/{binary}")).unwrap());

    let without_binary = format!("npm install --prefix ../bare ./{bundle} && ../bare/node_modules/.bin/pristine");
    assert_has!(type_in(&world, "sh", &without_binary).expect(2).stderr, "optional dependencies");
}

#[test]
#[ignore = "needs npm; .ci/run includes it"]
fn both_tarballs_name_the_repository_that_publishes_them() {
    let world = World::new(Dsh::V021, Scratch::default());
    pack(&world);
    let manifests = type_in(&world, "sh", r#"for file in *.tgz; do tar -xzOf "$file" package/package.json; done"#);
    assert_eq!(manifests.expect(0).stdout.matches(r#""url": "git+https://git.invalid/owner/name.git""#).count(), 2);
}

#[test]
#[ignore = "needs npm and pnpm; .ci/run includes it"]
fn the_tarball_is_a_bundle_that_registers_once_beside_an_install() {
    let mut world = user_without_rust(Dsh::V021);
    type_in(&world, "sh", &format!("dsh plugin --profile web add ./{}", pack(&world))).expect(0);
    let profile = world.scratch.home.join("profiles/web");
    world.scratch.write(profile.join("cordis.patch.yml"), documented("Change the bundle's settings", "yaml"));
    for both_ways in [false, true] {
        if both_ways {
            world.scratch.pristine(&["install"]).expect(0);
            world.scratch.set("without: []", "without: [tool-todo]");
        }
        world.restart("TERM");
        assert_works_with_reuse(&world);
        assert_eq!(world.session("pristine").ask("PROMPT")[0].tool("todo_write").is_none(), both_ways);
        run(world.scratch.command_with(Dsh::V021, pristine()).arg("doctor")).expect(0);
    }
    follow(&world, "Add the bundle from a clone", "sh").expect(0);
    assert!(!profile.join("node_modules/dsh-pristine/bin").exists());
}

#[test]
#[ignore = "needs pwsh; .ci/run includes it"]
fn without_cargo_the_scripts_give_the_commands_that_need_none() {
    let world = user_without_rust(Dsh::V021);
    for (shell, extension, language) in [("sh", "sh", "sh"), ("pwsh", "ps1", "powershell")] {
        let script = |name: &str| run(program(&world, shell).arg(repository().join(format!("{name}.{extension}"))));
        let said = script("install").expect(1).stderr;
        assert_has!(said, documented("Add the bundle from a clone", "sh"));
        assert_has!(said, documented("Copy the folder", language));
        assert_has!(script("uninstall").expect(1).stderr, "docs/without-rust.md");
    }
}

#[test]
#[ignore = "needs pwsh; .ci/run includes it"]
fn the_scripts_pass_their_flags_and_status_on() {
    // A cargo that runs the binary under test, and says how it was called.
    let cargo = format!(
        "#!/bin/sh\necho \"$PWD $*\" >&2\nwhile [ \"$1\" != -- ]; do shift; done\nshift\nexec '{}' \"$@\"\n",
        pristine().display()
    );
    let sh = ("sh", "sh", ["--link", "--yes", "--help"], ["--profile=headless", "--profile=sdk"]);
    let pwsh = ("pwsh", "ps1", ["-Link", "-Yes", "-Help"], ["-Profile", "headless,sdk"]);
    for (shell, extension, [link, yes, help], profiles) in [sh, pwsh] {
        let scratch = Scratch::default();
        run(scratch.command("chmod").arg("+x").arg(scratch.write("bin/cargo", &cargo))).expect(0);
        let path = format!("{}:{}:/usr/bin:/bin", scratch.path("bin").display(), fetch("pwsh").display());
        let script = |name: &str, flags: &[&str]| {
            let text = fs::read_to_string(repository().join(format!("{name}.{extension}"))).unwrap();
            assert!(text.is_ascii());
            let copy = scratch.write(format!("check [out]/{name}.{extension}"), text);
            run(scratch.command(shell).env("PATH", &path).arg(copy).args(flags))
        };
        assert_has!(script("install", &[help]).expect(0).stdout, "--link");
        assert_has!(script("uninstall", &[help]).expect(0).stdout, "--yes");
        assert_has!(
            script("install", &[link]).expect(0).stderr,
            "check [out] run --quiet --release --locked --bin pristine -- install --link\n"
        );
        assert!(scratch.preset().join("register.mjs").is_symlink());
        script("uninstall", &[]).expect(1);
        script("uninstall", &[yes]).expect(0);
        assert!(scratch.snapshot().is_empty());
        assert_has!(script("install", &profiles).expect(0).stderr, "install --profile=headless --profile=sdk\n");
    }
}

#[test]
#[ignore = "runs cargo; .ci/run includes it"]
fn the_check_of_the_packages_fails_if_its_filter_matches_no_test() {
    let ran = run(Command::new(repository().join("scripts/check-packages")).arg("no_test_has_this_name"));
    assert_has!(ran.expect(1).stderr, "no host test matches");
}
