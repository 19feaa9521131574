//! Runs the user's dsh.
