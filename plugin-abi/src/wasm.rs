//! The bodies of the two wasm exports. Request and answer pass through one buffer.

use std::cell::RefCell;

use serde::{Serialize, de::DeserializeOwned};

thread_local! {
    static BUFFER: RefCell<Vec<u8>> = const { RefCell::new(Vec::new()) };
}

/// Resizes the buffer, keeping its content, and returns its address.
pub fn buffer(length: usize) -> *mut u8 {
    BUFFER.with_borrow_mut(|buffer| {
        buffer.resize(length, 0);
        buffer.as_mut_ptr()
    })
}

/// Replaces the request in the buffer with `{"Ok": answer}` or `{"Err": text}`, and returns the new length.
pub fn call<Request: DeserializeOwned, Answer: Serialize>(answer: fn(Request) -> Answer) -> usize {
    BUFFER.with_borrow_mut(|buffer| {
        // Going through `Value` makes the module smaller than parsing straight into each type.
        let result = serde_json::from_slice(buffer)
            .and_then(serde_json::from_value)
            .map(answer)
            .map_err(|error| error.to_string());
        buffer.clear();
        serde_json::to_writer(&mut *buffer, &result).expect("answers are plain data");
        buffer.len()
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    fn double(request: &str) -> String {
        BUFFER.set(request.into());
        let length = call(|n: u32| n * 2);
        buffer(length);
        String::from_utf8(BUFFER.take()).unwrap()
    }

    #[test]
    fn the_answer_replaces_the_request() {
        assert_eq!(double("21"), r#"{"Ok":42}"#);
    }

    #[test]
    fn a_malformed_request_is_an_error_and_not_a_panic() {
        assert!(double("[]").starts_with(r#"{"Err":"invalid type"#));
    }
}
