//! What the plugins share: the wasm boundary, and the reading of settings and rows.
//!
//! A plugin is one function from a JSON request to a JSON answer. [`export!`] turns it into two wasm exports, and
//! `pristine-loader.mjs` calls them. No plugin keeps state between calls, so the loader can replace an instance that
//! trapped. Nothing here does I/O.

pub mod rows;
pub mod settings;
#[cfg(feature = "types")]
pub mod types;
#[doc(hidden)]
pub mod wasm;

/// A file of the emitted preset.
#[derive(Clone, Copy, Debug)]
pub struct File {
    /// Its name in the preset folder.
    pub name: &'static str,
    /// Its content.
    pub bytes: &'static [u8],
}

/// What a plugin crate declares to the assembler.
#[derive(Debug)]
pub struct Plugin {
    /// The crate's name, which is also the plugin's name on the command line.
    pub name: &'static str,
    /// The id of its row in `agent.cordis.yml`.
    pub id: &'static str,
    /// That row as YAML, with every setting at its default.
    pub row: &'static str,
    /// The JavaScript that the host loads.
    pub shim: File,
    /// The JavaScript that the shim imports, apart from the loader.
    pub modules: &'static [File],
    /// The JavaScript that it shares with another plugin.
    pub shared: &'static [File],
    /// The core that the shim loads.
    pub wasm: File,
    /// Returns the warnings that the plugin would give for a row's `config`.
    pub check: fn(serde_json::Value) -> Vec<String>,
}

impl Plugin {
    /// Every file that the plugin needs beside the loader.
    pub fn files(&self) -> impl Iterator<Item = File> {
        [self.shim, self.wasm].into_iter().chain(self.modules.iter().chain(self.shared).copied())
    }
}

/// Declares a plugin crate: its wasm exports when built for wasm, and its `PLUGIN` otherwise.
///
/// The crate's root holds `row.yml`, `<crate>.mjs`, `<crate>.wasm` and each of `modules`.
#[macro_export]
macro_rules! export {
    (id: $id:literal, modules: $modules:tt, answer: $answer:path, settings: $settings:ty $(,)?) => {
        $crate::export!(id: $id, modules: $modules, shared: &[], answer: $answer, settings: $settings);
    };
    (
        id: $id:literal,
        modules: [$($module:literal),* $(,)?],
        shared: $shared:expr,
        answer: $answer:path,
        settings: $settings:ty $(,)?
    ) => {
        /// This plugin's files, default row and settings check.
        #[cfg(not(target_arch = "wasm32"))]
        pub const PLUGIN: $crate::Plugin = $crate::Plugin {
            name: env!("CARGO_PKG_NAME"),
            id: $id,
            row: include_str!("../row.yml"),
            shim: $crate::file!(concat!(env!("CARGO_PKG_NAME"), ".mjs")),
            modules: &[$($crate::file!($module)),*],
            shared: $shared,
            wasm: $crate::file!(concat!(env!("CARGO_PKG_NAME"), ".wasm")),
            check: |config| <$settings>::resolve(config).warnings,
        };

        $crate::export_core!($answer);
    };
}

/// Makes a function the wasm's entry point.
#[macro_export]
macro_rules! export_core {
    ($answer:path) => {
        #[cfg(target_arch = "wasm32")]
        #[allow(unsafe_code, reason = "`no_mangle` is how a function becomes a wasm export")]
        const _: () = {
            #[unsafe(no_mangle)]
            extern "C" fn buffer(length: usize) -> *mut u8 {
                $crate::wasm::buffer(length)
            }

            #[unsafe(no_mangle)]
            extern "C" fn call() -> usize {
                $crate::wasm::call($answer)
            }
        };
    };
}

/// The [`File`] of this name in the calling crate's root.
#[macro_export]
macro_rules! file {
    ($name:expr) => {
        $crate::File { name: $name, bytes: include_bytes!(concat!(env!("CARGO_MANIFEST_DIR"), "/", $name)) }
    };
}
