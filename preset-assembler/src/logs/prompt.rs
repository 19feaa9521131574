//! The system prompt in force, which hosts log in three ways: in the request's header (format 0), as a message with the
//! whole prompt (from format 3), or as a message with only the sections that changed (from dsh 0.2.3).

use std::collections::BTreeMap;

use super::message::Message;

#[derive(Default)]
pub(super) struct Prompt {
    /// By name. A prompt that was logged whole is one section without a name.
    sections: BTreeMap<String, Section>,
}

struct Section {
    order: f64,
    text: String,
}

impl Prompt {
    pub(super) fn replace(&mut self, text: String) {
        self.sections = BTreeMap::from([(String::new(), Section { order: f64::MIN, text })]);
    }

    /// Takes in a `system/message`.
    pub(super) fn apply(&mut self, mut message: Message) {
        let Some(changes) = message.source.sections.take() else { return self.replace(message.text()) };
        if message.source.reset {
            self.sections.clear();
        }
        for change in changes {
            let block = change.content_index.and_then(|index| message.content.get_mut(index));
            match block.and_then(|block| block.text.take()) {
                Some(text) => self.sections.insert(change.name, Section { order: change.order, text: text.0 }),
                None => self.sections.remove(&change.name),
            };
        }
    }

    pub(super) fn text(&self) -> String {
        let mut sections: Vec<&Section> = self.sections.values().filter(|section| !section.text.is_empty()).collect();
        sections.sort_by(|a, b| a.order.total_cmp(&b.order));
        sections.iter().map(|section| section.text.as_str()).collect::<Vec<_>>().join("\n\n")
    }
}
