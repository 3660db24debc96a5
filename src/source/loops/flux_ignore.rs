//! The files of a repository that source-controller leaves out of its artifact.

use std::cell::RefCell;
use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::rc::Rc;

use regex::Regex;
use walkdir::WalkDir;

use crate::source::file::Source;

const ALWAYS: &str = ".git/\n.gitignore\n.gitmodules\n.gitattributes";

/// What is left out as long as no `.sourceignore` and no `spec.ignore` has a pattern.
const DEFAULTS: &str = "*.jpg *.jpeg *.gif *.png *.wmv *.flv *.tar.gz *.zip .github/ .circleci/ \
    .travis.yml .gitlab-ci.yml appveyor.yml .drone.yml cloudbuild.yaml codeship-services.yml \
    codeship-steps.yml .goreleaser.yml .sops.yaml .flux.yaml";

/// What each source ignores, by its root and its `spec.ignore`. Many loops share a source.
#[derive(Default)]
pub struct Ignores(RefCell<HashMap<(PathBuf, String), Rc<Ignore>>>);

impl Ignores {
    pub fn of(&self, root: &Path, written: &str) -> Rc<Ignore> {
        let mut known = self.0.borrow_mut();
        let entry = known.entry((root.to_owned(), written.to_owned()));
        let ignore = entry.or_insert_with(|| Rc::new(Ignore::read(root, written)));
        ignore.clone()
    }
}

pub struct Ignore {
    /// The last one that matches a file decides, even below a folder that another ignores.
    patterns: Vec<Pattern>,
}

impl Ignore {
    fn read(root: &Path, written: &str) -> Self {
        let mut own: Vec<Pattern> = Vec::new();
        let walk = WalkDir::new(root).sort_by_file_name().into_iter();
        for entry in walk.filter_entry(|it| it.file_name() != ".git").flatten() {
            if !entry.file_type().is_dir() {
                continue;
            }
            let file: PathBuf = entry.path().join(".sourceignore");
            if file.is_file()
                && let Ok(source) = Source::open(&file)
            {
                own.extend(patterns(&source.text, entry.path()));
            }
        }
        own.extend(patterns(written, root));
        if own.is_empty() {
            own = patterns(&DEFAULTS.replace(' ', "\n"), root);
        }
        let mut all: Vec<Pattern> = patterns(ALWAYS, root);
        all.append(&mut own);
        Self { patterns: all }
    }

    /// Whether the artifact lacks this file. It holds no links.
    pub fn drops(&self, file: &Path) -> bool {
        let last = self.patterns.iter().rev().find(|it| it.matches(file));
        file.is_symlink() || last.is_some_and(|it| !it.is_negated)
    }
}

fn patterns(text: &str, home: &Path) -> Vec<Pattern> {
    let lines = text.lines();
    let lines = lines.filter(|line| !line.starts_with('#') && !line.trim().is_empty());
    lines.map(|line| Pattern::parse(line, home)).collect()
}

struct Pattern {
    /// The folder below which it holds.
    home: PathBuf,
    segments: Vec<Segment>,
    is_negated: bool,
    is_for_folders: bool,
}

enum Segment {
    /// `**`
    AnyFolders,
    Name(Regex),
    /// A malformed glob, which matches nothing.
    Malformed,
}

impl Pattern {
    fn parse(line: &str, home: &Path) -> Self {
        let mut text: &str = line.strip_prefix('!').unwrap_or(line);
        if !text.ends_with("\\ ") {
            text = text.trim_end_matches(' ');
        }
        let path: &str = text.strip_suffix('/').unwrap_or(text);
        let mut segments: Vec<Segment> = Vec::new();
        if path.contains('/') {
            for part in path.split('/').filter(|part| !part.is_empty()) {
                segments.push(match part {
                    "**" => Segment::AnyFolders,
                    _ if part.contains("**") => Segment::Malformed,
                    _ => Segment::name(part),
                });
            }
        } else {
            segments = vec![Segment::AnyFolders, Segment::name(path)];
        }
        Self {
            home: home.to_owned(),
            segments,
            is_negated: line.starts_with('!'),
            is_for_folders: text.ends_with('/'),
        }
    }

    /// Unlike in Git, `**` ends at the first name that fits what follows it.
    fn matches(&self, file: &Path) -> bool {
        let Ok(below) = file.strip_prefix(&self.home) else {
            return false;
        };
        let mut names = below.iter().map(|name| name.to_string_lossy());
        let (mut may_skip, mut has_matched): (bool, bool) = (false, false);
        for segment in &self.segments {
            match segment {
                Segment::AnyFolders => may_skip = true,
                Segment::Malformed => return false,
                Segment::Name(glob) => {
                    let reach: usize = if may_skip { usize::MAX } else { 1 };
                    if !names.by_ref().take(reach).any(|name| glob.is_match(&name)) {
                        return false;
                    }
                    (may_skip, has_matched) = (false, true);
                }
            }
        }
        has_matched && (!self.is_for_folders || names.next().is_some())
    }
}

impl Segment {
    /// A glob as Go's `filepath.Match` reads it.
    fn name(glob: &str) -> Self {
        let mut regex: String = String::new();
        let mut is_in_class: bool = false;
        let mut characters = glob.chars();
        while let Some(character) = characters.next() {
            match character {
                '*' if !is_in_class => regex += ".*",
                '?' if !is_in_class => regex.push('.'),
                '[' | ']' if is_in_class == (character == ']') => {
                    is_in_class = !is_in_class;
                    regex.push(character);
                }
                '^' | '-' if is_in_class => regex.push(character),
                '\\' => match characters.next() {
                    Some(escaped) => regex += &regex::escape(&escaped.to_string()),
                    None => return Self::Malformed,
                },
                _ => regex += &regex::escape(&character.to_string()),
            }
        }
        Regex::new(&format!("^(?s:{regex})$")).map_or(Self::Malformed, Self::Name)
    }
}
