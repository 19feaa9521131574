//! Our rows in the user's patch files.

use super::*;

const HEADLESS: &str = "home/profiles/headless/cordis.patch.yml";

#[test]
fn the_patch_keeps_all_it_had_and_uninstall_restores_it() {
    let rows = "# 我的\n- id: tools # why\n  disabled: !!js process.platform === 'win32'\n";
    for (before, after) in [
        (None, None),
        (Some(""), Some("[]\n")),
        (Some("# only a comment\n"), Some("# only a comment\n[]\n")),
        (Some("# the default\n[]\n"), None),
        (Some(rows), None),
        (Some(&format!("\u{feff}{}", rows.replace('\n', "\r\n"))), None),
        (Some("[{id: tools, disabled: !!js 'true'}]"), None),
    ] {
        let scratch = Scratch::default();
        before.inspect(|text| drop(scratch.write(PATCH, text)));
        scratch.pristine(&["install"]).expect(0);
        assert_eq!(scratch.read(PATCH).matches("pristine-home").count(), 1);
        scratch.pristine(&["uninstall", "--yes"]).expect(0);
        let left: Vec<Vec<u8>> = scratch.snapshot().into_values().collect();
        assert_eq!(left, Vec::from_iter(after.or(before).map(|text| text.as_bytes().to_vec())));
    }
    let scratch = Scratch::default();
    scratch.write(PATCH, utf16(rows));
    scratch.pristine(&["install"]).expect(0);
    assert!(scratch.read(PATCH).starts_with(rows));
}

#[test]
fn a_patch_that_cannot_be_read_is_named_and_nothing_changes() {
    for (bytes, cause) in [
        (b"- id: a\n  config: [1\n- id: b\n".to_vec(), "cordis.patch.yml and try again: line 3"),
        (b"# \xd6\xd0\xce\xc4\n[]\n".to_vec(), "save it as UTF-8"),
        (vec![b'#'; 5 << 20], "over the limit of 4 MiB"),
    ] {
        let scratch = Scratch::default();
        scratch.write(PATCH, bytes);
        assert_refused(&scratch, &["install"], cause);
    }
}

#[test]
fn a_linked_private_patch_stays_linked_and_private() {
    let scratch = Scratch::default();
    let real = scratch.write("dotfiles/patch.yml", "[]\n");
    fs::set_permissions(&real, fs::Permissions::from_mode(0o600)).unwrap();
    symlink(&real, scratch.path(PATCH)).unwrap();
    scratch.pristine(&["install"]).expect(0);
    assert_has!(scratch.read(&real), "pristine-home");
    assert_eq!(
        (scratch.path(PATCH).is_symlink(), real.metadata().unwrap().permissions().mode() & 0o777),
        (true, 0o600)
    );
}

#[test]
fn no_row_holds_the_homes_path() {
    let homes = ["one", "two"].map(|name| {
        let scratch = Scratch::with_home(name);
        scratch.pristine(&["install", "--profile", "headless"]).expect(0);
        scratch.snapshot()
    });
    assert!(homes[0] == homes[1]);
}

#[test]
fn registering_again_keeps_the_rows_config_and_comments() {
    let scratch = Scratch::installed_by_0_1_1();
    let mine = "      # Mine.\n      config:\n        warmup-bootstrap: {reuse: true}\n- id: later\n";
    let spare = "- insert: [{id: pristine-home, name: elsewhere}]\n";
    scratch.write(PATCH, scratch.read(PATCH) + mine + spare);
    scratch.pristine(&["install", "--upgrade"]).expect(0);
    let patch = scratch.read(PATCH);
    assert!(patch.ends_with(mine) && !patch.contains("file:"), "{patch}");

    scratch.write(PATCH, patch + "- insert: [{id: pristine-home, name: elsewhere, config: {}}]\n");
    assert_refused(&scratch, &["install"], "twice, each time with settings");
}

#[test]
fn the_users_own_switch_or_condition_stays() {
    for (given, kept) in [("true", "disabled: true\n"), ("!!js process.env.OFF", " || (process.env.OFF)\"\n")] {
        let scratch = Scratch::default();
        scratch.write(PATCH, format!("- insert:\n  - id: pristine-home\n    name: old\n    disabled: {given}\n"));
        let shown = scratch.pristine(&["install"]).expect(0).stdout;
        assert_eq!(shown.contains("has `disabled: true`"), given == "true");
        let patch = scratch.read(PATCH);
        assert!(patch.ends_with(kept) && patch.contains("register.mjs"), "{patch}");
        scratch.pristine(&["install"]).expect(0);
        assert_eq!(scratch.read(PATCH), patch);
    }
}

#[test]
fn profiles_get_one_row_each_and_uninstall_undoes_it() {
    let scratch = Scratch::default();
    scratch.write(HEADLESS, "# The host's template.\n[]\n");
    scratch.write("home/profiles/mine/package.json", "{}");
    scratch.write("home/profiles/broken/cordis.patch.yml", "- [");
    let before = scratch.snapshot();
    let arguments = ["install", "--profile", "headless", "--profile", "sdk", "--profile", "mine", "--profile", "sdk"];
    assert_has!(scratch.pristine(&arguments).expect(0).stdout, "keeps its own tools and prompt");
    scratch.pristine(&arguments).expect(0);
    scratch.pristine(&["install", "--upgrade"]).expect(0);
    for profile in ["headless", "sdk", "mine"] {
        let patch = scratch.read(format!("home/profiles/{profile}/cordis.patch.yml"));
        assert_eq!(patch.matches("id: pristine-warmup").count(), 1);
    }
    scratch.pristine(&["uninstall", "--yes"]).expect(0);
    assert!(scratch.snapshot() == before);
}

#[test]
fn a_profile_with_presets_or_an_unknown_one_is_refused() {
    let scratch = Scratch::default();
    let web_app = r#"{"dsh": {"profile": {"bundles": ["@deepseek-ai/dsh-base", "@deepseek-ai/dsh-web-app"]}}}"#;
    scratch.write("home/profiles/work/package.json", web_app);
    for profile in ["web", "work"] {
        assert_refused(&scratch, &["install", "--profile", profile], "has presets");
    }
    for profile in ["headles", "..", "", "../profiles/work"] {
        assert_refused(&scratch, &["install", "--profile", profile], "choose headless, acp, sdk");
    }
}

#[test]
fn when_one_patch_cannot_be_written_the_others_are_put_back() {
    let scratch = Scratch::default();
    scratch.write(PATCH, utf16("- id: mine\n"));
    fs::set_permissions(scratch.write(HEADLESS, "[]\n"), fs::Permissions::from_mode(0o444)).unwrap();
    assert_refused(&scratch, &["install", "--profile", "acp", "--profile", "headless"], "is read-only");
}
