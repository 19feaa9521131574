//! What a run finds in its copy of the project. None of this depends on the host.

use super::*;

const GIT: &str = "git -c user.name=Test -c user.email=test@example.com -c protocol.file.allow=always";

/// Runs these lines as the check, before any work and after it, and asserts that they change nothing of the user's.
#[track_caller]
fn assert_check_holds(user: &User, folder: &str, lines: &str, env: &[(&str, &str)]) {
    let users_files = || {
        let mut files = contents(user.scratch.root.path());
        files.retain(|path, _| !path.starts_with(user.scratch.path("cache")));
        files
    };
    let before = users_files();
    user.script_command("touch solved");
    let mut command = user.once(&format!("set -ex\n{lines}\n{SOLVED}"));
    let ran = run(command.current_dir(user.scratch.path(folder)).envs(env.iter().copied())).expect(0);
    assert_eq!(ran.json()["presets"][0]["passed"], 1, "{}", ran.stderr);
    assert!(before == users_files(), "the user's files have changed");
    user.assert_cleared_up();
}

#[test]
fn uncommitted_and_ignored_work_is_there_and_a_subfolder_keeps_its_repository() {
    let user = User::new(Dsh::V021);
    user.shell(&format!(
        "rm -r .git; git init -q; mkdir -p app node_modules/tool empty; echo node_modules >.gitignore
         echo old >app/code; git add .; {GIT} commit -qm First
         echo new >app/code; touch -t 200102030405 app/code; touch staged untracked; git add staged; mkfifo pipe
         echo true >node_modules/tool/run; chmod 555 node_modules/tool/run"
    ));
    let lines = format!(
        "test \"$(git status --porcelain -- .. ':!solved' | tr -d '\\n')\" = ' M app/codeA  staged?? untracked'
         ../node_modules/tool/run; test -d ../empty; test $(date -r code +%Y) = 2001; {GIT} commit -qam Second"
    );
    assert_check_holds(&user, "project/app", &lines, &[]);
    assert_has!(user.model.requests()[0].said(), "AGENTS-RULE");
}

#[test]
fn worktrees_and_submodules_get_repositories_of_their_own() {
    let user = User::new(Dsh::V021);
    user.shell(&format!(
        "git init -q ../library; {GIT} -C ../library commit -q --allow-empty -m Library
         rm -r .git; git init -q; {GIT} submodule -q add \"$PWD/../library\" library; git add .; {GIT} commit -qm First
         git worktree add -q ../tree; {GIT} -C ../tree submodule -q update --init; git worktree add -q nested"
    ));
    let commit = |folder: &str| {
        format!(
            "(cd {folder}; test $(git rev-parse --show-toplevel) = $(pwd -P); git rev-parse HEAD
             touch new; git add new; {GIT} commit -qm Second; git branch made-in-$(basename $PWD))\n"
        )
    };
    let both =
        commit("library") + &commit(".") + "git submodule status; test $(git worktree list | grep -vc /cache/) = 0";
    assert_check_holds(&user, "project", &(commit("nested") + &both), &[]);
    assert_check_holds(&user, "tree", &both, &[]);
    assert_check_holds(&user, "tree/library", &commit("."), &[]);
}

#[test]
fn links_into_the_project_lead_into_the_copy_and_there_need_be_no_git() {
    let user = User::new(Dsh::V021);
    user.shell(
        "rm -r .git; mkdir data; echo shared >../shared; ln -s ../shared outward; ln -s data relative
         ln -s $PWD/data absolute; ln -s ../project/data roundabout; ln -s $PWD/data/d dangling; ln -s loop loop",
    );
    let lines = "touch relative/a absolute/b roundabout/c dangling; ls data/a data/b data/c data/d
                 grep shared outward; test $(readlink relative) = data";
    assert_check_holds(&user, "project", lines, &[]);
}

#[test]
fn an_active_python_environment_imports_the_copy() {
    let user = User::new(Dsh::V021);
    user.shell(
        "python3 -m venv --without-pip .venv; mkdir src; touch src/app.py
         for packages in .venv/lib/*/site-packages; do echo $PWD/src >$packages/app.pth; done
         printf '#!%s\\nimport app; print(app.__file__)' $PWD/.venv/bin/python >.venv/bin/where; chmod +x .venv/bin/where",
    );
    let path = format!("{}/.venv/bin:{}", user.scratch.project.display(), user.shell("printf %s \"$PATH\""));
    assert_check_holds(&user, "project", "test $(where) = $PWD/src/app.py", &[("PATH", &path)]);

    user.script_command("test $(where) = $PWD/src/app.py && touch solved");
    assert_eq!(run(user.once(SOLVED).env("PATH", &path)).expect(0).json()["presets"][0]["passed"], 1);
}

#[test]
fn a_run_sees_neither_other_runs_nor_later_edits() {
    let user = User::new(Dsh::V021);
    let late = user.scratch.path("project/late");
    user.script(move |_, step| {
        fs::write(&late, "").unwrap();
        let alone = "test -z \"$(find ../.. -name solved -o -name checked)\" -a ! -e late";
        (step == 0).then(|| bash(&format!("{alone} && touch solved")))
    });
    let check = format!("touch checked; mkdir -p locked/inner; chmod 500 locked; {SOLVED}");
    let report = run(&mut user.compare("TASK", &check, "--preset standard --runs 2 --yes --json")).expect(0).json();
    assert_eq!(report["presets"][0]["passed"], 2);
    user.assert_cleared_up();
}

#[test]
fn what_cannot_be_copied_is_refused() {
    let user = User::new(Dsh::V021);
    fs::File::create(user.scratch.path("project/huge")).unwrap().set_len(21 << 30).unwrap();
    assert_has!(run(&mut user.once(SOLVED)).expect(2).stderr, "holds over 20 GiB");
    assert_has!(run(user.once(SOLVED).current_dir(&user.scratch.root)).expect(2).stderr, "where the copies go");
}
