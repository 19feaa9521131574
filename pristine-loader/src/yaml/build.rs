//! Builds the tree from the parser's events.

use std::collections::{HashMap, HashSet};
use std::ops::Range;
use std::rc::Rc;

use saphyr_parser::{Event, Marker, Parser, ScalarStyle, Span, StrInput};
use serde_json::Value;

use super::{Error, Kind, Node, scalar};

const DEPTH_LIMIT: usize = 64;
/// Counts each alias as the nodes that it stands for.
const NODE_LIMIT: usize = 1_000_000;
/// The anchor id that the parser gives a node without an anchor.
const NO_ANCHOR: usize = 0;

/// Parses the one document of a file. It is `None` if there is nothing but comments.
pub fn document(text: &str) -> Result<Option<Node>, Error> {
    let body = text.trim_start_matches('\u{feff}');
    let offsets = body.char_indices().map(|(at, _)| text.len() - body.len() + at).collect();
    let mut builder = Builder { parser: Parser::new_from_str(body), text, offsets, anchors: HashMap::new(), nodes: 0 };
    let mut root = None;
    let mut has_begun = false;
    loop {
        match builder.next()? {
            (Event::StreamEnd, _) => return Ok(root),
            (Event::StreamStart | Event::DocumentEnd, _) => {}
            (Event::DocumentStart(_), span) if has_begun => {
                return Err(Error::at(span.start, "dsh reads one document, and a second begins here"));
            }
            (Event::DocumentStart(_), _) => has_begun = true,
            (Event::Scalar(_, ScalarStyle::Plain, ..), span) if builder.is_implied(span) => {}
            (event, span) => root = Some(builder.node(event, span, 0)?),
        }
    }
}

struct Builder<'a> {
    parser: Parser<'a, StrInput<'a>>,
    text: &'a str,
    /// The parser counts characters; this is where each one starts.
    offsets: Vec<usize>,
    /// The value of each anchor, and how many nodes it holds.
    anchors: HashMap<usize, (Rc<Value>, usize)>,
    nodes: usize,
}

impl<'a> Builder<'a> {
    fn node(&mut self, event: Event<'a>, at: Span, depth: usize) -> Result<Node, Error> {
        if depth > DEPTH_LIMIT {
            return Err(Error::at(at.start, &format!("nested deeper than {DEPTH_LIMIT} levels")));
        }
        let nodes_before = self.nodes;
        self.nodes += 1;
        let mut span = self.offset(at.start)..self.offset(at.end);
        let (kind, anchor) = match event {
            Event::Scalar(text, style, anchor, tag) => {
                let value = scalar::value(&text, style, tag.as_deref());
                (Kind::Leaf(value.map_err(|problem| Error::at(at.start, &problem))?.into()), anchor)
            }
            Event::Alias(anchor) => {
                let Some((value, nodes)) = self.anchors.get(&anchor) else {
                    return Err(Error::at(at.start, "an alias is inside its anchor"));
                };
                self.nodes += nodes;
                (Kind::Leaf(value.clone()), NO_ANCHOR)
            }
            Event::SequenceStart(anchor, _) => {
                let flow = self.text[span.clone()].ends_with('[');
                (Kind::List { flow, items: self.children(&mut span, depth)? }, anchor)
            }
            Event::MappingStart(anchor, _) => {
                let children = self.children(&mut span, depth)?;
                (Kind::Map(self.pairs(children)?), anchor)
            }
            _ => return Err(Error::at(at.start, "a value is missing")),
        };
        if self.nodes > NODE_LIMIT {
            return Err(Error::at(at.start, &format!("the file holds more than {NODE_LIMIT} values")));
        }
        let node = Node { span, kind };
        if anchor != NO_ANCHOR {
            self.anchors.insert(anchor, (node.value().into(), self.nodes - nodes_before));
        }
        Ok(node)
    }

    /// Reads up to a collection's end, and extends its `span` to its closing bracket or its last child.
    fn children(&mut self, span: &mut Range<usize>, depth: usize) -> Result<Vec<Node>, Error> {
        let is_bracketed = self.text[span.clone()].ends_with(['[', '{']);
        let mut children: Vec<Node> = Vec::new();
        loop {
            let (event, at) = self.next()?;
            if !matches!(event, Event::SequenceEnd | Event::MappingEnd) {
                children.push(self.node(event, at, depth + 1)?);
                continue;
            }
            if is_bracketed {
                span.end = self.offset(at.start) + 1;
            } else if let Some(last) = children.iter().rfind(|child| !child.span.is_empty()) {
                span.end = last.span.end;
            }
            return Ok(children);
        }
    }

    /// Pairs up a map's children, which are its keys and values in turn.
    fn pairs(&self, children: Vec<Node>) -> Result<Vec<(String, Node)>, Error> {
        let mut children = children.into_iter();
        let mut pairs = Vec::new();
        let mut names = HashSet::new();
        while let (Some(key), Some(value)) = (children.next(), children.next()) {
            let name = match key.value() {
                Value::String(name) => name,
                other => other.to_string(),
            };
            if !names.insert(name.clone()) {
                return Err(Error::on_line_of(&key, self.text, &format!("the key `{name}` is there twice")));
            }
            pairs.push((name, value));
        }
        Ok(pairs)
    }

    /// Whether the parser made this scalar up for a document with nothing after its `---`.
    fn is_implied(&self, span: Span) -> bool {
        matches!(self.text[self.offset(span.start)..self.offset(span.end)].trim(), "" | "...")
    }

    fn next(&mut self) -> Result<(Event<'a>, Span), Error> {
        let next = self.parser.next().unwrap_or(Ok((Event::StreamEnd, Span::default())));
        next.map_err(|error| Error::at(*error.marker(), error.info()))
    }

    fn offset(&self, marker: Marker) -> usize {
        self.offsets.get(marker.index()).copied().unwrap_or(self.text.len())
    }
}
