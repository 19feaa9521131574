//! Builds a tree that remembers where each node stands in the text.

use std::collections::HashMap;
use std::ops::Range;
use std::rc::Rc;

use anyhow::{Result, anyhow, bail, ensure};
use saphyr_parser::{Event, Marker, Parser, ScalarStyle, Span, StrInput, Tag};
use serde_json::{Value, json};

/// The key under which the host holds a `!!js` expression.
pub(super) const JS: &str = "__jsExpr";

const DEPTH_LIMIT: usize = 64;
/// Counts each alias as the nodes that it stands for.
const NODE_LIMIT: usize = 1_000_000;

#[derive(Debug)]
pub(super) struct Node {
    /// In bytes, without any tag or anchor before it.
    pub(super) span: Range<usize>,
    pub(super) kind: Kind,
}

#[derive(Debug)]
pub(super) enum Kind {
    Leaf(Rc<Value>),
    List { flow: bool, items: Vec<Node> },
    Map(Vec<(String, Node)>),
}

impl Node {
    pub(super) fn items(&self) -> &[Self] {
        if let Kind::List { items, .. } = &self.kind { items } else { &[] }
    }

    pub(super) fn get(&self, key: &str) -> Option<&Self> {
        let Kind::Map(pairs) = &self.kind else { return None };
        pairs.iter().find(|(name, _)| name == key).map(|(_, node)| node)
    }

    pub(super) fn value(&self) -> Value {
        match &self.kind {
            Kind::Leaf(value) => Value::clone(value),
            Kind::List { items, .. } => items.iter().map(Self::value).collect(),
            Kind::Map(pairs) => pairs.iter().map(|(key, node)| (key.clone(), node.value())).collect(),
        }
    }
}

/// Parses the one document of a file. It is `None` if there is nothing but comments.
pub(super) fn document(text: &str) -> Result<Option<Node>> {
    let body = text.trim_start_matches('\u{feff}');
    let offsets = body.char_indices().map(|(at, _)| text.len() - body.len() + at).collect();
    let mut builder = Builder { parser: Parser::new_from_str(body), text, offsets, anchors: HashMap::new(), nodes: 0 };
    let (mut root, mut documents) = (None, 0);
    loop {
        match builder.next()? {
            (Event::StreamEnd, _) => return Ok(root),
            (Event::StreamStart | Event::DocumentEnd, _) => {}
            (Event::DocumentStart(_), span) => {
                documents += 1;
                ensure!(documents == 1, "{}: dsh reads one document, and a second begins here", place(span.start));
            }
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
    anchors: HashMap<usize, (Rc<Value>, usize)>,
    nodes: usize,
}

impl<'a> Builder<'a> {
    fn node(&mut self, event: Event<'a>, at: Span, depth: usize) -> Result<Node> {
        ensure!(depth <= DEPTH_LIMIT, "{}: nested deeper than {DEPTH_LIMIT} levels", place(at.start));
        let before = self.nodes;
        self.nodes += 1;
        let mut span = self.offset(at.start)..self.offset(at.end);
        let (kind, anchor) = match event {
            Event::Scalar(text, style, anchor, tag) => {
                (Kind::Leaf(scalar(&text, style, tag.as_deref(), at)?.into()), anchor)
            }
            Event::Alias(anchor) => {
                let Some((value, size)) = self.anchors.get(&anchor) else {
                    bail!("{}: an alias is inside its anchor", place(at.start))
                };
                self.nodes += size;
                (Kind::Leaf(value.clone()), 0)
            }
            Event::SequenceStart(anchor, _) => {
                let flow = self.text[span.clone()].starts_with('[');
                (Kind::List { flow, items: self.children(&mut span, depth)? }, anchor)
            }
            Event::MappingStart(anchor, _) => {
                let mut children = self.children(&mut span, depth)?.into_iter();
                let mut pairs = Vec::new();
                let mut keys = std::collections::HashSet::new();
                while let (Some(key), Some(value)) = (children.next(), children.next()) {
                    let name = key.value().as_str().map_or_else(|| key.value().to_string(), Into::into);
                    let line = || self.text[..key.span.start].matches('\n').count() + 1;
                    ensure!(keys.insert(name.clone()), "line {}: the key `{name}` is there twice", line());
                    pairs.push((name, value));
                }
                (Kind::Map(pairs), anchor)
            }
            _ => bail!("{}: a value is missing", place(at.start)),
        };
        ensure!(self.nodes <= NODE_LIMIT, "{}: the file holds more than {NODE_LIMIT} values", place(at.start));
        let node = Node { span, kind };
        if anchor != 0 {
            self.anchors.insert(anchor, (node.value().into(), self.nodes - before));
        }
        Ok(node)
    }

    /// Reads up to a collection's end, and extends its `span` to its closing bracket or its last child.
    fn children(&mut self, span: &mut Range<usize>, depth: usize) -> Result<Vec<Node>> {
        let bracketed = self.text[span.clone()].starts_with(['[', '{']);
        let mut children: Vec<Node> = Vec::new();
        loop {
            match self.next()? {
                (Event::SequenceEnd | Event::MappingEnd, at) => {
                    let last =
                        children.iter().rfind(|child| !child.span.is_empty()).map_or(span.end, |child| child.span.end);
                    span.end = if bracketed { self.offset(at.start) + 1 } else { last };
                    return Ok(children);
                }
                (event, at) => children.push(self.node(event, at, depth + 1)?),
            }
        }
    }

    /// Whether the parser made this scalar up for a document with nothing after its `---`.
    fn is_implied(&self, span: Span) -> bool {
        matches!(self.text[self.offset(span.start)..self.offset(span.end)].trim(), "" | "...")
    }

    fn next(&mut self) -> Result<(Event<'a>, Span)> {
        let next = self.parser.next().unwrap_or(Ok((Event::StreamEnd, Span::default())));
        next.map_err(|error| anyhow!("{}: {}", place(*error.marker()), error.info()))
    }

    fn offset(&self, marker: Marker) -> usize {
        self.offsets.get(marker.index()).copied().unwrap_or(self.text.len())
    }
}

fn scalar(text: &str, style: ScalarStyle, tag: Option<&Tag>, at: Span) -> Result<Value> {
    let tag = tag.map(|tag| format!("{}{}", tag.handle, tag.suffix));
    Ok(match tag.as_deref().map(|tag| tag.strip_prefix("tag:yaml.org,2002:")) {
        Some(Some("js")) => json!({JS: text}),
        Some(None) => {
            bail!("{}: dsh knows no tag {}; an expression is written `!!js`", place(at.start), tag.unwrap_or_default())
        }
        Some(Some("str")) => text.into(),
        None if style != ScalarStyle::Plain => text.into(),
        _ => match text {
            "" | "~" | "null" | "Null" | "NULL" => Value::Null,
            "true" | "True" | "TRUE" => true.into(),
            "false" | "False" | "FALSE" => false.into(),
            _ => text.parse().map_or_else(|_| text.into(), Value::Number),
        },
    })
}

fn place(marker: Marker) -> String {
    format!("line {}, column {}", marker.line(), marker.col() + 1)
}
