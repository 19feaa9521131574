//! The rig of the end-to-end tests and the benchmark: real hosts, the real `pristine`, and a scripted model.
//!
//! Only the model is faked. A [`Scratch`] is a user's folders, a [`World`] is a host running on them, and
//! [`on_hosts!`] makes one test per [`Dsh`] release. It fetches hosts on Linux only, and elsewhere needs one given.

#![allow(missing_docs, reason = "the rig is not an API; items whose name is not enough are documented")]

mod browser;
mod dsh;
mod model;
mod request;
mod scratch;
mod session;
mod wasm;
mod world;

use std::path::Path;
use std::time::{Duration, Instant};

pub use browser::Browser;
pub use dsh::{Dsh, fetch, repository};
pub use model::{Gate, Model, Reply};
pub use request::{MINIMAL, Request, WARMUP};
pub use scratch::{Ran, Scratch, pristine, run};
pub use session::Session;
pub use world::{Lease, World};

/// Defines each function as a test on every host. All but the newest real one are left to `--include-ignored`.
///
/// Call it with parentheses, since rustfmt leaves alone what is in braces.
#[macro_export]
macro_rules! on_hosts {
    ($($(#[$attribute:meta])* fn $name:ident($dsh:ident: Dsh) $body:block)*) => {$(
        mod $name {
            use super::*;

            fn test($dsh: $crate::Dsh) $body

            #[test] #[ignore = "another host; .ci/run includes it"]
            fn v0_1_0() { test($crate::Dsh::V010) }
            #[test] #[ignore = "another host; .ci/run includes it"]
            fn v0_1_2() { test($crate::Dsh::V012) }
            #[test] #[ignore = "another host; .ci/run includes it"]
            fn v0_1_5() { test($crate::Dsh::V015) }
            #[test] $(#[$attribute])*
            fn v0_2_1() { test($crate::Dsh::V021) }
            #[test] #[ignore = "another host; .ci/run includes it"]
            fn imitation() { test($crate::Dsh::Imitation) }
        }
    )*};
}

/// Asserts that a text contains another, and shows it if not.
#[macro_export]
macro_rules! assert_has {
    ($text:expr, $part:expr) => {{
        let (text, part) = (&$text, &$part);
        assert!(text.contains(AsRef::<str>::as_ref(part)), "no {part:?} in:\n{text}");
    }};
}

/// The URL by which a row loads a file.
pub fn file_url(path: impl AsRef<Path>) -> String {
    url::Url::from_file_path(path).unwrap().into()
}

/// Polls until `ready` gives a value. The limit only turns a hang into a failure.
#[track_caller]
pub fn wait_for<T>(what: &str, mut ready: impl FnMut() -> Option<T>) -> T {
    let deadline = Instant::now() + Duration::from_secs(60);
    loop {
        if let Some(value) = ready() {
            return value;
        }
        assert!(Instant::now() < deadline, "gave up waiting for {what}");
        std::thread::sleep(Duration::from_millis(2));
    }
}
