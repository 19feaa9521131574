//! Generates the TypeScript declarations against which `tsc` checks a shim.
//!
//! A core derives `ts_rs::TS` under `cfg_attr(test, ...)` for each type that crosses the boundary, and has one test
//! that calls [`assert_current`]. The shim imports the types from `./<crate>.types.js`.

use std::any::TypeId;
use std::collections::{BTreeMap, HashSet};
use std::path::Path;
use std::{env, fs};

use ts_rs::{Config, TS, TypeVisitor};

const HEADING: &str =
    "// Generated from the Rust types. To update it: UPDATE_TYPES=1 cargo test --workspace --lib --bins types\n";

/// Fails unless `file` declares `Request`, `Answer` and every type in them. With `UPDATE_TYPES` set, writes it first.
pub fn assert_current<Request: TS + 'static, Answer: TS + 'static>(file: impl AsRef<Path>) {
    let file = file.as_ref();
    let mut declarations = Declarations {
        config: Config::new().with_large_int("number"),
        by_name: BTreeMap::new(),
        visited: HashSet::new(),
    };
    declarations.visit::<Request>();
    declarations.visit::<Answer>();

    let mut text = String::from(HEADING);
    for declaration in declarations.by_name.values() {
        text += &format!("\nexport {declaration}\n");
    }
    if env::var_os("UPDATE_TYPES").is_some() {
        fs::write(file, &text).expect("the crate's folder is writable");
    }
    let is_current = fs::read_to_string(file).is_ok_and(|stored| stored == text);
    assert!(is_current, "{} is out of date: run this test with UPDATE_TYPES=1", file.display());
}

struct Declarations {
    config: Config,
    by_name: BTreeMap<String, String>,
    visited: HashSet<TypeId>,
}

impl TypeVisitor for Declarations {
    fn visit<T: TS + 'static + ?Sized>(&mut self) {
        if !self.visited.insert(TypeId::of::<T>()) {
            return;
        }
        // Only a derived type has a path. Others, such as lists and numbers, need no declaration.
        if T::output_path().is_some() {
            let declaration = T::decl(&self.config);
            if let Some(known) = self.by_name.insert(T::ident(&self.config), declaration.clone()) {
                assert_eq!(known, declaration, "two types have one name");
            }
            T::visit_dependencies(self);
        }
        T::visit_generics(self);
    }
}
