//! The results as Markdown tables, inside a page that says the rest.

use std::path::Path;

use anyhow::{Context, Result};
use clspawn_spirv::files;

use crate::results::Results;
use crate::table;

const BEGIN: &str = "<!-- results -->";
const END: &str = "<!-- end of results -->";

/// The text of a page before and after its tables.
pub struct Page {
    before: String,
    after: String,
}

impl Page {
    /// A file that does not exist yet will hold just the tables.
    pub fn read(file: &Path) -> Result<Self> {
        if !file.exists() {
            return Ok(Self { before: String::new(), after: "\n".into() });
        }
        let text = String::from_utf8(files::read(file)?)?;
        let lacks = || format!("{} lacks the lines `{BEGIN}` and `{END}`", file.display());
        let (before, rest) = text.split_once(BEGIN).with_context(lacks)?;
        let (_, after) = rest.split_once(END).with_context(lacks)?;
        Ok(Self { before: before.into(), after: after.into() })
    }

    pub fn with(&self, results: &Results) -> String {
        let mut text = format!("{}{BEGIN}\n", self.before);
        for section in &results.sections {
            text += &format!("\n### {}\n\n", escaped(&section.hardware));
            text += &format!("| Row | {} |\n|---|---|--:|---|---|\n", table::HEADINGS.join(" | "));
            for row in &section.rows {
                let mut title = format!("**{}** `{}`", row.name, row.subject);
                for entry in &row.entries {
                    let mut cells = table::cells(entry);
                    if let Err(error) = &entry.timing {
                        cells[2].clone_from(error);
                    }
                    let cells = cells.map(|cell| escaped(&cell)).join(" | ");
                    text += &format!("| {} | {cells} |\n", std::mem::take(&mut title));
                }
            }
        }
        format!("{text}\n{END}{}", self.after)
    }
}

/// Names and errors come from drivers.
fn escaped(text: &str) -> String {
    let each = text.chars().flat_map(|letter| {
        let mark = "\\`*_[]<>|&".contains(letter).then_some('\\');
        mark.into_iter().chain([if letter.is_control() { ' ' } else { letter }])
    });
    each.collect()
}
