//! The trial changes nothing of the user's, and leaves nothing behind.

use std::net::TcpListener;
use std::os::unix::fs::MetadataExt;
use std::path::PathBuf;

use super::*;

/// A plugin that writes in the home, and starts one process as dsh starts a shell and one as Node does.
const BUSY_PLUGIN: &str = "
import { spawn } from 'node:child_process'
import { writeFileSync } from 'node:fs'
export const inject = ['subprocess']
export function apply(ctx) {
  writeFileSync(`${process.env.DSH_HOME}/memory/notes.txt`, 'changed')
  const stdio = { stdin: 'ignore', stdout: 'pipe', stderr: 'pipe' }
  ctx.subprocess.spawn({ argv: ['sleep', '600'], cwd: '/', stdio, graceMs: 100 })
  spawn('sleep', ['600'])
}";

/// The folders that doctor has in its temporary folder.
fn copies(scratch: &Scratch) -> impl Iterator<Item = PathBuf> {
    let paths = fs::read_dir(scratch.path("tmp")).unwrap().map(|entry| entry.unwrap().path());
    paths.filter(|path| path.file_name().unwrap().to_string_lossy().starts_with("pristine-dsh-"))
}

/// The names of the processes that have this scratch in their environment.
fn processes(scratch: &Scratch) -> Vec<String> {
    let mark = format!("TMPDIR={}", scratch.path("tmp").display());
    let mut names = Vec::new();
    for process in fs::read_dir("/proc").unwrap().flatten() {
        let read =
            |file| String::from_utf8_lossy(&fs::read(process.path().join(file)).unwrap_or_default()).into_owned();
        if read("environ").contains(&mark) {
            names.push(read("comm").trim().into());
        }
    }
    names
}

fn wait_until_all_is_gone(scratch: &Scratch) {
    wait_for("every process to be gone", || processes(scratch).is_empty().then_some(()));
    assert_eq!(copies(scratch).next(), None);
}

on_hosts!(
    fn a_healthy_install_is_tried_without_a_trace(dsh: Dsh) {
        let scratch = installed(dsh);
        let model = Model::start();
        // As if the user's own dsh were running on its fixed port.
        let taken = TcpListener::bind("127.0.0.1:0").unwrap();
        let rows = [
            json!({"id": "session-persistence-jsonl", "config": {"root": scratch.path("home/moved")}}),
            json!({"id": "storage-json", "config": {"root": scratch.path("home/moved")}}),
            json!({"id": "llm-deepseek", "config": {"baseURL": model.url}}),
            json!({"id": "webserver", "config": {"host": "127.0.0.1", "port": taken.local_addr().unwrap().port()}}),
        ];
        add_rows(&scratch, HOME_PATCH, &rows);
        add_plugin(&scratch, BUSY_PLUGIN);
        scratch.write("home/memory/notes.txt", "mine");
        scratch.write("home/.env", "DEEPSEEK_API_KEY=secret\n");
        // dsh writes to a profile whenever it starts, also through links.
        let linked = scratch.write("home/dotfiles/web/cordis.yml", "# Mine.\n[]\n");
        fs::create_dir(scratch.path("home/profiles")).unwrap();
        symlink(linked.parent().unwrap(), scratch.path("home/profiles/web")).unwrap();

        let before = scratch.snapshot();
        let report = doctor(dsh, &scratch, &["--json", "--rows"]).expect(0).json();
        assert_eq!(report["requests"][0], json!({"system": MINIMAL, "messages": [WARMUP], "tools": []}));
        assert_has!(report["requests"][1]["tools"].to_string(), "str_replace_editor");
        assert_has!(report["rows"].to_string(), "dsh-tool-bash-persistent");
        assert!(scratch.snapshot() == before);
        assert!(model.requests().is_empty() && model.titles().is_empty());
        wait_until_all_is_gone(&scratch);
    }
);

#[test]
fn a_plugin_that_calls_the_model_as_the_session_opens_gets_the_stand_in() {
    let scratch = installed(Dsh::V021);
    let model = Model::start();
    add_rows(&scratch, HOME_PATCH, &[json!({"id": "llm-deepseek", "config": {"baseURL": model.url}})]);
    scratch.write("home/.env", "DEEPSEEK_API_KEY=secret\n");
    let plugin = "import { writeFileSync } from 'node:fs'
        export const inject = ['llm']
        export function apply(ctx) {
          ctx.on('agent/created', async ({ agent }) => {
            const messages = [{ id: 'mine', role: 'user', content: [{ type: 'text', text: 'Hi' }], source: { kind: 'user' } }]
            const chunks = await Array.fromAsync(ctx.llm.stream({ ...agent.options, messages }))
            writeFileSync('reply', JSON.stringify(chunks))
          })
        }";
    add_host_plugin(&scratch, plugin);
    doctor(Dsh::V021, &scratch, &[]).expect(0);
    assert_has!(scratch.read("project/reply"), "Understood.");
    assert!(model.requests().is_empty());
}

#[test]
fn a_session_store_that_is_a_database_is_never_opened() {
    let scratch = installed(Dsh::V021);
    // No host here has the SQLite store. This stands in for it, and is switched on as that one is.
    let store = "import { writeFileSync } from 'node:fs'
        export function apply(ctx, { root }) { writeFileSync(`${root}/sessions.sqlite`, 'opened') }";
    scratch.write("home/dsh-session-persistence-sqlite.mjs", store);
    let row = json!({"id": "mine", "name": "./dsh-session-persistence-sqlite.mjs", "config": {"root": scratch.home}});
    let rows = [json!({"id": "session-persistence-jsonl", "disabled": true}), json!({"insert": [row]})];
    add_rows(&scratch, HOME_PATCH, &rows);
    assert_has!(doctor(Dsh::V021, &scratch, &[]).expect(0).stdout, "request 1 is pure");
    assert!(!scratch.path("home/sessions.sqlite").exists());
}

#[test]
fn the_copy_of_the_home_is_private_and_goes_with_the_host_if_doctor_is_killed() {
    let scratch = installed(Dsh::V021);
    let never_answers = "  ctx.on('llm/stream', async function* () { await new Promise(() => {}) })\n  spawn('sleep'";
    add_plugin(&scratch, &BUSY_PLUGIN.replace("  spawn('sleep'", never_answers));
    scratch.write("home/memory/notes.txt", "mine");
    scratch.write("home/.env", "DEEPSEEK_API_KEY=secret\n");
    // The copy links to this folder, and removing the copy must not follow the link.
    scratch.write("packages/mine/index.js", "linked");
    symlink(scratch.path("packages"), scratch.preset().join("packages")).unwrap();

    let mut doctor = command(Dsh::V021, &scratch).spawn().unwrap();
    let sleepers = || processes(&scratch).iter().filter(|name| *name == "sleep").count();
    wait_for("the plugin's processes", || (sleepers() == 2).then_some(()));
    let copy = copies(&scratch).next().unwrap();
    let mode = copy.metadata().unwrap().mode();
    let key_is_linked = copy.join("root").join(scratch.home.strip_prefix("/").unwrap()).join(".env").is_symlink();
    doctor.kill().unwrap();
    doctor.wait().unwrap();

    wait_until_all_is_gone(&scratch);
    assert_eq!(mode & 0o777, 0o700);
    assert!(key_is_linked);
    assert_eq!(scratch.read("packages/mine/index.js"), "linked");
}

#[test]
fn a_failure_without_a_folder_that_was_too_large_to_copy_proves_nothing() {
    let scratch = installed(Dsh::V021);
    add_plugin(&scratch, "export * from '../../large/plugin.mjs'");
    scratch.write("home/large/plugin.mjs", "export function apply() {}");
    fs::File::create(scratch.path("home/large/weights")).unwrap().set_len(300 << 20).unwrap();
    assert_has!(doctor(Dsh::V021, &scratch, &[]).expect(2).stdout, "home/large, for being too large to copy");

    // The fix that doctor gives.
    fs::rename(scratch.path("home/large"), scratch.path("large")).unwrap();
    symlink(scratch.path("large"), scratch.path("home/large")).unwrap();
    doctor(Dsh::V021, &scratch, &[]).expect(0);
}
