//! The settings in force.
