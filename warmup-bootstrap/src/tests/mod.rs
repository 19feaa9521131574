#[test]
fn types_are_current() {
    let file = concat!(env!("CARGO_MANIFEST_DIR"), "/warmup-bootstrap.types.d.ts");
    plugin_abi::types::assert_current::<crate::Request, crate::Answer>(file);
}
