//! Finds the place of any argument of one stage: by its place constant, else by the convention.

use crate::error::Result;
use crate::layout::convention::{Run, Table};
use crate::layout::{Argument, Convention, Layout, Place, ResourceArray};
use crate::{Options, Stage};

#[derive(Clone, Copy)]
pub struct Locator<'a> {
    options: &'a Options,
    pub stage: Stage,
    pub convention: Convention,
}

impl<'a> Locator<'a> {
    pub fn new(options: &'a Options, stage: Stage) -> Result<Self> {
        Ok(Self { options, stage, convention: options.constants.convention()? })
    }

    pub fn layout(&self) -> &'a Layout {
        &self.options.layout
    }

    /// The place that a constant gives `argument`.
    pub fn stated_place(&self, argument: Argument) -> Result<Option<Place>> {
        let constant = self.options.constants.reserved(argument.place_constant())?;
        Ok(constant.map(Place::from_constant))
    }

    /// `None` if the convention counts, and has no place for `argument`.
    pub fn place(&self, argument: Argument) -> Result<Option<Place>> {
        if let Some(place) = self.stated_place(argument)? {
            return Ok(Some(place));
        }
        if !self.convention.is_counting() {
            return Ok(Some(argument.default_place(self.stage)));
        }
        Ok(self.count_to(argument).map(|run| run.start))
    }

    /// How many of the `count` elements of an array from `first` on lie in one binding.
    pub fn run_length(&self, first: Argument, count: u32) -> u32 {
        if !self.convention.is_counting() || self.options.constants.get(first.place_constant()).is_some() {
            return count;
        }
        match self.count_to(first) {
            Some(run) => run.length.min(count),
            None => count,
        }
    }

    /// The length of `array`: that of its constant, or else all that the layout has from its place on.
    pub fn array_length(&self, array: ResourceArray) -> Result<Option<u32>> {
        if let Some(length) = self.options.constants.reserved(array.length_constant())? {
            // Index 0 is nil, so an array of one element holds as little as an empty one.
            return Ok(Some(length.max(1)));
        }
        // A fault in its place counts only if the code uses it.
        let Ok(Some(place @ Place::Descriptor { element, .. })) = self.place(Argument::Array(array)) else {
            return Ok(None);
        };
        Ok(self.layout().at(place).map(|found| found.count.saturating_sub(element).max(1)))
    }

    fn count_to(&self, argument: Argument) -> Option<Run> {
        let (table, index) = Table::of(argument)?;
        Run::find(&self.convention.counted(self.layout(), table), index)
    }

    /// Why the convention has no place for `argument`, and what to do about it.
    pub fn explain_absence(&self, argument: Argument) -> String {
        /// A longer list would hide the message.
        const MAX_LISTED: usize = 8;
        let constant = argument.place_constant();
        let Some((table, _)) = Table::of(argument) else {
            return format!("the convention does not count it; give it a place with the constant {constant:#x}");
        };
        let runs = self.convention.counted(self.layout(), table);
        let total: u64 = runs.iter().map(|run| u64::from(run.length)).sum();
        let mut listed: Vec<String> = runs.iter().take(MAX_LISTED).map(|run| run.start.to_string()).collect();
        if runs.len() > MAX_LISTED {
            listed.push("and more".into());
        }
        let list = if listed.is_empty() { String::new() } else { format!(" ({})", listed.join("; ")) };
        format!(
            "the layout lacks it, as its count of {} for this stage is {total}{list}; \
             add to them, or give it a place with the constant {constant:#x}",
            table.name()
        )
    }
}
