//! Hosts that differ from the ones we know, and faults in our own files.
