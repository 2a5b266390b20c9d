//! Metal's `intersection_query`, on Vulkan's ray query.
//!
//! Metal lets a search start with a null structure or an invalid ray, and lets code ask a query anything at any time.
//! Vulkan defines none of that. So each query has a few words of private memory that say where it stands, and every
//! step is guarded by them. They become variables, and most guards fold.

use super::operands::{MODE_COUNT, Parameters, Ray, Search};
use super::{Field, Rays};
use crate::intrinsics::function_table::is_null;
use crate::ir::{Builder, Hit, HitProperty, Memory, ObjectId, ObjectKind, Op, RayAction, Type, Value, Values};
use smallvec::smallvec;
use std::array;

/// Metal's `intersection_type`.
#[derive(Clone, Copy, PartialEq)]
pub enum Kind {
    None = 0,
    Triangle = 1,
    BoundingBox = 2,
}

/// The words of a query's private memory.
mod word {
    /// The number of the query's object.
    pub const IDENTITY: usize = 0;
    /// Whether Vulkan's query has been initialized.
    pub const HAS_STARTED: usize = 1;
    /// Whether it may proceed.
    pub const IS_SEARCHING: usize = 2;
    pub const CANDIDATE_KIND: usize = 3;
    pub const ORIGIN: usize = 4;
    pub const DIRECTION: usize = 7;
    pub const MIN_DISTANCE: usize = 10;
    pub const MAX_DISTANCE: usize = 11;
    pub const ASSUMES_IDENTITY: usize = 12;
    pub const ACCEPTS_ANY: usize = 13;
    pub const MODES: usize = 14;
    pub const COUNT: usize = MODES + super::MODE_COUNT;
}

#[derive(Clone, Copy)]
pub struct Query {
    object: ObjectId,
    /// The address of its words.
    state: Value,
}

/// Searching.
impl Query {
    /// A query that has not started.
    pub fn new(b: &mut Builder) -> Self {
        let object = b.add_object("", ObjectKind::RayQuery);
        let state = b.allocate(ObjectKind::Private { size: (word::COUNT * size_of::<u32>()) as u32 });
        let query = Self { object, state };
        let identity = b.u32(object.0);
        query.store(b, word::IDENTITY, identity);
        let zero = b.u32(0);
        for word in [word::HAS_STARTED, word::IS_SEARCHING, word::CANDIDATE_KIND] {
            query.store(b, word, zero);
        }
        query
    }

    pub(super) fn pointer(self) -> Value {
        self.state
    }

    /// Whether `pointer`, which points to some query, points to this one.
    pub(super) fn is_at(self, b: &mut Builder, pointer: Value) -> Value {
        let identity = Self { state: pointer, ..self }.load(b, word::IDENTITY, Type::I32);
        b.eq(identity, self.object.0)
    }

    pub fn reset(self, b: &mut Builder, rays: &Rays, search: &Search) {
        b.fast = false;
        self.remember(b, search);
        let flags = search.parameters.flags(b);
        let is_null = is_null(b, search.structure);
        let is_empty = b.or(is_null, flags.culls_everything);
        let has_geometry = b.not(is_empty);
        let is_valid = search.ray.is_valid(b);
        let starts = b.and(has_geometry, is_valid);
        self.store(b, word::HAS_STARTED, starts);
        self.store(b, word::IS_SEARCHING, starts);
        let none = b.u32(Kind::None as u32);
        self.store(b, word::CANDIDATE_KIND, none);

        let Ray { origin, direction, min_distance, max_distance } = search.ray;
        let operands = [&[flags.bits, search.mask][..], &origin, &[min_distance], &direction, &[max_distance]].concat();
        b.if_then(starts, |b| self.initialize(b, &rays.structures, search.structure, &operands));
    }

    /// `structure` is one of those that are `bound`, or else a device address. The comparisons fold once it is known
    /// where the pointer may point.
    fn initialize(self, b: &mut Builder, bound: &[ObjectId], structure: Value, operands: &[Value]) {
        if let Some((object, _)) = b.constant_address(structure)
            && bound.contains(&object)
        {
            return self.act(b, RayAction::Initialize(Memory::Object(object)), operands);
        }
        let mut is_address = b.bool(true);
        for &object in bound {
            let candidate = b.address(object);
            let is_chosen = b.eq(structure, candidate);
            b.if_then(is_chosen, |b| self.act(b, RayAction::Initialize(Memory::Object(object)), operands));
            is_address = b.xor(is_address, is_chosen);
        }
        b.if_then(is_address, |b| {
            let address = b.bitcast(structure, Type::I64);
            let operands = [operands, &b.split_halves(address)].concat();
            self.act(b, RayAction::Initialize(Memory::DeviceAddress), &operands);
        });
    }

    /// Searches on, and gives whether there is a candidate.
    pub fn next(self, b: &mut Builder) -> Value {
        let is_searching = self.load(b, word::IS_SEARCHING, Type::Bool);
        let no = b.bool(false);
        let proceed =
            |b: &mut Builder| smallvec![b.append(Op::RayQuery(self.object, RayAction::Proceed), Type::Bool, &[])];
        let has_candidate = b.if_else(is_searching, proceed, &[no])[0];
        self.store(b, word::IS_SEARCHING, has_candidate);

        let none = b.u32(Kind::None as u32);
        let read_kind = |b: &mut Builder| {
            let vulkan_kind = self.property(b, Hit::Candidate, HitProperty::Kind)[0];
            smallvec![b.add(vulkan_kind, Kind::Triangle as u32)]
        };
        let kind = b.if_else(has_candidate, read_kind, &[none])[0];
        self.store(b, word::CANDIDATE_KIND, kind);
        has_candidate
    }

    pub fn abort(self, b: &mut Builder) {
        let no = b.bool(false);
        self.store(b, word::IS_SEARCHING, no);
    }

    /// Does nothing unless the candidate is a triangle.
    pub fn commit_triangle(self, b: &mut Builder) {
        let is_triangle = self.has_kind(b, Hit::Candidate, Kind::Triangle);
        b.if_then(is_triangle, |b| self.act(b, RayAction::Confirm, &[]));
    }

    /// Does nothing unless the candidate is a box, and `distance` is in what is left of the ray.
    pub fn commit_box(self, b: &mut Builder, rays: &mut Rays, distance: Value) {
        b.fast = false;
        let is_box = self.has_kind(b, Hit::Candidate, Kind::BoundingBox);
        b.if_then(is_box, |b| {
            let min_distance = self.ray(b).min_distance;
            let max_distance = self.read(b, rays, Hit::Committed, Field::Distance)[0];
            let is_far_enough = b.fle(min_distance, distance);
            let is_near_enough = b.fle(distance, max_distance);
            let is_on_ray = b.and(is_far_enough, is_near_enough);
            b.if_then(is_on_ray, |b| self.act(b, RayAction::Generate, &[distance]));
        });
    }

    fn act(self, b: &mut Builder, action: RayAction, operands: &[Value]) {
        b.effect(Op::RayQuery(self.object, action), operands);
    }
}

/// Asking.
impl Query {
    /// The [`Kind`] of a hit.
    pub(super) fn kind(self, b: &mut Builder, hit: Hit) -> Value {
        if hit == Hit::Candidate {
            return self.load(b, word::CANDIDATE_KIND, Type::I32);
        }
        let has_started = self.load(b, word::HAS_STARTED, Type::Bool);
        let none = b.u32(Kind::None as u32);
        b.if_else(has_started, |b| self.property(b, hit, HitProperty::Kind), &[none])[0]
    }

    pub fn has_kind(self, b: &mut Builder, hit: Hit, kind: Kind) -> Value {
        let actual = self.kind(b, hit);
        b.eq(actual, kind as u32)
    }

    /// The components of `property`, which `hit` must have.
    pub(super) fn property(self, b: &mut Builder, hit: Hit, property: HitProperty) -> Values {
        let get = |component| Op::RayQuery(self.object, RayAction::Get(hit, property, component));
        (0..property.components()).map(|component| b.append(get(component), property.ty(), &[])).collect()
    }

    pub(super) fn ray(self, b: &mut Builder) -> Ray {
        Ray {
            origin: array::from_fn(|axis| self.load(b, word::ORIGIN + axis, Type::F32)),
            direction: array::from_fn(|axis| self.load(b, word::DIRECTION + axis, Type::F32)),
            min_distance: self.load(b, word::MIN_DISTANCE, Type::F32),
            max_distance: self.load(b, word::MAX_DISTANCE, Type::F32),
        }
    }

    pub(super) fn parameters(self, b: &mut Builder) -> Parameters {
        Parameters {
            modes: array::from_fn(|index| self.load(b, word::MODES + index, Type::I32)),
            assumes_identity: self.load(b, word::ASSUMES_IDENTITY, Type::Bool),
            accepts_any: self.load(b, word::ACCEPTS_ANY, Type::Bool),
        }
    }
}

/// The words.
impl Query {
    fn remember(self, b: &mut Builder, search: &Search) {
        let Search { ray, parameters, .. } = search;
        for (first, values) in
            [(word::ORIGIN, &ray.origin[..]), (word::DIRECTION, &ray.direction), (word::MODES, &parameters.modes)]
        {
            for (word, &value) in (first..).zip(values) {
                self.store(b, word, value);
            }
        }
        self.store(b, word::MIN_DISTANCE, ray.min_distance);
        self.store(b, word::MAX_DISTANCE, ray.max_distance);
        self.store(b, word::ASSUMES_IDENTITY, parameters.assumes_identity);
        self.store(b, word::ACCEPTS_ANY, parameters.accepts_any);
    }

    fn address_of(self, b: &mut Builder, word: usize) -> Value {
        b.offset_by(self.state, (word * size_of::<u32>()) as u64)
    }

    fn load(self, b: &mut Builder, word: usize, ty: Type) -> Value {
        let address = self.address_of(b, word);
        if ty != Type::Bool {
            return b.load(ty, address);
        }
        let bits = b.load(Type::I32, address);
        b.ne(bits, 0)
    }

    fn store(self, b: &mut Builder, word: usize, mut value: Value) {
        if b.ty(value) == Type::Bool {
            value = b.resize_unsigned(value, Type::I32);
        }
        let address = self.address_of(b, word);
        b.store(address, value);
    }
}
