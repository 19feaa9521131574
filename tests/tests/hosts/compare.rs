//! `pristine compare` on real hosts.
