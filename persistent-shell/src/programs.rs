//! Which of the machine's processes a change of access mode kills.

use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};

/// The machine's living processes.
#[derive(Debug, Deserialize)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
#[cfg_attr(feature = "types", derive(ts_rs::TS))]
pub struct Listing {
    pub(crate) processes: Vec<Process>,
    /// From an earlier answer. Their leaders have been killed since.
    pub(crate) known_sessions: BTreeSet<u32>,
}

#[derive(Debug, Deserialize)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
#[cfg_attr(feature = "types", derive(ts_rs::TS))]
pub(crate) struct Process {
    pub(crate) pid: u32,
    pub(crate) parent: u32,
    /// The pid of its session's leader.
    pub(crate) session: u32,
    /// Whether the agent's id is in its arguments or its environment. macOS shows only the arguments of system programs.
    pub(crate) has_id: bool,
}

/// What an agent's shells have started.
#[derive(Debug, Serialize)]
#[cfg_attr(feature = "types", derive(ts_rs::TS))]
pub struct Programs {
    /// Parents come first, so that none sees a child end and goes on to its next command.
    pub(crate) pids: Vec<u32>,
    pub(crate) sessions: BTreeSet<u32>,
}

/// Finds the processes that have the id, those in a session that one of them leads, and all their descendants.
pub(crate) fn find(listing: Listing) -> Programs {
    let Listing { processes, known_sessions: mut sessions } = listing;
    let leaders = processes.iter().filter(|process| process.has_id && process.pid == process.session);
    sessions.extend(leaders.map(|leader| leader.pid));

    let by_pid: BTreeMap<u32, &Process> = processes.iter().map(|process| (process.pid, process)).collect();
    let mut found = Vec::new();
    for process in &processes {
        // The listing is not taken in one instant, so a reused pid can make a circle of parents.
        let parents = std::iter::successors(Some(process), |child| by_pid.get(&child.parent).copied());
        let lineage: Vec<&Process> = parents.take(processes.len()).collect();
        if lineage.iter().any(|member| member.has_id || sessions.contains(&member.session)) {
            found.push((lineage.len(), process.pid));
        }
    }
    found.sort_unstable();
    Programs { pids: found.into_iter().map(|(_depth, pid)| pid).collect(), sessions }
}
