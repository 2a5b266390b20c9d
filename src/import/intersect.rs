//! Metal's `intersector`: a ray query in a loop, which runs an intersection function on each candidate.
//!
//! ```text
//! reset
//! do {
//!   if next {
//!     handle = table[the instance's offset + the geometry's]
//!     if handle == 1 { the first linked function }  ..
//!     if it accepts { commit }
//!     if it ends the search { abort }
//!   }
//! } while there was a candidate
//! ```
//!
//! A candidate whose entry has no function for its kind is a hit if it is a triangle, and none if it is a box.

use super::Importer;
use super::bulk_memory::{self, Source};
use super::linked::Link;
use crate::Stage;
use crate::air::Slot;
use crate::bitcode::Type as LlvmType;
use crate::contract::BUFFER_COUNT;
use crate::error::{Cause, Result};
use crate::intrinsics::Call;
use crate::intrinsics::rays::{Field, Intersect, Kind, Query};
use crate::ir::{Cases, Code, Hit, Type, Value, Values, space};
use smallvec::smallvec;

/// How a call of `intersect` gives its result.
#[derive(Clone, Copy)]
pub(super) enum Delivery {
    /// As an `intersection_result`. The payload changes in place.
    ByValue,
    /// As pointers to the hit and to a copy of the payload, for a callback.
    ByReference,
}

impl Delivery {
    /// `None` unless `name` is that of `intersect`.
    pub fn from_name(name: &str) -> Option<Self> {
        match name.strip_prefix("air.")?.split('.').next()? {
            "intersect" => Some(Self::ByValue),
            "intersect_direct_access" => Some(Self::ByReference),
            _ => None,
        }
    }
}

/// What an intersection function says of a candidate.
#[derive(Clone, Copy)]
struct Verdict {
    accepts: Value,
    continues: Value,
    /// Of a hit within a box.
    distance: Value,
}

impl Verdict {
    fn to_values(self) -> [Value; 3] {
        [self.accepts, self.continues, self.distance]
    }

    fn from_values(values: &[Value]) -> Self {
        Self { accepts: values[0], continues: values[1], distance: values[2] }
    }
}

impl<'m> Importer<'m> {
    pub(super) fn intersect(&mut self, call: &Call, delivery: Delivery, attributes: u32) -> Result<Values> {
        self.b.fast = false;
        let mut intersect = Intersect::read(&mut self.b, call)?;
        if let Delivery::ByReference = delivery {
            intersect.payload = self.copy_payload(call, &intersect, attributes)?;
        }
        let functions = self.intersection_functions(&intersect);
        if functions.is_empty() {
            intersect.assume_no_functions(&mut self.b);
        }

        let query = Query::new(&mut self.b);
        query.reset(&mut self.b, &self.context.rays, &intersect.search);
        let (body, has_candidate) = self.nested(|importer| {
            let has_candidate = query.next(&mut importer.b);
            let (test, ()) = importer.nested(|importer| importer.test_candidate(query, &intersect, &functions))?;
            importer.b.push_if(has_candidate, test, Code::new());
            Ok(has_candidate)
        })?;
        self.b.push_loop(body, has_candidate);

        let results = match delivery {
            Delivery::ByReference => smallvec![self.context.rays.expose(query), intersect.payload],
            Delivery::ByValue => {
                let fields = intersect.result_fields(call.results).into_iter();
                fields.flat_map(|field| self.read_hit(query, Hit::Committed, field)).collect()
            }
        };
        if self.have_types(&results, call.results) { Ok(results) } else { Err(call.unknown()) }
    }

    fn copy_payload(&mut self, call: &Call, intersect: &Intersect, attributes: u32) -> Result<Value> {
        let size = self.b.as_constant(intersect.payload_size).ok_or_else(|| call.unknown())?;
        let align = self.module.argument_alignment(attributes, intersect.payload_position);
        let align = bulk_memory::usable_alignment(align);
        let copy = self.allocate(size)?;
        bulk_memory::copy(&mut self.b, copy, Source::Memory(intersect.payload), intersect.payload_size, align);
        Ok(copy)
    }

    /// The linked functions that the table of `intersect` may hold, each with the kind of candidate that it tests.
    fn intersection_functions(&mut self, intersect: &Intersect) -> Vec<(Link<'m>, Kind)> {
        let mut functions = Vec::new();
        if self.b.as_constant(intersect.table.0) == Some(0) {
            return functions;
        }
        for &link in self.links.all.iter().filter(|link| link.entry.stage == Stage::Intersection) {
            if link.entry.hint("air.triangle").is_some() {
                functions.push((link, Kind::Triangle));
            } else if link.entry.hint("air.bounding_box").is_some() {
                functions.push((link, Kind::BoundingBox));
            }
        }
        if functions.is_empty() {
            self.links.warnings.insert(
                "it traces rays with an intersection function table, and no intersection function is linked; \
                 rays hit every triangle, and no bounding box",
            );
        }
        functions
    }

    fn read_hit(&mut self, query: Query, hit: Hit, field: Field) -> Values {
        query.read(&mut self.b, &mut self.context.rays, hit, field)
    }

    fn test_candidate(&mut self, query: Query, intersect: &Intersect, functions: &[(Link, Kind)]) -> Result<()> {
        if functions.is_empty() {
            query.commit_triangle(&mut self.b);
            return Ok(());
        }
        let geometry_offset = self.read_hit(query, Hit::Candidate, Field::GeometryTableOffset)[0];
        let instance_offset = self.read_hit(query, Hit::Candidate, Field::InstanceTableOffset)[0];
        let index = self.b.add(geometry_offset, instance_offset);
        let handle = intersect.table.handle(&mut self.b, index);

        let default = Verdict {
            accepts: query.has_kind(&mut self.b, Hit::Candidate, Kind::Triangle),
            continues: self.b.bool(true),
            distance: self.b.float(Type::F32, 0.0),
        };
        let cases = Cases::new(&mut self.b, &default.to_values());
        for &(link, kind) in functions {
            let is_in_entry = self.b.eq(handle, link.handle);
            let suits = query.has_kind(&mut self.b, Hit::Candidate, kind);
            let is_chosen = self.b.and(is_in_entry, suits);
            let (code, verdict) = self.nested(|importer| importer.run_function(link, query, intersect, default))?;
            cases.add(&mut self.b, is_chosen, code, &verdict.to_values());
        }
        let verdict = Verdict::from_values(&cases.finish(&mut self.b));

        let rays = &mut self.context.rays;
        self.b.if_then(verdict.accepts, |b| {
            query.commit_triangle(b);
            query.commit_box(b, rays, verdict.distance);
        });
        let ends = self.b.not(verdict.continues);
        self.b.if_then(ends, |b| query.abort(b));
        Ok(())
    }

    /// Inlines an intersection function. What its result leaves unsaid is as in `verdict`.
    fn run_function(
        &mut self,
        link: Link,
        query: Query,
        intersect: &Intersect,
        mut verdict: Verdict,
    ) -> Result<Verdict> {
        let arguments = self.in_unit_of(link, |importer| importer.function_arguments(link, query, intersect))?;
        let results = self.inline_link(link, &arguments)?;
        self.b.fast = false;
        let outputs = link.entry.outputs()?;
        if outputs.len() != results.len() {
            return Err(Cause::malformed("an intersection function's result does not match its metadata"));
        }
        for (slot, value) in outputs.iter().zip(results) {
            match (slot.kind(), self.b.ty(value)) {
                ("air.accept_intersection", Type::Bool) => verdict.accepts = value,
                ("air.continue_search", Type::Bool) => verdict.continues = value,
                ("air.distance", Type::F32) => verdict.distance = value,
                _ => return Err(unsupported_slot(slot)),
            }
        }
        Ok(verdict)
    }

    /// The scalars of each parameter. The function's module must be the one that is being read.
    fn function_arguments(&mut self, link: Link, query: Query, intersect: &Intersect) -> Result<Vec<Values>> {
        let module = self.module;
        let parameters = &module.types.signature(module.functions[link.entry.function].ty)?.parameters;
        let slots = link.entry.arguments()?;
        let mut arguments = Vec::new();
        for (position, &ty) in parameters.iter().enumerate() {
            let slot = slots.iter().find(|slot| slot.parameter_position() == Some(position));
            let slot = slot.ok_or_else(|| Cause::malformed("a parameter has no metadata"))?;
            let values = self.function_argument(slot, ty, query, intersect)?;
            if !self.have_types(&values, &self.scalars_of(ty)?) {
                return Err(unsupported_slot(slot));
            }
            arguments.push(values);
        }
        Ok(arguments)
    }

    fn function_argument(&mut self, slot: &Slot, ty: LlvmType, query: Query, intersect: &Intersect) -> Result<Values> {
        if slot.has("air.arg_unused") || !self.is_enabled(slot)? {
            return self.zeros(ty);
        }
        let kind = slot.kind().strip_prefix("air.").unwrap_or_default();
        if let Some((hit, field)) = Field::of_argument(kind) {
            let mut values = self.read_hit(query, hit, field);
            // An id may be declared as a `ushort`.
            if let (&[id], LlvmType::Number(scalar)) = (&values[..], ty)
                && self.b.ty(id).is_int()
                && scalar.ty().is_int()
            {
                values[0] = self.b.resize_unsigned(id, scalar.ty());
            }
            return Ok(values);
        }
        match (kind, ty) {
            ("payload", _) => Ok(smallvec![intersect.payload]),
            (
                "buffer" | "indirect_buffer" | "visible_function_table",
                LlvmType::Pointer(space::DEVICE | space::CONSTANT),
            ) => {
                let index = slot.after("air.location_index", 0).ok_or_else(|| unsupported_slot(slot))?;
                let index = self.metadata_number(index)?;
                if index >= BUFFER_COUNT {
                    return Err(Cause::Limit { what: "a buffer index", limit: (BUFFER_COUNT - 1).into() });
                }
                let index = self.b.u32(index);
                Ok(smallvec![intersect.table.buffer(&mut self.b, index)])
            }
            ("time" | "key_frame_count", _) => Err(Cause::unsupported("ray tracing with motion")),
            _ => Err(unsupported_slot(slot)),
        }
    }
}

fn unsupported_slot(slot: &Slot) -> Cause {
    let name = slot.name();
    let kind = slot.kind();
    let type_name = slot.type_name();
    Cause::unsupported(format!("{name:?} as a {kind} of type {type_name:?} in an intersection function"))
}
