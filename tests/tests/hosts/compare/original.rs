//! Ways by which a check could test the user's project in place of the copy.

use super::*;

const SOLVE: &str = "echo 'ANSWER = 42' >src/calc.py";
const IMPORT: &str = "python -B -c 'import calc; assert calc.ANSWER == 42'";

/// A user whose Python environment is outside the project, and has this line in a path file.
fn user_with_environment(line: impl Fn(&Path) -> String) -> User {
    let user = User::new(Dsh::V021);
    user.scratch.write("project/src/calc.py", "ANSWER = 0\n");
    user.shell("python3 -m venv --without-pip ../env");
    let packages = user.shell("printf %s ../env/lib/*/site-packages");
    fs::write(user.scratch.project.join(packages).join("calc.pth"), line(&user.scratch.project.join("src"))).unwrap();
    user.script_command(SOLVE);
    user
}

fn in_environment(user: &User, start: &str) -> String {
    format!("{start} {}/{IMPORT}", user.scratch.path("env/bin").display())
}

#[test]
fn an_editable_install_outside_the_project_imports_the_copy() {
    let user = user_with_environment(|source| source.display().to_string());
    user.scratch.write("own/sitecustomize.py", "import os; os.environ['CUSTOMIZED'] = 'yes'");
    let check = in_environment(&user, r#"python3 -c 'import os; os.environ["CUSTOMIZED"]' &&"#);
    assert_eq!(passes(user.once(&check).env("PYTHONPATH", user.scratch.path("own"))), 1);
}

#[test]
fn an_editable_install_with_a_finder_imports_the_copy() {
    let user = user_with_environment(|source| {
        let spec = format!("u.spec_from_file_location(name, {:?})", source.join("calc.py"));
        let find_spec = format!("lambda name, *_, u=util: {spec} if name == 'calc' else None");
        format!("import sys, importlib.util as util; sys.meta_path.append(type('F', (), dict(find_spec={find_spec})))")
    });
    assert_eq!(passes(&mut user.once(&in_environment(&user, ""))), 1);
}

#[test]
fn an_editable_install_that_cannot_be_redirected_is_refused() {
    let user = user_with_environment(|source| source.display().to_string());
    let check = in_environment(&user, "PYTHONPATH=.");
    assert_has!(user.refusal(&mut user.once(&check)), "calc.pth would make the check import your project");
}

/// These need `~`, which a unit test cannot change. The tests in `compare/reach.rs` cover other ways to the project.
#[test]
fn a_check_that_reaches_the_project_from_the_users_home_is_refused() {
    let user = User::new(Dsh::V021);
    user.scratch.write("project/check.sh", "cd ~/project\n");
    for check in ["test -e ~/project/solved", "cd ~; test -e project/solved", "sh check.sh; false"] {
        let mut command = user.once(check);
        command.env("HOME", user.scratch.root.path());
        assert_has!(user.refusal(&mut command), "it would test your project and not the copy");
    }
}

#[test]
fn variables_and_the_task_lead_to_the_copy_by_any_name() {
    let user = User::new(Dsh::V021);
    user.shell("ln -s project ../link");
    user.script_command("touch solved");
    let flags = "--preset standard --runs 1 --yes --json";
    let mut command = user.compare("Mend ~/link/a.py in $PWD.", "test -e $SOURCE/solved", flags);
    assert_eq!(passes(command.env("HOME", user.scratch.root.path()).env("SOURCE", user.scratch.path("link"))), 1);
    assert_has!(user.model.requests()[0].said(), "/1/project/a.py in $PWD.");
}
