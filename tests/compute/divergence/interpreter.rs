//! Runs one SIMD-group in lockstep, under a mask of active lanes.

use super::program::{Condition, Exit, Number, Place, SHARED_WORDS, Statement, VARIABLES};

pub const STIR: u32 = 0x2c1b_3c6d;

pub fn run(program: &[Statement], lanes: &mut [[u32; VARIABLES]], width: u32, group: u32) {
    let active = (0..lanes.len()).collect();
    let shared = vec![0; (width * SHARED_WORDS) as usize];
    Machine { lanes, shared, width: width as usize, group }.block(program, active, &mut Loop::default());
}

#[derive(Default)]
struct Loop {
    round: u32,
    broken: Vec<usize>,
    continued: Vec<usize>,
}

struct Machine<'a> {
    lanes: &'a mut [[u32; VARIABLES]],
    shared: Vec<u32>,
    width: usize,
    group: u32,
}

impl Machine<'_> {
    fn number(&self, number: Number, lane: usize, round: u32) -> u32 {
        match number {
            Number::Constant(value) => value,
            Number::Group(more) => self.group + more,
            Number::Round => round,
            Number::Lane => lane as u32,
            Number::Variable(variable) => self.lanes[lane][variable] >> 27,
        }
    }

    fn index(&self, place: Place, lane: usize, round: u32) -> usize {
        place.stride as usize * lane + (self.number(place.offset, lane, round) % SHARED_WORDS) as usize
    }

    fn split(&self, active: Vec<usize>, Condition(number, bits): Condition, round: u32) -> (Vec<usize>, Vec<usize>) {
        active.into_iter().partition(|&lane| self.number(number, lane, round) & bits == 0)
    }

    fn stir(&mut self, lane: usize, variable: usize, value: u32) {
        let old = self.lanes[lane][variable];
        self.lanes[lane][variable] = (old ^ old >> 15).wrapping_add(value).wrapping_mul(STIR);
    }

    /// Gives the lanes that reach the end.
    fn block(&mut self, block: &[Statement], active: Vec<usize>, around: &mut Loop) -> Vec<usize> {
        block.iter().fold(active, |active, statement| self.statement(statement, active, around))
    }

    fn statement(&mut self, statement: &Statement, active: Vec<usize>, around: &mut Loop) -> Vec<usize> {
        match *statement {
            Statement::Mix(to, number) => {
                active.iter().for_each(|&lane| self.stir(lane, to, self.number(number, lane, around.round)));
                active
            }
            Statement::Simd { operation, to, replaces, operands, amount } => {
                let size = if operation.is_quad { 4 } else { self.width };
                let offer = |lane| active.contains(&lane).then(|| operands.map(|variable| self.lanes[lane][variable]));
                let offered: Vec<_> = (0..self.width).map(offer).collect();
                for &lane in &active {
                    let amount = self.number(amount, lane, around.round) as usize % size;
                    let result = operation.kind.result(&offered[lane / size * size..][..size], lane % size, amount);
                    if replaces {
                        self.lanes[lane][to] = result;
                    } else {
                        self.stir(lane, to, result);
                    }
                }
                active
            }
            Statement::Put(from, place) => {
                for &lane in &active {
                    let index = self.index(place, lane, around.round);
                    self.shared[index] = self.lanes[lane][from];
                }
                active
            }
            Statement::Get(to, place) => {
                for &lane in &active {
                    self.stir(lane, to, self.shared[self.index(place, lane, around.round)]);
                }
                active
            }
            Statement::If(condition, ref then, ref otherwise) => {
                let (yes, no) = self.split(active, condition, around.round);
                [self.block(then, yes, around), self.block(otherwise, no, around)].concat()
            }
            Statement::Loop(number, ref body) => {
                let last: Vec<_> =
                    (0..self.lanes.len()).map(|lane| self.number(number, lane, around.round) % 4).collect();
                let (mut this, mut running) = (Loop::default(), active);
                while !running.is_empty() {
                    running = self.block(body, running, &mut this);
                    running.append(&mut this.continued);
                    this.broken.extend(running.extract_if(.., |lane| last[*lane] == this.round));
                    this.round += 1;
                }
                this.broken
            }
            Statement::Leave(condition, exit) => {
                let (leaving, staying) = self.split(active, condition, around.round);
                match exit {
                    Exit::Return => {}
                    Exit::Break => around.broken.extend(leaving),
                    Exit::Continue => around.continued.extend(leaving),
                }
                staying
            }
        }
    }
}
