//! Shows the verdicts, with children under their parents.

use std::collections::HashMap;

use anstyle::Style;
use serde::Serialize;

use crate::logs::{Catalog, Session, Verdict, Warmup};
use crate::terminal::{self, BAD, BOLD, GOOD, PLAIN, UNSURE, excerpt, printable};
use crate::{Answer, advice};

/// A session at its place in the family tree.
#[derive(Serialize)]
pub(super) struct Placed {
    depth: usize,
    #[serde(flatten)]
    session: Session,
}

/// Oldest first, each session followed by its descendants.
pub(super) fn arrange(mut sessions: Vec<Session>) -> Vec<Placed> {
    sessions.sort_by_key(|session| session.created_at);
    let by_id: HashMap<&str, usize> =
        sessions.iter().enumerate().filter_map(|(at, session)| Some((session.id.as_deref()?, at))).collect();
    let mut children = vec![Vec::new(); sessions.len()];
    let mut roots = Vec::new();
    for (at, session) in sessions.iter().enumerate() {
        match session.parent.as_deref().and_then(|parent| by_id.get(parent)) {
            Some(parent) => children[*parent].push(at),
            None => roots.push(at),
        }
    }
    // Every session follows the roots as a last resort, so that a cycle of parents hides nobody.
    let mut stack: Vec<(usize, usize)> = roots.into_iter().chain(0..sessions.len()).rev().map(|at| (at, 0)).collect();
    let mut waiting: Vec<Option<Session>> = sessions.into_iter().map(Some).collect();
    let mut placed = Vec::new();
    while let Some((at, depth)) = stack.pop() {
        if let Some(session) = waiting[at].take() {
            placed.push(Placed { depth, session });
            stack.extend(children[at].iter().rev().map(|child| (*child, depth + 1)));
        }
    }
    placed
}

pub(super) fn json(sessions: &[Placed], answer: Answer) -> serde_json::Result<String> {
    #[derive(Serialize)]
    struct Report<'a> {
        status: u8,
        sessions: &'a [Placed],
    }
    terminal::json(&Report { status: answer as u8, sessions })
}

pub(super) fn table(sessions: &[Placed], others: usize) -> String {
    let mut rows = vec![["SESSION", "REQUEST 1", "THEN", "WARMUP COST"].map(|title| (BOLD, title.to_owned())).into()];
    for Placed { depth, session } in sessions {
        let indent = "  ".repeat(*depth.min(&8));
        let name = session.id.as_deref().map_or_else(|| "?".into(), |id| excerpt(id, 48));
        let mut row = vec![(PLAIN, format!("{indent}{name}")), verdict(session.verdict)];
        let mut details = details(session).into_iter();
        match &session.warmup {
            Some(warmup) => row.extend([tools(session), (PLAIN, cost(warmup))]),
            None => row.extend(details.next()),
        }
        rows.push(row);
        rows.extend(details.map(|detail| vec![(PLAIN, String::new()), (PLAIN, String::new()), detail]));
    }
    format!("{}\n\n{}", terminal::table(rows), printable(&summary(sessions, others)))
}

/// The lines that explain a verdict.
fn details(session: &Session) -> Vec<(Style, String)> {
    let mut details: Vec<(Style, String)> = session.reasons.iter().map(|reason| (PLAIN, reason.clone())).collect();
    if let Some(note) = &session.purified {
        details.push((UNSURE, note.clone()));
    }
    if session.verdict == Verdict::Exempt && session.catalog.is_some_and(|catalog| catalog != Catalog::Full) {
        details.push(tools(session));
    }
    if let Some(damage) = &session.damage {
        details.push((BAD, format!("dsh cannot reopen this log: {damage}")));
    }
    if session.is_faulty() || session.verdict == Verdict::Unreadable {
        details.push((PLAIN, format!("in {}", session.source)));
    }
    details
}

fn tools(session: &Session) -> (Style, String) {
    match session.catalog.zip(session.tools_after) {
        None => (PLAIN, "no request yet".into()),
        Some((Catalog::Full, tools)) => (PLAIN, format!("{tools} tools")),
        Some((Catalog::Partial, 1)) => (UNSURE, "only 1 tool".into()),
        Some((Catalog::Partial, tools)) => (UNSURE, format!("only {tools} tools")),
        Some((Catalog::Closed, _)) => (BAD, "NO TOOLS".into()),
    }
}

fn verdict(verdict: Verdict) -> (Style, String) {
    let (style, word) = match verdict {
        Verdict::Pure => (GOOD, "pure"),
        Verdict::Impure => (BAD, "impure"),
        Verdict::Exempt => (PLAIN, "exempt"),
        Verdict::Pending => (PLAIN, "not sent yet"),
        Verdict::Unreadable => (UNSURE, "unreadable"),
    };
    (style, word.into())
}

fn cost(warmup: &Warmup) -> String {
    let tokens = match warmup {
        Warmup { failed: true, .. } => "failed".into(),
        Warmup { reused: true, .. } => "reused, 0 tokens".into(),
        Warmup { input_tokens, output_tokens, .. } => format!("{input_tokens} tokens in, {output_tokens} out"),
    };
    warmup.milliseconds.map_or_else(|| tokens.clone(), |time| format!("{tokens}, {:.2} s", time as f64 / 1000.0))
}

fn summary(sessions: &[Placed], others: usize) -> String {
    let count = |test: &dyn Fn(&Session) -> bool| sessions.iter().filter(|placed| test(&placed.session)).count();
    let mut counts = Vec::new();
    for kind in [Verdict::Pure, Verdict::Impure, Verdict::Exempt, Verdict::Pending, Verdict::Unreadable] {
        counts.push((count(&|session| session.verdict == kind), verdict(kind).1));
    }
    counts.push((count(&|session| session.catalog == Some(Catalog::Closed)), "left without tools".into()));
    counts.push((count(&|session| session.damage.is_some()), "damaged".into()));
    counts.push((others, "of other presets not judged".into()));
    counts.retain(|(count, _)| *count > 0);
    let parts: Vec<String> = counts.iter().map(|(count, what)| format!("{count} {what}")).collect();

    let mut summary = format!("{}.", parts.join(", "));
    if count(&|session| session.repairable) > 0 {
        summary += &format!(" Run `{}` to add the missing ids.", advice::command("repair"));
    }
    // A repairable log is the JavaScript original's, so its faults say nothing about this install.
    if count(&|session| session.pristine && session.is_faulty() && !session.repairable) > 0 {
        summary += &format!(" Run `{}`.", advice::command("doctor"));
    }
    summary
}
