//! Finds the one large product that many small ones make up.
//!
//! An element of a small product stands for a *strip* of its result: over all lanes, 8 rows of 4 columns. So the large
//! product has 8 rows for each left matrix, and 4 columns for each element of a right one.

use crate::ir::Value;
use crate::ir::matrix::{ELEMENTS_PER_LANE, HalfTerm};
use rustc_hash::{FxHashMap, FxHashSet};
use std::hash::Hash;

/// A lane's two halves of a left matrix.
pub type Pair = [Value; ELEMENTS_PER_LANE as usize];

/// One strip of the result.
#[derive(Clone, Copy)]
pub struct Strip {
    /// What its first term adds to.
    pub addend: Value,
    /// Its last term.
    pub result: Value,
}

pub struct Product {
    /// For each 8 rows, the left matrices along the inner dimension.
    pub left: Vec<Vec<Pair>>,
    /// For each 4 columns, an element of each right matrix along the inner dimension.
    pub right: Vec<Vec<Value>>,
    /// By their places in those two.
    pub strips: FxHashMap<(usize, usize), Strip>,
}

impl Product {
    /// `None` unless the `terms` add up each left matrix with each right one, all to the same depth. `order` has them
    /// in the order of the code.
    pub fn find(order: &[Value], terms: &FxHashMap<Value, HalfTerm>) -> Option<Self> {
        let mut continued = FxHashSet::default();
        for term in terms.values().filter(|term| terms.contains_key(&term.addend)) {
            // Sums that part ways would share their first terms.
            if !continued.insert(term.addend) {
                return None;
            }
        }

        let mut left = Numbering::default();
        let mut right = Numbering::default();
        let mut strips = FxHashMap::default();
        for &result in order.iter().filter(|value| terms.contains_key(value) && !continued.contains(value)) {
            let chain = chain_to(result, terms);
            let row = left.number(chain.iter().map(|term| term.left).collect());
            let column = right.number(chain.iter().map(|term| term.right).collect());
            if strips.insert((row, column), Strip { addend: chain[0].addend, result }).is_some() {
                return None;
            }
        }
        let is_whole = strips.len() == left.items.len() * right.items.len();
        is_whole.then_some(Self { left: left.items, right: right.items, strips })
    }

    /// The small matrices along the inner dimension.
    pub fn depth(&self) -> usize {
        self.left[0].len()
    }
}

/// The terms that lead to `result`, from the first on.
fn chain_to(result: Value, terms: &FxHashMap<Value, HalfTerm>) -> Vec<HalfTerm> {
    let mut chain = Vec::new();
    let mut value = result;
    while let Some(&term) = terms.get(&value) {
        chain.push(term);
        value = term.addend;
    }
    chain.reverse();
    chain
}

/// Numbers lists in the order in which each first comes.
struct Numbering<T> {
    items: Vec<Vec<T>>,
    numbers: FxHashMap<Vec<T>, usize>,
}

impl<T> Default for Numbering<T> {
    fn default() -> Self {
        Self { items: Vec::new(), numbers: FxHashMap::default() }
    }
}

impl<T: Clone + Eq + Hash> Numbering<T> {
    fn number(&mut self, item: Vec<T>) -> usize {
        *self.numbers.entry(item).or_insert_with_key(|item| {
            self.items.push(item.clone());
            self.items.len() - 1
        })
    }
}
