//! The bits of an input that choose its options. Zero chooses the defaults, and each bit changes one thing.

pub struct Choices {
    bits: u128,
    left: u32,
}

impl Choices {
    pub fn new(bits: u128) -> Self {
        Self { bits, left: u128::BITS }
    }

    pub fn number(&mut self, width: u32) -> u32 {
        self.left = self.left.checked_sub(width).expect("the options take more bits than an input has");
        let number = self.bits % (1 << width);
        self.bits >>= width;
        number as u32
    }

    pub fn flag(&mut self) -> bool {
        self.number(1) == 1
    }

    pub fn one_of<T: Copy, const N: usize>(&mut self, alternatives: [T; N]) -> T {
        alternatives[self.number(N.next_power_of_two().ilog2()) as usize % N]
    }
}
