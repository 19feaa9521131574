//! Rules on how a session opened.

use warmup_bootstrap::Note;

use super::lines::Lines;
use super::opening::{FirstStep, Opening};
use super::reader::Log;
use super::request::LoggedRequest;
use super::verdict::{Catalog, Session, Verdict, Warmup};
use crate::preset;
use crate::terminal::excerpt;

/// How far a log is read in search of its second request.
pub(super) const READ_LIMIT: u64 = 128 << 20;

pub(super) fn judge(source: String, lines: &mut Lines) -> Session {
    let mut log = match Log::open(lines) {
        Ok(log) => log,
        Err(error) => return Session::unreadable(source, &error),
    };
    let mut opening = Opening::default();
    let read = opening.read(&mut log);

    let preset = opening.picked_preset.take().or(log.header.agent_preset);
    let mut session = Session {
        source,
        id: Some(log.header.id),
        parent: log.header.parent_session,
        pristine: opening.has_message_of_ours || preset.as_deref() == Some(preset::ID),
        preset,
        format: Some(log.header.version),
        created_at: log.header.created_at,
        damage: damage(&opening, log.header.version),
        repairable: opening.message_without_id.is_some(),
        ..Session::default()
    };
    if let Err(error) = read {
        session.verdict = Verdict::Unreadable;
        session.reasons = vec![format!("{error:#}")];
        return session;
    }
    let Some(first) = opening.first else { return session };
    session.model = first.model.clone();
    if let Some(exemption) = exemption(&first, opening.note_before) {
        rule_exempt(&mut session, exemption, first);
    } else if first.request.messages.has_warmup() {
        rule_on_warmup(&mut session, first, opening.second);
    } else {
        rule_impure(&mut session, first.request, opening.note_before);
    }
    session
}

/// The two faults with which plugins are known to lock a session.
fn damage(opening: &Opening, format: u64) -> Option<String> {
    if let Some(text) = &opening.message_without_id {
        return Some(format!("the message \"{text}\" has no id"));
    }
    if opening.has_source_kind_plugin && format >= 4 {
        return Some("a message has the source kind `plugin`, which this format forbids".into());
    }
    None
}

/// Why a session was not meant to warm up.
#[derive(Clone, Copy, Debug, PartialEq)]
enum Exemption {
    Fork,
    OptedOut,
    OtherModel,
}

fn exemption(first: &FirstStep, note: Option<Note>) -> Option<Exemption> {
    if first.is_inherited {
        return Some(Exemption::Fork);
    }
    if first.request.messages.has_warmup() {
        return None;
    }
    match note {
        Some(Note::OptedOut) => Some(Exemption::OptedOut),
        Some(Note::OtherModel) => Some(Exemption::OtherModel),
        _ => None,
    }
}

fn rule_exempt(session: &mut Session, exemption: Exemption, first: FirstStep) {
    let reason = match (exemption, first.model) {
        (Exemption::Fork, _) => "a fork with history".into(),
        (Exemption::OptedOut, _) => "a child under `subagents: false`".into(),
        (Exemption::OtherModel, Some(model)) => format!("its model `{}` matches none of `models`", excerpt(&model, 60)),
        (Exemption::OtherModel, None) => "its model matches none of `models`".into(),
    };
    session.verdict = Verdict::Exempt;
    session.reasons = vec![reason];
    // A fork's first request is its parent's. For the others it is the prompt's, which needs its tools.
    if exemption != Exemption::Fork {
        note_tools(session, &first.request);
    }
    session.requests.push(first.request.into());
}

fn rule_on_warmup(session: &mut Session, mut first: FirstStep, second: Option<LoggedRequest>) {
    if !first.was_sent_pure() {
        return rule_impure(session, first.request, None);
    }
    first.request.purify();
    session.purified = first.note(Note::Purified).map(Into::into);
    session.verdict = Verdict::Pure;
    session.warmup = Some(Warmup {
        input_tokens: first.tokens.input,
        output_tokens: first.tokens.output,
        milliseconds: first.milliseconds,
        reused: first.note(Note::Reused).is_some(),
        failed: first.note(Note::Failed).is_some(),
    });
    session.requests.push(first.request.into());
    if let Some(second) = second {
        note_tools(session, &second);
        session.requests.push(second.into());
    }
}

/// `note` says why the warmup was left out, if it was.
fn rule_impure(session: &mut Session, request: LoggedRequest, note: Option<Note>) {
    session.verdict = Verdict::Impure;
    if let Some(note) = note {
        session.reasons.push(note.code().into());
    }
    session.reasons.extend(request.impurities());
    session.requests.push(request.into());
}

/// Notes the tools of the request that carried the user's prompt.
fn note_tools(session: &mut Session, request: &LoggedRequest) {
    session.tools_after = Some(request.tools.len());
    session.catalog = Some(Catalog::of(&request.tools));
}
